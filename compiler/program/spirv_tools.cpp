#include "compiler/program/spirv_tools.hpp"

#include <algorithm>
#include <spirv-tools/libspirv.hpp>
#include <unordered_set>

#include "compiler/program/spirv_words.hpp"
#include "nir-lite/ir/ir.hpp"

namespace indium::compiler {
namespace {

// The OpenCL environments know too few extensions. The reader refuses what a kernel may not use.
constexpr spv_target_env environment = SPV_ENV_UNIVERSAL_1_6;

// `use` returns whether it succeeded.
void with_tools(auto use) {
  std::string messages;
  spvtools::SpirvTools tools(environment);
  tools.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&,
                               const char* message) { messages += message; });
  if (!use(tools)) throw nir::Error("invalid SPIR-V: " + messages);
}

// For these, the index of the first operand that is a constant. Otherwise 0.
size_t first_constituent(Instruction instruction) {
  switch (opcode(instruction)) {
    case spv::OpConstantComposite:
    case spv::OpSpecConstantComposite: return 3;
    case spv::OpSpecConstantOp: return 4;
    default: return 0;
  }
}

// Producers put variables' addresses in constants, often before the variables themselves. OpenCL
// needs that and the validator refuses it, so it sees null constants there. The reader checks them.
std::vector<uint32_t> without_address_constants(std::span<const uint32_t> words) {
  std::unordered_set<uint32_t> unfit;  // Variables, and constants that are yet to come.
  const auto instructions = split_instructions(words);
  if (!instructions) return {words.begin(), words.end()};
  for (Instruction instruction : *instructions)
    if (instruction.size() > 2 &&
        (opcode(instruction) == spv::OpVariable || first_constituent(instruction) != 0))
      unfit.insert(instruction[2]);

  std::vector<uint32_t> result(words.begin(), words.begin() + header_words);
  for (Instruction instruction : *instructions) {
    const size_t first = first_constituent(instruction);
    const bool is_constant = first != 0 && instruction.size() >= first;
    if (is_constant && std::ranges::any_of(instruction.subspan(first),
                                           [&](uint32_t id) { return unfit.contains(id); }))
      result.insert(result.end(),
                    {first_word(spv::OpConstantNull, 3), instruction[1], instruction[2]});
    else
      result.insert(result.end(), instruction.begin(), instruction.end());
    if (is_constant) unfit.erase(instruction[2]);
  }
  return result;
}

}  // namespace

void validate_spirv(std::span<const uint32_t> module) {
  const std::vector<uint32_t> words = without_address_constants(module);
  spvtools::ValidatorOptions options;
  // Making up a name for each ID would take a large part of the time.
  options.SetFriendlyNames(false);
  // These limits are the least that SPIR-V allows a consumer, and OpenCL C has none like them.
  for (spv_validator_limit limit :
       {spv_validator_limit_max_struct_members, spv_validator_limit_max_local_variables,
        spv_validator_limit_max_switch_branches, spv_validator_limit_max_function_args})
    options.SetUniversalLimit(limit, UINT32_MAX);
  with_tools([&](auto& tools) { return tools.Validate(words.data(), words.size(), options); });
}

std::string disassemble_spirv(std::span<const uint32_t> words) {
  std::string text;
  with_tools([&](auto& tools) {
    return tools.Disassemble(
        words.data(), words.size(), &text,
        SPV_BINARY_TO_TEXT_OPTION_INDENT | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES);
  });
  return text;
}

std::vector<uint32_t> assemble_spirv(const std::string& text) {
  std::vector<uint32_t> words;
  with_tools([&](auto& tools) { return tools.Assemble(text, &words); });
  return words;
}

}  // namespace indium::compiler
