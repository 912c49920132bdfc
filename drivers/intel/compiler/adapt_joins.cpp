// Where paths meet in a loop and some other path leaves the loop, IGC can overlook that lanes come
// by different edges. It then keeps a phi of uniform values in one register for all lanes.
#include <algorithm>

#include "drivers/intel/compiler/adapt.hpp"
#include "nir-lite/analysis/loops.hpp"

namespace indium::intel {
namespace {

using namespace nir;

// The same value, which IGC must take to differ between lanes.
Value* seemingly_varying(Builder& b, Value* value) {
  Value* always = ((unknown_zero(b, i64) & builtins::Expr(b, b.query(Op::LocalId))) == 0).value();
  const bool is_zero = value->is(Op::Undef) || value->constant_bits() == 0U;
  return b.select(always, value, b.constant(value->type, is_zero ? 1 : 0));
}

}  // namespace

bool adapt_joins(Function& kernel) {
  const Dominance before(kernel);
  const Dominance after(kernel, Dominance::Direction::Backward);
  const Loops loops(kernel, before);
  bool changed = false;
  for (const Block* join : before.preorder()) {
    const Loop* loop = loops.loop_of(join);
    if (loop == nullptr || (join != loop->header && after.dominates(join, before.parent(join))))
      continue;
    for (Value* phi : join->phis()) {
      std::vector<size_t> inside;
      for (size_t index = 0; index < phi->operands().size(); ++index)
        if (loops.contains(loop, phi->blocks()[index])) inside.push_back(index);
      const auto differs = [&](size_t index) {
        return phi->operand(index) != phi->operand(inside[0]);
      };
      if (std::ranges::none_of(inside, differs)) continue;
      Builder b(phi->blocks()[inside[0]]->terminator());
      phi->set_operand(inside[0], seemingly_varying(b, phi->operand(inside[0])));
      changed = true;
    }
  }
  return changed;
}

}  // namespace indium::intel
