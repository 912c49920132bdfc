// The steps of legalize(), in their order.
//
// The translator has LLVM's major version, and 15, 19 and 22 were tried. A rewrite without a
// version gate is needed on 15, and no version is known to do without it.
#pragma once

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "compiler/program/legalize/legalize.hpp"

namespace indium::compiler {

void reunite_kernel_bodies(llvm::Module& module);
void resolve_aliases(llvm::Module& module);
void merge_constructors(llvm::Module& module);
void drop_unused_functions(llvm::Module& module);
void keep_variables(llvm::Module& module, VariableUses uses);
void define_library_functions(llvm::Module& module);
void legalize_symbols(llvm::Module& module);

// These take a function that has a body.
void promote_variables(llvm::Function& function);
void drop_unused_unset_values(llvm::Function& function);
void expand_intrinsics(llvm::Function& function);
bool refuse_unsupported(llvm::Function& function);

void number_function_addresses(llvm::Module& module);

// And so do these.
void legalize_builtin_calls(llvm::Function& function);
void legalize_code(llvm::Function& function);

void drop_annotation_strings(llvm::Module& module);
void disguise_empty_arrays(llvm::Module& module);

// What the steps share.

// SPIR's numbers for these address spaces.
constexpr unsigned private_space = 0;
constexpr unsigned global_space = 1;
constexpr unsigned constant_space = 2;
constexpr unsigned generic_space = 4;

// Pointers lose their types with version 17.
inline llvm::PointerType* pointer_to(llvm::Type* type, unsigned space) {
#if LLVM_VERSION_MAJOR < 17
  return llvm::PointerType::get(type, space);
#else
  return llvm::PointerType::get(type->getContext(), space);
#endif
}

inline bool is_kernel(const llvm::Function& function) {
  return function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL;
}

inline bool calls_printf(const llvm::CallBase& call) {
  const llvm::Function* callee = call.getCalledFunction();
  return callee != nullptr && callee->isDeclaration() && callee->isVarArg() &&
         callee->getName() == "printf";
}

inline bool is_usual_width(unsigned bits) {
  return llvm::isPowerOf2_32(bits) && bits >= 8 && bits <= 64;
}

// For a loop that may split blocks and erase the instruction at hand.
inline std::vector<llvm::Instruction*> instructions_of(llvm::Function& function) {
  const auto all = llvm::make_pointer_range(llvm::instructions(function));
  return {all.begin(), all.end()};
}

// `result` may be null if the instruction has none.
inline void replace(llvm::Instruction& instruction, llvm::Value* result) {
  if (!instruction.use_empty()) instruction.replaceAllUsesWith(result);
  instruction.eraseFromParent();
}

// Calls an instruction of SPIR-V's OpenCL.std set, such as "fmax".
llvm::Value* call_opencl_std(llvm::IRBuilder<>& builder, llvm::StringRef name, llvm::Type* result,
                             llvm::ArrayRef<llvm::Value*> arguments);

// What OpenCL.std calls a function of C's math library or an intrinsic of that kind, if it has it.
llvm::StringRef opencl_math_name(llvm::StringRef name);

// Runs `body` with the counter from 0 to below `count`, until it returns true. `builder` must be
// before an instruction, and stays there. Returns the counter's last value.
llvm::Value* emit_loop(llvm::IRBuilder<>& builder, llvm::Value* count,
                       llvm::function_ref<llvm::Value*(llvm::Value*)> body);

}  // namespace indium::compiler
