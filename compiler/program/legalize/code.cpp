// Control flow, constants and plain instructions.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "compiler/program/legalize/steps.hpp"

namespace indium::compiler {
namespace {

using llvm::dyn_cast;

// SPIR-V wants each block after those that dominate it, which a goto can upset.
void order_blocks(llvm::Function& function) {
  llvm::BasicBlock* previous = nullptr;
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function)) {
    if (previous != nullptr) block->moveAfter(previous);
    previous = block;
  }
}

// A phi may name each predecessor once, but LLVM's names it once for each case that leads there.
void merge_parallel_edges(llvm::SwitchInst& branch) {
  llvm::BasicBlock* source = branch.getParent();
  llvm::SmallSetVector<llvm::BasicBlock*, 8> seen;
  llvm::SmallSetVector<llvm::BasicBlock*, 8> shared;
  for (llvm::BasicBlock* target : llvm::successors(source))
    if (!seen.insert(target)) shared.insert(target);
  for (llvm::BasicBlock* target : shared) {
    auto* funnel = llvm::BasicBlock::Create(source->getContext(), "", source->getParent());
    llvm::IRBuilder<>(funnel).CreateBr(target);
    branch.replaceSuccessorWith(target, funnel);
  }
}

void expand_constant_operands(llvm::Instruction& user);

// As an instruction, if `value` is or holds a constant expression.
llvm::Value* expanded(llvm::Value* value, llvm::IRBuilder<>& builder) {
  if (auto* expression = dyn_cast<llvm::ConstantExpr>(value)) {
    llvm::Instruction* instruction = builder.Insert(expression->getAsInstruction());
    expand_constant_operands(*instruction);
    return instruction;
  }
  auto* vector = dyn_cast<llvm::ConstantVector>(value);
  if (vector == nullptr || !vector->containsConstantExpression()) return value;
  llvm::Value* result = llvm::UndefValue::get(vector->getType());
  for (unsigned lane = 0; lane < vector->getNumOperands(); ++lane)
    result = builder.Insert(llvm::InsertElementInst::Create(
        result, expanded(vector->getOperand(lane), builder), builder.getInt32(lane)));
  return result;
}

// The translator writes some constant expressions before the variables that they use.
void expand_constant_operands(llvm::Instruction& user) {
  auto* phi = dyn_cast<llvm::PHINode>(&user);
  for (llvm::Use& operand : user.operands()) {
    if (!llvm::isa<llvm::ConstantExpr, llvm::ConstantVector>(operand.get())) continue;
    llvm::IRBuilder<> builder(phi ? phi->getIncomingBlock(operand)->getTerminator() : &user);
    // Folding comes first, since a number that is cast to a vector becomes a vector of one.
    auto* constant = llvm::cast<llvm::Constant>(operand.get());
#if LLVM_VERSION_MAJOR >= 17
    // CLK_NULL_RESERVE_ID, which Clang casts from a pointer although LLVM allows no such cast.
    if (constant->getType()->isTargetExtTy())
      constant = llvm::Constant::getNullValue(constant->getType());
#endif
    if (!constant->getType()->isPointerTy())
      constant = llvm::ConstantFoldConstant(constant, user.getModule()->getDataLayout());
    operand.set(expanded(constant, builder));
  }
}

bool is_past_the_end(const llvm::Value* vector, const llvm::Value* index) {
  const auto* constant = dyn_cast<llvm::ConstantInt>(index);
  return constant != nullptr &&
         constant->uge(llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements());
}

// The .hi and .odd of a three-component vector name a fourth, which is undefined.
llvm::Value* without_missing_lane(llvm::Instruction& instruction) {
  if (llvm::isa<llvm::ExtractElementInst>(instruction) &&
      is_past_the_end(instruction.getOperand(0), instruction.getOperand(1)))
    return llvm::UndefValue::get(instruction.getType());
  if (llvm::isa<llvm::InsertElementInst>(instruction) &&
      is_past_the_end(instruction.getOperand(0), instruction.getOperand(2)))
    return instruction.getOperand(0);
  return nullptr;
}

// The translator miscounts the words of a case of any other width, so such a value first picks a
// case's number.
void narrow_switch(llvm::SwitchInst& branch) {
  llvm::Value* value = branch.getCondition();
  if (is_usual_width(value->getType()->getIntegerBitWidth())) return;
  llvm::IRBuilder<> builder(&branch);
  llvm::Value* number = builder.getInt32(branch.getNumCases());
  for (auto& each : branch.cases()) {
    llvm::ConstantInt* own = builder.getInt32(each.getCaseIndex());
    number = builder.CreateSelect(builder.CreateICmpEQ(value, each.getCaseValue()), own, number);
    each.setValue(own);
  }
  branch.setCondition(number);
}

// SPIR-V's booleans are not numbers, while Clang computes `b--` in one bit.
llvm::Value* computed_in_bytes(llvm::Instruction& instruction) {
  const auto* comparison = dyn_cast<llvm::ICmpInst>(&instruction);
  const bool is_arithmetic = comparison != nullptr
                                 ? comparison->isRelational()
                                 : instruction.isBinaryOp() && !instruction.isBitwiseLogicOp();
  if (!is_arithmetic || !instruction.getOperand(0)->getType()->isIntOrIntVectorTy(1))
    return nullptr;
  llvm::IRBuilder<> builder(&instruction);
  const auto byte = [&](unsigned index) {
    llvm::Value* bit = instruction.getOperand(index);
    return builder.CreateIntCast(bit, bit->getType()->getWithNewBitWidth(8),
                                 comparison != nullptr && comparison->isSigned());
  };
  llvm::Value* const bytes[] = {byte(0), byte(1)};
  if (comparison != nullptr)
    return builder.CreateICmp(comparison->getPredicate(), bytes[0], bytes[1]);
  return builder.CreateTrunc(builder.CreateNAryOp(instruction.getOpcode(), bytes),
                             instruction.getType());
}

// Before SPIR-V 1.4, a choice between vectors needs a condition for each component.
void widen_condition(llvm::SelectInst& select) {
  const auto* type = dyn_cast<llvm::FixedVectorType>(select.getType());
  if (type == nullptr || select.getCondition()->getType()->isVectorTy()) return;
  llvm::IRBuilder<> builder(&select);
  select.setCondition(builder.CreateVectorSplat(type->getNumElements(), select.getCondition()));
}

// Before version 22, a conversion that a phi names ahead of its definition loses its saturation and
// rounding, so a phi of its own stands in for it.
void shield_conversion(llvm::CallInst& call) {
  if (LLVM_VERSION_MAJOR >= 22) return;
  const llvm::Function* callee = call.getCalledFunction();
  auto is_phi = [](const llvm::User* user) { return llvm::isa<llvm::PHINode>(user); };
  if (callee == nullptr || !callee->getName().contains("convert_") ||
      llvm::none_of(call.users(), is_phi))
    return;
  llvm::BasicBlock* rest = call.getParent()->splitBasicBlock(call.getNextNode());
  llvm::PHINode* copy = llvm::IRBuilder<>(&rest->front()).CreatePHI(call.getType(), 1);
  call.replaceAllUsesWith(copy);
  copy->addIncoming(&call, call.getParent());
}

// Translator 19, unlike 15 and 22, skips a conversion between integers that names a rounding, which
// it cannot need.
void drop_idle_rounding(llvm::CallInst& call) {
  if (LLVM_VERSION_MAJOR <= 15 || LLVM_VERSION_MAJOR >= 22) return;
  const llvm::Function* callee = call.getCalledFunction();
  if (callee == nullptr || !callee->isDeclaration() || call.arg_size() != 1 ||
      !call.getType()->isIntOrIntVectorTy() ||
      !call.getArgOperand(0)->getType()->isIntOrIntVectorTy())
    return;
  llvm::StringRef rest = callee->getName();
  size_t length = 0;
  if (!rest.consume_front("_Z") || rest.consumeInteger(10, length)) return;
  const std::string name = rest.take_front(length).str();
  const size_t rounding = name.rfind("_rt");
  if (!name.starts_with("convert_") || rounding == std::string::npos || rounding + 4 != length)
    return;

  const std::string plain =
      "_Z" + std::to_string(rounding) + name.substr(0, rounding) + rest.substr(length).str();
  llvm::FunctionCallee other = call.getModule()->getOrInsertFunction(
      plain, callee->getFunctionType(), callee->getAttributes());
  if (auto* function = dyn_cast<llvm::Function>(other.getCallee()))
    function->setCallingConv(callee->getCallingConv());
  call.setCalledFunction(other);
}

void legalize_instruction(llvm::Instruction& instruction) {
  // Loop hints become merge instructions, which bring rules that C's loops break.
  instruction.setMetadata(llvm::LLVMContext::MD_loop, nullptr);
  expand_constant_operands(instruction);
  if (auto* select = dyn_cast<llvm::SelectInst>(&instruction)) widen_condition(*select);
  if (auto* call = dyn_cast<llvm::CallInst>(&instruction)) {
    drop_idle_rounding(*call);
    shield_conversion(*call);
  }
  if (auto* branch = dyn_cast<llvm::SwitchInst>(&instruction)) narrow_switch(*branch);
  for (const auto rewrite : {without_missing_lane, computed_in_bytes})
    if (llvm::Value* replacement = rewrite(instruction)) return replace(instruction, replacement);
}

}  // namespace

// The translator can lose the type of a sampler that is kept in memory. It is also the slowest
// step, and this halves its work.
void promote_variables(llvm::Function& function) {
  llvm::EliminateUnreachableBlocks(function);
  for (llvm::BasicBlock& block : function)
    if (auto* branch = dyn_cast<llvm::SwitchInst>(block.getTerminator()))
      merge_parallel_edges(*branch);
  std::vector<llvm::AllocaInst*> variables;
  for (llvm::Instruction& instruction : function.getEntryBlock())
    if (auto* variable = dyn_cast<llvm::AllocaInst>(&instruction))
      if (llvm::isAllocaPromotable(variable)) variables.push_back(variable);
  llvm::DominatorTree dominators(function);
  llvm::PromoteMemToReg(variables, dominators);
}

void legalize_code(llvm::Function& function) {
  for (llvm::Instruction* instruction : instructions_of(function))
    legalize_instruction(*instruction);
  order_blocks(function);
}

}  // namespace indium::compiler
