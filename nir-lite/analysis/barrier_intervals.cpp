#include "nir-lite/analysis/barrier_intervals.hpp"

#include "nir-lite/analysis/webs.hpp"

namespace indium::nir {

BarrierIntervals::BarrierIntervals(const Function& function) {
  Webs connected;
  for (const Block* block : function.blocks()) {
    for (const Value* value : *block)
      if (!value->is(Terminator) && !is_group_barrier(*value))
        connected.unite(value->next(), value);
    for (const Block* successor : block->successors())
      connected.unite(successor->first(), block->terminator());
  }
  ValueTable<std::optional<unsigned>> numbers;
  for (const Block* block : function.blocks()) {
    for (const Value* value : *block) {
      std::optional<unsigned>& number = numbers[connected.leader(value)];
      if (!number) number = limit_++;
      intervals_[value] = *number;
    }
  }
}

}  // namespace indium::nir
