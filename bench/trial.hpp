// One workload's buffers and launches, and the results that they must give.
#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <stdexcept>

#include "tests/support/opencl.hpp"

namespace indium::bench {

using test::Buffer;
using test::Local;

struct Tolerance {
  double error = 0;     // Relative for values above 1, and absolute below.
  double outliers = 0;  // The fraction of values that may be further off, where rounding decides.
  double absolute = 0;  // An error that any value may have besides.
};

struct Grid {
  std::vector<int64_t> global;
  std::vector<int64_t> local = {};
};

class Trial {
 public:
  Trial(const std::string& source, bool large) : program_(source), large_(large) {}

  // A size that suits a CPU, or `factor` times as much where it is to fill a GPU.
  int scaled(int size, int factor) const { return large_ ? size * factor : size; }

  // The same numbers in every run, from `low` up to but not including `high`.
  template <typename T>
  std::vector<T> random(size_t count, double low, double high) {
    std::vector<T> values(count);
    for (T& value : values) {
      seed_ = seed_ * 6364136223846793005 + 1442695040888963407;
      value = static_cast<T>(low + (high - low) * 0x1p-32 * static_cast<double>(seed_ >> 32));
    }
    return values;
  }

  // These live as long as the trial.
  template <typename T>
  const Buffer<T>& input(const std::vector<T>& values) {
    return keep<Buffer<T>>(values);
  }
  template <typename T>
  const Buffer<T>& output(size_t count) {
    return keep<Buffer<T>>(count);
  }
  const test::Image& image(cl_image_format format, size_t width, size_t height,
                           const void* texels = nullptr) {
    return keep<test::Image>(CL_MEM_OBJECT_IMAGE2D, format, std::vector{width, height}, texels);
  }

  // These add steps. The steps together must give the same result however often they run.
  template <typename... Args>
  void launch(const char* name, const Grid& grid, const Args&... args) {
    const test::Kernel& kernel = keep<test::Kernel>(program_.kernel(name));
    kernel.set_args(args...);
    add_launch(kernel,
               {{grid.global.begin(), grid.global.end()}, {grid.local.begin(), grid.local.end()}});
  }
  void clear(const Buffer<uint32_t>& buffer);

  template <typename T>
  void expect(const Buffer<T>& buffer, std::vector<T> values, Tolerance tolerance = {}) {
    expect<T>([&buffer] { return buffer.read(); }, std::move(values), tolerance);
  }
  template <typename T>
  void expect(std::function<std::vector<T>()> read, std::vector<T> values,
              Tolerance tolerance = {}) {
    checks_.emplace_back([read = std::move(read), values = std::move(values), tolerance] {
      compare(read(), values, tolerance);
    });
  }

  // Enqueues every step, and waits.
  void run() const;
  // Throws when a result is wrong.
  void check() const;

 private:
  template <typename T, typename... Args>
  const T& keep(Args&&... args) {
    const auto object = std::make_shared<T>(std::forward<Args>(args)...);
    objects_.push_back(object);
    return *object;
  }

  template <typename T>
  static void compare(const std::vector<T>& actual, const std::vector<T>& expected,
                      Tolerance tolerance) {
    if (actual.size() != expected.size()) throw std::runtime_error("a result has the wrong size");
    auto allowed = static_cast<size_t>(tolerance.outliers * static_cast<double>(actual.size()));
    for (size_t index = 0; index < actual.size(); ++index) {
      const double value = actual[index];
      const double right = expected[index];
      const double slack = tolerance.absolute + tolerance.error * std::max(1.0, std::abs(right));
      if (std::abs(value - right) <= slack) continue;
      if (allowed-- == 0) reject(index, value, right);
    }
  }

  [[noreturn]] static void reject(size_t index, double actual, double expected);
  void add_launch(cl_kernel kernel, const test::Range& range);

  test::Program program_;
  bool large_;
  uint64_t seed_ = 1;
  std::vector<std::shared_ptr<const void>> objects_;
  std::vector<std::function<void()>> steps_;
  std::vector<std::function<void()>> checks_;
};

struct Workload {
  const char* family;  // Its kernels are in kernels/FAMILY.cl.
  const char* name;
  void (*prepare)(Trial& trial);
};

std::vector<Workload> numeric_workloads();
std::vector<Workload> integer_workloads();
std::vector<Workload> picture_workloads();
std::vector<Workload> loop_workloads();

// The vector of element(0) to element(count - 1).
template <typename T, typename Element>
std::vector<T> tabulate(size_t count, const Element& element) {
  std::vector<T> values(count);
  for (size_t index = 0; index < count; ++index)
    values[index] = static_cast<T>(element(static_cast<int>(index)));
  return values;
}

}  // namespace indium::bench
