// Loop versioning. Lanes leave a loop such as this one together, or in its last trip. So all but
// that trip can run in a copy that needs no masks:
//
//   for (i = id; i < n; i += size)  =>  for (i = id; vote_all(i < n); i += size) body;
//     body;                             for (; i < n; i += size) body;
#include <algorithm>

#include "nir-lite/analysis/size.hpp"
#include "nir-lite/gang/prepare.hpp"
#include "nir-lite/gang/work_item.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

constexpr size_t longest_copied_loop = 160;

bool parts_only_at_end(const Loop& loop, const Divergence& divergence) {
  const Value* branch = loop.header->terminator();
  if (!divergence.splits(loop.header) || !divergence.is_converged(loop.preheader) ||
      !divergence.shape(branch->operand(0)).is_flat() || loop.exits.size() != 1 ||
      loop.exits[0] != branch->blocks()[1] || loop.exits[0]->predecessors().size() != 1 ||
      count_instructions(loop.blocks) > longest_copied_loop)
    return false;
  // The header runs once more than it did.
  for (const Value* value = loop.header->first(); value != branch; value = value->next())
    if (value->has_effect() || value->is(Convergent)) return false;
  return true;
}

void peel(const Loop& loop) {
  Function& function = loop.header->function();
  CloneMap map;
  clone_blocks(loop.blocks, function, map);
  Block* header = map.blocks[loop.header];
  loop.preheader->terminator()->replace_block(loop.header, header);
  Value* branch = header->terminator();
  branch->set_operand(0, Builder(branch).unary(Op::VoteAll, branch->operand(0)));
  branch->set_block(1, loop.header);
  for (Value* phi : loop.header->phis()) {
    phi->remove_incoming(loop.preheader);
    phi->add_incoming(map.values[phi], header);
  }
}

}  // namespace

bool version_divergent_loops(Function& function, const GangTarget& target) {
  const Divergence divergence = row_divergence(function, target);
  std::vector<const Loop*> chosen;
  for (const auto& loop : divergence.schedule.loops.all())
    if (parts_only_at_end(*loop, divergence)) chosen.push_back(loop.get());
  // None is inside another, since lanes are not converged there.
  for (const Loop* loop : chosen) peel(*loop);
  return !chosen.empty();
}

}  // namespace indium::nir
