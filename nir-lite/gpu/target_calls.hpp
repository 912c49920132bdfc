// Instructions that only one GPU has, as calls of imports that the LLVM emitter knows by name.
#pragma once

#include "nir-lite/ir/builder.hpp"

namespace indium::nir {

// One of LLVM's intrinsics, such as "llvm.nvvm.read.ptx.sreg.tid.x".
Value* call_intrinsic(Builder& b, const std::string& name, Type result,
                      std::span<Value* const> arguments = {});

// In LLVM's syntax. A vector result has an output for each lane.
struct Assembly {
  std::string text;
  std::string constraints;

  // Then it stays in place, in order with memory accesses and with the work-items that reach it.
  // Otherwise it is a function of its operands.
  bool has_effect() const { return constraints.ends_with("~{memory}"); }
};

Value* call_assembly(Builder& b, const Assembly& assembly, Type result,
                     std::span<Value* const> arguments);
std::optional<Assembly> assembly_of(const Function& callee);

}  // namespace indium::nir
