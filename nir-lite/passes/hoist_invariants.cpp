#include <algorithm>

#include "nir-lite/analysis/loops.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {
namespace {

class Hoister {
 public:
  explicit Hoister(Function& function) : dominance_(function), loops_(function, dominance_) {}

  bool run() {
    bool changed = false;
    for (const Block* block : dominance_.preorder()) {
      if (loops_.loop_of(block) == nullptr) continue;
      for (Value* value : *block) {
        const Loop* left = value->is_speculatable() ? outermost_loop_to_leave(*value) : nullptr;
        if (left == nullptr) continue;
        Block* preheader = preheader_of(*left);
        value->move_to(preheader, preheader->terminator());
        changed = true;
      }
    }
    return changed;
  }

 private:
  const Loop* outermost_loop_to_leave(const Value& value) const {
    const Loop* left = nullptr;
    for (const Loop* loop = loops_.loop_of(value.block()); loop != nullptr; loop = loop->parent) {
      auto is_inside = [&](const Value* operand) { return contains(*loop, operand->block()); };
      if (std::ranges::any_of(value.operands(), is_inside)) break;
      left = loop;
    }
    return left;
  }

  // The analysis does not know the preheaders that were added since.
  bool contains(const Loop& loop, const Block* block) const {
    if (block == nullptr) return false;
    const Block* header = header_after_[block];
    if (header == nullptr) return loops_.contains(&loop, block);
    return header != loop.header && loops_.contains(&loop, header);
  }

  Block* preheader_of(const Loop& loop) {
    Block*& preheader = preheaders_[loop.header];
    if (preheader != nullptr) return preheader;
    std::vector<Block*> outside;
    for (Block* from : loop.header->predecessors())
      if (!contains(loop, from)) outside.push_back(from);
    preheader = jump_block(outside, loop.header);
    header_after_[preheader] = loop.header;
    return preheader;
  }

  const Dominance dominance_;
  const Loops loops_;
  BlockTable<Block*> preheaders_;  // By header.
  BlockTable<Block*> header_after_;
};

}  // namespace

bool hoist_invariants(Function& function) { return Hoister(function).run(); }

}  // namespace indium::nir
