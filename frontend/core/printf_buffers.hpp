#pragma once

#include <array>

#include "frontend/core/device.hpp"
#include "frontend/core/fork.hpp"

namespace indium::core {

// The buffers that a context's GPU kernels print to. Making one takes far longer than a launch, and
// many kernels have a printf that never runs, so a few are kept for the next launches.
class PrintfBuffers {
 public:
  // An abi::PrintfHeader with nothing used, and the room for records.
  std::shared_ptr<pipe::Resource> take(const Device& device);
  // Once its launch has ended. `used` is what its header says.
  void give_back(const Device& device, std::shared_ptr<pipe::Resource> buffer, uint32_t used);

 private:
  struct Spare {
    const Device* root = nullptr;  // Null if the place is free.
    std::shared_ptr<pipe::Resource> buffer;
  };

  Mutex mutex_;
  std::array<Spare, 4> spares_;
};

}  // namespace indium::core
