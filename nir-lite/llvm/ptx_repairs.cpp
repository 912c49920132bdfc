#include "nir-lite/llvm/gpu_repairs.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {
namespace {

// LLVM 15 forgets to reduce the amount of a 64-bit rotation in PTX.
void expand_long_rotations(llvm::Module& module) {
  for (llvm::Function& function : module) {
    const bool left = function.getIntrinsicID() == llvm::Intrinsic::fshl;
    if (!left && function.getIntrinsicID() != llvm::Intrinsic::fshr) continue;
    if (function.getReturnType()->getScalarSizeInBits() != 64) continue;
    for (llvm::User* user : llvm::make_early_inc_range(function.users())) {
      auto* call = llvm::cast<llvm::Instruction>(user);
      if (llvm::isa<llvm::Constant>(call->getOperand(2))) continue;
      llvm::IRBuilder<> b(call);
      llvm::Value* amount = b.CreateAnd(call->getOperand(2), 63);
      llvm::Value* rest = b.CreateXor(amount, 63);
      // In two steps, or the code generator would see the rotation again.
      llvm::Value* high =
          left ? call->getOperand(0) : b.CreateFreeze(b.CreateShl(call->getOperand(0), 1));
      llvm::Value* low =
          left ? b.CreateFreeze(b.CreateLShr(call->getOperand(1), 1)) : call->getOperand(1);
      high = b.CreateShl(high, left ? amount : rest);
      call->replaceAllUsesWith(b.CreateOr(high, b.CreateLShr(low, left ? rest : amount)));
      call->eraseFromParent();
    }
  }
}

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

// LLVM would write only the low 32 bits of a frame's size.
void refuse_huge_frame(const llvm::Function& function) {
  constexpr uint64_t most_bytes = 512 << 10;  // What CUDA gives a thread.
  const llvm::DataLayout& layout = function.getParent()->getDataLayout();
  uint64_t bytes = 0;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (variable == nullptr) continue;
    bytes += layout.getTypeAllocSize(variable->getAllocatedType());
    if (bytes > most_bytes) throw Error("the kernel has more than 512 KiB of private memory");
  }
}

}  // namespace

void repair_for_ptx(llvm::Module& module) {
  expand_long_rotations(module);
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    refuse_huge_frame(function);
    keep_wrapping_loops(function);
  }
}

}  // namespace indium::nir
