#include "tests/sim/amdgpu/registers.hpp"

#include "tests/sim/amdgpu/chip.hpp"
#include "tests/sim/core/memory.hpp"
#include "tests/sim/core/report.hpp"

namespace indium::sim::amdgpu {
namespace {

enum class Need { Optional, Always, SomeBit };

// A run of like registers.
struct Definition {
  const char* name;
  uint32_t address;
  // The bits that may be set on gfx9, gfx10.3 and gfx11. None: the register is not there.
  uint32_t bits[3];
  Need need = Need::Optional;
  // The suffix of the first of several.
  char suffix = 0;
  unsigned count = 1;

  uint32_t allowed() const { return bits[chip().generation - 9]; }
  std::string name_at(uint32_t at) const {
    return suffix == 0     ? name
           : suffix == 'X' ? util::concat(name, static_cast<char>('X' + (at - address) / 4))
                           : util::concat(name, suffix - '0' + (at - address) / 4);
  }
};

constexpr uint32_t all = UINT32_MAX;

// Traps, exceptions, privileged and debug modes and ordered appends are left out of the bits.
constexpr Definition definitions[] = {
    {"DISPATCH_INITIATOR", DISPATCH_INITIATOR, {0x67, 0xa067, 0xa067}},
    {"START_", START_X, {all, all, all}, Need::Always, 'X', 3},
    {"NUM_THREAD_", NUM_THREAD_X, {all, all, all}, Need::Always, 'X', 3},
    {"PIPELINESTAT_ENABLE", 0xb828, {1, 1, 1}},
    {"PERFCOUNT_ENABLE", 0xb82c, {1, 1, 1}},
    {"PGM_LO", PGM_LO, {all, all, all}, Need::Always},
    {"PGM_HI", PGM_HI, {0xff, 0xff, 0xff}, Need::Always},
    {"DISPATCH_SCRATCH_BASE_LO", DISPATCH_SCRATCH_BASE_LO, {0, 0, all}},
    // RADV leaves the address's sign bits above the field.
    {"DISPATCH_SCRATCH_BASE_HI", DISPATCH_SCRATCH_BASE_HI, {0, 0, 0xffffff}},
    {"PGM_RSRC1", PGM_RSRC1, {0x01afffff, 0xe1afffff, 0xe1afffff}, Need::Always},
    {"PGM_RSRC2", PGM_RSRC2, {0x00ff9fbf, 0x00ff9fbf, 0x00ff9fbf}, Need::Always},
    {"RESOURCE_LIMITS", RESOURCE_LIMITS, {0x07fff3ff, 0x07fff3ff, 0x07fff3ff}, Need::Always},
    {"STATIC_THREAD_MGMT_SE", 0xb858, {all, all, all}, Need::SomeBit, '0', 2},
    {"TMPRING_SIZE", TMPRING_SIZE, {0x1ffffff, 0x1ffffff, 0x7ffffff}},
    {"STATIC_THREAD_MGMT_SE", 0xb864, {all, all, all}, Need::SomeBit, '2', 2},
    {"THREAD_TRACE_ENABLE", 0xb878, {1, 1, 1}},
    {"USER_ACCUM_", 0xb890, {0, 0x7f, 0x7f}, Need::Always, '0', 4},
    {"PGM_RSRC3", PGM_RSRC3, {0, 0xf, 0x800003f0}, Need::Always},
    {"STATIC_THREAD_MGMT_SE", 0xb8ac, {0, 0, all}, Need::SomeBit, '4', 2},
    {"STATIC_THREAD_MGMT_SE", 0xb8b4, {0, 0, all}, Need::Always, '6', 2},
    {"DISPATCH_INTERLEAVE", 0xb8bc, {0, 0, 0x3ff}, Need::Always},
    {"USER_DATA_", USER_DATA_0, {all, all, all}, Need::Optional, '0', 16},
    // RADV 22.3 leaves this alone.
    {"DISPATCH_TUNNEL", 0xb9f4, {0, 0x7ff, 0x7ff}},
    {"CP_COHER_START_DELAY", 0x301ec, {0x3f, 0x3f, 0}, Need::Always},
    // The table of border colours, which only samplers read.
    {"TA_CS_BC_BASE_ADDR", 0x30e00, {all, all, all}},
    {"TA_CS_BC_BASE_ADDR_HI", 0x30e04, {0xff, 0xff, 0xff}},
};

const Definition& definition_of(uint32_t address) {
  for (const Definition& known : definitions)
    if (address - known.address < known.count * 4 && known.allowed() != 0) return known;
  fail("unknown register ", hex(address));
}

std::string name_of(uint32_t address) { return definition_of(address).name_at(address); }

}  // namespace

void Registers::set(uint32_t address, uint32_t value) {
  if (const uint32_t extra = value & ~definition_of(address).allowed())
    fail(name_of(address), " has the reserved bits ", hex(extra));
  values_[address] = value;
}

uint32_t Registers::operator[](uint32_t address) const {
  const auto found = values_.find(address);
  if (found == values_.end()) fail(name_of(address), " has not been set in this submission");
  return found->second;
}

uint32_t Registers::user_data(unsigned index) const {
  const auto found = values_.find(USER_DATA_0 + index * 4);
  return found != values_.end() ? found->second : poison_word;
}

void Registers::check_preamble() const {
  for (const Definition& known : definitions) {
    if (known.need == Need::Optional || known.allowed() == 0) continue;
    for (uint32_t address = known.address; address < known.address + known.count * 4; address += 4)
      if ((*this)[address] == 0 && known.need == Need::SomeBit)
        fail(name_of(address), " enables no compute unit");
  }
}

std::string Registers::describe() const {
  std::string text;
  for (const auto& [address, value] : values_) text += " " + name_of(address) + "=" + hex(value);
  return text;
}

}  // namespace indium::sim::amdgpu
