// Inlining everything makes the fastest code, so a kernel gets that if it fits the budget. If not,
// the functions whose copies would add the most stay calls, until the rest fits.
#include <algorithm>
#include <cmath>
#include <deque>
#include <unordered_map>
#include <utility>

#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/analysis/waits.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/calls.hpp"

namespace indium::nir {
namespace {

// Counts in a call tree can be exponential, and need not be exact.
using Size = double;

// Each level of a chain of calls copies all that is below it.
constexpr Size most_copying = 16;
// Code that branches often takes several times as long to compile as a straight line of its size.
constexpr Size branch_weight = 100;
// A smaller function is not split off from its only caller.
constexpr Size smallest_split = 150;

// What it will come to once builtins and images are expanded.
Size expanded_size(const Value& value) {
  if (value.is(Op::ImageRead) || value.is(Op::ImageWrite)) return 60;
  if (value.is(Op::Builtin) || value.is(Op::Convert)) return 4;
  return value.is(Op::Jump) || value.is(Op::Return) ? 0 : 1;
}

struct Node {
  Function* function = nullptr;
  Size own_size = 0;
  std::vector<Node*> calls;  // One for each call.
  bool must_inline = false;
  Size copies = 0;  // That inlining it would make, if callers stayed calls wherever they may.
  bool stays = false;
  Size size = 0;  // With what is inlined into it.
};

class Planner {
 public:
  Planner(Function& kernel, const InliningBudget& budget) : budget_(budget) {
    const std::vector<Function*> callees_first = defined_functions(kernel);
    const WaitFinder waits(callees_first);
    std::unordered_map<const Function*, Node*> node_of;
    for (Function* function : callees_first) {
      Node& node = *(node_of[function] = &nodes_.emplace_back(Node{function}));
      node.must_inline = !waits.find(*function).back_edges.empty();
      for (const Block* block : function->blocks()) {
        for (const Value* value : *block) {
          node.own_size += expanded_size(*value);
          branches_ += value->is(Op::Branch) ? 1 : 0;
          node.must_inline |= value->is(Convergent);
          if (!node_of.contains(value->callee)) continue;
          node.must_inline |= node.calls.emplace_back(node_of[value->callee])->must_inline;
        }
      }
      source_size_ += node.own_size;
    }
    nodes_.back().copies = 1;
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node)
      for (Node* callee : node->calls) callee->copies += node->must_inline ? node->copies : 1;
  }

  bool run() {
    const Size spare = static_cast<Size>(budget_.allowance) + budget_.growth * source_size_;
    const Size limit = source_size_ + spare / (1 + branch_weight * branches_ / (source_size_ + 1));
    if (spare == 0) {
      for (Node& node : nodes_) node.stays = !node.must_inline;
    } else if (choose(HUGE_VAL) > limit || copying() > most_copying * limit) {
      Size threshold = limit;
      while (choose(threshold) > limit && threshold > budget_.trivial) threshold /= 2;
      for (Node& node : nodes_) split_if_large(node);
    }
    nodes_.pop_back();
    bool changed = false;
    for (const Node& node : nodes_)
      changed |= std::exchange(node.function->no_inline, node.stays) != node.stays;
    return changed;
  }

 private:
  static void measure(Node& node) {
    node.size = node.own_size;
    for (const Node* callee : node.calls) node.size += callee->stays ? 0 : callee->size;
  }

  // Keeps the functions whose copies would add more than the threshold. Returns the code's size.
  Size choose(Size threshold) {
    Size total = 0;
    for (Node& node : nodes_) {
      measure(node);
      const bool is_costly =
          node.size > budget_.trivial && node.size * (node.copies - 1) > threshold;
      node.stays = !node.must_inline && (node.function->no_inline || is_costly);
      if (node.stays || &node == &nodes_.back()) total += node.size;
    }
    return total;
  }

  Size copying() const {
    Size total = 0;
    for (const Node& node : nodes_) total += node.size;
    return total;
  }

  // A code generator's time grows faster than a function's length.
  void split_if_large(Node& node) const {
    std::vector<Node*> largest_first = node.calls;
    std::ranges::stable_sort(largest_first, std::greater(), &Node::size);
    measure(node);
    for (Node* callee : largest_first) {
      if (node.size <= budget_.largest || callee->size < smallest_split) break;
      const bool only_wraps_it = node.size - callee->size < smallest_split;
      if (callee->stays || callee->must_inline || only_wraps_it) continue;
      callee->stays = true;
      measure(node);
    }
  }

  const InliningBudget& budget_;
  std::deque<Node> nodes_;  // Callees first, so the kernel is last.
  Size source_size_ = 0;
  Size branches_ = 0;
};

}  // namespace

bool plan_inlining(Function& kernel, const InliningBudget& budget) {
  return Planner(kernel, budget).run();
}

}  // namespace indium::nir
