#pragma once

#include "frontend/check/hazards.hpp"
#include "frontend/core/command.hpp"
#include "util/profile.hpp"

namespace indium::core {

class Event;
class Queue;

// Follows one event for the `api` check and for a profile. Without either there are none.
class CommandWatch {
 public:
  // Null unless one is wanted. A user event has no queue and no command.
  static std::unique_ptr<CommandWatch> make(check::Hazards* hazards, const Queue* queue,
                                            const Command& command,
                                            std::span<const std::shared_ptr<Event>> waits);

  // Times are on the device's clock.
  void ran(std::vector<check::Touch> touches, uint64_t start_ns, uint64_t end_ns);
  void ended() noexcept;
  // The application has learnt that the event has ended.
  void observed() const;

 private:
  void start_record(const Queue& queue, const Command& command,
                    std::span<const std::shared_ptr<Event>> waits);
  void start_entry(const Queue& queue, const Command& command,
                   std::span<const std::shared_ptr<Event>> waits);

  check::Hazards* hazards_ = nullptr;
  std::shared_ptr<check::Hazards::Record> record_;
  std::vector<check::Touch> touches_;
  util::ProfileEntry entry_;
};

}  // namespace indium::core
