// What amdgpu's runtime half and compiler half agree on.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "drivers/common/variant.hpp"
#include "nir-lite/abi/program_info.hpp"

namespace indium::amdgpu {

enum class Generation : uint8_t { Gfx9, Gfx10, Gfx11 };

constexpr uint32_t largest_group = 1024;

// Travels as KernelRequest::target, in the form "gfx1100".
struct Target {
  std::string processor = "gfx1100";  // LLVM's name for it.
  common::Variant variant = {};
};

std::string to_text(const Target& target);
Target parse_target(std::string_view text);  // Throws std::invalid_argument.

// The first version of LLVM that has the processor, if that is later than the one in use. Else 0.
unsigned missing_llvm(std::string_view processor);
// Nothing for a processor that the driver does not support.
std::optional<Generation> generation_of(std::string_view processor);

constexpr uint32_t wave_size(Generation generation) {
  return generation == Generation::Gfx9 ? 64 : 32;
}

// A kernel's arguments are its launch block, followed by this.
struct GridPart {
  abi::Extent3 first_group;
  abi::Extent3 group_size;
};

// What a kernel expects in its first scalar registers, in this order.
struct UserRegisters {
  bool scratch_descriptor = false;  // Four words.
  bool arguments = false;           // An address.
  bool scratch_address = false;
};

// The result of compile_kernel: a linked code object, and what its kernel descriptor says.
struct KernelCode {
  util::Bytes image;  // Code and constants, to be loaded on a page boundary.
  // Offsets of 64-bit words to which the loader adds the image's address.
  std::vector<uint64_t> relocations;
  uint64_t entry = 0;
  std::array<uint32_t, 3> resources{};  // COMPUTE_PGM_RSRC1 to 3, without the size of local memory.
  UserRegisters user_registers;
  uint32_t private_size = 0;  // Bytes of scratch memory for each work-item.
  uint32_t max_group_size = 0;
};

void transfer(auto& archive, KernelCode& code) {
  UserRegisters& user = code.user_registers;
  archive(code.image, code.relocations, code.entry, code.resources, user.scratch_descriptor,
          user.arguments, user.scratch_address, code.private_size, code.max_group_size);
}

}  // namespace indium::amdgpu
