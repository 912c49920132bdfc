#pragma once

#include <atomic>

#include "frontend/core/printf_buffers.hpp"

namespace indium::core {

// Takes one launch's printf output to standard output. A kernel that can call the host has each
// record printed at once. Any other fills a buffer, which is printed at the end.
class Printer : abi::PrintfSink {
 public:
  // Tells the launch where to print. `hidden_offset` is that of its launch block.
  Printer(const Device& device, PrintfBuffers& buffers, pipe::Launch& launch,
          uint32_t hidden_offset, std::shared_ptr<const pipe::Program> program);
  Printer(const Printer&) = delete;
  Printer& operator=(const Printer&) = delete;

  // Once the launch has ended.
  void finish();

 private:
  static uint64_t serve_kernel(const abi::PrintfSink* sink, uint64_t request,
                               uint64_t argument) noexcept;
  void print(util::ByteView records) const;

  const Device& device_;
  PrintfBuffers& buffers_;
  std::shared_ptr<const pipe::Program> program_;
  std::shared_ptr<pipe::Resource> buffer_;
  mutable std::atomic<bool> lacked_memory_ = false;
};

}  // namespace indium::core
