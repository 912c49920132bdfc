#include "nir-lite/llvm/gpu_repairs.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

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
void keep_wrapping_loops(const llvm::LoopInfo& loops) {
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
    llvm::SmallVector<llvm::BasicBlock*> exiting;
    loop->getExitingBlocks(exiting);
    if (llvm::any_of(exiting, ends_by_wrapping)) loop->setLoopAlreadyUnrolled();
  }
}

// The code generator drops a latch that only joins a loop's back edges. Masking then makes nested
// loops of those edges, with one header, and the inner loop spoils the booleans of lanes that have
// left it.
void keep_latches(const llvm::LoopInfo& loops) {
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    llvm::BasicBlock* latch = loop->getLoopLatch();
    if (latch != nullptr && latch->getSingleSuccessor() != nullptr &&
        latch->hasNPredecessorsOrMore(2))
      llvm::IRBuilder<>(latch->getTerminator())
          .CreateIntrinsic(llvm::Intrinsic::sideeffect, llvm::ArrayRef<llvm::Type*>(), {});
  }
}

bool is_address(const llvm::Use& use) {
  const llvm::User* user = use.getUser();
  if (llvm::isa<llvm::StoreInst>(user))
    return use.getOperandNo() == llvm::StoreInst::getPointerOperandIndex();
  return use->getType()->isPointerTy() && !llvm::isa<llvm::Constant>(use) &&
         llvm::isa<llvm::LoadInst, llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst,
                   llvm::MemIntrinsic>(user);
}

// The hardware judges the registers alone, so a part of the sum that lies outside the object would
// go astray. Empty inline assembly hides how the address came about.
void keep_addresses_whole(llvm::Function& function, const std::vector<unsigned>& spaces) {
  for (llvm::Instruction& access : llvm::instructions(function)) {
    for (llvm::Use& use : access.operands()) {
      llvm::Type* type = use->getType();
      if (!is_address(use) || !llvm::is_contained(spaces, type->getPointerAddressSpace()) ||
          llvm::isa<llvm::AllocaInst>(use->stripInBoundsConstantOffsets()))
        continue;
      auto* identity =
          llvm::InlineAsm::get(llvm::FunctionType::get(type, {type}, false), "", "=v,0", false);
      llvm::CallInst* hidden = llvm::IRBuilder<>(&access).CreateCall(identity, {use.get()});
      hidden->setDoesNotAccessMemory();
      use.set(hidden);
    }
  }
}

}  // namespace

void repair_for_gpu(llvm::Module& module, const GpuKernel& kernel) {
  expand_long_rotations(module);
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    const llvm::DominatorTree dominators(function);
    const llvm::LoopInfo loops(dominators);
    keep_wrapping_loops(loops);
    if (kernel.masks_branches) keep_latches(loops);
    keep_addresses_whole(function, kernel.whole_address_spaces);
  }
}

}  // namespace indium::nir
