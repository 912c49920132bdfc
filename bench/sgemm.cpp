// The speed of CLBlast's matrix product, as installed and untuned, on the first OpenCL device.
#include <dlfcn.h>

#include <stdexcept>

#include "bench/figure.hpp"
#include "tests/support/opencl.hpp"

namespace indium::bench {
namespace {

constexpr size_t side = 1024;
constexpr int row_major = 101;
constexpr int not_transposed = 111;

using Sgemm = int(int layout, int a_form, int b_form, size_t m, size_t n, size_t k, float alpha,
                  cl_mem a, size_t a_offset, size_t a_pitch, cl_mem b, size_t b_offset,
                  size_t b_pitch, float beta, cl_mem c, size_t c_offset, size_t c_pitch,
                  cl_command_queue* queue, cl_event* event);

// Building the benchmarks then needs nothing of CLBlast's.
Sgemm* load_sgemm() {
  void* library = dlopen("libclblast.so.1", RTLD_NOW);
  void* function = library != nullptr ? dlsym(library, "CLBlastSgemm") : nullptr;
  if (function == nullptr) throw std::runtime_error("CLBlast is not installed");
  return reinterpret_cast<Sgemm*>(function);
}

// Small whole numbers, whose sums are exact in any order.
std::vector<float> matrix(size_t period) {
  std::vector<float> values(side * side);
  for (size_t index = 0; index < values.size(); ++index)
    values[index] = static_cast<float>(index % period) - 3;
  return values;
}

void measure() {
  test::accept_any_platform();
  Sgemm* sgemm = load_sgemm();
  const std::vector<float> left = matrix(7);
  const std::vector<float> right = matrix(11);
  const test::Buffer<float> a(left);
  const test::Buffer<float> b(right);
  const test::Buffer<float> c(left);
  cl_command_queue queue = test::queue();
  const auto multiply = [&] {
    test::check(sgemm(row_major, not_transposed, not_transposed, side, side, side, 1, a, 0, side, b,
                      0, side, 0, c, 0, side, &queue, nullptr));
    test::check(clFinish(queue));
  };
  multiply();
  const double seconds = best_seconds(3, multiply);

  const std::vector<float> product = c.read();
  for (size_t index = 0; index < product.size(); index += 97) {
    float sum = 0;
    for (size_t step = 0; step < side; ++step)
      sum += left[index / side * side + step] * right[step * side + index % side];
    if (product[index] != sum) throw std::runtime_error("the product is wrong");
  }
  print_figure("CLBlast SGEMM", 2e-9 * side * side * side / seconds, "GFLOPS");
}

}  // namespace
}  // namespace indium::bench

int main() try { indium::bench::measure(); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
