#include "nir-lite/spirv/output.hpp"

#include <cstring>
#include <utility>

namespace indium::nir::spirv {
namespace {

void append(Words& section, const Words& words) {
  section.insert(section.end(), words.begin(), words.end());
}

void append(Words& section, spv::Op opcode, const Words& operands) {
  const size_t size = operands.size() + 1;
  if (size > UINT16_MAX) throw Error("an instruction is too long for SPIR-V");
  section.push_back(static_cast<uint32_t>(size) << spv::WordCountShift | opcode);
  append(section, operands);
}

Words with_text(Words operands, std::string_view text) {
  const size_t start = operands.size();
  operands.resize(start + text.size() / sizeof(uint32_t) + 1);
  std::memcpy(&operands[start], text.data(), text.size());
  return operands;
}

spv::StorageClass storage_class(Space space) {
  switch (space) {
    case Space::Private: return spv::StorageClassFunction;
    case Space::Global: return spv::StorageClassCrossWorkgroup;
    case Space::Constant: return spv::StorageClassUniformConstant;
    case Space::Local: return spv::StorageClassWorkgroup;
    default: throw Error("cannot write an image or a generic pointer as SPIR-V");
  }
}

}  // namespace

Output::Output(const Dialect& dialect) : dialect_(dialect), library_(new_id()), kernel_(new_id()) {}

void Output::require(spv::Capability capability, const char* extension) {
  require(capability);
  extensions_.insert(extension);
}

Id Output::declare(spv::Op opcode, Id type, const Words& operands) {
  Words key = {opcode, type};
  append(key, operands);
  Id& id = declared_[key];
  if (id == 0) id = declare_new(opcode, type, operands);
  return id;
}

Id Output::declare_new(spv::Op opcode, Id type, const Words& operands) {
  const Id id = new_id();
  Words words = type != 0 ? Words{type, id} : Words{id};
  append(words, operands);
  append(declarations_, opcode, words);
  return id;
}

Id Output::type(Type type) {
  if (type.is_vector()) {
    if (type.lanes > 4) require(spv::CapabilityVector16);
    return declare(spv::OpTypeVector, 0, {this->type(type.element()), type.lanes});
  }
  if (type.is_void()) return declare(spv::OpTypeVoid, 0, {});
  if (type.is_bool()) return declare(spv::OpTypeBool, 0, {});
  if (type.is_pointer()) return pointer_type(type.space, this->type(i8));
  constexpr std::pair<Type, spv::Capability> optional_types[] = {{i8, spv::CapabilityInt8},
                                                                 {i16, spv::CapabilityInt16},
                                                                 {i64, spv::CapabilityInt64},
                                                                 {f16, spv::CapabilityFloat16},
                                                                 {f64, spv::CapabilityFloat64}};
  for (const auto& [optional, capability] : optional_types)
    if (type == optional) require(capability);
  return type.is_float() ? declare(spv::OpTypeFloat, 0, {type.bits})
                         : declare(spv::OpTypeInt, 0, {type.bits, 0});
}

Id Output::pointer_type(Space space, Id pointee) {
  return declare(spv::OpTypePointer, 0, {storage_class(space), pointee});
}

Id Output::byte_array_type(uint64_t size) {
  return declare(spv::OpTypeArray, 0, {type(i8), constant(i64, size)});
}

Id Output::constant(Type scalar, uint64_t bits) {
  const Id type_id = type(scalar);
  if (scalar.is_bool())
    return declare(bits != 0 ? spv::OpConstantTrue : spv::OpConstantFalse, type_id, {});
  if (scalar.is_pointer())
    return bits == 0 ? declare(spv::OpConstantNull, type_id, {})
                     : declare(spv::OpSpecConstantOp, type_id,
                               {spv::OpConvertUToPtr, constant(i64, bits)});
  Words words = {static_cast<uint32_t>(truncate_bits(bits, scalar.bits))};
  if (scalar.bits == 64) words.push_back(static_cast<uint32_t>(bits >> 32));
  return declare(spv::OpConstant, type_id, words);
}

Id Output::builtin_variable(spv::BuiltIn builtin, Type type) {
  Id& id = builtins_[builtin];
  if (id != 0) return id;
  id = module_variable(spv::StorageClassInput, this->type(type));
  decorate(id, spv::DecorationBuiltIn, {builtin});
  return id;
}

Id Output::module_variable(spv::StorageClass storage, Id pointee) {
  const Id pointer = declare(spv::OpTypePointer, 0, {storage, pointee});
  return variables_.emplace_back(declare_new(spv::OpVariable, pointer, {storage}));
}

void Output::decorate(Id target, spv::Decoration decoration, Words values) {
  values.insert(values.begin(), {target, decoration});
  append(decorations_, spv::OpDecorate, values);
}

void Output::decorate_member(Id target, uint32_t member, spv::Decoration decoration, Words values) {
  values.insert(values.begin(), {target, member, decoration});
  append(decorations_, spv::OpMemberDecorate, values);
}

void Output::statement(spv::Op opcode, const Words& operands) { append(code_, opcode, operands); }

Id Output::emit(spv::Op opcode, Id type, Words operands) {
  const Id result = new_id();
  operands.insert(operands.begin(), {type, result});
  statement(opcode, operands);
  return result;
}

Id Output::library_call(uint32_t instruction, Type result, Words operands) {
  operands.insert(operands.begin(), {library_, instruction});
  return emit(spv::OpExtInst, result, std::move(operands));
}

void Output::start_kernel(const Words& parameter_types) {
  Words signature = {type(void_type)};
  append(signature, parameter_types);
  statement(spv::OpFunction, {signature[0], kernel_, spv::FunctionControlMaskNone,
                              declare(spv::OpTypeFunction, 0, signature)});
}

void Output::execution_mode(spv::ExecutionMode mode, Words operands) {
  operands.insert(operands.begin(), {kernel_, mode});
  append(modes_, spv::OpExecutionMode, operands);
}

Words Output::finish(std::string_view kernel_name) {
  Words module = {spv::MagicNumber, dialect_.version, 0, bound_, 0};
  for (const spv::Capability capability : capabilities_)
    append(module, spv::OpCapability, {capability});
  for (const std::string_view extension : extensions_)
    append(module, spv::OpExtension, with_text({}, extension));
  append(module, spv::OpExtInstImport, with_text({library_}, dialect_.library));
  append(module, spv::OpMemoryModel, {dialect_.addressing_model, dialect_.memory_model});
  Words entry = with_text({dialect_.execution_model, kernel_}, kernel_name);
  append(entry, variables_);
  append(module, spv::OpEntryPoint, entry);
  append(module, modes_);
  // Consumers offer the functions of this version.
  if (dialect_.execution_model == spv::ExecutionModelKernel)
    append(module, spv::OpSource, {spv::SourceLanguageOpenCL_C, 200000});
  append(module, spv::OpName, with_text({kernel_}, kernel_name));
  for (const Words* section : {&decorations_, &declarations_, &code_}) append(module, *section);
  append(module, spv::OpFunctionEnd, {});
  return module;
}

}  // namespace indium::nir::spirv
