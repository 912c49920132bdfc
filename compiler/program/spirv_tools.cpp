#include "compiler/program/spirv_tools.hpp"

#include <spirv-tools/libspirv.hpp>

#include "nir-lite/ir/ir.hpp"

namespace indium::compiler {
namespace {

// The OpenCL environments know too few extensions.
constexpr spv_target_env environment = SPV_ENV_UNIVERSAL_1_6;

// `use` returns whether it succeeded, and then there are none.
std::optional<std::string> messages_of(auto use) {
  std::string messages;
  spvtools::SpirvTools tools(environment);
  tools.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&,
                               const char* message) { messages += message; });
  return use(tools) ? std::nullopt : std::optional(messages);
}

void with_tools(auto use) {
  if (const auto messages = messages_of(use)) throw nir::Error("invalid SPIR-V: " + *messages);
}

}  // namespace

std::string validator_objection(std::span<const uint32_t> words) {
  return messages_of([&](auto& tools) { return tools.Validate(words.data(), words.size()); })
      .value_or("");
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
