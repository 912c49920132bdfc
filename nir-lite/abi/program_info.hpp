// What the host needs to know about a linked program.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "nir-lite/abi/image.hpp"
#include "nir-lite/abi/launch_block.hpp"
#include "util/bytes.hpp"

namespace indium::abi {

enum class ArgKind : uint8_t {
  Value,            // Its bytes.
  GlobalPointer,    // A 64-bit device address.
  ConstantPointer,  // A 64-bit device address.
  LocalPointer,     // A 64-bit offset into the group's local memory.
  Image,            // An ImageDescriptor.
  Sampler,          // 32 sampler bits.
};

enum class Access : uint8_t { None, ReadOnly, WriteOnly, ReadWrite };

struct KernelArg {
  ArgKind kind = ArgKind::Value;
  uint32_t offset = 0;  // In the launch block.
  uint32_t size = 0;
  Access access = Access::None;  // Of an image or a pipe.
  ImageKind image_kind = ImageKind::None;
  bool is_depth_image = false;
  // As written in the source; empty or false where the SPIR-V does not tell.
  std::string name;
  std::string type_name;
  bool is_const = false;
  bool is_restrict = false;
  bool is_volatile = false;
  bool is_pipe = false;  // A global pointer to a PipeHeader.
};

// A variable's offset in the kernel's local memory, or in the block of program-scope variables.
struct VariablePlace {
  uint32_t variable = 0;  // Its number in the linked program.
  uint64_t offset = 0;
};

// A GPU offers every power of two from this up to its own size of sub-group.
constexpr uint32_t least_gpu_sub_group = 8;

struct KernelInfo {
  std::string name;
  std::vector<KernelArg> args;
  uint32_t hidden_offset = 0;
  uint64_t local_size = 0;  // Bytes of __local variables; local arguments are placed after them.
  Extent3 required_group_size{};  // Zeros when the kernel names none.
  Extent3 group_size_hint{};
  uint32_t required_sub_group_size = 0;
  uint32_t required_sub_group_count = 0;
  uint32_t assumed_sub_group_size = 0;  // It may be written for no larger ones, without saying so.
  std::string vector_type_hint;         // "float4", or empty.
  bool uses_printf = false;
  // It constructs program-scope variables: the host runs it once, before any other, and hides it.
  bool is_initializer = false;
  std::vector<VariablePlace> variables;  // Those that it reaches, for the code generator.

  uint32_t launch_block_size() const { return hidden_offset + sizeof(HiddenFields); }
  uint32_t sub_group_size(uint32_t usual) const {
    if (required_sub_group_size != 0) return required_sub_group_size;
    return assumed_sub_group_size != 0 && assumed_sub_group_size < usual ? assumed_sub_group_size
                                                                         : usual;
  }
};

// The block of program-scope variables, which the host makes once per program and device.
struct ProgramGlobals {
  uint64_t size = 0;
  uint32_t alignment = 1;
  util::Bytes initial;  // The rest of the block is zero.
  // Offsets of 64-bit words to which the host adds the block's device address.
  std::vector<uint64_t> relocations;
};

struct ProgramInfo {
  std::vector<KernelInfo> kernels;  // The initialisers come last.
  ProgramGlobals globals;
  std::vector<std::string> printf_strings;  // Printf records name strings by their index here.
};

}  // namespace indium::abi
