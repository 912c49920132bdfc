// The environment chooses which seeds a test of generated programs tries.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <vector>

namespace indium::test {

inline uint64_t setting(const char* name, uint64_t fallback) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtoull(text, nullptr, 10) : fallback;
}

inline std::vector<uint64_t> chosen_seeds() {
  std::vector<uint64_t> seeds(setting("GENERATOR_SEEDS", 8));
  std::iota(seeds.begin(), seeds.end(), setting("GENERATOR_FIRST_SEED", 0));
  return seeds;
}

}  // namespace indium::test
