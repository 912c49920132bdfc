#include "nir-lite/gang/alignment.hpp"

#include <algorithm>
#include <bit>

#include "nir-lite/analysis/dominance.hpp"

namespace indium::nir {
namespace {

constexpr unsigned most_zeros = 16;  // More would tell nothing about a gang.

}  // namespace

Alignment::Alignment(const Function& function, std::span<const unsigned> params) {
  for (size_t index = 0; index < function.params().size(); ++index)
    zeros_[function.params()[index]] = index < params.size() ? params[index] : 0;
  // What has not been reached yet counts as aligned, and counts only ever fall.
  const std::vector<Block*> order = reverse_postorder(function);
  for (bool changed = true; changed;) {
    changed = false;
    for (const Block* block : order) {
      for (const Value* value : *block) {
        const uint8_t count = std::min(compute(value), zeros(value));
        changed |= zeros_[value] != count && value->is(Op::Phi);
        zeros_[value] = count;
      }
    }
  }
}

unsigned Alignment::zeros(const Value* value) const {
  if (const auto bits = value->constant_bits())
    return std::min<unsigned>(std::countr_zero(*bits), most_zeros);
  if (value->block() == nullptr && !value->is(Op::Param)) return 0;
  return zeros_[value].value_or(most_zeros);
}

unsigned Alignment::compute(const Value* value) const {
  if ((!value->type.is_int() && !value->type.is_pointer()) || value->type.is_vector()) return 0;
  auto of = [&](size_t index) { return zeros(value->operand(index)); };
  auto amount = [&] { return value->operand(1)->constant_bits().value_or(64); };
  switch (value->op) {
    case Op::Alloca: return most_zeros;
    case Op::Trunc:
    case Op::ZExt:
    case Op::SExt: return of(0);
    case Op::PtrAdd:
    case Op::Add:
    case Op::Sub:
    case Op::Or:
    case Op::Xor: return std::min(of(0), of(1));
    case Op::And: return std::max(of(0), of(1));
    case Op::Mul: return of(0) + of(1);
    case Op::Shl: return of(0) + (amount() < value->type.bits ? amount() : 0);
    case Op::Select: return std::min(of(1), of(2));
    case Op::Phi: {
      unsigned least = most_zeros;
      for (const Value* operand : value->operands()) least = std::min(least, zeros(operand));
      return least;
    }
    default: return 0;
  }
}

}  // namespace indium::nir
