// From version 21 on, Clang makes each kernel a stub that calls a function with the kernel's body.
// Reports and debuggers would show both, so the body goes back into the kernel.
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include "compiler/program/legalize/steps.hpp"

namespace indium::compiler {
#if LLVM_VERSION_MAJOR >= 21
namespace {

void move_body(llvm::Function& from, llvm::Function& kernel) {
  for (llvm::BasicBlock& block : kernel) block.dropAllReferences();
  kernel.erase(kernel.begin(), kernel.end());
  kernel.splice(kernel.begin(), &from);
  for (llvm::Argument& argument : from.args())
    argument.replaceAllUsesWith(kernel.getArg(argument.getArgNo()));
  llvm::DISubprogram* description = from.getSubprogram();
  kernel.setSubprogram(description);
  if (description == nullptr) return;
  constexpr unsigned name_operand = 2;
  description->replaceOperandWith(name_operand,
                                  llvm::MDString::get(kernel.getContext(), kernel.getName()));
  description->replaceLinkageName(nullptr);
}

}  // namespace

void reunite_kernel_bodies(llvm::Module& module) {
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    llvm::StringRef name = function.getName();
    if (!name.consume_front("__clang_ocl_kern_imp_")) continue;
    llvm::Function* kernel = module.getFunction(name);
    if (kernel == nullptr) {  // Another file has it.
      function.setName(name.str());
      continue;
    }
    if (!function.isDeclaration()) move_body(function, *kernel);
    function.replaceAllUsesWith(kernel);
    function.eraseFromParent();
  }
}
#else
void reunite_kernel_bodies(llvm::Module& /*module*/) {}
#endif

}  // namespace indium::compiler
