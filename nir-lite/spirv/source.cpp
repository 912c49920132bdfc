#include "nir-lite/spirv/source.hpp"

#include <algorithm>
#include <utility>

#include "nir-lite/spirv/constants.hpp"
#include "nir-lite/spirv/names.hpp"

namespace indium::nir::spirv {
namespace {

constexpr unsigned deepest_nesting = 1000;

}  // namespace

Source::Source(const Binary& binary, const ReadOptions& options, Module& module)
    : options(options),
      module(module),
      generator(binary.generator),
      instructions_(binary.instructions),
      entries_(binary.bound) {
  for (const Instruction& instruction : instructions_) {
    if (instruction.result == 0) continue;
    if (std::exchange(entries_[instruction.result].definition, &instruction) != nullptr)
      malformed("ID ", instruction.result, " is defined twice");
  }
  read_annotations();
  read_texts();
}

void Source::read_annotations() {
  std::unordered_multimap<Id, const Instruction*> of_groups;
  // These need constants, which need the other decorations.
  std::vector<std::pair<Id, Id>> alignments;
  const auto decorate = [&](Id target, const Instruction& in) {
    if (in[1] == spv::DecorationAlignmentId)
      alignments.emplace_back(target, in[2]);
    else
      decorations_to_change(target).add(in);
  };
  for (const Instruction& in : instructions_) {
    switch (in.opcode) {
      case spv::OpName:
        if (decorations(in[0]).linkage == Linkage::Internal)
          decorations_to_change(in[0]).name = in.string(1);
        break;
      case spv::OpDecorate:
      case spv::OpDecorateId:
      case spv::OpDecorateString: {
        decorations_to_change(in[0]);
        const Instruction* target = entries_[in[0]].definition;
        if (target != nullptr && target->opcode == spv::OpDecorationGroup)
          of_groups.emplace(in[0], &in);
        else
          decorate(in[0], in);
        break;
      }
      case spv::OpMemberDecorate:
      case spv::OpMemberDecorateString: decorations_to_change(in[0]).add_other(in[2]); break;
      case spv::OpGroupDecorate:
        for (auto [member, end] = of_groups.equal_range(in[0]); member != end; ++member)
          for (const Id target : in.from(1)) decorate(target, *member->second);
        break;
      case spv::OpGroupMemberDecorate:
        for (auto [member, end] = of_groups.equal_range(in[0]); member != end; ++member)
          for (size_t index = 1; index < in.size(); index += 2)
            decorations_to_change(in[index]).add_other((*member->second)[1]);
        break;
      default: break;
    }
  }
  for (const auto& [target, bytes] : alignments)
    decorations_to_change(target).add_alignment(integer_constant(*this, bytes));
}

const Instruction& Source::definition(Id id) const {
  if (id < entries_.size() && entries_[id].definition != nullptr) return *entries_[id].definition;
  // Of an instruction that is newer than the headers, it is not known which word is the result.
  for (const Instruction& in : instructions_)
    if (in.opcode > spv::OpPtrDiff && in.result == 0 &&
        std::ranges::count(in.operands.first(std::min<size_t>(in.size(), 2)), id) != 0)
      unsupported(named(Kind::Instruction, in.opcode));
  malformed("ID ", id, " is not defined");
}

const Decorations& Source::decorations(Id id) const {
  static const Decorations none;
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
    decorations(id).require_known();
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
  if (is_new) module.files.push_back({std::string(string(id))});
  return entry->second;
}

void Source::read_texts() {
  std::map<uint32_t, std::string> texts;
  std::string* text = nullptr;
  for (const Instruction& in : instructions_) {
    if (in.opcode == spv::OpFunction) break;
    if (in.opcode == spv::OpSource) text = in.size() > 3 ? &texts[file(in[2])] : nullptr;
    if (text == nullptr) continue;
    if (in.opcode == spv::OpSource) *text = in.string(3);
    if (in.opcode == spv::OpSourceContinued) *text += in.string(0);
  }
  for (const auto& [index, whole] : texts)
    for (size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
      end = whole.find('\n', start);
      module.files[index].lines.push_back(whole.substr(start, end - start));
    }
}

Source::Nesting::Nesting(Source& source) : depth_(source.depth_) {
  if (depth_ == deepest_nesting)
    unsupported("types or constants nested more than ", deepest_nesting, " deep");
  ++depth_;
}

}  // namespace indium::nir::spirv
