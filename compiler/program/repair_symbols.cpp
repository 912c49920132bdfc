#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "compiler/program/repair.hpp"
#include "util/file.hpp"
#include "util/hash.hpp"

namespace indium::compiler {
namespace {

using llvm::dyn_cast;

// An instruction has at most 65,535 words, one for each element of a constant.
constexpr unsigned max_elements = 32768;

// SPIR's numbers for these address spaces.
constexpr unsigned private_space = 0;
constexpr unsigned constant_space = 2;

bool is_kernel(const llvm::Function& function) {
  return function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL;
}

// Clang was told to name no values, which is quicker, but clGetKernelArgInfo needs these.
void name_arguments(llvm::Function& kernel) {
  const llvm::MDNode* names = kernel.getMetadata("kernel_arg_name");
  if (names == nullptr) return;
  for (llvm::Argument& argument : kernel.args())
    argument.setName(
        llvm::cast<llvm::MDString>(names->getOperand(argument.getArgNo()))->getString());
}

// In C, a function that is `inline` alone defines no symbol, and links only if it was inlined.
void keep_inline_body(llvm::Function& function) {
  if (function.hasAvailableExternallyLinkage())
    function.setLinkage(is_kernel(function) ? llvm::Function::ExternalLinkage
                                            : llvm::Function::InternalLinkage);
}

// The translator takes any call of a mangled name like dot or convert_it for a built-in. So the
// program's own overloads get other names, and only other modules call them by the first.
void hide_overload(llvm::Function& function) {
  const std::string name = function.getName().str();
  if (!name.starts_with("_Z")) return;
  function.setName("overload." + name);
  if (function.hasLocalLinkage()) return;

  llvm::Function* exported = llvm::Function::Create(
      function.getFunctionType(), function.getLinkage(), name, function.getParent());
  exported->copyAttributesFrom(&function);
  function.setLinkage(llvm::Function::InternalLinkage);
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(function.getContext(), "", exported));
  const llvm::SmallVector<llvm::Value*> arguments(llvm::make_pointer_range(exported->args()));
  llvm::CallInst* call = builder.CreateCall(&function, arguments);
  call->setCallingConv(function.getCallingConv());
  builder.CreateRet(call->getType()->isVoidTy() ? nullptr : call);
}

void repair_function(llvm::Function& function) {
  keep_inline_body(function);
  if (is_kernel(function))
    name_arguments(function);
  else
    hide_overload(function);
}

// The same bytes, with each long array cut into a struct of shorter ones.
llvm::Constant* with_short_arrays(llvm::Constant* constant) {
  auto* data = dyn_cast<llvm::ConstantDataArray>(constant);
  if (data == nullptr && !llvm::isa<llvm::ConstantArray, llvm::ConstantStruct>(constant))
    return constant;
  const unsigned count = data != nullptr ? data->getNumElements() : constant->getNumOperands();
  if (data != nullptr && count <= max_elements) return constant;

  std::vector<llvm::Constant*> elements;
  bool changed = false;
  for (unsigned i = 0; i < count; ++i) {
    elements.push_back(with_short_arrays(constant->getAggregateElement(i)));
    changed |= elements.back() != constant->getAggregateElement(i);
  }
  if (changed) {
    const auto* type = dyn_cast<llvm::StructType>(constant->getType());
    return llvm::ConstantStruct::getAnon(elements, type != nullptr && type->isPacked());
  }
  if (count <= max_elements || constant->getType()->isStructTy()) return constant;

  std::vector<llvm::Constant*> pieces;
  for (llvm::ArrayRef<llvm::Constant*> rest = elements; !rest.empty();) {
    const llvm::ArrayRef<llvm::Constant*> piece = rest.take_front(max_elements);
    pieces.push_back(
        llvm::ConstantArray::get(llvm::ArrayType::get(piece[0]->getType(), piece.size()), piece));
    rest = rest.drop_front(piece.size());
  }
  return llvm::ConstantStruct::getAnon(pieces);
}

// A new variable, to which all uses of `variable` now refer.
llvm::GlobalVariable* stand_in_for(llvm::GlobalVariable& variable, llvm::Type* type) {
  auto* created = new llvm::GlobalVariable(
      *variable.getParent(), type, variable.isConstant(), llvm::GlobalValue::ExternalLinkage,
      nullptr, "", &variable, variable.getThreadLocalMode(), variable.getAddressSpace());
  created->setAlignment(variable.getAlign());
  variable.replaceAllUsesWith(llvm::ConstantExpr::getPointerCast(created, variable.getType()));
  return created;
}

void repair_variable_type(llvm::GlobalVariable& variable) {
  llvm::Type* type = variable.getValueType();
  if (variable.hasInitializer())
    type = with_short_arrays(variable.getInitializer())->getType();
  else if (type->isArrayTy() && type->getArrayNumElements() == 0)  // extern int table[];
    type = llvm::ArrayType::get(type->getArrayElementType(), 1);
  if (type == variable.getValueType()) return;

  llvm::GlobalVariable* replacement = stand_in_for(variable, type);
  replacement->takeName(&variable);
  replacement->setLinkage(variable.getLinkage());
  if (variable.hasInitializer())
    replacement->setInitializer(with_short_arrays(variable.getInitializer()));
  variable.eraseFromParent();
}

// Adds the copies that read from `address`. False if it has any other use.
bool find_copies_from(llvm::Constant& address, std::vector<llvm::MemCpyInst*>& copies) {
  return llvm::all_of(address.uses(), [&](llvm::Use& use) {
    if (auto* cast = dyn_cast<llvm::ConstantExpr>(use.getUser()))
      return cast->stripPointerCasts() == address.stripPointerCasts() &&
             find_copies_from(*cast, copies);
    auto* copy = dyn_cast<llvm::MemCpyInst>(use.getUser());
    if (copy == nullptr || &use != &copy->getRawSourceUse()) return false;
    copies.push_back(copy);
    return true;
  });
}

// Where only part of an initialiser is constant, as in {{1, 2, 3, 4, 5}, n}, Clang copies that part
// from a variable in the private space. SPIR-V has such variables only inside functions.
void move_to_constant_space(llvm::GlobalVariable& variable) {
  std::vector<llvm::MemCpyInst*> copies;
  if (variable.getAddressSpace() != private_space || !variable.hasLocalLinkage() ||
      !find_copies_from(variable, copies))
    return;
  auto* moved = new llvm::GlobalVariable(*variable.getParent(), variable.getValueType(), true,
                                         variable.getLinkage(), variable.getInitializer(), "",
                                         &variable, variable.getThreadLocalMode(), constant_space);
  moved->setAlignment(variable.getAlign());
  moved->takeName(&variable);
  for (llvm::MemCpyInst* copy : copies) {
    llvm::IRBuilder<>(copy).CreateMemCpy(copy->getRawDest(), copy->getDestAlign(), moved,
                                         copy->getSourceAlign(), copy->getLength(),
                                         copy->isVolatile());
    copy->eraseFromParent();
  }
  variable.removeDeadConstantUsers();
  variable.eraseFromParent();
}

// A variable's one operand is its initialiser.
bool leads_to(const llvm::Constant& from, const llvm::GlobalVariable& variable,
              llvm::SmallPtrSetImpl<const llvm::Value*>& seen) {
  return llvm::any_of(from.operand_values(), [&](const llvm::Value* operand) {
    return operand == &variable ||
           (!llvm::isa<llvm::ConstantData>(operand) && seen.insert(operand).second &&
            leads_to(*llvm::cast<llvm::Constant>(operand), variable, seen));
  });
}

// No two modules that link together define the same symbols.
std::string module_identity(const llvm::Module& module) {
  std::string names;
  for (const llvm::GlobalValue& symbol : module.global_values())
    if (!symbol.isDeclaration()) names += symbol.getName().str() + ' ';
  return util::to_hex(util::hash(util::bytes_of(names)));
}

void break_cycle(llvm::GlobalVariable& variable) {
  llvm::SmallPtrSet<const llvm::Value*, 16> seen;
  if (!leads_to(variable, variable, seen)) return;
  if (variable.hasLocalLinkage()) {
    variable.setName(variable.getName() + "." + module_identity(*variable.getParent()));
    variable.setLinkage(llvm::GlobalValue::ExternalLinkage);
  }
  stand_in_for(variable, variable.getValueType())->setName(own_import_prefix + variable.getName());
}

// The attributes `annotate` and `used` mean nothing here.
void drop_annotations(llvm::Module& module) {
  for (const char* name : {"llvm.global.annotations", "llvm.used", "llvm.compiler.used"})
    if (llvm::GlobalVariable* list = module.getNamedGlobal(name)) list->eraseFromParent();
  for (llvm::Function& function : module) {
    if (function.getIntrinsicID() != llvm::Intrinsic::var_annotation &&
        function.getIntrinsicID() != llvm::Intrinsic::ptr_annotation)
      continue;
    while (!function.use_empty()) {
      auto* call = llvm::cast<llvm::CallInst>(function.user_back());
      if (!call->use_empty()) call->replaceAllUsesWith(call->getArgOperand(0));
      call->eraseFromParent();
    }
  }
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(module.globals())) {
    variable.removeDeadConstantUsers();
    if (variable.getSection() == "llvm.metadata" && variable.use_empty())
      variable.eraseFromParent();
  }
}

}  // namespace

void drop_unused_functions(llvm::Module& module) {
  for (bool dropped = true; dropped;) {
    dropped = false;
    // Callers tend to come after their callees.
    for (llvm::Function& function : llvm::make_early_inc_range(llvm::reverse(module))) {
      if (is_kernel(function) || !function.use_empty()) continue;
      function.eraseFromParent();
      dropped = true;
    }
  }
}

void repair_symbols(llvm::Module& module) {
  drop_annotations(module);
  module.getContext().setDiscardValueNames(false);
  const llvm::SmallVector<llvm::Function*> functions(llvm::make_pointer_range(module));
  for (llvm::Function* function : functions)
    if (!function->isDeclaration()) repair_function(*function);
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(module.globals()))
    move_to_constant_space(variable);
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(module.globals()))
    repair_variable_type(variable);
  for (llvm::GlobalVariable& variable : module.globals()) break_cycle(variable);
}

}  // namespace indium::compiler
