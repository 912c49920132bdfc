// Where a lane's address leads: global memory, LDS or scratch.
#pragma once

#include <cstdint>

#include "tests/sim/amdgpu/wave.hpp"

namespace indium::sim::amdgpu {

struct Location {
  // Nowhere is past a buffer descriptor's range: it reads as zero and drops writes.
  enum class Space { Global, Lds, Scratch, Nowhere };
  Space space;
  uint64_t address;  // for scratch, within the lane's own bytes
  // Scratch alone: the wave's slot, and the lane's first word in it.
  uint64_t slot = 0, start = 0;
};

Location global_location(uint64_t address);
Location scratch_location(const Wave& wave, unsigned lane, uint64_t offset);
Location flat_location(const Wave& wave, unsigned lane, uint64_t base, int64_t offset);

class BufferDescriptor {
 public:
  BufferDescriptor(const Wave& wave, const Operand& registers);
  // Fails for one that the vector unit would misread. The scalar unit ignores the last word.
  void check_for_vector_access(unsigned lanes) const;
  // Of one word or less, since each word is checked by itself.
  Location locate(unsigned lane, uint32_t index, uint32_t offset, uint32_t scalar_offset,
                  unsigned size) const;
  Location locate_scalar(uint64_t offset) const;

 private:
  bool is_swizzled() const;

  uint64_t base_;
  uint32_t word1_, stride_, records_, word3_;
};

void load(Wave& wave, const Location& from, Path path, void* to, unsigned size);
void store(Wave& wave, const Location& to, Path path, const void* from, unsigned size);

}  // namespace indium::sim::amdgpu
