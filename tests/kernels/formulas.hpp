// Evaluates many OpenCL C expressions in one kernel, on bit patterns.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace indium::test {

// Holds every value of every OpenCL C scalar type.
using Real = long double;

enum class Rounding { NearestEven, Zero, Up, Down };

struct Scalar {
  std::string name;
  int bits;
  bool is_signed;
  int precision = 0;  // Of a floating-point type, in bits.

  bool is_float() const { return precision != 0; }
  int max_exponent() const { return (1 << (bits - precision - 1)) - 1; }
  Real lowest() const;
  Real highest() const;
  Real value(uint64_t pattern) const;
  // `value` must be one that the type holds.
  uint64_t pattern(Real value) const;
  // The spacing of the type's values around `value`.
  Real ulp(Real value) const;
  Real round(Real value, Rounding rounding = Rounding::NearestEven) const;
  // The type's awkward values, and then seeded random ones.
  std::vector<Real> samples(size_t random_count) const;
};

std::vector<Scalar> integer_types();
// Those that the device has.
std::vector<Scalar> float_types();

struct Operands {
  Real x, y, z;
  int n;
};

// Every pair of awkward values, and then random ones.
std::vector<Operands> operand_samples(const Scalar& type, size_t random_count);

// Results by expression and operand set. Expressions see x, y and z of type T, an int n, and
// variables t and e of those types to point to. With `lanes` all are vectors, of which one lane
// holds the operands.
std::vector<std::vector<uint64_t>> evaluate(const Scalar& type, unsigned lanes,
                                            const std::vector<std::string>& expressions,
                                            const std::vector<Operands>& operands,
                                            const std::string& options = "");

// For failure messages.
std::string describe(const Operands& operands, Real got, Real expected);

}  // namespace indium::test
