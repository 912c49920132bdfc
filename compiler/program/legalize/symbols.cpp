// Functions and variables as a whole.
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/program/legalize/steps.hpp"
#include "nir-lite/abi/symbols.hpp"
#include "util/file.hpp"
#include "util/hash.hpp"

namespace indium::compiler {
namespace {

using llvm::dyn_cast;

// An instruction has at most 65,535 words, one for each element of a constant.
constexpr unsigned max_elements = 32768;

// For clGetKernelArgInfo.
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
    function.setLinkage(llvm::Function::InternalLinkage);
}

// The translator takes any call of a mangled name like dot or convert_it for a built-in. So the
// program's own overloads get other names, and only other modules call them by the first.
void hide_overload(llvm::Function& function) {
  const std::string name = function.getName().str();
  if (!name.starts_with("_Z")) return;
  function.setName(llvm::Twine(abi::overload_prefix) + name);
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

void legalize_function(llvm::Function& function) {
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

bool holds_pointer(const llvm::Type* type) {
  return type->isPointerTy() || llvm::any_of(type->subtypes(), holds_pointer);
}

// The same bytes, with a number for each pointer.
llvm::Constant* with_numbers(llvm::Constant* constant) {
  llvm::Type* type = constant->getType();
  if (type->isPointerTy())
    return llvm::ConstantExpr::getPtrToInt(constant, llvm::Type::getInt64Ty(type->getContext()));
  if (!holds_pointer(type) || constant->getAggregateElement(0U) == nullptr) return constant;
  if (type->isArrayTy() && constant->isNullValue())
    return llvm::Constant::getNullValue(llvm::ArrayType::get(
        with_numbers(constant->getAggregateElement(0U))->getType(), type->getArrayNumElements()));
  std::vector<llvm::Constant*> elements;
  for (unsigned i = 0; llvm::Constant* element = constant->getAggregateElement(i); ++i)
    elements.push_back(with_numbers(element));
  if (const auto* record = dyn_cast<llvm::StructType>(type))
    return llvm::ConstantStruct::getAnon(elements, record->isPacked());
  return llvm::ConstantArray::get(llvm::ArrayType::get(elements[0]->getType(), elements.size()),
                                  elements);
}

// With opaque pointers, the translator can disagree with itself on the type of a member.
llvm::Constant* without_nested_pointers(llvm::Constant* constant) {
  const bool is_at_risk = LLVM_VERSION_MAJOR >= 17 && constant->getType()->isAggregateType();
  return is_at_risk ? with_numbers(constant) : constant;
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

void legalize_initializer(llvm::GlobalVariable& variable) {
  if (!variable.hasInitializer() || variable.hasAppendingLinkage()) return;
  const auto legalized = [&] {
    return with_short_arrays(without_nested_pointers(variable.getInitializer()));
  };
  llvm::Type* type = legalized()->getType();
  if (type == variable.getValueType()) return;

  llvm::GlobalVariable* replacement = stand_in_for(variable, type);
  replacement->takeName(&variable);
  replacement->setLinkage(variable.getLinkage());
  replacement->setInitializer(legalized());
  variable.eraseFromParent();
}

// Adds the uses of `address` by loads, stores and copies. False if it has any other.
bool find_accesses(llvm::Constant& address, std::vector<llvm::Use*>& accesses) {
  return llvm::all_of(address.uses(), [&](llvm::Use& use) {
    llvm::User* user = use.getUser();
    if (auto* cast = dyn_cast<llvm::ConstantExpr>(user))
      return cast->stripPointerCasts() == address.stripPointerCasts() &&
             find_accesses(*cast, accesses);
    accesses.push_back(&use);
    if (const auto* copy = dyn_cast<llvm::MemCpyInst>(user))
      return &use == &copy->getRawSourceUse();
    return llvm::isa<llvm::LoadInst>(user) ||
           (llvm::isa<llvm::StoreInst>(user) &&
            use.getOperandNo() == llvm::StoreInst::getPointerOperandIndex());
  });
}

void redirect(llvm::Use& access, llvm::GlobalVariable& to) {
  auto& user = llvm::cast<llvm::Instruction>(*access.getUser());
  llvm::IRBuilder<> builder(&user);
  if (const auto* copy = dyn_cast<llvm::MemCpyInst>(&user))
    return replace(
        user, builder.CreateMemCpy(copy->getRawDest(), copy->getDestAlign(), &to,
                                   copy->getSourceAlign(), copy->getLength(), copy->isVolatile()));
  access.set(
      builder.CreateBitCast(&to, pointer_to(llvm::getLoadStoreType(&user), to.getAddressSpace())));
}

// SPIR-V has private variables only inside functions. Clang makes others for the constant part of
// an initialiser, as in {{1, 2, 3, 4, 5}, n}, and to note that a static variable has been
// constructed.
void move_out_of_private_space(llvm::GlobalVariable& variable) {
  std::vector<llvm::Use*> accesses;
  if (variable.getAddressSpace() != private_space || variable.isDeclaration() ||
      variable.hasAppendingLinkage() || variable.getSection() == "llvm.metadata" ||
      !find_accesses(variable, accesses))
    return;
  auto* moved = new llvm::GlobalVariable(
      *variable.getParent(), variable.getValueType(), variable.isConstant(), variable.getLinkage(),
      variable.getInitializer(), "", &variable, variable.getThreadLocalMode(),
      variable.isConstant() ? constant_space : global_space);
  moved->setAlignment(variable.getAlign());
  moved->takeName(&variable);
  for (llvm::Use* access : accesses) redirect(*access, *moved);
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
}

// As C++ names it.
void unmangle_printf(llvm::Module& module) {
  llvm::Function* mangled = module.getFunction("_Z6printfPU3AS2Kcz");
  if (mangled == nullptr || !mangled->isDeclaration()) return;
  llvm::Function* plain = module.getFunction("printf");
  if (plain == nullptr) return mangled->setName("printf");
  mangled->replaceAllUsesWith(llvm::ConstantExpr::getPointerCast(plain, mangled->getType()));
  mangled->eraseFromParent();
}

}  // namespace

void resolve_aliases(llvm::Module& module) {
  for (llvm::GlobalAlias& alias : llvm::make_early_inc_range(module.aliases())) {
    alias.replaceAllUsesWith(alias.getAliasee());
    alias.eraseFromParent();
  }
  // Nothing would run a resolver, so these are never defined.
  for (llvm::GlobalIFunc& indirect : llvm::make_early_inc_range(module.ifuncs())) {
    llvm::Function* declaration =
        llvm::Function::Create(llvm::cast<llvm::FunctionType>(indirect.getValueType()),
                               llvm::Function::ExternalLinkage, "", module);
    declaration->takeName(&indirect);
    indirect.replaceAllUsesWith(declaration);
    indirect.eraseFromParent();
  }
}

void drop_unused_functions(llvm::Module& module) {
  for (bool dropped = true; dropped;) {
    dropped = false;
    // Callers tend to come after their callees.
    for (llvm::Function& function : llvm::make_early_inc_range(llvm::reverse(module))) {
      function.removeDeadConstantUsers();
      if (is_kernel(function) || !function.use_empty()) continue;
      function.eraseFromParent();
      dropped = true;
    }
  }
}

void legalize_symbols(llvm::Module& module) {
  drop_annotations(module);
  unmangle_printf(module);
  // Translator 19 takes the built-in functions of a module with this mark for imports.
  if (llvm::NamedMDNode* mark = module.getNamedMetadata("opencl.cxx.version"))
    mark->eraseFromParent();
  // The translator knows only one kind of definition that another may replace.
  for (llvm::GlobalValue& symbol : module.global_values())
    if (!symbol.isDeclaration() && symbol.isWeakForLinker())
      symbol.setLinkage(llvm::GlobalValue::LinkOnceODRLinkage);
  const llvm::SmallVector<llvm::Function*> functions(llvm::make_pointer_range(module));
  for (llvm::Function* function : functions)
    if (!function->isDeclaration()) legalize_function(*function);
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(module.globals()))
    move_out_of_private_space(variable);
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(module.globals()))
    legalize_initializer(variable);
  for (llvm::GlobalVariable& variable : module.globals()) break_cycle(variable);
}

// The strings of annotations, once the calls that named them are gone.
void drop_annotation_strings(llvm::Module& module) {
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(module.globals())) {
    variable.removeDeadConstantUsers();
    if (variable.getSection() == "llvm.metadata" && variable.use_empty())
      variable.eraseFromParent();
  }
}

// SPIR-V has no pointers to functions or labels. Nothing calls or jumps through one by now, so it
// is enough that each differs from the others and from null. A block keeps one that it never uses.
void number_function_addresses(llvm::Module& module) {
  llvm::Type* word = llvm::Type::getInt64Ty(module.getContext());
  uint64_t count = 0;
  const auto next_address = [&](const llvm::Constant& code) {
    return llvm::ConstantExpr::getIntToPtr(llvm::ConstantInt::get(word, ++count), code.getType());
  };
  for (llvm::Function& function : module) {
    for (llvm::BasicBlock& block : function)
      if (llvm::BlockAddress* label = llvm::BlockAddress::lookup(&block)) {
        label->replaceAllUsesWith(next_address(*label));
        label->destroyConstant();
      }
    if (is_kernel(function) || !function.hasAddressTaken()) continue;
    function.replaceUsesWithIf(next_address(function), [](llvm::Use& use) {
      const auto* call = dyn_cast<llvm::CallBase>(use.getUser());
      return call == nullptr || !call->isCallee(&use);
    });
  }
}

}  // namespace indium::compiler
