#include "drivers/common/flight.hpp"

#include <algorithm>

namespace indium::common {
namespace {

// In one submission. A few million work-items fill the largest GPU many times over.
constexpr uint64_t most_items = 1 << 24;
constexpr size_t most_dispatches = 64;

constexpr size_t most_submissions = 16;

}  // namespace

Flight::~Flight() {
  while (!submissions_.empty()) {
    try {
      wait_for_oldest();
    } catch (const std::exception&) {
      // Whoever drops a flight without waiting has a failure to report already.
    }
  }
}

void Flight::add(const pipe::Shader& shader, util::ByteView block, uint64_t local_size,
                 std::span<const Buffer* const> buffers) {
  bool is_first = true;
  const GridLimits limits{gpu_.traits().most_groups, most_items};
  for_each_part(hidden_fields(block), limits, [&](const GridPart& part) {
    const uint64_t items = part.groups() * part.items_per_group();
    if (items_ + items > most_items || work_.dispatches.size() == most_dispatches) submit();
    if (is_first || work_.dispatches.empty())
      work_.buffers.insert(work_.buffers.end(), buffers.begin(), buffers.end());
    work_.dispatches.push_back({&shader, block, local_size, part, is_first});
    items_ += items;
    is_first = false;
  });
}

void Flight::submit() {
  if (work_.dispatches.empty()) return;
  if (submissions_.size() == most_submissions) wait_for_oldest();
  std::vector<const Buffer*>& buffers = work_.buffers;
  std::sort(buffers.begin(), buffers.end(), std::less());
  buffers.erase(std::unique(buffers.begin(), buffers.end()), buffers.end());
  // The place comes first, so that no failure can lose work that is running.
  std::unique_ptr<Submission>& place = submissions_.emplace_back();
  place = gpu_.submit(work_);
  work_.dispatches.clear();
  buffers.clear();
  items_ = 0;
}

void Flight::wait() {
  while (!submissions_.empty()) wait_for_oldest();
}

void Flight::wait_for_oldest() {
  const std::unique_ptr<Submission> oldest = std::move(submissions_.front());
  submissions_.pop_front();
  if (!oldest) return;
  const Interval ran = oldest->wait();
  interval_ = {interval_.start_ns != 0 ? interval_.start_ns : ran.start_ns, ran.end_ns};
}

}  // namespace indium::common
