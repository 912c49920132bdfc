// What a message's addresses refer to.
#pragma once

#include "tests/sim/intel/thread.hpp"

namespace indium::sim::intel {

class Surface {
 public:
  // All of memory, by 64-bit addresses.
  static Surface flat(Thread& thread, unsigned index);
  // Local memory, the general state heap or an entry of the binding table.
  static Surface indexed(Thread& thread, unsigned index);
  // A thread's own scratch space, from its offset in the general state heap.
  static Surface scratch(Thread& thread, uint32_t offset);

  bool is_general_state() const { return kind_ == Kind::general_state; }
  // Null beyond the end of a binding table's buffer, where reads give zeros and writes are lost.
  std::byte* at(uint64_t offset, unsigned size, unsigned alignment, Access access) const;

 private:
  enum class Kind { flat, local, general_state, scratch, bound };

  Surface(Thread& thread, Kind kind, uint64_t base = 0, uint64_t size = 0)
      : thread_(thread), kind_(kind), base_(base), size_(size) {}
  std::byte* in_memory(uint64_t address, unsigned size, Access access) const;

  Thread& thread_;
  Kind kind_;
  uint64_t base_, size_;
};

}  // namespace indium::sim::intel
