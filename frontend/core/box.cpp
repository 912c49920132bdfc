#include "frontend/core/box.hpp"

namespace indium::core {

uint64_t saturating_add(uint64_t a, uint64_t b) {
  uint64_t sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

uint64_t saturating_multiply(uint64_t a, uint64_t b) {
  uint64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

uint64_t offset_of(uint64_t base, const abi::Extent3& position, uint64_t row_pitch,
                   uint64_t slice_pitch) {
  return saturating_add(saturating_add(base, position[0]),
                        saturating_add(saturating_multiply(position[1], row_pitch),
                                       saturating_multiply(position[2], slice_pitch)));
}

uint64_t Box::end() const {
  return offset_of(offset, {extent[0], extent[1] - 1, extent[2] - 1}, row_pitch, slice_pitch);
}

bool overlap(const Box& a, const Box& b) {
  if (a.empty() || b.empty() || a.end() <= b.offset || b.end() <= a.offset) return false;
  // Walks both lists of rows, as in a merge.
  for (uint64_t i = 0, j = 0; i < a.rows() && j < b.rows();) {
    if (a.row_start(i) + a.extent[0] <= b.row_start(j))
      ++i;
    else if (b.row_start(j) + b.extent[0] <= a.row_start(i))
      ++j;
    else
      return true;
  }
  return false;
}

}  // namespace indium::core
