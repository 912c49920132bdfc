// PM4, the language of the compute ring.
#pragma once

#include "drivers/amdgpu/shader.hpp"

namespace indium::amdgpu {

// Private memory. The hardware gives each running wave a slot of it.
struct Scratch {
  uint64_t address = 0;
  uint64_t slot_size = 0;  // A multiple of 1 KiB, and at most largest_slot.
  uint32_t slots_per_engine = 0;
};

constexpr uint64_t largest_slot = 8191 << 10;

// One submission's packets. It assumes no state, since other processes share the ring.
class Commands {
 public:
  Commands(Generation generation, const drm_amdgpu_info_device& info, const Scratch& scratch);

  // Writes the GPU's 64-bit clock.
  void write_clock(uint64_t address);
  void dispatch(const common::Dispatch& dispatch, uint64_t arguments);
  void wait_for_dispatches();
  // Later dispatches see what earlier ones wrote.
  void barrier();
  // Hands what was written to the host. Dispatches must have been waited for.
  std::vector<uint32_t> finish() &&;

 private:
  enum class Opcode : uint8_t;
  enum class Register : uint32_t;
  enum class Caches : uint8_t { ComputeUnits, All };

  void packet(Opcode opcode, std::span<const uint32_t> body);
  // Sets neighbouring registers.
  void set(Register first, const std::vector<uint32_t>& values);
  void set_defaults();
  void set_scratch();
  void flush(Caches caches);
  std::vector<uint32_t> user_data(const KernelCode& code, uint64_t arguments) const;
  uint32_t resource_limits(uint64_t waves_per_group) const;

  Generation generation_;
  const drm_amdgpu_info_device& info_;
  Scratch scratch_;
  std::vector<uint32_t> words_;
};

}  // namespace indium::amdgpu
