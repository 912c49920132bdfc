#include "nir-lite/llvm/strided_loops.hpp"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace indium::nir {
namespace {

bool is_strided(llvm::Instruction& access, const llvm::Loop& loop,
                llvm::ScalarEvolution& evolution) {
  llvm::Value* pointer = llvm::getLoadStorePointerOperand(&access);
  if (pointer == nullptr) return false;
  const llvm::SCEV* address = evolution.getSCEV(pointer);
  if (evolution.isLoopInvariant(address, &loop)) return false;
  const auto* recurrence = llvm::dyn_cast<llvm::SCEVAddRecExpr>(address);
  if (recurrence == nullptr) return true;
  const auto* step = llvm::dyn_cast<llvm::SCEVConstant>(recurrence->getStepRecurrence(evolution));
  const uint64_t size =
      access.getModule()->getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(&access));
  return step == nullptr || step->getAPInt().abs() != size;
}

bool has_strided_access(const llvm::Loop& loop, llvm::ScalarEvolution& evolution) {
  for (llvm::BasicBlock* block : loop.blocks())
    for (llvm::Instruction& each : *block)
      if (is_strided(each, loop, evolution)) return true;
  return false;
}

}  // namespace

void keep_strided_loops_scalar(llvm::Module& module, const llvm::TargetMachine& target) {
  const llvm::TargetLibraryInfoImpl known_functions(target.getTargetTriple());
  llvm::TargetLibraryInfo library(known_functions);
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    llvm::DominatorTree dominators(function);
    llvm::LoopInfo loops(dominators);
    llvm::AssumptionCache assumptions(function);
    llvm::ScalarEvolution evolution(function, library, assumptions, dominators, loops);
    for (llvm::Loop* loop : loops.getLoopsInPreorder())
      if (loop->isInnermost() && has_strided_access(*loop, evolution))
        llvm::addStringMetadataToLoop(loop, "llvm.loop.isvectorized", 1);
  }
}

}  // namespace indium::nir
