#include "tests/kernels/generator/arithmetic.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

namespace indium::generator {
namespace {

__extension__ using UnsignedWide = unsigned __int128;

template <typename Number>
uint64_t compare(Op op, Number a, Number b) {
  switch (op) {
    case Op::Equal: return a == b;
    case Op::NotEqual: return a != b;
    case Op::Less: return a < b;
    case Op::LessEqual: return a <= b;
    default: throw std::logic_error("the operation does not suit its type");
  }
}

uint64_t apply_integer(Op op, Type type, uint64_t a, uint64_t b) {
  const Wide x = to_wide(type, a);
  const Wide y = to_wide(type, b);
  const unsigned shift = b % type.bits;
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Div: return x / y;
    case Op::Rem: return x % y;
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Shl: return a << shift;
    case Op::Shr: return x >> shift;
    case Op::Min: return std::min(x, y);
    case Op::Max: return std::max(x, y);
    case Op::Rotate: return shift == 0 ? a : a << shift | a >> (type.bits - shift);
    case Op::MulHigh: return static_cast<UnsignedWide>(x) * y >> type.bits;
    case Op::AddSat: return saturate(type, x + y);
    case Op::Popcount: return std::popcount(a);
    case Op::Clz: return type.bits - std::bit_width(a);
    default: return compare(op, x, y);
  }
}

template <typename Real>
uint64_t apply_real(Op op, Type type, Real a, Real b, Real c) {
  switch (op) {
    case Op::Add: return from_real(type, a + b);
    case Op::Sub: return from_real(type, a - b);
    case Op::Mul: return from_real(type, a * b);
    case Op::FMin: return from_real(type, std::fmin(a, b));
    case Op::FMax: return from_real(type, std::fmax(a, b));
    case Op::FAbs: return from_real(type, std::fabs(a));
    case Op::Floor: return from_real(type, std::floor(a));
    case Op::Fma: return from_real(type, std::fma(a, b, c));
    default: return compare(op, a, b);
  }
}

}  // namespace

int64_t to_signed(Type type, uint64_t bits) {
  return static_cast<int64_t>(bits << (64 - type.bits)) >> (64 - type.bits);
}

Wide to_wide(Type type, uint64_t bits) {
  return type.kind == Type::Signed ? Wide{to_signed(type, bits)} : Wide{bits};
}

Wide saturate(Type type, Wide value) {
  const Wide largest = type.kind == Type::Signed ? type.mask() / 2 : type.mask();
  return std::clamp(value, type.kind == Type::Signed ? -largest - 1 : 0, largest);
}

double to_real(Type type, uint64_t bits) {
  return type.bits == 32 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                         : std::bit_cast<double>(bits);
}

uint64_t from_real(Type type, double real) {
  return type.bits == 32 ? std::bit_cast<uint32_t>(static_cast<float>(real))
                         : std::bit_cast<uint64_t>(real);
}

uint64_t apply(Op op, Type type, uint64_t a, uint64_t b, uint64_t c) {
  if (type.kind != Type::Float) return apply_integer(op, type, a, b) & type.mask();
  const auto apply_as = [&]<typename Real>(Real) {
    return apply_real<Real>(op, type, to_real(type, a), to_real(type, b), to_real(type, c));
  };
  return type.bits == 32 ? apply_as(0.0F) : apply_as(0.0);
}

uint64_t convert(Type from, Type to, uint64_t bits) {
  if (from.kind != Type::Float) {
    const Wide integer = to_wide(from, bits);
    if (to.kind != Type::Float) return static_cast<uint64_t>(integer) & to.mask();
    return from_real(to,
                     to.bits == 32 ? static_cast<float>(integer) : static_cast<double>(integer));
  }
  const double real = to_real(from, bits);
  if (to.kind == Type::Float) return from_real(to, real);
  if (std::isnan(real)) return 0;
  return static_cast<uint64_t>(saturate(to, static_cast<Wide>(std::clamp(real, -1e30, 1e30)))) &
         to.mask();
}

uint64_t digest(Type type, const Value& value) {
  uint64_t sum = 0;
  for (unsigned lane = 0; lane < type.lanes; ++lane) {
    const bool has_many_forms =
        type.kind == Type::Float && !(std::fabs(to_real(type, value[lane])) > 0);
    sum = sum * 31 + (has_many_forms ? 0 : value[lane]);
  }
  return sum;
}

}  // namespace indium::generator
