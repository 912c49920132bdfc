#include "drivers/nvidia/block_cache.hpp"

#include <algorithm>

namespace indium::nvidia {
namespace {

using cuda::api;

constexpr size_t most_idle_blocks = 64;
constexpr uint64_t most_idle_bytes = 64 << 20;

}  // namespace

cuda::Address BlockCache::take(uint64_t size) {
  cuda::Address address = 0;
  if (!cuda::has_failed() && !cuda::is_forked_child()) {
    const std::lock_guard lock(mutex_);
    if (const auto found = std::ranges::find(idle_, size, &Block::size); found != idle_.end()) {
      address = found->address;
      idle_bytes_ -= size;
      idle_.erase(found);
      return address;
    }
  }
  cuda::Result result = api().allocate(&address, size);
  if (result == cuda::Result::OutOfMemory) {
    release_all();
    result = api().allocate(&address, size);
  }
  cuda::check(result, "allocate device memory");
  return address;
}

void BlockCache::give_back(cuda::Address address, uint64_t size) noexcept {
  try {
    if (size <= most_idle_bytes / 2 && !cuda::is_forked_child()) {
      std::unique_lock lock(mutex_);
      idle_.push_back({address, size});
      idle_bytes_ += size;
      lock.unlock();
      return keep_at_most(most_idle_blocks, most_idle_bytes);
    }
  } catch (const std::bad_alloc&) {
    // Then the block is freed instead.
  }
  api().free(address);
}

void BlockCache::release_all() {
  keep_at_most(0, 0);
  // CUDA keeps the private memory of the hungriest kernel so far, until its limit is set anew.
  api().set_limit(cuda::limit_stack_size, cuda::default_stack_size);
}

void BlockCache::keep_at_most(size_t blocks, uint64_t bytes) {
  std::unique_lock lock(mutex_);
  while (idle_.size() > blocks || idle_bytes_ > bytes) {
    const Block oldest = idle_.front();
    idle_.pop_front();
    idle_bytes_ -= oldest.size;
    lock.unlock();
    api().free(oldest.address);
    lock.lock();
  }
}

}  // namespace indium::nvidia
