#include "drivers/llvmpipe/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "drivers/llvmpipe/numa.hpp"
#include "nir-lite/abi/launch_block.hpp"
#include "pipe/error.hpp"
#include "util/bytes.hpp"
#include "util/text.hpp"

namespace indium::llvmpipe {
namespace {

constexpr uint64_t huge_page = 2 << 20;
constexpr uint64_t largest_cleared = 4096;
// Less stays in the caches, and would use up the mappings that a process may have.
constexpr uint64_t least_placed = 256 << 10;

// Arrays that all start on a huge page compete for the same cache sets, element for element. The
// steps are whole pages, since a store just ahead of a load within a page would delay the load.
// For that reason too they start in mid-page, far from the host's large arrays.
uint64_t next_stagger() {
  static std::atomic<uint32_t> count = 0;
  return 2048 + uint64_t{4096} * (count.fetch_add(1, std::memory_order_relaxed) * 5 % 16);
}

[[noreturn]] void fail_to_allocate(uint64_t size) {
  throw pipe::Error(pipe::Status::OutOfMemory, util::concat("cannot allocate ", size, " bytes"));
}

class Resource final : public pipe::Resource {
 public:
  explicit Resource(const pipe::ResourceDesc& desc)
      : data_(static_cast<std::byte*>(desc.host_memory)), size_(desc.size) {
    if (data_ != nullptr) return;
    owned_ = Allocation(size_, std::max<uint64_t>(desc.alignment, abi::max_alignment), desc.node);
    data_ = owned_.data();
    // Programs such as FFmpeg count on a new buffer of counters being zero, as it is on most GPUs.
    if (size_ <= largest_cleared) std::memset(data_, 0, size_);
  }

  uint64_t size() const override { return size_; }
  uint64_t address() const override { return reinterpret_cast<uint64_t>(data_); }
  std::byte* map() override { return data_; }
  void flush(uint64_t /*offset*/, uint64_t /*size*/) override {}
  void invalidate(uint64_t /*offset*/, uint64_t /*size*/) override {}

 private:
  Allocation owned_;
  std::byte* data_;
  uint64_t size_;
};

}  // namespace

void Allocation::Free::operator()(void* block) const {
  if (mapped_size == 0) return std::free(block);
  munmap(block, mapped_size);
}

// malloc, unlike mmap, hands a freed block out again with its pages still in place. But those may
// be on another node.
Allocation::Allocation(uint64_t size, uint64_t alignment, std::optional<uint32_t> node)
    : size_(size) {
  if (size > machine().memory || alignment > machine().memory) fail_to_allocate(size);
  const bool huge = size >= huge_page;
  const uint64_t stagger = huge ? util::align_up(next_stagger(), alignment) : 0;
  if (huge) alignment = std::max(alignment, huge_page);
  // Rounding up keeps other data out of the last cache line, or completes the last huge page if
  // that is at least half used.
  uint64_t span = util::align_up(stagger + size, abi::max_alignment);
  if (huge && span % huge_page >= huge_page / 2) span = util::align_up(span, huge_page);

  if (node && size >= least_placed) {
    void* pages =
        mmap(nullptr, span + alignment, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) fail_to_allocate(size);
    block_ = {pages, Free{span + alignment}};
    prefer_node(pages, span + alignment, *node);
  } else {
    block_.reset(std::malloc(span + alignment));
  }
  if (!block_) fail_to_allocate(size);
  const auto block = reinterpret_cast<uint64_t>(block_.get());
  auto* start = static_cast<std::byte*>(block_.get()) + (util::align_up(block, alignment) - block);
  if (huge) madvise(start, span - span % huge_page, MADV_HUGEPAGE);
  data_ = start + stagger;
}

std::byte* Scratch::reserve(uint64_t size) {
  if (size > memory_.size()) {
    memory_ = {};  // Before the new one is made, to keep the peak low.
    memory_ = Allocation(size, abi::max_alignment);
  }
  return memory_.data();
}

void Scratch::trim() {
  constexpr uint64_t worth_keeping = 64 << 20;
  if (memory_.size() > worth_keeping) memory_ = {};
}

std::shared_ptr<pipe::Resource> create_resource(const pipe::ResourceDesc& desc) {
  return std::make_shared<Resource>(desc);
}

}  // namespace indium::llvmpipe
