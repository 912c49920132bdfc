#include "compiler/program/nir_input.hpp"

#include <algorithm>

#include "nir-lite/ir/text.hpp"
#include "nir-lite/ir/validate.hpp"
#include "util/text.hpp"

namespace indium::compiler {
namespace {

bool is_instruction(std::string_view line) {
  constexpr std::string_view blanks = " \t\r";
  line = line.substr(0, line.find("//"));
  line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size()));
  const std::string_view word = line.substr(0, line.find_first_of(blanks));
  return word.starts_with('%') ||
         std::ranges::find(nir::op_table, word, &nir::OpInfo::name) != std::end(nir::op_table);
}

std::vector<uint32_t> lines_of_instructions(std::string_view text) {
  std::vector<uint32_t> numbers;
  for (uint32_t number = 1; !text.empty(); ++number) {
    const size_t end = std::min(text.find('\n'), text.size());
    if (is_instruction(text.substr(0, end))) numbers.push_back(number);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return numbers;
}

// The validator knows nothing of text, but it quotes an instruction with its source position. So
// this gives each instruction its line in the text, and has the fault found again.
std::string locate_fault(nir::Module& module, std::string_view text) {
  const std::vector<uint32_t> numbers = lines_of_instructions(text);
  auto next = numbers.begin();
  for (const auto& function : module.functions)
    for (const nir::Block* block : function->blocks())
      for (nir::Value* value : *block) value->line = {.line = next != numbers.end() ? *next++ : 0};
  std::string message;
  try {
    nir::validate(module);
  } catch (const nir::Error& error) {
    message = error.what();
  }
  constexpr std::string_view mark = " line=";
  const size_t start = message.rfind(mark);
  if (start == message.npos) return message;
  const size_t end = std::min(message.find('`', start), message.size());
  return util::concat("line ", message.substr(start + mark.size(), end - start - mark.size()), ": ",
                      message.substr(0, start), message.substr(end));
}

// The validator trusts these, since the SPIR-V reader cannot get them wrong.
void check_declarations(std::string_view path, const nir::Module& module) {
  for (const auto& function : module.functions) {
    // Once a kernel is laid out, a driver may have given it parameters of its own.
    if (!function->kernel || function->kernel->hidden_offset != 0) continue;
    for (size_t index = 0; index < function->params().size(); ++index) {
      const abi::ArgKind kind = function->kernel->args[index].kind;
      const bool is_address = kind != abi::ArgKind::Value && kind != abi::ArgKind::Sampler;
      if (is_address && !function->params()[index]->type.is_pointer())
        throw nir::Error(util::concat(path, ": @", function->name, ": parameter ", index,
                                      " must be a pointer, for its kind of argument"));
    }
  }
}

}  // namespace

std::unique_ptr<nir::Module> read_nir(std::string_view path, std::string_view text) {
  std::unique_ptr<nir::Module> module;
  try {
    module = nir::parse(text);
    nir::validate(*module);
  } catch (const nir::Error& error) {
    throw nir::Error(util::concat(path, ": ", module ? locate_fault(*module, text) : error.what()));
  }
  check_declarations(path, *module);
  for (const auto& function : module->functions) {
    if (function->kernel && function->kernel->name.empty()) function->kernel->name = function->name;
    if (function->blocks().empty()) function->linkage = nir::Linkage::Import;
  }
  return module;
}

}  // namespace indium::compiler
