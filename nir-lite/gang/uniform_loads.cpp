// Between two barriers, a location can change under the group in two ways. Its own work-items write
// it, which shows as a write to the same local object or to any global one. Or they synchronise,
// with each other or with anybody else, and then may rightly see any write, also one through
// another pointer.
#include "nir-lite/gang/uniform_loads.hpp"

#include <set>
#include <utility>

#include "nir-lite/analysis/barrier_intervals.hpp"
#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/analysis/context.hpp"
#include "nir-lite/analysis/waits.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

// The variable or argument that a pointer is made from, or null if it could be several.
const Value* object_of(const Value* pointer) {
  const Value* object = nullptr;
  std::set<const Value*> seen;
  for (std::vector<const Value*> pending{pointer}; !pending.empty();) {
    const Value* next = pending.back();
    pending.pop_back();
    if (!seen.insert(next).second) continue;
    const bool is_local_argument = next->is(Op::PtrAdd) && next->operand(0)->is(Op::LocalMemory);
    if (!is_local_argument && (next->is(Op::PtrAdd) || next->is(Op::SpaceCast))) {
      pending.push_back(next->operand(0));
    } else if (next->is(Op::Phi) || next->is(Op::Select)) {
      for (const Value* operand : next->operands())
        if (operand->type.is_pointer()) pending.push_back(operand);
    } else if (std::exchange(object, next) != nullptr || !is_context(*next)) {
      return nullptr;
    }
  }
  return object;
}

bool is_shared(Space space) { return space != Space::Private && space != Space::Constant; }

bool writes_shared(const Value& value) {
  return value.is(Accesses) && value.is(Writes) && is_shared(value.operand(0)->type.space);
}

bool synchronizes(const Value& value) {
  return (is_poll(value) && !value.uses().empty()) ||
         (value.is(Op::Barrier) && !is_group_barrier(value));
}

struct Interval {
  void add_write(const Value& access) {
    const Value* object = object_of(access.operand(0));
    const Space space = access.operand(0)->type.space;
    written_spaces.insert(space);
    // Two arguments may be one buffer.
    if (object != nullptr && space == Space::Local) return void(written_objects.insert(object));
    spaces_written_anywhere.insert(space);
  }

  bool may_change(const Value& load) const {
    const Space space = load.operand(0)->type.space;
    const auto overlaps = [&](const std::set<Space>& spaces) {
      return space == Space::Generic ? !spaces.empty()
                                     : spaces.contains(space) || spaces.contains(Space::Generic);
    };
    if (is_synchronized) return space != Space::Local || overlaps(written_spaces);
    const Value* object = object_of(load.operand(0));
    if (object == nullptr) return overlaps(written_spaces);
    return written_objects.contains(object) || overlaps(spaces_written_anywhere);
  }

  bool is_synchronized = false;
  std::set<Space> written_spaces;
  std::set<Space> spaces_written_anywhere;
  std::set<const Value*> written_objects;
};

}  // namespace

bool mark_uniform_loads(Function& kernel) {
  if (!any_instruction(kernel, is_group_barrier)) return false;
  std::vector<Function*> callees = defined_functions(kernel);
  callees.pop_back();
  const bool calls_synchronize = any_instruction(callees, synchronizes);
  const bool calls_write = any_instruction(callees, writes_shared);

  const BarrierIntervals intervals(kernel);
  std::vector<Interval> facts(intervals.limit());
  for (const Block* block : kernel.blocks()) {
    for (const Value* value : *block) {
      Interval& interval = facts[intervals.interval_of(value)];
      interval.is_synchronized |= value->is(Op::Call) ? calls_synchronize : synchronizes(*value);
      if (writes_shared(*value)) interval.add_write(*value);
      if (value->is(Op::Call) && calls_write) {
        interval.written_spaces.insert(Space::Generic);
        interval.spaces_written_anywhere.insert(Space::Generic);
      }
    }
  }
  return rewrite(kernel, [&](Builder&, Value* load) -> Value* {
    if (!load->is(Op::Load) || load->attributes.invariant || load->attributes.is_volatile ||
        load->attributes.group_uniform || !is_shared(load->operand(0)->type.space) ||
        facts[intervals.interval_of(load)].may_change(*load))
      return nullptr;
    load->attributes.group_uniform = true;
    return load;
  });
}

}  // namespace indium::nir
