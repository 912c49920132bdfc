#include "drivers/amdgpu/compiler/rematerialization.hpp"

#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

namespace indium::amdgpu {

#if LLVM_VERSION_MAJOR < 16
namespace {

// LLVM's table of instructions, in which none that reads a wide register may be repeated. Moves
// still may, since they are how constants are made.
class InstructionTable {
 public:
  explicit InstructionTable(const llvm::TargetSubtargetInfo& chip) {
    const llvm::TargetInstrInfo& original = *chip.getInstrInfo();
    const llvm::TargetRegisterInfo& registers = *chip.getRegisterInfo();
    const auto is_wide = [&](const llvm::MCOperandInfo& operand) {
      return operand.RegClass >= 0 && !operand.isLookupPtrRegClass() &&
             registers.getRegSizeInBits(*registers.getRegClass(operand.RegClass)) > 32;
    };
    for (unsigned opcode = 0; opcode < original.getNumOpcodes(); ++opcode) {
      llvm::MCInstrDesc& entry = entries_.emplace_back(original.get(opcode));
      if (entry.isRematerializable() && !entry.isMoveImmediate() && !entry.isAsCheapAsAMove() &&
          llvm::any_of(llvm::drop_begin(entry.operands(), entry.getNumDefs()), is_wide))
        entry.Flags &= ~(uint64_t{1} << llvm::MCID::Rematerializable);
      name_offsets_.push_back(names_.size());
      names_.append(original.getName(opcode)).push_back('\0');
    }
  }

  void install(const llvm::TargetSubtargetInfo& chip) const {
    const_cast<llvm::TargetInstrInfo*>(chip.getInstrInfo())
        ->InitMCInstrInfo(entries_.data(), name_offsets_.data(), names_.data(), nullptr, nullptr,
                          entries_.size());
  }

 private:
  std::vector<llvm::MCInstrDesc> entries_;
  std::vector<unsigned> name_offsets_;
  std::string names_;
};

}  // namespace

void limit_rematerialization(const llvm::Module& module, llvm::TargetMachine& target) {
  for (const llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    const llvm::TargetSubtargetInfo& chip = *target.getSubtargetImpl(function);
    static const InstructionTable table(chip);  // All chips share one.
    table.install(chip);
  }
}
#else
void limit_rematerialization(const llvm::Module&, llvm::TargetMachine&) {}
#endif

}  // namespace indium::amdgpu
