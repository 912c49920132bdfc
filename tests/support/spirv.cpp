#include "tests/support/spirv.hpp"

#include <spirv-tools/libspirv.hpp>
#include <stdexcept>

namespace indium::test {
namespace {

constexpr char capabilities[] = R"(
  OpCapability Addresses
  OpCapability Kernel
  OpCapability Linkage
  OpCapability GenericPointer
  OpCapability Int8
  OpCapability Int64
  OpCapability BitInstructions
  OpCapability DotProduct
  OpCapability DotProductInput4x8BitPacked
  OpExtension "SPV_KHR_bit_instructions"
  OpExtension "SPV_KHR_integer_dot_product"
  %std = OpExtInstImport "OpenCL.std"
  OpMemoryModel Physical64 OpenCL
)";

constexpr char common_declarations[] = R"(
  %void = OpTypeVoid
  %bool = OpTypeBool
  %char = OpTypeInt 8 0
  %int = OpTypeInt 32 0
  %long = OpTypeInt 64 0
  %float = OpTypeFloat 32
  %int2 = OpTypeVector %int 2
  %int3 = OpTypeVector %int 3
  %long3 = OpTypeVector %long 3
  %global_int = OpTypePointer CrossWorkgroup %int
  %private_int = OpTypePointer Function %int
  %input_long3 = OpTypePointer Input %long3
  %c0 = OpConstant %int 0
  %c1 = OpConstant %int 1
  %c2 = OpConstant %int 2
  %c3 = OpConstant %int 3
)";

}  // namespace

std::vector<uint32_t> assemble(const SpirvText& text) {
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_4);
  std::string problem;
  tools.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&,
                               const char* message) { problem = message; });
  std::vector<uint32_t> words;
  if (!tools.Assemble(capabilities + text.header + common_declarations + text.declarations + "\n" +
                          text.functions,
                      &words))
    throw std::runtime_error(problem);
  return words;
}

}  // namespace indium::test
