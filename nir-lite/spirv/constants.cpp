#include "nir-lite/spirv/constants.hpp"

#include <cstring>

#include "nir-lite/passes/optimize.hpp"
#include "nir-lite/spirv/body.hpp"

namespace indium::nir::spirv {
namespace {

constexpr uint64_t largest_initializer = uint64_t{1} << 30;

uint64_t sampler_bits(const Instruction& in) {
  // SPIR-V numbers the addressing modes in OpenCL C's order.
  if (in[0] > spv::SamplerAddressingModeRepeatMirrored) malformed("addressing mode ", in[0]);
  return in[0] * abi::sampler::address_clamp_to_edge |
         (in[1] != 0 ? abi::sampler::normalized_coordinates : 0) |
         (in[2] == spv::SamplerFilterModeLinear ? abi::sampler::filter_linear
                                                : abi::sampler::filter_nearest);
}

std::optional<uint64_t> specialized_bits(const Source& source, Id id) {
  const std::optional<uint32_t> spec_id = source.decorations(id).spec_id;
  if (!spec_id) return std::nullopt;
  const auto found = source.options.specialization.find(*spec_id);
  if (found == source.options.specialization.end()) return std::nullopt;
  return found->second;
}

// A number, to which the loader adds the address of `base`, if there is one.
struct Word {
  uint64_t bits = 0;
  Global* base = nullptr;
};

Word decode(const Value* value, unsigned lane) {
  uint64_t offset = 0;
  for (;; value = value->operand(0)) {
    switch (value->op) {
      case Op::Undef: return {};
      case Op::Constant: return {value->lane_bits(lane) + offset};
      case Op::GlobalAddress: return {offset, value->global};
      case Op::SpaceCast:
      case Op::PtrToInt:
      case Op::IntToPtr: continue;
      case Op::Add:
      case Op::PtrAdd:
        if (!value->operand(1)->is(Op::Constant)) break;
        offset += value->operand(1)->lane_bits(lane);
        continue;
      default: break;
    }
    unsupported("a constant expression that is neither a number nor an address");
  }
}

// The lanes of a scalar or vector constant. An expression is read as a function, and folded.
std::vector<Word> evaluate(Source& source, Id id) {
  const Type type = source.type_of(id).value;
  if (type.is_void()) malformed("constant ", id, " has no value");
  if (const auto bits = literal_bits(source, source.definition(id));
      bits && source.type_of(id).odd_width == 0)
    return std::vector<Word>(type.lanes, {truncate_bits(*bits, type.bits)});
  Function expression(source.module, "constant", type);
  Body body(source, expression);
  body.b.ret(body.value(id));
  check_function(expression);
  while (fold(expression)) {
  }
  std::vector<Word> lanes;
  for (unsigned lane = 0; lane < type.lanes; ++lane)
    lanes.push_back(decode(body.b.block()->terminator()->operand(0), lane));
  return lanes;
}

void write_word(Global& global, uint64_t offset, uint32_t size, Word word) {
  if (word.base != nullptr) global.relocations.push_back({offset, word.base});
  if (word.bits == 0 && word.base == nullptr) return;
  if (global.initial.size() < offset + size) global.initial.resize(offset + size);
  std::memcpy(&global.initial[offset], &word.bits, size);
}

void write_constant(Source& source, Global& global, uint64_t offset, Id id) {
  const Source::Nesting nesting(source);
  const Instruction& constant = source.definition(id);
  const TypeInfo& type = source.type(constant.type);
  if (constant.opcode == spv::OpConstantNull || constant.opcode == spv::OpUndef || type.size == 0)
    return;
  if (offset + type.size > global.size) malformed("an initialiser is larger than its variable");
  if (global.size > largest_initializer) unsupported("so large an initialiser");
  if (is_composite_constant(constant)) {
    for (size_t index = 0; index < constant.size(); ++index) {
      const TypeInfo::Member member = type.member(index);
      if (source.type_of(constant[index]).size != member.type->size)
        malformed("a constituent of constant ", id, " has the wrong type");
      write_constant(source, global, offset + member.offset, constant[index]);
    }
    return;
  }
  if (type.is_aggregate()) unsupported("a computed aggregate as an initialiser");
  for (const Word word : evaluate(source, id)) {
    write_word(global, offset, type.value.element_size(), word);
    offset += type.value.element_size();
  }
}

}  // namespace

std::optional<uint64_t> literal_bits(const Source& source, const Instruction& in) {
  const auto written = [&] { return in[0] | (in.size() > 1 ? uint64_t{in[1]} << 32 : 0); };
  switch (in.opcode) {
    case spv::OpConstantNull:
    case spv::OpConstantFalse: return 0;
    case spv::OpConstantTrue: return 1;
    case spv::OpConstant: return written();
    case spv::OpConstantSampler: return sampler_bits(in);
    case spv::OpSpecConstantFalse: return specialized_bits(source, in.result).value_or(0) != 0;
    case spv::OpSpecConstantTrue: return specialized_bits(source, in.result).value_or(1) != 0;
    case spv::OpSpecConstant: return specialized_bits(source, in.result).value_or(written());
    default: return std::nullopt;
  }
}

uint64_t integer_constant(Source& source, Id id) {
  if (source.type_of(id).kind != spv::OpTypeInt) malformed("ID ", id, " is not an integer");
  const Word word = evaluate(source, id)[0];
  if (word.base != nullptr) malformed("ID ", id, " is an address");
  return word.bits;
}

void initialize(Source& source, Global& global, Id constant) {
  write_constant(source, global, 0, constant);
}

Global* constant_in_memory(Source& source, Id constant) {
  if (const auto known = source.globals.find(constant); known != source.globals.end())
    return known->second;
  const TypeInfo& type = source.type_of(constant);
  Global global{
      .name = "constant", .space = Space::Constant, .size = type.size, .align = type.align};
  initialize(source, global, constant);
  return source.globals[constant] = source.module.add_global(std::move(global));
}

}  // namespace indium::nir::spirv
