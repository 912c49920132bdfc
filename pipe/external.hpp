// Memory and semaphores that other APIs have too. Descriptors stay the caller's, and one that a
// driver cannot take is Status::BadHandle.
#pragma once

#include <cstdint>
#include <functional>

namespace indium::pipe {

enum class MemoryHandle : uint8_t {
  DmaBuf,
  Opaque,  // From Vulkan, on the same device.
};

struct ExternalMemory {
  MemoryHandle type = MemoryHandle::DmaBuf;
  int descriptor = -1;
  uint64_t size = 0;
  bool is_read_only = false;  // The descriptor allows no writes, and none will come.
};

// A binary semaphore with an opaque descriptor. It takes no part in the order of batches.
class Semaphore {
 public:
  virtual ~Semaphore() = default;
  virtual void signal() = 0;
  // Claims the pending signal. The result sleeps until that has come, and holds up no batch.
  virtual std::function<void()> start_wait() = 0;
  // A new descriptor, which the caller owns. Only for a semaphore that was not imported.
  virtual int export_descriptor() = 0;
};

}  // namespace indium::pipe
