#include "tools/selftest/checks.hpp"

#include <CL/cl_ext.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "tests/support/opencl.hpp"
#include "util/text.hpp"
#include "util/thread.hpp"

namespace indium::selftest {
namespace {

using namespace test;
using util::concat;
using Words = std::vector<uint32_t>;
using Formula = std::function<uint32_t(uint32_t)>;

constexpr uint32_t items = 2048;
constexpr uint32_t group = 128;
constexpr const char* options = "-cl-std=CL3.0";

uint32_t noise(uint32_t index) { return (index + 1) * 2654435761U ^ index << 13; }
// From 1 to 2.
float real(uint32_t index) { return std::bit_cast<float>(noise(index) >> 9 | 0x3f800000); }
uint32_t bits(float value) { return std::bit_cast<uint32_t>(value); }

Words tabulate(size_t count, const Formula& formula) {
  Words words(count);
  for (uint32_t index = 0; index < count; ++index) words[index] = formula(index);
  return words;
}

void expect(const Words& found, const Formula& formula, uint32_t tolerance = 0) {
  size_t wrong = 0;
  std::string first;
  for (uint32_t index = 0; index < found.size(); ++index) {
    const uint32_t right = formula(index);
    if (std::max(right, found[index]) - std::min(right, found[index]) > tolerance && wrong++ == 0)
      first = concat("number ", index, " is ", found[index], ", not ", right);
  }
  if (wrong != 0)
    throw std::runtime_error(concat(wrong, " of ", found.size(), " words are wrong; ", first));
}

// Work-item `i` has x = noise(i) and f = real(i), and must give `formula` of i.
Check kernel_check(std::string name, const std::string& body, const Formula& formula,
                   std::string needs = {}, uint32_t tolerance = 0) {
  const auto run = [=] {
    const Buffer<uint32_t> in(tabulate(items, noise));
    const Buffer<uint32_t> out(items);
    Program(concat(R"(
      #ifdef cl_khr_fp16
      #pragma OPENCL EXTENSION cl_khr_fp16 : enable
      #endif
      constant uint odd[] = {1, 3, 5, 7}, even[] = {2, 4, 6, 8};
      constant uint* constant tables[] = {even, odd};
      kernel void check(global const uint* in, global uint* out, local uint* shared) {
        const uint i = get_global_id(0), l = get_local_id(0), x = in[i];
        const float f = as_float(x >> 9 | 0x3f800000);)",
                   body, '}'),
            concat(options, " -cl-fp32-correctly-rounded-divide-sqrt"))
        .run("check", {{items}, {group}}, in, out, Local{24 << 10});
    expect(out.read(), formula, tolerance);
  };
  return {std::move(name), run, std::move(needs)};
}

void transfer() {
  const Buffer<uint32_t> buffer(tabulate(700'001, noise));
  expect(buffer.read(), noise);
}

void map() {
  for (const cl_mem_flags flags : {0, CL_MEM_ALLOC_HOST_PTR}) {
    const size_t size = items * sizeof(uint32_t);
    const Buffer<uint32_t> source(tabulate(items, noise));
    const auto buffer = create(clCreateBuffer, context(), flags, size, nullptr);
    check(clEnqueueCopyBuffer(queue(), source, buffer, 0, 0, size, 0, nullptr, nullptr));
    cl_int code = CL_SUCCESS;
    auto* view = static_cast<uint32_t*>(clEnqueueMapBuffer(queue(), buffer, CL_TRUE, CL_MAP_READ, 0,
                                                           size, 0, nullptr, nullptr, &code));
    check(code);
    expect({view, view + items}, noise);
  }
}

void copy_and_fill() {
  Words expected = tabulate(items, noise);
  const Buffer<uint32_t> buffer(expected);
  auto* bytes = reinterpret_cast<char*>(expected.data());
  const char pattern = 'x';
  check(clEnqueueFillBuffer(queue(), buffer, &pattern, 1, 5, 1001, 0, nullptr, nullptr));
  std::memset(bytes + 5, pattern, 1001);
  check(clEnqueueCopyBuffer(queue(), buffer, buffer, 3, 4098, 3000, 0, nullptr, nullptr));
  std::memcpy(bytes + 4098, bytes + 3, 3000);
  expect(buffer.read(), [&](uint32_t i) { return expected[i]; });
}

void uneven_grid() {
  const Buffer<uint32_t> out(21 * 7 * 5);
  Program(R"(kernel void place(global uint* out) {
    out[get_global_linear_id()] += get_local_size(0) << 24 | get_group_id(1) << 16 |
                                   get_local_id(2) << 8 | get_global_id(0);
  })",
          options)
      .run("place", {{21, 7, 5}, {8, 3, 2}, {9, 0, 0}}, out);
  expect(out.read(), [](uint32_t i) {
    return (i % 21 < 16 ? 8 : 5) << 24 | i / 21 % 7 / 3 << 16 | i / 147 % 2 << 8 | (i % 21 + 9);
  });
}

// Groups all over the device, each with private memory in use while others run.
void large_launch() {
  const Buffer<uint32_t> out(1 << 18);
  Program(R"(kernel void spread(global uint* out) {
    volatile uint own[4];
    for (uint k = 0; k < 4; ++k) own[k] = get_global_id(0) + k;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = own[get_global_id(0) % 4];
  })")
      .run("spread", {{out.size()}, {group}}, out);
  expect(out.read(), [](uint32_t i) { return i + i % 4; });
}

// Each reads what another group wrote in the launch before, so a stale cache would show.
void dependent_launches() {
  constexpr uint32_t steps = 60;
  const Buffer<uint32_t> buffers[] = {Buffer<uint32_t>(tabulate(items, noise)),
                                      Buffer<uint32_t>(items)};
  const Kernel step = Program(R"(kernel void step(global const uint* in, global uint* out) {
    out[get_global_id(0)] = in[(get_global_id(0) + 301) % get_global_size(0)] + in[0];
  })")
                          .kernel("step");
  Words expected = buffers[0].read();
  const size_t size = items;
  for (uint32_t turn = 0; turn < steps; ++turn) {
    step.set_args(buffers[turn % 2], buffers[1 - turn % 2]);
    check(clEnqueueNDRangeKernel(queue(), step, 1, nullptr, &size, nullptr, 0, nullptr, nullptr));
    expected =
        tabulate(items, [&](uint32_t i) { return expected[(i + 301) % items] + expected[0]; });
  }
  expect(buffers[0].read(), [&](uint32_t i) { return expected[i]; });
}

void images() {
  const Words texels = tabulate(items, noise);
  const Image in(CL_MEM_OBJECT_IMAGE2D, {CL_RGBA, CL_UNORM_INT8}, {64, 32}, texels.data());
  const Image out(CL_MEM_OBJECT_IMAGE2D, {CL_RGBA, CL_UNORM_INT8}, {64, 32});
  Program(R"(kernel void mirror(read_only image2d_t in, write_only image2d_t out) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, (int2)(63 - at.x, at.y)).yzwx);
  })")
      .run("mirror", {{64, 32}}, in, out);
  expect(out.read<uint32_t>(), [](uint32_t i) { return std::rotr(noise(i ^ 63), 8); });
}

// The kernel finds the memory through a pointer that the host stored in it.
void follow_pointer(void* memory) {
  if (memory == nullptr) throw std::runtime_error("the allocation failed");
  check(clEnqueueSVMMemcpy(queue(), CL_TRUE, memory, &memory, sizeof memory, 0, nullptr, nullptr));
  const Kernel follow = Program(R"(kernel void follow(global ulong* self) {
    ((global uint*)*self)[2 + get_global_id(0)] = get_global_id(0) * 3;
  })")
                            .kernel("follow");
  check(clSetKernelArgSVMPointer(follow, 0, memory));
  follow.run({{items}});
  Words found(items);
  check(clEnqueueSVMMemcpy(queue(), CL_TRUE, found.data(), static_cast<uint32_t*>(memory) + 2,
                           4 * items, 0, nullptr, nullptr));
  expect(found, [](uint32_t i) { return i * 3; });
}

void coarse_svm() { follow_pointer(clSVMAlloc(context(), CL_MEM_READ_WRITE, 8 + 4 * items, 0)); }

void host_usm() {
  const auto allocate = reinterpret_cast<decltype(&clHostMemAllocINTEL)>(
      clGetExtensionFunctionAddressForPlatform(platform(), "clHostMemAllocINTEL"));
  follow_pointer(allocate(context(), nullptr, 8 + 4 * items, 0, nullptr));
}

void print() {
  const Program program(R"(kernel void say(int n) { printf("%s %d %.1f", "word", n, 0.5f * n); })");
  const std::string output = capture_output([&] { program.run("say", {{1}}, 7); });
  if (output != "word 7 3.5") throw std::runtime_error(concat("it printed '", output, "'"));
}

void profile() {
  const auto timed = create(clCreateCommandQueue, context(), device(), CL_QUEUE_PROFILING_ENABLE);
  const Buffer<uint32_t> buffer(1 << 18);
  Owned<cl_event> done;
  const uint64_t before = util::now_ns();
  check(
      clEnqueueCopyBuffer(timed, buffer, buffer, 0, 1 << 19, 1 << 19, 0, nullptr, done.address()));
  check(clFinish(timed));
  const uint64_t waited = util::now_ns() - before;
  const uint64_t took = info<cl_ulong>(clGetEventProfilingInfo, done, CL_PROFILING_COMMAND_END) -
                        info<cl_ulong>(clGetEventProfilingInfo, done, CL_PROFILING_COMMAND_START);
  if (took == 0 || took > waited)
    throw std::runtime_error(concat("a copy took ", took, " ns by its event, of ", waited));
}

std::vector<Check> arithmetic_checks() {
  return {
      kernel_check("integers", "out[i] = x / (i + 1) + popcount(x) + (ulong)x * x % (i + 7);",
                   [](uint32_t i) {
                     const uint64_t x = noise(i);
                     return x / (i + 1) + std::popcount(x) + x * x % (i + 7);
                   }),
      kernel_check("divergent loops",
                   "for (uint k = 0; k < x % 19; ++k) if (x >> k & 1) out[i] += k;",
                   [](uint32_t i) {
                     uint32_t sum = 0;
                     for (uint32_t k = 0; k < noise(i) % 19; ++k) sum += (noise(i) >> k & 1) * k;
                     return sum;
                   }),
      kernel_check("float", "out[i] = as_uint(sqrt(f) / (i + 1));",
                   [](uint32_t i) { return bits(std::sqrt(real(i)) / static_cast<float>(i + 1)); }),
      kernel_check(
          "subnormals", "out[i] = as_uint(f * 0x1p-140f);",
          [](uint32_t i) { return bits(real(i) * 0x1p-140F); }, "CL_FP_DENORM"),
      kernel_check(
          "fused multiply-add", "out[i] = as_uint(fma(f, f, -(f * f)));",
          [](uint32_t i) { return bits(std::fma(real(i), real(i), -(real(i) * real(i)))); }),
      kernel_check(
          "exp2", "out[i] = as_uint(exp2(f * 9));",
          [](uint32_t i) { return bits(static_cast<float>(std::exp2(double{real(i) * 9}))); }, "",
          3),
      kernel_check(
          "math functions", "out[i] = as_uint(exp(f) + sin(f) + atan(f) + pow(f, f));",
          [](uint32_t i) {
            const double f = real(i);
            return bits(
                static_cast<float>(std::exp(f) + std::sin(f) + std::atan(f) + std::pow(f, f)));
          },
          "", 16),
      kernel_check(
          "double", "out[i] = as_ulong(sqrt((double)f) / (i + 1));",
          [](uint32_t i) { return std::bit_cast<uint64_t>(std::sqrt(double{real(i)}) / (i + 1)); },
          "cl_khr_fp64"),
      kernel_check(
          "double fma and subnormals",
          "double d = (x | 1) * 0x1p-500; out[i] = as_ulong(fma(d, d, -(d * d)) * 0x1p-70);",
          [](uint32_t i) {
            const double d = (noise(i) | 1) * 0x1p-500;
            return std::bit_cast<uint64_t>(std::fma(d, d, -(d * d)) * 0x1p-70);
          },
          "cl_khr_fp64"),
      kernel_check(
          "half", "half2 h = (half2)(x % 32, i % 32); h = h * h.yx + h; out[i] = h.x + 2.0f * h.y;",
          [](uint32_t i) { return 3 * (noise(i) % 32) * (i % 32) + noise(i) % 32 + 2 * (i % 32); },
          "cl_khr_fp16"),
  };
}

std::vector<Check> memory_checks() {
  return {
      kernel_check("constant tables", "out[i] = tables[x % 2][i % 4];",
                   [](uint32_t i) { return 2 + 2 * (i % 4) - noise(i) % 2; }),
      kernel_check(
          "local memory and barriers",
          "shared[l * 48] = x; barrier(CLK_LOCAL_MEM_FENCE); out[i] = shared[(127 - l) * 48];",
          [](uint32_t i) { return noise(i ^ 127); }),
      kernel_check(
          "private arrays",
          "uint own[300]; for (uint k = 0; k < 300; ++k) own[k] = x ^ k; out[i] = own[x % 300];",
          [](uint32_t i) { return noise(i) ^ noise(i) % 300; }),
      kernel_check(
          "generic pointers",
          R"(uint own = 1; shared[l] = 2; out[i] = 3;
             uint* volatile any = x % 3 == 0 ? (uint*)&own : x % 3 == 1 ? (uint*)&shared[l] : &out[i];
             out[i] = *any + 10 * (to_local(any) != 0) + 100 * (to_global(any) != 0);)",
          [](uint32_t i) {
            return std::array{1, 12, 103}[noise(i) % 3];
          },
          "__opencl_c_generic_address_space"),
      kernel_check("atomics",
                   R"(shared[0] = 0; barrier(CLK_LOCAL_MEM_FENCE);
                      atomic_inc(shared); barrier(CLK_LOCAL_MEM_FENCE);
                      atomic_add(&out[i % 4], shared[0]);)",
                   [](uint32_t i) { return i < 4 ? items / 4 * group : 0; }),
      kernel_check("sub-groups",
                   R"(uint first = i - get_sub_group_local_id(), sum = 0;
             for (uint k = 0; k < get_sub_group_size(); ++k) sum += in[first + k];
             out[i] = x + sub_group_reduce_add(x) - sum + sub_group_broadcast(x, 0) - in[first];)",
                   noise, "__opencl_c_subgroups"),
  };
}

}  // namespace

std::vector<Check> all_checks() {
  std::vector<Check> checks = {
      {"write and read", transfer}, {"map", map}, {"copy and fill", copy_and_fill}};
  for (const auto& more : {arithmetic_checks(), memory_checks()})
    checks.insert(checks.end(), more.begin(), more.end());
  checks.insert(checks.end(), {{"uneven groups", uneven_grid},
                               {"dependent launches", dependent_launches},
                               {"many groups", large_launch},
                               {"images", images, "__opencl_c_images"},
                               {"printf", print},
                               {"profiling", profile},
                               {"coarse SVM", coarse_svm, "cl_intel_unified_shared_memory"},
                               {"host USM", host_usm, "host USM"}});
  return checks;
}

}  // namespace indium::selftest
