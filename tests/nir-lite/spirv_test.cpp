#include "tests/support/spirv.hpp"

#include "nir-lite/passes/link.hpp"
#include "nir-lite/passes/optimize.hpp"
#include "nir-lite/spirv/reader.hpp"
#include "tests/nir-lite/expect_pass.hpp"

namespace indium::nir {
namespace {

using test::SpirvText;

std::unique_ptr<Module> read(const SpirvText& text, const ReadOptions& options = {}) {
  auto module = std::make_unique<Module>();
  read_spirv(test::assemble(text), options, *module);
  link(*module, false);
  validate(*module);
  return module;
}

// A function of a global int pointer %p and an int %x.
SpirvText with_code(const std::string& code, SpirvText text = {}) {
  text.header += "\nOpName %f \"f\"";
  text.declarations += "\n%f_type = OpTypeFunction %void %global_int %int";
  text.functions = R"(%f = OpFunction %void None %f_type
                      %p = OpFunctionParameter %global_int
                      %x = OpFunctionParameter %int
                      %entry = OpLabel
                   )" +
                   code + "\nOpReturn\nOpFunctionEnd";
  return text;
}

void expect_code(const SpirvText& text, const std::string& expected) {
  const std::unique_ptr<Module> module = read(text);
  Function& function = *module->functions.back();
  simplify_control_flow(function);
  CHECK(print(function) ==
        print(*parse_valid("func @f(%p: global*, %x: i32) {\n" + expected + "\nreturn\n}")
                   ->functions.back()));
}

std::string refusal(std::span<const uint32_t> words) {
  try {
    Module module;
    read_spirv(words, {}, module);
    for (const auto& function : module.functions)
      if (!function->refusal.empty()) return function->refusal;
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST_CASE("an access chain extends its indices and adds constants last") {
  expect_code(with_code(R"(%s = OpBitcast %global_record %p
                           %q = OpInBoundsPtrAccessChain %global_int %s %minus1 %c1 %x %c2
                           OpStore %q %x Volatile)",
                        {.declarations = R"(%list = OpTypeArray %int3 %c2
                                            %record = OpTypeStruct %char %list
                                            %global_record = OpTypePointer CrossWorkgroup %record
                                            %minus1 = OpConstant %int 0xffffffff)"}),
              R"(%wide = sext i64 %x
                 %bytes = mul i64 %wide, 16 nsw
                 %row = ptr_add global* %p, %bytes
                 %q = ptr_add global* %row, i64 -24
                 store %q, %x volatile)");
}

TEST_CASE("members of a packed structure are not aligned") {
  expect_code(with_code(R"(%s = OpBitcast %global_record %p
                           %q = OpAccessChain %global_int %s %c1
                           OpStore %q %x)",
                        {.header = "OpDecorate %record CPacked",
                         .declarations = R"(%record = OpTypeStruct %char %int
                           %global_record = OpTypePointer CrossWorkgroup %record)"}),
              R"(%q = ptr_add global* %p, i64 1
                 store %q, %x align=1)");
}

TEST_CASE("decorations and lines reach instructions") {
  expect_code(with_code(R"(OpLine %file 12 1
                           %sum = OpIAdd %int %x %c1
                           OpNoLine
                           %plain = OpConvertSToF %float %x
                           %rounded = OpConvertSToF %float %x
                           %clamped = OpSConvert %char %x)",
                        {.header = R"(%file = OpString "a.cl"
                                      OpDecorate %group NoSignedWrap
                                      %group = OpDecorationGroup
                                      OpGroupDecorate %group %sum
                                      OpDecorate %plain FPRoundingMode RTE
                                      OpDecorate %rounded FPRoundingMode RTP
                                      OpDecorate %clamped SaturatedConversion)"}),
              R"(%sum = add i32 %x, 1 nsw line=12 column=1
                 %plain = stof f32 %x
                 %rounded = convert f32 %x source_signed rounding=up
                 %clamped = convert i8 %x source_signed result_signed saturate rounding=zero)");
}

TEST_CASE("an OpenCL.std instruction keeps its literal apart") {
  expect_code(with_code(R"(%at = OpUConvert %long %x
                           %v = OpExtInst %int2 %std vloadn %at %p 2)"),
              R"(%at = zext i64 %x
                 %v = builtin i32x2 %at, %p [2] builtin=171)");
}

TEST_CASE("a relaxed atomic on global memory holds across work-groups") {
  expect_code(with_code(R"(%old = OpAtomicISub %int %p %c2 %c0 %x
                           %ordered = OpAtomicLoad %int %p %c2 %c2)"),
              R"(%negated = sub i32 0, %x
                 %old = atomic_update i32 %p, %negated combine=add scope=device
                 %ordered = atomic_load i32 %p order=acquire scope=work_group)");
}

const SpirvText variables = {.header = R"(OpName %table "table"
                 OpDecorate %pointer LinkageAttributes "pointer" Export
                 OpDecorate %n SpecId 4)",
                             .declarations = R"(%n = OpSpecConstant %int 1
                       %sum = OpSpecConstantOp %int IAdd %n %c2
                       %list = OpTypeArray %int %c3
                       %values = OpSpecConstantComposite %list %c1 %sum %c0
                       %global_list = OpTypePointer CrossWorkgroup %list
                       %table = OpVariable %global_list CrossWorkgroup %values
                       %second = OpSpecConstantOp %global_int InBoundsAccessChain %table %c1
                       %global_pointer = OpTypePointer CrossWorkgroup %global_int
                       %pointer = OpVariable %global_pointer CrossWorkgroup %second)"};

TEST_CASE("initialisers are computed with specialisation applied") {
  CHECK(print(*read(variables, {.specialization = {{4, 5}}})) ==
        R"(global @table size=12 align=4 initial="\01\00\00\00\07\00\00\00"
global @pointer linkage=export size=8 align=8 initial="\04\00\00\00\00\00\00\00"
  relocation 0 @table
)");
}

TEST_CASE("a constant address without indices steps by its result's pointee") {
  SpirvText text = variables;
  text.declarations += R"(
    %global_char = OpTypePointer CrossWorkgroup %char
    %fourth_byte = OpSpecConstantOp %global_char PtrAccessChain %table %c3
    %global_address = OpTypePointer CrossWorkgroup %global_char
    %address = OpVariable %global_address CrossWorkgroup %fourth_byte)";
  CHECK(read(text)->globals.back()->initial.at(0) == std::byte{3});
}

const SpirvText kernel = {.header = R"(OpEntryPoint Kernel %k "k"
                 OpEntryPoint Kernel %k "twin"
                 OpExecutionMode %k LocalSize 8 2 1
                 OpExecutionMode %k VecTypeHint 0x40005
                 %types = OpString "kernel_arg_type.k.pair<a,b>*,S,image2d_array_t,"
                 %qualifiers = OpString "kernel_arg_type_qual.k.const volatile,,,"
                 OpName %in "in"
                 OpDecorate %s FuncParamAttr ByVal)",
                          .declarations = R"(%record = OpTypeStruct %char %int3
                       %private_record = OpTypePointer Function %record
                       %image = OpTypeImage %void 2D 0 1 0 0 Unknown WriteOnly
                       %k_type = OpTypeFunction %void %global_int %private_record %image)",
                          .functions = R"(%k = OpFunction %void None %k_type
                    %in = OpFunctionParameter %global_int
                    %s = OpFunctionParameter %private_record
                    %picture = OpFunctionParameter %image
                    %entry = OpLabel
                    %whole = OpLoad %record %s
                    %x = OpCompositeExtract %int %whole 1 2
                    OpSwitch %x %done 1 %other 2 %done
                    %other = OpLabel
                    %size = OpImageQuerySize %int3 %picture
                    %layers = OpCompositeExtract %int %size 2
                    OpBranch %done
                    %done = OpLabel
                    %y = OpPhi %int %c3 %entry %layers %other
                    OpStore %in %y
                    OpReturn
                    OpFunctionEnd)"};

TEST_CASE("an entry point describes its arguments") {
  const std::vector<abi::KernelInfo> kernels = describe(*read(kernel)).kernels;
  REQUIRE(kernels.size() == 2);
  CHECK(kernels[1].name == "twin");
  CHECK(kernels[1].required_group_size == abi::Extent3{8, 2, 1});
  CHECK(kernels[0].vector_type_hint == "float4");
  const std::vector<abi::KernelArg>& args = kernels[0].args;
  CHECK(args.at(0).name == "in");
  CHECK(args.at(0).type_name == "pair<a,b>*");
  CHECK((args.at(0).is_const && args.at(0).is_volatile && !args.at(0).is_restrict));
  CHECK(args.at(1).kind == abi::ArgKind::Value);
  CHECK(args.at(1).size == 32);
  CHECK(args.at(2).image_kind == abi::ImageKind::PlaneArray);
  CHECK(args.at(2).access == abi::Access::WriteOnly);
}

TEST_CASE("one kernel is read without the other functions") {
  SpirvText text = kernel;
  text.declarations += "\n%plain_type = OpTypeFunction %void\n";
  text.functions += R"(
    %unused = OpFunction %void None %plain_type
    %nothing = OpLabel
    OpReturn
    OpFunctionEnd)";
  const std::unique_ptr<Module> alone = read(text, {.only_kernel = "twin"});
  REQUIRE(alone->functions.size() == 1);
  CHECK(alone->functions[0]->kernel->name == "twin");
}

TEST_CASE("the reader takes either byte order") {
  std::vector<uint32_t> words = test::assemble(kernel);
  for (uint32_t& word : words) word = __builtin_bswap32(word);
  Module module;
  read_spirv(words, {}, module);
  link(module, false);
  CHECK(print(module) == print(*read(kernel)));
}

TEST_CASE("the reader says why it refuses a module") {
  const std::pair<SpirvText, std::string> cases[] = {
      {with_code("%a = OpIAdd %int %b %x\n%b = OpIAdd %int %x %x"), "is used before it is defined"},
      {with_code("%a = OpIAdd %long %x %x"), "has a wrong type"},
      {with_code("%a = OpFAdd %int %x %x"), "its types do not fit its operation"},
      {with_code("OpBranch %first\n%first = OpLabel\n%rest = OpLabel"), "has no end"},
      {with_code("%a = OpDPdx %int %x"), "unsupported SPIR-V: the instruction OpDPdx"},
      {with_code("%a = OpUndef %odd\n%b = OpCopyObject %odd %a", {"", "%odd = OpTypeInt 600 0"}),
       "integers of 600 bits"},
      {with_code("%a = OpLoad %self %p", {"", "%self = OpTypeStruct %self"}), "nested more than"},
      {with_code("OpStore %p %self", {"", "%self = OpSpecConstantOp %int IAdd %self %c1"}),
       "nested more than"},
      {with_code("%a = OpLoad %huge %p", {"", R"(%many = OpConstant %long 0x4000000000000000
                                                 %huge = OpTypeArray %int %many)"}),
       "so large an array"},
      {with_code("", {"OpEntryPoint Kernel %f \"f\"\nOpExecutionMode %f LocalSize 4 0 1"}),
       "a required work-group size of 0"},
      {with_code("", {"OpEntryPoint Kernel %f \"f\"\nOpExecutionMode %f SubgroupSize 3"}),
       "sub-groups of 3"},
  };
  for (const auto& [text, reason] : cases) {
    const std::string message = refusal(test::assemble(text));
    INFO(message << " should say " << reason);
    CHECK(message.find(reason) != std::string::npos);
  }
}

TEST_CASE("a damaged module is read or refused, and nothing worse") {
  for (const SpirvText& text : {kernel, variables}) {
    const std::vector<uint32_t> intact = test::assemble(text);
    size_t refused = 0;
    for (size_t at = 0; at < intact.size(); ++at) {
      refused += !refusal(std::span(intact).first(at)).empty();
      for (const uint32_t word : {0U, ~0U, intact[at] + 1, intact[at] - 1, intact[at] - 0x10000}) {
        std::vector<uint32_t> words = intact;
        words[at] = word;
        refused += !refusal(words).empty();
      }
    }
    CHECK(refusal(intact).empty());
    CHECK(refused > intact.size());
  }
}

}  // namespace
}  // namespace indium::nir
