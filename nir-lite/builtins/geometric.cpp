// The geometric functions.
#include "nir-lite/builtins/families.hpp"

namespace indium::nir::builtins {
namespace {

using namespace OpenCLLIB;

Expr sum_of_squares(Expr p) {
  Expr sum = p[0] * p[0];
  for (unsigned lane = 1; lane < p.type().lanes; ++lane) sum = mad(p[lane], p[lane], sum);
  return sum;
}

Expr largest_magnitude(Expr p) {
  Expr largest = abs(p[0]);
  for (unsigned lane = 1; lane < p.type().lanes; ++lane) largest = max(abs(p[lane]), largest);
  return largest;
}

// A power of two near `largest`. Dividing by it keeps squares from overflowing or vanishing.
Expr unit_for(Expr largest) {
  const FloatFormat format(largest.type());
  const Expr bounded = clamp(largest, two_to(1 - format.bias), two_to(format.bias - 1));
  return (bounded.bits() & ~format.fraction_mask).as_float();
}

// Of a power of two.
Expr inverse(Expr unit) {
  return (2 * float_to_bits(1, unit.type().bits) - unit.bits()).as_float();
}

Expr length(Expr p, bool fast) {
  if (!p.type().is_vector()) return abs(p);
  if (fast) return sqrt(sum_of_squares(p));
  const Expr unit = unit_for(largest_magnitude(p));
  return sqrt(sum_of_squares(p * inverse(unit))) * unit;
}

Expr normalize(Expr p, bool fast) {
  if (!fast) {
    // Infinite components count as 1, and finite ones beside them as 0.
    const Expr largest = largest_magnitude(p);
    const Expr scale = select(largest == infinity, 0, inverse(unit_for(largest)));
    p = select(is_inf(p), copysign(1, p), p * scale);
  }
  const Expr sum = sum_of_squares(p);
  return p * select(sum == 0, 1, 1 / sqrt(sum));
}

Expr cross(Expr a, Expr b) {
  const auto minor = [&](unsigned i, unsigned j) { return a[i] * b[j] - a[j] * b[i]; };
  const Expr product = compose({minor(1, 2), minor(2, 0), minor(0, 1)});
  return a.type().lanes == 3 ? product : compose({product, a[0].like(0)});
}

}  // namespace

Expansion expand_geometric(const Call& call) {
  const bool fast = call.id() >= Fast_distance || (call.relaxed() && call.type().element() == f32);
  switch (call.id()) {
    case Cross: return cross(call.wide(0), call.wide(1));
    case Length:
    case Fast_length: return length(call.wide(0), fast);
    case Distance:
    case Fast_distance: return length(call.wide(0) - call.wide(1), fast);
    case Normalize:
    case Fast_normalize: return normalize(call.wide(0), fast);
    default: return std::nullopt;
  }
}

}  // namespace indium::nir::builtins
