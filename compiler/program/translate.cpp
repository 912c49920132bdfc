#include "compiler/program/translate.hpp"

#include <LLVMSPIRVLib/LLVMSPIRVLib.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include <cstring>
#include <sstream>

#include "compiler/program/instruction_calls.hpp"
#include "compiler/program/legalize/legalize.hpp"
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
        SPV_KHR_no_integer_wrap_decoration, SPV_KHR_subgroup_rotate, SPV_INTEL_subgroups,
        // Integers of any width, and vectors of any length.
        SPV_INTEL_arbitrary_precision_integers, SPV_INTEL_vector_compute})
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

Words without_own_import_prefix(Instruction decoration) {
  const std::string_view name = string_at(decoration, 3).substr(std::strlen(own_import_prefix));
  Words words = words_of(name, name.size() / sizeof(uint32_t) + 1);
  words.insert(words.begin(), decoration.begin(), decoration.begin() + 3);
  words.push_back(decoration.back());
  words[0] = first_word(spv::OpDecorate, words.size());
  return words;
}

bool is_empty_array_length(Instruction instruction) {
  return opcode(instruction) == spv::OpConstant && instruction.size() == 5 &&
         (instruction[3] | uint64_t{instruction[4]} << 32) == empty_array_length;
}

// Removes the disguises. Of the debug information only OpLine is of use, and the rest is often
// invalid.
Words tidied(const Words& module) {
  Words words(module.begin(), module.begin() + header_words);
  auto append = [&](Instruction more) { words.insert(words.end(), more.begin(), more.end()); };
  uint32_t debug_set = 0;
  uint32_t empty_length = 0;
  const std::vector<Instruction> instructions = split_instructions(module).value();
  for (Instruction instruction : instructions) {
    if (is_empty_array_length(instruction)) empty_length = instruction[2];
    if (opcode(instruction) == spv::OpTypeArray && instruction[3] == empty_length)
      append(Words{first_word(spv::OpTypeRuntimeArray, 3), instruction[1], instruction[2]});
    else if (opcode(instruction) == spv::OpExtInstImport &&
             string_at(instruction, 2) != "OpenCL.std")
      debug_set = instruction[1];
    else if (is_own_import(instruction))
      append(without_own_import_prefix(instruction));
    else if (opcode(instruction) != spv::OpExtInst || instruction[3] != debug_set)
      append(instruction);
  }
  return words;
}

bool hints_unsigned_type(const llvm::Function& kernel) {
  const llvm::MDNode* hint = kernel.getMetadata("vec_type_hint");
  return hint != nullptr &&
         llvm::cast<llvm::ValueAsMetadata>(hint->getOperand(0))->getType()->isIntOrIntVectorTy() &&
         llvm::mdconst::extract<llvm::ConstantInt>(hint->getOperand(1))->isZero();
}

// SPIR-V's VecTypeHint has no sign, which CL_KERNEL_ATTRIBUTES must show. A string keeps it.
void note_unsigned_hint(Words& module, const std::string& kernel) {
  const std::string note = "kernel_unsigned_hint." + kernel;
  Words words = words_of(note, note.size() / sizeof(uint32_t) + 1);
  uint32_t& id_bound = module[3];
  words.insert(words.begin(), {first_word(spv::OpString, words.size() + 2), id_bound++});
  size_t after_modes = 0;
  const std::vector<Instruction> instructions = split_instructions(module).value();
  for (Instruction instruction : instructions)
    if (opcode(instruction) == spv::OpExecutionMode)
      after_modes = instruction.data() + instruction.size() - module.data();
  if (after_modes != 0) module.insert(module.begin() + after_modes, words.begin(), words.end());
}

}  // namespace

Result<Words> translate(llvm::Module& module) {
  std::vector<std::string> unsigned_hints;
  for (const llvm::Function& function : module)
    if (hints_unsigned_type(function)) unsigned_hints.push_back(function.getName().str());
  std::ostringstream stream;
  std::string error;
  if (!llvm::writeSpirv(&module, translator_options(), stream, error))
    return {.log = "error: cannot translate to SPIR-V: " + error + '\n'};
  const std::string_view bytes = stream.view();
  Words words = tidied(words_of(bytes, bytes.size() / sizeof(uint32_t)));
  replace_instruction_calls(words);
  for (const std::string& kernel : unsigned_hints) note_unsigned_hint(words, kernel);
  return {.ok = true, .value = std::move(words)};
}

}  // namespace indium::compiler
