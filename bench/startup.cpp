// The costs of a short-lived process that runs one small kernel on the first OpenCL device.
#include <cmath>
#include <memory>
#include <stdexcept>

#include "bench/figure.hpp"
#include "tests/support/opencl.hpp"

namespace indium::bench {
namespace {

constexpr size_t items = 256;
constexpr const char* source = R"(
kernel void decay(global float* out, float rate) {
  size_t i = get_global_id(0);
  out[i] = exp(-rate * i);
})";

// The mean of many launches, in the quietest of several rounds.
double enqueue_and_finish_seconds(cl_kernel kernel) {
  constexpr int launches = 1000;
  const cl_command_queue queue = test::queue();
  const auto round = [&] {
    for (int launch = 0; launch < launches; ++launch) {
      test::check(
          clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, nullptr));
      test::check(clFinish(queue));
    }
  };
  return best_seconds(0.1, round) / launches;
}

// getrusage would count the memory that the parent had before it started this program.
double peak_megabytes() {
  const std::unique_ptr<FILE, int (*)(FILE*)> status(std::fopen("/proc/self/status", "r"),
                                                     std::fclose);
  double kilobytes = 0;
  for (char line[256]; status && std::fgets(line, sizeof line, status.get()) != nullptr;)
    std::sscanf(line, "VmHWM: %lf", &kilobytes);
  return kilobytes / 1024;
}

void measure() {
  const double start = now_seconds();
  test::accept_any_platform();
  test::info_string(clGetDeviceInfo, test::device(), CL_DEVICE_NAME);
  const double listed = now_seconds();

  const test::Program program(source);
  const test::Kernel kernel = program.kernel("decay");
  const test::Buffer<float> out(items);
  kernel.run({{items}}, out, 0.01F);
  if (!(std::abs(out.read()[100] - std::exp(-1.0F)) < 1e-6F))
    throw std::runtime_error("the kernel gave a wrong result");
  const double computed = now_seconds();
  const double megabytes = peak_megabytes();

  print_figure("list devices", 1e3 * (listed - start), "ms");
  print_figure("first result", 1e3 * (computed - start), "ms");
  print_figure("enqueue and finish", 1e6 * enqueue_and_finish_seconds(kernel), "us");
  print_figure("peak resident memory", megabytes, "MB");
}

}  // namespace
}  // namespace indium::bench

int main() try { indium::bench::measure(); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
