#include "drivers/common/resource.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "util/text.hpp"

namespace indium::common {

using pipe::Placement;

Resource::Resource(Transfers& transfers, const pipe::ResourceDesc& desc)
    : transfers_(transfers), size_(desc.size) {
  if (desc.alignment > page_size())
    throw pipe::Error(pipe::Status::OutOfMemory, "cannot align memory to more than a page");
  Gpu& gpu = transfers.gpu();
  const bool is_offer = desc.placement == Placement::Device && desc.host_memory != nullptr;
  if (is_offer && use_in_place(desc.host_memory)) return;
  place(is_offer ? nullptr : desc.host_memory);
  BufferDesc memory{.size = span_};
  if (desc.placement != Placement::Device) {
    const Gpu::Traits traits = gpu.traits();
    if (desc.placement == Placement::Host || !traits.has_own_memory) memory.heap = Heap::Host;
    if (auto* given = static_cast<std::byte*>(desc.host_memory))
      memory.pages = given - offset_;
    else if (memory.heap == Heap::Host ? traits.finds_host_addresses && !desc.is_lent
                                       : traits.finds_device_addresses)
      memory.at_shared_address = is_at_shared_address_ = true;
    else
      memory.pages = map_pages();
  }
  buffer_ = gpu.allocate(memory);
  if (desc.mapped_often && desc.placement == Placement::Device && buffer_->host() == nullptr)
    pinned_view_ = gpu.allocate({.size = span_, .heap = Heap::Host});
}

Resource::Resource(Transfers& transfers, const pipe::ExternalMemory& memory)
    : transfers_(transfers), size_(memory.size) {
  place(nullptr);
  buffer_ = transfers.gpu().allocate({.size = span_, .imported = &memory});
}

void Resource::place(const void* host_memory) {
  offset_ = address_of(host_memory) % page_size();
  span_ = util::align_up(offset_ + std::max<uint64_t>(size_, 1), page_size());
}

// Kernels count on the alignment, and the GPU writes back whole cache lines.
bool Resource::use_in_place(void* host_memory) {
  Gpu& gpu = transfers_.gpu();
  if (address_of(host_memory) % abi::max_alignment != 0 || size_ % gpu.caps().cache_line != 0)
    return false;
  place(host_memory);
  try {
    buffer_ = gpu.allocate({.size = span_,
                            .heap = Heap::Host,
                            .pages = static_cast<std::byte*>(host_memory) - offset_,
                            .at_any_address = true});
  } catch (const pipe::Error&) {
    // The pages may be read-only, or another device's. Then a copy will do.
  }
  return buffer_ != nullptr;
}

void Resource::Unmap::operator()(std::byte* pages) const { munmap(pages, size); }

// They cost nothing until they are touched.
std::byte* Resource::map_pages() {
  const std::lock_guard lock(mutex_);
  if (pages_) return pages_.get();
  void* pages = mmap(nullptr, span_, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED)
    throw pipe::Error(pipe::Status::OutOfMemory, util::concat("cannot map ", span_, " bytes"));
  pages_ = {static_cast<std::byte*>(pages), Unmap{span_}};
  return pages_.get();
}

std::byte* Resource::map() {
  if (buffer_->host() != nullptr) return buffer_->host() + offset_;
  if (is_at_shared_address_) return reinterpret_cast<std::byte*>(address());
  return pinned_view_ ? pinned_view_->host() : map_pages();
}

void Resource::move(uint64_t offset, uint64_t size, Direction direction) {
  if (buffer_->host() != nullptr) return;
  transfers_.gpu().check_process();
  const bool to_device = direction == Direction::ToDevice;
  const Rows device{address() + offset};
  const Rows view{(pinned_view_ ? pinned_view_->address() : address_of(map())) + offset};
  const Move bytes{to_device ? device : view, to_device ? view : device, {size, 1, 1}};
  if (!pinned_view_) return transfers_.exchange(bytes, *buffer_, direction);
  DispatchList list(transfers_.gpu());
  transfers_.copy(list, bytes, to_device ? *buffer_ : *pinned_view_,
                  to_device ? *pinned_view_ : *buffer_);
  list.submit();
  list.finish();
}

}  // namespace indium::common
