#include "drivers/common/buffer_pool.hpp"

#include <algorithm>
#include <bit>

namespace indium::common {

std::shared_ptr<Buffer> BufferPool::take(uint64_t size) {
  size = std::bit_ceil(std::max(size, page_size()));
  std::unique_ptr<Buffer> buffer;
  if (const std::lock_guard lock(mutex_); auto idle = idle_.extract(size)) {
    buffer = std::move(idle.mapped());
    idle_bytes_ -= size;
  }
  if (!buffer) buffer = gpu_.allocate({.size = size, .heap = Heap::Host});
  return {buffer.release(),
          [this, size](Buffer* used) { give_back(size, std::unique_ptr<Buffer>(used)); }};
}

void BufferPool::give_back(uint64_t size, std::unique_ptr<Buffer> buffer) noexcept {
  constexpr uint64_t most_idle_bytes = 32 << 20;
  if (gpu_.is_inherited()) return;
  const std::lock_guard lock(mutex_);
  if (idle_bytes_ + size > most_idle_bytes) return;
  try {
    idle_.emplace(size, std::move(buffer));
    idle_bytes_ += size;
  } catch (const std::bad_alloc&) {
    // Then the buffer is freed instead.
  }
}

}  // namespace indium::common
