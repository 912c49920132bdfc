// Registers and fields have the names that AMD gives them, without the prefix COMPUTE_.
#include "drivers/amdgpu/commands.hpp"

namespace indium::amdgpu {

enum class Commands::Opcode : uint8_t {
  DispatchDirect = 0x15,
  CopyData = 0x40,
  EventWrite = 0x46,
  AcquireMem = 0x58,
  SetShReg = 0x76,
  SetUconfigReg = 0x79,
};

enum class Commands::Register : uint32_t {
  StartX = 0xb810,
  NumThreadX = 0xb81c,
  PgmLo = 0xb830,
  DispatchScratchBaseLo = 0xb840,
  PgmRsrc1 = 0xb848,
  ResourceLimits = 0xb854,
  StaticThreadMgmtSe0 = 0xb858,
  TmpringSize = 0xb860,
  StaticThreadMgmtSe2 = 0xb864,
  UserAccum0 = 0xb890,
  PgmRsrc3 = 0xb8a0,
  StaticThreadMgmtSe4 = 0xb8ac,
  DispatchInterleave = 0xb8bc,
  UserData0 = 0xb900,
  DispatchTunnel = 0xb9f4,
  CpCoherStartDelay = 0x301ec,
};

namespace {

using enum Generation;

constexpr uint32_t low(uint64_t value) { return static_cast<uint32_t>(value); }
constexpr uint32_t high(uint64_t value) { return value >> 32; }

// Addresses in the upper half are sign-extended, and most fields have no room for that.
constexpr uint64_t address_bits(uint64_t address) { return address & ((uint64_t{1} << 48) - 1); }

std::vector<uint32_t> in_units_of_256(uint64_t address) {
  return {low(address_bits(address) >> 8), high(address_bits(address) >> 8)};
}

// It interleaves the lanes of a wave word by word. gfx11 has none.
std::vector<uint32_t> scratch_descriptor(Generation generation, uint64_t address) {
  constexpr uint32_t swizzle_enable = 1U << 31;
  constexpr uint32_t add_tid_enable = 1 << 23;
  constexpr uint32_t index_stride_32 = 2 << 21;
  constexpr uint32_t index_stride_64 = 3 << 21;
  constexpr uint32_t format_32_uint = 20 << 12;
  constexpr uint32_t resource_level = 1 << 24;
  constexpr uint32_t oob_select_disabled = 2 << 28;
  const uint32_t layout =
      generation == Gfx9 ? index_stride_64
                         : index_stride_32 | format_32_uint | resource_level | oob_select_disabled;
  return {low(address), high(address_bits(address)) | swizzle_enable, UINT32_MAX,
          add_tid_enable | layout};
}

}  // namespace

Commands::Commands(Generation generation, const drm_amdgpu_info_device& info,
                   const Scratch& scratch)
    : generation_(generation), info_(info), scratch_(scratch) {
  set_defaults();
  set_scratch();
  flush(Caches::All);
}

void Commands::packet(Opcode opcode, std::span<const uint32_t> body) {
  constexpr uint32_t type_3 = 3U << 30;
  constexpr uint32_t shader_type_compute = 1 << 1;
  const bool is_typed = opcode == Opcode::DispatchDirect || opcode == Opcode::AcquireMem;
  words_.push_back(type_3 | (body.size() - 1) << 16 | static_cast<uint32_t>(opcode) << 8 |
                   (is_typed ? shader_type_compute : 0));
  for (const uint32_t word : body) words_.push_back(word);
}

void Commands::set(Register first, const std::vector<uint32_t>& values) {
  constexpr uint32_t sh_registers = 0xb000;
  constexpr uint32_t uconfig_registers = 0x30000;
  const auto address = static_cast<uint32_t>(first);
  const bool is_uconfig = address >= uconfig_registers;
  std::vector<uint32_t> body = values;
  body.insert(body.begin(), (address - (is_uconfig ? uconfig_registers : sh_registers)) / 4);
  packet(is_uconfig ? Opcode::SetUconfigReg : Opcode::SetShReg, body);
}

void Commands::set_defaults() {
  constexpr uint32_t all_units = UINT32_MAX;
  set(Register::StartX, {0, 0, 0});
  set(Register::StaticThreadMgmtSe0, {all_units, all_units});
  set(Register::StaticThreadMgmtSe2, {all_units, all_units});
  if (generation_ != Gfx11) set(Register::CpCoherStartDelay, {generation_ == Gfx9 ? 0U : 0x20U});
  if (generation_ == Gfx9) return;
  set(Register::UserAccum0, {0, 0, 0, 0});
  set(Register::DispatchTunnel, {0});
  if (generation_ != Gfx11) return;
  set(Register::StaticThreadMgmtSe4, {all_units, all_units, all_units, all_units});
  set(Register::DispatchInterleave, {256});  // Work-items that an engine gets in its turn.
}

// Once for all dispatches, because the size of a slot must not change while one is in use.
void Commands::set_scratch() {
  const bool is_gfx11 = generation_ == Gfx11;
  const uint32_t waves = scratch_.slots_per_engine * (is_gfx11 ? 1 : info_.num_shader_engines);
  const uint32_t wave_size = scratch_.slot_size / (is_gfx11 ? 256 : 1024);
  set(Register::TmpringSize, {waves | wave_size << 12});
  if (is_gfx11) set(Register::DispatchScratchBaseLo, in_units_of_256(scratch_.address));
}

// Every compute unit has caches of its own for scalar and vector loads, and all share the L2.
void Commands::flush(Caches caches) {
  constexpr uint32_t poll_interval = 10;
  std::vector<uint32_t> body = {0, UINT32_MAX, 0xffffff, 0, 0, poll_interval};  // All addresses.
  if (generation_ == Gfx9) {
    enum CpCoherCntl : uint32_t {
      TcWbAction = 1 << 18,
      Tcl1Action = 1 << 22,
      TcAction = 1 << 23,
      ShKcacheAction = 1 << 27,
      ShIcacheAction = 1 << 29,
    };
    body[0] = ShKcacheAction | Tcl1Action;
    if (caches == Caches::All) body[0] |= ShIcacheAction | TcAction | TcWbAction;
  } else {
    enum GcrCntl : uint32_t {
      GliInv = 1 << 0,
      GlmWb = 1 << 4,
      GlmInv = 1 << 5,
      GlkInv = 1 << 7,
      GlvInv = 1 << 8,
      Gl1Inv = 1 << 9,
      Gl2Inv = 1 << 14,
      Gl2Wb = 1 << 15,
    };
    body.push_back(GlkInv | GlvInv | Gl1Inv);
    if (caches == Caches::All) body.back() |= GliInv | GlmWb | GlmInv | Gl2Inv | Gl2Wb;
  }
  packet(Opcode::AcquireMem, body);
}

void Commands::wait_for_dispatches() {
  constexpr uint32_t cs_partial_flush = 7 | 4 << 8;
  packet(Opcode::EventWrite, std::array{cs_partial_flush});
}

void Commands::barrier() {
  wait_for_dispatches();
  flush(Caches::ComputeUnits);
}

void Commands::write_clock(uint64_t address) {
  constexpr uint32_t from_timestamp = 9;
  constexpr uint32_t to_memory = 5 << 8;
  constexpr uint32_t of_64_bits = 1 << 16;
  constexpr uint32_t confirmed = 1 << 20;
  packet(Opcode::CopyData, std::array{from_timestamp | to_memory | of_64_bits | confirmed, 0U, 0U,
                                      low(address), high(address)});
}

// Under HSA this is the firmware's work, as is the size of local memory.
std::vector<uint32_t> Commands::user_data(const KernelCode& code, uint64_t arguments) const {
  const UserRegisters& wanted = code.user_registers;
  std::vector<uint32_t> data;
  if (wanted.scratch_descriptor) data = scratch_descriptor(generation_, scratch_.address);
  if (wanted.arguments) data.insert(data.end(), {low(arguments), high(arguments)});
  if (wanted.scratch_address)
    data.insert(data.end(), {low(scratch_.address), high(scratch_.address)});
  // Some gfx11 chips need more of these registers than a kernel uses.
  data.resize(code.resources[1] >> 1 & 0x1f);
  return data;
}

uint32_t Commands::resource_limits(uint64_t waves_per_group) const {
  constexpr uint32_t simd_dest_cntl = 1 << 22;
  constexpr uint32_t force_simd_dist = 1 << 23;
  constexpr uint32_t two_groups_per_unit = 1 << 24;
  constexpr uint32_t gfx9_waves_per_unit = 40;
  const uint32_t engines = info_.num_shader_engines;
  uint32_t limits = waves_per_group % 4 == 0 ? simd_dest_cntl : 0;
  // gfx9 mistakes 0, which should mean no limit, on a ring of high priority.
  if (generation_ == Gfx9)
    limits |= gfx9_waves_per_unit *
              util::divide_up(info_.cu_active_number, engines * info_.num_shader_arrays_per_engine);
  if (waves_per_group != 1) return limits;
  if (info_.cu_active_number / engines % 4 != 0) limits |= force_simd_dist;
  return generation_ == Gfx9 ? limits : limits | two_groups_per_unit;
}

void Commands::dispatch(const common::Dispatch& dispatch, uint64_t arguments) {
  constexpr uint32_t compute_shader_en = 1 << 0;
  constexpr uint32_t force_start_at_000 = 1 << 2;
  constexpr uint32_t order_mode = 1 << 6;
  constexpr uint32_t cs_w32_en = 1 << 15;
  const auto& shader = static_cast<const Shader&>(*dispatch.shader);
  const KernelCode& code = shader.code();
  const auto& [first, count, size] = dispatch.part;
  const uint32_t lanes = wave_size(generation_);
  const uint32_t lds_size = util::divide_up(dispatch.local_size, 512);

  set(Register::PgmLo, in_units_of_256(shader.buffer().address() + code.entry));
  // Otherwise the oldest wave always goes first, and one that waits may starve the others.
  const uint32_t fwd_progress = generation_ != Gfx9 ? 1U << 31 : 0;
  set(Register::PgmRsrc1, {code.resources[0] | fwd_progress, code.resources[1] | lds_size << 15});
  if (generation_ != Gfx9) set(Register::PgmRsrc3, {code.resources[2]});
  set(Register::ResourceLimits,
      {resource_limits(util::divide_up(dispatch.part.items_per_group(), lanes))});
  set(Register::NumThreadX, {low(size[0]), low(size[1]), low(size[2])});
  if (const std::vector<uint32_t> data = user_data(code, arguments); !data.empty())
    set(Register::UserData0, data);
  const uint32_t initiator =
      compute_shader_en | force_start_at_000 | order_mode | (lanes == 32 ? cs_w32_en : 0);
  packet(Opcode::DispatchDirect,
         std::array{low(count[0]), low(count[1]), low(count[2]), initiator});
}

std::vector<uint32_t> Commands::finish() && {
  constexpr uint32_t one_word_nop = 0xffff1000;
  flush(Caches::All);
  words_.resize(util::align_up(words_.size(), 8), one_word_nop);
  return std::move(words_);
}

}  // namespace indium::amdgpu
