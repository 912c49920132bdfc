#include "drivers/llvmpipe/compiler/workarounds.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include "drivers/llvmpipe/compiler/neon.hpp"

namespace indium::llvmpipe {
namespace {

// Selects between zero and a number that has passed through empty inline assembly.
void replace_by_selection(llvm::Instruction& extension) {
  llvm::IRBuilder<> b(&extension);
  auto* type = llvm::cast<llvm::FixedVectorType>(extension.getType());
  auto* signature = llvm::FunctionType::get(b.getInt64Ty(), {b.getInt64Ty()}, false);
  llvm::CallInst* hidden =
      b.CreateCall(llvm::InlineAsm::get(signature, "", "=r,0", false),
                   {b.getInt64(llvm::isa<llvm::SExtInst>(extension) ? UINT64_MAX : 1)});
  hidden->setDoesNotAccessMemory();
  llvm::Value* if_set = b.CreateVectorSplat(type->getNumElements(),
                                            b.CreateSExtOrTrunc(hidden, type->getElementType()));
  extension.replaceAllUsesWith(
      b.CreateSelect(extension.getOperand(0), if_set, llvm::Constant::getNullValue(type)));
  extension.eraseFromParent();
}

// LLVM cuts a long mask into registers. If it knows one of them to be all zeros, it turns a sum
// with the extended mask into a difference and back for ever. Version 15 does not look through a
// freeze, and 19 does.
void hide_extended_masks(llvm::Module& module) {
  constexpr unsigned register_bits = 512;
  for (llvm::Function& function : module) {
    for (llvm::Instruction& extension : llvm::make_early_inc_range(llvm::instructions(function))) {
      if (!llvm::isa<llvm::SExtInst, llvm::ZExtInst>(extension)) continue;
      llvm::Value* mask = extension.getOperand(0);
      if (!mask->getType()->isIntOrIntVectorTy(1) ||
          extension.getType()->getPrimitiveSizeInBits() <= register_bits)
        continue;
      if (LLVM_VERSION_MAJOR > 15)
        replace_by_selection(extension);
      else
        extension.setOperand(0, llvm::IRBuilder<>(&extension).CreateFreeze(mask));
    }
  }
}

// The lanes of a vector that LLVM may know to be undefined, as it does those loaded from stack
// memory that nothing wrote.
class UndefinedLanes {
 public:
  llvm::APInt of(const llvm::Value* value, unsigned depth = 16) {
    const unsigned lanes = lane_count(value);
    if (const auto known = known_.find(value); known != known_.end()) return known->second;
    if (depth == 0) return {lanes, 0};
    known_[value] = {lanes, 0};  // For a cycle of phis.
    llvm::APInt found(lanes, 0);
    if (const auto* constant = llvm::dyn_cast<llvm::Constant>(value)) {
      for (unsigned lane = 0; lane < lanes; ++lane)
        found.setBitVal(lane, llvm::isa<llvm::UndefValue>(constant) ||
                                  llvm::isa_and_nonnull<llvm::UndefValue>(
                                      lanes > 1 ? constant->getAggregateElement(lane) : nullptr));
    } else if (const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(value)) {
      const llvm::APInt both =
          of(shuffle->getOperand(1), depth - 1).concat(of(shuffle->getOperand(0), depth - 1));
      for (unsigned lane = 0; lane < lanes; ++lane)
        found.setBitVal(lane, shuffle->getMaskValue(lane) < 0 || both[shuffle->getMaskValue(lane)]);
    } else if (const auto* insert = llvm::dyn_cast<llvm::InsertElementInst>(value)) {
      found = of(insert->getOperand(0), depth - 1);
      if (const auto* lane = llvm::dyn_cast<llvm::ConstantInt>(insert->getOperand(2)))
        found.setBitVal(lane->getZExtValue() % lanes,
                        !of(insert->getOperand(1), depth - 1).isZero());
    } else if (const auto* user = llvm::dyn_cast<llvm::Instruction>(value);
               user != nullptr && lanes > 1 && !user->mayReadFromMemory()) {
      for (const llvm::Value* operand : user->operands()) {
        const llvm::APInt its = of(operand, depth - 1);
        found |= its.getBitWidth() == lanes || its.isZero() ? its.zextOrTrunc(lanes)
                                                            : llvm::APInt::getAllOnes(lanes);
      }
    }
    return known_[value] = found;
  }

 private:
  static unsigned lane_count(const llvm::Value* value) {
    const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
    return vector != nullptr ? vector->getNumElements() : 1;
  }

  llvm::DenseMap<const llvm::Value*, llvm::APInt> known_;
};

// A gather whose indices are in its result's register is an illegal instruction. LLVM picks any
// register for an undefined operand, which idle lanes can leave when it cuts a long gather up.
void define_idle_pointers(llvm::Module& module) {
  UndefinedLanes undefined;
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* gather = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
      if (gather == nullptr || gather->getIntrinsicID() != llvm::Intrinsic::masked_gather) continue;
      llvm::Value* pointers = gather->getArgOperand(0);
      if (undefined.of(pointers).isZero()) continue;
      llvm::Value* mask = gather->getArgOperand(gather->arg_size() - 2);
      gather->setArgOperand(
          0, llvm::IRBuilder<>(gather).Insert(llvm::SelectInst::Create(
                 mask, pointers, llvm::Constant::getNullValue(pointers->getType()))));
    }
  }
}

// LLVM 22 rewrites a test of a root for a NaN as `x < 0`, and its code generator then drops the
// choice of our NaN in favour of the root's own.
void keep_canonical_nans(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& select : llvm::instructions(function)) {
      if (!llvm::isa<llvm::SelectInst>(select)) continue;
      for (llvm::Use& arm : select.operands())
        if (const auto* root = llvm::dyn_cast<llvm::IntrinsicInst>(arm.get());
            root != nullptr && root->getIntrinsicID() == llvm::Intrinsic::sqrt)
          arm.set(llvm::IRBuilder<>(&select).CreateArithmeticFence(arm, arm->getType()));
    }
  }
}

llvm::Value* before_casts(llvm::Value* value) {
  while (llvm::isa<llvm::BitCastInst, llvm::IntToPtrInst, llvm::FreezeInst>(value))
    value = llvm::cast<llvm::Instruction>(value)->getOperand(0);
  return value;
}

// Whether it may take some bits from one vector and the rest from another, by a constant mask.
bool may_merge_bits(llvm::Value* value) {
  using namespace llvm::PatternMatch;
  // The code generator finds masks behind a cast that the optimiser did not, as in fabs.
  const auto is_masked = m_CombineOr(m_And(m_Value(), m_Constant()), m_BitCast(m_Value()));
  return match(value, m_Intrinsic<llvm::Intrinsic::copysign>()) ||
         match(value, m_c_Or(is_masked, m_Value())) ||
         match(value, m_c_Xor(is_masked, m_Value())) || match(value, m_c_Add(is_masked, m_Value()));
}

// Such a merge becomes a vpternlog. LLVM 22 and earlier give that the wrong truth table if they
// fold into it both an operand from memory and a choice between its result and another operand.
void fence_bit_merges(llvm::Module& module) {
  constexpr unsigned float_bits = 32;
  for (llvm::Function& function : module) {
    for (llvm::Instruction& choice : llvm::instructions(function)) {
      if (!llvm::isa<llvm::SelectInst, llvm::ShuffleVectorInst>(choice)) continue;
      for (llvm::Value* arm : choice.operand_values()) {
        auto* merge = llvm::dyn_cast<llvm::Instruction>(before_casts(arm));
        if (merge == nullptr || !merge->getType()->isVectorTy() || !may_merge_bits(merge)) continue;
        const unsigned bits = merge->getType()->getPrimitiveSizeInBits();
        if (bits % float_bits != 0 || merge->getType()->isIntOrIntVectorTy(1)) continue;
        llvm::IRBuilder<> b(merge);
        // Only floats have a fence.
        llvm::Type* floats = llvm::FixedVectorType::get(b.getFloatTy(), bits / float_bits);
        llvm::Value* fenced =
            b.CreateArithmeticFence(b.CreateBitCast(b.Insert(merge->clone()), floats), floats);
        merge->replaceAllUsesWith(b.CreateBitCast(fenced, merge->getType()));
        merge->eraseFromParent();
      }
    }
  }
}

// LLVM 15 cannot cut a longer conversion to halves into registers itself.
void split_roundings_to_half(llvm::Module& module) {
  constexpr unsigned most_lanes = 512;
  for (llvm::Function& function : module) {
    for (llvm::Instruction& rounding : llvm::make_early_inc_range(llvm::instructions(function))) {
      const auto* type = llvm::dyn_cast<llvm::FixedVectorType>(rounding.getType());
      if (!llvm::isa<llvm::FPTruncInst>(rounding) || type == nullptr ||
          !type->getElementType()->isHalfTy() || type->getNumElements() <= most_lanes)
        continue;
      llvm::IRBuilder<> b(&rounding);
      llvm::SmallVector<llvm::Value*> pieces;
      for (unsigned first = 0; first < type->getNumElements(); first += most_lanes) {
        const unsigned lanes = std::min(most_lanes, type->getNumElements() - first);
        pieces.push_back(
            b.CreateFPTrunc(b.CreateShuffleVector(rounding.getOperand(0),
                                                  llvm::createSequentialMask(first, lanes, 0)),
                            llvm::FixedVectorType::get(b.getHalfTy(), lanes)));
      }
      rounding.replaceAllUsesWith(llvm::concatenateVectors(b, pieces));
      rounding.eraseFromParent();
    }
  }
}

}  // namespace

nir::Workarounds workarounds_for(const Target& target) {
  const bool has_masks = target.has("avx512f"), has_neon = target.has("neon");
  return {.module = [=](llvm::Module& module) {
    define_idle_pointers(module);
    split_roundings_to_half(module);
    if (LLVM_VERSION_MAJOR > 19) keep_canonical_nans(module);
    if (has_masks) hide_extended_masks(module);
    if (has_masks) fence_bit_merges(module);
    if (has_neon) select_neon_instructions(module);
  }};
}

}  // namespace indium::llvmpipe
