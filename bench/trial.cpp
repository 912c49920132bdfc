#include "bench/trial.hpp"

namespace indium::bench {

void Trial::add_launch(cl_kernel kernel, const test::Range& range) {
  steps_.emplace_back([queue = test::queue(), kernel, range] {
    const size_t* local = range.local.empty() ? nullptr : range.local.data();
    test::check(clEnqueueNDRangeKernel(queue, kernel, range.global.size(), nullptr,
                                       range.global.data(), local, 0, nullptr, nullptr),
                "clEnqueueNDRangeKernel");
  });
}

void Trial::clear(const Buffer<uint32_t>& buffer) {
  steps_.emplace_back([&buffer] {
    const uint32_t zero = 0;
    test::check(clEnqueueFillBuffer(test::queue(), buffer, &zero, sizeof zero, 0,
                                    buffer.size() * sizeof zero, 0, nullptr, nullptr),
                "clEnqueueFillBuffer");
  });
}

void Trial::run() const {
  for (const auto& step : steps_) step();
  test::check(clFinish(test::queue()), "clFinish");
}

void Trial::check() const {
  for (const auto& check : checks_) check();
}

void Trial::reject(size_t index, double actual, double expected) {
  char text[128];
  std::snprintf(text, sizeof text, "value %zu is %.17g, not %.17g", index, actual, expected);
  throw std::runtime_error(text);
}

}  // namespace indium::bench
