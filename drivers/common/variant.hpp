// The part of a target that tells one variant of a GPU's kernel from another. Both halves of each
// GPU driver use it.
#pragma once

#include "nir-lite/abi/launch_block.hpp"
#include "util/target_text.hpp"

namespace indium::common {

struct Variant {
  std::vector<util::TargetSetting> settings() {
    return {{"local", &local_size}, {"overlap", &overlapping_arguments}, {"items", &group_items}};
  }

  abi::Extent3 local_size{};           // Of every group; zeros for any.
  bool overlapping_arguments = false;  // As in pipe::Launch.
  uint32_t group_items = 0;            // It must have registers for a group of this many.
};

}  // namespace indium::common
