// What intel's runtime half and compiler half agree on. The result of compile_kernel is an encoded
// KernelCode.
#pragma once

#include <string>
#include <string_view>

#include "drivers/common/variant.hpp"
#include "nir-lite/abi/program_info.hpp"

namespace indium::intel {

constexpr uint32_t register_size = 32;
// A sub-group is one hardware thread. Kernels that use none get the width that IGC finds best.
constexpr uint32_t default_sub_group_size = 16;

// Travels as KernelRequest::target, in the form "tgllp" or "skl revision=6 igc=1f2e".
struct Target {
  std::string device = "tgllp";  // ocloc's name for a family of chips.
  uint32_t revision = 1;         // From PCI. IGC works around the faults of early ones.
  std::string igc;               // Tells one installation from another, for the cache.
  common::Variant variant = {};
};

std::string to_text(const Target& target);
Target parse_target(std::string_view text);  // Throws std::invalid_argument.

// What the driver adds to the end of a launch block, for one dispatch.
struct DispatchFields {
  abi::Extent3 first_group;
  uint64_t launch_block;   // The address of a copy, if the kernel `reads_launch_block`.
  uint64_t constants;      // The address of the kernel's constant variables.
  uint64_t igc_constants;  // And of the tables of IGC's math library.
  uint64_t igc_variables;
  uint64_t private_memory;
  uint64_t local_memory;  // An offset that leaves room for IGC's own variables.
  uint64_t zero;          // Which IGC cannot see through.
  std::array<uint32_t, 3> group_size;
};

// Bytes of the launch block and the DispatchFields that each thread finds in its registers.
struct Push {
  uint32_t source;
  uint32_t destination;  // In the cross-thread data.
  uint32_t size;
};

// Some bits of an address inside the image, which belong at `offset`.
struct Relocation {
  enum class Part : uint8_t { Whole, Low, High };
  uint64_t offset;
  uint64_t target;
  Part part;
};

struct KernelCode {
  util::Bytes image;  // Instructions from the first byte on, then constant data.
  std::vector<Relocation> relocations;
  uint64_t constants = 0;  // Where the kernel's constant variables are in the image.
  uint64_t igc_constants = 0;
  uint64_t igc_variables = 0;

  std::vector<Push> pushes;
  uint32_t cross_thread_size = 0;
  uint32_t local_id_size = 0;  // Bytes of local IDs that each thread gets.
  bool reads_launch_block = false;

  uint32_t simd_width = 0;
  uint32_t sub_group_size = 0;
  bool has_barrier = false;
  bool flushes_subnormals = false;
  bool needs_unfused_units = false;
  uint32_t own_local_size = 0;    // Of IGC's own variables.
  uint32_t added_local_size = 0;  // Before the program's own, by the compiler half.
  // Two kinds of private memory, both in bytes for each thread.
  uint32_t scratch_size = 0;
  uint64_t private_size = 0;
};

void transfer(auto& archive, Push& push) { archive(push.source, push.destination, push.size); }

void transfer(auto& archive, Relocation& relocation) {
  archive(relocation.offset, relocation.target, relocation.part);
}

void transfer(auto& archive, KernelCode& code) {
  archive(code.image, code.relocations, code.constants, code.igc_constants, code.igc_variables,
          code.pushes, code.cross_thread_size, code.local_id_size, code.reads_launch_block,
          code.simd_width, code.sub_group_size, code.has_barrier, code.flushes_subnormals,
          code.needs_unfused_units, code.own_local_size, code.added_local_size, code.scratch_size,
          code.private_size);
}

}  // namespace indium::intel
