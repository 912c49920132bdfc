// Stands between libdrm and the simulator by defining ioctl(), and damages what the driver submits.
#pragma once

#include <amdgpu_drm.h>

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace indium::test {

enum Opcode : uint32_t {
  DISPATCH_DIRECT = 0x15,
  EVENT_WRITE = 0x46,
  ACQUIRE_MEM = 0x58,
  SET_SH_REG = 0x76
};

// A packet, with its header.
using Packet = std::span<uint32_t>;

class Submission {
 public:
  Submission(int node, drm_amdgpu_cs_chunk_ib& commands, drm_amdgpu_bo_list_in& list);

  std::vector<Packet> packets(Opcode opcode) const;
  // Each value that the submission gives to a register, in order.
  std::vector<uint32_t*> values(uint32_t address) const;
  static void drop(Packet packet);

  void unlist(uint64_t address);
  void unmap(uint64_t address) const;
  // Every dispatch runs this instead. It begins at `offset` in a buffer of one page.
  void replace_code(const std::vector<uint32_t>& code, uint32_t offset = 0);

  drm_amdgpu_cs_chunk_ib& commands;
  // Runs once the kernel has accepted the submission, and before the driver knows.
  std::function<void()> afterwards;

 private:
  void update_list();

  int node_;
  std::span<uint32_t> words_;
  drm_amdgpu_bo_list_in& list_;
  std::vector<drm_amdgpu_bo_list_entry> entries_;
};

// Applies to submissions with so many dispatches.
void sabotage(size_t dispatches, void (*damage)(Submission&));

}  // namespace indium::test
