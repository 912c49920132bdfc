#include "nir-lite/gang/group.hpp"

#include <algorithm>

#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/analysis/size.hpp"
#include "nir-lite/analysis/unknown_objects.hpp"
#include "nir-lite/analysis/waits.hpp"
#include "nir-lite/gang/prepare.hpp"
#include "nir-lite/gang/yields.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/calls.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {
namespace {

// With the most slots that a group can have, this keeps private memory a small object.
constexpr uint64_t max_small_private_size = 1 << 19;
// A shorter kernel compiles quickly enough in full.
constexpr size_t shortest_baseline = 500;
// LLVM's time for one loop grows with the square of the loops and blocks inside it.
constexpr size_t most_inlined_regions = 24;
constexpr size_t most_inlined_blocks = 512;
constexpr uint64_t shortest_row = 4;
constexpr uint64_t finished = 0;  // No region leads back to the first.

// These number the work-items along x first.
bool uses_linear_order(const Function& kernel) {
  return std::ranges::any_of(
      std::array{ItemParam::LinearId, ItemParam::Lane, ItemParam::SubGroupId},
      [&](ItemParam which) { return !param(kernel, which)->uses().empty(); });
}

// Lays gangs along the axis that suits the kernel's addresses, by making that its x.
Orientation orient(Function& kernel, WorkItemLoopOptions& options) {
  const Orientation found = find_orientation(kernel, options.target);
  const uint64_t length = options.local_size[found.row_axis];
  if (found.row_axis == 0) return found;
  if (length != 0 && length < std::min<uint64_t>(options.local_size[0], shortest_row)) return {};
  exchange_with_x(kernel, found.row_axis);
  std::swap(options.local_size[0], options.local_size[found.row_axis]);
  std::swap(options.launch_axes[0], options.launch_axes[found.row_axis]);
  return found;
}

void give_canonical_loops(std::span<Function* const> functions, PassRunner& passes) {
  NIR_PASS(passes, make_reducible, functions);
  NIR_PASS(passes, canonicalize_loops, functions);
}

// Returns whether the kernel waits.
bool add_yields(Function& kernel, PrivateMemory& memory, PassRunner& passes) {
  if (!any_instruction(defined_functions(kernel), is_poll)) return false;
  give_canonical_loops(std::array{&kernel}, passes);
  const bool waits_as_group = WaitFinder(defined_functions(kernel)).find(kernel).as_group;
  return NIR_PASS(passes, yield_in_waits, kernel, &memory) || waits_as_group;
}

// The kernel is the last of the functions.
Orientation prepare(std::span<Function* const> functions, PrivateMemory& memory,
                    WorkItemLoopOptions& options, PassRunner& passes) {
  Function& kernel = *functions.back();
  const bool may_turn =
      passes.optimizing && options.sub_group_size == 0 && !uses_linear_order(kernel);
  for (Function* function : functions) {
    if (NIR_PASS(passes, join_components, *function)) clean_up(*function, passes);
    if (NIR_PASS(passes, lower_allocas, *function, &memory)) clean_up(*function, passes);
  }
  forward_item_params(kernel);
  give_canonical_loops(functions, passes);
  Orientation orientation;
  for (Function* function : functions) {
    const bool inductions_split = NIR_PASS(passes, split_inductions, *function);
    if (function == &kernel && may_turn) orientation = orient(kernel, options);
    const bool may_be_vectorized = options.gang_width != 1 || options.sub_group_size != 0;
    const bool prefetches = function == &kernel && NIR_PASS(passes, prefetch_tiles, kernel);
    if ((may_be_vectorized && NIR_PASS(passes, split_vectors, *function, options.target)) ||
        inductions_split || prefetches) {
      clean_up(*function, passes);
      NIR_PASS(passes, canonicalize_loops, *function);
    }
    if (function != &kernel) prepare_for_gangs(*function, options, passes);
  }
  return orientation;
}

Value* slots_for_group(Builder& b, const abi::Extent3& local_size) {
  Value* items = b.constant(i64, 1);
  for (unsigned axis = 0; axis < 3; ++axis)
    items = b.mul(items, local_size[axis] != 0 ? b.constant(i64, local_size[axis])
                                               : b.query(Op::LocalSize, axis));
  Value* rounded = b.binary_with(Op::And, b.binary_with(Op::Add, items, 63), ~uint64_t{63});
  return b.binary_with(Op::Add, rounded, 16);
}

// Hands the region's saved uniforms on, and goes to the region that its work-items chose.
void leave_region(Builder& b, const Regions& regions, const Region& region,
                  std::span<Block* const> starts, Value* uniforms_in, Value* uniforms_out) {
  for (unsigned index : region.written_uniforms) {
    const SavedUniform& uniform = regions.uniforms[index];
    Value* value = b.load(uniform.type, b.ptr_offset(uniforms_out, uniform.offset));
    b.store(b.ptr_offset(uniforms_in, uniform.offset), value);
  }
  for (unsigned next : region.successors) {
    if (!region.may_finish && next == region.successors.back()) return b.jump(starts[next]);
    Block* otherwise = b.function().add_block();
    b.branch(b.compare(Op::IEq, b.load(i32, uniforms_out), b.constant(i32, next)), starts[next],
             otherwise);
    b.move_to_end(otherwise);
  }
  b.ret();
}

// As build_work_item_loops, but the loops go in a new function.
GangWidth outline_work_item_loops(Builder& caller, const Region& region,
                                  std::span<Value* const> shared,
                                  const WorkItemLoopOptions& options, GangCallees& callees,
                                  PassRunner& passes) {
  Function& part =
      *region.function->module().add_function(region.function->name + ".loops", void_type);
  Builder b(part.add_block());
  std::vector<Value*> params;
  for (const Value* value : shared) params.push_back(part.add_param(value->type));
  params[1] = slots_for_group(b, options.local_size);  // It may be a constant.
  const GangWidth width = build_work_item_loops(b, region, params, options, callees, passes);
  b.ret();
  NIR_PASS(passes, inline_short_calls, part, most_inlined_blocks);
  caller.call(&part, shared);
  return width;
}

}  // namespace

GroupFunction build_group_function(Function& kernel, WorkItemLoopOptions options,
                                   PassRunner& passes) {
  if (may_reach_unknown_objects(kernel)) options.target.small_objects = false;
  if (!passes.optimizing) options.gang_width = 1;
  const std::vector<Function*> functions = defined_functions(kernel);
  const bool polls = any_instruction(functions, [](const Value& value) {
    return value.is(AtomicAccess) || value.attributes.is_volatile;
  });
  NIR_PASS(passes, bind_work_item, kernel);
  PrivateMemory memory;
  const bool waits = add_yields(kernel, memory, passes);
  const bool has_barriers = any_instruction(kernel, is_group_barrier);
  if (has_barriers) memory.slot = ItemParam::LinearId;
  const Orientation orientation = prepare(functions, memory, options, passes);
  options.baseline &= count_instructions(kernel.blocks()) >= shortest_baseline;
  const Regions regions = split_at_barriers(kernel, memory, passes);
  if (memory.bytes_per_slot() > max_small_private_size) options.target.small_objects = false;

  Function& group = *kernel.module().add_function(kernel.name + ".group", void_type);
  Builder b(group.add_block());
  Value* private_memory = group.add_param(Type::pointer(Space::Private));
  Value* slots = slots_for_group(b, options.local_size);
  Value* uniforms_in = b.alloca_bytes(regions.uniform_bytes, 8);
  Value* uniforms_out = b.alloca_bytes(regions.uniform_bytes, 8);
  const std::array shared{private_memory, slots, uniforms_in, uniforms_out};

  std::vector<Block*> starts(regions.regions.size());
  std::ranges::generate(starts, [&] { return group.add_block(); });
  b.jump(starts[0]);
  GangCallees callees(options.target, passes);
  unsigned width = 1;
  bool is_tunable = false;
  bool has_scalar_code = false;
  const bool has_many_regions = starts.size() > most_inlined_regions;
  for (size_t index = 0; index < starts.size(); ++index) {
    const Region& region = regions.regions[index];
    b.move_to_end(starts[index]);
    if (region.chooses()) b.store(uniforms_out, b.constant(i32, finished));
    const auto build_loops = has_many_regions ? outline_work_item_loops : build_work_item_loops;
    const GangWidth chosen = build_loops(b, region, shared, options, callees, passes);
    width = std::max(width, chosen.lanes);
    is_tunable |= chosen.is_tunable;
    has_scalar_code |= chosen.lanes == 1 && region.function->blocks().size() > 3;
    // Another group may take an atomic after a barrier as a sign that all before it is done.
    if (has_barriers && polls)
      b.emit(Op::Fence, void_type, {}, {.order = Order::AcquireRelease, .scope = Scope::WorkGroup});
    leave_region(b, regions, region, starts, uniforms_in, uniforms_out);
  }
  // Without barriers only a gang's lanes need slots, and only now is their number known.
  if (!has_barriers) slots->replace_and_erase(group.constant(i64, std::max(width, 16U)));
  if (!has_many_regions) NIR_PASS(passes, inline_short_calls, group, most_inlined_blocks);
  return {.function = &group,
          .gang_width = width,
          .private_per_slot = memory.bytes_per_slot(),
          .has_barriers = has_barriers,
          .waits = waits,
          .is_tunable = is_tunable,
          .has_scalar_code = has_scalar_code,
          .is_baseline = options.baseline && width > 1,
          .orientation = orientation};
}

}  // namespace indium::nir
