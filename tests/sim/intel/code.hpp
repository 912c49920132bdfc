// The instruction cache. It keeps what it has decoded, and notices when that has gone stale.
#pragma once

#include <array>
#include <memory>
#include <unordered_map>

#include "tests/sim/intel/instruction.hpp"
#include "tests/sim/intel/memory.hpp"

namespace indium::sim::intel {

// What STATE_BASE_ADDRESS says about one kind of state.
struct Heap {
  const char* name;
  bool has_base = false, has_size = false;
  uint64_t base = 0, size = 0;

  // Fails unless the range is inside.
  uint64_t address(uint64_t offset, uint64_t length) const;
};

class InstructionCache {
 public:
  explicit InstructionCache(const Chip& chip) : chip_(chip) {}

  void invalidate() { ++invalidations_; }
  // Each instruction is compared with memory when a walker first reaches it.
  void begin_walker(Memory& memory, const Heap& heap);

  const Instruction& fetch(uint32_t ip) {
    if (ip / page_size != page_number_) turn_to(ip / page_size);
    Slot& slot = (*page_)[ip % page_size / 8];
    if (slot.walker != walker_) refresh(slot, ip);
    return *slot.instruction;
  }

 private:
  struct Slot {
    std::unique_ptr<Instruction> instruction;
    uint32_t walker = 0, invalidations = 0;  // when it last ran
  };
  using Page = std::array<Slot, page_size / 8>;

  void turn_to(uint64_t page_number);
  void refresh(Slot& slot, uint32_t ip);

  const Chip& chip_;
  std::unordered_map<uint64_t, Page> pages_;  // by address
  uint32_t walker_ = 0, invalidations_ = 0;
  Memory* memory_ = nullptr;
  Heap heap_{};
  uint64_t page_number_ = 0;
  Page* page_ = nullptr;
};

}  // namespace indium::sim::intel
