#include "drivers/nvidia/compiler/workarounds.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "nir-lite/ir/ir.hpp"

namespace indium::nvidia {
namespace {

bool ends_by_wrapping(const llvm::BasicBlock* block) {
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
  if (branch == nullptr || !branch->isConditional()) return false;
  const auto* test = llvm::dyn_cast<llvm::ICmpInst>(branch->getCondition());
  if (test == nullptr || !test->isUnsigned()) return false;
  const auto* bound = llvm::dyn_cast<llvm::ConstantInt>(test->getOperand(1));
  return bound != nullptr && bound->isNegative();
}

// LLVM ends some counting loops with a test like `i < 0xfffffffe`, which fails once i has wrapped.
// The PTX assembler of CUDA 13.0 unrolls those into endless loops.
void keep_wrapping_loops(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
    llvm::SmallVector<llvm::BasicBlock*> exiting;
    loop->getExitingBlocks(exiting);
    if (llvm::any_of(exiting, ends_by_wrapping)) loop->setLoopAlreadyUnrolled();
  }
}

// An exact shift keeps a mask of the bits that it drops, and LLVM 15 makes an unsigned bit field of
// the two.
void forget_exactness(llvm::Function& function) {
  for (llvm::Instruction& each : llvm::instructions(function))
    if (each.getOpcode() == llvm::Instruction::AShr || each.getOpcode() == llvm::Instruction::SDiv)
      each.setIsExact(false);
}

// LLVM would write only the low 32 bits of a frame's size.
void refuse_huge_frame(const llvm::Function& function) {
  constexpr uint64_t most_bytes = 512 << 10;  // What CUDA gives a thread.
  const llvm::DataLayout& layout = function.getParent()->getDataLayout();
  uint64_t bytes = 0;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (variable == nullptr) continue;
    bytes += layout.getTypeAllocSize(variable->getAllocatedType());
    if (bytes > most_bytes) throw nir::Error("the kernel has more than 512 KiB of private memory");
  }
}

}  // namespace

void apply_workarounds(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    refuse_huge_frame(function);
    keep_wrapping_loops(function);
    forget_exactness(function);
  }
}

}  // namespace indium::nvidia
