#include "frontend/core/prefetcher.hpp"

#include "tests/support/catch.hpp"

namespace indium::core {

using Kernels = std::vector<size_t>;

TEST_CASE("of many kernels that are created, only a few are expected until some are used") {
  for (int program = 0; program < 2; ++program) {
    Kernels expected;
    Prefetcher prefetcher(100, [&](size_t kernel) { expected.push_back(kernel); });
    for (size_t kernel = 0; kernel < 100; kernel += 2) prefetcher.created(kernel);
    CHECK(expected == Kernels{0, 2, 4, 6});
    prefetcher.needed(50);
    prefetcher.needed(52);
    CHECK(expected == Kernels{0, 2, 4, 6, 52, 54, 56, 58});
  }
}

TEST_CASE("kernels that are used as they are created are all expected") {
  Kernels expected;
  Prefetcher prefetcher(20, [&](size_t kernel) { expected.push_back(kernel); });
  for (size_t kernel = 0; kernel < 20; ++kernel) {
    prefetcher.created(kernel);
    prefetcher.created(kernel);
    prefetcher.needed(kernel);
  }
  CHECK(expected.size() == 20);
}

}  // namespace indium::core
