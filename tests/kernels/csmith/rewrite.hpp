// Turns a program of Csmith's into text that is both C and OpenCL C.
#pragma once

#include <string>

#include "tests/support/random.hpp"

namespace indium::csmith {

// The result defines `uint64_t checksum_of(uint32_t variation)`, which runs the program on its own
// copy of the globals. The variation changes some of their first values. Csmith's analysis holds
// for any values, because it guards each operation and sets each array index in the head of a loop.
//
// It needs <stdint.h>, Csmith's safe_math.h and a macro NOINLINE, which `noinline_percent` of the
// functions get.
std::string rewrite(const std::string& program, unsigned noinline_percent, test::Random& random);

}  // namespace indium::csmith
