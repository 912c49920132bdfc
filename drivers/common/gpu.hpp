// What a driver implements when it has buffers and one in-order ring from the kernel. From that,
// create_screen makes resources, queues, copies and fills.
#pragma once

#include <unistd.h>

#include "drivers/common/channel.hpp"
#include "drivers/common/compile.hpp"
#include "pipe/screen.hpp"

namespace indium::common {

enum class Heap : uint8_t {
  Device,  // Where the GPU is fastest.
  Host,    // In the host's cached memory, and coherent with it between submissions.
};

struct BufferDesc {
  uint64_t size = 0;  // A multiple of page_size().
  Heap heap = Heap::Device;
  // Anonymous host pages, whose address the GPU must use too. In Heap::Host they are the buffer's
  // memory. In Heap::Device they only keep the address free.
  std::byte* pages = nullptr;
  // The pages are the application's, of any kind, and other buffers may have them too. So the GPU
  // needs another address for them. Only with Caps::wraps_host_memory.
  bool at_any_address = false;
  // In place of `pages`: the driver finds an address that the host can have too. There the host has
  // the buffer's memory in Heap::Host, and pages of its own in Heap::Device.
  bool at_shared_address = false;
  // Memory of another API's, which is in Heap::Device and out of the host's view. Then `size` need
  // not be the memory's.
  const pipe::ExternalMemory* imported = nullptr;
};

// Page-aligned memory that is bound to a GPU address.
class Buffer {
 public:
  virtual ~Buffer() = default;
  virtual uint64_t address() const = 0;
  // The same memory for the host. In Heap::Device, null unless it is as good as Heap::Host's.
  virtual std::byte* host() const = 0;
};

struct Dispatch {
  const pipe::Shader* shader;
  util::ByteView block;  // The launch block.
  uint64_t local_size;   // Bytes of local memory.
  GridPart part;
  // It must see what earlier dispatches wrote. False for the later parts of a launch.
  bool needs_barrier;
};

// The shaders and buffers outlive the submission, and the rest only the call.
struct Work {
  std::vector<Dispatch> dispatches;
  std::vector<const Buffer*> buffers;  // All that the kernels may touch, each once.
  bool is_profiled = false;            // Otherwise its time may be one that is somewhat too long.
};

// Every method is thread-safe, and fails by throwing pipe::Error. Once used, it lives as long as
// the process.
class Gpu : public ShaderLoader {
 public:
  struct Traits {
    bool has_own_memory = false;  // Otherwise Placement::Mirrored is served by Heap::Host.
    // It takes BufferDesc::at_shared_address in these heaps.
    bool finds_host_addresses = false;
    bool finds_device_addresses = false;
    abi::Extent3 most_groups = {UINT32_MAX, UINT32_MAX, UINT32_MAX};  // In a dispatch.
  };

  virtual const pipe::Caps& caps() const = 0;
  virtual Traits traits() const = 0;
  virtual std::unique_ptr<Buffer> allocate(const BufferDesc& desc) = 0;
  // The work starts after all that was submitted before has ended. It sees what that and the host
  // wrote, and when it has ended the host sees what it wrote. It is always timed.
  virtual std::unique_ptr<Submission> submit(const Work& work) = 0;

  // For imported memory, as in pipe::Resource. A kernel driver needs no telling.
  virtual void hand_over(const Buffer& /*buffer*/, bool /*acquires*/) {}
  // Imports the descriptor, or else makes one that can be exported, as far as Caps allow.
  virtual std::shared_ptr<pipe::Semaphore> create_semaphore(std::optional<int> /*descriptor*/) {
    throw pipe::Error(pipe::Status::BadHandle, "the GPU shares no semaphores");
  }

  // After a reset, nothing more can be submitted.
  virtual bool is_lost() const = 0;

  // A forked child shares its parent's open GPU, and must leave it alone. It gets no call, but its
  // destructors run, and must then free nothing in the kernel.
  bool is_inherited() const { return getpid() != process_; }
  void check_process() const {
    if (is_inherited())
      throw pipe::Error(pipe::Status::DeviceLost, "a forked child cannot use its parent's GPU");
  }

 private:
  pid_t process_ = getpid();
};

inline uint64_t page_size() { return sysconf(_SC_PAGESIZE); }

std::shared_ptr<pipe::Screen> create_screen(std::unique_ptr<Gpu> gpu);

}  // namespace indium::common
