#include "nir-lite/ir/edit.hpp"

#include <algorithm>
#include <unordered_map>

#include "nir-lite/analysis/dominance.hpp"
#include "nir-lite/analysis/dominator_tree.hpp"

namespace indium::nir {

bool rewrite(Function& function, const std::function<Value*(Builder&, Value*)>& replace) {
  std::vector<Value*> instructions;
  for (Block* block : function.blocks())
    for (Value* value : *block) instructions.push_back(value);
  bool changed = false;
  for (Value* value : instructions) {
    if (value->block() == nullptr) continue;
    Builder builder(value);
    Value* replacement = replace(builder, value);
    if (replacement == nullptr) continue;
    if (replacement != value) value->replace_and_erase(replacement);
    changed = true;
  }
  return changed;
}

Block* split_edge(Block* from, Block* to) {
  Block* middle = from->function().add_block();
  from->terminator()->replace_block(to, middle);
  Builder builder(middle);
  builder.line = from->terminator()->line;
  builder.jump(to);
  for (Value* phi : to->phis()) phi->replace_block(from, middle);
  return middle;
}

Block* merge_edges(std::span<Block* const> sources, Block* target) {
  if (sources.size() == 1) return split_edge(sources[0], target);
  Block* middle = target->function().add_block();
  Builder builder(middle);
  for (Value* phi : target->phis()) {
    Value* merged = builder.insert(builder.function().create(Op::Phi, phi->type));
    for (Block* source : sources) {
      merged->add_incoming(phi->incoming(source), source);
      phi->remove_incoming(source);
    }
    phi->add_incoming(merged, middle);
    if (std::ranges::count(merged->operands(), merged->operand(0)) == std::ssize(sources))
      merged->replace_and_erase(merged->operand(0));
  }
  // `sources` may be the very list of predecessors that this changes.
  for (Block* source : std::vector(sources.begin(), sources.end()))
    source->terminator()->replace_block(target, middle);
  builder.jump(target);
  return middle;
}

Block* jump_block(std::span<Block* const> sources, Block* target) {
  const bool suitable = sources.size() == 1 && sources[0]->terminator()->is(Op::Jump);
  return suitable ? sources[0] : merge_edges(sources, target);
}

bool remove_unreachable_blocks(Function& function) {
  const std::vector<Block*> reachable = reverse_postorder(function);
  if (reachable.size() == function.blocks().size()) return false;
  std::vector<bool> is_reachable(function.block_limit());
  for (const Block* block : reachable) is_reachable[block->id()] = true;
  std::vector<Block*> dead;
  for (Block* block : function.blocks())
    if (!is_reachable[block->id()]) dead.push_back(block);
  function.erase_blocks(dead);
  return true;
}

// Values flow from a root through all other operands into the phis. A phi passes on a single value
// exactly when a node other than the root dominates it in that graph.
bool remove_redundant_phis(std::span<Value* const> phis) {
  if (phis.empty()) return false;
  std::vector<Value*> values{nullptr};
  std::unordered_map<const Value*, uint32_t> node_of;
  for (Value* phi : phis) {
    node_of[phi] = static_cast<uint32_t>(values.size());
    values.push_back(phi);
  }
  std::vector<GraphEdge> edges;
  for (uint32_t node = 1; node <= phis.size(); ++node) {
    for (Value* operand : values[node]->operands()) {
      const auto [entry, is_new] = node_of.try_emplace(operand, values.size());
      if (is_new) {
        values.push_back(operand);
        edges.push_back({0, entry->second});
      }
      edges.push_back({entry->second, node});
    }
  }

  const DominatorTree tree = find_dominators(values.size(), edges);
  bool changed = false;
  for (uint32_t node : tree.order) {
    if (tree.parent[node] == 0) continue;
    values[node]->replace_and_erase(values[tree.parent[node]]);
    values[node] = values[tree.parent[node]];
    changed = true;
  }
  return changed;
}

void repair_ssa(Function& function) {
  remove_unreachable_blocks(function);
  const Dominance dominance(function);
  SsaBuilder ssa(function);
  for (Block* block : function.blocks()) {
    for (Value* value : *block) {
      std::optional<SsaBuilder::Variable> variable;
      for (const Use& use : std::vector(value->uses())) {
        if (dominance.dominates(block, block_of(use))) continue;
        if (!variable) ssa.write(variable.emplace(ssa.add_variable(value->type)), block, value);
        use.user->set_operand(use.index, ssa.read(*variable, block_of(use)));
      }
    }
  }
  ssa.finish();
}

bool any_instruction(std::span<Function* const> functions, const ValuePredicate& predicate) {
  return std::ranges::any_of(
      functions, [&](const Function* function) { return any_instruction(*function, predicate); });
}

bool any_instruction(const Function& function, const ValuePredicate& predicate) {
  for (const Block* block : function.blocks())
    for (const Value* value : *block)
      if (predicate(*value)) return true;
  return false;
}

void clone_blocks(std::span<Block* const> blocks, Function& target, CloneMap& map) {
  for (Block* block : blocks) {
    map.blocks[block] = target.add_block();
    for (Value* value : *block) map.values[value] = target.create_like(*value);
  }
  const CloneMap& known = map;
  auto copy_of = [&](Value* value) {
    if (Value* copy = known.values[value]) return copy;
    const bool shared =
        value->is(Op::Constant) || value->is(Op::Undef) || value->is(Op::GlobalAddress);
    return shared ? target.import(*value) : value;
  };
  for (Block* block : blocks) {
    for (Value* value : *block) {
      Value* copy = known.values[value];
      for (Value* operand : value->operands()) copy->add_operand(copy_of(operand));
      for (Block* other : value->blocks())
        copy->add_block(known.blocks[other] != nullptr ? known.blocks[other] : other);
      copy->move_to(known.blocks[block]);
    }
  }
}

}  // namespace indium::nir
