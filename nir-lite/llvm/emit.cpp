// In LLVM some results are poison, which spoils all that depends on them. An inactive lane may hold
// anything, so those results are frozen or avoided here.
#include "nir-lite/llvm/emit.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "nir-lite/analysis/dominance.hpp"
#include "nir-lite/gpu/target_calls.hpp"
#include "nir-lite/ir/validate.hpp"
#include "nir-lite/llvm/source_lines.hpp"

namespace indium::nir {
namespace {

using Instruction = llvm::Instruction;
using Predicate = llvm::CmpInst::Predicate;
namespace intrinsic = llvm::Intrinsic;

constexpr uint32_t gpu_alignment = 16;  // That of the widest access.

constexpr std::pair<Op, Instruction::BinaryOps> binary_ops[] = {
    {Op::Add, Instruction::Add},   {Op::Sub, Instruction::Sub},   {Op::Mul, Instruction::Mul},
    {Op::SDiv, Instruction::SDiv}, {Op::UDiv, Instruction::UDiv}, {Op::SRem, Instruction::SRem},
    {Op::URem, Instruction::URem}, {Op::And, Instruction::And},   {Op::Or, Instruction::Or},
    {Op::Xor, Instruction::Xor},   {Op::Shl, Instruction::Shl},   {Op::LShr, Instruction::LShr},
    {Op::AShr, Instruction::AShr}, {Op::FAdd, Instruction::FAdd}, {Op::FSub, Instruction::FSub},
    {Op::FMul, Instruction::FMul}, {Op::FDiv, Instruction::FDiv},
};

constexpr std::pair<Op, Predicate> comparisons[] = {
    {Op::IEq, Predicate::ICMP_EQ},  {Op::INe, Predicate::ICMP_NE},  {Op::SLt, Predicate::ICMP_SLT},
    {Op::SLe, Predicate::ICMP_SLE}, {Op::ULt, Predicate::ICMP_ULT}, {Op::ULe, Predicate::ICMP_ULE},
    {Op::FEq, Predicate::FCMP_OEQ}, {Op::FNe, Predicate::FCMP_UNE}, {Op::FLt, Predicate::FCMP_OLT},
    {Op::FLe, Predicate::FCMP_OLE},
};

constexpr std::pair<Op, Instruction::CastOps> casts[] = {
    {Op::Trunc, Instruction::Trunc},       {Op::ZExt, Instruction::ZExt},
    {Op::SExt, Instruction::SExt},         {Op::SToF, Instruction::SIToFP},
    {Op::UToF, Instruction::UIToFP},       {Op::PtrToInt, Instruction::PtrToInt},
    {Op::IntToPtr, Instruction::IntToPtr}, {Op::Bitcast, Instruction::BitCast},
};

// Those that take the operands as they are, and are overloaded on the result's type.
constexpr std::pair<Op, intrinsic::ID> intrinsics[] = {
    {Op::SMin, intrinsic::smin},        {Op::SMax, intrinsic::smax},
    {Op::UMin, intrinsic::umin},        {Op::UMax, intrinsic::umax},
    {Op::SAddSat, intrinsic::sadd_sat}, {Op::UAddSat, intrinsic::uadd_sat},
    {Op::SSubSat, intrinsic::ssub_sat}, {Op::USubSat, intrinsic::usub_sat},
    {Op::Popcount, intrinsic::ctpop},   {Op::BitReverse, intrinsic::bitreverse},
    {Op::FAbs, intrinsic::fabs},        {Op::Fma, intrinsic::fma},
    {Op::FMin, intrinsic::minnum},      {Op::FMax, intrinsic::maxnum},
    {Op::Sqrt, intrinsic::sqrt},        {Op::Floor, intrinsic::floor},
    {Op::Ceil, intrinsic::ceil},        {Op::RoundToZero, intrinsic::trunc},
    {Op::RoundToEven, intrinsic::rint}, {Op::CopySign, intrinsic::copysign},
};

constexpr std::pair<Combine, llvm::AtomicRMWInst::BinOp> atomic_updates[] = {
    {Combine::Exchange, llvm::AtomicRMWInst::Xchg}, {Combine::Add, llvm::AtomicRMWInst::Add},
    {Combine::And, llvm::AtomicRMWInst::And},       {Combine::Or, llvm::AtomicRMWInst::Or},
    {Combine::Xor, llvm::AtomicRMWInst::Xor},       {Combine::SMin, llvm::AtomicRMWInst::Min},
    {Combine::SMax, llvm::AtomicRMWInst::Max},      {Combine::UMin, llvm::AtomicRMWInst::UMin},
    {Combine::UMax, llvm::AtomicRMWInst::UMax},     {Combine::FAdd, llvm::AtomicRMWInst::FAdd},
    {Combine::FMin, llvm::AtomicRMWInst::FMin},     {Combine::FMax, llvm::AtomicRMWInst::FMax},
};

template <typename Key, typename T, size_t Size>
std::optional<T> look_up(const std::pair<Key, T> (&table)[Size], Key key) {
  for (const auto& [candidate, found] : table)
    if (candidate == key) return found;
  return std::nullopt;
}

llvm::AtomicOrdering ordering(const Value* atomic) {
  using Ordering = llvm::AtomicOrdering;
  const Order order = atomic->attributes.order;
  if (order == Order::Sequential) return Ordering::SequentiallyConsistent;
  const bool both = order == Order::AcquireRelease;
  const bool acquires = (both || order == Order::Acquire) && !atomic->is(Op::AtomicStore);
  const bool releases = (both || order == Order::Release) && !atomic->is(Op::AtomicLoad);
  if (acquires) return releases ? Ordering::AcquireRelease : Ordering::Acquire;
  return releases ? Ordering::Release : Ordering::Monotonic;
}

using Variables = std::map<const Global*, llvm::GlobalVariable*>;

bool is_compared(const Value* value) {
  return std::ranges::any_of(value->uses(), [](Use use) { return use.user->is(Compares); });
}

// Whether `step` moves a phi on, and either of them is tested.
bool is_step_of_counter(const Value* step, const Value* phi) {
  return (step->is(Op::Add) || step->is(Op::Sub)) && step->operand(0) == phi &&
         (step->operand(1)->block() == nullptr || step->operand(1)->block() != step->block()) &&
         (is_compared(phi) || is_compared(step));
}

// A no-wrap flag helps LLVM with addresses and counters. Elsewhere it is a danger. The instruction
// may have been speculated, and its poison would spoil a condition that it should not affect. And a
// sum that does overflow would come out differently in scalar and vector code.
bool keeps_wrap_flags(const Value* value) {
  if (!value->attributes.no_signed_wrap && !value->attributes.no_unsigned_wrap) return false;
  constexpr size_t most_values = 64;
  constexpr Op steps[] = {Op::Add, Op::Sub, Op::Mul, Op::Shl, Op::SExt, Op::ZExt, Op::Phi};
  std::vector<const Value*> reached{value};
  for (size_t next = 0; next < reached.size(); ++next) {
    for (const Use& use : reached[next]->uses()) {
      const Value* user = use.user;
      if (user->is(Op::Phi) && is_step_of_counter(value, user)) return true;
      if (user->is(Op::PtrAdd) || std::ranges::count(reached, user) != 0) continue;
      if (reached.size() == most_values || std::ranges::count(steps, user->op) == 0) return false;
      reached.push_back(user);
    }
  }
  return true;
}

class Emitter {
 public:
  Emitter(const Machine& machine, llvm::Module& module, Variables& globals, SourceLines* lines)
      : machine_(machine),
        module_(module),
        context_(module.getContext()),
        b(context_),
        globals_(globals),
        lines_(lines) {}

  llvm::Function* emit(const Function& function) {
    verify(function, "before code generation");
    llvm::Function* result = declare(function);
    for (size_t index = 0; index < function.params().size(); ++index)
      values_[function.params()[index]] = result->getArg(index);

    const std::vector<Block*> order = reverse_postorder(function);
    for (const Block* block : order)
      blocks_[block] = llvm::BasicBlock::Create(context_, "", result);
    if (lines_ != nullptr) lines_->describe(llvm::wrap(result), function);
    for (const Block* block : order) {
      b.SetInsertPoint(blocks_[block]);
      for (const Value* value : *block) {
        if (lines_ != nullptr) lines_->move_to(llvm::wrap(&b), llvm::wrap(result), value->line);
        values_[value] = emit(value);
      }
    }
    for (const Block* block : order)
      for (const Value* phi : block->phis())
        for (const Block* from : phi->blocks())
          if (blocks_[from] != nullptr)
            llvm::cast<llvm::PHINode>(values_[phi])
                ->addIncoming(get(phi->incoming(from)), blocks_[from]);
    return result;
  }

 private:
  unsigned address_space(Space space) const {
    if (!machine_.gpu) return 0;
    if (space == Space::Constant) return machine_.gpu->constant_space;
    return space == Space::Global ? machine_.gpu->global_space : 0;
  }

  llvm::SyncScope::ID scope_of(const Value* atomic) const {
    if (!machine_.gpu) return llvm::SyncScope::System;
    return context_.getOrInsertSyncScopeID(
        machine_.gpu->scope_names[static_cast<unsigned>(atomic->attributes.scope)]);
  }

  llvm::Type* type_of(Type type) {
    if (type.is_vector()) return llvm::FixedVectorType::get(type_of(type.element()), type.lanes);
    if (type.is_void()) return b.getVoidTy();
    if (type.is_pointer()) return llvm::PointerType::get(context_, address_space(type.space));
    if (!type.is_float()) return b.getIntNTy(type.bits);
    if (type.bits == 16) return machine_.native_half ? b.getHalfTy() : b.getInt16Ty();
    return type.bits == 32 ? b.getFloatTy() : b.getDoubleTy();
  }

  llvm::FunctionType* signature(const Function& function) {
    std::vector<llvm::Type*> params;
    for (const Value* param : function.params()) params.push_back(type_of(param->type));
    return llvm::FunctionType::get(type_of(function.result), params, false);
  }

  llvm::Function* declare(const Function& function) {
    if (llvm::Function* known = module_.getFunction(function.name)) return known;
    auto* result = llvm::Function::Create(signature(function), llvm::Function::ExternalLinkage,
                                          function.name, module_);
    result->setDoesNotThrow();
    if (function.linkage == Linkage::Import && !result->isIntrinsic()) {
      // The only others are math routines.
      result->setDoesNotAccessMemory();
      result->setWillReturn();
    }
    return result;
  }

  llvm::Value* call(const Assembly& assembly, const Function& callee,
                    const std::vector<llvm::Value*>& in) {
    const Type type = callee.result;
    llvm::Type* outputs = type_of(type.element());
    if (type.is_vector())
      outputs = llvm::StructType::get(context_, std::vector(type.lanes, outputs));
    auto* form = llvm::FunctionType::get(outputs, signature(callee)->params(), false);
    llvm::CallInst* result = b.CreateCall(
        llvm::InlineAsm::get(form, assembly.text, assembly.constraints, assembly.has_effect()), in);
    result->setDoesNotThrow();
    result->addFnAttr(llvm::Attribute::WillReturn);
    if (assembly.has_effect()) {
      result->setConvergent();
      result->addFnAttr(llvm::Attribute::NoMerge);  // With its like in the other arm of a branch.
    } else {
      result->setDoesNotAccessMemory();
    }
    if (!type.is_vector()) return result;
    std::vector<llvm::Value*> lanes(type.lanes);
    for (unsigned lane = 0; lane < type.lanes; ++lane)
      lanes[lane] = b.CreateExtractValue(result, lane);
    return compose(lanes, type_of(type));
  }

  llvm::Value* call(const Function& callee, const std::vector<llvm::Value*>& in) {
    if (const std::optional<Assembly> assembly = assembly_of(callee))
      return call(*assembly, callee, in);
    llvm::Function* target = declare(callee);
    if (callee.blocks().empty()) {
      llvm::CallInst* result = b.CreateCall(target, in);
      if (target->isConvergent()) result->addFnAttr(llvm::Attribute::NoMerge);
      return result;
    }
    if (target->empty()) {
      Emitter(machine_, module_, globals_, lines_).emit(callee);
      target->setLinkage(llvm::Function::InternalLinkage);
    }
    // A routine inlined for each lane of a long vector takes long to compile, and gains little.
    constexpr unsigned most_inlined_calls = 4;
    if (callee.no_inline || target->hasNUsesOrMore(most_inlined_calls))
      target->addFnAttr(llvm::Attribute::NoInline);
    return b.CreateCall(target, in);
  }

  llvm::Value* call_host(const std::vector<llvm::Value*>& in) {
    llvm::Type* word = b.getInt64Ty();
    std::vector<llvm::Type*> params(in.size(), word);
    params[0] = in[0]->getType();
    auto* type = llvm::FunctionType::get(word, params, false);
    return b.CreateCall(type, b.CreateLoad(in[0]->getType(), in[0]), in);
  }

  // Its size is given at launch.
  llvm::Value* local_memory(llvm::Type* type) {
    constexpr const char* name = "local_memory";
    llvm::GlobalVariable* memory = module_.getNamedGlobal(name);
    if (memory == nullptr) {
      memory =
          new llvm::GlobalVariable(module_, llvm::ArrayType::get(b.getInt8Ty(), 0), false,
                                   llvm::GlobalValue::ExternalLinkage, nullptr, name, nullptr,
                                   llvm::GlobalValue::NotThreadLocal, machine_.gpu->local_space);
      memory->setAlignment(llvm::Align(abi::max_alignment));
    }
    return b.CreateAddrSpaceCast(memory, type);
  }

  llvm::Constant* scalar_constant(Type type, uint64_t bits) {
    llvm::Constant* pattern = b.getIntN(type.bits, bits);
    if (type.is_pointer()) return llvm::ConstantExpr::getIntToPtr(pattern, type_of(type));
    return llvm::ConstantExpr::getBitCast(pattern, type_of(type));
  }

  llvm::Constant* constant(const Value* value) {
    if (!value->type.is_vector()) return scalar_constant(value->type, value->lane_bits(0));
    std::vector<llvm::Constant*> lanes;
    for (unsigned lane = 0; lane < value->type.lanes; ++lane)
      lanes.push_back(scalar_constant(value->type.element(), value->lane_bits(lane)));
    return llvm::ConstantVector::get(lanes);
  }

  // A packed struct of runs of bytes, with the pointers between them.
  llvm::GlobalVariable* variable(const Global* global) {
    llvm::GlobalVariable*& known = globals_[global];
    if (known != nullptr) return known;
    util::Bytes bytes = global->initial;
    bytes.resize(global->size);
    std::vector<Global::Relocation> relocations = global->relocations;
    std::ranges::sort(relocations, {}, &Global::Relocation::offset);

    std::vector<llvm::Constant*> fields;
    uint64_t offset = 0;
    auto add_bytes_until = [&](uint64_t end) {
      const llvm::StringRef run(reinterpret_cast<const char*>(bytes.data()) + offset, end - offset);
      fields.push_back(llvm::ConstantDataArray::getString(context_, run, false));
    };
    for (const Global::Relocation& relocation : relocations) {
      add_bytes_until(relocation.offset);
      fields.push_back(llvm::Constant::getNullValue(type_of(Type::pointer(Space::Constant))));
      offset = relocation.offset + sizeof(uint64_t);
    }
    add_bytes_until(global->size);

    // Variables may point at each other, so this one must exist before its pointers do.
    llvm::StructType* type = llvm::ConstantStruct::getTypeForElements(context_, fields, true);
    known = new llvm::GlobalVariable(module_, type, true, llvm::GlobalValue::PrivateLinkage,
                                     nullptr, "", nullptr, llvm::GlobalValue::NotThreadLocal,
                                     address_space(global->space));
    known->setAlignment(llvm::MaybeAlign(global->align));
    for (size_t index = 0; index < relocations.size(); ++index) {
      uint64_t addend = 0;
      std::memcpy(&addend, &bytes[relocations[index].offset], sizeof addend);
      fields[2 * index + 1] = llvm::cast<llvm::Constant>(
          b.CreateGEP(b.getInt8Ty(), variable(relocations[index].target), b.getInt64(addend)));
    }
    known->setInitializer(llvm::ConstantStruct::get(type, fields));
    return known;
  }

  llvm::Value* get(const Value* value) {
    llvm::Value*& known = values_[value];
    if (known != nullptr) return known;
    if (value->is(Op::GlobalAddress)) return known = variable(value->global);
    if (value->is(Op::Constant)) return known = constant(value);
    return known = llvm::Constant::getNullValue(type_of(value->type));
  }

  llvm::Value* emit(const Value* value) {
    std::vector<llvm::Value*> in;
    if (!value->is(Op::Phi))
      for (const Value* operand : value->operands()) in.push_back(get(operand));
    llvm::Type* type = type_of(value->type);

    if (const auto op = look_up(binary_ops, value->op)) return binary(value, *op, in[0], in[1]);
    if (const auto op = look_up(comparisons, value->op)) return b.CreateCmp(*op, in[0], in[1]);
    if (const auto op = look_up(casts, value->op)) return b.CreateCast(*op, in[0], type);
    if (const auto id = look_up(intrinsics, value->op)) return b.CreateIntrinsic(*id, {type}, in);
    if (value->is(Op::LocalMemory) && machine_.gpu) return local_memory(type);
    if (value->is(Lanewise)) return lanewise(value, type, in);
    if (value->is(Pure)) return across_lanes(value, type, in);
    switch (value->op) {
      case Op::Phi: return b.CreatePHI(type, value->operands().size());
      case Op::Call: return call(*value->callee, in);
      case Op::Jump: return b.CreateBr(blocks_[value->blocks()[0]]);
      case Op::Branch:
        return b.CreateCondBr(in[0], blocks_[value->blocks()[0]], blocks_[value->blocks()[1]]);
      case Op::Return: return in.empty() ? b.CreateRetVoid() : b.CreateRet(in[0]);
      case Op::Alloca: {
        auto* slot = b.CreateAlloca(llvm::ArrayType::get(b.getInt8Ty(), value->attributes.size));
        slot->setAlignment(llvm::Align(value->attributes.align));
        return b.CreateAddrSpaceCast(slot, type);
      }
      case Op::Fence:
        if (value->attributes.order == Order::Relaxed) return nullptr;
        return b.CreateFence(ordering(value), scope_of(value));
      case Op::AtomicLoad:
      case Op::AtomicStore:
      case Op::AtomicUpdate:
      case Op::AtomicCompareSwap: return atomic(value, type, in);
      case Op::Frame:
        if (lines_ != nullptr)
          lines_->set_frame(llvm::wrap(&b), llvm::wrap(b.GetInsertBlock()->getParent()), *value,
                            llvm::wrap(in[0]));
        return nullptr;
      case Op::HostCall: return call_host(in);
      case Op::Clock: return read_clock();
      case Op::Prefetch:  // For reading, of data, into the second level of cache.
        return b.CreateIntrinsic(intrinsic::prefetch, {in[0]->getType()},
                                 {in[0], b.getInt32(0), b.getInt32(2), b.getInt32(1)});
      default: return describe_memory(value, access(value, type, in));
    }
  }

  // Linux does not let a process read AArch64's cycle counter.
  llvm::Value* read_clock() {
    if (!machine_.triple.starts_with("aarch64"))
      return b.CreateIntrinsic(intrinsic::readcyclecounter, llvm::ArrayRef<llvm::Type*>(),
                               llvm::ArrayRef<llvm::Value*>());
    llvm::MDNode* name = llvm::MDNode::get(context_, llvm::MDString::get(context_, "cntvct_el0"));
    return b.CreateIntrinsic(intrinsic::read_volatile_register, {b.getInt64Ty()},
                             {llvm::MetadataAsValue::get(context_, name)});
  }

  [[noreturn]] static void reject(const Value* value) {
    throw InternalError("cannot generate code for " + std::string(name_of(value->op)));
  }

  llvm::Value* binary(const Value* value, Instruction::BinaryOps op, llvm::Value* left,
                      llvm::Value* right) {
    if (Instruction::isShift(op)) right = b.CreateAnd(right, value->type.bits - 1);
    // A GPU would not trap, but LLVM may assume that the divisor is not zero.
    if (machine_.gpu && Instruction::isIntDivRem(op))
      right = b.CreateBinaryIntrinsic(intrinsic::umax, right,
                                      llvm::ConstantInt::get(right->getType(), 1));
    llvm::Value* result = b.CreateBinOp(op, left, right);
    auto* instruction = llvm::dyn_cast<Instruction>(result);
    if (instruction != nullptr && llvm::isa<llvm::OverflowingBinaryOperator>(instruction) &&
        keeps_wrap_flags(value)) {
      instruction->setHasNoSignedWrap(value->attributes.no_signed_wrap);
      instruction->setHasNoUnsignedWrap(value->attributes.no_unsigned_wrap);
    }
    return result;
  }

  // Halves travel as integers on a machine that only converts them. The fence keeps LLVM from
  // shrinking float arithmetic back to half, which it then scalarises or fails to select.
  llvm::Value* resize_float(llvm::Value* from, llvm::Type* to) {
    auto halves = [&](llvm::Type* type) { return type->getWithNewType(b.getHalfTy()); };
    if (from->getType()->isIntOrIntVectorTy())
      return b.CreateArithmeticFence(b.CreateFPExt(b.CreateBitCast(from, halves(to)), to), to);
    if (!to->isIntOrIntVectorTy()) return b.CreateFPCast(from, to);
    llvm::Value* fenced = b.CreateArithmeticFence(from, from->getType());
    return b.CreateBitCast(b.CreateFPTrunc(fenced, halves(to)), to);
  }

  // A float that does not fit an integer must become what the CPU makes of it, in every variant of
  // the kernel, and not what LLVM would choose where it knows the value.
  llvm::Value* unknown_to_llvm(llvm::Value* real) {
    if (machine_.gpu) return real;
    llvm::Type* type = real->getType();
    if (!llvm::isa<llvm::Constant>(real)) return b.CreateArithmeticFence(real, type);
    // From 19 on, LLVM sees a NaN or an infinity through a fence, but not through assembly.
    llvm::Type* integer = b.getIntNTy(type->getScalarSizeInBits());
    auto* signature = llvm::FunctionType::get(b.getInt64Ty(), {b.getInt64Ty()}, false);
    llvm::CallInst* hidden =
        b.CreateCall(llvm::InlineAsm::get(signature, "", "=r,0", false), {b.getInt64(0)});
    hidden->setDoesNotAccessMemory();
    llvm::Value* zero = b.CreateTrunc(hidden, integer);
    if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type))
      zero = b.CreateVectorSplat(vector->getNumElements(), zero);
    return b.CreateBitCast(b.CreateXor(b.CreateBitCast(real, zero->getType()), zero), type);
  }

  llvm::Value* multiply_high(const Value* value, std::span<llvm::Value* const> in) {
    const bool is_signed = value->is(Op::SMulHigh);
    llvm::Type* wide = in[0]->getType()->getWithNewBitWidth(2 * value->type.bits);
    llvm::Value* left = b.CreateIntCast(in[0], wide, is_signed);
    llvm::Value* product = b.CreateMul(left, b.CreateIntCast(in[1], wide, is_signed));
    return b.CreateTrunc(b.CreateLShr(product, value->type.bits), in[0]->getType());
  }

  llvm::Value* lanewise(const Value* value, llvm::Type* type, std::vector<llvm::Value*>& in) {
    switch (value->op) {
      case Op::RotateLeft: return b.CreateIntrinsic(intrinsic::fshl, {type}, {in[0], in[0], in[1]});
      case Op::Abs: return b.CreateBinaryIntrinsic(intrinsic::abs, in[0], b.getFalse());
      case Op::Clz: return b.CreateBinaryIntrinsic(intrinsic::ctlz, in[0], b.getFalse());
      case Op::Ctz: return b.CreateBinaryIntrinsic(intrinsic::cttz, in[0], b.getFalse());
      case Op::SMulHigh:
      case Op::UMulHigh: return multiply_high(value, in);
      case Op::FNeg: return b.CreateFNeg(in[0]);
      case Op::Mad:
        if (machine_.fuses_mad) return b.CreateIntrinsic(intrinsic::fma, {type}, in);
        return b.CreateFAdd(b.CreateFMul(in[0], in[1]), in[2]);
      case Op::FResize: return resize_float(in[0], type);
      case Op::FToS: return b.CreateFreeze(b.CreateFPToSI(unknown_to_llvm(in[0]), type));
      case Op::FToU: return b.CreateFreeze(b.CreateFPToUI(unknown_to_llvm(in[0]), type));
      case Op::SpaceCast: return b.CreateAddrSpaceCast(in[0], type);
      case Op::Select: return b.CreateSelect(in[0], in[1], in[2]);
      case Op::PtrAdd:
        if (!machine_.gpu) return b.CreateGEP(b.getInt8Ty(), in[0], in[1]);
        // LLVM moves the constant part of an index into a GPU's access, but not that of a product.
        return element(value->operand(0), value->operand(1),
                       [](uint64_t scale) { return scale > 1 && scale <= UINT16_MAX; });
      default: reject(value);
    }
  }

  llvm::Value* compose(std::span<llvm::Value* const> parts, llvm::Type* type) {
    const unsigned total = llvm::cast<llvm::FixedVectorType>(type)->getNumElements();
    llvm::Value* result = llvm::PoisonValue::get(type);
    unsigned first = 0;
    for (llvm::Value* part : parts) {
      const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(part->getType());
      if (vector == nullptr) {
        result = b.CreateInsertElement(result, part, first++);
        continue;
      }
      std::vector<int> widened(total, -1);
      std::vector<int> merged(total, -1);
      for (unsigned lane = 0; lane < first; ++lane) merged[lane] = static_cast<int>(lane);
      for (unsigned lane = 0; lane < vector->getNumElements(); ++lane, ++first) {
        widened[lane] = static_cast<int>(lane);
        merged[first] = static_cast<int>(total + lane);
      }
      result = b.CreateShuffleVector(result, b.CreateShuffleVector(part, widened), merged);
    }
    return result;
  }

  llvm::Value* across_lanes(const Value* value, llvm::Type* type, std::vector<llvm::Value*>& in) {
    if (in.empty()) reject(value);
    const unsigned lanes = value->operand(0)->type.lanes;
    auto in_range = [&](llvm::Value* index) {
      return b.CreateURem(index, llvm::ConstantInt::get(index->getType(), lanes));
    };
    auto bits = [&] { return b.CreateBitCast(in[0], b.getIntNTy(lanes)); };
    switch (value->op) {
      case Op::Likely: return b.CreateIntrinsic(intrinsic::expect, {type}, {in[0], b.getTrue()});
      case Op::Opaque: {
        llvm::Type* floats = type_of(f32.with_lanes(value->type.size() / f32.size()));
        return b.CreateBitCast(b.CreateArithmeticFence(b.CreateBitCast(in[0], floats), floats),
                               type);
      }
      case Op::Splat: return b.CreateVectorSplat(value->type.lanes, in[0]);
      case Op::Compose: return compose(in, type);
      case Op::Extract: return b.CreateExtractElement(in[0], in_range(in[1]));
      case Op::Insert: return b.CreateInsertElement(in[0], in[1], in_range(in[2]));
      case Op::Shuffle:
        return b.CreateShuffleVector(
            in[0], in[1], std::vector<int>(value->literals.begin(), value->literals.end()));
      case Op::Any: return b.CreateIsNotNull(bits());
      case Op::All: return b.CreateIsNull(b.CreateNot(bits()));
      case Op::MaskBits: return b.CreateZExt(bits(), type);
      default: reject(value);
    }
  }

  // `base` plus `offset`, as an element of an array if the offset is a multiple that `is_scale`.
  llvm::Value* element(const Value* base, const Value* offset, bool (*is_scale)(uint64_t)) {
    if (offset->is(Op::Mul) || offset->is(Op::Shl)) {
      const uint64_t by = offset->operand(1)->constant_bits().value_or(0);
      const uint64_t scale = offset->is(Op::Mul) ? by : uint64_t{1} << (by % 64);
      if (is_scale(scale)) {
        llvm::Type* type = scale <= sizeof(uint64_t) && std::has_single_bit(scale)
                               ? static_cast<llvm::Type*>(b.getIntNTy(8 * scale))
                               : llvm::ArrayType::get(b.getInt8Ty(), scale);
        return b.CreateGEP(type, get(base), get(offset->operand(0)));
      }
    }
    return b.CreateGEP(b.getInt8Ty(), get(base), get(offset));
  }

  // LLVM finds a gather's base, index and scale only in this form, right beside it.
  llvm::Value* lane_pointers(const Value* pointers) {
    if (!pointers->is(Op::PtrAdd) || !pointers->operand(0)->is(Op::Splat)) return get(pointers);
    return element(pointers->operand(0)->operand(0), pointers->operand(1),
                   [](uint64_t scale) { return scale == 2 || scale == 4 || scale == 8; });
  }

  Instruction* access(const Value* value, llvm::Type* type, std::vector<llvm::Value*>& in) {
    // A buffer over host memory may be less aligned than its type claims.
    const Type data = value->is(Writes) && in.size() > 1 ? value->operand(1)->type : value->type;
    const uint32_t trusted = machine_.gpu ? gpu_alignment : std::max(data.element_size(), 1U);
    const llvm::Align align(std::clamp(value->attributes.align, 1U, trusted));
    const bool is_volatile = value->attributes.is_volatile;
    auto zero = [&] { return llvm::Constant::getNullValue(type); };
    switch (value->op) {
      case Op::Load: return b.CreateAlignedLoad(type, in[0], align, is_volatile);
      case Op::Store: return b.CreateAlignedStore(in[1], in[0], align, is_volatile);
      case Op::MaskedLoad: return b.CreateMaskedLoad(type, in[0], align, in[1], zero());
      case Op::MaskedStore: return b.CreateMaskedStore(in[1], in[0], align, in[2]);
      case Op::Gather:
        return b.CreateMaskedGather(type, lane_pointers(value->operand(0)), align, in[1], zero());
      case Op::Scatter:
        return b.CreateMaskedScatter(in[1], lane_pointers(value->operand(0)), align, in[2]);
      default: reject(value);
    }
  }

  // Tells alias analysis that the named address spaces are disjoint, and so are objects.
  Instruction* describe_memory(const Value* value, Instruction* access) {
    const Space space = value->operand(0)->type.space;
    if (value->attributes.invariant || value->attributes.read_only ||
        (machine_.gpu && space == Space::Constant))
      access->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(context_, {}));
    if (space == Space::Generic) return access;
    llvm::MDBuilder metadata(context_);
    llvm::MDNode* kind = metadata.createTBAAScalarTypeNode(
        "space " + std::to_string(static_cast<int>(space)), metadata.createTBAARoot("nir-lite"));
    if (const uint32_t object = value->attributes.object; object != 0)
      kind = metadata.createTBAAScalarTypeNode("object " + std::to_string(object), kind);
    access->setMetadata(llvm::LLVMContext::MD_tbaa,
                        metadata.createTBAAStructTagNode(kind, kind, 0));
    return access;
  }

  llvm::Value* atomic(const Value* value, llvm::Type* type, std::vector<llvm::Value*>& in) {
    const Type data = value->is(Op::AtomicStore) ? value->operand(1)->type : value->type;
    const llvm::Align align(data.size());
    const llvm::AtomicOrdering order = ordering(value);
    const llvm::SyncScope::ID scope = scope_of(value);
    if (value->is(Op::AtomicLoad)) {
      llvm::LoadInst* load = b.CreateAlignedLoad(type, in[0], align);
      load->setAtomic(order, scope);
      return load;
    }
    if (value->is(Op::AtomicStore)) {
      b.CreateAlignedStore(in[1], in[0], align)->setAtomic(order, scope);
      return nullptr;
    }
    if (value->is(Op::AtomicUpdate)) {
      const auto how = look_up(atomic_updates, value->attributes.combine);
      if (!how) reject(value);
      return b.CreateAtomicRMW(*how, in[0], in[1], align, order, scope);
    }
    llvm::Type* pattern = data.is_float() ? type_of(data.as_int()) : type;
    llvm::Value* expected = b.CreateBitCast(in[1], pattern);
    llvm::Value* outcome =
        b.CreateAtomicCmpXchg(in[0], expected, b.CreateBitCast(in[2], pattern), align, order,
                              llvm::AtomicCmpXchgInst::getStrongestFailureOrdering(order), scope);
    return b.CreateBitCast(b.CreateExtractValue(outcome, 0), type);
  }

  const Machine& machine_;
  llvm::Module& module_;
  llvm::LLVMContext& context_;
  llvm::IRBuilder<> b;
  Variables& globals_;
  SourceLines* lines_;  // Or null.
  ValueTable<llvm::Value*> values_;
  BlockTable<llvm::BasicBlock*> blocks_;
};

void make_kernel(llvm::Function& function, const GpuKernel& kernel) {
  llvm::LLVMContext& context = function.getContext();
  llvm::Type* block = llvm::ArrayType::get(llvm::Type::getInt8Ty(context), kernel.argument_size);
  function.setCallingConv(kernel.calling_convention);
  function.setConvergent();
  const bool is_copy = function.getArg(0)->getType()->getPointerAddressSpace() == 0;
  function.addParamAttr(0, is_copy ? llvm::Attribute::getWithByValType(context, block)
                                   : llvm::Attribute::getWithByRefType(context, block));
  function.addParamAttr(0, llvm::Attribute::getWithAlignment(context, llvm::Align(gpu_alignment)));
  for (llvm::Function& each : *function.getParent()) {
    if (each.isDeclaration()) continue;
    each.setDoesNotRecurse();  // Or the size of the stack would be unknown.
    for (const auto& [name, value] : kernel.attributes) each.addFnAttr(name, value);
  }
}

}  // namespace

llvm::Function* emit_llvm(const Function& function, const Machine& machine, llvm::Module& module) {
  Variables globals;
  std::optional<SourceLines> lines;
  if (machine.source_lines) lines.emplace(function.module(), llvm::wrap(&module));
  llvm::Function* result =
      Emitter(machine, module, globals, lines ? &*lines : nullptr).emit(function);
  if (machine.gpu) make_kernel(*result, *machine.gpu);
  return result;
}

}  // namespace indium::nir
