#include "frontend/core/semaphore.hpp"

#include <fcntl.h>
#include <linux/sync_file.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "util/thread.hpp"

namespace indium::core {
namespace {

// Anything that can be waited for will do. Files that are always ready are what epoll refuses.
bool can_be_polled(int descriptor) {
  if (fcntl(descriptor, F_GETFD) < 0) return false;
  const util::File set(epoll_create1(EPOLL_CLOEXEC));
  require(static_cast<bool>(set), CL_OUT_OF_RESOURCES, "the process has no descriptor to spare");
  epoll_event readable{.events = EPOLLIN};
  return epoll_ctl(set.descriptor(), EPOLL_CTL_ADD, descriptor, &readable) == 0;
}

// Returns poll's events, or 0 if the time ran out.
int poll_sync_file(const util::File& file, int timeout_ms) {
  if (!file) return POLLIN;
  pollfd entry{.fd = file.descriptor(), .events = POLLIN};
  while (poll(&entry, 1, timeout_ms) < 0)
    require(errno == EINTR, CL_OUT_OF_RESOURCES, "cannot wait for a sync file");
  return entry.revents;
}

void await_sync_file(const util::File& file) {
  sync_file_info info{};
  require((poll_sync_file(file, -1) & POLLIN) != 0 &&
              (ioctl(file.descriptor(), SYNC_IOC_FILE_INFO, &info) != 0 || info.status >= 0),
          CL_OUT_OF_RESOURCES, "the work behind a sync file has failed");
}

// The event stands for a signal from outside or from the future. Its wait may have given up on it.
void end_stand_in(Event& event, cl_int status) {
  try {
    if (event.status() > CL_COMPLETE) event.set_user_status(status);
  } catch (const std::exception&) {
    report_exception("semaphore");
  }
}

// A wait that can only fail must not hold its queue up until a signal that may never come.
void give_up_on_failure(const std::shared_ptr<Event>& stand_in,
                        std::span<const std::shared_ptr<Event>> waits) {
  for (const std::shared_ptr<Event>& earlier : waits)
    earlier->add_callback(CL_COMPLETE, [weak = std::weak_ptr(stand_in)](cl_int status) {
      if (const std::shared_ptr<Event> event = weak.lock(); event && status < 0)
        end_stand_in(*event, status);
    });
}

void end_after(Event& event, const std::function<void()>& wait) {
  cl_int status = CL_COMPLETE;
  try {
    wait();
  } catch (const std::exception&) {
    status = report_exception("semaphore");
  }
  end_stand_in(event, status);
}

// Each has a thread, since another API may take any time, and no queue but its own may be held up.
void end_in_background(std::shared_ptr<Event> event, std::function<void()> wait) {
  constexpr size_t stack_size = size_t{8} << 20;  // The application's callbacks may run on it.
  require(util::start_thread(
              "indium-wait", stack_size,
              [event = std::move(event), wait = std::move(wait)] { end_after(*event, wait); }),
          CL_OUT_OF_RESOURCES, "cannot start a thread to wait for a semaphore");
}

}  // namespace

Semaphore::Semaphore(Context& context, Desc desc, int descriptor)
    : context_(share(context)), desc_(std::move(desc)) {
  pipe::Screen& screen = desc_.device->screen();
  if (desc_.export_type == CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR) opaque_ = screen.create_semaphore();
  if (desc_.import_type == CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR) {
    require(fcntl(descriptor, F_GETFD) >= 0, CL_INVALID_PROPERTY, "the descriptor is not open");
    opaque_ = screen.import_semaphore(descriptor);
    const util::File ours(descriptor);
  }
  if (desc_.import_type != CL_SEMAPHORE_HANDLE_SYNC_FD_KHR) return;
  require(descriptor == -1 || can_be_polled(descriptor), CL_INVALID_PROPERTY,
          "the descriptor is no sync file");
  import_sync_file(descriptor);
}

void Semaphore::import_sync_file(int descriptor) {
  require(descriptor == -1 || can_be_polled(descriptor), CL_INVALID_VALUE,
          "the descriptor is no sync file");
  const std::lock_guard lock(mutex_);
  if (descriptor != -1) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  sync_file_.emplace(descriptor);
  signals_.clear();
}

bool Semaphore::is_signalled() const {
  const std::lock_guard lock(mutex_);
  if (claiming_wait_ && claiming_wait_->status() > CL_COMPLETE)
    return claimed_signal_->status() == CL_COMPLETE;
  if (sync_file_) return poll_sync_file(*sync_file_, 0) != 0;
  return !signals_.empty() && signals_.front()->status() == CL_COMPLETE;
}

// Returns the event that a wait must follow. Needs the lock.
std::shared_ptr<Event> Semaphore::claim_signal() {
  std::shared_ptr<Event> signal;
  if (!signals_.empty() && !sync_file_) {
    signal = std::move(signals_.front());
    signals_.pop_front();
    if (!opaque_) return signal;
  }
  signal = std::make_shared<Event>(context_);
  if (opaque_) {
    end_in_background(signal, opaque_->start_wait());
  } else if (!sync_file_) {
    early_waits_.push_back(signal);
  } else {
    const auto file = std::make_shared<util::File>(std::move(*sync_file_));
    sync_file_.reset();
    const auto wait = [file] { await_sync_file(*file); };
    if (poll_sync_file(*file, 0) != 0)
      end_after(*signal, wait);
    else
      end_in_background(signal, wait);
  }
  return signal;
}

void Semaphore::add_signal(const std::shared_ptr<Event>& signal) {
  std::unique_lock lock(mutex_);
  if (opaque_) signals_.clear();  // Another API may have taken them.
  while (!early_waits_.empty() && early_waits_.front()->status() < 0) early_waits_.pop_front();
  if (early_waits_.empty()) return signals_.push_back(signal);
  std::shared_ptr<Event> wait = std::move(early_waits_.front());
  early_waits_.pop_front();
  lock.unlock();
  signal->add_callback(CL_COMPLETE, [wait](cl_int status) { end_stand_in(*wait, status); });
}

std::shared_ptr<Event> Semaphore::enqueue_wait(Queue& queue, std::span<Semaphore* const> semaphores,
                                               Events waits) {
  const size_t given = waits.size();
  for (Semaphore* semaphore : semaphores) {
    const std::lock_guard lock(semaphore->mutex_);
    waits.push_back(semaphore->claimed_signal_ = semaphore->claim_signal());
  }
  for (const std::shared_ptr<Event>& signal : std::span(waits).subspan(given))
    if (signal->type() == CL_COMMAND_USER)
      give_up_on_failure(signal, std::span(waits).first(given));
  std::shared_ptr<Event> wait =
      queue.enqueue(Command(CL_COMMAND_SEMAPHORE_WAIT_KHR), std::move(waits));
  for (Semaphore* semaphore : semaphores) {
    const std::lock_guard lock(semaphore->mutex_);
    semaphore->claiming_wait_ = wait;
  }
  return wait;
}

// Vulkan may wait for a binary semaphore as soon as this returns, and demands that its signal has
// been submitted by then. The command may be held back in the graph, so this waits for it.
std::shared_ptr<Event> Semaphore::enqueue_signal(Queue& queue,
                                                 std::span<Semaphore* const> semaphores,
                                                 Events waits) {
  std::shared_ptr<Event> signal =
      queue.enqueue(Command(CL_COMMAND_SEMAPHORE_SIGNAL_KHR), std::move(waits));
  for (Semaphore* semaphore : semaphores)
    if (!semaphore->opaque_) semaphore->add_signal(signal);
  for (Semaphore* semaphore : semaphores) {
    if (!semaphore->opaque_) continue;
    require(signal->wait() == CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            "an event in the wait list failed");
    semaphore->opaque_->signal();
    semaphore->add_signal(signal);
  }
  return signal;
}

// Only the kernel can make a sync file, and only for work that a GPU already has. So this waits for
// the signal, and gives the descriptor that stands for a signalled one.
int Semaphore::export_descriptor() {
  if (opaque_) return opaque_->export_descriptor();
  std::unique_lock lock(mutex_);
  require(!signals_.empty(), CL_INVALID_OPERATION, "no signal has been enqueued for the sync file");
  const std::shared_ptr<Event> signal = claim_signal();
  lock.unlock();
  require(signal->wait() == CL_COMPLETE, CL_OUT_OF_RESOURCES, "the signal command has failed");
  return -1;
}

}  // namespace indium::core
