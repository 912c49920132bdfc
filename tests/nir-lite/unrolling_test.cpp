// Unrolling whose result is too long for a file test, or that takes the whole optimiser.
#include "nir-lite/passes/optimize.hpp"
#include "tests/nir-lite/expect_pass.hpp"
#include "util/text.hpp"

namespace indium::nir {
namespace {

bool optimize_checked(Function& function) {
  PassRunner passes;
  passes.validating = true;
  const std::string before = print(function);
  optimize(function, passes);
  return print(function) != before;
}

bool unroll_whole(Function& function) { return unroll_loops(function, Vectors::Whole); }
bool unroll_split(Function& function) { return unroll_loops(function, Vectors::Split); }

std::string loop_of_squares(const std::string& type) {
  std::string text = "func @f(%x: " + type + ") -> " + type + R"( {
    top:
      jump body
    body:
      %i = phi i32 top: 0, body: %next
      %s0 = phi )" + type +
                     " top: %x, body: %s8\n";
  for (int step = 0; step < 8; ++step)
    text += util::concat("%s", step + 1, " = fmul ", type, " %s", step, ", %s", step, '\n');
  return text + R"(
      %next = add i32 %i, 1
      %more = slt bool %next, i32 12
      branch %more, body, done
    done:
      return %s8
    })";
}

TEST_CASE("unroll_loops counts each lane where vectors are split") {
  CHECK(unroll_whole(*parse_valid(loop_of_squares("f32x16"))->functions.back()));
  CHECK(unroll_split(*parse_valid(loop_of_squares("f32x4"))->functions.back()));
  CHECK(!unroll_split(*parse_valid(loop_of_squares("f32x16"))->functions.back()));
}

std::string triangle_of_stores(const std::string& last_offset) {
  return R"(func @f(%n: i64) -> i64 {
    top:
      %array = alloca private* size=320 align=8
      jump rows
    rows:
      %i = phi i64 top: 0, next_row: %i1
      jump columns
    columns:
      %j = phi i64 rows: 0, columns: %j1
      %offset = mul i64 %j, 8
      %at = ptr_add private* %array, %offset
      %product = mul i64 %i, %j
      store %at, %product
      %j1 = add i64 %j, 1
      %more_columns = sle bool %j1, %i
      branch %more_columns, columns, next_row
    next_row:
      %i1 = add i64 %i, 1
      %more_rows = slt bool %i1, i64 40
      branch %more_rows, rows, done
    done:
      %last = ptr_add private* %array, )" +
         last_offset + R"(
      %r = load i64 %last
      return %r
    })";
}

TEST_CASE("optimize unrolls long loops only if that frees an alloca") {
  expect_pass(optimize_checked, triangle_of_stores("i64 16"),
              "func @f(%n: i64) -> i64 {\nreturn i64 78\n}");
  expect_unchanged(unroll_whole, triangle_of_stores("%n"));
}

}  // namespace
}  // namespace indium::nir
