// The integer functions.
#include "nir-lite/builtins/families.hpp"

namespace indium::nir::builtins {
namespace {

using namespace OpenCLLIB;

bool takes_unsigned(Entrypoints id) {
  switch (id) {
    case UAbs_diff:
    case UAdd_sat:
    case UClamp:
    case UHadd:
    case UMad_hi:
    case UMad_sat:
    case UMax:
    case UMin:
    case UMul_hi:
    case URhadd:
    case USub_sat: return true;
    default: return false;
  }
}

Expr mul_hi(Expr x, Expr y) { return apply(x.is_signed() ? Op::SMulHigh : Op::UMulHigh, {x, y}); }

// Adds in two words, and looks whether the upper one only extends the lower.
Expr mad_sat_64(Expr x, Expr y, Expr z) {
  const Expr low = x * y + z;
  const Expr high = mul_hi(x, y) + (low.as_unsigned() < z).to(i64);
  if (!x.is_signed()) return select(high == 0, low, -1);
  const Expr top = high + (z >> 63);
  return select(top == (low >> 63), low, (top >> 63) ^ INT64_MAX);
}

Expr mad_sat(Expr x, Expr y, Expr z) {
  if (x.type().bits == 64) return mad_sat_64(x, y, z);
  const Type wide = Type::integer(2 * x.type().bits);
  return convert(
      x.to(wide) * y.to(wide) + z.to(wide), x.type(),
      {.source_signed = x.is_signed(), .result_signed = x.is_signed(), .saturate = true});
}

}  // namespace

Expansion expand_integer(const Call& call) {
  const auto arg = [&](size_t index) { return call[index].as_signed(!takes_unsigned(call.id())); };
  switch (call.id()) {
    case SAbs: return abs(arg(0));
    case UAbs: return arg(0);
    case SAdd_sat: return apply(Op::SAddSat, {arg(0), arg(1)});
    case UAdd_sat: return apply(Op::UAddSat, {arg(0), arg(1)});
    case SSub_sat: return apply(Op::SSubSat, {arg(0), arg(1)});
    case USub_sat: return apply(Op::USubSat, {arg(0), arg(1)});
    case Clz: return apply(Op::Clz, {arg(0)});
    case Ctz: return apply(Op::Ctz, {arg(0)});
    case Popcount: return apply(Op::Popcount, {arg(0)});
    case Rotate: return apply(Op::RotateLeft, {arg(0), arg(1)});
    // clang-format off
    case SAbs_diff: case UAbs_diff: return max(arg(0), arg(1)) - min(arg(0), arg(1));
    case SHadd: case UHadd: return (arg(0) & arg(1)) + ((arg(0) ^ arg(1)) >> 1);
    case SRhadd: case URhadd: return (arg(0) | arg(1)) - ((arg(0) ^ arg(1)) >> 1);
    case SClamp: case UClamp: return clamp(arg(0), arg(1), arg(2));
    case SMax: case UMax: return max(arg(0), arg(1));
    case SMin: case UMin: return min(arg(0), arg(1));
    case SMul_hi: case UMul_hi: return mul_hi(arg(0), arg(1));
    case SMad_hi: case UMad_hi: return mul_hi(arg(0), arg(1)) + arg(2);
    case SMad_sat: case UMad_sat: return mad_sat(arg(0), arg(1), arg(2));
    // Operands past 24 bits give an implementation-defined result: here the full product.
    case SMul24: case UMul24: return arg(0) * arg(1);
    case SMad24: case UMad24: return arg(0) * arg(1) + arg(2);
    // clang-format on
    case S_Upsample:
    case U_Upsample:
      return (arg(0).to(call.type()) << arg(0).type().bits) | arg(1).as_unsigned().to(call.type());
    default: return std::nullopt;
  }
}

}  // namespace indium::nir::builtins
