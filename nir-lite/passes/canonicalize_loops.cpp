#include <algorithm>

#include "nir-lite/analysis/loops.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {
namespace {

void give_exits_to_endless_loops(Function& function) {
  const Loops loops(function, Dominance(function));
  for (const auto& loop : loops.all()) {
    if (!loop->exits.empty()) continue;
    Builder builder(loop->header->first_non_phi());
    Block* rest = builder.split();
    Block* exit = function.add_block();
    builder.branch(builder.constant(boolean, 1), rest, exit);
    Builder(exit).ret(function.result.is_void() ? nullptr : function.undef(function.result));
  }
}

void merge_returns(Function& function) {
  std::vector<Value*> returns;
  for (const Block* block : function.blocks())
    if (block->terminator()->is(Op::Return)) returns.push_back(block->terminator());
  if (returns.size() < 2) return;
  Builder last(function.add_block());
  Value* result = function.result.is_void() ? nullptr : last.phi(function.result);
  last.ret(result);
  for (Value* exit : returns) {
    if (result != nullptr) result->add_incoming(exit->operand(0), exit->block());
    Builder(exit).jump(last.block());
    exit->erase();
  }
}

// Edges that leave different loops, or none, must not share a target.
void separate_exits(Function& function) {
  const Dominance dominance(function);
  const Loops loops(function, dominance);
  for (Block* block : dominance.preorder()) {
    std::map<uint32_t, std::vector<Block*>> leaving;  // By the innermost loop's header.
    for (Block* from : block->predecessors()) {
      const Loop* loop = loops.loop_of(from);
      if (!loops.contains(loop, block)) leaving[loop->header->id()].push_back(from);
    }
    if (leaving.empty() || leaving.begin()->second.size() == block->predecessors().size()) continue;
    for (const auto& [header, sources] : leaving) merge_edges(sources, block);
  }
}

void add_preheaders_and_latches(Function& function) {
  const Dominance dominance(function);
  for (Block* block : dominance.preorder()) {
    std::vector<Block*> inside;
    std::vector<Block*> outside;
    for (Block* from : block->predecessors())
      (dominance.dominates(block, from) ? inside : outside).push_back(from);
    if (inside.empty()) continue;
    jump_block(outside, block);
    jump_block(inside, block);
  }
}

// Gives each value that is used after its loop a phi in the exits.
class LoopCloser {
 public:
  explicit LoopCloser(Function& function)
      : dominance_(function), loops_(function, dominance_), ssa_(function) {}

  bool run() {
    std::vector<std::pair<Value*, std::vector<Use>>> escaping;
    for (const Block* block : dominance_.preorder()) {
      const Loop* loop = loops_.loop_of(block);
      if (loop == nullptr) continue;
      for (Value* value : *block) {
        std::vector<Use> outside;
        for (const Use& use : value->uses())
          if (!loops_.contains(loop, block_of(use))) outside.push_back(use);
        if (!outside.empty()) escaping.emplace_back(value, std::move(outside));
      }
    }
    for (const auto& [value, uses] : escaping) close(value, uses);
    ssa_.finish();
    for (; !exit_phis_.empty(); exit_phis_.pop_back())
      if (exit_phis_.back()->uses().empty()) exit_phis_.back()->erase();
    return !escaping.empty();
  }

 private:
  void close(Value* value, const std::vector<Use>& uses) {
    const SsaBuilder::Variable variable = ssa_.add_variable(value->type);
    ssa_.write(variable, value->block(), value);
    const size_t first_phi = exit_phis_.size();
    for (const Loop* loop = loops_.loop_of(value->block());; loop = loop->parent) {
      auto is_inside = [&](const Use& use) { return loops_.contains(loop, block_of(use)); };
      if (std::ranges::all_of(uses, is_inside)) break;
      for (Block* exit : loop->exits) {
        if (!dominance_.dominates(value->block(), exit) || closed_[exit] == value) continue;
        closed_[exit] = value;
        ssa_.write(variable, exit, exit_phis_.emplace_back(Builder(exit).phi(value->type)));
      }
    }
    for (Value* phi : std::span(exit_phis_).subspan(first_phi))
      for (Block* from : phi->block()->predecessors())
        phi->add_incoming(ssa_.read(variable, from), from);
    for (const Use& use : uses)
      use.user->set_operand(use.index, ssa_.read(variable, block_of(use)));
  }

  const Dominance dominance_;
  const Loops loops_;
  SsaBuilder ssa_;
  std::vector<Value*> exit_phis_;
  BlockTable<const Value*> closed_;  // The last value to get a phi there.
};

}  // namespace

bool canonicalize_loops(Function& function) {
  const bool pruned = remove_unreachable_blocks(function);
  const uint32_t block_limit = function.block_limit();
  give_exits_to_endless_loops(function);
  merge_returns(function);
  separate_exits(function);
  add_preheaders_and_latches(function);
  return LoopCloser(function).run() || pruned || function.block_limit() != block_limit;
}

}  // namespace indium::nir
