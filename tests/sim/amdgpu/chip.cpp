#include "tests/sim/amdgpu/chip.hpp"

#include <amdgpu_drm.h>

#include <algorithm>
#include <cstring>

#include "tests/sim/amdgpu/client.hpp"
#include "tests/sim/core/clock.hpp"

namespace indium::sim::amdgpu {
namespace {

constexpr uint32_t family_gfx11 = 145, family_gfx11_5 = 150, family_gfx12 = 152;
constexpr const char* not_simulated = "its shaders are not simulated";

constexpr Chip chips[] = {
    {"gfx900", 9, 0x687f, AMDGPU_FAMILY_AI, 0x01, 4, 1, 16, 27000, 0x2a114042},
    {"gfx1010", 10, 0x731f, AMDGPU_FAMILY_NV, 0x01, 2, 2, 10, 100000, 0x100044},
    {"gfx1030", 10, 0x73bf, AMDGPU_FAMILY_NV, 0x29, 4, 2, 10, 100000, 0x444},
    {"gfx1100", 11, 0x744c, family_gfx11, 0x01, 6, 2, 8, 100000, 0x545},
    {"gfx1035", 10, 0x1681, AMDGPU_FAMILY_YC, 0x01, 1, 2, 6, 100000, 0x242},  // An APU.
    {"gfx1151", 11, 0x1586, family_gfx11_5, 0xc1, 2, 2, 10, 100000, 0x343},
    {"gfx803", 8, 0x67df, AMDGPU_FAMILY_VI, 0x51, 4, 1, 9, 25000, 0x22011003, not_simulated},
    {"gfx902", 9, 0x15dd, AMDGPU_FAMILY_RV, 0x01, 1, 1, 11, 25000, 0x24000042,
     "its compute queues hang"},
    {"gfx1201", 12, 0x7550, family_gfx12, 0x51, 4, 2, 8, 100000, 0x545, not_simulated},
};

const Chip* chosen;

drm_amdgpu_info_device device_info() {
  drm_amdgpu_info_device info{};
  info.device_id = chip().device_id;
  info.external_rev = chip().external_revision;
  info.pci_rev = device().revision;
  info.family = chip().family;
  info.num_shader_engines = chip().engines;
  info.num_shader_arrays_per_engine = chip().arrays_per_engine;
  info.num_cu_per_sh = chip().units_per_array;
  info.cu_active_number = chip().engines * chip().arrays_per_engine * chip().units_per_array;
  // Engines past the fourth use the second half of a row.
  for (unsigned engine = 0; engine < chip().engines; ++engine)
    for (unsigned array = 0; array < chip().arrays_per_engine; ++array)
      info.cu_bitmap[engine % 4][array + engine / 4 * 2] = (1 << chip().units_per_array) - 1;
  info.gpu_counter_freq = chip().counter_khz;
  info.max_engine_clock = 2'000'000;
  info.max_memory_clock = 1'000'000;
  info.num_rb_pipes = chip().engines * 4;
  info.enabled_rb_pipes_mask = (1 << info.num_rb_pipes) - 1;
  info.num_hw_gfx_contexts = 8;
  info.num_tcc_blocks = 16;
  const bool is_apu = chip().family == AMDGPU_FAMILY_RV || chip().family == AMDGPU_FAMILY_YC ||
                      chip().family == family_gfx11_5;
  info.ids_flags = is_apu ? AMDGPU_IDS_FLAGS_FUSION : 0;
  info.virtual_address_offset = lowest_address;
  info.virtual_address_max = uint64_t{1} << 47;
  info.high_va_offset = sign_extended(info.virtual_address_max);
  info.high_va_max = sign_extended(address_limit);
  info.virtual_address_alignment = info.gart_page_size = page_size;
  info.pte_fragment_size = 2 << 20;
  info.vram_type = chip().generation == 9 ? AMDGPU_VRAM_TYPE_HBM : AMDGPU_VRAM_TYPE_GDDR6;
  info.vram_bit_width = 256;
  info.wave_front_size = chip().generation >= 10 ? 32 : 64;
  info.num_shader_visible_vgprs = 256;
  info.gc_double_offchip_lds_buf = 1;
  return info;
}

drm_amdgpu_info_hw_ip engine_info(uint32_t type) {
  drm_amdgpu_info_hw_ip info{};
  // RADV tells the generation from the graphics ring, so it is there although it runs nothing.
  if (type != AMDGPU_HW_IP_GFX && type != AMDGPU_HW_IP_COMPUTE) return info;
  info.hw_ip_version_major = chip().generation;
  info.ib_start_alignment = info.ib_size_alignment = 32;
  info.available_rings = type == AMDGPU_HW_IP_GFX ? 1 : (1 << compute_rings) - 1;
  return info;
}

drm_amdgpu_memory_info memory_info() {
  const auto heap = [](uint64_t size) { return drm_amdgpu_heap_info{size, size, 0, size / 4 * 3}; };
  // This APU's firmware sets most of the memory aside for it.
  const uint64_t gtt = chip().family == family_gfx11_5 ? gtt_size / 2 : gtt_size;
  return {.vram = heap(vram_size), .cpu_accessible_vram = heap(256 << 20), .gtt = heap(gtt)};
}

}  // namespace

const Chip& chip() { return *chosen; }

uint64_t gpu_clock() { return static_cast<__uint128_t>(gpu_ns()) * chip().counter_khz / 1'000'000; }

void answer_query(const drm_amdgpu_info& query) {
  if (query.return_size == 0 || query.return_pointer == 0) refuse(EINVAL, "no room for an answer");
  const auto answer = [&](const auto& value) {
    memcpy(reinterpret_cast<void*>(query.return_pointer), &value,
           std::min<size_t>(query.return_size, sizeof value));
  };
  constexpr uint32_t gb_addr_config = 0x263e;
  switch (query.query) {
    case AMDGPU_INFO_ACCEL_WORKING:
    case AMDGPU_INFO_HW_IP_COUNT: return answer(uint32_t{1});
    case AMDGPU_INFO_DEV_INFO: return answer(device_info());
    case AMDGPU_INFO_HW_IP_INFO: return answer(engine_info(query.query_hw_ip.type));
    case AMDGPU_INFO_MEMORY: return answer(memory_info());
    case AMDGPU_INFO_VRAM_GTT:
      return answer(drm_amdgpu_info_vram_gtt{
          vram_size, memory_info().cpu_accessible_vram.total_heap_size, gtt_size});
    case AMDGPU_INFO_TIMESTAMP: return answer(gpu_clock());
    case AMDGPU_INFO_FW_VERSION: return answer(drm_amdgpu_info_firmware{2000, 60});
    case AMDGPU_INFO_GDS_CONFIG: return answer(drm_amdgpu_info_gds{});
    case AMDGPU_INFO_VIDEO_CAPS: return answer(drm_amdgpu_info_video_caps{});
    case AMDGPU_INFO_VRAM_USAGE:
    case AMDGPU_INFO_VIS_VRAM_USAGE:
    case AMDGPU_INFO_GTT_USAGE: return answer(uint64_t{0});
    case AMDGPU_INFO_READ_MMR_REG:
      return answer(query.read_mmr_reg.dword_offset == gb_addr_config ? chip().address_config : 0);
    default: refuse(EINVAL, "unknown query ", hex(query.query));
  }
}

}  // namespace indium::sim::amdgpu

std::optional<indium::sim::Device> indium::sim::describe_device(std::string_view chip) {
  for (const amdgpu::Chip& candidate : amdgpu::chips) {
    if (candidate.name != chip) continue;
    amdgpu::chosen = &candidate;
    // The interface's version is that of Linux 6.1.
    return Device{.driver = "amdgpu",
                  .version_major = 3,
                  .version_minor = 54,
                  .vendor_id = 0x1002,
                  .device_id = candidate.device_id,
                  .revision = 0xc1,
                  .pci_slot = "0000:03:00.0",
                  .open = amdgpu::open_client};
  }
  return std::nullopt;
}
