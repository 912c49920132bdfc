#include "nir-lite/passes/pass_list.hpp"

#include <memory>

#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/gang/callees.hpp"
#include "nir-lite/gang/prepare.hpp"
#include "nir-lite/gang/regions.hpp"
#include "nir-lite/gang/uniform_loads.hpp"
#include "nir-lite/gang/work_item.hpp"
#include "nir-lite/gang/yields.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/calls.hpp"
#include "util/text.hpp"

namespace indium::nir {
namespace {

constexpr size_t most_inlined_blocks = 512;  // As in build_group_function.

// Linking sees to this in a real compile.
void require_bodies(Function& root) {
  for (const Function* function : CallGraph().reach_of(root).functions)
    if (function->blocks().empty())
      throw Error(util::concat("the pass needs the body of @", function->name));
}

bool run_bind_work_item(const PassInput& input) {
  require_bodies(input.function);
  return NIR_PASS(input.passes, bind_work_item, input.function);
}

PrivateMemory* with_slots_for(const Function& kernel, PrivateMemory& memory) {
  if (any_instruction(kernel, is_group_barrier)) memory.slot = ItemParam::LinearId;
  return &memory;
}

// A function with the work-item's parameters becomes a full gang along x. Any other is taken for a
// callee whose arguments all vary.
bool run_vectorize(const PassInput& input, const GangTarget& target, unsigned width) {
  if (width < 2 || width > max_gang_width)
    throw Error(util::concat("vectorize needs a width of 2 to ", max_gang_width));
  require_bodies(input.function);
  VectorizeOptions options{.gang = {width}};
  if (has_item_params(input.function)) {
    options.params.resize(item_param_count, Shape::uniform());
    for (ItemParam moving : {ItemParam::LocalX, ItemParam::LinearId, ItemParam::Lane})
      options.params[static_cast<unsigned>(moving)] = Shape::strided(1);
    options.aligned_ids = options.may_speculate = true;
  } else {
    options.masked = options.is_callee = true;
  }
  options.params.resize(input.function.params().size(), Shape::varying());
  GangCallees(target, input.passes).vectorize(input.function, std::move(options));
  return true;
}

bool run_split_at_barriers(const PassInput& input, PrivateMemory& memory) {
  Function& kernel = input.function;
  const Regions regions = split_at_barriers(kernel, *with_slots_for(kernel, memory), input.passes);
  if (regions.regions.front().function == &kernel) return false;
  kernel.module().erase_function(&kernel);
  return true;
}

}  // namespace

void list_gang_passes(PassList& list, const GangTarget& target, unsigned gang_width) {
  // Passes that run one after another must not hand out the same bytes.
  const auto memory = std::make_shared<PrivateMemory>();
  const unsigned width = gang_width != 0 ? gang_width : target.native_width();
  const PassList passes = {
      {"bind_work_item", bind_work_item_contract, run_bind_work_item},
      NIR_NAMED_PASS(combine_accesses, target),
      NIR_NAMED_PASS(distribute_loops, target),
      NIR_NAMED_PASS(inline_short_calls, most_inlined_blocks),
      NIR_NAMED_PASS(join_components),
      NIR_NAMED_PASS(lower_allocas, with_slots_for(input.root, *memory)),
      NIR_NAMED_PASS(mark_uniform_loads),
      NIR_NAMED_PASS(version_divergent_loops, target),
      NIR_NAMED_PASS(prefetch_tiles),
      NIR_NAMED_PASS(remove_redundant_copies),
      NIR_NAMED_PASS(version_likely_branches),
      NIR_NAMED_PASS(share_addresses, target),
      NIR_NAMED_PASS(split_inductions),
      NIR_NAMED_PASS(split_vectors, target),
      NIR_NAMED_PASS(unroll_row_walks, target),
      NIR_NAMED_PASS(yield_in_waits, memory.get()),
      {.name = "split_at_barriers",
       .contract = {.needs = CanonicalLoops | NoAllocas | HasItemParams},
       .run = [=](const PassInput& input) { return run_split_at_barriers(input, *memory); },
       .takes_root = true},
      {.name = "vectorize",
       .contract = vectorize_contract,
       .run = [=](const PassInput& input) { return run_vectorize(input, target, width); },
       .takes_root = true},
  };
  list.insert(list.end(), passes.begin(), passes.end());
}

}  // namespace indium::nir
