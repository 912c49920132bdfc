#include "drivers/common/dispatch_list.hpp"

#include <algorithm>

#include "util/thread.hpp"

namespace indium::common {
namespace {

constexpr size_t most_dispatches = 64;  // In one submission.
constexpr size_t most_submissions = 4;
constexpr uint64_t long_wait_ns = 1'000'000'000;

}  // namespace

DispatchList::~DispatchList() {
  while (!submissions_.empty()) {
    try {
      finish();
    } catch (const std::exception&) {
      // Whoever drops a list without waiting has a failure to report already.
    }
  }
}

void DispatchList::add(const Dispatch& dispatch, std::span<const Buffer* const> buffers) {
  if (work_.dispatches.size() == most_dispatches) submit();
  work_.buffers.insert(work_.buffers.end(), buffers.begin(), buffers.end());
  work_.dispatches.push_back(dispatch);
}

void DispatchList::submit() {
  if (work_.dispatches.empty()) return;
  while (submissions_.size() == most_submissions) wait_for_oldest(long_wait_ns);
  std::vector<const Buffer*>& buffers = work_.buffers;
  std::sort(buffers.begin(), buffers.end(), std::less());
  buffers.erase(std::unique(buffers.begin(), buffers.end()), buffers.end());
  // The place comes first, so that no failure can lose work that is running.
  std::unique_ptr<Submission>& place = submissions_.emplace_back();
  place = gpu_.submit(work_);
  work_.dispatches.clear();
  buffers.clear();
}

bool DispatchList::wait(uint64_t timeout_ns) {
  while (!submissions_.empty())
    if (!wait_for_oldest(timeout_ns)) return false;
  return true;
}

void DispatchList::finish() {
  while (!wait(long_wait_ns)) {
  }
}

Interval DispatchList::interval() {
  const uint64_t now = util::now_ns();
  return interval_.value_or(Interval{now, now});
}

bool DispatchList::wait_for_oldest(uint64_t timeout_ns) {
  std::unique_ptr<Submission> oldest = std::move(submissions_.front());
  if (oldest && !oldest->wait(timeout_ns)) {
    submissions_.front() = std::move(oldest);
    return false;
  }
  submissions_.pop_front();
  if (!oldest || !timed_) return true;
  const Interval ran = oldest->interval();
  const uint64_t start_ns = interval_.value_or(ran).start_ns;
  const uint64_t busy_ns = interval_ ? interval_->end_ns - start_ns : 0;
  interval_ = {start_ns, std::max(ran.end_ns, start_ns + busy_ns + (ran.end_ns - ran.start_ns))};
  return true;
}

}  // namespace indium::common
