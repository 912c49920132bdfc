// What the writer makes must be valid, and mean the same when it is read again.
#include <spirv-tools/libspirv.hpp>

#include "nir-lite/builtins/builtins.hpp"
#include "nir-lite/passes/optimize.hpp"
#include "nir-lite/spirv/reader.hpp"
#include "nir-lite/spirv/writer.hpp"
#include "tests/nir-lite/expect_pass.hpp"
#include "util/text.hpp"

#if INDIUM_CATCH2_VERSION >= 3
#include <catch2/matchers/catch_matchers_string.hpp>
#endif

namespace indium::nir {
namespace {

using util::concat;

std::string kernel(std::string_view parameters, std::string_view body) {
  return concat("func @k(%p: global*", parameters, ") {\n", body, "\nreturn\n}\n");
}

std::string cleaned(Function& function) {
  PassRunner passes;
  lower_builtins(function, {.native_half = true});
  clean_up(function, passes);
  function.kernel.reset();
  function.linkage = Linkage::Internal;
  return print(function);
}

std::unique_ptr<Module> write_and_read(const std::string& text, uint32_t sub_group_size = 0) {
  const std::vector<uint32_t> words = write_spirv(*parse_valid(text)->functions[0], sub_group_size);
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_3);
  std::string complaints;
  tools.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&,
                               const char* message) { complaints += message; });
  CHECK(tools.Validate(words));
  CHECK(complaints.empty());
  auto module = std::make_unique<Module>();
  read_spirv(words, {}, *module);
  return module;
}

void expect_back(const std::string& written, const std::string& read) {
  INFO(written);
  CHECK(cleaned(*write_and_read(written)->functions[0]) ==
        cleaned(*parse_valid(read)->functions[0]));
}

void expect_round_trip(const std::string& text) { expect_back(text, text); }

// One operation on parameters, whose result is stored.
void expect_operations(std::string_view names, std::string_view type, std::string_view operands) {
  for (const std::string_view name : util::split(names, ' '))
    expect_round_trip(kernel(concat(", %a: ", type, ", %b: ", type),
                             concat("%r = ", name, ' ', type, ' ', operands, "\nstore %p, %r")));
}

TEST_CASE("arithmetic survives a round trip through SPIR-V") {
  for (const char* type : {"i8", "i16", "i32", "i64"}) {
    expect_operations(
        "add sub mul and or xor rotate_left smin smax umin umax smul_high umul_high sadd_sat "
        "uadd_sat ssub_sat usub_sat",
        type, "%a, %b");
    expect_operations("shl lshr ashr sdiv udiv srem urem", type, "%a, 7");
    expect_operations("abs clz ctz popcount bit_reverse", type, "%a");
  }
  for (const char* type : {"f16", "f32", "f64"}) {
    expect_operations("fadd fsub fmul fdiv fmin fmax copysign", type, "%a, %b");
    expect_operations("fneg fabs sqrt floor ceil round_to_zero round_to_even", type, "%a");
    expect_operations("fma", type, "%a, %b, -1.5");
  }
}

TEST_CASE("math survives a round trip through SPIR-V") {
  constexpr std::string_view names[] = {
#define MATH(name, text) text,
#include "nir-lite/ir/math.def"
#undef MATH
  };
  for (const std::string_view name : names) {
    const bool is_binary =
        std::string_view("atan2,fmod,hypot,pow,remainder,").find(concat(name, ',')) !=
        std::string_view::npos;
    expect_operations("math", "f64", concat(is_binary ? "%a, %b" : "%a", " function=", name));
  }
  for (const std::string_view name : util::split("cos exp exp2 exp10 log log2 log10 sin tan", ' '))
    expect_operations("math", "f32", concat("%a function=", name, " relaxed"));
}

TEST_CASE("comparisons and conversions survive a round trip through SPIR-V") {
  for (const std::string_view name : util::split("ieq ine slt sle ult ule feq fne flt fle", ' ')) {
    const char* type = name[0] == 'f' ? "f32" : "i32";
    expect_round_trip(kernel(
        concat(", %a: ", type, ", %b: ", type),
        concat("%c = ", name, " bool %a, %b\n%r = select ", type, " %c, %a, 3\nstore %p, %r")));
  }
  for (const auto& [from, conversion] :
       std::initializer_list<std::pair<const char*, const char*>>{{"i64", "trunc i8"},
                                                                  {"i8", "zext i32"},
                                                                  {"i16", "sext i64"},
                                                                  {"f64", "fresize f16"},
                                                                  {"f32", "ftos i64"},
                                                                  {"f32", "ftou i8"},
                                                                  {"i32", "stof f64"},
                                                                  {"i64", "utof f16"},
                                                                  {"i32", "bitcast f32"},
                                                                  {"i64", "int_to_ptr local*"},
                                                                  {"local*", "ptr_to_int i64"}})
    expect_round_trip(
        kernel(concat(", %a: ", from), concat("%r = ", conversion, " %a\nstore %p, %r")));
}

TEST_CASE("the SPIR-V writer defines what SPIR-V leaves undefined") {
  expect_back(kernel(", %a: i32, %b: i32", R"(
      %shifted = shl i32 %a, %b
      %r = udiv i32 %shifted, %b
      store %p, %r
      store %p, i8 undef volatile)"),
              kernel(", %a: i32, %b: i32", R"(
      %amount = and i32 %b, 31
      %shifted = shl i32 %a, %amount
      %divisor = umax i32 %b, 1
      %r = udiv i32 %shifted, %divisor
      store %p, %r
      store %p, i8 0 volatile)"));
}

TEST_CASE("control flow and memory survive a round trip through SPIR-V") {
  expect_round_trip(kernel(", %l: local*, %n: i64", R"(
    entry:
      %slot = alloca private* size=48 align=16
      %id = local_id i64 y
      jump loop
    loop:
      %at = phi global* entry: %p, loop: %after
      %value = load i16 %at align=1 volatile
      %index = zext i64 %value
      %place = ptr_add private* %slot, %index
      store %place, %value
      %after = ptr_add global* %at, i64 6
      %more = ult bool %index, %n
      branch %more, loop, done
    done:
      barrier scope=work_group
      fence order=release scope=device
      %old = atomic_update i32 %l, i32 4 combine=smax scope=work_group
      %found = atomic_compare_swap i64 %p, %n, %id order=acquire scope=device
      %seen = atomic_load i32 %p order=sequential scope=system
      %lane = sub_group_shuffle i32 %seen, %old
      atomic_store %p, %lane order=release scope=device
      %group = group_id i64 z
      %last = load i64 %slot
      %sum = add i64 %last, %group
      store %l, %sum)"));
}

// Lanes of constants fold to the same stores, whichever way they are taken apart.
TEST_CASE("the SPIR-V writer splits vectors that SPIR-V has no type for") {
  expect_back(kernel("", R"(
      %bytes = bitcast i8x24 i64x3 <0x0807060504030201, 0x100f0e0d0c0b0a09, 0x1817161514131211>
      %picked = shuffle i8x6 %bytes, %bytes [23, 0, 25, 9, 8, 16]
      %changed = insert i8x6 %picked, i8 99, i32 2
      %small = ult boolx6 %changed, i8x6 <0, 5, 5, 50, 5, 50>
      %mask = sext i8x6 %small
      %mixed = xor i8x6 %changed, %mask
      %wide = bitcast i16x3 %mixed
      %five = compose i16x5 %wide, i16x2 <1, 2>
      store %p, %five align=16
      %any = any bool %small
      %all = all bool %small
      %differ = xor bool %any, %all
      %flag = zext i8 %differ
      store %p, %flag volatile)"),
              kernel("", R"(
      store %p, i16x4 <0xfe18, 0xf563, 0xee09, 1> align=16
      %rest = ptr_add global* %p, i64 8
      store %rest, i16 2 align=8
      store %p, i8 1 volatile)"));
}

TEST_CASE("the SPIR-V writer states the sub-group size") {
  const std::string text = kernel("", "%r = sub_group_ballot i64 bool true\nstore %p, %r");
  CHECK(write_and_read(text, 8)->functions[0]->kernel->required_sub_group_size == 8);
  CHECK(write_and_read(text)->functions[0]->kernel->required_sub_group_size == 0);
}

TEST_CASE("the SPIR-V writer refuses what has not been lowered") {
  const auto module = parse_valid(kernel("", "%r = global_id i64 x\nstore %p, %r"));
  CHECK_THROWS_WITH(write_spirv(*module->functions[0]), "cannot write global_id as SPIR-V");
}

}  // namespace
}  // namespace indium::nir
