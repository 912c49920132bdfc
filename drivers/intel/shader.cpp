#include "drivers/intel/shader.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "util/text.hpp"

namespace indium::intel {
namespace {

constexpr uint32_t least_scratch_size = 1 << 10;
constexpr uint32_t most_scratch_size = 2 << 20;

void relocate(const Relocation& relocation, const common::Buffer& image) {
  uint64_t address = image.address() + relocation.target;
  if (relocation.part == Relocation::Part::High) address >>= 32;
  const bool is_whole = relocation.part == Relocation::Part::Whole;
  std::memcpy(image.host() + relocation.offset, &address,
              is_whole ? sizeof(uint64_t) : sizeof(uint32_t));
}

uint64_t local_offset(const KernelCode& code) {
  return util::align_up(code.own_local_size, abi::max_alignment);
}

}  // namespace

Shader::Shader(common::Gpu& gpu, KernelCode code, uint64_t most_private_size)
    : code_(std::move(code)),
      max_group_size_(gpu.caps().max_group_size),
      image_size_(util::align_up(code_.image.size(), common::page_size())) {
  if (code_.scratch_size > most_scratch_size || code_.private_size > most_private_size)
    throw pipe::Error(pipe::Status::OutOfResources,
                      util::concat("the kernel's ", limits().private_size,
                                   " bytes of private memory are more than the GPU can address"));
  image_ = gpu.allocate({.size = image_size_, .heap = common::Heap::Host});
  std::memcpy(image_->host(), code_.image.data(), code_.image.size());
  for (const Relocation& relocation : code_.relocations) relocate(relocation, *image_);
  code_.image = util::Bytes();
}

pipe::ShaderLimits Shader::limits() const {
  return {.max_group_size = max_group_size_,
          .preferred_group_multiple = code_.simd_width,
          .sub_group_size = code_.sub_group_size,
          .added_local_size = static_cast<uint32_t>(local_offset(code_) + code_.added_local_size),
          .private_size = (code_.scratch_size + code_.private_size) / code_.simd_width};
}

uint32_t Shader::scratch_size() const {
  if (code_.scratch_size == 0) return 0;
  return std::bit_ceil(std::max(code_.scratch_size, least_scratch_size));
}

uint32_t Shader::threads(const common::GridPart& part) const {
  return static_cast<uint32_t>(util::divide_up(part.items_per_group(), code_.simd_width));
}

uint32_t Shader::local_size(const common::Dispatch& dispatch) const {
  return static_cast<uint32_t>(limits().added_local_size + dispatch.local_size);
}

// The hardware loads at least one register, and IGC leaves room for it.
uint32_t Shader::per_thread_size() const { return std::max(code_.local_id_size, register_size); }

uint32_t Shader::payload_size(const common::GridPart& part) const {
  return code_.cross_thread_size + threads(part) * per_thread_size();
}

void Shader::write_payload(const common::Dispatch& dispatch, DispatchFields fields,
                           std::byte* payload) const {
  fields.first_group = dispatch.part.first_group;
  fields.constants = image_->address() + code_.constants;
  fields.igc_constants = image_->address() + code_.igc_constants;
  fields.igc_variables = image_->address() + code_.igc_variables;
  fields.local_memory = local_offset(code_);
  std::ranges::copy(dispatch.part.group_size, fields.group_size.begin());

  std::memset(payload, 0, payload_size(dispatch.part));
  const util::ByteView block = dispatch.block;
  for (const Push& push : code_.pushes) {
    const std::byte* source = push.source < block.size() ? &block[push.source]
                                                         : reinterpret_cast<std::byte*>(&fields) +
                                                               (push.source - block.size());
    std::memcpy(payload + push.destination, source, push.size);
  }
  write_local_ids(dispatch.part, payload + code_.cross_thread_size);
}

// A thread's block has a row of 16-bit IDs for each axis that the kernel reads, in whole registers.
void Shader::write_local_ids(const common::GridPart& part, std::byte* blocks) const {
  const uint32_t width = code_.simd_width;
  const uint64_t row_size = util::align_up(width * sizeof(uint16_t), register_size);
  uint32_t stride = 1;
  for (size_t axis = 0; axis < code_.local_id_size / row_size; ++axis) {
    const auto size = static_cast<uint32_t>(part.group_size[axis]);
    for (uint32_t item = 0; item < part.items_per_group(); ++item) {
      const auto id = static_cast<uint16_t>(item / stride % size);
      std::byte* row = blocks + size_t{item / width} * per_thread_size() + axis * row_size;
      std::memcpy(row + item % width * sizeof id, &id, sizeof id);
    }
    stride *= size;
  }
}

}  // namespace indium::intel
