// The parts of SPIR-V that no OpenCL C source turns into.
#include "tests/support/spirv.hpp"

#include <algorithm>
#include <bit>

#include "tests/compiler/scratch.hpp"
#include "tests/kernels/each_item.hpp"

namespace indium::test {
namespace {

// `code` starts in block %entry, and makes the int %result from %i, the global ID less 20.
struct SpirvCase {
  const char* name;
  SpirvText text;
  const char* code;
  std::function<int(int)> expected;
};

std::vector<uint32_t> module_around(const SpirvText& text, const std::string& code) {
  return assemble(
      {"OpEntryPoint Kernel %test \"test\" %ids\n"
       "OpDecorate %ids BuiltIn GlobalInvocationId\n" +
           text.header,
       R"(%ids = OpVariable %input_long3 Input
                      %c20 = OpConstant %int 20
                      %test_type = OpTypeFunction %void %global_int
                   )" +
           text.declarations,
       text.functions + R"(
                   %test = OpFunction %void None %test_type
                   %out = OpFunctionParameter %global_int
                   %entry = OpLabel
                   %all_ids = OpLoad %long3 %ids
                   %id = OpCompositeExtract %long %all_ids 0
                   %narrow_id = OpUConvert %int %id
                   %i = OpISub %int %narrow_id %c20
                   )" +
           code + R"(
                   %place = OpInBoundsPtrAccessChain %global_int %out %id
                   OpStore %place %result
                   OpReturn
                   OpFunctionEnd)"});
}

void check_spirv(std::initializer_list<SpirvCase> cases) {
  for (const SpirvCase& tested : cases) {
    DYNAMIC_SECTION(tested.name) {
      const Buffer<int> out(item_count);
      Program(module_around(tested.text, tested.code)).run("test", {{item_count}}, out);
      std::vector<int> expected;
      for (int item = 0; item < item_count; ++item) expected.push_back(tested.expected(item - 20));
      CHECK(out.read() == expected);
    }
  }
}

std::string refusal_of(const std::vector<uint32_t>& words) {
  try {
    const Program program(words);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "";
}

TEST_CASE("SPIR-V aggregates") {
  check_spirv({
      {"swap through phis",
       {.declarations = R"(%pair = OpTypeStruct %char %int
                           %zero = OpConstantNull %pair)"},
       R"(%start = OpCompositeInsert %pair %i %zero 1
          %rounds = OpBitwiseAnd %int %i %c3
          OpBranch %loop
          %loop = OpLabel
          %a = OpPhi %pair %start %entry %b %loop
          %b = OpPhi %pair %zero %entry %a %loop
          %n = OpPhi %int %c0 %entry %next %loop
          %next = OpIAdd %int %n %c1
          %again = OpULessThan %bool %n %rounds
          OpBranchConditional %again %loop %done
          %done = OpLabel
          %result = OpCompositeExtract %int %a 1)",
       [](int i) { return i % 2 == 0 ? i : 0; }},
      {"are selected, passed and returned",
       {.declarations = R"(%list = OpTypeArray %int2 %c2
                           %ones = OpConstantComposite %int2 %c1 %c1
                           %fixed = OpConstantComposite %list %ones %ones
                           %change_type = OpTypeFunction %list %list %int)",
        .functions = R"(%change = OpFunction %list None %change_type
                        %given = OpFunctionParameter %list
                        %value = OpFunctionParameter %int
                        %only = OpLabel
                        %changed = OpCompositeInsert %list %value %given 1 0
                        OpReturnValue %changed
                        OpFunctionEnd)"},
       R"(%mine = OpFunctionCall %list %change %fixed %i
          %negative = OpSLessThan %bool %i %c0
          %chosen = OpSelect %list %negative %fixed %mine
          %result = OpCompositeExtract %int %chosen 1 0)",
       [](int i) { return i < 0 ? 1 : i; }},
      {"are copied between layouts",
       {.header = "OpDecorate %packed CPacked", .declarations = R"(%loose = OpTypeStruct %char %int
                           %packed = OpTypeStruct %char %int
                           %byte = OpConstant %char 9)"},
       R"(%built = OpCompositeConstruct %loose %byte %i
          %copy = OpCopyLogical %packed %built
          %result = OpCompositeExtract %int %copy 1)",
       [](int i) { return i; }},
  });
}

TEST_CASE("SPIR-V arithmetic") {
  check_spirv({
      {"a modulus has the divisor's sign",
       {.declarations = "%minus3 = OpConstant %int 0xfffffffd\n%f7 = OpConstant %float 7"},
       R"(%whole = OpSMod %int %i %minus3
          %x = OpConvertSToF %float %i
          %real = OpFMod %float %x %f7
          %back = OpConvertFToS %int %real
          %scaled = OpIMul %int %back %c20
          %result = OpIAdd %int %scaled %whole)",
       [](int i) { return (i % 3 - 3) % 3 + (i % 7 + 7) % 7 * 20; }},
      {"carries, borrows and high halves",
       {.declarations = "%pair = OpTypeStruct %int %int"},
       R"(%sum = OpIAddCarry %pair %i %c3
          %difference = OpISubBorrow %pair %i %c2
          %product = OpSMulExtended %pair %i %c20
          %carry = OpCompositeExtract %int %sum 1
          %borrow = OpCompositeExtract %int %difference 1
          %high = OpCompositeExtract %int %product 1
          %flags = OpBitFieldInsert %int %carry %borrow %c1 %c1
          %result = OpBitFieldInsert %int %flags %high %c2 %c2)",
       [](int i) { return (i < 0 && i >= -3) + 2 * (i == 0 || i == 1) + (i < 0 ? 12 : 0); }},
      {"the bits of a wide integer are counted",
       {.declarations = "%wide = OpTypeInt 100 0"},
       R"(%extended = OpSConvert %wide %i
          %sixty = OpIMul %int %c20 %c3
          %x = OpShiftLeftLogical %wide %extended %sixty
          %leading = OpExtInst %wide %std clz %x
          %trailing = OpExtInst %wide %std ctz %x
          %size = OpExtInst %wide %std s_abs %x
          %ones = OpBitCount %wide %size
          %least = OpExtInst %wide %std s_min %extended %ones
          %zeros = OpIMul %wide %leading %trailing
          %both = OpIAdd %wide %zeros %least
          %result = OpSConvert %int %both)",
       [](int i) {
         const auto size = static_cast<unsigned>(std::abs(i));
         const int zeros = (8 + std::countl_zero(size)) * (60 + std::countr_zero(size));
         return i < 0 ? i : i == 0 ? 10000 : zeros + std::popcount(size);
       }},
      {"bit fields may be empty",
       {},
       R"(%count = OpBitwiseAnd %int %i %c3
          %result = OpBitFieldSExtract %int %i %c2 %count)",
       [](int i) { return (i & 3) == 0 ? 0 : (i << (30 - (i & 3))) >> (32 - (i & 3)); }},
      {"a packed dot product saturates",
       {.declarations = "%bytes = OpConstant %int 0x010000ff\n%top = OpConstant %int 0x7ffff000"},
       "%result = OpSUDotAccSat %int %i %bytes %top PackedVectorFormat4x8Bit",
       [](int i) {
         const long sum = 0x7ffff000L + static_cast<signed char>(i) * 255 - (i < 0);
         return static_cast<int>(std::min(sum, 0x7fffffffL));
       }},
      {"unordered comparisons hold for a NaN",
       {.declarations = "%f0 = OpConstant %float 0"},
       R"(%x = OpConvertSToF %float %i
          %size = OpExtInst %float %std fabs %x
          %sign = OpFDiv %float %x %size
          %less = OpFUnordLessThan %bool %sign %f0
          %differs = OpFOrdNotEqual %bool %sign %f0
          %low = OpSelect %int %less %c1 %c0
          %high = OpSelect %int %differs %c2 %c0
          %result = OpIAdd %int %low %high)",
       [](int i) { return (i <= 0) + 2 * (i != 0); }},
      {"a shuffle takes vectors of two lengths",
       {},
       R"(%two = OpCompositeConstruct %int2 %c1 %c2
          %three = OpCompositeConstruct %int3 %two %i
          %mixed = OpVectorShuffle %int3 %two %three 4 0xffffffff 1
          %lane = OpBitwiseAnd %int %i %c2
          %result = OpVectorExtractDynamic %int %mixed %lane)",
       [](int i) { return (i & 2) != 0 ? 2 : i; }},
  });
}

TEST_CASE("SPIR-V that real producers write, and the validator refuses") {
  check_spirv({
      {"a block comes before the one that dominates it",
       {},
       R"(OpBranch %loop
          %end = OpLabel
          %sum = OpIAdd %int %next %i
          OpBranch %last
          %loop = OpLabel
          %n = OpPhi %int %c0 %entry %next %loop
          %next = OpIAdd %int %n %c1
          %more = OpULessThan %bool %next %c3
          OpBranchConditional %more %loop %end
          %last = OpLabel
          %result = OpCopyObject %int %sum)",
       [](int i) { return i + 3; }},
      {"two loops share a merge block",
       {},
       R"(OpBranch %outer
          %outer = OpLabel
          OpLoopMerge %end %outer DontUnroll
          OpBranch %inner
          %inner = OpLabel
          OpLoopMerge %end %inner DontUnroll
          OpBranch %end
          %end = OpLabel
          %result = OpCopyObject %int %i)",
       [](int i) { return i; }},
      {"a type is declared twice",
       {.declarations = "%same = OpTypeInt 32 0"},
       "%result = OpIAdd %same %i %c1",
       [](int i) { return i + 1; }},
  });
}

TEST_CASE("SPIR-V's hints are ignored, and its other annotations are not") {
  check_spirv({
      {"lists of what may alias",
       {.declarations = R"(%domain = OpAliasDomainDeclINTEL
                           %scope = OpAliasScopeDeclINTEL %domain
                           %scopes = OpAliasScopeListDeclINTEL %scope)"},
       R"(%from = OpVariable %private_int Function %c2
          %to = OpVariable %private_int Function
          OpCopyMemory %to %from AliasScopeINTELMask %scopes Aligned 4
          %loaded = OpLoad %int %to Aligned|NoAliasINTELMask 4 %scopes
          %result = OpIAdd %int %i %loaded)",
       [](int i) { return i + 2; }},
      {"an alignment that a constant gives",
       {.header = "OpDecorateId %x AlignmentId %c64\nOpDecorateId %y AlignmentId %c64",
        .declarations = R"(%c64 = OpConstant %int 64
                           %local_char = OpTypePointer Workgroup %char
                           %x = OpVariable %local_char Workgroup
                           %y = OpVariable %local_char Workgroup)"},
       R"(%first = OpConvertPtrToU %int %x
          %second = OpConvertPtrToU %int %y
          %both = OpBitwiseOr %int %first %second
          %result = OpUMod %int %both %c64)",
       [](int) { return 0; }},
      {"a constant that goes on in a second instruction",
       {.declarations = R"(%triple = OpTypeStruct %int %int
                           OpTypeStructContinuedINTEL %int
                           %values = OpConstantComposite %triple %c1 %c2
                           OpConstantCompositeContinuedINTEL %c3)"},
       "%result = OpCompositeExtract %int %values 2",
       [](int) { return 3; }},
  });
}

TEST_CASE("SPIR-V as LLVM's own back end writes it") {
  std::vector<uint32_t> words = module_around(
      {.header = R"(OpDecorate %increment LinkageAttributes "_Z10atomic_incPU3AS3Vi" Import)",
       .declarations = R"(%c8 = OpConstant %int 8
          %three = OpTypeArray %int %c3
          %values = OpConstantComposite %three %c1 %c2 %c20
          %constant_three = OpTypePointer UniformConstant %three
          %constant_char = OpTypePointer UniformConstant %char
          %constant_int = OpTypePointer UniformConstant %int
          %local_three = OpTypePointer Workgroup %three
          %local_int = OpTypePointer Workgroup %int
          %event = OpTypeEvent
          %event_pointer = OpTypePointer Function %event
          %no_event = OpConstantNull %event
          %table = OpVariable %constant_three UniformConstant %values
          %tile = OpVariable %local_three Workgroup
          %eighth_byte = OpSpecConstantOp %constant_char InBoundsPtrAccessChain %table %c0 %c8
          %increment_type = OpTypeFunction %int %local_int)",
       .functions = R"(%increment = OpFunction %int None %increment_type
          %counter = OpFunctionParameter %local_int
          OpFunctionEnd)"},
      R"(%copying = OpGroupAsyncCopy %event %c2 %tile %out %c3 %c1 %no_event
          %pending = OpVariable %event_pointer Function
          OpStore %pending %copying
          OpGroupWaitEvents %c2 %c1 %pending
          %second = OpInBoundsPtrAccessChain %local_int %tile %c0 %c1
          %before = OpFunctionCall %int %increment %second
          %after = OpLoad %int %second
          %last = OpBitcast %constant_int %eighth_byte
          %twenty = OpLoad %int %last
          %result = OpIAdd %int %after %twenty)");
  words[2] = 43 << 16;  // Its number as a generator.
  const Buffer<int> data(std::vector{5, 6, 7});
  Program(words).run("test", {{1}}, data);
  CHECK(data.read() == std::vector{27, 6, 7});
}

TEST_CASE("a private variable outside its function may be read, and not changed") {
  const SpirvText text{.declarations = R"(%three = OpTypeArray %int %c3
      %private_three = OpTypePointer Function %three
      %private_bytes = OpTypePointer Function %char
      %private_element = OpTypePointer Function %int
      %values = OpConstantComposite %three %c1 %c20 %c3
      %size = OpConstant %long 12
      %initial = OpVariable %private_three Function %values)"};
  const auto copying = [&](const std::string& direction) {
    return module_around(text, R"(%own = OpVariable %private_three Function
        %outer = OpBitcast %private_bytes %initial
        %inner = OpBitcast %private_bytes %own
        OpCopyMemorySized )" + direction +
                                   R"( %size Volatile
        %second = OpInBoundsPtrAccessChain %private_element %own %c0 %c1
        %result = OpLoad %int %second)");
  };
  const Buffer<int> out(2);
  Program(copying("%inner %outer")).run("test", {{2}}, out);
  CHECK(out.read() == std::vector{20, 20});
  CHECK(contains(refusal_of(copying("%outer %inner")), "a private variable outside its function"));
}

TEST_CASE("printf takes a format that points to its array") {
  const Program program(module_around({.declarations = R"(%x = OpConstant %char 120
                     %end = OpConstant %char 0
                     %letters = OpTypeArray %char %c2
                     %constant_letters = OpTypePointer UniformConstant %letters
                     %text = OpConstantComposite %letters %x %end
                     %format = OpVariable %constant_letters UniformConstant %text)"},
                                      "%result = OpExtInst %int %std printf %format"));
  CHECK(capture_output([&] { program.run("test", {{2}}, Buffer<int>(2)); }) == "xx");
}

TEST_CASE("what is not implemented is refused by name, but only where a kernel uses it") {
  struct Unknown {
    std::string header, declarations, code, name;
  };
  const Unknown unknown = GENERATE(values<Unknown>({
      {"", "", "%used = OpDPdx %int %c1", "the instruction OpDPdx (capability Shader)"},
      {"", "%queue = OpTypeQueue", "%used = OpGetDefaultQueue %queue",
       "OpTypeQueue (capability DeviceEnqueue)"},
      {"OpDecorate %used FPRoundingMode RTZ", "%one = OpConstant %float 1",
       "%used = OpFAdd %float %one %one", "FPRoundingMode on the instruction OpFAdd"},
      {"OpDecorate %helper FunctionRoundingModeINTEL 32 RTZ", "", "",
       "the decoration FunctionRoundingModeINTEL"},
      {"OpMemberDecorate %pair 1 Offset 16",
       "%pair = OpTypeStruct %int %int\n%none = OpConstantNull %pair",
       "%used = OpCompositeExtract %int %none 1", "the decoration Offset"},
      {"", "%uniform = OpTypePointer Uniform %int\n%outside = OpVariable %uniform Uniform",
       "%used = OpLoad %int %outside", "the storage class Uniform"},
  }));
  INFO(unknown.name);
  const SpirvText text{unknown.header, unknown.declarations + "\n%plain = OpTypeFunction %void",
                       "%helper = OpFunction %void None %plain\n%start = OpLabel\n" + unknown.code +
                           "\nOpReturn\nOpFunctionEnd"};
  const std::string result = "%result = OpCopyObject %int %i";
  CHECK_NOTHROW(Program(module_around(text, result)));
  CHECK(contains(refusal_of(module_around(text, "%call = OpFunctionCall %void %helper\n" + result)),
                 unknown.name));
}

TEST_CASE("an execution mode that is not implemented is refused by name") {
  CHECK(contains(refusal_of(module_around({.header = "OpExecutionMode %test RoundingModeRTZ 32"},
                                          "%result = OpCopyObject %int %i")),
                 "the execution mode RoundingModeRTZ"));
}

TEST_CASE("the validator adds its words to a refusal") {
  const std::string log = refusal_of(module_around({}, "%result = OpExtInst %int %std sin %i"));
  CHECK(contains(log, "of OpenCL.std has wrong types"));
  CHECK(contains(log, "spirv-val says: "));
}

TEST_CASE("a specialisation constant reaches expressions and array lengths") {
  const std::vector<uint32_t> words = module_around(
      {.header = "OpDecorate %n SpecId 7", .declarations = R"(%n = OpSpecConstant %int 1
                                        %length = OpSpecConstantOp %int IMul %n %c3
                                        %list = OpTypeArray %int %length
                                        %global_list = OpTypePointer CrossWorkgroup %list)"},
      R"(%first = OpBitcast %global_list %out
                       %second = OpPtrAccessChain %global_int %first %c1 %c0
                       %distance = OpPtrDiff %int %second %out
                       %result = OpIAdd %int %distance %length)");
  const auto program = create(clCreateProgramWithIL, context(), words.data(), words.size() * 4);
  const cl_int value = 5;
  check(clSetProgramSpecializationConstant(program, 7, sizeof value, &value));
  check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  cl_int code = CL_SUCCESS;
  const Kernel kernel(clCreateKernel(program, "test", &code));
  check(code);
  const Buffer<int> out(1);
  kernel.run({{1}}, out);
  CHECK(out.read()[0] == 30);
}

}  // namespace
}  // namespace indium::test
