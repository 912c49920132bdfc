#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace indium::util {

using Bytes = std::vector<std::byte>;
using ByteView = std::span<const std::byte>;

// `alignment` need not be a power of two.
constexpr uint64_t align_up(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

constexpr uint64_t divide_up(uint64_t value, uint64_t divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

}  // namespace indium::util
