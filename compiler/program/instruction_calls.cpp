#include "compiler/program/instruction_calls.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "compiler/program/spirv_words.hpp"
#include "util/text.hpp"

namespace indium::compiler {
namespace {

using Words = std::vector<uint32_t>;

struct Missing {
  spv::Op opcode;
  spv::Capability capability;
  std::array<std::string_view, 2> extensions;
};

constexpr Missing missing[] = {
    {spv::OpReadClockKHR, spv::CapabilityShaderClockKHR, {"SPV_KHR_shader_clock"}},
    {spv::OpAtomicFAddEXT,
     spv::CapabilityAtomicFloat16AddEXT,
     {"SPV_EXT_shader_atomic_float_add", "SPV_EXT_shader_atomic_float16_add"}},
    {spv::OpAtomicFMinEXT,
     spv::CapabilityAtomicFloat16MinMaxEXT,
     {"SPV_EXT_shader_atomic_float_min_max"}},
    {spv::OpAtomicFMaxEXT,
     spv::CapabilityAtomicFloat16MinMaxEXT,
     {"SPV_EXT_shader_atomic_float_min_max"}},
};

std::map<uint32_t, const Missing*> find_imports(std::span<const Instruction> instructions) {
  std::map<uint32_t, const Missing*> imports;
  for (Instruction each : instructions) {
    if (opcode(each) != spv::OpDecorate || each[2] != spv::DecorationLinkageAttributes) continue;
    const std::string_view name = reinterpret_cast<const char*>(&each[3]);
    if (!name.starts_with(instruction_prefix)) continue;
    for (const Missing& one : missing)
      if (name.starts_with(util::concat(instruction_prefix, static_cast<int>(one.opcode))))
        imports[each[1]] = &one;
  }
  return imports;
}

Words extension_named(std::string_view name) {
  Words words(2 + name.size() / sizeof(uint32_t));
  words[0] = first_word(spv::OpExtension, words.size());
  std::memcpy(&words[1], name.data(), name.size());
  return words;
}

}  // namespace

void replace_instruction_calls(Words& module) {
  const std::vector<Instruction> instructions = split_instructions(module).value();
  const std::map<uint32_t, const Missing*> imports = find_imports(instructions);
  if (imports.empty()) return;
  Words words(module.begin(), module.begin() + header_words);
  const auto append = [&](Instruction more) {
    words.insert(words.end(), more.begin(), more.end());
  };
  std::set<std::string_view> extensions;
  for (const auto& [function, one] : imports) {
    append(Words{first_word(spv::OpCapability, 2), one->capability});
    extensions.insert(one->extensions.begin(), one->extensions.end());
  }
  extensions.erase("");
  for (Instruction each : instructions) {
    while (opcode(each) != spv::OpCapability && !extensions.empty())
      append(extension_named(extensions.extract(extensions.begin()).value()));
    if (opcode(each) != spv::OpFunctionCall || !imports.contains(each[3])) {
      append(each);
      continue;
    }
    append(Words{first_word(imports.at(each[3])->opcode, each.size() - 1), each[1], each[2]});
    append(each.subspan(4));
  }
  module = std::move(words);
}

}  // namespace indium::compiler
