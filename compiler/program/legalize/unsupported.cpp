// Finds what has no translation. The translator would end the process for it, without a source
// line, and even if no kernel needed it.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/program/legalize/steps.hpp"
#include "nir-lite/spirv/reader.hpp"

namespace indium::compiler {
namespace {

using llvm::dyn_cast;

// Those that expand_intrinsics leaves on purpose.
constexpr llvm::StringRef translated_intrinsics[] = {
    "llvm.bitreverse", "llvm.ctlz",   "llvm.ctpop",  "llvm.cttz",
    "llvm.fmuladd",    "llvm.memcpy", "llvm.memset", "llvm.is.fpclass"};

std::string fault_of_call(const llvm::CallBase& call) {
  if (llvm::isa<llvm::CallBrInst>(call)) return "a goto in inline assembly";
  if (call.isInlineAsm()) return "inline assembly that is not empty";
  if (calls_printf(call)) return "";
  const llvm::Function* callee = call.getCalledFunction();
  if (callee == nullptr)
    return llvm::isa<llvm::Function>(call.getCalledOperand()->stripPointerCasts())
               ? "a call whose arguments do not fit the function's definition"
               : "a call through a pointer";
  if (callee->isVarArg() && call.arg_size() != callee->arg_size())
    return "a variable number of arguments";
  if (!callee->isIntrinsic()) return "";
  const llvm::StringRef name = llvm::Intrinsic::getBaseName(callee->getIntrinsicID());
  return llvm::is_contained(translated_intrinsics, name)
             ? ""
             : "the built-in that becomes " + name.str();
}

std::string fault_of_atomic(const llvm::Instruction& atomic) {
  const auto* update = dyn_cast<llvm::AtomicRMWInst>(&atomic);
  if (update != nullptr && (update->getOperation() == llvm::AtomicRMWInst::Nand ||
                            update->getOperation() > llvm::AtomicRMWInst::UMin))
    return "the atomic operation " +
           llvm::AtomicRMWInst::getOperationName(update->getOperation()).str();
  if (llvm::isa<llvm::FenceInst>(atomic)) return "";
  const llvm::Value* data = llvm::isa<llvm::LoadInst>(atomic)
                                ? &atomic
                                : atomic.getOperand(llvm::isa<llvm::StoreInst>(atomic) ? 0 : 1);
  const uint64_t bits = atomic.getModule()->getDataLayout().getTypeSizeInBits(data->getType());
  return bits == 32 || bits == 64 ? "" : "an atomic operation on " + std::to_string(bits) + " bits";
}

std::string fault_of_type(const llvm::Type* type) {
  const llvm::Type* element = type->getScalarType();
  const unsigned bits = element->getScalarSizeInBits();
  if (element->isFloatingPointTy() && !element->isHalfTy() && !element->isFloatTy() &&
      !element->isDoubleTy())
    return "a floating-point type other than half, float and double";
  if (type->isVectorTy() && bits > 64)
    return "a vector of " + std::to_string(bits) + "-bit integers";
  return "";
}

// Each trip of a loop would need memory of its own.
std::string fault_of_allocation(const llvm::AllocaInst& variable) {
  if (variable.isArrayAllocation()) return "an allocation whose size is not a constant";
  const llvm::BasicBlock* block = variable.getParent();
  const bool repeats =
      !block->isEntryBlock() && llvm::any_of(llvm::successors(block), [&](const auto* next) {
        return llvm::isPotentiallyReachable(next, block);
      });
  return repeats ? "an allocation in a loop" : "";
}

// Clang initialises such a temporary through a cast to the private address space.
bool is_misplaced_temporary(const llvm::Value* operand) {
  return llvm::isa<llvm::ConstantExpr>(operand) && operand->getType()->isPointerTy() &&
         operand->getType()->getPointerAddressSpace() == private_space &&
         llvm::getUnderlyingObject(operand)->getType()->getPointerAddressSpace() == global_space;
}

// Empty if there is none.
std::string fault_of(const llvm::Instruction& instruction) {
  if (std::string fault = fault_of_type(instruction.getType()); !fault.empty()) return fault;
  if (llvm::any_of(instruction.operand_values(), is_misplaced_temporary))
    return "a lasting reference to a temporary";
  if (const auto* call = dyn_cast<llvm::CallBase>(&instruction)) return fault_of_call(*call);
  if (instruction.isAtomic()) return fault_of_atomic(instruction);
  if (const auto* variable = dyn_cast<llvm::AllocaInst>(&instruction))
    return fault_of_allocation(*variable);
  if (llvm::isa<llvm::IndirectBrInst>(instruction)) return "a computed goto";
  if (llvm::isa<llvm::VAArgInst>(instruction)) return "a variable number of arguments";
  return "";
}

// All computed gotos of a function share one branch, which has no place of its own.
const llvm::DILocation* place_of(const llvm::Instruction& instruction) {
  const auto sources = llvm::predecessors(instruction.getParent());
  if (instruction.getDebugLoc() || sources.empty()) return instruction.getDebugLoc();
  return (*sources.begin())->getTerminator()->getDebugLoc();
}

void refuse(llvm::Instruction& instruction, const std::string& fault) {
  std::string name(nir::refusal_prefix);
  if (const llvm::DILocation* place = place_of(instruction))
    name += llvm::join_items(':', place->getFilename(), std::to_string(place->getLine()),
                             std::to_string(place->getColumn()), " ");
  name += fault + " is not supported";
  llvm::BasicBlock* block = instruction.getParent();
  llvm::IRBuilder<> builder(llvm::isa<llvm::PHINode>(instruction) ? &*block->getFirstInsertionPt()
                                                                  : &instruction);
  llvm::FunctionCallee stand_in =
      instruction.getModule()->getOrInsertFunction(name, builder.getVoidTy());
  builder.CreateCall(stand_in);
  if (instruction.isTerminator())
    llvm::changeToUnreachable(&instruction);
  else
    replace(instruction,
            instruction.use_empty() ? nullptr : llvm::UndefValue::get(instruction.getType()));
}

// Programs use it to hide a value from the optimiser, or to keep it from moving accesses. An output
// has the value of the input that is tied to it, and any other is undefined.
void drop_empty_assembly(llvm::CallInst& call) {
  const auto* assembly = dyn_cast<llvm::InlineAsm>(call.getCalledOperand());
  if (assembly == nullptr || !llvm::StringRef(assembly->getAsmString()).trim().empty()) return;
  llvm::IRBuilder<> builder(&call);
  llvm::SmallVector<llvm::Value*> inputs;  // By constraint.
  const llvm::InlineAsm::ConstraintInfoVector constraints = assembly->ParseConstraints();
  for (unsigned next = 0; const llvm::InlineAsm::ConstraintInfo& constraint : constraints)
    inputs.push_back(constraint.hasArg() ? call.getArgOperand(next++) : nullptr);

  llvm::Type* type = call.getType();
  llvm::Value* result = type->isVoidTy() ? nullptr : llvm::UndefValue::get(type);
  for (unsigned next = 0; const llvm::InlineAsm::ConstraintInfo& constraint : constraints) {
    if (constraint.Type != llvm::InlineAsm::isOutput || constraint.isIndirect) continue;
    const unsigned index = next++;
    if (!constraint.hasMatchingInput()) continue;
    llvm::Value* tied = inputs[constraint.MatchingInput];
    llvm::Type* output = type->isStructTy() ? type->getStructElementType(index) : type;
    if (!llvm::CastInst::isBitOrNoopPointerCastable(tied->getType(), output,
                                                    call.getModule()->getDataLayout()))
      return;
    tied = builder.CreateBitOrPointerCast(tied, output);
    result = type->isStructTy() ? builder.CreateInsertValue(result, tied, index) : tied;
  }
  if (llvm::StringRef(assembly->getConstraintString()).contains("~{memory}"))
    builder.CreateFence(llvm::AtomicOrdering::AcquireRelease, llvm::SyncScope::SingleThread);
  replace(call, result);
}

// __builtin_alloca of a constant size.
void give_array_type(llvm::AllocaInst& variable) {
  const auto* count = dyn_cast<llvm::ConstantInt>(variable.getArraySize());
  if (count == nullptr || !variable.isArrayAllocation()) return;
  llvm::IRBuilder<> builder(&variable);
  llvm::AllocaInst* array = builder.CreateAlloca(
      llvm::ArrayType::get(variable.getAllocatedType(), count->getZExtValue()));
  array->setAlignment(variable.getAlign());
  replace(variable, builder.CreateBitCast(array, variable.getType()));
}

}  // namespace

bool refuse_unsupported(llvm::Function& function) {
  for (llvm::Instruction* instruction : instructions_of(function)) {
    if (auto* call = dyn_cast<llvm::CallInst>(instruction))
      drop_empty_assembly(*call);
    else if (auto* variable = dyn_cast<llvm::AllocaInst>(instruction))
      give_array_type(*variable);
  }
  bool refused = false;
  // Refusing a branch can erase a phi, so the list must hold none that are gone.
  for (const llvm::WeakVH& held :
       llvm::SmallVector<llvm::WeakVH>(llvm::make_pointer_range(llvm::instructions(function)))) {
    auto* instruction = llvm::cast_or_null<llvm::Instruction>(held);
    const std::string fault = instruction != nullptr ? fault_of(*instruction) : "";
    if (fault.empty()) continue;
    refuse(*instruction, fault);
    refused = true;
  }
  return refused;
}

}  // namespace indium::compiler
