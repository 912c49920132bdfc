#include "tests/sim/intel/code.hpp"

#include <cstring>

#include "tests/sim/core/report.hpp"
#include "tests/sim/intel/sabotage.hpp"

namespace indium::sim::intel {

uint64_t Heap::address(uint64_t offset, uint64_t length) const {
  if (!has_base) fail("no STATE_BASE_ADDRESS has modified the ", name, " base");
  if (!has_size) fail("no STATE_BASE_ADDRESS has modified the ", name, " size");
  if (offset + length > size)
    fail("offset ", hex(offset), " is beyond the ", name, " bound, ", hex(size));
  return (base + offset) & address_mask;
}

void InstructionCache::begin_walker(Memory& memory, const Heap& heap) {
  ++walker_;
  memory_ = &memory;
  heap_ = heap;
  page_number_ = UINT64_MAX;
}

void InstructionCache::turn_to(uint64_t page_number) {
  page_number_ = page_number;
  page_ = &pages_[heap_.base + page_number * page_size];
}

void InstructionCache::refresh(Slot& slot, uint32_t ip) {
  constexpr uint64_t prefetch_size = 512;
  const uint64_t address = heap_.address(ip, 8);
  uint64_t bits[2] = {};
  std::memcpy(bits, memory_->at(address, 8, Access::read, "an instruction"), 8);
  const unsigned size = instruction_size(bits[0]);
  std::memcpy(bits, memory_->at(address, size, Access::read, "an instruction"), size);
  if (!memory_->is_mapped(address + size, prefetch_size))
    fail("instruction prefetch faults: ", prefetch_size, " bytes must be mapped after ",
         hex(address));

  if (!slot.instruction || std::memcmp(slot.instruction->bits, bits, sizeof bits) != 0) {
    if (slot.instruction && slot.invalidations == invalidations_)
      fail("stale instruction: the code at ", hex(address),
           " has changed, and no PIPE_CONTROL has invalidated the instruction cache");
    static const bool shows_code = is_traced("code");
    if (shows_code) trace(hex(ip) + " " + disassemble(chip_, bits));
    slot.instruction = std::make_unique<Instruction>(decode(chip_, bits));
    sabotage(*slot.instruction);
  }
  slot.walker = walker_;
  slot.invalidations = invalidations_;
}

}  // namespace indium::sim::intel
