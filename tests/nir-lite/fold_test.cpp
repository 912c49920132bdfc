#include "nir-lite/passes/optimize.hpp"
#include "tests/nir-lite/expect_pass.hpp"
#include "util/text.hpp"

namespace indium::nir {
namespace {

// Both texts are instructions with semicolons between them. The function returns `%r`, or the
// operand that stands last in the text. No `after` means no change.
struct Case {
  std::string type;
  std::string before;
  std::string after = before;
};

std::string function_of(const std::string& type, const std::string& body) {
  std::string text = R"(global @table space=constant size=16 initial="\01\02\03\04\05"
      relocation 8 @variable
    global @variable size=4 initial="\01"
    func @f(%x: i32, %y: i32, %n: i64, %b: i8, %c: bool, %d: bool, %f: f32, %g: f32, )"
                     "%v: i32x4, %w: i32x4, %m: boolx4, %p: global*) -> " +
                     type + " {\n";
  for (std::string_view line : util::split(body, ';')) {
    const bool is_operand =
        line.find('=') == std::string_view::npos && line.find("store") == std::string_view::npos;
    if (is_operand) return util::concat(text, "return ", line, "\n}");
    text += util::concat(line, "\n");
  }
  return text + "return %r\n}";
}

void check(std::initializer_list<Case> cases) {
  for (const auto& [type, before, after] : cases)
    expect_pass(fold, function_of(type, before), function_of(type, after));
}

TEST_CASE("fold computes integer constants in their own width") {
  check({
      {"i8", "%r = add i8 200, 100", "i8 44"},
      {"i8", "%r = sdiv i8 -7, 2", "i8 -3"},
      {"i8", "%r = srem i8 -7, 3", "i8 -1"},
      {"i8", "%r = udiv i8 -7, 3", "i8 83"},
      {"i16", "%r = ashr i16 -32768, 15", "i16 -1"},
      {"i8", "%r = rotate_left i8 0x81, 9", "i8 3"},
      {"i64", "%r = rotate_left i64 5, 64", "i64 5"},
      {"i64", "%r = umul_high i64 -1, -1", "i64 -2"},
      {"i64", "%r = smul_high i64 -1, 1", "i64 -1"},
      {"i8x2", "%r = sadd_sat i8x2 <100, -100>, <100, -100>", "i8x2 <127, -128>"},
      {"i8x2", "%r = uadd_sat i8x2 <200, 1>, 100", "i8x2 <255, 101>"},
      {"i8x2", "%r = usub_sat i8x2 <200, 1>, 100", "i8x2 <100, 0>"},
      {"i16x2", "%r = clz i16x2 <0, 1>", "i16x2 <16, 15>"},
      {"i16x2", "%r = ctz i16x2 <0, 8>", "i16x2 <16, 3>"},
      {"i8", "%r = bit_reverse i8 3", "i8 0xc0"},
      {"boolx2", "%r = slt boolx2 i8x2 <-1, 1>, i8x2 0", "boolx2 <true, false>"},
      {"i32", "%r = sext i32 true", "i32 -1"},
      {"i16x2", "%r = bitcast i16x2 i32 0x00020001", "i16x2 <1, 2>"},
      {"i64", "%r = mask_bits i64 boolx4 <true, false, true, true>", "i64 13"},
      {"i32", "%r = udiv i32 1, 0"},
      {"i32", "%r = sdiv i32 0x80000000, -1"},
      {"i32", "%r = shl i32 1, 32"},
  });
}

TEST_CASE("fold computes only the floating-point bits that every target would") {
  check({
      {"f32", "%r = fadd f32 16777216, 1", "f32 16777216"},
      {"f32", "%r = fdiv f32 1, 3", "f32 0x3eaaaaab"},
      {"f16", "%r = fmul f16 300, 300", "f16 inf"},
      {"f32", "%r = fma f32 0x3f800001, 0x3f800001, 0xbf800002", "f32 0x28800000"},
      {"f64", "%r = round_to_even f64 2.5", "f64 2"},
      {"f32", "%r = stof f32 i64 0x4000004000000001", "f32 0x5e800001"},
      {"i32", "%r = ftos i32 f32 -2.9", "i32 -2"},
      {"f32", "%r = fneg f32 0x7fc00001", "f32 0xffc00001"},
      {"bool", "%r = fne bool f32 0x7fc00000, f32 0x7fc00000", "true"},
      {"i32", "%r = ftos i32 f32 3e9"},
      {"f32", "%r = fdiv f32 0, 0"},
      {"f32", "%r = fmin f32 0, -0"},
      {"f32", "%r = mad f32 1, 2, 3"},
      {"f32", "%r = math f32 0 function=sin"},
      {"f32", "%a = fadd f32 %f, 1; %r = fadd f32 %a, 2"},
      {"f32", "%r = fadd f32 %f, 0"},
      {"bool", "%r = feq bool %f, %f"},
  });
}

TEST_CASE("fold keeps a no-wrap flag only where it stays true") {
  check({
      {"i32", "%a = add i32 1, %x nsw nuw; %r = add i32 %a, 2 nsw nuw",
       "%r = add i32 %x, 3 nsw nuw"},
      {"i32", "%a = add i32 %x, 1; %r = add i32 %a, 2 nsw", "%r = add i32 %x, 3"},
      {"i8", "%a = add i8 %b, 100 nsw; %r = add i8 %a, 100 nsw", "%r = add i8 %b, 200"},
      {"i8", "%a = mul i8 %b, 16 nsw; %r = mul i8 %a, 8 nsw", "%r = mul i8 %b, 128"},
      {"i32", "%r = sub i32 %x, 1 nsw nuw", "%r = add i32 %x, -1 nsw"},
      {"i8", "%r = sub i8 %b, -128 nsw", "%r = add i8 %b, -128"},
  });
}

TEST_CASE("fold simplifies integer arithmetic") {
  check({
      {"i32", "%a = add i32 %x, %y; %r = sub i32 %a, %x", "%y"},
      {"i32", "%a = mul i32 %x, 1; %s = shl i32 %a, 0; %r = or i32 %s, %x", "%x"},
      {"i32", "%r = udiv i32 %x, 8", "%r = lshr i32 %x, 3"},
      {"i32", "%r = urem i32 %x, 8", "%r = and i32 %x, 7"},
      {"i32", "%r = srem i32 %x, 1", "i32 0"},
      {"i32", "%r = sdiv i32 %x, 4",
       "%s = ashr i32 %x, 31; %a = and i32 %s, 3; %t = add i32 %x, %a; %r = ashr i32 %t, 2"},
      {"i32", "%z = zext i32 %b; %r = srem i32 %z, 4", "%z = zext i32 %b; %r = and i32 %z, 3"},
      {"i32", "%r = sdiv i32 %x, 0x80000000"},
      {"i32", "%h = lshr i32 %x, 27; %r = and i32 %h, 31", "%r = lshr i32 %x, 27"},
      {"i32", "%l = shl i32 %x, 7; %h = lshr i32 %x, 25; %r = or i32 %h, %l",
       "%r = rotate_left i32 %x, 7"},
      {"i32",
       "%k = and i32 %y, 31; %l = shl i32 %x, %k; %s = sub i32 32, %y; %j = and i32 %s, 31;"
       "%h = lshr i32 %x, %j; %r = or i32 %l, %h",
       "%r = rotate_left i32 %x, %y"},
      {"i32", "%l = shl i32 %x, 7; %h = lshr i32 %x, 24; %r = or i32 %h, %l"},
  });
}

TEST_CASE("fold shortens chains of conversions") {
  check({
      {"i32", "%e = sext i64 %x; %r = trunc i32 %e", "%x"},
      {"i16", "%e = sext i64 %b; %r = trunc i16 %e", "%r = sext i16 %b"},
      {"i64", "%e = zext i32 %b; %r = sext i64 %e", "%r = zext i64 %b"},
      {"i64", "%e = sext i32 %b; %r = zext i64 %e"},
      {"i64", "%i = local_id i64 x; %t = trunc i32 %i; %r = sext i64 %t", "%r = local_id i64 x"},
      {"i64", "%i = global_id i64 x; %t = trunc i32 %i; %r = sext i64 %t"},
      {"f32", "%i = bitcast i8x4 %f; %r = bitcast f32 %i", "%f"},
      {"global*", "%i = ptr_to_int i64 %p; %r = int_to_ptr global* %i", "%p"},
  });
}

TEST_CASE("fold keeps truth values boolean") {
  check({
      {"bool", "%z = select i32 %c, 1, 0; %r = ine bool %z, i32 0", "%c"},
      {"bool", "%z = zext i8 %c; %a = and i8 %z, 1; %r = ieq bool %a, i8 0",
       "%r = xor bool %c, true"},
      {"boolx4", "%s = select i32x4 %m, -1, 0; %r = slt boolx4 %s, i32x4 0", "%m"},
      {"i32", "%s = zext i32 %c; %t = zext i32 %d; %r = and i32 %s, %t",
       "%a = and bool %c, %d; %r = zext i32 %a"},
      {"bool", "%l = slt bool %x, %y; %r = xor bool %l, true", "%r = sle bool %y, %x"},
      {"bool", "%l = flt bool %f, %g; %r = xor bool %l, true"},
      {"bool", "%r = select bool %c, %d, false", "%r = and bool %c, %d"},
      {"bool", "%r = select bool %c, true, %d", "%r = or bool %c, %d"},
      {"bool", "%z = zext i32 %b; %r = slt bool %z, i32 256", "true"},
      {"bool", "%z = zext i32 %b; %r = slt bool %z, i32 255"},
      {"bool",
       "%e = xor bool %d, true; %s = and bool %c, %d; %t = and bool %e, %c; %r = or bool %s, %t",
       "%c"},
  });
}

TEST_CASE("fold simplifies selects") {
  check({
      {"i32", "%e = xor bool %c, true; %r = select i32 %e, %x, %y", "%r = select i32 %c, %y, %x"},
      {"i32", "%r = select i32 %c, %x, undef", "%x"},
      {"i32", "%l = slt bool %x, %y; %r = select i32 %l, %x, %y", "%r = smin i32 %x, %y"},
      {"i32", "%l = ule bool %y, %x; %r = select i32 %l, %x, %y", "%r = umax i32 %x, %y"},
      {"f32", "%l = flt bool %f, %g; %r = select f32 %l, %f, %g"},
      {"i32", "%s = select i32 %c, %x, 1; %r = select i32 %c, %s, %y",
       "%r = select i32 %c, %x, %y"},
  });
}

TEST_CASE("fold follows lanes to their origin") {
  check({
      {"i32", "%i = insert i32x4 %v, %x, i32 1; %r = extract i32 %i, 1", "%x"},
      {"i32", "%i = insert i32x4 %v, %x, i32 1; %r = extract i32 %i, 2", "%r = extract i32 %v, 2"},
      {"i32", "%i = insert i32x4 %v, %x, %y; %r = extract i32 %i, 2"},
      {"i32x2", "%i = insert i32x2 undef, %x, i32 0; %r = insert i32x2 %i, %y, i32 1",
       "%r = compose i32x2 %x, %y"},
      {"i32x4", "%i = insert i32x4 undef, %x, i32 0; %r = shuffle i32x4 %i, undef [0, 0, 0, 0]",
       "%r = splat i32x4 %x"},
      {"i32x4",
       "%s = shuffle i32x3 %v, %w [0, 1, 2]; %r = shuffle i32x4 %s, i32x3 undef [0, 1, 2, 3]",
       "%v"},
      {"i32x2", "%s = shuffle i32x4 %v, %w [7, 1, 2, 0]; %r = shuffle i32x2 %s, %s [0, 7]",
       "%r = shuffle i32x2 %w, %v [3, 4]"},
      {"i32x2", "%s = extract i32 %v, 3; %t = extract i32 %v, 0; %r = compose i32x2 %s, %t",
       "%r = shuffle i32x2 %v, i32x4 undef [3, 0]"},
      {"i32x3", "%r = compose i32x3 i32 1, i32x2 <2, 3>", "i32x3 <1, 2, 3>"},
      {"i32x4", "%a = compose i32x8 %v, %w; %r = shuffle i32x4 %a, %a [4, 5, 6, 7]", "%w"},
      {"i32x8",
       "%a = compose i32x12 %v, %w, %v; %r = shuffle i32x8 %a, %a [4, 5, 6, 7, 8, 9, 10, 11]",
       "%r = compose i32x8 %w, %v"},
  });
}

TEST_CASE("fold tidies a gang's masks and splats") {
  check({
      {"boolx4", "%a = and boolx4 true, %m; %r = or boolx4 %a, false", "%m"},
      {"i32x4", "%r = select i32x4 boolx4 false, %v, %w", "%w"},
      {"bool", "%s = splat boolx64 %c; %r = any bool %s", "%c"},
      {"bool", "%r = all bool boolx2 <true, false>", "false"},
      {"i32x1024", "%s = splat i32x1024 %x; %r = add i32x1024 %s, 1 nsw",
       "%a = add i32 %x, 1 nsw; %r = splat i32x1024 %a"},
      {"i32x2", "%s = splat i32x2 %x; %r = add i32x2 %s, <0, 1>"},
      {"i32x4", "%r = masked_load i32x4 %p, boolx4 true align=16", "%r = load i32x4 %p align=16"},
      {"i32x4", "masked_store %p, %v, boolx4 false; %r = masked_load i32x4 %p, boolx4 false",
       "i32x4 0"},
      {"i32", "masked_store %p, %v, boolx4 true; %x", "store %p, %v; %x"},
  });
}

TEST_CASE("fold sees through pointers") {
  check({
      {"global*", "%a = ptr_add global* %p, i64 4; %r = ptr_add global* %a, i64 -4", "%p"},
      {"i32", "%a = space_cast generic* %p; %s = ptr_add generic* %a, %n; %r = load i32 %s",
       "%s = ptr_add global* %p, %n; %r = load i32 %s"},
      {"bool", "%a = space_cast generic* %p; %r = is_space bool %a space=local", "false"},
      {"i16x2", "%a = ptr_add constant* @table, i64 2; %r = load i16x2 %a", "i16x2 <0x0403, 5>"},
      {"i32", "%a = ptr_add constant* @table, i64 6; %r = load i32 %a"},
      {"i32", "%a = ptr_add constant* @table, i64 16; %r = load i32 %a"},
      {"i32", "%r = load i32 @table volatile"},
      {"i32", "%r = load i32 @variable"},
  });
}

}  // namespace
}  // namespace indium::nir
