// One GPU, and the CUDA objects that the rest of the driver builds on.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "drivers/nvidia/cuda.hpp"
#include "util/float_mode.hpp"
#include "util/thread.hpp"

namespace indium::nvidia {

using util::now_ns;

// Lives as long as the process.
class Gpu {
 public:
  explicit Gpu(cuda::Device device) : device_(device) {}

  cuda::Device device() const { return device_; }
  uint32_t attribute(cuda::DeviceAttribute attribute) const;
  uint32_t architecture() const;  // The compute capability, times ten.
  // Made on first use, which is slow. The application may reset the primary context, so that is
  // shared only where the GPU allows no second one.
  cuda::Context context();

 private:
  cuda::Device device_;
  std::mutex mutex_;
  std::atomic<cuda::Context> context_ = nullptr;
};

// Sends this thread's CUDA calls to a GPU, and afterwards back to where they went before.
class Current {
 public:
  explicit Current(Gpu& gpu)
      : pushed_(cuda::api().push_context(gpu.context()) == cuda::Result::Success) {}
  ~Current();
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;

 private:
  util::QuickFloatMode float_mode_;  // CUDA computes on the calling thread.
  bool pushed_;
};

// These are made and destroyed while their GPU is current.
struct Destroy {
  void operator()(cuda::Stream stream) const { cuda::api().destroy_stream(stream); }
  void operator()(cuda::Event event) const { cuda::api().destroy_event(event); }
  void operator()(cuda::Linker linker) const { cuda::api().destroy_linker(linker); }
  void operator()(cuda::Module module) const { cuda::api().unload_module(module); }
  void operator()(std::byte* pinned) const { cuda::api().free_host(pinned); }
};
template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy>;

Owned<cuda::Stream> create_stream();
Owned<cuda::Event> create_event(bool timed);
// Host memory that every GPU reaches at the host's address.
Owned<std::byte*> allocate_pinned(uint64_t size);

// These throw pipe::Error when the GPU has failed. They poll, since CUDA's own waits either spin or
// wake late.
bool has_passed(cuda::Event event);
bool is_idle(cuda::Stream stream);
void wait_for(cuda::Event event);
void wait_for(cuda::Stream stream);

}  // namespace indium::nvidia
