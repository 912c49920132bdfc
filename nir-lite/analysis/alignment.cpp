#include "nir-lite/analysis/alignment.hpp"

#include <algorithm>
#include <bit>

#include "nir-lite/analysis/dominance.hpp"

namespace indium::nir {

// It starts from the most, so that a loop does not hide what its steps keep.
TrailingZeros::TrailingZeros(const Function& function, unsigned most) : most_(most) {
  const std::vector<Block*> order = reverse_postorder(function);
  for (bool changed = true; changed;) {
    changed = false;
    for (const Block* block : order) {
      for (const Value* value : *block) {
        const unsigned zeros = derive(*value);
        if (zeros >= of(value)) continue;
        lost_[value] = most_ - zeros;
        changed = true;
      }
    }
  }
}

unsigned TrailingZeros::of(const Value* value) const {
  if (value->is(Op::Param) || value->type.is_vector()) return 0;
  if (value->is(Op::Constant))
    return std::min<unsigned>(std::countr_zero(value->lane_bits(0)), most_);
  return most_ - lost_[value];
}

unsigned TrailingZeros::derive(const Value& value) const {
  const auto fewest = [&](std::span<Value* const> operands) {
    unsigned zeros = most_;
    for (const Value* operand : operands) zeros = std::min(zeros, of(operand));
    return zeros;
  };
  switch (value.op) {
    case Op::Add:
    case Op::Sub:
    case Op::Or:
    case Op::Xor:
    case Op::Phi:
    case Op::SExt:
    case Op::ZExt:
    case Op::Trunc: return fewest(value.operands());
    case Op::Select: return fewest(value.operands().subspan(1));
    case Op::And: return std::max(of(value.operand(0)), of(value.operand(1)));
    case Op::Mul: return of(value.operand(0)) + of(value.operand(1));
    case Op::Shl:
      return of(value.operand(0)) + value.operand(1)->constant_bits().value_or(0) % value.type.bits;
    default: return 0;
  }
}

}  // namespace indium::nir
