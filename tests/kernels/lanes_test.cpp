// Where running work-items as vector lanes could show: addresses, inactive lanes and early returns.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <numeric>

#include "tests/support/catch.hpp"
#include "tests/support/opencl.hpp"
#include "util/text.hpp"

namespace indium::test {
namespace {

using util::concat;

template <typename T>
std::vector<T> counting(size_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), T{1});
  return values;
}

struct Index {
  const char* text;
  int64_t (*value)(int i, int n);
};
#define INDEX(...)                                                                            \
  Index {                                                                                     \
#__VA_ARGS__,                                                                             \
        []([[maybe_unused]] int i, [[maybe_unused]] int n) -> int64_t { return __VA_ARGS__; } \
  }

// One instruction of AVX-512 does both, with a truth table that depends on its operands' order.
template <typename T>
void check_choice_of_merge() {
  constexpr T mask = 0x0ff0f00f, sign = T{1} << (8 * sizeof(T) - 1);
  std::vector<std::pair<std::string, T>> merges = {// With the bits that come from `b`.
                                                   {"bitselect(a, b, K)", mask},
                                                   {"(b & K) + (a & ~K)", mask},
                                                   {"a ^ ((a ^ b) & K)", mask},
                                                   {"(ushort)a | b >> 16 << 16", ~T{0xffff}}};
  if constexpr (sizeof(T) == sizeof(float)) {
    merges.emplace_back("as_uint(copysign(as_float(a), as_float(b)))", sign);
    for (const char join : {'|', '^', '+'}) {
      merges.emplace_back(concat("as_uint(fabs(as_float(a)))", join, "(b & 0x80000000)"), sign);
      merges.emplace_back(concat("(a & 0x7fffffff)", join, "as_uint(copysign(0.f, as_float(b)))"),
                          sign);
    }
  }
  const auto [merge, from_b] = GENERATE_COPY(from_range(merges));
  const char kept = GENERATE('a', 'b');
  constexpr size_t count = 64;
  std::vector<T> in = counting<T>(3 * count), expected;
  // Neither a NaN nor a subnormal, as a float.
  for (T& each : in) each = (static_cast<T>(each * 0x9e3779b97f4a7c15) & ~T{1 << 23}) | 1 << 24;
  for (size_t id = 0; id < count; ++id) {
    const T a = in[id], b = in[count + id], merged = (a & ~from_b) | (b & from_b);
    expected.push_back((in[2 * count + id] & 4) == 0 ? merged : kept == 'a' ? a : b);
  }
  const Buffer<T> out(count);
  Program(concat("#define K (T)", mask, R"(
    kernel void choose(global T* out, global const T* in) {
      size_t id = get_global_id(0), count = get_global_size(0);
      T a = in[id], b = in[count + id], merged = )",
                 merge, R"(;
      out[id] = (in[2 * count + id] & 4) == 0 ? merged : )",
                 kept, ";}"),
          sizeof(T) == 4 ? "-DT=uint" : "-DT=ulong")
      .run("choose", {{count}}, out, Buffer<T>(in));
  CAPTURE(merge, kept);
  CHECK(out.read() == expected);
}

TEST_CASE("a lane chooses between a merge of bits and one of its operands") {
  SECTION("uint") { check_choice_of_merge<uint32_t>(); }
  SECTION("ulong") { check_choice_of_merge<uint64_t>(); }
}

TEST_CASE("every lane may round sixteen halves") {
  SKIP_UNLESS(supports("cl_khr_fp16"));
  constexpr cl_half one_octave = 1 << 10;
  std::vector<cl_half> in(size_t{16} * 128), doubled(in.size());
  std::iota(in.begin(), in.end(), one_octave);
  std::iota(doubled.begin(), doubled.end(), 2 * one_octave);
  const Buffer<cl_half> data(in);
  Program(R"(#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void twice(global half16* data) { data[get_global_id(0)] += data[get_global_id(0)]; })")
      .run("twice", {{in.size() / 16}}, data);
  CHECK(data.read() == doubled);
}

// Whole rows of the gang never take the last branch, so their saved pointers are never loaded.
TEST_CASE("a gather may have rows whose addresses are undefined") {
  const Program program(R"(
    kernel void rows(global float* out, global const float* in, int n) {
      int x = get_local_id(0), y = get_local_id(1), z = get_local_id(2);
      int id = (z * 4 + y) * 4 + x;
      local float t[4][4][5];
      float a = in[id];
      for (int i = 0; i < 1; i++) {
        t[z][y][x] = a;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < n * 3) {
          a += t[z][y][(x ^ 1) % 4] - t[z][y == 3 ? y : y + 1][max(x - 1, 0)];
          for (int j = 0; j < (x & 3); j++) a += t[z][y][clamp(x + j - 1, 0, 3)];
        }
        if (x > 2) {
          a += t[z][clamp((long)(y + (i + 1)), 0L, 3L)][min(x + 1, 3)] -
               t[z][y][clamp((long)(x - (i + 1)), 0L, 3L)];
          if (y & 1) a -= t[z][y][min(x + 1, 3)];
          else a += t[z][min((uint)(y - 1), 3u)][(x - 2) & 3];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
      }
      out[id] = a;
    })");
  const std::vector<float> in = counting<float>(64);
  std::vector<float> expected = in;
  for (int id = 3; id < 64; id += 4) {
    const int y = id / 4 % 4;
    const int row_below = y == 3 ? id : id + 4;
    expected[id] +=
        in[row_below] - in[id - 1] + (y % 2 != 0 ? -in[id] : in[id - 2 + (y == 0 ? 12 : -4)]);
  }
  const Buffer<float> out(in.size());
  program.run("rows", {{4, 4, 4}, {4, 4, 4}}, out, Buffer<float>(in), 0);
  CHECK((out.read() == expected));
}

TEST_CASE("kernels whose rows lie along y, and that transpose, cover every work-item once") {
  const Program program(R"(
    kernel void by_columns(global int* out, global const int* in, int w, int h) {
      int x = get_global_id(0), y = get_global_id(1);
      out[x * h + y] += in[y * w + x] + x;
    }
    kernel void in_groups(global int* out, global const int* in, int w, int h) {
      local int tile[4][12];
      int x = get_global_id(0), y = get_global_id(1), u = get_local_id(0), v = get_local_id(1);
      tile[3 - u][v] = in[y * w + x];
      barrier(CLK_LOCAL_MEM_FENCE);
      out[x * h + y] += tile[3 - u][v] + x;
    })");
  const auto [width, height] = GENERATE(std::pair(4, 12), std::pair(96, 240), std::pair(100, 72));
  const std::vector<int> in = counting<int>(size_t(width) * height);
  std::vector<int> expected(in.size());
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x) expected[x * height + y] = in[y * width + x] + x;
  for (const char* name : {"by_columns", "in_groups"}) {
    const Buffer<int> out(in.size());
    program.run(name, {{size_t(width), size_t(height)}, {4, 12}}, out, Buffer<int>(in), width,
                height);
    CHECK((out.read() == expected));
  }
}

TEST_CASE("sums in memory, stores in both arms and loops over a chunk keep their meaning") {
  constexpr int items = 70;
  const Program program(R"(kernel void f(global int* out, global const int* in, int n) {
    const volatile int i = get_global_id(0);
    int first = i * n;
    out[first] = 1;
    for (int k = first; k < first + n; k++) out[first] += in[k];
    if (in[first + 2] % 2) { out[first + 1] = 5; out[first + 2] = out[first + 1] + i; }
    else { out[first + 1] = 7; out[first + 2] = -i; }
  })");
  // The sum reads its own place too.
  std::vector<int> expected = counting<int>(size_t{3} * items);
  const Buffer<int> both(expected);
  program.run("f", {{items}}, both, both, 3);
  for (int i = 0; i < items; ++i) {
    int* own = &expected[size_t{3} * i];
    const bool is_odd = own[2] % 2 != 0;
    own[0] = 2 + own[1] + own[2];
    own[1] = is_odd ? 5 : 7;
    own[2] = is_odd ? 5 + i : -i;
  }
  CHECK(both.read() == expected);
}

TEST_CASE("indices that are consecutive only in some gangs read the right elements") {
  using std::max;
  using std::min;
  using uchar = unsigned char;
  const Index indices[] = {
      INDEX(min(max(i - 5, 0), n)),
      INDEX((i + 3) % n),
      INDEX((i + 9) & 127),
      INDEX(i & n),
      INDEX(i ^ (n - 5)),
      INDEX(i | (n + 1)),
      INDEX(i / n),
      INDEX(i / n * 200 + i % n),
      INDEX((i - 21) % 16 + 20 + (i - 21) / 16),
      INDEX(i % 24 + i / 32 * 5 + (i < 64)),
      INDEX((i + 3) & ~15),
      INDEX(299 - i),
      INDEX(3 * i + 1),
      INDEX((uchar)(i + 200)),
      INDEX(i == n ? 0 : i + 1),
      INDEX((i - 40) % n + n),
      INDEX(min(n, 290 - i) + (i >> 6)),
  };
  constexpr int items = 203;
  std::string source =
      "kernel void f(global const int* in, global int* out, int n) {\n"
      "int i = get_global_id(0);\n";
  for (size_t at = 0; at < std::size(indices); ++at)
    source += concat("out[", at * items, " + i] = in[", indices[at].text, "];\n");
  const Program program(source + "}");

  const Buffer<int> in(counting<int>(2048));
  for (int n : {37, 63, 100}) {
    const Buffer<int> out(std::size(indices) * items);
    program.run("f", {{items}}, in, out, n);
    const std::vector<int> results = out.read();
    for (size_t at = 0; at < std::size(indices); ++at) {
      INFO(indices[at].text << " with n = " << n);
      std::vector<int> expected;
      for (int i = 0; i < items; ++i) expected.push_back(int(indices[at].value(i, n)) + 1);
      CHECK(std::vector(&results[at * items], &results[at * items] + items) == expected);
    }
  }
}

TEST_CASE("rows and records of any length survive being transposed") {
  const Program program(R"(
    kernel void rows(global const int* in, global int* out, int length) {
      int sum = 0;
      for (int k = 0; k < length; ++k) sum = sum * 3 + in[get_global_id(0) * length + k];
      out[get_global_id(0)] = sum;
    }
    #define REVERSE(T, N) \
      { T field[N]; \
        for (int k = 0; k < N; ++k) field[k] = in[i * N + k]; \
        for (int k = 0; k < N; ++k) ((global T*)out)[i * N + k] = field[N - 1 - k]; \
        out += 1000; }
    kernel void records(global const long* in, global long* out) {
      int i = get_global_id(0);
      REVERSE(long, 2) REVERSE(long, 3) REVERSE(long, 8)
    }
    kernel void words(global const int* in, global int* out) {
      int i = get_global_id(0);
      REVERSE(int, 3) REVERSE(int, 4) REVERSE(int, 13)
    })");
  constexpr int items = 75;
  const std::vector<int> in = counting<int>(1000);
  for (int length : {0, 3, 4, 11}) {
    const Buffer<int> out(items);
    program.run("rows", {{items}}, Buffer(in), out, length);
    std::vector<int> expected(items);
    for (int at = 0; at < items * length; ++at)
      expected[at / length] = expected[at / length] * 3 + in[at];
    CHECK(out.read() == expected);
  }

  auto check_reversed = [&]<typename T>(const char* kernel, T, std::vector<int> lengths) {
    const Buffer<T> out(3000);
    program.run(kernel, {{items}}, Buffer(counting<T>(1000)), out);
    std::vector<T> expected(3000);
    for (size_t part = 0; part < lengths.size(); ++part)
      for (int at = 0, n = lengths[part]; at < items * n; ++at)
        expected[part * 1000 + at] = at / n * n + n - at % n;
    CHECK(out.read() == expected);
  };
  check_reversed("records", int64_t{}, {2, 3, 8});
  check_reversed("words", int{}, {3, 4, 13});
}

// One page of memory between two that fault.
class FencedPage {
 public:
  FencedPage()
      : start_(static_cast<char*>(
            mmap(nullptr, 3 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    mprotect(data(), size, PROT_READ | PROT_WRITE);
  }
  ~FencedPage() { munmap(start_, 3 * size); }
  char* data() const { return start_ + size; }

  const size_t size = sysconf(_SC_PAGESIZE);

 private:
  char* start_;
};

TEST_CASE("inactive lanes touch no memory, even where their index wraps") {
  const auto [type, size] =
      GENERATE(table<const char*, unsigned>({{"uchar", 1}, {"uint", 4}, {"ulong2", 16}}));
  const Program program(concat("#define T ", type, R"(
    kernel void f(global T* p, global int* ran, uint count, global const int* never) {
      ran[get_global_id(0)] = 1;
      uint i = (uint)get_global_id(0) - 3;
      if (i < count) p[i] += (T)1;
      if (i == count + 1000) p[0] = (T)never[0];
    })"));
  const FencedPage page;
  const auto count = cl_uint(page.size / size);
  const auto buffer =
      create(clCreateBuffer, context(), CL_MEM_USE_HOST_PTR, page.size, page.data());
  program.run("f", {{count + 70}}, buffer, Buffer<int>(count + 70), count, cl_mem{});

  std::vector<char> bytes(page.size);
  check(clEnqueueReadBuffer(queue(), buffer, CL_TRUE, 0, page.size, bytes.data(), 0, nullptr,
                            nullptr));
  std::vector<char> expected(page.size);
  for (size_t at = 0; at < page.size; at += std::min(size, 8U)) expected[at] = 1;
  CHECK(bytes == expected);
}

TEST_CASE("work-items that have returned are excused from later barriers") {
  const Program program(R"(
    kernel void f(global int* out, local int* shared, int n) {
      int i = get_local_id(0);
      if (i >= n) return;
      int value = out[i];
      for (int round = 0; round < n / 8; ++round) {
        shared[i] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value += shared[n - 1 - i];
        barrier(CLK_LOCAL_MEM_FENCE);
      }
      out[i] = value;
    })");
  const Buffer<int> out(counting<int>(64));
  program.run("f", {{64}, {64}}, out, Local{256}, 21);
  std::vector<int> expected = counting<int>(64);
  std::fill_n(expected.begin(), 21, 44);
  CHECK(out.read() == expected);
}

TEST_CASE("the local memory that a kernel reports decides whether it can be launched") {
  const Kernel kernel = Program(R"(
    kernel void f(global int* out, local int* shared, int last) {
      int i = get_local_id(0);
      if (i >= 21) return;
      shared[last - i] = i;
      barrier(CLK_LOCAL_MEM_FENCE);
      out[i] = shared[last - 20 + i];
    })")
                            .kernel("f");
  const auto most = info<cl_ulong>(clGetDeviceInfo, device(), CL_DEVICE_LOCAL_MEM_SIZE);
  const Buffer<int> out(64);
  kernel.set_args(out, Local{most}, 20);
  const auto added =
      info<cl_ulong>(clGetKernelWorkGroupInfo, kernel, device(), CL_KERNEL_LOCAL_MEM_SIZE) - most;
  const size_t items = 64;
  CHECK(clEnqueueNDRangeKernel(queue(), kernel, 1, nullptr, &items, &items, 0, nullptr, nullptr) ==
        (added != 0 ? CL_OUT_OF_RESOURCES : CL_SUCCESS));
  kernel.run({{items}, {items}}, out, Local{most - added},
             static_cast<int>((most - added) / 4 - 1));
  CHECK(out.read()[3] == 17);
}

TEST_CASE("work-items may return between barriers, each in a round of its own") {
  const Program program(R"(
    kernel void f(global int* out, local int* shared) {
      int i = get_local_id(0) + 10 * get_local_id(1), sum = 0;
      for (int round = 0;; ++round) {
        shared[i] = round;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += shared[99];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[100 * get_group_id(1) + i] = sum;
        if (round == i / 7) return;
      }
    })");
  const Buffer<int> out(200);
  program.run("f", {{10, 20}, {10, 10}}, out, Local{400});
  std::vector<int> expected;
  for (int item = 0; item < 200; ++item) {
    const int last_round = item % 100 / 7;
    expected.push_back(last_round * (last_round + 1) / 2);
  }
  CHECK(out.read() == expected);
}

TEST_CASE("the code after a barrier may enter its loops at two places") {
  const Program program(R"(
    kernel void f(global int* out, int n) {
      int zero = get_local_id(0) / get_local_size(0);
      for (int outer = zero; outer < n; ++outer) {
        for (int inner = zero; inner < n; ++inner) {
          if ((outer + inner) % 3 == 0) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (inner == 1) break;
            out[get_global_id(0)] += 100;
          }
          out[get_global_id(0)] += 10 * outer + inner;
        }
      }
    })");
  const Buffer<int> out(20);
  program.run("f", {{20}, {10}}, out, 3);
  CHECK(out.read() == std::vector<int>(20, 100 + 1 + 2 + 10 + 11 + 112 + 20));
}

TEST_CASE("integer division is exact, and no divisor traps") {
  const std::vector<int> samples = {0, 1, -1, 2, 7, -7, 65537, INT_MAX, INT_MAX - 1, INT_MIN};
  std::vector<int> left;
  std::vector<int> right;
  for (int a : samples) {
    left.insert(left.end(), samples.size(), a);
    right.insert(right.end(), samples.begin(), samples.end());
  }
  const Buffer<int> out(4 * left.size());
  Program(R"(
    kernel void f(global const int* a, global const int* b, global int4* out) {
      size_t i = get_global_id(0);
      out[i] = (int4)(a[i] / b[i], a[i] % b[i], (uint)a[i] / b[i], (long)a[i] * 3 / b[i]);
      if (b[0] == 0 && a[i] == 0) out[i].x = a[0] / b[0];
    })")
      .run("f", {{left.size()}}, Buffer(left), Buffer(right), out);
  const std::vector<int> results = out.read();
  for (size_t i = samples.size(); i < left.size(); ++i) {
    const int a = left[i];
    const int b = right[i];
    if (b == 0 || (a == INT_MIN && b == -1)) continue;
    INFO(a << " and " << b);
    CHECK(std::vector(&results[4 * i], &results[4 * i] + 4) ==
          std::vector{a / b, a % b, int(unsigned(a) / b), int(int64_t{a} * 3 / b)});
  }
}

TEST_CASE("longs round to float once") {
  std::vector<int64_t> values = {0, 1, -1, INT64_MAX, INT64_MIN};
  for (int bit = 24; bit < 63; ++bit) {
    const int64_t tie = (int64_t{1} << bit) + (int64_t{1} << (bit - 24));
    values.insert(values.end(), {tie - 1, tie, tie + 1, -tie - 1});
  }
  const Buffer<float> out(2 * values.size());
  Program(R"(
    kernel void f(global const long* in, global float2* out) {
      size_t i = get_global_id(0);
      out[i] = (float2)((float)in[i], (float)(ulong)in[i]);
    })")
      .run("f", {{values.size()}}, Buffer(values), out);
  std::vector<float> expected;
  for (int64_t value : values)
    expected.insert(expected.end(), {float(value), float(uint64_t(value))});
  CHECK(out.read() == expected);
}

TEST_CASE("lanes that update one counter get different tickets") {
  const Buffer<int> counter(1);
  const Buffer<int> tickets(150);
  Program(R"(
    kernel void f(global int* counter, global int* tickets) {
      if (get_global_id(0) % 2 == 0) tickets[atomic_inc(counter)] += 1;
    })")
      .run("f", {{300}}, counter, tickets);
  CHECK(counter.read()[0] == 150);
  CHECK(tickets.read() == std::vector(150, 1));
}

}  // namespace
}  // namespace indium::test
