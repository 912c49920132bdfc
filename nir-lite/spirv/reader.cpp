#include "nir-lite/spirv/reader.hpp"

#include <algorithm>
#include <utility>

#include "nir-lite/spirv/body.hpp"
#include "nir-lite/spirv/constants.hpp"
#include "nir-lite/spirv/kernels.hpp"
#include "nir-lite/spirv/selection.hpp"

namespace indium::nir {
namespace spirv {
namespace {

void check_memory_model(Code declarations) {
  const auto model = std::ranges::find(declarations, spv::OpMemoryModel, &Instruction::opcode);
  if (model == declarations.end()) malformed("it has no memory model");
  if ((*model)[0] != spv::AddressingModelPhysical64)
    unsupported("addressing models other than Physical64");
  if ((*model)[1] != spv::MemoryModelOpenCL) unsupported("memory models other than OpenCL");
}

void declare_variable(Source& source, const Instruction& variable) {
  const Decorations& decorations = source.decorations(variable.result);
  decorations.require_known();
  const TypeInfo& pointer = source.type(variable.type);
  const TypeInfo& type = source.pointee(pointer);
  Space space = pointer.value.space;
  // The translator leaves the flag of a static variable's construction in this class.
  if (variable[0] == spv::StorageClassFunction && !decorations.is_const && !type.is_aggregate())
    space = Space::Global;
  // Each function makes its own copy of these.
  if (decorations.builtin || space == Space::Private) return;
  if (space == Space::Generic) malformed("variable ", variable.result, " is generic");
  source.globals[variable.result] = source.module.add_global(
      {.name = std::string(decorations.name.empty() ? "variable" : decorations.name),
       .space = space,
       .linkage = decorations.linkage,
       .size = type.size,
       .align = std::max(type.align, decorations.align)});
}

void declare(Source& source, const Instruction& symbol) {
  try {
    if (symbol.opcode == spv::OpVariable) return declare_variable(source, symbol);
    Function* function = declare_function(source, symbol);
    source.functions[symbol.result] = function;
  } catch (const Unsupported& reason) {
    source.undeclared.emplace(symbol.result, reason);
  }
}

void define(Source& source, Global& global, Id initializer) {
  try {
    initialize(source, global, initializer);
  } catch (const Unsupported& reason) {
    global.refusal = reason.what();
    global.initial.clear();
    global.relocations.clear();
  }
}

void define(Source& source, Function& function, Code code) {
  try {
    read_function(source, code);
  } catch (const Unsupported& reason) {
    function.refusal = reason.what();
    function.erase_blocks(std::vector(function.blocks()));
  }
}

// An initialiser may point to a variable that comes after it.
void read_variables(Source& source, Code declarations) {
  for (const Instruction& in : declarations)
    if (in.opcode == spv::OpVariable) declare(source, in);
  for (const Instruction& in : declarations) {
    if (in.opcode != spv::OpVariable || in.size() < 2) continue;
    const auto found = source.globals.find(in.result);
    if (found != source.globals.end() && found->second->space != Space::Local)
      define(source, *found->second, in[1]);
  }
}

std::vector<Code> split_functions(Code code) {
  std::vector<Code> functions;
  const Instruction* head = nullptr;
  for (const Instruction& in : code) {
    if (in.opcode == spv::OpFunction) {
      if (head != nullptr) break;
      head = &in;
    } else if (in.opcode == spv::OpFunctionEnd && head != nullptr) {
      functions.emplace_back(std::exchange(head, nullptr), &in);
    }
  }
  if (head != nullptr) malformed("function ", head->result, " has no end");
  return functions;
}

void read_functions(Source& source, Code declarations, Code code) {
  std::vector<Code> functions = split_functions(code);
  if (!source.options.only_kernel.empty())
    keep_functions_of(source.options.only_kernel, source, declarations, functions);
  for (const Code function : functions) declare(source, function[0]);
  for (const Code function : functions)
    if (const auto found = source.functions.find(function[0].result);
        found != source.functions.end())
      define(source, *found->second, function);
}

void read_module(std::span<const uint32_t> words, const ReadOptions& options, Module& module) {
  const Binary binary = split_instructions(words);
  const Code code = binary.instructions;
  const Code declarations(code.begin(),
                          std::ranges::find(code, spv::OpFunction, &Instruction::opcode));
  const size_t earlier_functions = module.functions.size();
  check_memory_model(declarations);
  Source source(binary, options, module);
  read_variables(source, declarations);
  read_functions(source, declarations, code.subspan(declarations.size()));
  read_kernels(source, declarations, earlier_functions);
  for (const auto& function : std::span(module.functions).subspan(earlier_functions))
    check_function(*function);
}

}  // namespace
}  // namespace spirv

void read_spirv(std::span<const uint32_t> words, const ReadOptions& options, Module& module) {
  if (words.empty() || words[0] != __builtin_bswap32(spv::MagicNumber))
    return spirv::read_module(words, options, module);
  std::vector<uint32_t> swapped(words.begin(), words.end());
  for (uint32_t& word : swapped) word = __builtin_bswap32(word);
  spirv::read_module(swapped, options, module);
}

}  // namespace indium::nir
