#include "drivers/nvidia/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <functional>

#include "drivers/common/descriptor.hpp"
#include "pipe/error.hpp"
#include "util/bytes.hpp"
#include "util/foreign_call.hpp"
#include "util/text.hpp"

namespace indium::nvidia {
namespace {

using cuda::api;
using cuda::check;
using pipe::Placement;

constexpr uint64_t natural_alignment = 256;  // Of all that CUDA allocates.

// Pages cost nothing until they are touched. Replaces what is at `address`, unless that is 0.
uint64_t map_pages(uint64_t address, uint64_t size, int protection) {
  void* pages =
      mmap(reinterpret_cast<void*>(address), size, protection,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address != 0 ? MAP_FIXED : 0), -1, 0);
  if (pages == MAP_FAILED) return 0;
  madvise(pages, size, MADV_HUGEPAGE);
  return address_of(pages);
}

class Resource final : public pipe::Resource {
 public:
  Resource(Gpu& gpu, Staging& staging, BlockCache& blocks, uint64_t size)
      : gpu_(gpu), staging_(staging), blocks_(blocks), size_(size) {}

  ~Resource() override {
    if (releases_.empty()) return;
    const Current current(gpu_);
    std::for_each(releases_.rbegin(), releases_.rend(), [](const auto& release) { release(); });
  }

  // Apart from the constructor, so that the destructor undoes a failure halfway.
  void allocate(const pipe::ResourceDesc& desc) {
    const util::ForeignCall call;
    const Current current(gpu_);
    switch (desc.placement) {
      case Placement::Device:
        if (desc.mapped_often) pin_view(0);
        return allocate_on_device(desc.alignment);
      case Placement::Mirrored: return mirror(desc.alignment);
      case Placement::Host:
        view_ = address_of(desc.host_memory);
        if (view_ == 0) pin_view(desc.alignment);
        address_ = view_;
        is_on_host_ = true;
    }
  }

  void import(int descriptor) {
    const util::ForeignCall call;
    const Current current(gpu_);
    cuda::External memory = nullptr;
    const auto import = [&](int copy) {
      const cuda::MemoryHandle source{.descriptor = copy, .size = size_};
      return api().import_memory(&memory, &source) == cuda::Result::Success;
    };
    if (!common::give_copy_of(descriptor, import))
      throw pipe::Error(pipe::Status::BadHandle,
                        "the descriptor is no memory of this GPU's, or is too small");
    releases_.emplace_back([memory] { api().destroy_external(memory); });
    const cuda::ExternalRange range{.size = size_};
    check(api().map_external(&address_, memory, &range), "map imported memory");
    releases_.emplace_back([this] { api().free(address_); });
  }

  uint64_t size() const override { return size_; }
  uint64_t address() const override { return address_; }

  std::byte* map() override {
    const std::lock_guard lock(mutex_);
    if (view_ == 0) {
      map_view(0, size_);
      releases_.emplace_back([this] { munmap(reinterpret_cast<void*>(view_), size_); });
    }
    return reinterpret_cast<std::byte*>(view_);
  }

  void flush(uint64_t offset, uint64_t size) override {
    move({{address_ + offset}, {address_of(map()) + offset}, {size, 1, 1}}, Direction::ToDevice);
  }
  void invalidate(uint64_t offset, uint64_t size) override {
    move({{address_of(map()) + offset}, {address_ + offset}, {size, 1, 1}}, Direction::ToHost);
  }

 private:
  uint64_t padded_size(uint64_t alignment) const {
    return size_ + (alignment > natural_alignment ? alignment : 0);
  }

  void allocate_on_device(uint64_t alignment) {
    const uint64_t size = padded_size(alignment);
    const cuda::Address start = blocks_.take(size);
    releases_.emplace_back([this, start, size] { blocks_.give_back(start, size); });
    address_ = util::align_up(start, std::max(alignment, natural_alignment));
  }

  void pin_view(uint64_t alignment) {
    std::byte* start = allocate_pinned(padded_size(alignment)).release();
    releases_.emplace_back([start] { Destroy()(start); });
    view_ = util::align_up(address_of(start), std::max(alignment, natural_alignment));
    is_pinned_ = true;
  }

  void map_view(uint64_t address, uint64_t size) {
    view_ = map_pages(address, size, PROT_READ | PROT_WRITE);
    if (view_ == 0)
      throw pipe::Error(pipe::Status::OutOfMemory, util::concat("cannot map ", size, " bytes"));
  }

  // CUDA keeps a GPU's addresses free on the host. In a range that is wholly this resource's, the
  // host can have pages of its own there.
  void mirror(uint64_t alignment) {
    const cuda::PhysicalProperties properties{.location = {.device = gpu_.device()}};
    size_t granule = 0;
    check(api().granularity(&granule, &properties, 0), "query the GPU's page size");
    const uint64_t span = util::align_up(size_, granule);
    check(api().reserve_addresses(&address_, span, std::max(alignment, granule), 0, 0),
          "reserve addresses");
    releases_.emplace_back([this, span] { api().free_addresses(address_, span); });
    cuda::Physical memory = 0;
    cuda::Result result = api().create_physical(&memory, span, &properties, 0);
    if (result == cuda::Result::OutOfMemory) {
      blocks_.release_all();
      result = api().create_physical(&memory, span, &properties, 0);
    }
    check(result, "allocate device memory");
    releases_.emplace_back([memory] { api().release_physical(memory); });
    check(api().map(address_, span, 0, memory, 0), "map device memory");
    releases_.emplace_back([this, span] { api().unmap(address_, span); });
    const cuda::Access access{properties.location};
    check(api().set_access(address_, span, &access, 1), "map device memory");
    map_view(address_, span);
    releases_.emplace_back([this, span] { map_pages(address_, span, PROT_NONE); });
  }

  void move(const Move& bytes, Direction direction) {
    if (is_on_host_) return;
    if (!is_pinned_) return staging_.copy(bytes, direction);
    const Current current(gpu_);
    const Owned<cuda::Stream> stream = create_stream();
    enqueue(bytes, stream.get());
    wait_for(stream.get());
  }

  Gpu& gpu_;
  Staging& staging_;
  BlockCache& blocks_;
  const uint64_t size_;
  uint64_t address_ = 0;
  std::mutex mutex_;
  uint64_t view_ = 0;
  bool is_pinned_ = false;
  bool is_on_host_ = false;
  std::vector<std::function<void()>> releases_;
};

}  // namespace

std::shared_ptr<pipe::Resource> create_resource(Gpu& gpu, Staging& staging, BlockCache& blocks,
                                                const pipe::ResourceDesc& desc) {
  auto resource = std::make_shared<Resource>(gpu, staging, blocks, desc.size);
  resource->allocate(desc);
  return resource;
}

std::shared_ptr<pipe::Resource> import_resource(Gpu& gpu, Staging& staging, BlockCache& blocks,
                                                const pipe::ExternalMemory& memory) {
  auto resource = std::make_shared<Resource>(gpu, staging, blocks, memory.size);
  resource->import(memory.descriptor);
  return resource;
}

}  // namespace indium::nvidia
