// What vulkan's runtime half and compiler half agree on. The result of compile_kernel is an encoded
// KernelCode.
#pragma once

#include <string>
#include <string_view>

#include "drivers/common/variant.hpp"
#include "nir-lite/abi/program_info.hpp"

namespace indium::vulkan {

// Travels as KernelRequest::target, in the form "subgroup=64 subgroups=64 fma=1". The defaults
// describe the least device that the driver takes, with sub-groups of 32.
struct Target {
  uint32_t sub_group_size = 32;
  uint32_t sub_group_sizes = 32;  // The sum of all that the device has.
  uint32_t push_size = 128;       // Bytes of push constants.
  uint32_t private_size = 2048;   // Bytes of arrays that the device's own compiler is given.

  // The sums of the widths of float for which a module asks for each mode.
  uint32_t signed_zeros = 32;
  uint32_t subnormals = 0;
  uint32_t nearest_even = 0;

  bool fused_fma = false;
  bool halves = false;        // Otherwise they are computed as floats, and converted by formulas.
  bool doubles = false;       // Formulas may use them, even where programs may not.
  bool exact_64 = false;      // Double division, double roots and conversions of longs are IEEE's.
  bool close_exp2 = false;    // It is within 2 ulps.
  bool quiet_min = false;     // Minima and maxima ignore a signalling NaN too.
  bool unrolls = true;        // Unrolling loops of unknown length pays.
  bool idiom_faults = false;  // It needs hide_faulty_idioms.
  bool lane_faults = false;   // It needs hide_lane_numbers.
  bool merge_faults = false;  // It needs hide_bit_merges.
  bool zero_faults = false;   // It needs hide_zero_signs.
  bool lockstep = false;      // A sub-group's barrier is a mere fence.
  bool typed_local = false;   // VK_KHR_workgroup_memory_explicit_layout.
  bool reconverges = false;   // VK_KHR_shader_maximal_reconvergence.
  bool high_addresses = false;
  bool barriers_wait_for_ended = false;
  common::Variant variant = {};

  // What the device adds to the addresses that programs and the host see. Some put buffers in the
  // upper half, where no host pointer lies and the tags of generic pointers have no room.
  uint64_t address_bias() const { return high_addresses ? ~uint64_t{0} << 47 : 0; }
};

std::string to_text(const Target& target);
Target parse_target(std::string_view text);  // Throws std::invalid_argument.

// The IDs of a module's specialisation constants.
enum SpecConstant : uint32_t { GroupWidth, GroupHeight, GroupDepth, GroupItems, LocalBytes };
using SpecValues = std::array<uint32_t, LocalBytes + 1>;

// What the driver adds to the end of a launch block, for one dispatch.
struct DispatchFields {
  abi::Extent3 first_group;
  abi::Extent3 group_size;
  uint64_t launch_block;  // The address of a copy of the block and these fields.
  uint64_t constants;     // The address of the kernel's constant variables.
  uint64_t scratch;       // The address of the dispatch's large private arrays.
};

struct KernelCode {
  std::vector<uint32_t> spirv;
  // Where each word of the push constants is in the launch block or the DispatchFields.
  std::vector<uint32_t> pushed_words;
  bool reads_launch_block = false;
  abi::ProgramGlobals constants;

  abi::Extent3 group_size{};  // Zeros for any.
  // It runs in groups of the enqueued size, in which the work-items that a smaller group lacks
  // return at once.
  bool skips_surplus = false;
  bool uses_sub_groups = false;
  uint32_t sub_group_size = 0;
  uint32_t lanes = 0;             // Of Vulkan's subgroup, which may hold several of the kernel's.
  uint32_t added_local_size = 0;  // Before the program's own.
  uint64_t private_size = 0;      // Bytes for each work-item, and of those:
  uint64_t scratch_size = 0;      // the ones in global memory.
};

void transfer(auto& archive, KernelCode& code) {
  archive(code.spirv, code.pushed_words, code.reads_launch_block, code.constants.size,
          code.constants.initial, code.constants.relocations, code.group_size, code.skips_surplus,
          code.uses_sub_groups, code.sub_group_size, code.lanes, code.added_local_size,
          code.private_size, code.scratch_size);
}

}  // namespace indium::vulkan
