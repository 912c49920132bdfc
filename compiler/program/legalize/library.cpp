// The functions of the C library that Clang calls for built-ins such as __builtin_tanf.
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include "compiler/program/legalize/steps.hpp"

namespace indium::compiler {
namespace {

using Builder = llvm::IRBuilder<>;
using Arguments = llvm::ArrayRef<llvm::Value*>;

// Its parameters are `f` for the float type, `i` for an integer and `p` for a pointer.
struct MathFunction {
  const char* names;
  const char* parameters;
};

constexpr MathFunction math_functions[] = {
    {"acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs floor "
     "ilogb lgamma log log10 log1p log2 logb rint round sin sinh sqrt tan tanh tgamma trunc",
     "f"},
    {"atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder", "ff"},
    {"fma", "fff"},
    {"ldexp pown", "fi"},
    {"frexp modf", "fp"},
    {"remquo", "ffp"},
};

const MathFunction* find_math(llvm::StringRef name) {
  for (const MathFunction& row : math_functions)
    if (llvm::is_contained(llvm::split(row.names, ' '), name)) return &row;
  return nullptr;
}

// Overloads need distinct names, which the translator may demangle.
std::string mangled(const llvm::Type* type) {
  if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type))
    return "Dv" + std::to_string(vector->getNumElements()) + '_' +
           mangled(vector->getElementType());
  if (type->isPointerTy()) return "PU3AS" + std::to_string(type->getPointerAddressSpace()) + 'v';
  if (type->isFloatingPointTy()) return type->isHalfTy() ? "Dh" : type->isFloatTy() ? "f" : "d";
  return {"csil"[llvm::Log2_32(type->getIntegerBitWidth() / 8)]};
}

std::string parameter_letters(const llvm::Function& function) {
  std::string letters;
  for (const llvm::Type* type : function.getFunctionType()->params())
    letters += type->isFloatingPointTy() ? 'f'
               : type->isPointerTy()     ? 'p'
               : type->isIntegerTy(32)   ? 'i'
               : type->isIntegerTy(64)   ? 'l'
                                         : '?';
  return letters;
}

llvm::Value* byte_at(Builder& b, llvm::Value* pointer, llvm::Value* index) {
  llvm::Type* byte = b.getInt8Ty();
  pointer =
      b.CreateBitCast(pointer, pointer_to(byte, pointer->getType()->getPointerAddressSpace()));
  return b.CreateZExt(b.CreateLoad(byte, b.CreateGEP(byte, pointer, index)), b.getInt32Ty());
}

// memcmp, or with `ends_at_zero` strncmp.
llvm::Value* compare_bytes(Builder& b, Arguments pointers, llvm::Value* count, bool ends_at_zero) {
  llvm::Value* difference = b.CreateAlloca(b.getInt32Ty());
  b.CreateStore(b.getInt32(0), difference);
  emit_loop(b, count, [&](llvm::Value* index) {
    llvm::Value* left = byte_at(b, pointers[0], index);
    llvm::Value* found = b.CreateSub(left, byte_at(b, pointers[1], index));
    b.CreateStore(found, difference);
    return b.CreateOr(b.CreateIsNotNull(found), b.CreateAnd(b.CreateIsNull(left), ends_at_zero));
  });
  return b.CreateLoad(b.getInt32Ty(), difference);
}

llvm::Value* find_byte(Builder& b, llvm::Value* pointer, llvm::Value* byte, llvm::Value* count) {
  return emit_loop(b, count, [&](llvm::Value* index) {
    return b.CreateICmpEQ(byte_at(b, pointer, index), b.CreateAnd(byte, UINT8_MAX));
  });
}

// It stays weak, so that a function of this name in another module wins.
void define(llvm::Function& function, llvm::function_ref<llvm::Value*(Builder&, Arguments)> body) {
  function.setLinkage(llvm::Function::LinkOnceODRLinkage);
  Builder b(llvm::BasicBlock::Create(function.getContext(), "", &function));
  llvm::ReturnInst* exit = b.CreateRet(llvm::UndefValue::get(function.getReturnType()));
  b.SetInsertPoint(exit);
  exit->setOperand(
      0, body(b, llvm::SmallVector<llvm::Value*>(llvm::make_pointer_range(function.args()))));
}

void define_math(llvm::Function& function) {
  llvm::StringRef name = opencl_math_name(function.getName());
  if (name.empty() && (function.getName().back() == 'f' || function.getName().back() == 'l'))
    name = opencl_math_name(function.getName().drop_back());
  llvm::Type* result = function.getReturnType();
  if (name.empty() || parameter_letters(function) != find_math(name)->parameters ||
      (name == "ilogb" ? !result->isIntegerTy(32) : result != function.getArg(0)->getType()))
    return;
  define(function, [&](Builder& b, Arguments in) { return call_opencl_std(b, name, result, in); });
}

// C leaves the meaning of the string to the implementation.
void define_nan(llvm::Function& function) {
  if (llvm::is_contained(llvm::split("nan nanf nanl", ' '), function.getName()) &&
      function.getReturnType()->isFloatingPointTy())
    define(function,
           [&](Builder&, Arguments) { return llvm::ConstantFP::getNaN(function.getReturnType()); });
}

// Clang declares a function once, and calls it with pointers to each address space that it meets.
void declare_each_signature(llvm::Module& module) {
  const auto takes_bytes = [](const llvm::Value& function) {
    return llvm::is_contained(llvm::split("memcmp bcmp strncmp strcmp strlen", ' '),
                              function.getName());
  };
  if (llvm::none_of(module, takes_bytes)) return;
  for (llvm::Function& caller : module)
    for (llvm::Instruction& instruction : llvm::instructions(caller)) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (call == nullptr || call->getCalledFunction() != nullptr) continue;
      const auto* first =
          llvm::dyn_cast<llvm::Function>(call->getCalledOperand()->stripPointerCasts());
      if (first == nullptr || !first->isDeclaration() || !takes_bytes(*first)) continue;
      std::string name = first->getName().str() + '.';
      for (const llvm::Value* argument : call->args())
        if (argument->getType()->isPointerTy()) name += mangled(argument->getType());
      llvm::FunctionCallee own = module.getOrInsertFunction(name, call->getFunctionType());
      if (auto* function = llvm::dyn_cast<llvm::Function>(own.getCallee()))
        function->setCallingConv(first->getCallingConv());
      call->setCalledFunction(own);
    }
}

void define_bytes(llvm::Function& function) {
  const auto is = [&](llvm::StringRef name, llvm::StringRef parameters, unsigned result_bits) {
    return function.getName().split('.').first == name &&
           parameter_letters(function) == parameters &&
           (result_bits != 0 ? function.getReturnType()->isIntegerTy(result_bits)
                             : function.getReturnType() == function.getArg(0)->getType());
  };
  if (is("memcmp", "ppl", 32) || is("bcmp", "ppl", 32))
    define(function, [](Builder& b, Arguments in) { return compare_bytes(b, in, in[2], false); });
  else if (is("strncmp", "ppl", 32))
    define(function, [](Builder& b, Arguments in) { return compare_bytes(b, in, in[2], true); });
  else if (is("strcmp", "pp", 32))
    define(function, [](Builder& b, Arguments in) {
      return compare_bytes(b, in, b.getInt64(UINT64_MAX), true);
    });
  else if (is("strlen", "p", 64))
    define(function, [](Builder& b, Arguments in) {
      return find_byte(b, in[0], b.getInt32(0), b.getInt64(UINT64_MAX));
    });
  else if (is("memchr", "pil", 0))
    define(function, [](Builder& b, Arguments in) {
      llvm::Value* index = find_byte(b, in[0], in[1], in[2]);
      llvm::Value* found = b.CreateIntToPtr(
          b.CreateAdd(b.CreatePtrToInt(in[0], index->getType()), index), in[0]->getType());
      return b.CreateSelect(b.CreateICmpULT(index, in[2]), found,
                            llvm::Constant::getNullValue(in[0]->getType()));
    });
}

}  // namespace

llvm::StringRef opencl_math_name(llvm::StringRef name) {
  name = llvm::StringSwitch<llvm::StringRef>(name)
             .Case("nearbyint", "rint")
             .Case("roundeven", "rint")
             .Case("maxnum", "fmax")
             .Case("maximumnum", "fmax")
             .Case("minnum", "fmin")
             .Case("minimumnum", "fmin")
             .Case("scalbn", "ldexp")
             .Case("powi", "pown")
             .Default(name);
  return find_math(name) != nullptr ? name : "";
}

llvm::Value* call_opencl_std(Builder& builder, llvm::StringRef name, llvm::Type* result,
                             Arguments arguments) {
  const std::string stem = "__spirv_ocl_" + name.str();
  std::string symbol = "_Z" + std::to_string(stem.size()) + stem;
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) {
    types.push_back(argument->getType());
    symbol += mangled(argument->getType());
  }
  llvm::FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      symbol, llvm::FunctionType::get(result, types, false));
  llvm::cast<llvm::Function>(callee.getCallee())->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  llvm::CallInst* call = builder.CreateCall(callee, arguments);
  call->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  return call;
}

void define_library_functions(llvm::Module& module) {
  declare_each_signature(module);
  for (llvm::Function& function : module) {
    if (!function.isDeclaration() || function.arg_empty() || function.isVarArg()) continue;
    define_math(function);
    define_nan(function);
    define_bytes(function);
  }
}

}  // namespace indium::compiler
