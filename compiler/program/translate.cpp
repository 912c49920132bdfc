#include "compiler/program/translate.hpp"

#include <LLVMSPIRVLib/LLVMSPIRVLib.h>

#include <cstring>
#include <sstream>

#include "compiler/program/repair.hpp"
#include "compiler/program/spirv_words.hpp"

namespace indium::compiler {
namespace {

using Words = std::vector<uint32_t>;

SPIRV::TranslatorOpts translator_options() {
  using enum SPIRV::ExtensionID;
  SPIRV::TranslatorOpts::ExtensionsStatusMap extensions;
  for (SPIRV::ExtensionID extension :
       {SPV_EXT_shader_atomic_float_add, SPV_EXT_shader_atomic_float_min_max,
        SPV_KHR_bit_instructions, SPV_KHR_integer_dot_product, SPV_KHR_linkonce_odr,
        SPV_KHR_no_integer_wrap_decoration, SPV_KHR_subgroup_rotate})
    extensions[extension] = true;
  // From 1.4 on an entry point must list the variables that it uses, and the translator misses
  // some.
  SPIRV::TranslatorOpts options(SPIRV::VersionNumber::SPIRV_1_3, extensions);
  options.setReplaceLLVMFmulAddWithOpenCLMad(true);
  options.setPreserveOCLKernelArgTypeMetadataThroughString(true);
  return options;
}

// `bytes` padded with zeros.
Words words_of(std::string_view bytes, size_t count) {
  Words words(count);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  return words;
}

std::string_view string_at(Instruction instruction, size_t index) {
  return reinterpret_cast<const char*>(&instruction[index]);
}

bool is_own_import(Instruction instruction) {
  return opcode(instruction) == spv::OpDecorate &&
         instruction[2] == spv::DecorationLinkageAttributes &&
         string_at(instruction, 3).starts_with(own_import_prefix);
}

// Translator 19 gives its own helper functions a linkage type that SPIR-V does not have.
bool is_internal_linkage(Instruction instruction) {
  return opcode(instruction) == spv::OpDecorate &&
         instruction[2] == spv::DecorationLinkageAttributes &&
         instruction.back() > spv::LinkageTypeLinkOnceODR;
}

Words without_own_import_prefix(Instruction decoration) {
  const std::string_view name = string_at(decoration, 3).substr(std::strlen(own_import_prefix));
  Words words = words_of(name, name.size() / sizeof(uint32_t) + 1);
  words.insert(words.begin(), decoration.begin(), decoration.begin() + 3);
  words.push_back(decoration.back());
  words[0] = first_word(spv::OpDecorate, words.size());
  return words;
}

// Of the debug information only OpLine is of use, and the rest is often invalid.
Words tidied(const Words& module) {
  Words words(module.begin(), module.begin() + header_words);
  auto append = [&](Instruction more) { words.insert(words.end(), more.begin(), more.end()); };
  uint32_t debug_set = 0;
  const std::vector<Instruction> instructions = split_instructions(module).value();
  for (Instruction instruction : instructions) {
    if (is_internal_linkage(instruction)) continue;
    if (opcode(instruction) == spv::OpExtInstImport && string_at(instruction, 2) != "OpenCL.std")
      debug_set = instruction[1];
    else if (is_own_import(instruction))
      append(without_own_import_prefix(instruction));
    else if (opcode(instruction) != spv::OpExtInst || instruction[3] != debug_set)
      append(instruction);
  }
  return words;
}

}  // namespace

Result<Words> translate(llvm::Module& module) {
  repair_symbols(module);
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    promote_variables(function);
    repair_builtin_calls(function);
    repair_code(function);
  }
  std::ostringstream stream;
  std::string error;
  if (!llvm::writeSpirv(&module, translator_options(), stream, error))
    return {.log = "error: cannot translate to SPIR-V: " + error + '\n'};
  const std::string_view bytes = stream.view();
  return {.ok = true, .value = tidied(words_of(bytes, bytes.size() / sizeof(uint32_t)))};
}

}  // namespace indium::compiler
