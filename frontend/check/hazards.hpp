// The `api` check: commands that touch mapped bytes, or the same bytes in no order.
#pragma once

#include <bitset>
#include <deque>

#include "frontend/check/footprint.hpp"

namespace indium::check {

// One context's. It is thread-safe.
class Hazards {
 public:
  // How many of the latest commands a new one is compared with.
  static constexpr size_t window = 1024;

  // A command or a user event. Times count the calls of this class.
  struct Record {
    static constexpr uint64_t never = UINT64_MAX;

    std::string name;
    const void* queue = nullptr;
    bool is_barrier = false;
    uint64_t serial = 0;
    std::bitset<window> ancestors;  // Bit n is the command n places before it.
    std::vector<std::shared_ptr<Record>> follows;
    uint64_t released = 0;      // It cannot have started before this.
    uint64_t observed = never;  // From this time the host has known that it has ended.
    bool has_ended = false;
    std::vector<Touch> mapped;  // What was, when it was enqueued.
    std::vector<Touch> touches;
  };
  using Records = std::vector<std::shared_ptr<Record>>;

  // What a command follows in its queue, beside its wait list.
  enum class Follows : uint8_t { Previous, LastBarrier, All };

  void add_queue(bool is_in_order);
  // Whether a kernel that is enqueued now must tell which bytes it touches.
  bool needs_footprints();

  void map(const void* pointer, Touch touch);
  bool unmap(const void* pointer);  // False if it was not mapped.

  // `record` has its name, queue, `is_barrier` and wait list.
  void enqueue(const std::shared_ptr<Record>& record, Follows follows, bool minds_mappings);
  // For a user event too.
  void end(Record& record, std::vector<Touch> touches);
  void observe(Record& record);
  void observe_queue(const void* queue);

 private:
  void observe_locked(Record& record);
  static bool precedes(const Record& earlier, const Record& later);

  core::Mutex mutex_;
  uint64_t time_ = 0;
  uint64_t serial_ = 0;
  size_t streams_ = 0;
  size_t unfinished_ = 0;
  std::deque<std::shared_ptr<Record>> latest_;  // The newest is first.
  std::multimap<const void*, Touch> mappings_;
};

}  // namespace indium::check
