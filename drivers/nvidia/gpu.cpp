#include "drivers/nvidia/gpu.hpp"

#include "drivers/common/backoff.hpp"
#include "util/foreign_call.hpp"

namespace indium::nvidia {
namespace {

using cuda::api;
using cuda::check;

bool is_done(cuda::Result result) {
  if (result == cuda::Result::NotReady) return false;
  check(result, "finish the GPU's work");
  return true;
}

}  // namespace

uint32_t Gpu::attribute(cuda::DeviceAttribute attribute) const {
  int value = 0;
  check(api().device_attribute(&value, attribute, device_), "query the GPU");
  return value;
}

uint32_t Gpu::architecture() const {
  return 10 * attribute(cuda::DeviceAttribute::Major) + attribute(cuda::DeviceAttribute::Minor);
}

cuda::Context Gpu::context() {
  if (const cuda::Context made = context_) return made;
  const std::lock_guard lock(mutex_);
  cuda::Context made = context_;
  if (made != nullptr) return made;
  const util::ForeignCall call;
  if (attribute(cuda::DeviceAttribute::ComputeMode) == cuda::exclusive_process_mode) {
    check(api().retain_primary_context(&made, device_), "open the GPU");
  } else {
    check(api().create_context(&made, 0, device_), "open the GPU");
    api().pop_context(&made);
  }
  return context_ = made;
}

Current::~Current() {
  cuda::Context popped = nullptr;
  if (pushed_) api().pop_context(&popped);
}

Owned<cuda::Stream> create_stream() {
  const util::ForeignCall call;
  cuda::Stream stream = nullptr;
  check(api().create_stream(&stream, cuda::stream_non_blocking), "create a stream");
  return Owned<cuda::Stream>(stream);
}

Owned<cuda::Event> create_event(bool timed) {
  cuda::Event event = nullptr;
  check(api().create_event(&event, timed ? 0 : cuda::event_without_timing), "create an event");
  return Owned<cuda::Event>(event);
}

Owned<std::byte*> allocate_pinned(uint64_t size) {
  const util::ForeignCall call;
  void* memory = nullptr;
  check(api().allocate_host(&memory, size, cuda::host_portable_and_mapped), "pin host memory");
  return Owned<std::byte*>(static_cast<std::byte*>(memory));
}

bool has_passed(cuda::Event event) { return is_done(api().query_event(event)); }

bool is_idle(cuda::Stream stream) { return is_done(api().query_stream(stream)); }

void wait_for(cuda::Event event) {
  for (const common::Backoff backoff; !has_passed(event);) backoff.pause();
}

void wait_for(cuda::Stream stream) {
  for (const common::Backoff backoff; !is_idle(stream);) backoff.pause();
}

}  // namespace indium::nvidia
