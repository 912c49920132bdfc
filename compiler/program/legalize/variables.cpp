// Carries what checks and debuggers need of a variable through SPIR-V, in the names of allocas.
// Most variables are about to become SSA values, so each gets a second alloca that stays.
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <map>

#include "compiler/program/legalize/steps.hpp"
#include "nir-lite/abi/debug_types.hpp"
#include "util/text.hpp"

namespace indium::compiler {
namespace {

using namespace abi::debug_type;
using llvm::dyn_cast;
using util::concat;
namespace dwarf = llvm::dwarf;

// LLVM cuts a longer name short.
constexpr size_t longest_description = 900;

std::string word(llvm::StringRef name) {
  std::string text = name.str();
  std::erase_if(text, [](char letter) { return letter == field_end || letter == word_end; });
  return text + word_end;
}

// It follows `pointers` levels of pointers to structures, and gives up on a type that is too long.
class TypeWriter {
 public:
  TypeWriter(const llvm::DIType* type, int pointers) { add(type, pointers, ""); }

  std::string text;

 private:
  void put(Letter letter) { text += static_cast<char>(letter); }

  void add(const llvm::DIType* type, int pointers, llvm::StringRef alias) {
    if (type == nullptr || text.size() > longest_description) return put(Void);
    if (alias.empty()) alias = type->getName();
    if (const auto* number = dyn_cast<llvm::DIBasicType>(type)) return add_number(*number, alias);
    if (const auto* composite = dyn_cast<llvm::DICompositeType>(type))
      return add_composite(*composite, pointers, alias);
    const auto* derived = dyn_cast<llvm::DIDerivedType>(type);
    if (derived == nullptr) return put(Void);
    const unsigned tag = derived->getTag();
    const bool refers =
        tag == dwarf::DW_TAG_reference_type || tag == dwarf::DW_TAG_rvalue_reference_type;
    if (!refers && tag != dwarf::DW_TAG_pointer_type)
      return add(derived->getBaseType(), pointers, alias);
    put(refers ? Reference : Pointer);
    add(derived->getBaseType(), pointers - 1, "");
  }

  void add_number(const llvm::DIBasicType& type, llvm::StringRef name) {
    put(type.getEncoding() == dwarf::DW_ATE_float                         ? Float
        : type.getEncoding() == dwarf::DW_ATE_boolean                     ? Bool
        : type.getSignedness() == llvm::DIBasicType::Signedness::Unsigned ? Unsigned
                                                                          : Signed);
    text += concat(type.getSizeInBits() / 8, word_end, word(name));
  }

  void add_composite(const llvm::DICompositeType& type, int pointers, llvm::StringRef name) {
    if (type.getTag() == dwarf::DW_TAG_enumeration_type)
      return add(type.getBaseType(), pointers, name);
    if (type.getTag() == dwarf::DW_TAG_array_type) {
      for (const llvm::DINode* range : type.getElements()) {
        const auto* count =
            llvm::cast<llvm::DISubrange>(range)->getCount().dyn_cast<llvm::ConstantInt*>();
        put(type.isVector() ? Vector : Array);
        text +=
            concat(count != nullptr ? std::max<int64_t>(count->getSExtValue(), 0) : 0, word_end);
      }
      return add(type.getBaseType(), pointers, "");
    }
    if (type.isForwardDecl() || pointers < 0) return put(Void);
    put(Structure);
    text += concat(type.getSizeInBits() / 8, word_end, word(name));
    for (const llvm::DINode* element : type.getElements()) {
      const auto* member = dyn_cast<llvm::DIDerivedType>(element);
      if (member == nullptr || member->isStaticMember() || member->isBitField()) continue;
      text += concat(member->getOffsetInBits() / 8, word_end, word(member->getName()));
      add(member->getBaseType(), pointers, "");
    }
    put(StructureEnd);
  }
};

std::string type_of(const llvm::DIVariable& variable) {
  for (const int pointers : {1, 0})
    if (TypeWriter writer(variable.getType(), pointers); writer.text.size() <= longest_description)
      return writer.text;
  return concat(static_cast<char>(Array), variable.getSizeInBits().value_or(0) / 8, ":u1:uchar:");
}

struct Declaration {
  llvm::Value* address;
  const llvm::DIVariable* variable;
  llvm::Instruction* place = nullptr;  // What follows it.
};

std::vector<Declaration> declarations_in(llvm::Function& function) {
  std::vector<Declaration> found;
  const auto add = [&](const auto& declare, llvm::Instruction& place) {
    if (llvm::Value* address = declare.getAddress())
      found.push_back({address->stripPointerCasts(), declare.getVariable(), &place});
  };
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (const auto* declare = dyn_cast<llvm::DbgDeclareInst>(&instruction))
      add(*declare, instruction);
#if LLVM_VERSION_MAJOR >= 19
    for (llvm::DbgVariableRecord& record : llvm::filterDbgVars(instruction.getDbgRecordRange()))
      if (record.isDbgDeclare()) add(record, instruction);
#endif
  }
  for (llvm::GlobalVariable& global : function.getParent()->globals()) {
    llvm::SmallVector<llvm::DIGlobalVariableExpression*> descriptions;
    global.getDebugInfo(descriptions);
    for (const auto* description : descriptions)
      if (description->getVariable()->getScope() == function.getSubprogram())
        found.push_back({&global, description->getVariable()});
  }
  return found;
}

class Variables {
 public:
  Variables(llvm::Function& function, VariableUses uses) : function_(function), uses_(uses) {}

  void keep(const Declaration& declaration) {
    const llvm::DIVariable& variable = *declaration.variable;
    if (variable.getName().empty()) return;
    const auto* local = dyn_cast<llvm::DILocalVariable>(&variable);
    const std::string head = concat(variable.getName().str(), field_end,
                                    local != nullptr ? local->getArg() : 0, field_end);
    const std::string type = uses_.debugger ? type_of(variable) : "";
    auto* alloca = dyn_cast<llvm::AllocaInst>(declaration.address);
    if (alloca != nullptr && !llvm::isAllocaPromotable(alloca))
      return alloca->setName(concat(head, type, type.empty() ? "" : ";"));
    if (uses_.debugger && alloca != nullptr)
      mirror(*alloca, concat(head, type, field_end), variable);
    if (uses_.debugger && alloca == nullptr && !llvm::isa<llvm::Instruction>(declaration.address)) {
      llvm::IRBuilder<> builder = at_top();
      const std::string name = concat(head, static_cast<char>(Reference), type, field_end);
      builder.CreateStore(declaration.address,
                          builder.CreateAlloca(declaration.address->getType(), nullptr, name),
                          true);
    }
    if (!uses_.checks || alloca == nullptr) return;
    make_unset(*alloca, head, alloca->getNextNode());
    // Each trip of a loop has a new one.
    if (local != nullptr && local->getArg() == 0 && !declaration.place->getParent()->isEntryBlock())
      make_unset(*alloca, head, declaration.place);
  }

  // A function may run past its end.
  void keep_result(const llvm::ReturnInst& end) {
    const auto* load = llvm::dyn_cast_or_null<llvm::LoadInst>(end.getReturnValue());
    auto* alloca = load != nullptr ? dyn_cast<llvm::AllocaInst>(load->getOperand(0)) : nullptr;
    if (uses_.checks && alloca != nullptr && llvm::isAllocaPromotable(alloca))
      make_unset(*alloca, concat("return", field_end, 0, field_end), alloca->getNextNode());
  }

 private:
  llvm::DebugLoc location_of(const llvm::DIVariable& variable) const {
    return llvm::DILocation::get(function_.getContext(), variable.getLine(), 0,
                                 function_.getSubprogram());
  }

  llvm::IRBuilder<> at_top() const { return llvm::IRBuilder<>(&function_.getEntryBlock().front()); }

  // Variables of one name and type share theirs, so that a debugger shows the one last written.
  void mirror(llvm::AllocaInst& alloca, const std::string& name, const llvm::DIVariable& variable) {
    llvm::AllocaInst*& copy = mirrors_[{name, alloca.getAllocatedType()}];
    if (copy == nullptr) copy = at_top().CreateAlloca(alloca.getAllocatedType(), nullptr, name);
    for (llvm::User* user : alloca.users()) {
      auto* store = dyn_cast<llvm::StoreInst>(user);
      if (store == nullptr) continue;
      llvm::IRBuilder<> builder(store);
      if (!store->getDebugLoc()) builder.SetCurrentDebugLocation(location_of(variable));
      builder.CreateStore(store->getValueOperand(), copy, true);
    }
  }

  // In place of `undef`, which LLVM would merge with any other value.
  static void make_unset(llvm::AllocaInst& alloca, const std::string& name,
                         llvm::Instruction* place) {
    llvm::Type* type = alloca.getAllocatedType();
    llvm::AllocaInst* never_written = llvm::IRBuilder<>(&alloca).CreateAlloca(type, nullptr, name);
    llvm::IRBuilder<> builder(place);
    builder.CreateStore(builder.CreateLoad(type, never_written, true), &alloca);
  }

  llvm::Function& function_;
  VariableUses uses_;
  std::map<std::pair<std::string, llvm::Type*>, llvm::AllocaInst*> mirrors_;
};

}  // namespace

void keep_variables(llvm::Module& module, VariableUses uses) {
  for (llvm::Function& function : module) {
    if (function.getSubprogram() == nullptr) continue;
    Variables variables(function, uses);
    for (const Declaration& declaration : declarations_in(function)) variables.keep(declaration);
    for (const llvm::BasicBlock& block : function)
      if (const auto* end = dyn_cast<llvm::ReturnInst>(block.getTerminator()))
        variables.keep_result(*end);
  }
  // The translator's form of the rest is often invalid.
  llvm::stripNonLineTableDebugInfo(module);
}

void drop_unused_unset_values(llvm::Function& function) {
  for (llvm::Instruction* instruction : instructions_of(function)) {
    auto* load = dyn_cast<llvm::LoadInst>(instruction);
    auto* alloca =
        load != nullptr ? dyn_cast<llvm::AllocaInst>(load->getPointerOperand()) : nullptr;
    if (alloca == nullptr || !alloca->hasOneUse() || !load->use_empty()) continue;
    load->eraseFromParent();
    alloca->eraseFromParent();
  }
}

}  // namespace indium::compiler
