// The shape of a launch.
#pragma once

#include <optional>

#include "frontend/core/kernel.hpp"

namespace indium::core {

// As the application gave it. Unused dimensions have size 1 and offset 0.
struct Grid {
  bool empty() const { return global[0] == 0 || global[1] == 0 || global[2] == 0; }
  // Whether all groups have one size. A grid without a local size counts as uniform.
  bool is_uniform() const;

  cl_uint dimensions = 1;
  abi::Extent3 offset{};
  abi::Extent3 global{1, 1, 1};
  std::optional<abi::Extent3> local;
};

// Saturates.
uint64_t volume(const abi::Extent3& extent);

// The grid's own local size, checked against the kernel, or else a good one.
abi::Extent3 resolve_local_size(const Grid& grid, const KernelCode& code, const Device& device);

}  // namespace indium::core
