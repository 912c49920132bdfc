#pragma once

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace indium::nir {

// Tells LLVM not to vectorise a loop that has an access which is neither invariant nor consecutive.
// It would, with gathers and shuffles that run at half the speed of the scalar loop.
void keep_strided_loops_scalar(llvm::Module& module, const llvm::TargetMachine& target);

}  // namespace indium::nir
