// LLVM's intrinsics in terms of plain instructions. The translator lacks many, takes others only at
// some widths, and expands a few wrongly, so it gets only those that unsupported.cpp lists.
#include <llvm/Analysis/MemoryBuiltins.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/program/legalize/steps.hpp"

namespace indium::compiler {
namespace {

using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

class Expansion {
 public:
  explicit Expansion(llvm::IntrinsicInst& call) : call_(call), b(&call) {}

  // Null if the call stays.
  Value* expand() {
    // Names are the same in every version of LLVM, while numbers come and go.
    const llvm::StringRef name = Intrinsic::getBaseName(call_.getIntrinsicID()).drop_front(5);
    for (Value* (Expansion::*family)(llvm::StringRef) :
         {&Expansion::hint, &Expansion::memory, &Expansion::integer, &Expansion::bits,
          &Expansion::real, &Expansion::reduction})
      if (Value* result = (this->*family)(name)) return result;
    return nullptr;
  }

 private:
  static bool is_one_of(llvm::StringRef name, std::initializer_list<llvm::StringRef> names) {
    return llvm::is_contained(names, name);
  }
  Value* in(unsigned index) const { return call_.getArgOperand(index); }
  unsigned width() const { return in(0)->getType()->getScalarSizeInBits(); }
  Value* number(uint64_t value) const { return llvm::ConstantInt::get(in(0)->getType(), value); }
  Value* nothing() { return b.getFalse(); }
  Value* pair(Value* first, Value* second) {
    Value* both = b.CreateInsertValue(llvm::UndefValue::get(call_.getType()), first, 0);
    return b.CreateInsertValue(both, second, 1);
  }
  Value* slot(llvm::Type* type) {
    return llvm::IRBuilder<>(&call_.getFunction()->getEntryBlock().front()).CreateAlloca(type);
  }

  Value* hint(llvm::StringRef name) {
    if (is_one_of(name, {"expect", "expect.with.probability", "annotation", "ptr.annotation",
                         "arithmetic.fence", "launder.invariant.group", "strip.invariant.group",
                         "canonicalize", "threadlocal.address"}))
      return in(0);
    // A kernel has no way to end its launch, so it goes on after a trap.
    if (is_one_of(name, {"assume", "prefetch", "var.annotation", "donothing", "sideeffect", "trap",
                         "debugtrap", "lifetime.start", "lifetime.end",
                         "experimental.noalias.scope.decl"}))
      return nothing();
    if (is_one_of(name, {"invariant.start", "stacksave"}))
      return llvm::Constant::getNullValue(call_.getType());
    if (is_one_of(name, {"invariant.end", "stackrestore"})) return nothing();
    if (name == "is.constant") return b.getInt1(llvm::isa<llvm::ConstantData>(in(0)));
    if (is_one_of(name, {"flt.rounds", "get.rounding"})) return b.getInt32(1);  // To nearest.
    if (name != "objectsize") return nullptr;
    call_.setArgOperand(3, b.getFalse());  // A size that is not constant may count as unknown.
    return llvm::lowerObjectSizeCall(&call_, call_.getModule()->getDataLayout(), nullptr, true);
  }

  Value* memory(llvm::StringRef name) {
    if (name == "memmove") return move(llvm::cast<llvm::MemTransferInst>(call_));
    if (name == "memcpy.inline") return copy(llvm::cast<llvm::MemTransferInst>(call_));
    if (name != "memset" && name != "memset.inline") return nullptr;
    // The translator copies from a constant that has one word for each byte that is not zero.
    const auto& fill = llvm::cast<llvm::MemSetInst>(call_);
    const auto* byte = llvm::dyn_cast<llvm::ConstantInt>(fill.getValue());
    const auto* length = llvm::dyn_cast<llvm::ConstantInt>(fill.getLength());
    if (length != nullptr && length->isZero()) return nothing();
    if (byte != nullptr && length != nullptr && (byte->isZero() || !length->uge(4096)))
      return name == "memset"
                 ? nullptr
                 : b.CreateMemSet(in(0), in(1), in(2), fill.getDestAlign(), fill.isVolatile());
    emit_loop(b, fill.getLength(), [&](Value* index) {
      b.CreateStore(fill.getValue(), b.CreateGEP(b.getInt8Ty(), in(0), index), fill.isVolatile());
      return b.getFalse();
    });
    return nothing();
  }

  Value* copy(const llvm::MemTransferInst& from) {
    return b.CreateMemCpy(in(0), from.getDestAlign(), in(1), from.getSourceAlign(), in(2),
                          from.isVolatile());
  }

  Value* move(const llvm::MemTransferInst& from) {
    constexpr uint64_t longest_staged = 256;
    const unsigned spaces[] = {from.getDestAddressSpace(), from.getSourceAddressSpace()};
    const bool is_generic = llvm::is_contained(spaces, generic_space);
    if (spaces[1] == constant_space || (spaces[0] != spaces[1] && !is_generic)) return copy(from);
    if (const auto* length = llvm::dyn_cast<llvm::ConstantInt>(in(2));
        length && !length->uge(longest_staged + 1)) {
      llvm::AllocaInst* stage = llvm::cast<llvm::AllocaInst>(
          slot(llvm::ArrayType::get(b.getInt64Ty(), length->getZExtValue() / 8 + 1)));
      b.CreateMemCpy(stage, stage->getAlign(), in(1), from.getSourceAlign(), in(2),
                     from.isVolatile());
      return b.CreateMemCpy(in(0), from.getDestAlign(), stage, stage->getAlign(), in(2),
                            from.isVolatile());
    }
    llvm::Type* byte = b.getInt8Ty();
    const auto address = [&](Value* pointer) {
      return b.CreatePtrToInt(
          is_generic ? b.CreatePointerCast(pointer, pointer_to(byte, generic_space)) : pointer,
          b.getInt64Ty());
    };
    Value* destination = address(in(0));
    Value* forwards = b.CreateICmpULT(destination, address(in(1)));
    emit_loop(b, in(2), [&](Value* done) {
      Value* index = b.CreateSelect(forwards, done, b.CreateAdd(in(2), b.CreateNot(done)));
      Value* moved = b.CreateLoad(byte, b.CreateGEP(byte, in(1), index), from.isVolatile());
      b.CreateStore(moved, b.CreateGEP(byte, in(0), index), from.isVolatile());
      return b.getFalse();
    });
    return nothing();
  }

  Value* integer(llvm::StringRef name) {
    if (const auto* checked = llvm::dyn_cast<llvm::BinaryOpIntrinsic>(&call_)) {
      Value* wrapped = b.CreateBinOp(checked->getBinaryOp(), in(0), in(1));
      Value* overflow = overflows(*checked, wrapped);
      if (llvm::isa<llvm::WithOverflowInst>(checked)) return pair(wrapped, overflow);
      return b.CreateSelect(overflow, saturated(*checked), wrapped);
    }
    if (const auto* extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&call_))
      return b.CreateSelect(b.CreateICmp(extreme->getPredicate(), in(0), in(1)), in(0), in(1));
    if (name != "abs") return nullptr;
    Value* is_negative = b.CreateICmpSLT(in(0), number(0));
    return b.CreateSelect(is_negative, b.CreateNeg(in(0)), in(0));
  }

  Value* overflows(const llvm::BinaryOpIntrinsic& checked, Value* wrapped) {
    const bool adds = checked.getBinaryOp() == llvm::Instruction::Add;
    if (checked.getBinaryOp() == llvm::Instruction::Mul) {
      llvm::Type* wide = in(0)->getType()->getWithNewBitWidth(2 * width());
      const auto widened = [&](Value* value) {
        return b.CreateIntCast(value, wide, checked.isSigned());
      };
      Value* left = widened(in(0));
      Value* exact = b.CreateMul(left, widened(in(1)));
      return b.CreateICmpNE(exact, widened(wrapped));
    }
    if (!checked.isSigned())
      return adds ? b.CreateICmpULT(wrapped, in(0)) : b.CreateICmpULT(in(0), in(1));
    Value* changes_sign = b.CreateXor(wrapped, in(0));
    Value* should_not = adds ? b.CreateXor(wrapped, in(1)) : b.CreateXor(in(0), in(1));
    return b.CreateICmpSLT(b.CreateAnd(changes_sign, should_not), number(0));
  }

  Value* saturated(const llvm::BinaryOpIntrinsic& checked) {
    if (!checked.isSigned())
      return checked.getBinaryOp() == llvm::Instruction::Add ? b.CreateNot(number(0)) : number(0);
    Value* largest =
        llvm::ConstantInt::get(in(0)->getType(), llvm::APInt::getSignedMaxValue(width()));
    return b.CreateXor(b.CreateAShr(in(0), width() - 1), largest);
  }

  Value* bits(llvm::StringRef name) {
    if (name == "fshl" || name == "fshr") return funnel_shift(name == "fshl");
    if (name == "bswap") return reversed(8);
    if (!is_one_of(name, {"ctpop", "ctlz", "cttz", "bitreverse"}) || is_usual_width(width()))
      return nullptr;
    if (name == "bitreverse") return reversed(1);
    return b.CreateZExtOrTrunc(count_bits(), call_.getType());
  }

  Value* funnel_shift(bool left) {
    if (in(0) == in(1) && is_usual_width(width()))
      return call_opencl_std(b, "rotate", call_.getType(),
                             {in(0), left ? in(2) : b.CreateNeg(in(2))});
    // The other part moves in two steps, since the amount may be 0.
    Value* amount = b.CreateURem(in(2), number(width()));
    Value* rest = b.CreateSub(number(width() - 1), amount);
    Value* high = left ? b.CreateShl(in(0), amount) : b.CreateShl(b.CreateShl(in(0), 1), rest);
    return b.CreateOr(
        high, left ? b.CreateLShr(b.CreateLShr(in(1), 1), rest) : b.CreateLShr(in(1), amount));
  }

  Value* reversed(unsigned unit) {
    Value* result = number(0);
    for (unsigned low = 0; low < width(); low += unit) {
      Value* part = b.CreateAnd(b.CreateLShr(in(0), low), (1U << unit) - 1);
      result = b.CreateOr(result, b.CreateShl(part, width() - unit - low));
    }
    return result;
  }

  // Word by word. The word that decides a count of zeros comes last.
  Value* count_bits() {
    const Intrinsic::ID id = call_.getIntrinsicID();
    const unsigned words = llvm::divideCeil(width(), 64);
    llvm::Type* word_type = in(0)->getType()->getWithNewBitWidth(64);
    const auto constant = [&](uint64_t value) { return llvm::ConstantInt::get(word_type, value); };
    Value* count = constant(id == Intrinsic::ctpop ? 0 : width());
    for (unsigned step = 0; step < words; ++step) {
      const unsigned low = 64 * (id == Intrinsic::cttz ? words - 1 - step : step);
      Value* word = b.CreateZExtOrTrunc(b.CreateLShr(in(0), low), word_type);
      if (id == Intrinsic::ctpop) {
        count = b.CreateAdd(count, b.CreateUnaryIntrinsic(id, word));
        continue;
      }
      const uint64_t before = id == Intrinsic::cttz ? low : uint64_t{width()} - 64 - low;
      Value* zeros = b.CreateAdd(b.CreateBinaryIntrinsic(id, word, b.getFalse()), constant(before));
      count = b.CreateSelect(b.CreateIsNull(word), count, zeros);
    }
    return count;
  }

  Value* real(llvm::StringRef name) {
    if (call_.arg_size() == 0 || !in(0)->getType()->isFPOrFPVectorTy()) return nullptr;
    llvm::Type* type = in(0)->getType();
    if (is_one_of(name, {"lround", "llround", "lrint", "llrint"}))
      return b.CreateFPToSI(call_opencl_std(b, name.ltrim('l'), type, in(0)), call_.getType());
    if (name == "maximum" || name == "minimum") return extreme(name == "maximum", in(0), in(1));
    if (name == "frexp") {
      llvm::Type* exponent = call_.getType()->getStructElementType(1);
      Value* place = slot(exponent);
      Value* fraction = call_opencl_std(b, name, type, {in(0), place});
      return pair(fraction, b.CreateLoad(exponent, place));
    }
    if (name == "modf" || name == "sincos") {
      Value* place = slot(type);
      Value* first = call_opencl_std(b, name, type, {in(0), place});
      return pair(first, b.CreateLoad(type, place));
    }
    const llvm::StringRef known = opencl_math_name(name);
    if (known.empty() || call_.getType() != type) return nullptr;
    return call_opencl_std(b, known, type, llvm::SmallVector<Value*>(call_.args()));
  }

  // Unlike fmax and fmin, it passes a NaN on, and orders the zeros.
  Value* extreme(bool is_maximum, Value* x, Value* y) {
    llvm::Type* type = x->getType();
    llvm::Type* integer = type->getWithNewType(b.getIntNTy(type->getScalarSizeInBits()));
    Value* bits[] = {b.CreateBitCast(x, integer), b.CreateBitCast(y, integer)};
    Value* of_equals = b.CreateBitCast(
        is_maximum ? b.CreateAnd(bits[0], bits[1]) : b.CreateOr(bits[0], bits[1]), type);
    Value* chosen =
        b.CreateSelect(is_maximum ? b.CreateFCmpOGT(x, y) : b.CreateFCmpOLT(x, y), x, y);
    chosen = b.CreateSelect(b.CreateFCmpOEQ(x, y), of_equals, chosen);
    return b.CreateSelect(b.CreateFCmpUNO(x, x), x, chosen);
  }

  Value* reduction(llvm::StringRef name) {
    if (!name.consume_front("vector.reduce.")) return nullptr;
    Value* vector = in(call_.arg_size() - 1);
    Value* result = call_.arg_size() == 2 ? in(0) : nullptr;
    for (unsigned lane = 0;
         lane < llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements(); ++lane) {
      Value* element = b.CreateExtractElement(vector, lane);
      result = result != nullptr ? combine(name, result, element) : element;
    }
    return result;
  }

  Value* combine(llvm::StringRef name, Value* x, Value* y) {
    using llvm::Instruction;
    for (const auto op : {Instruction::Add, Instruction::Mul, Instruction::And, Instruction::Or,
                          Instruction::Xor, Instruction::FAdd, Instruction::FMul})
      if (name == Instruction::getOpcodeName(op)) return b.CreateBinOp(op, x, y);
    if (name == "fmax" || name == "fmin") return call_opencl_std(b, name, x->getType(), {x, y});
    if (name[0] == 'f') return extreme(name == "fmaximum", x, y);
    Value* is_less = name[0] == 's' ? b.CreateICmpSLT(x, y) : b.CreateICmpULT(x, y);
    return name.drop_front() == "min" ? b.CreateSelect(is_less, x, y)
                                      : b.CreateSelect(is_less, y, x);
  }

  llvm::IntrinsicInst& call_;
  llvm::IRBuilder<> b;
};

}  // namespace

void expand_intrinsics(llvm::Function& function) {
  for (llvm::Instruction* instruction : instructions_of(function))
    if (auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(instruction))
      if (Value* result = Expansion(*call).expand()) replace(*call, result);
}

}  // namespace indium::compiler
