// libFuzzer's way to the target that FUZZ_TARGET names.
#include <algorithm>

#include "tests/fuzz/targets.hpp"
#include "util/system.hpp"

namespace indium::fuzz {
namespace {

const Target& target() {
  static const Target& chosen = find_target(util::setting("FUZZ_TARGET"));
  return chosen;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

size_t LLVMFuzzerMutate(std::byte* data, size_t size, size_t most);

int LLVMFuzzerTestOneInput(const std::byte* data, size_t size) {
  target().accepts({data, size});
  return 0;
}

size_t LLVMFuzzerCustomMutator(std::byte* data, size_t size, size_t most, unsigned seed) {
  test::Random random(seed);
  if (random.one_in(target().mutate == mutate_bytes ? 2 : 10))
    return LLVMFuzzerMutate(data, size, most);
  util::Bytes input(data, data + size);
  target().mutate(input, random);
  return std::copy_n(input.begin(), std::min(input.size(), most), data) - data;
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace indium::fuzz
