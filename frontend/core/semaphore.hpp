// A binary semaphore. It pairs its n-th wait with its n-th signal, as an edge of the event graph,
// so drivers take no part. Only one with an opaque descriptor is a driver's.
#pragma once

#include <deque>

#include "frontend/core/queue.hpp"
#include "util/file.hpp"

namespace indium::core {

class Semaphore : public ObjectOf<cl_semaphore_khr, Tag::Semaphore, CL_INVALID_SEMAPHORE_KHR> {
 public:
  struct Desc {
    Properties properties;
    std::shared_ptr<Device> device;
    cl_uint import_type = 0;  // Of handle, or 0.
    cl_uint export_type = 0;
  };

  // It owns `descriptor` once it has been made.
  Semaphore(Context& context, Desc desc, int descriptor);

  Context& context() const { return *context_; }
  const Desc& desc() const { return desc_; }
  bool is_signalled() const;

  // Both return the command's event.
  static std::shared_ptr<Event> enqueue_wait(Queue& queue, std::span<Semaphore* const> semaphores,
                                             Events waits);
  static std::shared_ptr<Event> enqueue_signal(Queue& queue, std::span<Semaphore* const> semaphores,
                                               Events waits);

  // -1 stands for a sync file that is signalled.
  void import_sync_file(int descriptor);
  int export_descriptor();

 private:
  std::shared_ptr<Event> claim_signal();
  void add_signal(const std::shared_ptr<Event>& signal);

  const std::shared_ptr<Context> context_;
  const Desc desc_;
  std::shared_ptr<pipe::Semaphore> opaque_;

  mutable Mutex mutex_;
  std::optional<util::File> sync_file_;  // The next signal.
  // At most one of these two has entries.
  std::deque<std::shared_ptr<Event>> signals_;
  std::deque<std::shared_ptr<Event>> early_waits_;  // User events, which a later signal will end.
  // The latest pair. The semaphore is signalled between the ends of the two.
  std::shared_ptr<Event> claimed_signal_;
  std::shared_ptr<Event> claiming_wait_;
};

}  // namespace indium::core
