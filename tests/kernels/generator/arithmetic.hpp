// OpenCL C's operators and functions on one lane. Nothing here is shared with the compiler.
#pragma once

#include "tests/kernels/generator/ast.hpp"

namespace indium::generator {

__extension__ using Wide = __int128;

int64_t to_signed(Type type, uint64_t bits);
Wide to_wide(Type type, uint64_t bits);
Wide saturate(Type type, Wide value);
double to_real(Type type, uint64_t bits);
uint64_t from_real(Type type, double real);

// A comparison gives 0 or 1.
uint64_t apply(Op op, Type type, uint64_t a, uint64_t b, uint64_t c = 0);
uint64_t convert(Type from, Type to, uint64_t bits);
uint64_t digest(Type type, const Value& value);

}  // namespace indium::generator
