#include "frontend/core/forecast.hpp"

#include "tests/support/catch.hpp"

namespace indium::core {

using Kernels = std::vector<size_t>;

TEST_CASE("of many kernels that are created, only a few are expected until some are used") {
  for (int program = 0; program < 2; ++program) {
    Kernels expected;
    Forecast forecast(100, [&](size_t kernel) { expected.push_back(kernel); });
    for (size_t kernel = 0; kernel < 100; kernel += 2) forecast.created(kernel);
    CHECK(expected == Kernels{0, 2, 4, 6});
    forecast.needed(50);
    forecast.needed(52);
    CHECK(expected == Kernels{0, 2, 4, 6, 52, 54, 56, 58});
  }
}

TEST_CASE("kernels that are used as they are created are all expected") {
  Kernels expected;
  Forecast forecast(20, [&](size_t kernel) { expected.push_back(kernel); });
  for (size_t kernel = 0; kernel < 20; ++kernel) {
    forecast.created(kernel);
    forecast.created(kernel);
    forecast.needed(kernel);
  }
  CHECK(expected.size() == 20);
}

}  // namespace indium::core
