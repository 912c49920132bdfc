// LLVM 15, 19 and 22 are the versions that were tried. A workaround without a version gate is on
// for all, because no version is known to be free of its fault.
#include "drivers/amdgpu/compiler/workarounds.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "drivers/amdgpu/compiler/rematerialization.hpp"

namespace indium::amdgpu {
namespace {

using Builder = llvm::IRBuilder<>;
using llvm::Instruction;

// Empty inline assembly hides how a value came about.
llvm::Value* hidden(Builder& b, llvm::Value* value) {
  llvm::Type* type = value->getType();
  if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type)) {
    llvm::Value* result = value;
    for (unsigned lane = 0; lane < vector->getNumElements(); ++lane)
      result = b.CreateInsertElement(result, hidden(b, b.CreateExtractElement(value, lane)), lane);
    return result;
  }
  auto* signature = llvm::FunctionType::get(type, {type}, false);
  llvm::CallInst* call = b.CreateCall(llvm::InlineAsm::get(signature, "", "=v,0", false), {value});
  call->setDoesNotAccessMemory();
  return call;
}

// What is known of both operands of an integer instruction.
struct Operands {
  explicit Operands(const Instruction& binary) {
    const llvm::DataLayout& layout = binary.getModule()->getDataLayout();
    const unsigned width = binary.getType()->getScalarSizeInBits();
    for (const llvm::Value* operand : binary.operand_values()) {
      bits = std::max(bits, width - llvm::ComputeNumSignBits(operand, layout));
      may_be_negative |= !llvm::computeKnownBits(operand, layout).isNonNegative();
    }
  }

  unsigned bits = 0;  // Without the sign.
  bool may_be_negative = false;
};

// LLVM divides narrow operands in floats, or in 32 bits. It takes a negative one for narrow in an
// unsigned division too, loses the top bit of the least value divided by -1, and trusts a float's
// reciprocal to its last bit. Of 64-bit operands, it gives even those with 32 bits to floats.
void keep_division_wide(Instruction& division) {
  const unsigned width = division.getType()->getScalarSizeInBits();
  const bool by_constant = llvm::isa<llvm::Constant>(division.getOperand(1));
  if (width <= 32 && by_constant) return;
  const Operands operands(division);
  if (operands.bits > (width == 32 ? 24 : 32)) return;
  const bool is_signed =
      division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::SRem;
  // A short type is extended first, by its own sign, so only a value narrower still is at risk.
  if (width < 32 && (!is_signed || operands.bits + 1 >= width)) return;
  const bool strains_float = operands.bits > 20;
  if (!strains_float && (!operands.may_be_negative || (is_signed && by_constant))) return;
  Builder b(&division);
  llvm::Type* type = division.getType();
  llvm::Value* in_registers =
      b.CreateSExt(division.getOperand(0), type->getWithNewBitWidth(std::max(width, 32U)));
  division.setOperand(0, b.CreateTrunc(hidden(b, in_registers), type));
}

// LLVM 15 takes the signed 24-bit multiply for an unsigned product of two words that fit it. Mixing
// in a hidden zero makes a factor's low half unknown, and leaves it uniform if it was.
void keep_product_unsigned(Instruction& product) {
  if (LLVM_VERSION_MAJOR > 15) return;
  const llvm::DataLayout& layout = product.getModule()->getDataLayout();
  llvm::Type* type = product.getType();
  const unsigned half = type->getScalarSizeInBits() / 2;
  const auto known = [&](const llvm::Value* value) {
    return llvm::computeKnownBits(value, layout);
  };
  if (llvm::all_of(product.operand_values(), [&](const llvm::Value* factor) {
        return known(factor).countMaxActiveBits() < 32;
      }))
    return;
  Builder b(&product);
  auto* signature = llvm::FunctionType::get(b.getIntNTy(half), {b.getIntNTy(half)}, false);
  llvm::CallInst* call =
      b.CreateCall(llvm::InlineAsm::get(signature, "", "=s,0", false), {b.getIntN(half, 0)});
  call->setDoesNotAccessMemory();
  llvm::Value* zero = call;
  if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type))
    zero = b.CreateVectorSplat(vector->getNumElements(), zero);
  for (llvm::Use& factor : product.operands()) {
    const bool is_signed = known(factor).countMaxActiveBits() > half;
    factor.set(b.CreateXor(factor, b.CreateIntCast(zero, type, is_signed)));
    if (half == 32) break;  // Each product of words has a part of the first factor.
  }
}

// When LLVM makes a multiply-add of operands wider than 32 bits, it miscounts the sign bits of the
// sum's low half, and may drop a shift of that. These are the same instructions, spelt out.
void split_long_product(Instruction& product) {
  Builder b(&product);
  llvm::Type* wide = product.getType();
  const auto half = [&](unsigned operand, unsigned shift) {
    return b.CreateTrunc(b.CreateLShr(product.getOperand(operand), shift),
                         wide->getWithNewBitWidth(32));
  };
  llvm::Value* const low[] = {half(0, 0), half(1, 0)};
  llvm::Value* const high[] = {half(0, 32), half(1, 32)};
  llvm::Value* cross = b.CreateMul(low[0], high[1]);
  cross = b.CreateAdd(cross, b.CreateMul(high[0], low[1]));
  llvm::Value* left = b.CreateZExt(low[0], wide);
  llvm::Value* lows = b.CreateMul(left, b.CreateZExt(low[1], wide));
  product.replaceAllUsesWith(b.CreateAdd(lows, b.CreateShl(b.CreateZExt(cross, wide), 32)));
  product.eraseFromParent();
  if (auto* instruction = llvm::dyn_cast<Instruction>(lows)) keep_product_unsigned(*instruction);
}

void rewrite_product(Instruction& product) {
  const unsigned width = product.getType()->getScalarSizeInBits();
  if (width == 128) keep_product_unsigned(product);
  if (width != 64) return;
  const Operands operands(product);
  if (operands.bits > (operands.may_be_negative ? 31 : 32))
    split_long_product(product);
  else if (!operands.may_be_negative)
    keep_product_unsigned(product);
}

// LLVM 19 makes a half of a float product with one multiply-add, whose +0 spoils a -0.
void keep_product_apart(Instruction& narrowing) {
  auto* product = llvm::dyn_cast<Instruction>(narrowing.getOperand(0));
  if (LLVM_VERSION_MAJOR > 15 && narrowing.getType()->getScalarType()->isHalfTy() &&
      product != nullptr && product->getOpcode() == Instruction::FMul &&
      !product->hasNoSignedZeros())
    narrowing.setOperand(0, Builder(&narrowing).CreateArithmeticFence(product, product->getType()));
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
// go astray.
void keep_address_whole(Instruction& access, const std::vector<unsigned>& spaces) {
  for (llvm::Use& use : access.operands()) {
    if (!is_address(use) || !llvm::is_contained(spaces, use->getType()->getPointerAddressSpace()) ||
        llvm::isa<llvm::AllocaInst>(use->stripInBoundsConstantOffsets()))
      continue;
    Builder b(&access);
    use.set(hidden(b, use.get()));
  }
}

// Whether the condition of a latch's branch is sure to be computed once for each trip of `loop`.
bool decides_for_itself(const llvm::Loop& loop, const llvm::LoopInfo& loops) {
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(loop.getLoopLatch()->getTerminator());
  const auto* condition =
      branch != nullptr ? llvm::dyn_cast<llvm::CmpInst>(branch->getCondition()) : nullptr;
  return condition != nullptr && loops.getLoopFor(condition->getParent()) == &loop;
}

// The code generator drops a latch that does nothing, which goes wrong in two ways. If the latch
// joins several back edges, masking makes nested loops of them, and the inner one spoils the
// booleans of lanes that have left it. And where an inner loop decides whether the outer one ends,
// only the lanes of the inner loop's last trip are heard.
void keep_latches(llvm::Function& function) {
  llvm::DominatorTree dominators(function);
  llvm::LoopInfo loops(dominators);
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    llvm::BasicBlock* latch = loop->getLoopLatch();
    if (latch == nullptr) continue;
    if (latch->getSingleSuccessor() == nullptr) {
      if (loop->isInnermost() || decides_for_itself(*loop, loops)) continue;
      latch = llvm::SplitEdge(latch, loop->getHeader(), &dominators, &loops);
    } else if (loop->isInnermost() && !latch->hasNPredecessorsOrMore(2)) {
      continue;
    }
    Builder(latch->getTerminator())
        .CreateIntrinsic(llvm::Intrinsic::sideeffect, llvm::ArrayRef<llvm::Type*>(), {});
  }
}

// To find a variable in a scalar register, a called function shifts its frame pointer, and LLVM
// swaps the shift's operands. Hidden, the address stays in a vector register.
void keep_frame_in_vector_registers(llvm::Function& function) {
  if (function.getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL) return;
  for (Instruction& each : llvm::make_early_inc_range(function.getEntryBlock())) {
    if (!llvm::isa<llvm::AllocaInst>(each)) continue;
    Builder b(each.getNextNode());
    llvm::Value* address = hidden(b, &each);
    each.replaceUsesWithIf(address, [&](llvm::Use& use) { return use.getUser() != address; });
  }
}

// LLVM's spaces in which a sum must not be split between an access's registers and its offset. A
// flat access takes its aperture from the register, and gfx11 takes the registers of a scratch
// access as unsigned. LLVM overlooks the first, and before 17 the second.
std::vector<unsigned> whole_address_spaces(Generation generation) {
  constexpr unsigned flat_space = 0, scratch_space = 5;
  if (generation == Generation::Gfx11 && LLVM_VERSION_MAJOR < 17)
    return {flat_space, scratch_space};
  return {flat_space};
}

// From version 17 on, a called function finds local memory through its kernel's number. LLVM 19 has
// by then concluded that nothing needs the number, and does not pass it.
void keep_kernel_number(llvm::Function& function) {
  const auto is_called = [](const llvm::Function& each) {
    return !each.isDeclaration() && each.getCallingConv() != llvm::CallingConv::AMDGPU_KERNEL;
  };
  if (LLVM_VERSION_MAJOR >= 17 && LLVM_VERSION_MAJOR < 22 &&
      llvm::any_of(*function.getParent(), is_called))
    function.removeFnAttr("amdgpu-no-lds-kernel-id");
}

void apply_workarounds(llvm::Module& module, Generation generation) {
  const std::vector<unsigned> whole_spaces = whole_address_spaces(generation);
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    keep_kernel_number(function);
    keep_latches(function);
    if (LLVM_VERSION_MAJOR < 22) keep_frame_in_vector_registers(function);
    for (Instruction& each : llvm::make_early_inc_range(llvm::instructions(function))) {
      if (each.isIntDivRem())
        keep_division_wide(each);
      else if (each.getOpcode() == Instruction::Mul && LLVM_VERSION_MAJOR < 22)
        rewrite_product(each);
      else if (each.getOpcode() == Instruction::FPTrunc)
        keep_product_apart(each);
      else
        keep_address_whole(each, whole_spaces);
    }
  }
}

}  // namespace

// In a short 16-bit instruction of gfx11, the top bit of a register's number picks a half of a
// lower one. LLVM 15 does not know that.
bool has_half_the_registers(Generation generation) {
  return generation == Generation::Gfx11 && LLVM_VERSION_MAJOR < 16;
}

void add_workarounds(nir::Machine& machine, Generation generation) {
  // keep_latches needs each loop to have one latch.
  machine.workarounds = {
      .preparation = "function(loop-simplify)",
      .module = [=](llvm::Module& module) { apply_workarounds(module, generation); },
      .target = limit_rematerialization};
  if (has_half_the_registers(generation)) machine.gpu->attributes["amdgpu-num-vgpr"] = "128";
  // In version 15, this pass can drop an instruction that is still in use. In 19 it does not.
  if (LLVM_VERSION_MAJOR < 19) machine.options.push_back("-amdgpu-sdwa-peephole=false");
}

}  // namespace indium::amdgpu
