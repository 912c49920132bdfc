// The common functions, and the relational ones that SPIR-V's core lacks.
#include <numbers>

#include "nir-lite/builtins/families.hpp"

namespace indium::nir::builtins {
namespace {

using namespace OpenCLLIB;

Expr smoothstep(Expr low, Expr high, Expr x) {
  const Expr t = clamp((x - low) / (high - low), 0, 1);
  return t * t * mad(t, -2, 3);
}

Expr sign(Expr x) { return select(abs(x) > 0, copysign(1, x), select(is_nan(x), 0, x)); }

Expr bitselect(Expr a, Expr b, Expr mask) {
  const Expr bits = (a.bits() & ~mask.bits()) | (b.bits() & mask.bits());
  return a.type().is_float() ? bits.as_float() : bits;
}

}  // namespace

Expansion expand_common(const Call& call) {
  switch (call.id()) {
    case FClamp: return clamp(call.wide(0), call.wide(1), call.wide(2));
    case FMax_common: return max(call[1], call[0]);
    case FMin_common: return min(call[1], call[0]);
    case Degrees: return call.wide(0) * (180 / std::numbers::pi);
    case Radians: return call.wide(0) * (std::numbers::pi / 180);
    case Mix: return mad(call.wide(1) - call.wide(0), call.wide(2), call.wide(0));
    case Step: return select(call[1] < call[0], 0, call[1].like(1));
    case Smoothstep: return smoothstep(call.wide(0), call.wide(1), call.wide(2));
    case Sign: return sign(call.wide(0));
    case Bitselect: return bitselect(call[0], call[1], call[2]);
    case Select:
      return select(call.type().is_vector() ? call[2] < 0 : call[2] != 0, call[1], call[0]);
    default: return std::nullopt;
  }
}

}  // namespace indium::nir::builtins
