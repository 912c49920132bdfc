// The simulator runs what Mesa's Vulkan driver submits. That driver and its compiler, ACO, work on
// real cards and share nothing with ours.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "tests/sim/amdgpu/checks/twin.hpp"
#include "tests/sim/amdgpu/checks/vulkan.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/random.hpp"
#include "util/text.hpp"

namespace indium::test {
namespace {

using vulkan::Gpu;
using Words = std::vector<uint32_t>;

Words words_at(size_t first, size_t count) {
  const std::span<uint32_t> words = Gpu::get().data.subspan(first, count);
  return {words.begin(), words.end()};
}

void run_twin(bool with_barrier) {
  Gpu& gpu = Gpu::get();
  VkPipeline pipeline = gpu.compile(R"(
    #define SYNCHRONIZE barrier()
    layout(local_size_x = 64, local_size_y = 2) in;
    shared uint tile[512];
    void main() {
      uint thread = gl_LocalInvocationID.y * 64 + gl_LocalInvocationID.x;
      uint group = gl_WorkGroupID.y * 3 + gl_WorkGroupID.x;)" +
                                    twin::body + "}");
  std::ranges::copy(twin::input(), gpu.data.begin());
  gpu.run([&] {
    gpu.bind(pipeline);
    vkCmdDispatch(gpu.commands, twin::groups_x, twin::groups_y, 1);
    if (with_barrier) gpu.barrier();
    vkCmdDispatch(gpu.commands, twin::groups_x, twin::groups_y, 1);
  });
  CHECK(words_at(0, twin::count) == twin::output());
}

TEST_CASE("scratch, LDS and barriers", "[twin]") { run_twin(true); }
TEST_CASE("a race between dispatches", "[.race]") { run_twin(false); }

TEST_CASE("fills, copies, timestamps, and indirect and offset dispatches") {
  Gpu& gpu = Gpu::get();
  VkPipeline mark = gpu.compile(R"(
    layout(local_size_x = 3, local_size_y = 5, local_size_z = 7) in;
    void main() {
      uvec3 id = gl_GlobalInvocationID;
      data[argument + id.z * 100 + id.y * 10 + id.x] += id.x + id.y * id.z + 1;
    })");
  // RADV moves a few bytes with the command processor, and many with shaders of its own.
  constexpr uint32_t count = 3001, marked = 8192, copy = 16384, few = 32768;
  const uint32_t groups[] = {2, 2, 2};
  const VkBufferCopy regions[] = {{4 * marked, 4 * copy, 4 * count}, {4 * marked, 4 * few, 24}};
  gpu.run([&] {
    vkCmdResetQueryPool(gpu.commands, gpu.two_timestamps, 0, 2);
    vkCmdWriteTimestamp(gpu.commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, gpu.two_timestamps, 0);
    vkCmdUpdateBuffer(gpu.commands, gpu.buffer, 0, sizeof groups, groups);
    vkCmdFillBuffer(gpu.commands, gpu.buffer, 4 * marked, 4 * count, 7);
    vkCmdFillBuffer(gpu.commands, gpu.buffer, 4 * few, 32, 9);
    gpu.barrier();
    gpu.bind(mark, marked);
    vkCmdDispatchIndirect(gpu.commands, gpu.buffer, 0);
    vkCmdDispatchBase(gpu.commands, 2, 0, 0, 1, 2, 2);
    gpu.barrier();
    vkCmdCopyBuffer(gpu.commands, gpu.buffer, gpu.buffer, 2, regions);
    vkCmdWriteTimestamp(gpu.commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, gpu.two_timestamps, 1);
  });
  Words expected(count, 7);
  for (uint32_t i = 0; i < 1400; ++i)
    if (i % 10 < 9) expected[i] += i % 10 + i / 10 % 10 * (i / 100) + 1;
  CHECK(words_at(copy, count) == expected);
  CHECK(words_at(few, 8) == Words{8, 9, 10, 11, 12, 13, 9, 9});
  const std::vector<uint64_t> ticks = gpu.timestamps();
  CHECK(ticks[0] < ticks[1]);
}

TEST_CASE("atomics") {
  Gpu& gpu = Gpu::get();
  VkPipeline pipeline = gpu.compile(R"(
    layout(local_size_x = 100) in;
    shared uint total;
    shared int least;
    void main() {
      uint id = gl_GlobalInvocationID.x;
      total = 0;
      least = 0;
      barrier();
      for (uint old = 0, seen; (seen = atomicCompSwap(total, old, old + id)) != old;) old = seen;
      atomicMin(least, 7 - int(id));
      barrier();
      if (gl_LocalInvocationIndex == 0) atomicAdd(data[0], total + least);
      atomicMax(data[1], id * 77 % 256);
      atomicXor(data[2], id * id);
      for (uint old = 0, seen; (seen = atomicCompSwap(data[3], old, old + 2)) != old;) old = seen;
    })");
  std::fill_n(gpu.data.begin(), 4, 0);
  gpu.run([&] {
    gpu.bind(pipeline);
    vkCmdDispatch(gpu.commands, 3, 1, 1);
  });
  uint32_t squares = 0;
  for (uint32_t id = 0; id < 300; ++id) squares ^= id * id;
  CHECK(words_at(0, 4) == Words{299 * 150 + 21 - 99 - 199 - 299, 255, squares, 600});
}

constexpr uint32_t threads = 128;

// What one thread knows. `x`, `y` and `p`, `q` are small enough that float results are exact.
struct Thread {
  Thread(const Words& inputs, uint32_t id, uint32_t wave_size)
      : a(inputs[id]),
        b(inputs[threads + id]),
        lane(id % wave_size),
        wave(&inputs[id - lane], wave_size) {}

  uint32_t a, b, lane;
  std::span<const uint32_t> wave;  // the `a` of each lane
  int32_t i = a, j = b;
  uint64_t wide = uint64_t{a} << 32 | b, other = uint64_t{b >> 9} << 8 | 1;
  float x = static_cast<float>(i >> 22) / 8, y = static_cast<float>(j >> 22) / 8 + 0.0625F;
  float p = static_cast<float>(i >> 27), q = static_cast<float>(j >> 27);
};

constexpr const char* thread_in_glsl = R"(
  layout(local_size_x = 128) in;
  uint fold(uint64_t value) { return uint(value) + 3 * uint(value >> 32); }
  void main() {
    uint id = gl_LocalInvocationIndex, lane = gl_SubgroupInvocationID;
    uint a = data[id], b = data[128 + id], high, low;
    int i = int(a), j = int(b);
    uint64_t wide = pack64(uvec2(b, a)), other = uint64_t(b >> 9) << 8 | 1;
    float x = float(i >> 22) / 8, y = float(j >> 22) / 8 + 0.0625;
    float16_t p = float16_t(i >> 27), q = float16_t(j >> 27);
    data[256] = gl_SubgroupSize;
)";

uint32_t fold(uint64_t value) { return value + 3 * (value >> 32); }
uint32_t sum(std::span<const uint32_t> values) {
  return std::accumulate(values.begin(), values.end(), 0U);
}

struct Formula {
  const char* glsl;
  int64_t (*expected)(const Thread&);
};

#define FORMULA(glsl, expected)                                                \
  {                                                                            \
    glsl, []([[maybe_unused]] const Thread& t) -> int64_t { return expected; } \
  }

const Formula formulas[] = {
    FORMULA("a * b + (a >> (b & 31))", t.a* t.b + (t.a >> (t.b & 31))),
    FORMULA("a / (b >> 13 | 1) + a % (b >> 20 | 1)", t.a / (t.b >> 13 | 1) + t.a % (t.b >> 20 | 1)),
    FORMULA("i / (j >> 13 | 1)", t.i / (t.j >> 13 | 1)),
    FORMULA("(umulExtended(a, b, high, low), high)", uint64_t{t.a} * t.b >> 32),
    FORMULA("(uaddCarry(a, b, high), usubBorrow(a, b, low), high + 2 * low)",
            (t.a + t.b < t.a) + 2 * (t.a < t.b)),
    FORMULA("clamp(i >> 20, -300, 900) + max(a, b)",
            std::clamp(t.i >> 20, -300, 900) + std::max(t.a, t.b)),
    FORMULA("bitCount(a) + 64 * findLSB(b << 3)",
            std::popcount(t.a) + 64 * std::countr_zero(t.b << 3)),
    FORMULA("findMSB(a >> 7) + 64 * findMSB(j)",
            std::bit_width(t.a >> 7) - 1 + 64 * (std::bit_width(t.j < 0 ? ~t.b : t.b) - 1)),
    FORMULA("bitfieldExtract(i, int(b & 15), 9)", t.i << (23 - (t.b & 15)) >> 23),
    FORMULA("bitfieldInsert(a, b, 4, 8)", (t.a & ~0xff0U) | (t.b & 0xff) << 4),
    FORMULA("bitfieldReverse(a) >> 31", t.a & 1),
    FORMULA("(a & 0xff00) + (b >> 24) * (a & 0xff)", (t.a & 0xff00) + (t.b >> 24) * (t.a & 0xff)),
    FORMULA("pack32(unpack8(a).wxzy)",
            t.a >> 24 | (t.a & 0xff) << 8 | (t.a & 0xff0000) | t.a >> 8 << 24),
    FORMULA("int(int8_t(a >> 8) * int8_t(b))", static_cast<int8_t>((t.a >> 8) * t.b)),
    FORMULA("int(min(int16_t(a >> 16), int16_t(b)) >> 3)", std::min<int16_t>(t.a >> 16, t.b) >> 3),
    FORMULA("pack32(unpack16(a) * unpack16(b).yx + unpack16(b))",
            ((t.a * (t.b >> 16) + t.b) & 0xffff) | ((t.a >> 16) * t.b + (t.b >> 16)) << 16),
    FORMULA("fold(wide * other + (wide >> (b & 63)))",
            fold(t.wide* t.other + (t.wide >> (t.b & 63)))),
    FORMULA("fold(wide / other)", fold(t.wide / t.other)),
    FORMULA("fold(uint64_t(min(int64_t(wide), -int64_t(other)) >> 5))",
            fold(std::min<int64_t>(t.wide, -t.other) >> 5)),

    FORMULA("int(fma(x, y, -abs(x)) * 128)", (t.x * t.y - std::fabs(t.x)) * 128),
    FORMULA("int(floor(x) + 200 * ceil(y) + roundEven(x) * 4e4)",
            std::floor(t.x) + 200 * std::ceil(t.y) + std::rint(t.x) * 4e4F),
    FORMULA("int(fract(x) * 8 + clamp(y / 32, 0, 1) * 4096)",
            (t.x - std::floor(t.x)) * 8 + std::clamp(t.y / 32, 0.F, 1.F) * 4096),
    FORMULA("int(max(x, y) * 16) + int(x < y) + int(x >= 2)",
            std::max(t.x, t.y) * 16 + (t.x < t.y) + (t.x >= 2)),
    FORMULA("int(roundEven(sqrt(x * x) * 8 + x * y / y * 8192))", std::fabs(t.x) * 8 + t.x * 8192),
    FORMULA("int(roundEven(log2(exp2(x) * 4) * 8))", (t.x + 2) * 8),
    FORMULA("int(floor(sin(float(i >> 29)) * 50) + 100 * floor(cos(float(j >> 29 | 1)) * 50))",
            std::floor(std::sin(t.i >> 29) * 50) + 100 * std::floor(std::cos(t.j >> 29 | 1) * 50)),
    FORMULA("floatBitsToUint(ldexp(y, i >> 27))",
            std::bit_cast<uint32_t>(std::ldexp(t.y, t.i >> 27))),
    FORMULA("floatBitsToUint(float(a)) ^ floatBitsToUint(float(j))",
            std::bit_cast<uint32_t>(static_cast<float>(t.a)) ^
                std::bit_cast<uint32_t>(static_cast<float>(t.j))),
    FORMULA("int(unpackHalf2x16(packHalf2x16(vec2(y, x))).y * 8)", t.x * 8),
    FORMULA("int(p * q - max(p, q))", t.p* t.q - std::max(t.p, t.q)),
    FORMULA("int(dot(vec2(f16vec2(p, q) * f16vec2(q, q) - f16vec2(q, p)), vec2(1, 1000)))",
            t.p* t.q - t.q + 1000 * (t.q * t.q - t.p)),
    FORMULA("int(float(p) * y * 16 + float(q))", t.p* t.y * 16 + t.q),
    FORMULA("fold(doubleBitsToUint64(double(i) * double(b)))",
            fold(std::bit_cast<uint64_t>(1.0 * t.i * t.b))),
    FORMULA("int(floor(double(i) / 1024.0lf))", t.i >> 10),

    FORMULA("subgroupAdd(a)", sum(t.wave)),
    FORMULA("subgroupInclusiveAdd(a)", sum(t.wave.first(t.lane + 1))),
    FORMULA("subgroupExclusiveAdd(a)", sum(t.wave.first(t.lane))),
    FORMULA("subgroupClusteredAdd(a, 8)", sum(t.wave.subspan(t.lane / 8 * 8, 8))),
    FORMULA("subgroupClusteredAdd(a, 32)", sum(t.wave.subspan(t.lane / 32 * 32, 32))),
    FORMULA("lane >= 5 ? subgroupMax(a) : 0",
            t.lane >= 5 ? std::ranges::max(t.wave.subspan(5)) : 0),
    FORMULA("subgroupShuffle(a, b % gl_SubgroupSize)", t.wave[t.b % t.wave.size()]),
    FORMULA("subgroupShuffleXor(a, 5) + subgroupShuffleXor(a, 19) * 3",
            t.wave[t.lane ^ 5] + t.wave[t.lane ^ 19] * 3),
    FORMULA("subgroupQuadSwapDiagonal(a) - subgroupBroadcast(a, 21)",
            t.wave[t.lane ^ 3] - t.wave[21]),
    FORMULA("subgroupBallotExclusiveBitCount(subgroupBallot(i < 0))",
            std::ranges::count_if(t.wave.first(t.lane), [](int32_t a) { return a < 0; })),
    // Uniform values take the scalar unit.
    FORMULA("bitCount(argument) + (argument >> 3) * argument + max(argument, 9) % 1000",
            13 + (0x12345678U >> 3) * 0x12345678U + 896),
};

TEST_CASE("arithmetic and lane exchanges") {
  constexpr uint32_t first_result = 3 * threads;
  std::string source = thread_in_glsl;
  for (size_t n = 0; n < std::size(formulas); ++n)
    source += util::concat("data[id + ", first_result + n * threads, "] = uint(", formulas[n].glsl,
                           ");\n");
  Gpu& gpu = Gpu::get();
  VkPipeline pipeline = gpu.compile(source + "}");
  Words inputs(2 * threads);
  std::ranges::generate(inputs, [random = Random(1)]() mutable { return random.next(); });
  std::ranges::copy(inputs, gpu.data.begin());
  gpu.run([&] {
    gpu.bind(pipeline, 0x12345678);
    vkCmdDispatch(gpu.commands, 1, 1, 1);
  });

  const uint32_t wave_size = gpu.data[2 * threads];
  REQUIRE((wave_size == 32 || wave_size == 64));
  for (size_t n = 0; n < std::size(formulas); ++n) {
    Words expected;
    for (uint32_t id = 0; id < threads; ++id)
      expected.push_back(formulas[n].expected({inputs, id, wave_size}));
    INFO(formulas[n].glsl);
    CHECK(words_at(first_result + n * threads, threads) == expected);
  }
}

}  // namespace
}  // namespace indium::test
