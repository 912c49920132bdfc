// What the intel driver does in ways of its own. For a simulated GPU, or a real one.
#include <sys/mman.h>

#include <algorithm>
#include <cmath>

#include "tests/api/fixture.hpp"
#include "tests/kernels/each_item.hpp"

namespace indium::test {
namespace {

class Pages {
 public:
  static constexpr size_t size = 8192;

  Pages()
      : data_(static_cast<int*>(
            mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {}
  ~Pages() { munmap(data_, size); }
  int* data() const { return data_; }

  Owned<cl_mem> buffer(size_t first, size_t count, cl_mem_flags flags = 0) const {
    return create(clCreateBuffer, context(), flags | CL_MEM_USE_HOST_PTR, count * sizeof(int),
                  data_ + first);
  }

 private:
  int* data_;
};

void add_buffers(const Owned<cl_mem>& to, const Owned<cl_mem>& from, size_t count) {
  Program(R"(kernel void add(global int* to, global const int* from) {
    to[get_global_id(0)] += from[get_global_id(0)] + 1;
  })")
      .run("add", {{count}}, to, from);
}

TEST_CASE("aligned host memory is used in place, even where buffers share a page") {
  CHECK(info<cl_bool>(clGetDeviceInfo, device(), CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE);
  const Pages pages;
  pages.data()[64 + 5] = 10;
  add_buffers(pages.buffer(992, 64), pages.buffer(64, 64), 64);
  // Nothing has been mapped or read.
  Ints expected(66, 1);
  expected.front() = expected.back() = 0;
  expected[6] = 11;
  CHECK(Ints(pages.data() + 991, pages.data() + 1057) == expected);
}

TEST_CASE("misaligned and read-only host memory is copied") {
  const Pages constants;
  constants.data()[2] = 10;
  mprotect(constants.data(), Pages::size, PROT_READ);
  const Pages pages;
  const auto misaligned = pages.buffer(1, 16);
  add_buffers(misaligned, constants.buffer(0, 16, CL_MEM_READ_ONLY), 3);
  CHECK(pages.data()[3] == 0);
  CHECK(read_ints(queue(), misaligned)[2] == 11);
}

TEST_CASE("arguments arrive, in registers and beyond them") {
  std::array<cl_long, 200> values;
  for (size_t index = 0; index < values.size(); ++index) values[index] = cl_long(index) << 33 | 1;
  const Buffer<cl_long> out(2);
  Program(R"(typedef struct { long at[200]; } Values;
    kernel void sum(global long* out, char first, Values values, uchar chosen) {
      long total = first;
      #pragma unroll
      for (int i = 0; i < 200; ++i) total += values.at[i];
      out[0] = total;
      out[1] = values.at[chosen];
    })")
      .run("sum", {{1}}, out, cl_char{-3}, values, cl_uchar{190});
  CHECK(out.read() == std::vector<cl_long>{(cl_long{19900} << 33) + 197, values[190]});
}

TEST_CASE("quotients are right for divisors whose reciprocal is out of range") {
  const Buffer<float> data({0x1p127F, 0x1p126F, 0x1.8p-140F, 0x1p-138F, 0x1.8p127F, 0x1.8p127F});
  Program("kernel void f(global float2* p) { p += get_global_id(0); p->x = p->y / p->x; }")
      .run("f", {{3}}, data);
  const std::vector<float> found = data.read();
  CHECK(found[0] == 0.5F);
  CHECK(std::abs(found[2] - 8.0F / 3) < 1e-6F);
  CHECK(std::abs(found[4] - 1) < 3e-7F);
}

TEST_CASE("a rotation keeps the negation of its operands") {
  const Buffer<unsigned> data({0x12345678, 4, 0, 0});
  Program(R"(kernel void f(global uint4* p) {
    uint x = p->x, n = p->y;
    *p = (uint4)(rotate(x, -n), rotate(-x, n), rotate(x, (uint)(n < x)), -x << 8 | -x >> 24);
  })")
      .run("f", {{1}}, data);
  CHECK(data.read() == std::vector<unsigned>{0x81234567, 0xdcba988e, 0x2468acf0, 0xcba988ed});
}

TEST_CASE("neighbouring indices that wrap are not read as one vector") {
  std::vector<int> counting(65536);
  std::iota(counting.begin(), counting.end(), 0);
  const Buffer<int> table(counting);
  for (const std::string wrap : {"(uchar)", "255 & ", "(ushort)", "128 + (char)"})
    for (const std::string type : {"uint", "ulong"}) {
      const Buffer<int> steps(256);
      Program("kernel void f(global int* table, global int* steps) {" + type +
              " i = get_global_id(0); steps[i] = table[" + wrap + "(i + 65534)] - table[" + wrap +
              "(i + 65533)]; }")
          .run("f", {{256}}, table, steps);
      const std::vector<int> found = steps.read();
      CAPTURE(wrap, type);
      CHECK(std::count(found.begin(), found.end(), 1) == 255);
      CHECK(*std::min_element(found.begin(), found.end()) == (wrap == "(ushort)" ? -65535 : -255));
    }
}

TEST_CASE("-cl-denorms-are-zero flushes floats, but never halves") {
  const Program program(R"(
    kernel void floats(global float* p) { p[0] += p[1]; }
    kernel void halves(global float* p) { p[1] = vload_half(0, (global half*)p); })",
                        "-cl-denorms-are-zero");
  const Buffer<float> first({0x1p-140F, 0.0F});
  program.run("floats", {{1}}, first);
  CHECK(first.read()[0] == 0);
  const Buffer<float> second({0x1p-149F, 0.0F});
  program.run("halves", {{1}}, second);
  CHECK(second.read()[1] == 0x1p-24F);
}

// IGC takes local memory of its own for a lock.
TEST_CASE("64-bit atomics on local memory leave the kernel's own alone") {
  const Kernel kernel = Program(R"(#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
    kernel void count(global long* out, local long* shared) {
      local long total;
      int i = get_local_id(0);
      shared[i] = -1;
      if (i == 0) total = 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      atom_add(&total, (long)i << 32);
      barrier(CLK_LOCAL_MEM_FENCE);
      out[i] = total + shared[39 - i];
    })")
                            .kernel("count");
  const Buffer<cl_long> out(40);
  kernel.run({{40}, {40}}, out, Local{1024 - 8 - 248});
  CHECK(out.read() == std::vector<cl_long>(40, (cl_long{780} << 32) - 1));
}

TEST_CASE("a null pointer stays null when it becomes generic") {
  check_each_item({{"from any space",
                    R"(kernel void test(global int* out) {
                         local int shared;
                         int mine;
                         local int* l = I & 1 ? &shared : 0;
                         private int* p = I & 2 ? &mine : 0;
                         int* volatile all[] = {l, p, out};
                         out[I] = (all[0] != 0) + 2 * (all[1] != 0) + 4 * (all[I % 3] == 0);
                       })",
                    [](int i) { return i % 4 + 4 * (i % 3 < 2 && (i >> i % 3 & 1) == 0); }}},
                  "-cl-std=CL3.0");
}

TEST_CASE("sub-groups of each size are the hardware's threads") {
  const int size = GENERATE(8, 16, 32);
  const Buffer<int> out(40);
  Program(R"(__attribute__((intel_reqd_sub_group_size(SIZE))) kernel void f(global int* out) {
    out[get_local_id(0)] = sub_group_reduce_add(1) * 100 + sub_group_broadcast((int)get_local_id(0), 3);
  })",
          "-cl-std=CL3.0 -DSIZE=" + std::to_string(size))
      .run("f", {{40}, {40}}, out);
  Ints expected;
  for (int item = 0; item < 40; ++item) {
    const int first = item / size * size;
    expected.push_back(std::min(size, 40 - first) * 100 + first + 3);
  }
  CHECK(out.read() == expected);
}

TEST_CASE("a kernel with more private memory than the GPU can address gives an error") {
  const Kernel kernel = Program(R"(kernel void f(global int* p) {
    int own[1 << 20];
    own[p[0]] = 1;
    p[0] = own[p[1]];
  })")
                            .kernel("f");
  const Buffer<int> data(2);
  kernel.set_args(data);
  CHECK(launch(queue(), kernel, 1) == CL_OUT_OF_RESOURCES);
}

}  // namespace
}  // namespace indium::test
