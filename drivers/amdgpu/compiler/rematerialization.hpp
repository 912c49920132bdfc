#pragma once

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace indium::amdgpu {

// Instead of spilling a value, LLVM 15 may compute it again from a wide operand of which only a
// part is still live. The one option that stops this, -enable-subreg-liveness, breaks other
// kernels.
void limit_rematerialization(const llvm::Module& module, llvm::TargetMachine& target);

}  // namespace indium::amdgpu
