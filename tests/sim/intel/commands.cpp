#include "tests/sim/intel/commands.hpp"

#include <cstring>

#include "tests/sim/core/report.hpp"

namespace indium::sim::intel {
namespace {

constexpr Field bit(std::string_view name, unsigned dword, unsigned index,
                    unsigned generation = 0) {
  return {name, dword, index, index, generation};
}
constexpr Field address(std::string_view name, unsigned dword, unsigned low, unsigned high = 63,
                        unsigned generation = 0) {
  return {name, dword, low, high, generation, true};
}

constexpr Field arbitration[] = {bit("Enable", 0, 0)};
constexpr Field batch_start[] = {bit("PerProcess", 0, 8), address("Address", 1, 2)};
constexpr Field load_register[] = {
    bit("Remap", 0, 17, 12), address("Register", 1, 2, 22), {"Data", 2, 0, 31}};
constexpr Field store_register[] = {bit("Remap", 0, 17, 12), address("Register", 1, 2, 22),
                                    address("Address", 2, 2)};
constexpr Field store_dword[] = {address("Address", 1, 2), {"Data", 3, 0, 31}};
constexpr Field store_qword[] = {bit("Qword", 0, 21), address("Address", 1, 3), {"Data", 3, 0, 63}};
constexpr Field semaphore_wait[] = {
    {"Comparison", 0, 12, 14}, bit("Poll", 0, 15), {"Data", 1, 0, 31}, address("Address", 2, 2)};
constexpr Field pipe_control[] = {
    bit("HdcPipelineFlush", 0, 9, 12),
    bit("DepthCacheFlush", 1, 0),
    bit("StallAtPixelScoreboard", 1, 1),
    bit("StateCacheInvalidate", 1, 2),
    bit("ConstantCacheInvalidate", 1, 3),
    bit("VertexCacheInvalidate", 1, 4),
    bit("DataCacheFlush", 1, 5),
    bit("PipeControlFlush", 1, 7),
    bit("Notify", 1, 8),
    bit("TextureCacheInvalidate", 1, 10),
    bit("InstructionCacheInvalidate", 1, 11),
    bit("RenderTargetCacheFlush", 1, 12),
    bit("DepthStall", 1, 13),
    {"PostSync", 1, 14, 15},
    bit("MediaStateClear", 1, 16),
    bit("TlbInvalidate", 1, 18),
    bit("Stall", 1, 20),
    bit("TileCacheFlush", 1, 28, 12),
    bit("CommandCacheInvalidate", 1, 29, 12),
    address("Address", 2, 2),
    {"Data", 4, 0, 63},
};
constexpr Field pipeline_select[] = {{"Pipeline", 0, 0, 1},
                                     bit("SamplerClockGating", 0, 4),
                                     bit("ForceMediaAwake", 0, 5, 9),
                                     {"Mask", 0, 8, 15}};
constexpr Field compute_mode[] = {{"ForceNonCoherent", 1, 3, 4}, {"Mask", 1, 16, 31}};
constexpr Field color_calculator[] = {address("Pointer", 1, 6, 31)};
constexpr Field system_routine[] = {address("Pointer", 1, 4)};
constexpr Field save_area[] = {address("Address", 1, 12)};
constexpr Field base_addresses[] = {
    bit("GeneralModify", 1, 0),
    {"GeneralMocs", 1, 5, 10},
    address("GeneralBase", 1, 12),
    {"StatelessMocs", 3, 17, 22},
    bit("SurfaceModify", 4, 0),
    {"SurfaceMocs", 4, 5, 10},
    address("SurfaceBase", 4, 12),
    bit("DynamicModify", 6, 0),
    {"DynamicMocs", 6, 5, 10},
    address("DynamicBase", 6, 12),
    bit("IndirectModify", 8, 0),
    {"IndirectMocs", 8, 5, 10},
    address("IndirectBase", 8, 12),
    bit("InstructionModify", 10, 0),
    {"InstructionMocs", 10, 5, 10},
    address("InstructionBase", 10, 12),
    bit("GeneralSizeModify", 12, 0),
    address("GeneralSize", 12, 12, 31),
    bit("DynamicSizeModify", 13, 0),
    address("DynamicSize", 13, 12, 31),
    bit("IndirectSizeModify", 14, 0),
    address("IndirectSize", 14, 12, 31),
    bit("InstructionSizeModify", 15, 0),
    address("InstructionSize", 15, 12, 31),
    bit("BindlessModify", 16, 0),
    {"BindlessMocs", 16, 5, 10},
    address("BindlessBase", 16, 12),
    {"BindlessSize", 18, 12, 31},
    bit("BindlessSamplerModify", 19, 0, 11),
    {"BindlessSamplerMocs", 19, 5, 10, 11},
    address("BindlessSamplerBase", 19, 12, 63, 11),
    address("BindlessSamplerSize", 21, 12, 31, 11),
};
constexpr Field front_end[] = {
    {"ScratchSize", 1, 0, 3},
    {"StackSize", 1, 4, 7},
    address("ScratchPointer", 1, 10, 47),
    bit("DisableFusion", 3, 6, 12),
    bit("ResetGatewayTimer", 3, 7, 9),
    {"UrbEntries", 3, 8, 15},
    {"MaxThreads", 3, 16, 31},
    {"CurbeSize", 5, 0, 15},
    {"UrbEntrySize", 5, 16, 31},
};
constexpr Field state_load[] = {{"Length", 2, 0, 16}, address("Start", 3, 6, 31)};
constexpr Field state_flush[] = {{"Descriptor", 1, 0, 5}};
constexpr Field walker[] = {
    {"Descriptor", 1, 0, 5},   {"PayloadLength", 2, 0, 16}, address("PayloadStart", 3, 6, 31),
    {"LastThread", 4, 0, 5},   {"Simd", 4, 30, 31},         {"StartX", 5, 0, 31},
    {"EndX", 7, 0, 31},        {"StartY", 8, 0, 31},        {"EndY", 10, 0, 31},
    {"StartZ", 11, 0, 31},     {"EndZ", 12, 0, 31},         {"RightMask", 13, 0, 31},
    {"BottomMask", 14, 0, 31},
};
constexpr Field descriptor[] = {
    address("KernelStart", 0, 6, 31),
    bit("KeepDenormals", 2, 19),
    bit("DisablePreemption", 2, 20, 11),
    {"SamplerCount", 3, 2, 4},
    address("SamplerPointer", 3, 5, 31),
    {"BindingTableEntries", 4, 0, 4},
    address("BindingTable", 4, 5, 15),
    {"PerThreadRegisters", 5, 16, 31},
    {"Threads", 6, 0, 9},
    {"LocalMemorySize", 6, 16, 20},
    bit("Barrier", 6, 21),
    {"Rounding", 6, 22, 23},
    {"CrossThreadRegisters", 7, 0, 7},
};

constexpr Layout layouts[] = {
    {"MI_NOOP", 0x00000000, 1, {}},
    {"MI_ARB_CHECK", 0x02800000, 1, {}},
    {"MI_ARB_ON_OFF", 0x04000000, 1, arbitration},
    {"MI_BATCH_BUFFER_END", 0x05000000, 1, {}},
    {"MI_SEMAPHORE_WAIT", 0x0e000000, 4, semaphore_wait},
    {"MI_SEMAPHORE_WAIT", 0x0e000000, 5, semaphore_wait, 12},
    {"MI_STORE_DATA_IMM", 0x10000000, 4, store_dword},
    {"MI_STORE_DATA_IMM", 0x10000000, 5, store_qword},
    {"MI_LOAD_REGISTER_IMM", 0x11000000, 3, load_register},
    {"MI_STORE_REGISTER_MEM", 0x12000000, 4, store_register},
    {"MI_BATCH_BUFFER_START", 0x18800000, 3, batch_start},
    {"STATE_BASE_ADDRESS", 0x61010000, 19, base_addresses, 9},
    {"STATE_BASE_ADDRESS", 0x61010000, 22, base_addresses, 11},
    {"STATE_SIP", 0x61020000, 3, system_routine},
    {"GPGPU_CSR_BASE_ADDRESS", 0x61040000, 3, save_area},
    {"STATE_COMPUTE_MODE", 0x61050000, 2, compute_mode, 12},
    {"PIPELINE_SELECT", 0x69040000, 1, pipeline_select},
    {"MEDIA_VFE_STATE", 0x70000000, 9, front_end},
    {"MEDIA_CURBE_LOAD", 0x70010000, 4, state_load},
    {"MEDIA_INTERFACE_DESCRIPTOR_LOAD", 0x70020000, 4, state_load},
    {"MEDIA_STATE_FLUSH", 0x70040000, 2, state_flush},
    {"GPGPU_WALKER", 0x71050000, 15, walker},
    {"3DSTATE_CC_STATE_POINTERS", 0x780e0000, 2, color_calculator},
    {"PIPE_CONTROL", 0x7a000000, 6, pipe_control},
};
constexpr Layout descriptor_layout = {"INTERFACE_DESCRIPTOR", 0, 8, descriptor};

// What came after Gen9 has stayed.
bool includes(unsigned range, unsigned generation) {
  return range == 9 ? generation == 9 : generation >= range;
}

uint32_t opcode_mask(uint32_t header) { return header >> 29 == 0 ? 0xff800000 : 0xffff0000; }

uint64_t mask_of(const Field& field) {
  return UINT64_MAX >> (63 - field.high) & UINT64_MAX << field.low;
}

}  // namespace

const Layout& Command::identify(const Chip& chip, uint32_t header) {
  const Layout* misfit = nullptr;
  for (const Layout& layout : layouts) {
    if ((header & opcode_mask(header)) != layout.opcode) continue;
    if (!includes(layout.generation, chip.generation)) continue;
    if (layout.length == 1 || layout.length == (header & 0xff) + 2) return layout;
    misfit = &layout;
  }
  if (misfit) fail(misfit->name, " has the wrong length: ", hex(header));
  fail("unknown command ", hex(header));
}

const Layout& Command::interface_descriptor() { return descriptor_layout; }

Command::Command(const Chip& chip, const Layout& layout, const std::byte* bytes)
    : layout_(&layout), generation_(chip.generation) {
  std::memcpy(words_.data(), bytes, layout.length * sizeof words_[0]);
  Command rest = *this;
  if (&layout != &descriptor_layout)
    rest.words_[0] &= ~opcode_mask(words_[0]) & (layout.length == 1 ? ~0u : ~0xffu);
  for (const Field& field : layout.fields)
    if (applies(field)) rest.set(field, 0);
  for (unsigned i = 0; i < layout.length; ++i)
    if (rest.words_[i] != 0)
      fail("bits ", hex(rest.words_[i]), " of dword ", i, " of ", layout.name,
           " are reserved, below an address's alignment, or not simulated");
}

bool Command::applies(const Field& field) const { return includes(field.generation, generation_); }

const Field* Command::find(std::string_view name) const {
  for (const Field& field : layout_->fields)
    if (field.name == name && applies(field)) return &field;
  return nullptr;
}

const Field& Command::at(std::string_view name) const {
  if (const Field* field = find(name)) return *field;
  fail(layout_->name, " has no field ", name);
}

uint64_t Command::operator[](std::string_view name) const {
  const Field& field = at(name);
  const uint64_t bits =
      (words_[field.dword] | uint64_t{words_[field.dword + 1]} << 32) & mask_of(field);
  return field.is_address ? bits : bits >> field.low;
}

void Command::set(std::string_view field, uint64_t value) { set(at(field), value); }

void Command::set(const Field& field, uint64_t value) {
  const uint64_t mask = mask_of(field),
                 bits = (field.is_address ? value : value << field.low) & mask;
  for (unsigned half = 0; half < 2; ++half) {
    uint32_t& word = words_[field.dword + half];
    word = (word & ~(mask >> 32 * half)) | bits >> 32 * half;
  }
}

std::string Command::text() const {
  std::string text(name());
  for (const Field& field : layout_->fields)
    if (applies(field) && (*this)[field.name] != 0)
      text += util::concat(" ", field.name, "=", hex((*this)[field.name]));
  return text;
}

}  // namespace indium::sim::intel
