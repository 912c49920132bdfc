// The passes that change control flow.
#include "nir-lite/passes/calls.hpp"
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

TEST_CASE("inline_calls merges returns and moves allocas to the entry") {
  const std::string callees = R"(func @outside(%x: i32)
    func @inner(%x: i32) {
      %a = alloca private* size=4 align=4
      call @outside(%x)
      return
    }
    func @outer(%c: bool) -> i32 {
    top:
      branch %c, yes, no
    yes:
      call @inner(i32 5)
      return i32 1
    no:
      return i32 2
    }
  )";
  expect_pass(inline_calls, callees + R"(func @f(%c: bool) -> i32 {
      %r = call i32 @outer(%c)
      return %r
    })",
              callees + R"(func @f(%c: bool) -> i32 {
    top:
      %a = alloca private* size=4 align=4
      jump outer
    outer:
      branch %c, yes, no
    yes:
      jump inner
    inner:
      call @outside(i32 5)
      jump back
    back:
      jump done
    no:
      jump done
    done:
      %r = phi i32 back: 1, no: 2
      return %r
    })");
}

TEST_CASE("simplify_control_flow follows constant branches and merges chains") {
  expect_pass(simplify_control_flow, R"(func @f() -> i32 {
    top:
      branch false, never, next
    never:
      barrier
      branch true, never, last
    next:
      fence
      jump last
    last:
      %r = phi i32 never: 1, next: 2
      return %r
    })",
              "func @f() -> i32 {\nfence\nreturn i32 2\n}");
}

TEST_CASE("simplify_control_flow turns nested diamonds into selects") {
  expect_pass(simplify_control_flow, R"(func @f(%c: bool, %d: bool, %x: i32) -> i32 {
    top:
      branch %c, outer, done
    outer:
      branch %d, left, right
    left:
      %a = add i32 %x, 1
      jump join
    right:
      jump join
    join:
      %b = phi i32 left: %a, right: %x
      jump done
    done:
      %r = phi i32 top: 0, join: %b
      return %r
    })",
              R"(func @f(%c: bool, %d: bool, %x: i32) -> i32 {
      %a = add i32 %x, 1
      %b = select i32 %d, %a, %x
      %r = select i32 %c, %b, 0
      return %r
    })");
}

TEST_CASE("simplify_control_flow speculates nothing slow, faulting or convergent") {
  for (const std::string arm :
       {"load i64 %p", "udiv i64 %x, %x", "sub_group_ballot i64 %c", "atomic_load i64 %p"})
    expect_unchanged(simplify_control_flow, R"(func @f(%c: bool, %x: i64, %p: global*) -> i64 {
      top:
        branch %c, then, done
      then:
        %a = )" + arm + R"(
        jump done
      done:
        %r = phi i64 top: 0, then: %a
        return %r
      })");
}

TEST_CASE("simplify_control_flow makes one branch of a short-circuit condition") {
  expect_pass(simplify_control_flow, R"(func @f(%c: bool, %x: i32) -> i32 {
    top:
      branch %c, second, done
    second:
      %d = slt bool %x, i32 9
      branch %d, done, then
    then:
      fence
      jump done
    done:
      %r = phi i32 top: 1, second: 2, then: 3
      return %r
    })",
              R"(func @f(%c: bool, %x: i32) -> i32 {
    top:
      %d = slt bool %x, i32 9
      %early = select i32 %c, 2, 1
      %not = xor bool %d, true
      %both = and bool %c, %not
      branch %both, then, done
    then:
      fence
      jump done
    done:
      %r = phi i32 top: %early, then: 3
      return %r
    })");
}

TEST_CASE("simplify_control_flow leaps over a branch that an edge decides") {
  expect_pass(simplify_control_flow, R"(func @f(%c: bool, %p: global*) {
    top:
      branch %c, second, test
    second:
      %x = load i32 %p
      %d = ieq bool %x, i32 0
      jump test
    test:
      %both = phi bool top: false, second: %d
      branch %both, then, done
    then:
      fence
      jump done
    done:
      return
    })",
              R"(func @f(%c: bool, %p: global*) {
    top:
      branch %c, second, done
    second:
      %x = load i32 %p
      %d = ieq bool %x, i32 0
      branch %d, then, done
    then:
      fence
      jump done
    done:
      return
    })");
}

TEST_CASE("simplify_control_flow keeps a barrier's loop apart from the loop inside it") {
  expect_unchanged(simplify_control_flow, R"(func @f(%varying: bool, %uniform: bool) {
    top:
      jump outer
    outer:
      jump inner
    inner:
      branch %varying, inner, wait
    wait:
      barrier scope=work_group
      branch %uniform, outer, done
    done:
      return
    })");
}

TEST_CASE("hoist_invariants moves each value as far out as its operands allow") {
  expect_pass(hoist_invariants, R"(func @f(%c: bool, %p: global*, %k: constant*) {
    top:
      jump outer
    outer:
      %x = load i32 %p
      branch %c, inner, done
    inner:
      %a = load i32 %k invariant
      %b = udiv i32 1, %a
      %d = add i32 %x, %b
      %e = add i32 %d, %d
      %s = sub_group_shuffle i32 %a, 0
      store %p, %e
      branch %c, inner, outer
    done:
      return
    })",
              R"(func @f(%c: bool, %p: global*, %k: constant*) {
    top:
      %a = load i32 %k invariant
      %b = udiv i32 1, %a
      jump outer
    outer:
      %x = load i32 %p
      branch %c, before, done
    before:
      %d = add i32 %x, %b
      %e = add i32 %d, %d
      jump inner
    inner:
      %s = sub_group_shuffle i32 %a, 0
      store %p, %e
      branch %c, inner, outer
    done:
      return
    })");
}

bool unroll_whole(Function& function) { return unroll_loops(function, Vectors::Whole); }
bool unroll_split(Function& function) { return unroll_loops(function, Vectors::Split); }

std::string counted_loop(const std::string& limit) {
  return R"(func @f(%p: global*, %n: i32) -> i32 {
    top:
      jump test
    test:
      %i = phi i32 top: 0, step: %next
      %more = slt bool %i, )" +
         limit + R"(
      branch %more, body, done
    body:
      %x = atomic_update i32 %p, %i combine=add
      %found = ieq bool %x, %n
      branch %found, done, step
    step:
      %next = add i32 %i, 1
      jump test
    done:
      return %i
    })";
}

TEST_CASE("unroll_loops copies each trip of a short loop, with its other exits") {
  expect_pass(unroll_whole, counted_loop("i32 2"), R"(func @f(%p: global*, %n: i32) -> i32 {
    first:
      %x = atomic_update i32 %p, 0 combine=add
      %found = ieq bool %x, %n
      branch %found, done, second
    second:
      %y = atomic_update i32 %p, 1 combine=add
      %again = ieq bool %y, %n
      %late = select i32 %again, 1, 2
      jump done
    done:
      %i = phi i32 first: 0, second: %late
      return %i
    })");
  expect_unchanged(unroll_whole, counted_loop("%n"));
  expect_unchanged(unroll_whole, counted_loop("i32 100"));
}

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
  expect_unchanged(unroll_split, loop_of_squares("f32x16"));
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

TEST_CASE("make_reducible dispatches to a cycle's entries from one header") {
  expect_pass(make_reducible, R"(func @f(%c: bool, %d: bool) -> i32 {
    top:
      branch %c, a, b
    a:
      %x = phi i32 top: 1, b: 2
      branch %d, b, done
    b:
      barrier
      jump a
    done:
      return %x
    })",
              R"(func @f(%c: bool, %d: bool) -> i32 {
    top:
      branch %c, enter_a, enter_b
    enter_a:
      jump header
    enter_b:
      jump header
    header:
      %carried = phi i32 enter_a: 1, enter_b: undef, again_a: 2, again_b: undef
      %choice = phi i32 enter_a: 0, enter_b: 1, again_a: 0, again_b: 1
      %is_a = ieq bool %choice, i32 0
      branch %is_a, a, b
    a:
      %x = phi i32 header: %carried
      branch %d, again_b, done
    again_b:
      jump header
    b:
      barrier
      jump again_a
    again_a:
      jump header
    done:
      return %x
    })");
  expect_unchanged(make_reducible, counted_loop("%n"));
}

TEST_CASE("canonicalize_loops gives a loop blocks and phis of its own") {
  expect_pass(canonicalize_loops, R"(func @f(%c: bool, %d: bool, %p: global*) -> i32 {
    top:
      branch %c, loop, skipped
    loop:
      %x = load i32 %p
      branch %d, loop, found
    found:
      return %x
    skipped:
      return i32 0
    })",
              R"(func @f(%c: bool, %d: bool, %p: global*) -> i32 {
    top:
      branch %c, preheader, skipped
    preheader:
      jump loop
    loop:
      %x = load i32 %p
      branch %d, latch, found
    latch:
      jump loop
    found:
      %left = phi i32 loop: %x
      jump done
    skipped:
      jump done
    done:
      %r = phi i32 found: %left, skipped: 0
      return %r
    })");
}

TEST_CASE("canonicalize_loops gives an endless loop an exit") {
  expect_pass(canonicalize_loops, "func @f() {\ntop:\njump loop\nloop:\nfence\njump loop\n}",
              R"(func @f() {
    top:
      jump loop
    loop:
      branch true, body, never
    body:
      fence
      jump loop
    never:
      return
    })");
}

}  // namespace
}  // namespace indium::nir
