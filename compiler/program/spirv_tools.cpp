#include "compiler/program/spirv_tools.hpp"

#include <spirv-tools/libspirv.hpp>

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

}  // namespace

void validate_spirv(std::span<const uint32_t> words) {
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
