#include "drivers/llvmpipe/compiler/neon.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAArch64.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <bit>

namespace indium::llvmpipe {
namespace {

using Builder = llvm::IRBuilder<>;
using llvm::Value;

constexpr unsigned register_bits = 128;

unsigned lanes_of(const Value* value) {
  const auto* type = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  return type != nullptr ? type->getNumElements() : 1;
}

// The last lane stands in for those beyond it.
Value* slice(Builder& b, Value* vector, unsigned first, unsigned count) {
  std::vector<int> picked(count);
  for (unsigned lane = 0; lane < count; ++lane)
    picked[lane] = static_cast<int>(std::min(first + lane, lanes_of(vector) - 1));
  return b.CreateShuffleVector(vector, picked);
}

Value* join(Builder& b, llvm::ArrayRef<Value*> parts) {
  return parts.size() > 1 ? llvm::concatenateVectors(b, parts) : parts[0];
}

// The width of the elements whose comparison made a mask, or 0.
unsigned compared_bits(const Value* mask) {
  while (const auto* logic = llvm::dyn_cast<llvm::BinaryOperator>(mask))
    mask = logic->getOperand(0);
  const auto* comparison = llvm::dyn_cast<llvm::CmpInst>(mask);
  return comparison != nullptr ? comparison->getOperand(0)->getType()->getScalarSizeInBits() : 0;
}

// The mask as a register holds it, with all ones or all zeros in each element.
Value* as_integers(Builder& b, Value* mask) {
  const unsigned compared = compared_bits(mask);
  const unsigned narrowest = std::max(8U, 64 / lanes_of(mask));
  // No instruction reduces elements of 64 bits to their maximum.
  return b.CreateSExt(mask,
                      mask->getType()->getWithNewBitWidth(std::clamp(compared, narrowest, 32U)));
}

// Whether any lane or every lane is set is the maximum or the minimum across them.
Value* test_by_reduction(Builder& b, Value* integers, const llvm::User* user) {
  const auto* test = llvm::dyn_cast<llvm::ICmpInst>(user);
  if (test == nullptr || !test->isEquality()) return nullptr;
  const auto* bits = llvm::dyn_cast<llvm::ConstantInt>(test->getOperand(1));
  if (bits == nullptr || !(bits->isZero() || bits->isMinusOne())) return nullptr;
  if (bits->isZero()) {
    Value* any = b.CreateIntMaxReduce(integers);
    return b.CreateICmp(test->getPredicate(), any, llvm::Constant::getNullValue(any->getType()));
  }
  Value* all = b.CreateIntMinReduce(integers);
  return b.CreateICmp(test->getInversePredicate(), all,
                      llvm::Constant::getNullValue(all->getType()));
}

// Each lane keeps its own bit, and a sum across the lanes collects them.
Value* bits_by_reduction(Builder& b, Value* integers, llvm::Type* type) {
  const unsigned width = integers->getType()->getScalarSizeInBits();
  const unsigned lanes = lanes_of(integers), count = std::min(lanes, width);
  std::vector<llvm::Constant*> weights(count);
  for (unsigned lane = 0; lane < count; ++lane)
    weights[lane] = b.getIntN(width, uint64_t{1} << lane);
  Value* bits = llvm::Constant::getNullValue(type);
  for (unsigned first = 0; first < lanes; first += count) {
    Value* part = b.CreateAnd(slice(b, integers, first, count), llvm::ConstantVector::get(weights));
    bits = b.CreateOr(b.CreateShl(b.CreateZExtOrTrunc(b.CreateAddReduce(part), type), first), bits);
  }
  return bits;
}

bool packs_mask(const llvm::Instruction& instruction) {
  if (!llvm::isa<llvm::BitCastInst>(instruction) || !instruction.getType()->isIntegerTy())
    return false;
  const Value* mask = instruction.getOperand(0);
  return mask->getType()->isIntOrIntVectorTy(1) && lanes_of(mask) > 1 &&
         std::has_single_bit(lanes_of(mask));
}

void replace(llvm::Instruction& instruction, Value* value) {
  instruction.replaceAllUsesWith(value);
  instruction.eraseFromParent();
}

// NEON cannot move a mask to the bits of a scalar, and LLVM would move it one lane at a time.
void reduce_mask(llvm::Instruction& packing) {
  Builder b(&packing);
  Value* integers = as_integers(b, packing.getOperand(0));
  for (llvm::User* user : llvm::make_early_inc_range(packing.users())) {
    auto& instruction = *llvm::cast<llvm::Instruction>(user);
    if (Value* test = test_by_reduction(b, integers, user)) replace(instruction, test);
  }
  if (!packing.use_empty()) replace(packing, bits_by_reduction(b, integers, packing.getType()));
}

bool narrows_doubles(const llvm::Instruction& instruction) {
  return llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(instruction) &&
         instruction.getType()->isVectorTy() && instruction.getType()->isIntOrIntVectorTy(32) &&
         instruction.getOperand(0)->getType()->getScalarType()->isDoubleTy();
}

// A scalar double that does not fit 32 bits saturates. LLVM would take a vector to 64 bits and drop
// the upper halves, and variants of a kernel would disagree.
void saturate_conversion(llvm::Instruction& instruction) {
  auto& conversion = llvm::cast<llvm::CastInst>(instruction);
  Builder b(&conversion);
  auto* longs = llvm::FixedVectorType::get(b.getInt64Ty(), 2);
  const llvm::Intrinsic::ID narrow = llvm::isa<llvm::FPToSIInst>(conversion)
                                         ? llvm::Intrinsic::aarch64_neon_sqxtn
                                         : llvm::Intrinsic::aarch64_neon_uqxtn;
  const unsigned lanes = lanes_of(&conversion);
  std::vector<Value*> parts;
  for (unsigned first = 0; first < lanes; first += 2) {
    Value* pair = slice(b, conversion.getOperand(0), first, 2);
    parts.push_back(b.CreateIntrinsic(narrow, {longs->getWithNewBitWidth(32)},
                                      {b.CreateCast(conversion.getOpcode(), pair, longs)}));
  }
  replace(conversion, slice(b, join(b, parts), 0, lanes));
}

bool tests_for_nans(const llvm::Instruction& instruction) {
  const auto* test = llvm::dyn_cast<llvm::FCmpInst>(&instruction);
  return test != nullptr && test->getType()->isVectorTy() && compared_bits(test) >= 32 &&
         (test->getPredicate() == llvm::CmpInst::FCMP_ORD ||
          test->getPredicate() == llvm::CmpInst::FCMP_UNO);
}

// Only a NaN differs from itself, and NEON's maximum keeps one. LLVM would use two comparisons and
// their union, and would go back to those without the fence.
void compare_with_itself(llvm::Instruction& test) {
  Builder b(&test);
  Value* x = test.getOperand(0);
  const auto* other = llvm::dyn_cast<llvm::Constant>(test.getOperand(1));
  if (other == nullptr || !other->isNullValue()) x = b.CreateMaximum(x, test.getOperand(1));
  Value* same = b.CreateArithmeticFence(x, x->getType());
  const bool finds_numbers =
      llvm::cast<llvm::CmpInst>(test).getPredicate() == llvm::CmpInst::FCMP_ORD;
  replace(test, finds_numbers ? b.CreateFCmpOEQ(x, same) : b.CreateFCmpUNE(x, same));
}

bool chooses_by_comparing(const llvm::Instruction& instruction) {
  const auto* select = llvm::dyn_cast<llvm::SelectInst>(&instruction);
  if (select == nullptr || !select->getType()->isFPOrFPVectorTy()) return false;
  Value *left = nullptr, *right = nullptr;
  return llvm::matchSelectPattern(const_cast<llvm::SelectInst*>(select), left, right).Flavor !=
         llvm::SPF_UNKNOWN;
}

// LLVM would take `x < 0 ? 0 : x` for NEON's maximum, which gives the other zero for -0, and a
// quiet NaN for a signalling one.
void keep_selection(llvm::Instruction& select) {
  Builder b(&select);
  const unsigned arm = llvm::isa<llvm::Constant>(select.getOperand(1)) ? 1 : 2;
  select.setOperand(arm, b.CreateArithmeticFence(select.getOperand(arm), select.getType()));
}

// The distance of a funnel shift of whole registers to the left, if it is one constant, or 0.
uint64_t funnel_distance(const llvm::Instruction& instruction) {
  const auto* shift = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (shift == nullptr || shift->getIntrinsicID() != llvm::Intrinsic::fshl) return 0;
  const unsigned width = shift->getType()->getScalarSizeInBits();
  if (width < 8 || width > 64 || !std::has_single_bit(width) ||
      lanes_of(shift) * width % register_bits != 0)
    return 0;
  const auto* distances = llvm::dyn_cast<llvm::Constant>(shift->getArgOperand(2));
  const auto* distance = llvm::dyn_cast_or_null<llvm::ConstantInt>(
      distances != nullptr ? distances->getSplatValue() : nullptr);
  return distance != nullptr ? distance->getZExtValue() % width : 0;
}

bool is_funnel_shift(const llvm::Instruction& shift) { return funnel_distance(shift) != 0; }

// A rotation is a shift, and a shift that inserts. LLVM would use three instructions.
void shift_and_insert(llvm::Instruction& shift) {
  Builder b(&shift);
  const unsigned width = shift.getType()->getScalarSizeInBits(), count = register_bits / width;
  const uint64_t distance = funnel_distance(shift);
  auto* type = llvm::FixedVectorType::get(b.getIntNTy(width), count);
  std::vector<Value*> parts;
  for (unsigned first = 0; first < lanes_of(&shift); first += count) {
    Value* high = b.CreateShl(slice(b, shift.getOperand(0), first, count), distance);
    Value* low = slice(b, shift.getOperand(1), first, count);
    parts.push_back(b.CreateIntrinsic(llvm::Intrinsic::aarch64_neon_vsri, {type},
                                      {high, low, b.getInt32(width - distance)}));
  }
  replace(shift, join(b, parts));
}

void rewrite_each(llvm::Module& module, bool (*is_wanted)(const llvm::Instruction&),
                  void (*rewrite)(llvm::Instruction&)) {
  // A rewrite may erase other instructions than its own.
  std::vector<llvm::Instruction*> wanted;
  for (llvm::Function& function : module)
    for (llvm::Instruction& each : llvm::instructions(function))
      if (is_wanted(each)) wanted.push_back(&each);
  for (llvm::Instruction* each : wanted) rewrite(*each);
}

}  // namespace

void select_neon_instructions(llvm::Module& module) {
  rewrite_each(module, tests_for_nans, compare_with_itself);
  rewrite_each(module, chooses_by_comparing, keep_selection);
  rewrite_each(module, is_funnel_shift, shift_and_insert);
  rewrite_each(module, packs_mask, reduce_mask);
  rewrite_each(module, narrows_doubles, saturate_conversion);
}

}  // namespace indium::llvmpipe
