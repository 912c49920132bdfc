#include "compiler/program/translate.hpp"

#include <LLVMSPIRVLib/LLVMSPIRVLib.h>

#include <cstring>
#include <sstream>

#include "compiler/program/repair.hpp"

namespace indium::compiler {
namespace {

SPIRV::TranslatorOpts translator_options() {
  using enum SPIRV::ExtensionID;
  SPIRV::TranslatorOpts::ExtensionsStatusMap extensions;
  for (SPIRV::ExtensionID extension :
       {SPV_EXT_shader_atomic_float_add, SPV_EXT_shader_atomic_float_min_max,
        SPV_KHR_bit_instructions, SPV_KHR_integer_dot_product, SPV_KHR_linkonce_odr,
        SPV_KHR_no_integer_wrap_decoration, SPV_KHR_subgroup_rotate})
    extensions[extension] = true;
  SPIRV::TranslatorOpts options(SPIRV::VersionNumber::SPIRV_1_4, extensions);
  options.setReplaceLLVMFmulAddWithOpenCLMad(true);
  options.setPreserveOCLKernelArgTypeMetadataThroughString(true);
  return options;
}

}  // namespace

Result<std::vector<uint32_t>> translate(llvm::Module& module) {
  repair_for_translator(module);
  std::ostringstream stream;
  std::string error;
  if (!llvm::writeSpirv(&module, translator_options(), stream, error))
    return {.log = "error: cannot translate to SPIR-V: " + error + '\n'};
  const std::string_view bytes = stream.view();
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  std::memcpy(words.data(), bytes.data(), words.size() * sizeof(uint32_t));
  return {.ok = true, .value = std::move(words)};
}

}  // namespace indium::compiler
