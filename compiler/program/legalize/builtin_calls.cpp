// Calls of OpenCL C's built-in functions.
#include <llvm/Config/llvm-config.h>

#include <algorithm>

#include "compiler/program/instruction_calls.hpp"
#include "compiler/program/legalize/steps.hpp"
#include "compiler/program/spirv_words.hpp"
#include "util/text.hpp"

namespace indium::compiler {
namespace {

using llvm::dyn_cast;

// The values of OpenCL C's constants.
constexpr uint64_t all_fence_flags = 7;
constexpr uint64_t scope_device = 2;
constexpr uint64_t scope_all_devices = 3;
constexpr uint64_t filter_nearest = 0x10;
constexpr uint64_t filter_linear = 0x20;
enum Order : uint64_t { Acquire = 2, Release = 3, AcquireRelease = 4, Sequential = 5 };

struct Builtin {
  std::string_view name;
  std::string_view parameters;  // Mangled.
};

// From "_Z7barrierj". Empty for a function that is not a built-in.
Builtin builtin_of(const llvm::CallInst& call) {
  const llvm::Function* callee = call.getCalledFunction();
  llvm::StringRef rest = callee != nullptr && callee->isDeclaration() ? callee->getName() : "";
  size_t length = 0;
  if (!rest.consume_front("_Z") || rest.consumeInteger(10, length)) return {};
  return {rest.take_front(length), rest.substr(length)};
}

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

// The translator needs constant flags, orders and scopes. The strongest stands in for any other.
void make_constant(llvm::CallInst& call, unsigned index, uint64_t strongest,
                   std::initializer_list<uint64_t> forbidden = {}) {
  if (index >= call.arg_size()) return;
  llvm::Value* argument = call.getArgOperand(index);
  const auto* constant = dyn_cast<llvm::ConstantInt>(argument);
  if (constant == nullptr || llvm::is_contained(forbidden, constant->getZExtValue()))
    call.setArgOperand(index, llvm::ConstantInt::get(argument->getType(), strongest));
}

void fix_atomic_ordering(llvm::CallInst& call, std::string_view name) {
  unsigned order = 2;
  if (name.starts_with("atomic_compare_exchange")) {
    make_constant(call, 3, Sequential);
    order = 4;
  } else if (name.starts_with("atomic_load") || name.starts_with("atomic_flag")) {
    order = 1;
  }
  // An order that makes no sense is undefined in OpenCL C, but invalid in SPIR-V.
  if (order == 4)
    make_constant(call, order, Sequential, {Release, AcquireRelease});
  else if (name.starts_with("atomic_flag_clear"))
    make_constant(call, order, Sequential, {Acquire, AcquireRelease});
  else
    make_constant(call, order, Sequential);
  make_constant(call, order + 1, scope_all_devices);
}

void fix_ordering(llvm::CallInst& call, std::string_view name) {
  if (is_one_of(name, {"barrier", "work_group_barrier", "sub_group_barrier", "mem_fence",
                       "read_mem_fence", "write_mem_fence"})) {
    make_constant(call, 0, all_fence_flags);
    make_constant(call, 1, scope_all_devices);
  } else if (name == "atomic_work_item_fence") {
    make_constant(call, 0, all_fence_flags);
    make_constant(call, 1, Sequential);
    make_constant(call, 2, scope_all_devices);
  } else if (name.starts_with("atomic_") && name.ends_with("_explicit")) {
    fix_atomic_ordering(call, name);
  }
}

void call_instead(llvm::CallInst& call, const std::string& name,
                  llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  llvm::FunctionCallee callee = call.getModule()->getOrInsertFunction(
      name, llvm::FunctionType::get(call.getType(), types, false));
  llvm::cast<llvm::Function>(callee.getCallee())->setCallingConv(call.getCallingConv());
  llvm::CallInst* replacement = llvm::IRBuilder<>(&call).CreateCall(callee, arguments);
  replacement->setCallingConv(call.getCallingConv());
  replace(call, replacement);
}

// Before SPIR-V 1.5, only a constant names the work-item to broadcast from.
void broadcast_as_shuffle(llvm::CallInst& call, const Builtin& builtin) {
  if (llvm::isa<llvm::ConstantInt>(call.getArgOperand(1))) return;
  call_instead(call, "_Z17sub_group_shuffle" + std::string(builtin.parameters),
               llvm::SmallVector<llvm::Value*>(call.args()));
}

// With opaque pointers, which are used from LLVM 17 on, the format would point to an array, where
// SPIR-V wants a character.
void point_to_first_character(llvm::CallInst& call) {
  if (LLVM_VERSION_MAJOR < 17) return;
  llvm::IRBuilder<> builder(&call);
  call.setArgOperand(0, builder.Insert(llvm::GetElementPtrInst::CreateInBounds(
                            builder.getInt8Ty(), call.getArgOperand(0), builder.getInt64(0))));
}

// The translator names its overloads of printf by their parameters, and confuses unusual ones. No
// conversion takes more than 64 bits.
void simplify_printed_values(llvm::CallInst& call) {
  llvm::IRBuilder<> builder(&call);
  for (llvm::Use& value : llvm::drop_begin(call.args())) {
    const llvm::Type* type = value->getType();
    if (type->isPointerTy())
      value.set(builder.CreateBitCast(
          value, pointer_to(builder.getInt8Ty(), type->getPointerAddressSpace())));
    else if (type->isIntegerTy() && !is_usual_width(type->getIntegerBitWidth()))
      value.set(
          builder.CreateIntCast(value, builder.getInt64Ty(),
                                call.paramHasAttr(value.getOperandNo(), llvm::Attribute::SExt)));
  }
}

// SPIR-V compares and exchanges integers only.
void exchange_as_integer(llvm::CallInst& call, const Builtin& builtin) {
  llvm::Type* type = call.getArgOperand(2)->getType();
  if (!type->isFloatTy() && !type->isDoubleTy()) return;
  llvm::IRBuilder<> builder(&call);
  llvm::Type* integer = builder.getIntNTy(type->getScalarSizeInBits());
  llvm::SmallVector<llvm::Value*> arguments(call.args());
  for (llvm::Value*& pointer : llvm::MutableArrayRef<llvm::Value*>(arguments).take_front(2))
    pointer = builder.CreateBitCast(
        pointer, pointer_to(integer, pointer->getType()->getPointerAddressSpace()));
  arguments[2] = builder.CreateBitCast(arguments[2], integer);

  // Before the orders, no letter but the type's own is an f or a d.
  std::string name = call.getCalledFunction()->getName().str();
  const auto parameters = name.end() - std::ssize(builtin.parameters);
  const auto orders =
      parameters + std::ssize(builtin.parameters.substr(0, builtin.parameters.find("12memory")));
  std::replace(parameters, orders, 'f', 'i');
  std::replace(parameters, orders, 'd', 'l');

  call_instead(call, name, arguments);
}

// Translator 15 ends the process on these.
void update_half(llvm::CallInst& call, std::string_view name) {
  // By the numbers of OpenCL C's memory_scope and memory_order.
  constexpr spv::Scope scopes[] = {spv::ScopeInvocation, spv::ScopeWorkgroup, spv::ScopeDevice,
                                   spv::ScopeCrossDevice, spv::ScopeSubgroup};
  constexpr uint32_t orders[] = {0,
                                 0,
                                 spv::MemorySemanticsAcquireMask,
                                 spv::MemorySemanticsReleaseMask,
                                 spv::MemorySemanticsAcquireReleaseMask,
                                 spv::MemorySemanticsSequentiallyConsistentMask};
  llvm::IRBuilder<> builder(&call);
  const auto translated = [&](unsigned index, uint64_t usual, const auto& table) {
    const uint64_t given =
        index < call.arg_size()
            ? llvm::cast<llvm::ConstantInt>(call.getArgOperand(index))->getZExtValue()
            : usual;
    return builder.getInt32(table[given < std::size(table) ? given : usual]);
  };
  const spv::Op opcode = name.starts_with("atomic_fetch_min")   ? spv::OpAtomicFMinEXT
                         : name.starts_with("atomic_fetch_max") ? spv::OpAtomicFMaxEXT
                                                                : spv::OpAtomicFAddEXT;
  llvm::Value* pointer = call.getArgOperand(0);
  llvm::Value* operand = call.getArgOperand(1);
  if (name.starts_with("atomic_fetch_sub")) operand = builder.CreateFNeg(operand);
  call_instead(
      call,
      util::concat(instruction_prefix, static_cast<int>(opcode), '.',
                   pointer->getType()->getPointerAddressSpace()),
      {pointer, translated(3, scope_device, scopes), translated(2, Sequential, orders), operand});
}

// OpenCL C answers for any dimension, while SPIR-V indexes a vector of three.
void guard_dimension(llvm::CallInst& call, uint64_t default_answer) {
  llvm::Value* dimension = call.getArgOperand(0);
  if (auto* constant = dyn_cast<llvm::ConstantInt>(dimension); constant && !constant->uge(3))
    return;
  llvm::IRBuilder<> builder(&call);
  llvm::Value* exists = builder.CreateICmpULT(dimension, builder.getInt32(3));
  llvm::Value* safe_dimension = builder.CreateSelect(exists, dimension, builder.getInt32(0));
  auto* query = llvm::cast<llvm::CallInst>(builder.Insert(call.clone()));
  query->setArgOperand(0, safe_dimension);
  replace(call, builder.CreateSelect(exists, query,
                                     llvm::ConstantInt::get(call.getType(), default_answer)));
}

// Without a filter mode, the translator writes an invalid one.
void choose_filter(llvm::CallInst& call) {
  const auto* bits = dyn_cast<llvm::ConstantInt>(call.getArgOperand(0));
  if (bits != nullptr && (bits->getZExtValue() & (filter_nearest | filter_linear)) == 0)
    call.setArgOperand(
        0, llvm::ConstantInt::get(bits->getType(), bits->getZExtValue() | filter_nearest));
}

// Translator 15.0.0 removes a conversion to the same type and then reads its freed memory, so it
// must find none. Only a saturating change of sign does anything.
bool is_idle_conversion(const llvm::CallInst& call, const Builtin& builtin) {
  if (!builtin.name.starts_with("convert_") || call.arg_size() != 1 ||
      call.getType() != call.getArgOperand(0)->getType())
    return false;
  if (!call.getType()->isIntOrIntVectorTy() || builtin.name.find("_sat") == builtin.name.npos)
    return true;
  const bool from_unsigned =
      std::string_view("htjm").find(builtin.parameters.back()) != std::string_view::npos;
  return from_unsigned == builtin.name.starts_with("convert_u");
}

void legalize_call(llvm::CallInst& call) {
  const llvm::StringRef symbol = call.getCalledOperand()->getName();
  if (symbol == "__translate_sampler_initializer") choose_filter(call);
  if (calls_printf(call)) {
    point_to_first_character(call);
    simplify_printed_values(call);
  }
  const Builtin builtin = builtin_of(call);
  const std::string_view name = builtin.name;
  fix_ordering(call, name);
  if (LLVM_VERSION_MAJOR < 22 && is_idle_conversion(call, builtin))
    replace(call, call.getArgOperand(0));
  else if (name.starts_with("atomic_compare_exchange") && call.arg_size() >= 3)
    exchange_as_integer(call, builtin);
  else if (name.starts_with("atomic_fetch_") && call.getType()->isHalfTy() && call.arg_size() >= 2)
    update_half(call, name);
  else if (name == "sub_group_non_uniform_broadcast")
    broadcast_as_shuffle(call, builtin);
  else if (is_one_of(name, {"get_global_id", "get_local_id", "get_group_id", "get_global_offset"}))
    guard_dimension(call, 0);
  else if (is_one_of(name, {"get_global_size", "get_local_size", "get_enqueued_local_size",
                            "get_num_groups"}))
    guard_dimension(call, 1);
}

}  // namespace

void legalize_builtin_calls(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function)))
    if (auto* call = dyn_cast<llvm::CallInst>(&instruction)) legalize_call(*call);
}

}  // namespace indium::compiler
