// From nir-lite to machine code, through LLVM.
#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

struct Machine {
  std::string triple;  // Empty for this process's.
  std::string cpu;
  std::string features;  // "+avx,+avx2"
  unsigned vector_bits = 0;
  bool fuses_mad = false;
  bool native_half = false;  // As in BuiltinOptions.
};

enum class CodeForm : uint8_t { Object, LlvmIr, Assembly };

struct MachineCode {
  util::Bytes bytes;
  uint64_t stack_size = 0;
};

// Compiles one function, which may call imports and use constant variables. It has no operation
// that a lowering pass exists for, and no work-item query. Throws Error.
MachineCode generate_code(const Function& function, const Machine& machine, CodeForm form);

}  // namespace indium::nir
