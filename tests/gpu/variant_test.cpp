// A kernel gives the same results whichever of its variants runs.
#include "tests/api/fixture.hpp"
#include "tests/support/setting.hpp"

namespace indium::test {

TEST_CASE("what the GPU approximates does not change when the group's size is known") {
  constexpr size_t count = 64;
  const size_t size = GENERATE(3, 7, 41);
  const auto results = [&](const char* policy) {
    const Setting setting("INDIUM_GPU_SPECIALIZE", policy);
    const Buffer<uint32_t> out(count);
    Program(R"(kernel void f(global float* out, local float* unused, float x) {
      if (get_global_id(0) != 0) return;
      float n = get_local_size(0);
      for (int k = 0; k < min((int)get_local_size(0), 5); ++k, out += 12) {
        float y = n + 0.37f * k;
        out[0] = 1 / y, out[1] = x / y, out[2] = sqrt(y), out[3] = rsqrt(y);
        out[4] = exp(y), out[5] = native_log(y), out[6] = native_sin(y), out[7] = pow(y, x);
        out[8] = get_local_size(1) / sqrt(x + k), out[9] = tgamma(y), out[10] = exp2(-y);
        out[11] = as_float((int)(y * 1e12f));
      }
      out[0] = (n - 3) * INFINITY, out[1] = sqrt(-x) * (n - 4);
    })")
        .run("f", {{size}, {size}}, out, Local{4}, 1.7F);
    return out.read();
  };
  CHECK(results("always") == results("never"));
}

TEST_CASE("a kernel that may flush subnormals starts with the code that it keeps") {
  const auto result = [](const char* policy) {
    const Setting setting("INDIUM_GPU_SPECIALIZE", policy);
    const Buffer<uint32_t> data{1};
    Program("kernel void f(global float* p) { *p *= get_local_size(0) == 1 ? 1.0f : 2.0f; }",
            "-cl-denorms-are-zero")
        .run("f", {{1}, {1}}, data);
    return data.read();
  };
  CHECK(result("") == result("always"));
}

TEST_CASE("arguments that overlap get code that allows for it") {
  const Setting setting("INDIUM_GPU_SPECIALIZE", GENERATE("always", "never"));
  const Kernel kernel = Program(R"(kernel void f(global int* sums, global const int* in, int n) {
    int i = get_global_id(0);
    for (int k = 0; k < n; ++k) sums[i] += in[i];
  })")
                            .kernel("f");
  const Buffer<int> sums(Ints(64, 1)), in(Ints(64, 2));
  kernel.run({{64}}, sums, in, 3);
  CHECK(sums.read() == Ints(64, 7));
  kernel.run({{64}}, sums, sums, 3);
  CHECK(sums.read() == Ints(64, 56));
  kernel.run({{64}}, in, sums, 2);
  CHECK(in.read() == Ints(64, 114));
}

TEST_CASE("each kind of launch gets its own sizes, offsets and local memory") {
  const Setting setting("INDIUM_GPU_SPECIALIZE", "always");
  const Kernel kernel = Program(R"(kernel void f(global int* out, local int* a, local int* b) {
    int i = get_local_id(0);
    a[i] = get_global_id(0), b[i] = get_local_size(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_linear_id()] = 100 * a[get_local_size(0) - 1 - i] + b[0];
  })",
                                "-cl-std=CL3.0")
                            .kernel("f");
  struct Launch {
    size_t global, local, offset;
  };
  for (const auto [global, local, offset] :
       {Launch{16, 4, 0}, {16, 8, 0}, {16, 4, 5}, {18, 4, 0}, {3, 4, 0}, {16, 4, 0}}) {
    const Buffer<int> out(global);
    kernel.run({{global}, {local}, {offset}}, out, Local{4 * local}, Local{4 * local});
    Ints expected(global);
    for (size_t item = 0; item < global; ++item) {
      const size_t first = item / local * local, size = std::min(local, global - first);
      expected[item] = static_cast<int>(100 * (offset + 2 * first + size - 1 - item) + size);
    }
    CHECK(out.read() == expected);
  }
}

}  // namespace indium::test
