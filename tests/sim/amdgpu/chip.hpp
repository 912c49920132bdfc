// The simulated cards, and what the kernel tells of them.
#pragma once

#include <cstdint>

struct drm_amdgpu_info;

namespace indium::sim::amdgpu {

struct Chip {
  const char* name;
  unsigned generation;
  uint16_t device_id;
  uint32_t family, external_revision;
  unsigned engines, arrays_per_engine, units_per_array;
  uint32_t counter_khz;
  uint32_t address_config;  // GB_ADDR_CONFIG
  // Null, or why work on this chip is an error. Such a chip is there for drivers to refuse.
  const char* obstacle = nullptr;
};

const Chip& chip();

constexpr uint64_t vram_size = uint64_t{4} << 30, gtt_size = uint64_t{4} << 30;
constexpr unsigned compute_rings = 4;
// The GPU has 48-bit addresses. Programs and shaders see them sign-extended.
constexpr uint64_t address_mask = (uint64_t{1} << 48) - 1;
constexpr uint64_t lowest_address = 2 << 20, address_limit = address_mask + 1 - (2 << 20);
constexpr uint64_t sign_extended(uint64_t address) {
  return static_cast<int64_t>(address << 16) >> 16;
}
// Where the kernel puts the windows through which flat addresses reach scratch and LDS.
constexpr uint64_t private_aperture = uint64_t{1} << 60, shared_aperture = uint64_t{2} << 60;

constexpr uint32_t field(uint64_t word, unsigned first, unsigned count = 1) {
  return (word >> first) & ((uint64_t{1} << count) - 1);
}

uint64_t gpu_clock();
void answer_query(const drm_amdgpu_info& query);

}  // namespace indium::sim::amdgpu
