// Runs generated kernels on the device and on the host. GENERATOR_FIRST_SEED and GENERATOR_SEEDS
// choose the programs, and GENERATOR_SHRINK=1 prints a failing one again, cut down.
#include <cstdio>

#include "tests/kernels/generator/comparison.hpp"
#include "tests/kernels/seeded/seeds.hpp"
#include "tests/support/catch.hpp"
#include "util/text.hpp"

namespace indium::generator {
namespace {

using util::concat;

TEST_CASE("generated kernels give what the host computes") {
  for (const uint64_t seed : test::chosen_seeds()) {
    Program program = generate(seed, device_features());
    INFO("seed " << seed << "\n" << describe(program));
    const std::string fault = fault_of(program);
    INFO(fault);
    CHECK(fault.empty());
    if (fault.empty() || test::setting("GENERATOR_SHRINK", 0) == 0) continue;
    shrink(program);
    std::puts(
        concat("// Shrunk, it still fails: ", fault_of(program), "\n", describe(program)).c_str());
  }
}

}  // namespace
}  // namespace indium::generator
