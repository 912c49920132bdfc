// From nir-lite to machine code, through LLVM.
#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// Global and constant pointers get LLVM's global address space. The others are flat addresses,
// whose null is 0 and whose spaces LLVM infers.
struct GpuKernel {
  unsigned global_space = 1;
  unsigned local_space = 3;
  unsigned calling_convention = 0;  // LLVM's number for it.
  uint64_t argument_size = 0;       // Of the block that the one parameter points to.
};

struct Machine {
  std::string triple;  // Empty for this process's.
  std::string cpu;
  std::string features;  // "+avx,+avx2"
  unsigned vector_bits = 0;
  bool fuses_mad = false;
  std::optional<GpuKernel> gpu;
  bool native_half = false;  // As in BuiltinOptions.
};

enum class CodeForm : uint8_t { Object, LlvmIr, Assembly };

struct MachineCode {
  util::Bytes bytes;
  uint64_t stack_size = 0;
};

// Compiles one function, which may call others and use constant variables. It has no operation that
// a lowering pass exists for, and no work-item query but a GPU kernel's local_memory. Imports are
// math routines, or those of gpu/target_calls.hpp. Throws Error.
MachineCode generate_code(const Function& function, const Machine& machine, CodeForm form);

}  // namespace indium::nir
