#include "drivers/vulkan/compiler/passes.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::vulkan {
namespace {

using namespace nir;
using namespace builtins;

// Vulkan counts and reverses the bits of 32-bit integers alone.
Expr by_words(Op op, Expr x) {
  const auto of = [&](Expr word) { return apply(op, {word.to(i32)}); };
  const int spare = 32 - x.type().bits;
  if (spare > 0) {
    const Expr word = x.to(i32);
    if (op == Op::Clz) return of(word) - spare;
    if (op == Op::BitReverse) return of(word) >> spare;
    return of(op == Op::Ctz ? word | uint64_t{1} << x.type().bits : word);
  }
  const Expr low = of(x), high = of(x >> 32);
  if (op == Op::Clz) return select(high == 32, low + 32, high);
  if (op == Op::Ctz) return select(low == 32, high + 32, low);
  return op == Op::Popcount ? low + high : low.to(i64) << 32 | high.to(i64);
}

// Signed sums and differences that overflow go to the side of their first operand.
Expr saturated(Expr x, Expr result, Expr overflow_bits) {
  const int top = x.type().bits - 1;
  return select(overflow_bits < 0, (x >> top) ^ truncate_bits(~uint64_t{0}, top), result);
}

// A remainder of negative numbers is undefined, and so is a division by zero.
Expr division(Op op, Expr x, Expr y) {
  if (x.type().bits < 32) return division(op, x.to(i32), y.to(i32));
  if (y.value()->constant_bits().value_or(0) == 0)
    y = max(y.as_unsigned(), 1).as_signed(y.is_signed());
  return op == Op::SRem ? x - x / y * y : apply(op, {x, y});
}

std::optional<Expr> expand(Op op, Expr x, Expr y) {
  const int width = x.type().bits;
  const Expr ux = x.as_unsigned(), uy = y.as_unsigned();
  switch (op) {
    case Op::Clz:
    case Op::Ctz:
    case Op::Popcount:
    case Op::BitReverse: return width != 32 ? std::optional(by_words(op, ux)) : std::nullopt;
    case Op::RotateLeft:
      if (const std::optional<uint64_t> count = y.value()->constant_bits())
        return ux << *count % width | ux >> -*count % width;
      return ux << (uy & (width - 1)) | ux >> (-uy & (width - 1));
    case Op::SAddSat: return saturated(x, x + y, ((x + y) ^ x) & ((x + y) ^ y));
    case Op::SSubSat: return saturated(x, x - y, ((x - y) ^ x) & (x ^ y));
    case Op::UAddSat: return min(ux, ~uy) + uy;
    case Op::USubSat: return max(ux, uy) - uy;
    case Op::SMulHigh:
      return width < 32 ? std::optional(x.to(i32) * y.to(i32) >> width) : std::nullopt;
    case Op::UMulHigh:
      return width < 32 ? std::optional(ux.to(i32) * uy.to(i32) >> width) : std::nullopt;
    case Op::SDiv:
    case Op::SRem: return division(op, x, y);
    case Op::UDiv:
    case Op::URem: return division(op, ux, uy);
    default: return std::nullopt;
  }
}

}  // namespace

bool expand_integers(Function& kernel) {
  return rewrite(kernel, [](Builder& b, Value* value) -> Value* {
    if (!value->is(Lanewise) || !value->type.is_int()) return nullptr;
    const std::optional<Expr> result =
        expand(value->op, {b, value->operand(0)}, {b, value->operands().back()});
    return result ? result->to(value->type).value() : nullptr;
  });
}

}  // namespace indium::vulkan
