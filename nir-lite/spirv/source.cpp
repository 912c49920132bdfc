#include "nir-lite/spirv/source.hpp"

#include <bit>
#include <utility>

namespace indium::nir::spirv {
namespace {

// A local variable wastes up to this much, which every device's local memory can spare.
constexpr uint32_t largest_alignment = 16384;

constexpr unsigned deepest_nesting = 1000;

Linkage linkage_of(uint32_t type) {
  switch (type) {
    case spv::LinkageTypeExport: return Linkage::Export;
    case spv::LinkageTypeImport: return Linkage::Import;
    case spv::LinkageTypeLinkOnceODR: return Linkage::Mergeable;
    default: unsupported("linkage type ", type);
  }
}

Rounding rounding_of(uint32_t mode) {
  switch (mode) {
    case spv::FPRoundingModeRTE: return Rounding::NearestEven;
    case spv::FPRoundingModeRTZ: return Rounding::Zero;
    case spv::FPRoundingModeRTP: return Rounding::Up;
    case spv::FPRoundingModeRTN: return Rounding::Down;
    default: malformed("rounding mode ", mode);
  }
}

// `in` is an OpDecorate. The decorations that are left out are hints.
void decorate(Decorations& target, const Instruction& in) {
  switch (in[1]) {
    case spv::DecorationLinkageAttributes: {
      size_t next = 0;
      target.name = in.string(2, &next);
      target.linkage = linkage_of(in[next]);
      break;
    }
    case spv::DecorationAlignment:
      if (!std::has_single_bit(in[2])) malformed("an alignment of ", in[2]);
      if (in[2] > largest_alignment)
        unsupported("an alignment of ", in[2], " bytes; the most is ", largest_alignment);
      target.align = in[2];
      break;
    case spv::DecorationFuncParamAttr:
      target.by_value |= in[2] == spv::FunctionParameterAttributeByVal;
      target.is_restrict |= in[2] == spv::FunctionParameterAttributeNoAlias;
      target.is_const |= in[2] == spv::FunctionParameterAttributeNoWrite;
      break;
    case spv::DecorationBuiltIn: target.builtin = in[2]; break;
    case spv::DecorationSpecId: target.spec_id = in[2]; break;
    case spv::DecorationFPRoundingMode: target.rounding = rounding_of(in[2]); break;
    case spv::DecorationSaturatedConversion: target.saturated = true; break;
    case spv::DecorationNoSignedWrap: target.no_signed_wrap = true; break;
    case spv::DecorationNoUnsignedWrap: target.no_unsigned_wrap = true; break;
    case spv::DecorationCPacked: target.packed = true; break;
    case spv::DecorationConstant: target.is_const = true; break;
    case spv::DecorationRestrict: target.is_restrict = true; break;
    case spv::DecorationVolatile: target.is_volatile = true; break;
    default: break;
  }
}

}  // namespace

Source::Source(const Binary& binary, const ReadOptions& options, Module& module)
    : options(options), module(module), instructions_(binary.instructions), entries_(binary.bound) {
  for (const Instruction& instruction : instructions_) {
    if (instruction.result == 0) continue;
    if (std::exchange(entries_[instruction.result].definition, &instruction) != nullptr)
      malformed("ID ", instruction.result, " is defined twice");
  }
  read_annotations();
}

void Source::read_annotations() {
  std::unordered_multimap<Id, const Instruction*> of_groups;
  for (const Instruction& in : instructions_) {
    if (in.opcode == spv::OpFunction) break;
    if (in.opcode == spv::OpName && decorations(in[0]).linkage == Linkage::Internal) {
      decorations_to_change(in[0]).name = in.string(1);
    } else if (in.opcode == spv::OpDecorate) {
      decorate(decorations_to_change(in[0]), in);
      const Instruction* target = entries_[in[0]].definition;
      if (target != nullptr && target->opcode == spv::OpDecorationGroup)
        of_groups.emplace(in[0], &in);
    } else if (in.opcode == spv::OpGroupDecorate) {
      for (auto [member, end] = of_groups.equal_range(in[0]); member != end; ++member)
        for (const Id target : in.from(1)) decorate(decorations_to_change(target), *member->second);
    }
  }
}

const Instruction& Source::definition(Id id) const {
  if (id >= entries_.size() || entries_[id].definition == nullptr)
    malformed("ID ", id, " is not defined");
  return *entries_[id].definition;
}

const Decorations& Source::decorations(Id id) const {
  static constexpr Decorations none;
  return id < entries_.size() && entries_[id].decorations ? *entries_[id].decorations : none;
}

Decorations& Source::decorations_to_change(Id id) {
  if (id >= entries_.size()) malformed("ID ", id, " is out of bounds");
  if (!entries_[id].decorations) entries_[id].decorations = std::make_unique<Decorations>();
  return *entries_[id].decorations;
}

const TypeInfo& Source::type(Id id) {
  const Instruction& instruction = definition(id);
  if (!entries_[id].type) {
    const Nesting nesting(*this);
    entries_[id].type = std::make_unique<TypeInfo>(read_type(*this, instruction));
  }
  return *entries_[id].type;
}

const TypeInfo& Source::pointee(const TypeInfo& pointer) {
  if (pointer.kind != spv::OpTypePointer) malformed("a pointer is needed");
  return type(pointer.pointee);
}

std::vector<Id> Source::parameters(Id function) const {
  const Instruction& head = definition(function);
  if (head.opcode != spv::OpFunction) malformed("ID ", function, " is not a function");
  std::vector<Id> ids;
  for (const Instruction& in : instructions_.subspan(&head - instructions_.data())) {
    if (in.opcode == spv::OpLabel || in.opcode == spv::OpFunctionEnd) break;
    if (in.opcode == spv::OpFunctionParameter) ids.push_back(in.result);
  }
  return ids;
}

uint32_t Source::file(Id id) {
  const auto [entry, is_new] = files_.try_emplace(id, module.files.size());
  if (is_new) module.files.emplace_back(string(id));
  return entry->second;
}

Source::Nesting::Nesting(Source& source) : depth_(source.depth_) {
  if (depth_ == deepest_nesting)
    unsupported("types or constants nested more than ", deepest_nesting, " deep");
  ++depth_;
}

}  // namespace indium::nir::spirv
