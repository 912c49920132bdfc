// Compares VkFFT's transforms with their definitions, forward and inverse.

#include <vkFFT.h>

#include <algorithm>
#include <array>
#include <complex>
#include <numbers>
#include <stdexcept>
#include <string>
#include <vector>

#include "report_case.hpp"

namespace {

enum class Kind { Complex, Real, Cosine };

struct Case {
  const char* name;
  std::array<size_t, 3> size;
  Kind kind = Kind::Complex;
  bool doubles = false;

  size_t count() const { return size[0] * size[1] * size[2]; }
};

constexpr Case cases[] = {
    {"1024", {1024, 1, 1}},
    {"1001, by radices 7, 11 and 13", {1001, 1, 1}},
    {"prime 251, by Bluestein's method", {251, 1, 1}},
    {"131072, in several steps", {131072, 1, 1}},
    {"60 by 48", {60, 48, 1}},
    {"16 by 9 by 10", {16, 9, 10}},
    {"360 doubles", {360, 1, 1}, Kind::Complex, true},
    {"64 by 30 reals", {64, 30, 1}, Kind::Real},
    {"cosines of 40 by 32", {40, 32, 1}, Kind::Cosine},
};

using Complex = std::complex<double>;
using Numbers = std::vector<double>;

void require(int status) {
  if (status != 0) throw std::runtime_error("error " + std::to_string(status));
}

// Real rows have room for their transforms, which are half as many complex numbers and one more.
size_t row_length(const Case& test) {
  if (test.kind == Kind::Complex) return 2 * test.size[0];
  return test.size[0] + (test.kind == Kind::Real ? 2 : 0);
}

size_t number_count(const Case& test) { return row_length(test) * test.size[1] * test.size[2]; }

// One number of the forward transform, straight from the definition.
double transformed(const Case& test, const Numbers& input, size_t index) {
  const size_t row = row_length(test);
  const size_t parts = test.kind == Kind::Cosine ? 1 : 2;
  const std::array frequency{index % row / parts, index / row % test.size[1],
                             index / row / test.size[1]};
  Complex sum;
  for (size_t i = 0; i < test.count(); i++) {
    const size_t line = i / test.size[0];
    const std::array place{i % test.size[0], line % test.size[1], line / test.size[1]};
    const double* start = &input[line * row];
    Complex term = test.kind == Kind::Complex
                       ? Complex(start[2 * place[0]], start[2 * place[0] + 1])
                       : Complex(start[place[0]]);
    for (size_t axis = 0; axis < 3 && test.size[axis] > 1; axis++) {
      const double step = std::numbers::pi * double(frequency[axis]) / double(test.size[axis]);
      term *= test.kind == Kind::Cosine ? Complex(2 * std::cos(step * (double(place[axis]) + 0.5)))
                                        : std::polar(1.0, -2 * step * double(place[axis]));
    }
    sum += term;
  }
  return index % parts == 0 ? sum.real() : sum.imag();
}

struct Device {
  cl_device_id id;
  cl_context context;
  cl_command_queue queue;
};

// Returns the forward transform, and the inverse of that.
template <typename Real>
std::array<Numbers, 2> run(Device& device, const Case& test, const Numbers& input) {
  std::vector<Real> numbers(input.begin(), input.end());
  uint64_t bytes = numbers.size() * sizeof(Real);
  cl_mem buffer =
      clCreateBuffer(device.context, CL_MEM_COPY_HOST_PTR, bytes, numbers.data(), nullptr);
  VkFFTConfiguration plan{};
  plan.FFTdim = 3 - std::ranges::count(test.size, 1);
  std::ranges::copy(test.size, plan.size);
  plan.device = &device.id;
  plan.context = &device.context;
  plan.buffer = &buffer;
  plan.bufferSize = &bytes;
  plan.doublePrecision = test.doubles ? 1 : 0;
  plan.performR2C = test.kind == Kind::Real ? 1 : 0;
  plan.performDCT = test.kind == Kind::Cosine ? 2 : 0;
  plan.normalize = 1;
  VkFFTApplication application{};
  require(initializeVkFFT(&application, plan));

  auto transform = [&](int direction) {
    VkFFTLaunchParams launch{};
    launch.commandQueue = &device.queue;
    require(VkFFTAppend(&application, direction, &launch));
    require(clEnqueueReadBuffer(device.queue, buffer, CL_TRUE, 0, bytes, numbers.data(), 0, nullptr,
                                nullptr));
    return Numbers(numbers.begin(), numbers.end());
  };
  std::array results{transform(-1), transform(1)};
  deleteVkFFT(&application);
  clReleaseMemObject(buffer);
  return results;
}

void check(Device& device, const Case& test) {
  Numbers input(number_count(test));
  for (size_t i = 0; i < input.size(); i++) input[i] = float(std::sin(double(i * i % 10007)));
  const auto [forward, back] =
      test.doubles ? run<double>(device, test, input) : run<float>(device, test, input);

  // The definition is slow, so the largest transforms are only sampled.
  const size_t stride = (test.count() * test.count() / 2'000'000) | 1;
  const double typical = std::sqrt(double(test.count()));
  double total = 0;
  size_t terms = 0;
  auto add = [&](double difference) {
    total += difference * difference;
    terms++;
  };
  for (size_t i = 0; i < input.size(); i += stride) {
    add((forward[i] - transformed(test, input, i)) / typical);
    if (test.kind == Kind::Complex || i % row_length(test) < test.size[0]) add(back[i] - input[i]);
  }
  report_case(test.name, std::sqrt(total / double(terms)), test.doubles ? 1e-12 : 1e-5);
}

}  // namespace

int main() try {
  cl_platform_id platform = nullptr;
  Device device{};
  require(clGetPlatformIDs(1, &platform, nullptr));
  require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device.id, nullptr));
  device.context = clCreateContext(nullptr, 1, &device.id, nullptr, nullptr, nullptr);
  device.queue = clCreateCommandQueueWithProperties(device.context, device.id, nullptr, nullptr);
  for (const Case& test : cases) check(device, test);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
