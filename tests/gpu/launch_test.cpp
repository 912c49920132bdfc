// What GPU drivers do in ways of their own.
#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <cmath>

#include "drivers/common/grid.hpp"
#include "tests/api/fixture.hpp"
#include "tests/support/random.hpp"

namespace indium::test {
namespace {

double nearest_half(double x) {
  if (x == 0 || !std::isfinite(x)) return x;
  const int unit = std::max(std::ilogb(x), -14) - 10;
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(x, -unit)), unit);
  return std::abs(rounded) > 65504 ? std::copysign(INFINITY, x) : rounded;
}

// Counts those that differ in more than which NaN they are.
template <typename T, typename Formula>
size_t count_wrong(const std::vector<T>& found, const Formula& formula) {
  size_t wrong = 0;
  for (size_t index = 0; index < found.size(); ++index) {
    const T right = formula(index);
    wrong += std::isnan(right)
                 ? !std::isnan(found[index])
                 : right != found[index] || std::signbit(right) != std::signbit(found[index]);
  }
  return wrong;
}

// Random bits, with subnormals, squares and the special values among them.
template <typename T, typename Bits>
std::vector<T> awkward_values() {
  std::vector<T> values = {0, -T{0}, INFINITY, -INFINITY, NAN, std::numeric_limits<T>::max()};
  Random random(1);
  for (int index = 0; index < 4000; ++index) {
    const auto bits = static_cast<Bits>(random.next());
    values.insert(values.end(), {std::bit_cast<T>(bits), std::bit_cast<T>(Bits{bits >> 12}),
                                 static_cast<T>(index * index)});
  }
  return values;
}

}  // namespace

TEST_CASE("a grid's parts hold each work-item once, and keep to the limits") {
  const abi::HiddenFields grid{
      .global_size = {23, 9, 4}, .enqueued_local_size = {4, 2, 2}, .group_count = {6, 5, 2}};
  const common::GridLimits limits =
      GENERATE(common::GridLimits{{99, 99, 99}}, common::GridLimits{{2, 3, 1}},
               common::GridLimits{{99, 99, 99}, 16}, common::GridLimits{{4, 99, 99}, 200});
  Ints seen(23 * 9 * 4);
  common::for_each_part(grid, limits, [&](const common::GridPart& part) {
    const uint64_t items = part.groups() * part.items_per_group();
    CHECK(items <= limits.most_items);
    for (uint64_t item = 0; item < items; ++item) {
      abi::Extent3 id{};
      for (uint64_t axis = 0, rest = item; axis < 3; ++axis) {
        const uint64_t width = part.group_count[axis] * part.group_size[axis];
        id[axis] = part.first_group[axis] * grid.enqueued_local_size[axis] + rest % width;
        rest /= width;
      }
      ++seen.at(id[0] + 23 * (id[1] + 9 * id[2]));
    }
    for (size_t axis = 0; axis < 3; ++axis)
      CHECK(part.group_count[axis] <= limits.most_groups[axis]);
  });
  CHECK(seen == Ints(seen.size(), 1));
}

TEST_CASE("a grid with more rows of groups than a dispatch has runs every work-item once") {
  const Buffer<int> seen(3 * 131'075);
  Program(R"(kernel void count(global int* seen) {
    seen[get_global_linear_id()] += 1 + (get_group_id(1) != get_global_id(1) / 2);
  })",
          "-cl-std=CL3.0")
      .run("count", {{3, 131'075}, {3, 2}}, seen);
  CHECK((seen.read() == Ints(seen.size(), 1)));
}

TEST_CASE("kernels with little and much private memory take turns") {
  const Program program(R"(
    #define KERNEL(name, size) kernel void name(global int* p) { \
      int own[size], i = get_global_id(0);                       \
      for (int k = 0; k < size; ++k) own[k] = p[i] + k;          \
      barrier(CLK_LOCAL_MEM_FENCE);                              \
      p[i] = own[(p[i] - i) % size + 1];                         \
    }
    KERNEL(little, 150) KERNEL(much, 900))");
  const Buffer<int> data(counting(512));
  for (const char* name : {"little", "much", "little"}) {
    const Kernel kernel = program.kernel(name);
    kernel.set_args(data);
    check(launch(queue(), kernel, data.size()));
  }
  CHECK(data.read() == counting(512, 7));
}

TEST_CASE("a constant brings a negative index back into its array") {
  const Buffer<int> data({-19, 1, 0, 0});
  Program(R"(kernel void reach(global int* p) {
    local int tile[100];
    int own[100], k = p[0];
    for (int i = 0; i < 100; ++i) own[i] = tile[i] = i + p[1];
    int* either = p[1] != 0 ? (int*)tile : (int*)p;
    p[2] = own[k + 20];
    p[3] = either[k + 21L];
  })",
          "-cl-std=CL3.0")
      .run("reach", {{1}}, data);
  CHECK(data.read() == Ints{-19, 1, 2, 3});
}

TEST_CASE("a huge private array gives right results or an error, and the queue lives on") {
  const std::string size = GENERATE("20000", "60000", "50000000", "1073741830");
  const Kernel kernel = Program(R"(kernel void ends(global int* p) {
    volatile int own[SIZE];
    own[p[0]] = 3;
    own[SIZE - 1 - p[0]] = 4;
    p[0] = own[0] * own[SIZE - 1];
  })",
                                "-DSIZE=" + size)
                            .kernel("ends");
  const Buffer<int> data(1);
  kernel.set_args(data);
  cl_int code = launch(queue(), kernel, 1);
  if (code == CL_SUCCESS) code = clFinish(queue());
  CHECK((code == CL_SUCCESS || (size != "20000" && code == CL_OUT_OF_RESOURCES)));
  CHECK(data.read()[0] == (code == CL_SUCCESS ? 12 : 0));
}

TEST_CASE("a kernel runs in the largest group that it reports") {
  const std::string count = GENERATE("2", "200");  // Of values that are live at once.
  const Kernel kernel = Program(R"(kernel void mix(global volatile int* p) {
    int values[COUNT], sum = 0;
    #pragma unroll
    for (int k = 0; k < COUNT; ++k) values[k] = p[get_local_id(0)];
    barrier(CLK_GLOBAL_MEM_FENCE);
    #pragma unroll
    for (int k = 0; k < COUNT; ++k) sum += values[k] ^ p[get_local_id(0) ^ 1];
    barrier(CLK_GLOBAL_MEM_FENCE);
    p[get_local_id(0)] = sum;
  })",
                                "-DCOUNT=" + count)
                            .kernel("mix");
  const auto size =
      info<size_t>(clGetKernelWorkGroupInfo, kernel, device(), CL_KERNEL_WORK_GROUP_SIZE);
  const Buffer<int> data(counting(size));
  kernel.run({{size}, {size}}, data);
  CHECK(data.read() == Ints(size, std::stoi(count)));
}

TEST_CASE("divisions of narrow values that were widened are exact") {
  const Ints values = {-32768, -129, -128, -7, -1, 1, 3, 127, 32767, 8388605, 8388607, INT32_MIN};
  const size_t count = values.size();
  const Buffer<int64_t> out(7 * count * count);
  Program(R"(kernel void divide(global const int* in, global long* out) {
    int a = in[get_global_id(0)], b = in[get_global_id(1)];
    out += 7 * get_global_linear_id();
    out[0] = (uint)(short)a / ((b & 15) + 1u);
    out[1] = (ulong)a % 1001;
    out[2] = (ulong)a / (ushort)(b | 1);
    out[3] = (char)a / (char)(b | 1);
    out[4] = (long)a / b;
    out[5] = (a & 0x7fffff) / (b & 0x7fffff | 1);
    out[6] = ((char)a >> 4) / ((char)b >> 4 | 1);
  })",
          "-cl-std=CL3.0")
      .run("divide", {{count, count}}, Buffer<int>(values), out);
  std::vector<int64_t> expected;
  for (const int b : values) {
    for (const int a : values) {
      const auto wide = static_cast<uint64_t>(a);
      expected.insert(expected.end(),
                      {static_cast<uint32_t>(static_cast<int16_t>(a)) / ((b & 15) + 1U),
                       static_cast<int64_t>(wide % 1001),
                       static_cast<int64_t>(wide / static_cast<uint16_t>(b | 1)),
                       static_cast<int8_t>(a) / static_cast<int8_t>(b | 1), int64_t{a} / b,
                       (a & 0x7fffff) / ((b & 0x7fffff) | 1),
                       (static_cast<int8_t>(a) >> 4) / (static_cast<int8_t>(b) >> 4 | 1)});
    }
  }
  CHECK(out.read() == expected);
}

TEST_CASE("long shifts that amount to rotations take their counts modulo 64") {
  constexpr uint64_t x = 0x8123456789abcdee;
  const Ints counts = {0, 1, 31, 32, 63, 64, 65, 200, -1, -64, INT32_MIN + 5};
  const Buffer<uint64_t> out(5 * counts.size());
  Program(R"(kernel void turn(global const int* counts, ulong x, global ulong* out) {
    int n = counts[get_global_id(0)];
    out += 5 * get_global_id(0);
    out[0] = ~(1UL << n);
    out[1] = x & ~(1UL << (n + 1));
    out[2] = x << (n + 2) | x >> -(n + 2);
    out[3] = x >> (n + 3) | x << -(n + 3);
    out[4] = rotate(x, (ulong)n + 4);
  })")
      .run("turn", {{counts.size()}}, Buffer<int>(counts), x, out);
  std::vector<uint64_t> expected;
  for (const int n : counts)
    expected.insert(expected.end(),
                    {std::rotl(~uint64_t{1}, n), x & std::rotl(~uint64_t{1}, n + 1),
                     std::rotl(x, n + 2), std::rotr(x, n + 3), std::rotl(x, n + 4)});
  CHECK(out.read() == expected);
}

TEST_CASE("square roots are correctly rounded") {
  const auto wrong_roots = [](const auto& values, const std::string& type) {
    const Buffer buffer(values);
    Program("kernel void root(global T* p) { p += get_global_id(0); *p = sqrt(*p); }",
            "-cl-fp32-correctly-rounded-divide-sqrt -DT=" + type)
        .run("root", {{values.size()}}, buffer);
    return count_wrong(buffer.read(), [&](size_t index) { return std::sqrt(values[index]); });
  };
  CHECK(wrong_roots(awkward_values<float, uint32_t>(), "float") == 0);
  if (supports("cl_khr_fp64"))
    CHECK(wrong_roots(awkward_values<double, uint64_t>(), "double") == 0);
}

TEST_CASE("quotients and square roots of halves are correctly rounded") {
  if (!supports("cl_khr_fp16")) return;
  const Buffer<float> out(4 << 16);
  Program(R"(#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void divide(global float4* out) {
      uint i = get_global_id(0);
      half a = as_half((ushort)i), b = as_half((ushort)(i % 64 == 0 ? i << 4 : i * 40503 >> 3));
      out[i] = (float4)(a, b, a / b, sqrt(a));
    })")
      .run("divide", {{1 << 16}}, out);
  const std::vector<float> found = out.read();
  CHECK(count_wrong(found, [&](size_t index) {
          const double a = found[index / 4 * 4];
          const double b = found[index / 4 * 4 + 1];
          return nearest_half(std::array{a, b, a / b, std::sqrt(a)}[index % 4]);
        }) == 0);
}

TEST_CASE("where subnormals may be flushed, quotients of large and small floats stay exact") {
  const Buffer<float> data({0x1.8p-120F, 0x1.4p-125F, 0x1.8p120F, 0x1.4p127F, 0x1p-140F, 1});
  const std::vector<float> in = data.read();
  Program("kernel void divide(global float2* p) { p += get_global_id(0); p->x /= p->y; }",
          "-cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt")
      .run("divide", {{3}}, data);
  const std::vector<float> out = data.read();
  CHECK(out[0] == in[0] / in[1]);
  CHECK(out[2] == in[2] / in[3]);
  CHECK((out[4] == 0 || out[4] == in[4]));
}

TEST_CASE("a forked child is refused the GPU, and leaves its parent's memory alone") {
  auto data = std::make_unique<Buffer<int>>(counting(64));
  add_kernel().run({{64}}, *data, 1);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    int first = 0;
    const cl_int code = clEnqueueReadBuffer(queue(), *data, CL_TRUE, 0, 4, &first, NO_EVENTS);
    data.reset();
    _exit(code == CL_SUCCESS);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  add_kernel().run({{64}}, *data, 1);
  CHECK(data->read() == counting(64, 2));
}

// For a simulator that is told to hang on the first submission.
TEST_CASE("a GPU reset fails the work in flight, and all that follows", "[.reset]") {
  const auto data = create(clCreateBuffer, context(), 0, 256, nullptr);
  const Kernel add = add_kernel();
  add.set_args(data, 1);
  const size_t size = 64;
  for (int round = 0; round < 2; ++round) {
    std::array<Owned<cl_event>, 3> events;
    for (Owned<cl_event>& event : events)
      check(clEnqueueNDRangeKernel(queue(), add, 1, nullptr, &size, nullptr, 0, nullptr,
                                   event.address()));
    CHECK(clFinish(queue()) == CL_OUT_OF_RESOURCES);
    for (const Owned<cl_event>& event : events) CHECK(status(event) == CL_OUT_OF_RESOURCES);
  }
}

}  // namespace indium::test
