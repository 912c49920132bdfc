#include "frontend/core/printf_buffers.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "frontend/core/limits.hpp"
#include "nir-lite/abi/launch_block.hpp"

namespace indium::core {
namespace {

void make_empty(pipe::Resource& buffer) {
  const abi::PrintfHeader header{.used = 0, .capacity = limits::printf_bytes};
  std::memcpy(buffer.map(), &header, sizeof header);
  buffer.flush(0, sizeof header);
}

}  // namespace

std::shared_ptr<pipe::Resource> PrintfBuffers::take(const Device& device) {
  {
    const std::lock_guard lock(mutex_);
    auto* spare = std::ranges::find(spares_, &device.root(), &Spare::root);
    if (spare != spares_.end()) return std::exchange(*spare, {}).buffer;
  }
  auto buffer =
      device.root().screen().create_resource({sizeof(abi::PrintfHeader) + limits::printf_bytes});
  make_empty(*buffer);
  return buffer;
}

// It is emptied now: a forked child that takes it must not write to memory that its parent uses.
void PrintfBuffers::give_back(const Device& device, std::shared_ptr<pipe::Resource> buffer,
                              uint32_t used) {
  if (used != 0) make_empty(*buffer);
  const std::lock_guard lock(mutex_);
  auto* place = std::ranges::find(spares_, nullptr, &Spare::root);
  if (place != spares_.end()) *place = {&device.root(), std::move(buffer)};
}

}  // namespace indium::core
