// A cycle with several entries gets a new header, which dispatches on the entry that was meant.
// Nothing is duplicated, and the old blocks dominate one another as before.
#include <algorithm>

#include "nir-lite/analysis/dominance.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {
namespace {

using Blocks = std::vector<Block*>;

class Reducer {
 public:
  Reducer(Function& function, const Dominance& dominance)
      : function_(function), dominance_(dominance) {}

  // Each cycle, less its header, is a region that may hold further cycles.
  void run() {
    for (std::vector<Blocks> regions{function_.blocks()}; !regions.empty();) {
      std::vector<Blocks> cycles = find_cycles(regions.back());
      regions.pop_back();
      for (Blocks& cycle : cycles) {
        const Blocks entries = entries_of(cycle);
        if (entries.size() == 1)
          std::erase(cycle, entries[0]);
        else
          add_dispatch(entries);
        regions.push_back(std::move(cycle));
      }
    }
  }

 private:
  uint32_t mark(const Blocks& blocks) {
    ++last_mark_;
    for (const Block* block : blocks) marks_[block] = last_mark_;
    return last_mark_;
  }

  // Whether the block had the mark, which it then loses.
  bool claim(const Block* block, uint32_t mark) {
    if (marks_[block] != mark) return false;
    marks_[block] = 0;
    return true;
  }

  Blocks postorder(const Blocks& region) {
    const uint32_t unseen = mark(region);
    Blocks order;
    std::vector<std::pair<Block*, size_t>> stack;
    for (Block* root : region) {
      if (claim(root, unseen)) stack.emplace_back(root, 0);
      while (!stack.empty()) {
        auto& [block, next] = stack.back();
        if (next == block->successors().size()) {
          order.push_back(block);
          stack.pop_back();
        } else if (Block* successor = block->successors()[next++]; claim(successor, unseen)) {
          stack.emplace_back(successor, 0);
        }
      }
    }
    return order;
  }

  // The strongly connected components of several blocks, by Kosaraju's algorithm.
  std::vector<Blocks> find_cycles(const Blocks& region) {
    Blocks order = postorder(region);
    const uint32_t unplaced = mark(region);
    std::vector<Blocks> cycles;
    for (; !order.empty(); order.pop_back()) {
      if (!claim(order.back(), unplaced)) continue;
      Blocks component{order.back()};
      for (size_t next = 0; next < component.size(); ++next)
        for (Block* from : component[next]->predecessors())
          if (claim(from, unplaced)) component.push_back(from);
      if (component.size() > 1) cycles.push_back(std::move(component));
    }
    return cycles;
  }

  Blocks entries_of(const Blocks& cycle) {
    const uint32_t inside = mark(cycle);
    auto is_outside = [&](const Block* from) { return marks_[from] != inside; };
    Blocks entries;
    for (Block* block : cycle)
      if (std::ranges::any_of(block->predecessors(), is_outside)) entries.push_back(block);
    return entries;
  }

  // Gathers the edges to an entry: those from within the cycle apart from the others, or the new
  // block would be an entry itself. A natural loop that the entry heads keeps its back edges.
  Blocks funnels_to(Block* entry) {
    Blocks sources[2];
    for (Block* from : entry->predecessors())
      if (!dominance_.dominates(entry, from)) sources[marks_[from] == last_mark_].push_back(from);
    Blocks funnels;
    for (const Blocks& group : sources)
      if (!group.empty()) funnels.push_back(merge_edges(group, entry));
    return funnels;
  }

  // Branches to the entry whose index is `choice`. Returns the block that goes to each.
  Blocks branch_to_entries(Value* choice, const Blocks& entries) {
    Builder builder(choice->block());
    Blocks tests;
    for (size_t index = 0; index + 1 < entries.size(); ++index) {
      Block* otherwise = index + 2 < entries.size() ? function_.add_block() : entries.back();
      Value* chosen = builder.compare(Op::IEq, choice, builder.constant(i32, index));
      builder.branch(chosen, entries[index], otherwise);
      tests.push_back(builder.block());
      builder.move_to_end(otherwise);
    }
    tests.push_back(tests.back());
    return tests;
  }

  // The cycle's blocks bear the last mark.
  void add_dispatch(const Blocks& entries) {
    Block* header = function_.add_block();
    Value* choice = Builder(header).phi(i32);
    for (size_t index = 0; index < entries.size(); ++index) {
      for (Block* funnel : funnels_to(entries[index])) {
        funnel->terminator()->set_block(0, header);
        choice->add_incoming(function_.constant(i32, index), funnel);
      }
    }
    const Blocks tests = branch_to_entries(choice, entries);
    for (size_t index = 0; index < entries.size(); ++index) {
      for (Value* phi : entries[index]->phis()) {
        Value* carried = Builder(header).phi(phi->type);
        for (Block* funnel : header->predecessors()) {
          Value* value = phi->incoming(funnel);
          carried->add_incoming(value != nullptr ? value : function_.undef(phi->type), funnel);
          phi->remove_incoming(funnel);
        }
        phi->add_incoming(carried, tests[index]);
      }
    }
  }

  Function& function_;
  const Dominance& dominance_;
  BlockTable<uint32_t> marks_;
  uint32_t last_mark_ = 0;
};

}  // namespace

bool make_reducible(Function& function) {
  if (holding(function, Reducible) != 0) return false;
  const Dominance dominance(function);
  remove_unreachable_blocks(function);
  Reducer(function, dominance).run();
  return true;
}

}  // namespace indium::nir
