#include "tests/nir-lite/expect_pass.hpp"

namespace indium::nir {
namespace {

// The reason for which `text` is refused, or nothing.
std::string refusal(const std::string& text) {
  try {
    parse_valid(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

struct Refused {
  std::string text;
  std::string reason;
};

TEST_CASE("printing gives back the text that was parsed") {
  const std::string text = R"(file "a b.cl"
file "quote\22.h"
global @table space=constant size=16 align=8 initial="\01\00ab\ff"
  relocation 8 @table#1
global @table#1 linkage=export size=4
global @"" space=local size=64 align=16

func @"odd name"(%0: f64x2, %1: image*) -> f16 linkage=import

func @k(%0: global*, %1: image*) linkage=export {
  kernel name="k" hidden_offset=64 required_group_size=8x4x1 vector_type_hint="float4" uses_printf
  arg name="out" type="int*" kind=global size=8 restrict
  arg kind=image offset=8 access=read_only image=2d depth
b0:
  %2 = alloca private* size=12 align=4
  %3 = global_id i64 x line=3
  %4 = local_size i64 z file=1 line=4
  %5 = call f16 @"odd name"(f64x2 <0.1, -inf>, %1)
  %6 = fadd f16 %5, 0x7e01
  %7 = math f32x2 <1.5, -0> function=acos relaxed
  jump b1
b1:
  %8 = phi i64 b0: -1, b1: %9
  %9 = add i64 %8, 1 nsw nuw
  %10 = ult bool %9, %3
  branch %10, b1, b2
b2:
  %11 = load i32x3 @table align=16 volatile
  %12 = shuffle i32x2 %11, i32x3 undef [2, 0]
  %13 = select i32x2 boolx2 <true, false>, %12, 7
  %14 = select boolx2 bool true, false, undef
  %15 = splat local*x2 @""
  scatter %15, %13, %14
  %16 = atomic_update i32 @table#1, 1 combine=exchange order=acquire scope=device
  %17 = convert i8 %16 source_signed saturate rounding=up
  store %0, global* 0
  barrier scope=work_group
  return
}
)";
  CHECK(print(*parse_valid(text)) == text);
}

TEST_CASE("printing renames values and blocks in a fixed order") {
  CHECK(print(*parse_valid(R"(func @f(%flag: bool) -> i8 {  // A comment.
    start:
      branch %flag, yes, done
    done:
      %r = phi i8 yes: 0xff, start: 200
      return %r
    yes:
      jump done
    })")) == R"(func @f(%0: bool) -> i8 {
b0:
  branch %0, b1, b2
b1:
  jump b2
b2:
  %1 = phi i8 b0: -56, b1: -1
  return %1
}
)");
}

TEST_CASE("the parser names the line at fault") {
  const Refused cases[] = {
      {"%a = frob i32 1", "line 2: 'frob' is not an operation"},
      {"%a = add i33 1, 2", "line 2: 'i33' is not a type"},
      {"%a = add i32 %b, 2", "line 2: '%b' is not defined"},
      {"%a = add i32 1,", "line 2: the line ends too soon"},
      {"%a = add i32 1, 2 fast", "line 2: unexpected 'fast'"},
      {"%a = add i32 1.5, 2", "line 2: '1.5' is not a number of this type"},
      {"%a = add i32x2 <1>, 2", "line 2: the constant has the wrong number of lanes"},
      {"%a = work_dim i64\n%a = work_dim i64", "line 3: '%a' is defined twice"},
      {"jump away", "line 2: 'away' is not defined"},
      {"call @g()", "line 2: there is no function @g"},
      {"store @g, i8 1", "line 2: there is no global @g"},
      {"return 1", "line 2: '1' needs a type"},
      {"return\n}\nfunc @f() {", "line 4: @f is defined twice"},
      {"return\n}\nfile \"open", "line 4: '\"open' is not a string in quotes"},
  };
  for (const auto& [body, reason] : cases) CHECK(refusal("func @f() {\n" + body + "\n}") == reason);
  CHECK(refusal("func @f() {\nreturn") == "line 2: a function lacks its closing brace");
}

TEST_CASE("the validator refuses operands of the wrong type") {
  for (const std::string instruction : {
           "add i32 1, i64 2",
           "add bool true, true",
           "fadd i32 1, 2",
           "fma f32 1, 2",
           "slt bool f32 1, f32 2",
           "feq bool f32x2 1, f32x2 2",
           "trunc i64 i32 1",
           "zext i32x2 i8 1",
           "bitcast f32 i64 1",
           "select i32x4 boolx2 true, 1, 2",
           "compose i32x4 i32x2 1, i32 2",
           "extract i32 i32x2 1, i64 0",
           "shuffle i32x2 1, 2 [0, 4]",
           "load bool global* 0",
           "gather i32x4 global*x2 0, boolx2 true",
           "ptr_add global* 0, i32 4",
           "global_id i32 x",
           "call i32 @f()",
           "constant i32",
       }) {
    INFO(instruction);
    CHECK(refusal("func @f() {\n%a = " + instruction + "\nreturn\n}")
              .ends_with("its types do not fit its operation"));
  }
}

TEST_CASE("the validator refuses attributes that an operation does not take") {
  for (const std::string instruction : {"load i32 global* 0 align=3", "fadd f32 1, 2 nsw",
                                        "local_id i64 x size=4", "work_dim i64 y"}) {
    INFO(instruction);
    CHECK(refusal("func @f() {\n%a = " + instruction + "\nreturn\n}")
              .ends_with("its attributes do not fit its operation"));
  }
}

TEST_CASE("the validator refuses broken structure") {
  const Refused cases[] = {
      {"%a = work_dim i64", "`%1 = work_dim i64`: a block must end with its only terminator"},
      {"return\nreturn", "`return`: a block must end with its only terminator"},
      {"jump a\na:", "a block is empty"},
      {"jump start", "the entry block has a predecessor"},
      {"branch %c, a, a\na:\nreturn", "`branch %0, b1, b1`: a branch needs two targets"},
      {"jump a\na:\n%p = alloca private* align=1\nreturn",
       "`%1 = alloca private* align=1`: an alloca is outside the entry block"},
      {"branch %c, a, b\na:\njump b\nb:\n%p = phi i32 a: 1\nreturn",
       "`%1 = phi i32 b1: 1`: a phi needs one operand for each predecessor"},
      {"jump a\na:\nfence\n%p = phi i32 start: 1\nreturn",
       "`%1 = phi i32 b0: 1`: a phi follows another kind of instruction"},
      {"%a = add i32 %a, 1\nreturn", "`%1 = add i32 %1, 1`: an operand does not dominate this use"},
      {"branch %c, a, b\na:\n%x = work_dim i64\njump b\nb:\n%p = phi i64 a: 1, start: %x\nreturn",
       "`%2 = phi i64 b0: %1, b1: 1`: an operand does not dominate this use"},
  };
  for (const auto& [body, reason] : cases)
    CHECK(refusal("func @f(%c: bool) {\nstart:\n" + body + "\n}") == "@f: " + reason);
  CHECK(refusal("global @g size=1 initial=\"ab\"") == "@g: its initial bytes exceed its size");
  CHECK(refusal("global @g size=8\nrelocation 1 @g") == "@g: a relocation lies outside it");
}

}  // namespace
}  // namespace indium::nir
