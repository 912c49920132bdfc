// The values of constants, with specialisation applied.
#pragma once

#include "nir-lite/spirv/source.hpp"

namespace indium::nir::spirv {

// The bits of a scalar constant that needs no computing; nothing for any other instruction.
std::optional<uint64_t> literal_bits(const Source& source, const Instruction& constant);

uint64_t integer_constant(Source& source, Id id);

// Makes a constant the initial contents of `global`.
void initialize(Source& source, Global& global, Id constant);

// A constant variable that holds an aggregate constant.
Global* constant_in_memory(Source& source, Id constant);

inline bool is_composite_constant(const Instruction& instruction) {
  return instruction.opcode == spv::OpConstantComposite ||
         instruction.opcode == spv::OpSpecConstantComposite;
}

}  // namespace indium::nir::spirv
