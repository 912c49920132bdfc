// promote_allocas, number_values, remove_dead_code and lower_memory_copies.
#include "nir-lite/passes/optimize.hpp"
#include "tests/nir-lite/expect_pass.hpp"

namespace indium::nir {
namespace {

bool promote_and_fold(Function& function) {
  return promote_allocas(function) && (fold(function), true);
}

TEST_CASE("promote_allocas adds a phi only where different values meet") {
  expect_pass(promote_allocas, R"(func @f(%c: bool, %x: i32) -> i32 {
    top:
      %same = alloca private* size=4 align=4
      %sum = alloca private* size=4 align=4
      store %same, %x
      store %sum, i32 0
      jump loop
    loop:
      %a = load i32 %same
      store %same, %a
      %b = load i32 %sum
      %next = add i32 %a, %b
      %generic = space_cast generic* %sum
      store %generic, %next
      branch %c, loop, done
    done:
      %r = load i32 %sum
      return %r
    })",
              R"(func @f(%c: bool, %x: i32) -> i32 {
    top:
      jump loop
    loop:
      %b = phi i32 top: 0, loop: %next
      %next = add i32 %x, %b
      branch %c, loop, done
    done:
      return %next
    })");
}

TEST_CASE("promote_allocas carries field types through copies") {
  expect_pass(promote_allocas, R"(func @f(%in: global*, %out: global*) {
      %first = alloca private* size=16 align=8
      %second = alloca private* size=16 align=8
      copy_memory %first, %in, i64 16 align=8
      copy_memory %second, %first, i64 16 align=8
      %pointer = load global* %second
      %at = ptr_add private* %second, i64 12
      %real = load f32 %at
      store %pointer, %real
      copy_memory %out, %at, i64 4 align=2
      return
    })",
              R"(func @f(%in: global*, %out: global*) {
      %pointer = load global* %in
      %at8 = ptr_add global* %in, i64 8
      %rest = load i32 %at8 align=8
      %at12 = ptr_add global* %in, i64 12
      %real = load f32 %at12
      store %pointer, %real
      store %out, %real align=2
      return
    })");
}

TEST_CASE("promote_allocas reads and writes a union as bits") {
  expect_pass(promote_and_fold, R"(func @f(%f: f32) -> i8 {
      %u = alloca private* size=4 align=4
      store %u, %f
      %at = ptr_add private* %u, i64 2
      %r = load i8 %at
      return %r
    })",
              R"(func @f(%f: f32) -> i8 {
      %bits = bitcast i32 %f
      %high = lshr i32 %bits, 16
      %r = trunc i8 %high
      return %r
    })");
  expect_pass(promote_and_fold, R"(func @f() -> i64 {
      %u = alloca private* size=8 align=8
      fill_memory %u, i8 0x11, i64 8
      %at = ptr_add private* %u, i64 2
      store %at, i16 0x3322
      %r = load i64 %u
      return %r
    })",
              "func @f() -> i64 {\nreturn i64 0x1111111133221111\n}");
}

TEST_CASE("promote_allocas takes vectors by component, and three lanes as four") {
  expect_pass(promote_and_fold, R"(func @f(%v: f32x4, %y: f32) -> f32x3 {
      %a = alloca private* size=16 align=16
      store %a, %v
      %at = ptr_add private* %a, i64 4
      store %at, %y
      %r = load f32x3 %a
      return %r
    })",
              R"(func @f(%v: f32x4, %y: f32) -> f32x3 {
      %x = extract f32 %v, i32 0
      %z = extract f32 %v, i32 2
      %r = compose f32x3 %x, %y, %z
      return %r
    })");
}

TEST_CASE("promote_allocas leaves memory whose accesses it cannot all place") {
  for (const std::string use :
       {"store %out, %a", "store %a, i32 1 volatile", "%at = ptr_add private* %a, %n",
        "copy_memory %out, %a, %n", "fill_memory %a, i8 0, i64 4096"})
    expect_unchanged(promote_allocas, R"(func @f(%out: global*, %n: i64) {
      %a = alloca private* size=4096 align=4
    )" + use + "\nreturn\n}");
}

TEST_CASE("number_values merges with a dominating value, under the weaker flags") {
  expect_pass(number_values, R"(func @f(%c: bool, %x: i32, %y: i32) -> i32 {
    top:
      %a = add i32 %x, %y nsw nuw
      branch %c, left, right
    left:
      %b = add i32 %y, %x nuw
      %l = mul i32 %b, %a
      return %l
    right:
      %r = mul i32 %a, %a
      return %r
    })",
              R"(func @f(%c: bool, %x: i32, %y: i32) -> i32 {
    top:
      %a = add i32 %x, %y nuw
      branch %c, left, right
    left:
      %l = mul i32 %a, %a
      return %l
    right:
      %r = mul i32 %a, %a
      return %r
    })");
  expect_unchanged(number_values, R"(func @f(%c: bool, %p: global*) {
      %x = local_id i64 x
      %y = local_id i64 y
      %a = sub_group_ballot i64 %c
      %b = sub_group_ballot i64 %c
      %d = load i32 %p volatile
      %e = load i32 %p volatile
      return
    })");
}

TEST_CASE("number_values reuses what memory holds until a write may change it") {
  auto function = [](const std::string& in_loop, const std::string& last) {
    return R"(func @f(%c: bool, %p: global*, %q: global*, %l: local*, %g: generic*) -> i32 {
      top:
        store %p, i32 7
        jump loop
      loop:
      )" + in_loop +
           "\nbranch %c, loop, done\ndone:\n" + last + "\n}";
  };
  const std::string reload = "%r = load i32 %p\nreturn %r";
  expect_pass(number_values, function("store %l, i32 1", reload),
              function("store %l, i32 1", "return i32 7"));
  for (const std::string write : {"store %q, i32 1", "store %g, i32 1", "barrier scope=work_group",
                                  "%o = atomic_load i32 %l"})
    expect_unchanged(number_values, function("%early = load i32 %p\n" + write, reload));
}

TEST_CASE("remove_dead_code drops unused cycles and keeps effects") {
  expect_pass(remove_dead_code, R"(func @f(%c: bool, %p: global*) {
    top:
      jump loop
    loop:
      %i = phi i32 top: 0, loop: %next
      %step = load i32 %p
      %next = add i32 %i, %step
      %seen = load i32 %p volatile
      %old = atomic_update i32 %p, 1 combine=add
      branch %c, loop, done
    done:
      return
    })",
              R"(func @f(%c: bool, %p: global*) {
    top:
      jump loop
    loop:
      %seen = load i32 %p volatile
      %old = atomic_update i32 %p, 1 combine=add
      branch %c, loop, done
    done:
      return
    })");
}

TEST_CASE("lower_memory_copies moves short runs in aligned pieces") {
  expect_pass(lower_memory_copies, R"(func @f(%to: local*, %from: global*) {
      copy_memory %to, %from, i64 6 align=8
      fill_memory %to, i8 1, i64 2 align=2 volatile
      return
    })",
              R"(func @f(%to: local*, %from: global*) {
      %a = load i32 %from
      store %to, %a
      %from4 = ptr_add global* %from, i64 4
      %b = load i16 %from4
      %to4 = ptr_add local* %to, i64 4
      store %to4, %b
      store %to, i16 0x0101 volatile
      return
    })");
}

TEST_CASE("lower_memory_copies loops over long runs") {
  expect_pass(lower_memory_copies, R"(func @f(%to: local*) {
      fill_memory %to, i8 0, i64 401 align=4
      return
    })",
              R"(func @f(%to: local*) {
    top:
      jump test
    test:
      %i = phi i64 top: 0, body: %next
      %more = ult bool %i, i64 400
      branch %more, body, done
    body:
      %at = ptr_add local* %to, %i
      store %at, i32 0
      %next = add i64 %i, 4
      jump test
    done:
      %last = ptr_add local* %to, i64 400
      store %last, i8 0
      return
    })");
}

}  // namespace
}  // namespace indium::nir
