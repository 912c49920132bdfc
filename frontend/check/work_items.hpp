#pragma once

#include <string>

#include "nir-lite/abi/launch_block.hpp"

namespace indium::check {

// The numbers by which a checked kernel names its work-items.
class WorkItems {
 public:
  WorkItems(const abi::HiddenFields& grid, uint32_t checks);

  // These hold with abi::checks_of_groups.
  unsigned group_shift() const { return group_shift_; }
  uint64_t group_of(uint64_t item) const { return item >> group_shift_; }
  uint64_t place_in_group(uint64_t item) const {
    return item & ((uint64_t{1} << group_shift_) - 1);
  }
  uint64_t size_of_group(uint64_t group) const;
  bool numbers_fit(unsigned bits) const;

  // "work-item (70, 1)"
  std::string name(uint64_t item) const;
  // "work-item (70, 1), which is (6, 1) of group (1, 0),"
  std::string full_name(uint64_t item) const;

 private:
  abi::Extent3 group_extent(const abi::Extent3& group) const;
  abi::Extent3 position(uint64_t item) const;
  std::string text(const abi::Extent3& id) const;

  const abi::HiddenFields grid_;
  const bool counts_by_groups_;
  const unsigned group_shift_;
};

}  // namespace indium::check
