#pragma once

#include "drivers/common/gpu.hpp"
#include "drivers/intel/abi.hpp"

namespace indium::intel {

constexpr uint32_t local_memory_size = 64 << 10;

// A kernel's image in GPU memory, and what each of its threads starts with.
class Shader final : public pipe::Shader {
 public:
  // Throws pipe::Error.
  Shader(common::Gpu& gpu, KernelCode code, uint64_t most_private_size);

  pipe::ShaderLimits limits() const override;
  const KernelCode& code() const { return code_; }  // Without the image.
  const common::Buffer& image() const { return *image_; }
  uint64_t image_size() const { return image_size_; }

  // For each thread: 0, or a power of two from 1 KiB on.
  uint32_t scratch_size() const;
  uint32_t threads(const common::GridPart& part) const;
  // With IGC's own variables. Throws pipe::Error if the GPU lacks that much.
  uint32_t local_size(const common::Dispatch& dispatch) const;

  // A group's payload is the cross-thread data, then a block of local IDs for each thread.
  uint32_t per_thread_size() const;
  uint32_t payload_size(const common::GridPart& part) const;
  // `addresses` has the fields that only the caller knows.
  void write_payload(const common::Dispatch& dispatch, DispatchFields addresses,
                     std::byte* payload) const;

 private:
  void write_local_ids(const common::GridPart& part, std::byte* blocks) const;

  KernelCode code_;
  uint32_t max_group_size_;
  uint64_t image_size_;
  std::unique_ptr<common::Buffer> image_;
};

inline const Shader& shader_of(const common::Dispatch& dispatch) {
  return static_cast<const Shader&>(*dispatch.shader);
}

}  // namespace indium::intel
