// Edits that several passes share.
#pragma once

#include "nir-lite/ir/builder.hpp"

namespace indium::nir {

// Calls `replace` on each instruction present at the start, with a builder before it. Null keeps
// the instruction, the instruction itself means that it was changed in place, and any other value
// takes over its uses while it is erased. `replace` may add control flow. Returns whether anything
// changed.
bool rewrite(Function& function, const std::function<Value*(Builder&, Value*)>& replace);

// What `replace` returns to erase an instruction that has no result.
inline Value* nothing(Builder& builder) { return builder.undef(void_type); }

// Puts a new block on an edge and returns it.
Block* split_edge(Block* from, Block* to);

// Sends the edges from `sources` to `target` through one new block, which it returns.
Block* merge_edges(std::span<Block* const> sources, Block* target);

// As merge_edges, but a single source that ends in a jump will do as it is.
Block* jump_block(std::span<Block* const> sources, Block* target);

bool remove_unreachable_blocks(Function& function);

// Replaces those of `phis` that, alone or in a cycle, only ever pass on one value.
bool remove_redundant_phis(std::span<Value* const> phis);

// After edges were added, gives phis to the values that no longer dominate all of their uses.
void repair_ssa(Function& function);

// Whether some instruction of the function satisfies the predicate.
using ValuePredicate = std::function<bool(const Value&)>;
bool any_instruction(const Function& function, const ValuePredicate& predicate);
bool any_instruction(std::span<Function* const> functions, const ValuePredicate& predicate);

// The block in which a use happens: for a phi, the one that the operand arrives from.
inline Block* block_of(const Use& use) {
  return use.user->is(Op::Phi) ? use.user->blocks()[use.index] : use.user->block();
}

struct CloneMap {
  ValueTable<Value*> values;
  BlockTable<Block*> blocks;
};

// Copies blocks into `target`, which may be their own function. Operands and successors go through
// `map`, which gains the copies. Constants are imported; any other value or block that `map` lacks
// is used as it is. Phis in blocks that were not copied stay unchanged.
void clone_blocks(std::span<Block* const> blocks, Function& target, CloneMap& map);

// Turns reads and writes of variables into SSA form. Writes of a block are given in their order;
// blocks may come in any order, and need their edges only by the time of finish().
class SsaBuilder {
 public:
  explicit SsaBuilder(Function& function);
  ~SsaBuilder();

  using Variable = uint32_t;
  // `initial` is its value on entry to the function; undef by default.
  Variable add_variable(Type type, Value* initial = nullptr);
  void write(Variable variable, Block* block, Value* value);
  // The block's last write so far, or else a stand-in for the value on entry to the block.
  Value* read(Variable variable, Block* block);
  // Replaces the stand-ins, adding only phis that merge different values.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace indium::nir
