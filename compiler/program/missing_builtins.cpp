#include "compiler/program/missing_builtins.hpp"

#include <cstring>
#include <regex>
#include <set>

#include "compiler/features.hpp"
#include "compiler/program/clang_driver.hpp"
#include "compiler/program/legalize/legalize.hpp"
#include "compiler/program/spirv_words.hpp"
#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/spirv/reader.hpp"
#include "util/text.hpp"

namespace indium::compiler {
namespace {

using util::concat;

constexpr size_t longest_symbol = 200;

void add_imports(std::span<const uint32_t> module, std::set<std::string>& symbols) {
  if (module.size() < header_words || !nir::is_from_llvm_back_end(module[2])) return;
  for (const Instruction in : split_instructions(module).value_or(std::vector<Instruction>())) {
    if (opcode(in) != spv::OpDecorate || in.size() < 5 ||
        in[2] != spv::DecorationLinkageAttributes || in.back() != spv::LinkageTypeImport)
      continue;
    const auto* name = reinterpret_cast<const char*>(&in[3]);
    const size_t length = strnlen(name, (in.size() - 4) * sizeof(uint32_t));
    if (length <= longest_symbol) symbols.emplace(name, length);
  }
}

// From what a demangler writes, such as "unsigned int vector[2] const AS1*".
std::string in_opencl_c(std::string text) {
  static const std::pair<std::regex, const char*> spellings[] = {
      {std::regex("unsigned "), "u"},
      {std::regex(R"( (?:__)?vector[\[(](\d+)[\])])"), "$1"},
      {std::regex(R"((\w+) _Atomic)"), "atomic_$1"},
      {std::regex(R"(ocl_(\w+)_ro)"), "read_only $1_t"},
      {std::regex(R"(ocl_(\w+)_wo)"), "write_only $1_t"},
      {std::regex(R"(ocl_(\w+)_rw)"), "read_write $1_t"},
      {std::regex(R"(ocl_(\w+))"), "$1_t"},
      {std::regex("AS1"), "global"},
      {std::regex("AS2"), "constant"},
      {std::regex("AS3"), "local"},
      {std::regex("AS4"), "generic"},
  };
  for (const auto& [pattern, spelling] : spellings)
    text = std::regex_replace(text, pattern, spelling);
  return text;
}

// Empty for a symbol that is no built-in's.
std::string definition_of(const std::string& symbol) {
  static const std::regex builtin(
      R"(((?:atom|atomic|convert|get_image|get_fence|\w*mem_fence|to|sub_group|work_group|intel)_?\w*)\(([\w ,*\[\]()]*)\))");
  const std::string declaration =
      symbol.starts_with("__to_") ? symbol.substr(2) + "(void*)" : nir::source_name(symbol);
  std::smatch parts;
  if (declaration == symbol || !std::regex_match(declaration, parts, builtin)) return "";
  std::string parameters, arguments;
  const std::string types = in_opencl_c(parts[2]);
  for (size_t index = 0; const std::string_view type : util::split(types, ',')) {
    const char* comma = index != 0 ? "," : "";
    parameters += concat(comma, type, " p", index);
    arguments += concat(comma, 'p', index++);
  }
  const std::string head = concat("__attribute__((weak)) auto wrapper(", parameters, ')');
  return concat("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n", head, " __asm__(\"",
                own_import_prefix, symbol, "\");", head, " { return ", parts[1].str(), '(',
                arguments, "); }");
}

}  // namespace

std::vector<pipe::SpirvModule> with_missing_builtins(std::vector<pipe::SpirvModule> modules) {
  std::set<std::string> symbols;
  for (const pipe::SpirvModule& module : modules) add_imports(module.words, symbols);
  for (const std::string& symbol : symbols) {
    const std::string source = definition_of(symbol);
    if (source.empty()) continue;
    // If it does not compile, the link reports the symbol.
    const Reply reply = run_clang(
        {.text = source, .arguments = {"-cl-std=CLC++2021"}, .language = all_features().language});
    if (reply.ok)
      modules.push_back(
          {util::decode<std::vector<uint32_t>>(reply.output), {}, modules[0].options});
  }
  return modules;
}

}  // namespace indium::compiler
