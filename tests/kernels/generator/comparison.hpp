// Runs a generated program on the device and on the host.
#pragma once

#include "tests/kernels/generator/ast.hpp"
#include "tests/kernels/seeded/variant.hpp"

namespace indium::generator {

Features device_features();

// The launch, in a comment, and the source.
std::string describe(const Program& program);

// What went wrong, or nothing.
std::string fault_of(const Program& program, const test::Variant& variant = {});

// Drops each statement without which the program still fails.
void shrink(Program& program, const test::Variant& variant = {});

}  // namespace indium::generator
