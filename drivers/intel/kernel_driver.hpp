// What the driver needs of Linux. i915.cpp has it for i915; xe would be a second file.
// Arc would also need its own encoder, a `Generation`, more keys in ze_info.cpp and `Heap::Device`.
#pragma once

#include "drivers/common/gpu.hpp"
#include "drivers/common/render_node.hpp"
#include "drivers/intel/chips.hpp"

namespace indium::intel {

// One hardware context on the render engine, with an address space of its own. Every method is
// thread-safe, and fails by throwing pipe::Error.
class KernelDriver {
 public:
  virtual ~KernelDriver() = default;
  virtual Topology topology() const = 0;
  virtual std::unique_ptr<common::Buffer> allocate(const common::BufferDesc& desc) = 0;

  // Queues a batch, which may touch `buffers`. None is listed twice.
  virtual void execute(const common::Buffer& batch, uint32_t size,
                       std::span<const common::Buffer* const> buffers) = 0;
  // Whether the batch has ended, or has been dropped in a reset.
  virtual bool wait(const common::Buffer& batch, uint64_t timeout_ns) = 0;
  // Throws pipe::Error with what the kernel knows of why a batch did not end.
  [[noreturn]] virtual void report_reset() = 0;
  virtual bool is_lost() const = 0;

  // The counter that PIPE_CONTROL writes as a timestamp.
  virtual uint64_t ticks() const = 0;
  virtual uint64_t ticks_per_second() const = 0;
};

// `gpu` is its owner.
std::unique_ptr<KernelDriver> open_i915(util::File node, const common::Gpu& gpu);

}  // namespace indium::intel
