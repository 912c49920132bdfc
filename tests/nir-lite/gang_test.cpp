// The vectoriser's analyses and passes. The kernel tests run what they make.
#include <algorithm>

#include "nir-lite/gang/prepare.hpp"
#include "nir-lite/gang/regions.hpp"
#include "nir-lite/gang/vectorize.hpp"
#include "nir-lite/gang/width.hpp"
#include "nir-lite/passes/optimize.hpp"
#include "tests/nir-lite/expect_pass.hpp"
#include "util/text.hpp"

namespace indium::nir {
namespace {

using util::concat;

constexpr GangTarget avx2{
    .register_bits = 256, .narrowest_masked_access = 32, .has_gather = true, .small_objects = true};

std::string describe(Shape shape) {
  if (shape.is_uniform()) return "uniform";
  if (!shape.is_strided()) return "varying";
  constexpr const char* trusts[] = {"", " in bounds", " likely"};
  return concat("stride ", shape.stride, trusts[static_cast<int>(shape.trust)]);
}

// The shape of %result, in a function of a lane's %id and a uniform %n and %p.
std::string shape_of(const std::string& body, bool small_objects = true, bool aligned = false) {
  const auto module = parse_valid(concat("func @f(%id: i32, %n: i32, %p: global*) {\nentry:\n",
                                         body, "\nstore %p, %result\nreturn\n}"));
  Function& function = *module->functions.back();
  canonicalize_loops(function);
  const Divergence divergence(function,
                              {.gang = {8},
                               .params = {Shape::strided(1), Shape::uniform(), Shape::uniform()},
                               .aligned_ids = aligned,
                               .small_objects = small_objects});
  return describe(
      divergence.shape(divergence.schedule.blocks().back()->last()->previous()->operand(1)));
}

TEST_CASE("shapes follow index arithmetic") {
  CHECK(shape_of("%result = mul i32 %n, %n") == "uniform");
  CHECK(shape_of("%a = mul i32 %id, 3\n%result = sub i32 %n, %a") == "stride -3");
  CHECK(shape_of("%a = add i32 %id, %n\n%result = sub i32 %a, %id") == "uniform");
  CHECK(shape_of("%result = mul i32 %id, %n") == "varying");
  CHECK(shape_of("%result = load i32 %p") == "uniform");
  CHECK(shape_of("%result = load i32 %p volatile") == "varying");
  CHECK(shape_of("%result = sext i64 %id") == "stride 1 in bounds");
  CHECK(shape_of("%result = sext i64 %id", false) == "stride 1 likely");
  CHECK(shape_of("%a = smin i32 %id, %n\n%result = sext i64 %a") == "stride 1 likely");
  CHECK(shape_of("%result = udiv i32 %id, %n") == "stride 0 likely");
  CHECK(shape_of("%result = and i32 %id, 255") == "stride 1 likely");
  CHECK(shape_of("%result = and i32 %id, 3") == "varying");
  CHECK(shape_of("%result = and i32 %id, -16") == "stride 0 likely");
}

TEST_CASE("a row that starts on a boundary shares its high bits") {
  const auto of_aligned = [](const std::string& last) {
    return shape_of(
        "%rows = mul i32 %n, 24\n%i = add i32 %id, %rows\n%j = add i32 %id, %n\n%below = slt bool "
        "%i, %rows\n%result = " +
            last,
        true, true);
  };
  CHECK(of_aligned("and i32 %i, 15") == "stride 1");
  CHECK(of_aligned("urem i32 %i, 24") == "stride 1");
  CHECK(of_aligned("sext i64 %i") == "stride 1");
  CHECK(of_aligned("lshr i32 %i, 3") == "uniform");
  CHECK(of_aligned("zext i32 %below") == "uniform");
  CHECK(of_aligned("lshr i32 %i, 2") == "varying");
  CHECK(of_aligned("urem i32 %i, 12") == "stride 1 likely");
  CHECK(of_aligned("and i32 %j, 15") == "stride 1 likely");
}

TEST_CASE("a phi varies where lanes that parted meet") {
  auto diamond = [](const char* tested) {
    return shape_of(concat("%c = slt bool ", tested, R"(, i32 5
      branch %c, left, join
    left:
      jump join
    join:
      %result = phi i32 entry: 1, left: 2)"));
  };
  CHECK(diamond("%n") == "uniform");
  CHECK(diamond("%id") == "varying");
}

TEST_CASE("a counter varies after a loop that lanes leave at different times") {
  auto counted = [](const char* limit) {
    return shape_of(concat(R"(jump loop
    loop:
      %i = phi i32 entry: 0, loop: %result
      %result = add i32 %i, 1
      %more = slt bool %result, )",
                           limit, R"(
      branch %more, loop, done
    done:)"));
  };
  CHECK(counted("%n") == "uniform");
  CHECK(counted("%id") == "varying");
}

TEST_CASE("a uniform exit diverges when only some lanes get to it") {
  CHECK(shape_of(R"(jump loop
    loop:
      %i = phi i32 entry: 0, latch: %result
      %result = add i32 %i, 1
      %skip = slt bool %i, %id
      branch %skip, latch, test
    test:
      %stop = slt bool %n, %i
      branch %stop, done, latch
    latch:
      jump loop
    done:)") == "varying");
}

// The parameters are a lane's ID and then uniform values.
void expect_vectorized(VectorizeOptions options, std::string_view scalar, std::string_view vector) {
  const auto module = parse_valid(scalar);
  Function& function = *module->functions.back();
  canonicalize_loops(function);
  options.gang = {4};
  options.target = avx2;
  options.params = {Shape::strided(1)};
  options.params.resize(function.params().size(), Shape::uniform());
  Function& result = *vectorize(function, options).function;
  PassRunner passes;
  passes.validating = true;
  validate(result);
  clean_up(result, passes);
  result.name = "f";
  CHECK(print(result) == print(*parse_valid(vector)->functions.back()));
}

TEST_CASE("consecutive addresses become vector accesses, and others gathers") {
  expect_vectorized({}, R"(func @f(%id: i64, %p: global*) {
    entry:
      %offset = mul i64 %id, 4
      %own = ptr_add global* %p, %offset
      %index = load i32 %own
      %wide = sext i64 %index
      %far = mul i64 %wide, 4
      %other = ptr_add global* %p, %far
      %value = load i32 %other
      store %own, %value
      return
    })",
                    R"(func @f(%id: i64, %p: global*) -> bool {
    entry:
      %offset = mul i64 %id, 4
      %own = ptr_add global* %p, %offset
      %index = load i32x4 %own
      %wide = sext i64x4 %index
      %far = mul i64x4 %wide, 4
      %base = splat global*x4 %p
      %other = ptr_add global*x4 %base, %far
      %value = gather i32x4 %other, boolx4 true align=4
      store %own, %value
      return bool true
    })");
}

constexpr std::string_view guarded_store = R"(func @f(%id: i64, %n: i64, %p: local*) {
  entry:
    %inside = ult bool %id, %n
    branch %inside, body, done
  body:
    %own = ptr_add local* %p, %id
    store %own, i8 7
    jump done
  done:
    return
  })";

TEST_CASE("a divergent branch becomes a mask, and its code is skipped without lanes") {
  expect_vectorized({}, guarded_store, R"(func @f(%id: i64, %n: i64, %p: local*) -> bool {
    entry:
      %first = splat i64x4 %id
      %ids = add i64x4 %first, <0, 1, 2, 3>
      %limit = splat i64x4 %n
      %mask = ult boolx4 %ids, %limit
      %some = any bool %mask
      branch %some, body, done
    body:
      %own = ptr_add local* %p, %id
      %old = load i8x4 %own
      %new = select i8x4 %mask, 7, %old
      store %own, %new
      jump done
    done:
      return bool true
    })");
}

TEST_CASE("a bet on a bounds check needs no mask") {
  expect_vectorized({.may_bet = true}, guarded_store,
                    R"(func @f(%id: i64, %n: i64, %p: local*) -> bool {
    entry:
      %inside = ult bool %id, %n
      %last = add i64 %id, 3
      %no_wrap = ule bool %id, %last
      %last_inside = ult bool %last, %n
      %differ = xor bool %inside, %last_inside
      %same = xor bool %differ, true
      %agree = and bool %no_wrap, %same
      %won = likely bool %agree
      branch %won, test, lost
    test:
      branch %inside, body, done
    body:
      %own = ptr_add local* %p, %id
      store %own, i8x4 7
      jump done
    done:
      return bool true
    lost:
      return bool false
    })");
}

std::string item_function(std::string_view body) {
  return concat("func @f(%x: i64, %y: i64, %z: i64, %linear: i64, %lane: i64, %sub_group: i64, ",
                "%memory: private*, %slots: i64, %in: private*, %out: private*) {\nentry:\n",
                "%p = local_memory local*\n", body, "\n}");
}

TEST_CASE("a private array is interleaved by lane") {
  PrivateMemory memory;
  auto lower = [&](Function& function) {
    PassRunner passes;
    const bool changed = lower_allocas(function, &memory);
    clean_up(function, passes);
    return changed;
  };
  expect_pass(lower, item_function(R"(
      %index = load i64 %p
      %offset = mul i64 %index, 4
      %array = alloca private* size=4000 align=4
      %element = ptr_add private* %array, %offset
      store %element, i32 1
      return)"),
              item_function(R"(
      %index = load i64 %p
      %offset = mul i64 %index, 4
      %column = mul i64 %lane, 4
      %own = ptr_add private* %memory, %column
      %row = mul i64 %offset, %slots
      %element = ptr_add private* %own, %row
      store %element, i32 1
      return)"));
  CHECK(memory.bytes_per_slot() == 4000);
}

TEST_CASE("a varying loop variable becomes its start plus a uniform counter") {
  expect_pass(split_inductions, item_function(R"(
      jump loop
    loop:
      %i = phi i64 entry: %x, latch: %next
      store %p, %i
      %next = add i64 %i, 64
      jump latch
    latch:
      jump loop)"),
              item_function(R"(
      jump loop
    loop:
      %counter = phi i64 entry: 0, latch: %moved
      %i = add i64 %x, %counter
      store %p, %i
      %moved = add i64 %counter, 64
      %next = add i64 %x, %moved
      jump latch
    latch:
      jump loop)"));
}

TEST_CASE("what is done to each component is done to the vector") {
  const auto with = [](const char* second) {
    return item_function(concat(R"(
      %a = load f32x2 %p
      %s = load f32 %p
      %a0 = extract f32 %a, i32 0
      %a1 = extract f32 %a, i32 1
      %b0 = fmul f32 %a0, %s
      %b1 = )",
                                second, R"(
      %b = compose f32x2 %b0, %b1
      store %p, %b
      return)"));
  };
  expect_pass([](Function& f) { return join_components(f) && remove_dead_code(f); },
              with("fmul f32 %a1, %s"), item_function(R"(
      %a = load f32x2 %p
      %s = load f32 %p
      %both = splat f32x2 %s
      %b = fmul f32x2 %a, %both
      store %p, %b
      return)"));
  expect_unchanged(join_components, with("fadd f32 %a1, %s"));
  expect_unchanged(join_components, with("fmul f32 %s, %a1"));
}

TEST_CASE("vectors stay packed between a load and a store, and are split between scalars") {
  expect_unchanged([](Function& f) { return split_vectors(f, avx2); }, item_function(R"(
      %own = ptr_add local* %p, %x
      %a = load f32x4 %own
      %b = fmul f32x4 %a, %a
      store %own, %b
      return)"));
  expect_pass([](Function& f) { return split_vectors(f, avx2) && fold(f); }, item_function(R"(
      %a = compose i64x2 %x, %y
      %b = mul i64x2 %a, %a
      %c = extract i64 %b, i32 1
      store %p, %c
      return)"),
              item_function(R"(
      %c = mul i64 %y, %y
      store %p, %c
      return)"));
}

TEST_CASE("a struct's fields are loaded together, and a stencil's neighbours are not") {
  auto pair_at = [](int stride) {
    return item_function(concat("%offset = mul i64 %x, ", stride, R"(
      %first = ptr_add local* %p, %offset
      %second = ptr_add local* %first, i64 4
      %a = load f32 %first
      %b = load f32 %second
      %sum = fadd f32 %a, %b
      store %first, %sum
      return)"));
  };
  auto combine = [](Function& f) { return combine_accesses(f, avx2) && remove_dead_code(f); };
  expect_unchanged(combine, pair_at(4));
  expect_pass(combine, pair_at(8), item_function(R"(
      %offset = mul i64 %x, 8
      %first = ptr_add local* %p, %offset
      %both = load f32x2 %first
      %a = extract f32 %both, i32 0
      %b = extract f32 %both, i32 1
      %sum = fadd f32 %a, %b
      store %first, %sum
      return)"));
}

TEST_CASE("only what cannot be recomputed or shared is saved for each work-item at a barrier") {
  const auto module = parse_valid(item_function(R"(
      %own = ptr_add local* %p, %x
      %shared = load i16 %p group_uniform
      %loaded = load i16 %own
      barrier scope=work_group
      %sum = add i16 %shared, %loaded
      store %own, %sum
      return)"));
  PrivateMemory memory;
  memory.slot = ItemParam::LinearId;
  PassRunner passes;
  passes.validating = true;
  const Regions regions = split_at_barriers(*module->functions.back(), memory, passes);
  REQUIRE(regions.regions.size() == 2);
  CHECK(regions.regions[0].successors == std::vector{1U});
  CHECK_FALSE(regions.regions[0].chooses());
  CHECK(memory.bytes_per_slot() == 2);
  CHECK(std::ranges::count(regions.cells, i16, &Cell::type) == 1);
}

TEST_CASE("a gang is as wide as hides a chain's latency and fits the registers") {
  auto width_for = [](const char* type) {
    const auto module = parse_valid(item_function(concat(R"(
      %own = ptr_add local* %p, %x
      %start = load )",
                                                         type, R"( %own
      %again = load i32 %p
      %more = ine bool %again, i32 0
      jump loop
    loop:
      %a = phi )",
                                                         type, R"( entry: %start, loop: %c
      %b = phi )",
                                                         type, R"( entry: %start, loop: %d
      %c = mad )",
                                                         type, R"( %b, %a, %b
      %d = mad )",
                                                         type, R"( %c, %b, %c
      branch %more, loop, done
    done:
      store %own, %d
      return)")));
    canonicalize_loops(*module->functions.back());
    return choose_gang_width(*module->functions.back(), avx2).lanes;
  };
  CHECK(width_for("f32") == 64);
  CHECK(width_for("f64") == 32);
  CHECK(width_for("f32x16") == 4);
}

TEST_CASE("long vectors without a loop still run in gangs") {
  std::string body = "%own = ptr_add local* %p, %x\n%v0 = load f32x16 %own\n";
  for (int step = 0; step < 100; ++step)
    body += concat("%v", step + 1, " = mad f32x16 %v", step, ", %v", step, ", %v", step, "\n");
  const auto module = parse_valid(item_function(body + "store %own, %v100\nreturn"));
  CHECK(choose_gang_width(*module->functions.back(), avx2).lanes == 4);
}

}  // namespace
}  // namespace indium::nir
