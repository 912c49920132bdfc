// What llvmpipe's runtime half and compiler half agree on.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "nir-lite/abi/launch_block.hpp"
#include "util/bytes.hpp"

namespace indium::llvmpipe {

// Travels as KernelRequest::target, in the form "features=avx,avx2 bits=256 local=16,16,1".
struct Target {
  std::vector<std::string> features;  // LLVM's names.
  uint32_t vector_bits = 128;
  uint32_t gang_width = 0;    // 0 lets the compiler choose; 1 is the scalar reference.
  abi::Extent3 local_size{};  // Of every group that this variant will run; zeros for any.
  // Some object may span `small_object_limit` or more, so a 32-bit index can wrap inside it.
  bool large_objects = false;
  bool overlapping_arguments = false;  // Two global pointers may point into one object.
  // A baseline tier. Compile time matters most, since a better variant will replace this one if it
  // turns out hot.
  bool baseline = false;
  // Lazy code generation. The KernelCode may lack its object, if knowing the launch would make much
  // better code.
  bool lazy = false;
  bool alternative = false;   // Reverse the close calls between scalar and vector code.
  bool source_lines = false;  // The object has line tables.

  bool has(std::string_view feature) const;
  uint32_t default_sub_group_size() const { return vector_bits / 32; }
};

constexpr uint64_t small_object_limit = (uint64_t{1} << 32) - (uint64_t{1} << 24);

// This CPU, as limited by the environment.
Target host_target();
std::string to_text(const Target& target);
Target parse_target(std::string_view text);  // Throws std::invalid_argument.

// `count` groups of equal size that lie side by side along x.
struct GroupRun {
  abi::Extent3 first_group;
  abi::Extent3 local_size;
  uint64_t count;
  // This thread's own. Both are aligned to abi::max_alignment, and `memory_margin` bytes before and
  // after each may be read and rewritten.
  std::byte* local_memory;
  uint64_t local_memory_size;
  std::byte* private_memory;
  uint64_t private_memory_size;  // At least KernelCode::private_bytes.
};

constexpr uint64_t memory_margin = 16384;

// The launch block is aligned to abi::max_alignment.
using EntryPoint = void (*)(const std::byte* launch_block, const GroupRun* run);

// A variant of a kernel: the result of compile_kernel.
struct KernelCode {
  util::Bytes object;  // A relocatable ELF file.
  std::string entry;   // Its EntryPoint.
  uint32_t gang_width = 1;
  uint32_t sub_group_size = 1;
  uint64_t stack_size = 0;  // Spills only: private variables are in private memory.
  uint64_t private_per_item = 0;
  bool has_barriers = false;
  // A group may wait for another, which must then get a thread if there is one.
  bool waits = false;
  // The kernel sees only global IDs, sizes and offsets, so the runtime may cut the grid into groups
  // of any size, beyond the device's limit too, if it rewrites the hidden fields to match.
  bool ignores_groups = false;
  uint8_t row_axis = 0;     // Gangs lie along it.
  uint8_t tile_axis = 0;    // If it is another, groups had best extend along both.
  bool is_tunable = false;  // Its alternative may be faster.
  // It is no baseline variant, and on groups of any size it would gain nothing from knowing the
  // launch.
  bool is_complete = false;
  bool has_variables = false;  // For a debugger.

  // Work-items have private memory at the same time only across barriers.
  uint64_t private_bytes(uint64_t group_items) const {
    return private_per_item * private_slots(has_barriers ? group_items : gang_width);
  }
  // The slack lets a last gang overhang, and keeps an array's elements in different cache sets.
  static constexpr uint64_t private_slots(uint64_t items) { return util::align_up(items, 64) + 16; }
};

util::Bytes serialize(const KernelCode& code);
KernelCode deserialize_kernel_code(util::ByteView bytes);

}  // namespace indium::llvmpipe
