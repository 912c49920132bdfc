// The vectoriser's analyses. tests/passes has its passes, and the kernel tests run what they make.
#include <algorithm>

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
void expect_vectorized(std::string_view scalar, std::string_view vector) {
  const auto module = parse_valid(scalar);
  Function& function = *module->functions.back();
  canonicalize_loops(function);
  VectorizeOptions options{.gang = {4}, .target = avx2, .params = {Shape::strided(1)}};
  options.params.resize(function.params().size(), Shape::uniform());
  Function& result = *vectorize(function, options).function;
  PassRunner passes;
  passes.validating = true;
  validate(result);
  clean_up(result, passes);
  result.name = "f";
  CHECK(print(result) == print(*parse_valid(vector)->functions.back()));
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
  expect_vectorized(guarded_store, R"(func @f(%id: i64, %n: i64, %p: local*) -> bool {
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

std::string item_function(std::string_view body) {
  return concat("func @f(%x: i64, %y: i64, %z: i64, %linear: i64, %lane: i64, %sub_group: i64, ",
                "%memory: private*, %slots: i64, %in: private*, %out: private*) {\nentry:\n",
                "%p = local_memory local*\n", body, "\n}");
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
  CHECK(std::ranges::count(regions.uniforms, i16, &SavedUniform::type) == 1);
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
