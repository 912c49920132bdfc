#include "drivers/amdgpu/shader.hpp"

#include <cstring>
#include <utility>

namespace indium::amdgpu {

Shader::Shader(Device& device, KernelCode code, uint32_t wave_size, uint32_t sub_group_size)
    : code_(std::move(code)),
      wave_size_(wave_size),
      sub_group_size_(sub_group_size),
      buffer_(device.allocate_code(code_.image.size())) {
  // The host is slow to read the GPU's memory, so the image is relocated first.
  util::Bytes image = std::exchange(code_.image, {});
  for (const uint64_t offset : code_.relocations) {
    uint64_t pointer = 0;
    if (offset > image.size() - sizeof pointer)
      throw pipe::Error(pipe::Status::CompileFailed, "a relocation lies outside the kernel");
    std::memcpy(&pointer, &image[offset], sizeof pointer);
    pointer += buffer_->address();
    std::memcpy(&image[offset], &pointer, sizeof pointer);
  }
  std::memcpy(buffer_->host(), image.data(), image.size());
}

}  // namespace indium::amdgpu
