// What a program may rely on about where its variables are.
#include <sys/mman.h>

#include <cstring>
#include <numeric>

#include "tests/kernels/each_item.hpp"

namespace indium::test {
namespace {

TEST_CASE("work-items may write different components of one vector") {
  const std::string store =
      GENERATE("pair->x = i; else pair->y = i;", "(*pair)[0] = i; else (*pair)[i % 2] = i;");
  const Buffer<int> out(128);
  Program(
      "kernel void test(global int2* pairs) { int i = get_global_id(0);"
      "global int2* pair = pairs + i / 2; if (i % 2 == 0) " +
      store + "}")
      .run("test", {{128}}, out);
  std::vector<int> expected(128);
  std::iota(expected.begin(), expected.end(), 0);
  CHECK(out.read() == expected);
}

TEST_CASE("a variable has the alignment that it asks for") {
  const auto [outside, inside] = GENERATE(table<std::string, std::string>(
      {{"", "local char before[3]; local int v[4] ALIGNED; before[i] = 1; out[1] = before[i];"},
       {"", "int v[4] ALIGNED;"},
       {"global char before = 1; global int v[4] ALIGNED = {1};", ""},
       {"constant int v[4] ALIGNED = {1, 2};", ""}}));
  const int align = GENERATE(128, 256, 16384);
  INFO(outside << inside << align);
  const Buffer<cl_ulong> out(2);
  Program(
      outside + "kernel void test(global ulong* out, int i) {" + inside + "*out = (ulong)&v[i]; }",
      "-cl-std=CL3.0 -DALIGNED=__attribute__((aligned(" + std::to_string(align) + ")))")
      .run("test", {{1}}, out, 0);
  CHECK(out.read()[0] % align == 0);
}

TEST_CASE("each work-item's copy of a short private array is aligned") {
  const int align = GENERATE(16, 128, 256);
  const Buffer<int> out(std::vector<int>(40, -1));
  Program(R"(kernel void test(global int* out, int zero, int align) {
    char before[5], v[3] __attribute__((aligned(ALIGN)));
    before[zero] = v[zero] = 0;
    out[get_global_id(0)] = (ulong)v % align + before[2 * zero];
  })",
          "-DALIGN=" + std::to_string(align))
      .run("test", {{40}, {40}}, out, 0, align);
  CHECK(out.read() == std::vector(40, 0));
}

TEST_CASE("an alignment past the limit is refused") {
  const std::string log = build_error(R"(kernel void test(global ulong* out) {
    local int v[4] __attribute__((aligned(32768)));
    *out = (ulong)v;
  })");
  CHECK(log.find("an alignment of 32768 bytes; the most is 16384") != log.npos);
}

TEST_CASE("a constant variable has one address in all kernels") {
  const auto [keep, compare] = GENERATE(table<std::string, std::string>(
      {{"pointer = table + 1;", "pointer == table + 1 && *pointer == 2"},
       {"number = (ulong)pick(1);", "number == (ulong)&table[1]"},
       {"Box box = {table}; kept = box;", "kept.p == table"},
       {"pointer = rows[get_global_id(0)];", "pointer == table + 2"}}));
  INFO(keep);
  const Program program(R"(typedef struct { constant int* p; } Box;
    constant int table[3] = {1, 2, 3};
    constant int* constant rows[] = {table + 2, 0};
    constant int* global pointer;
    global ulong number;
    global Box kept;
    constant int* pick(int i) { return table + i; }
    kernel void keep(global int* out) {)" +
                            keep + "} kernel void compare(global int* out) { *out = " + compare +
                            "; }",
                        "-cl-std=CL3.0");
  const Buffer<int> out(1);
  program.run("keep", {{1}}, out);
  program.run("compare", {{1}}, out);
  CHECK(out.read()[0] == 1);
}

// GPUs fault on a misaligned access, in any space. On vulkan, private memory is an array of ours.
TEST_CASE("a misaligned word in private memory") {
  SKIP_UNLESS(is_cpu() || runs_on("vulkan"));
  const auto [type, size] = GENERATE(
      table<std::string, size_t>({{"ushort", 2}, {"uint", 4}, {"ulong", 8}, {"uint2", 8}}));
  const std::string offset = GENERATE("i", "3", "(i * 2 + 1) % 16");
  INFO(type << " at " << offset);
  const Buffer<uint8_t> out(16 * 32);
  Program("typedef " + type + R"( T;
    kernel void test(global ulong* out, int count) {
      int i = get_global_id(0);
      ulong words[4] = {0};
      union { ulong whole; T part; } bytes = {0x0807060504030201};
      *(T*)((uchar*)words + )" +
          offset + R"() = bytes.part;
      for (int j = 0; j < count; ++j) out[4 * i + j] = words[j];
    })")
      .run("test", {{16}, {16}}, out, 4);
  std::vector<uint8_t> expected(out.size());
  for (size_t item = 0; item < 16; ++item) {
    const size_t at = offset == "i" ? item : offset == "3" ? 3 : (item * 2 + 1) % 16;
    std::memcpy(&expected[32 * item + at], "\1\2\3\4\5\6\7\10", size);
  }
  CHECK(out.read() == expected);
}

TEST_CASE("a kernel gathers from a host array of 20 GiB that is not an argument") {
  const auto svm =
      info<cl_device_svm_capabilities>(clGetDeviceInfo, device(), CL_DEVICE_SVM_CAPABILITIES);
  SKIP_UNLESS((svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0);
  const auto [parameter, array] = GENERATE(table<std::string, std::string>(
      {{"View view", "view.data"},
       {"Views views", "((global uint*)views.data[get_group_id(1)])"},
       {"ulong address", "((global uint*)address)"}}));
  constexpr size_t bytes = size_t{20} << 30;
  constexpr size_t step = 80'000'000;
  void* mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(mapping != MAP_FAILED);
  std::vector<cl_uint> expected;
  for (cl_uint item = 0; item < 64; ++item)
    expected.push_back(static_cast<cl_uint*>(mapping)[item * step] = item + 1);
  const Buffer<cl_uint> out(expected);
  Program(R"(typedef struct { global uint* data; } View;
    typedef struct { ulong data[1]; } Views;
    kernel void test(global uint* out, )" +
              parameter + ") { size_t i = get_global_id(0); out[i] = " + array +
              "[(out[i] - 1) * 80000000UL] * 2; }",
          "-cl-std=CL3.0")
      .run("test", {{64}}, out, mapping);
  for (cl_uint& value : expected) value *= 2;
  CHECK(out.read() == expected);
  munmap(mapping, bytes);
}

}  // namespace
}  // namespace indium::test
