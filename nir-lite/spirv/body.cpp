#include "nir-lite/spirv/body.hpp"

#include <utility>

#include "nir-lite/ir/validate.hpp"
#include "nir-lite/spirv/builtin_variables.hpp"
#include "nir-lite/spirv/constants.hpp"
#include "nir-lite/spirv/limbs.hpp"
#include "nir-lite/spirv/names.hpp"
#include "nir-lite/spirv/source_facts.hpp"

namespace indium::nir::spirv {
namespace {

// The first takes some instructions from the others. After it, the commonest come first.
constexpr Value* (*families[])(Body&, const Instruction&) = {
    read_odd_integer, read_memory,          read_conversion, read_arithmetic,
    read_comparison,  read_composite,       read_extended,   read_synchronization,
    read_group,       read_intel_sub_group, read_image,      read_pipe};

void check_decorations(const Decorations& decorations, spv::Op opcode) {
  decorations.require_known();
  const bool converts = opcode >= spv::OpConvertFToU && opcode <= spv::OpFConvert;
  if (!converts && decorations.rounding.value_or(Rounding::NearestEven) != Rounding::NearestEven)
    unsupported("the decoration FPRoundingMode on ", named(Kind::Instruction, opcode));
}

Value* translate(Body& body, const Instruction& in) {
  check_decorations(body.source.decorations(in.result), in.opcode);
  for (const auto family : families) {
    Value* value = family(body, in);
    if (value == nullptr) continue;
    if (in.type == 0) return value;
    const TypeInfo& type = body.result_type(in);
    // Debug information has no result, whatever type it names.
    if (value->type.is_void() && in.opcode == spv::OpExtInst) return value;
    if (type.is_aggregate() ? !value->type.is_pointer() : value->type != type.value)
      malformed("ID ", in.result, " has a wrong type");
    return value;
  }
  unsupported(named(Kind::Instruction, in.opcode));
}

// The translator writes memset as a copy from a constant.
bool is_all_zeros(const Value* pointer) {
  const Global* global = pointer->global;
  return global != nullptr && global->space == Space::Constant && global->refusal.empty() &&
         global->linkage != Linkage::Import && global->initial.empty();
}

// An integer of 24 bits, say, must leave the fourth byte of its place alone.
std::optional<uint64_t> partial_size(const TypeInfo& type) {
  const uint64_t bytes = util::divide_up(type.odd_width, 8);
  return bytes != 0 && bytes != type.size ? std::optional(bytes) : std::nullopt;
}

size_t count_possible_writes(const Value* pointer) {
  size_t count = 0;
  for (std::vector pending{pointer}; !pending.empty();) {
    const Value* next = pending.back();
    pending.pop_back();
    for (const auto [user, index] : next->uses()) {
      if (user->is(Op::PtrAdd) || user->is(Op::SpaceCast))
        pending.push_back(user);
      else if (!user->is(Op::Load) && !(user->is(Op::CopyMemory) && index == 1))
        ++count;
    }
  }
  return count;
}

}  // namespace

Body::Body(Source& source, Function& function) : source(source), b(function.add_block()) {
  Block* first = function.add_block();
  b.jump(first);
  prologue_end_ = b.block()->terminator();
  b.move_to_end(first);
}

Value* Body::value(Id id) {
  if (const auto known = values_.find(id); known != values_.end()) return known->second;
  const Source::Nesting nesting(source);
  if (in_prologue_) return values_[id] = bring_in(source.definition(id));
  const Builder resume = std::exchange(b, Builder(prologue_end_));
  in_prologue_ = true;
  Value* brought = value(id);
  in_prologue_ = false;
  b = resume;
  return brought;
}

Value* Body::address(Id pointer) {
  const auto known = source.globals.find(pointer);
  const bool is_variable =
      known != source.globals.end() && source.definition(pointer).opcode == spv::OpVariable;
  return is_variable ? b.function().address_of(known->second) : value(pointer);
}

std::vector<Value*> Body::values(std::span<const Id> ids) {
  std::vector<Value*> result;
  result.reserve(ids.size());
  for (const Id id : ids) result.push_back(value(id));
  return result;
}

void Body::read(const Instruction& instruction) {
  Value* result = translate(*this, instruction);
  if (instruction.result != 0 && !result->type.is_void()) define(instruction.result, result);
}

Value* Body::bring_in(const Instruction& in) {
  if (in.type == 0) malformed("ID ", in.result, " is not a value");
  const TypeInfo& type = result_type(in);
  if (in.opcode == spv::OpFunction) unsupported("the address of a function");
  if (type.value.is_void()) malformed("ID ", in.result, " has no value");
  source.decorations(in.result).require_known();
  if (in.opcode == spv::OpVariable) return variable_address(in);
  // An undef would become whatever suits each variant of the kernel.
  if (in.opcode == spv::OpUndef)
    return type.is_aggregate() ? temporary(type) : b.constant(type.value, 0);
  if (in.opcode == spv::OpSpecConstantOp)
    return translate(
        *this, {static_cast<spv::Op>(in[0] & spv::OpCodeMask), in.type, in.result, in.from(1)});
  const std::optional<uint64_t> bits = literal_bits(source, in);
  if (!bits && !is_composite_constant(in)) {
    if (in.opcode > spv::OpPtrDiff) unsupported(named(Kind::Instruction, in.opcode));
    malformed("ID ", in.result, " is used before it is defined");
  }
  if (bits && type.odd_width != 0) return odd_constant(in, *bits);
  if (type.is_aggregate()) return b.function().address_of(constant_in_memory(source, in.result));
  return bits ? b.constant(type.value, *bits) : vector_constant(in);
}

Value* Body::variable_address(const Instruction& variable) {
  source.require_declared(variable.result);
  if (const auto known = source.globals.find(variable.result);
      known != source.globals.end() && known->second->space == result_type(variable).value.space)
    return b.function().address_of(known->second);
  // What never changes may as well be a copy in each function that takes its address.
  const Decorations& decorations = source.decorations(variable.result);
  if (!decorations.builtin && (variable.size() < 2 || source.globals.contains(variable.result)))
    unsupported("a private variable outside its function");
  const TypeInfo& type = source.pointee(result_type(variable));
  Value* address = temporary(type);
  // Clang does not mark the constant part of an initialiser as constant.
  if (!decorations.builtin && !decorations.is_const) presumed_constants_.push_back(address);
  store(type, address,
        decorations.builtin ? read_builtin_variable(b, *decorations.builtin, type.value)
                            : value(variable[1]));
  return address;
}

void Body::check_presumed_constants() const {
  for (const Value* copy : presumed_constants_)
    if (count_possible_writes(copy) > 1)  // One gives it its value.
      unsupported("a private variable outside its function that may change");
}

Value* Body::vector_constant(const Instruction& constant) {
  const Type type = result_type(constant).value;
  if (constant.size() != type.lanes) malformed("constant ", constant.result, " has a wrong length");
  const std::vector<Value*> parts = values(constant.operands);
  std::vector<uint64_t> lanes;
  for (const Value* part : parts) {
    if (part->type != type.element()) malformed("constant ", constant.result, " has a wrong type");
    if (!part->is(Op::Constant)) return b.compose(parts);
    lanes.push_back(part->constant_bits().value_or(0));
  }
  return b.function().constant_lanes(type, std::move(lanes));
}

Value* Body::odd_constant(const Instruction& constant, uint64_t low_bits) {
  const TypeInfo& type = result_type(constant);
  std::vector<uint64_t> words(type.value.lanes);
  words[0] = low_bits;
  for (size_t index = 2; index < std::min(constant.size(), 2 * words.size()); ++index)
    words[index / 2] |= uint64_t{constant[index]} << index % 2 * 32;
  words.back() = truncate_bits(words.back(), (type.odd_width - 1) % 64 + 1);
  return b.function().constant_lanes(type.value, std::move(words));
}

Value* Body::load(const TypeInfo& type, Value* pointer, Attributes access) {
  if (access.align == 0) access.align = type.align;
  if (type.is_aggregate()) {
    Value* held = b.alloca_bytes(type.size, std::max(type.align, access.align));
    copy(held, pointer, b.constant(i64, type.size), access);
    return held;
  }
  if (const std::optional<uint64_t> bytes = partial_size(type)) {
    Value* held = temporary(type);
    access.align = std::min(access.align, type.align);
    copy(held, pointer, b.constant(i64, *bytes), access);
    pointer = held;
    access = {.align = type.align};
  }
  Value* loaded = b.emit(Op::Load, stored_type(type.value), {pointer}, access);
  if (type.odd_width % 64 != 0) return Limbs(b, loaded, type.odd_width).value(type.value);
  return type.value.is_bool() ? b.compare(Op::INe, loaded, b.constant(loaded->type, 0)) : loaded;
}

void Body::store(const TypeInfo& type, Value* pointer, Value* value, Attributes access) {
  if (access.align == 0) access.align = type.align;
  if (type.is_aggregate()) {
    access.align = std::min(access.align, type.align);
    return copy(pointer, value, b.constant(i64, type.size), access, &type);
  }
  if (const std::optional<uint64_t> bytes = partial_size(type)) {
    Value* held = temporary(type);
    b.store(held, value);
    access.align = std::min(access.align, type.align);
    return copy(pointer, held, b.constant(i64, *bytes), access);
  }
  b.emit(Op::Store, void_type, {pointer, value->type.is_bool() ? b.resize(value, i8) : value},
         access);
}

void Body::copy(Value* to, Value* from, Value* bytes, const Attributes& access,
                const TypeInfo* type) {
  if (bytes->constant_bits() == 0U) return;
  if (is_all_zeros(from)) {
    b.emit(Op::FillMemory, void_type, {to, b.constant(i8, 0), bytes}, access);
    return;
  }
  Value* copy = b.emit(Op::CopyMemory, void_type, {to, from, bytes}, access);
  // C++ leaves a class's last padding out of a copy.
  const uint64_t size = bytes->constant_bits().value_or(UINT64_MAX);
  if (!source.options.for_checks || type == nullptr || size > type->size) return;
  const std::vector<uint64_t> gaps = padding_of(*type);
  for (size_t index = 0; index < gaps.size() && gaps[index] < size; index += 2)
    copy->literals.insert(copy->literals.end(), {gaps[index], std::min(gaps[index + 1], size)});
}

void check_function(const Function& function) {
  try {
    validate(function);
  } catch (const Error& error) {
    malformed(error.what());
  }
}

}  // namespace indium::nir::spirv
