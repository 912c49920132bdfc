// The translator refuses an array of length 0, which is the type of a flexible member and of
// `extern int table[]`. LLVM's types cannot be edited, so all that contain one are replaced.
#include <llvm/Transforms/Utils/ValueMapper.h>

#include "compiler/program/legalize/steps.hpp"

namespace indium::compiler {
namespace {

using llvm::dyn_cast;
using llvm::Type;

class EmptyArraySearch {
 public:
  bool finds(Type* type) {
    if (!seen_.insert(type).second) return false;
    return (type->isArrayTy() && type->getArrayNumElements() == 0) ||
           llvm::any_of(type->subtypes(), [&](Type* part) { return finds(part); });
  }

  bool finds(const llvm::Value& value) {
    if (finds(value.getType())) return true;
    if (const auto* symbol = dyn_cast<llvm::GlobalValue>(&value);
        symbol && finds(symbol->getValueType()))
      return true;
    if (const auto* address = dyn_cast<llvm::GEPOperator>(&value);
        address && finds(address->getSourceElementType()))
      return true;
    if (const auto* variable = dyn_cast<llvm::AllocaInst>(&value);
        variable && finds(variable->getAllocatedType()))
      return true;
    if (const auto* argument = dyn_cast<llvm::Argument>(&value))
      return argument->hasPointeeInMemoryValueAttr() &&
             finds(argument->getPointeeInMemoryValueType());
    const auto* user = dyn_cast<llvm::User>(&value);
    return user != nullptr && llvm::any_of(user->operand_values(), [&](const llvm::Value* operand) {
             return llvm::isa<llvm::Constant>(operand) && seen_.insert(operand).second &&
                    finds(*operand);
           });
  }

 private:
  llvm::SmallPtrSet<const void*, 32> seen_;
};

bool has_empty_array(const llvm::Module& module) {
  EmptyArraySearch search;
  const auto finds = [&](const llvm::Value& value) { return search.finds(value); };
  return llvm::any_of(module.global_values(), finds) ||
         llvm::any_of(module, [&](const llvm::Function& function) {
           return llvm::any_of(function.args(), finds) ||
                  llvm::any_of(llvm::instructions(function), finds);
         });
}

class Disguise final : public llvm::ValueMapTypeRemapper {
 public:
  Type* remapType(Type* type) override {
    if (Type* known = types_.lookup(type)) return known;
    Type* result = EmptyArraySearch().finds(type) ? rebuild(type) : type;
    // ValueMapper may ask about a type that it has already been given.
    types_[result] = result;
    return types_[type] = result;
  }

 private:
  Type* rebuild(Type* type) {
    auto* record = dyn_cast<llvm::StructType>(type);
    llvm::StructType* named = nullptr;
    // It may point to itself.
    if (record != nullptr && !record->isLiteral())
      types_[type] = named = llvm::StructType::create(type->getContext(), record->getName());
    llvm::SmallVector<Type*> parts;
    for (Type* part : type->subtypes()) parts.push_back(remapType(part));

    if (named != nullptr) {
      named->setBody(parts, record->isPacked());
      return named;
    }
    if (record != nullptr)
      return llvm::StructType::get(type->getContext(), parts, record->isPacked());
    if (type->isPointerTy()) return pointer_to(parts[0], type->getPointerAddressSpace());
    if (type->isFunctionTy())
      return llvm::FunctionType::get(parts[0], llvm::ArrayRef<Type*>(parts).drop_front(),
                                     type->isFunctionVarArg());
    const uint64_t length = type->getArrayNumElements();
    return llvm::ArrayType::get(parts[0], length != 0 ? length : empty_array_length);
  }

  llvm::DenseMap<Type*, Type*> types_;
};

llvm::GlobalValue* with_type(llvm::GlobalVariable& variable, Type* type) {
  auto* created = new llvm::GlobalVariable(
      *variable.getParent(), type, variable.isConstant(), variable.getLinkage(), nullptr, "",
      &variable, variable.getThreadLocalMode(), variable.getAddressSpace());
  created->copyAttributesFrom(&variable);
  return created;
}

llvm::GlobalValue* with_type(llvm::Function& function, Type* type) {
  auto* created = llvm::Function::Create(llvm::cast<llvm::FunctionType>(type),
                                         function.getLinkage(), "", function.getParent());
  created->copyAttributesFrom(&function);
  created->copyMetadata(&function, 0);
  if (function.isDeclaration()) return created;
  created->stealArgumentListFrom(function);
  while (!function.empty()) {
    llvm::BasicBlock& block = function.front();
    block.removeFromParent();
    block.insertInto(created);
  }
  return created;
}

void disguise_attributes(llvm::Function& function, Disguise& disguise) {
  for (const auto kind : {llvm::Attribute::ByVal, llvm::Attribute::StructRet})
    for (llvm::Argument& argument : function.args())
      if (argument.hasAttribute(kind))
        argument.addAttr(
            llvm::Attribute::get(function.getContext(), kind,
                                 disguise.remapType(argument.getAttribute(kind).getValueAsType())));
}

}  // namespace

void disguise_empty_arrays(llvm::Module& module) {
  if (!has_empty_array(module)) return;
  Disguise disguise;
  llvm::ValueToValueMapTy values;
  llvm::ValueMapper mapper(
      values, llvm::RF_IgnoreMissingLocals | llvm::RF_ReuseAndMutateDistinctMDs, &disguise);
  const llvm::SmallVector<llvm::GlobalVariable*> variables(
      llvm::make_pointer_range(module.globals()));
  std::vector<llvm::GlobalValue*> replaced;
  const auto retype = [&](auto& symbol) {
    Type* type = disguise.remapType(symbol.getValueType());
    if (type == symbol.getValueType()) return;
    llvm::GlobalValue* created = with_type(symbol, type);
    created->takeName(&symbol);
    values[&symbol] = created;
    replaced.push_back(&symbol);
  };
  for (llvm::GlobalVariable* variable : variables) retype(*variable);
  for (llvm::Function& function : module) retype(function);

  for (llvm::GlobalVariable* variable : variables)
    if (variable->hasInitializer())
      llvm::cast<llvm::GlobalVariable>(mapper.mapValue(*variable))
          ->setInitializer(mapper.mapConstant(*variable->getInitializer()));
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) mapper.remapFunction(function);
    disguise_attributes(function, disguise);
  }
  values.clear();
  for (llvm::GlobalValue* symbol : replaced) {
    symbol->replaceAllUsesWith(llvm::UndefValue::get(symbol->getType()));
    symbol->eraseFromParent();
  }
}

}  // namespace indium::compiler
