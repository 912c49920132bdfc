#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace indium::sim::amdgpu {

// Arithmetic on halves is done in double, which is wide enough that rounding twice does no harm.
struct Half {
  Half() = default;
  // Rounds in the current mode.
  Half(double value);
  operator double() const;

  uint16_t bits = 0;
};

[[gnu::noinline]] inline Half::Half(double value) {
  const uint64_t wide = std::bit_cast<uint64_t>(value);
  bits = wide >> 48 & 0x8000;
  if (!std::isfinite(value)) {
    bits |= 0x7c00 | (wide >> 42 & 0x3ff) | (std::isnan(value) && (wide >> 42 & 0x3ff) == 0);
    return;
  }
  // Anything past the largest half rounds as this does.
  if (std::fabs(value) > 65535) value = std::copysign(65535, value);
  const int exponent = std::fabs(value) < 0x1p-14 ? -14 : std::ilogb(value);
  const double units = std::fabs(std::nearbyint(std::ldexp(value, 10 - exponent)));
  bits |= ((exponent + 14) << 10) + static_cast<int>(units);
}

[[gnu::noinline]] inline Half::operator double() const {
  const uint64_t sign = uint64_t{bits} >> 15 << 63, exponent = bits >> 10 & 31,
                 fraction = bits & 0x3ff;
  if (exponent == 0)
    return std::bit_cast<double>(std::bit_cast<uint64_t>(fraction * 0x1p-24) | sign);
  return std::bit_cast<double>(sign | (exponent == 31 ? 2047 : exponent + 1008) << 52 |
                               fraction << 42);
}

}  // namespace indium::sim::amdgpu
