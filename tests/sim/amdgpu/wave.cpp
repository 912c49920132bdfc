#include "tests/sim/amdgpu/wave.hpp"

#include <algorithm>
#include <utility>

namespace indium::sim::amdgpu {

void PendingLoads::issue(Counter counter, const Operand& destination, uint64_t lanes) {
  Queue& queue = queues_[counter];
  ++queue.issued;
  if (destination.kind != Operand::Kind::Vector) return;
  for (unsigned index = destination.index; index < destination.index + destination.count; ++index) {
    const Load last = std::exchange(queue.last[index], {queue.issued, lanes});
    Load& earlier = queue.earlier[index];
    earlier = {last.number, last.lanes | (earlier.number > queue.finished ? earlier.lanes : 0)};
  }
  queue.last_load = queue.issued;
  any_ = true;
}

void PendingLoads::issue_scalar(const Operand& destination) {
  for (unsigned i = 0; i < destination.count; ++i) scalars_.set(destination.index + i);
  any_ = true;
}

void PendingLoads::wait(Counter counter, uint32_t outstanding) {
  Queue& queue = queues_[counter];
  if (queue.issued - queue.finished > outstanding) queue.finished = queue.issued - outstanding;
  // Scalar loads share LDS's counter.
  if (counter == Lds && outstanding == 0) scalars_.reset();
  any_ = scalars_.any() ||
         std::ranges::any_of(queues_, [](const Queue& q) { return q.last_load > q.finished; });
}

void PendingLoads::check_ready(const Operand& operand, uint64_t lanes) const {
  const bool is_vector = operand.kind == Operand::Kind::Vector;
  for (unsigned index = operand.index; index < operand.index + operand.count; ++index) {
    const auto awaits = [&](const Queue& queue) {
      return std::ranges::any_of(
          std::array{queue.last[index], queue.earlier[index]},
          [&](Load load) { return load.number > queue.finished && (load.lanes & lanes) != 0; });
    };
    if (is_vector ? awaits(queues_[Vector]) || awaits(queues_[Lds]) : scalars_[index])
      fail(is_vector ? "v" : "s", index, " is used without waiting for its load");
  }
}

void Wave::share(unsigned index, uint64_t written) {
  if (index < first_shared_vgpr) return;
  for_each_lane(written, [words = vgpr(index)](unsigned lane) { words[lane ^ 32] = words[lane]; });
}

void Wave::reset(unsigned lane_count, unsigned vgpr_allocation) {
  std::vector<uint32_t> storage = std::move(vgprs);
  *this = {.lanes = lane_count, .vgpr_count = vgpr_allocation, .sgpr_count = general_sgpr_count};
  vgprs = std::move(storage);
  vgprs.assign(static_cast<size_t>(lanes) * vgpr_count, poison_word);
  sgprs.fill(poison_word);
}

}  // namespace indium::sim::amdgpu
