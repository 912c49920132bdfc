#include "drivers/vulkan/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <map>

#include "drivers/common/descriptor.hpp"
#include "drivers/common/rows.hpp"
#include "drivers/vulkan/description.hpp"

namespace indium::vulkan {
namespace {

using common::page_size;

// A driver may allow only 4,096 allocations, so smaller buffers share them.
constexpr uint64_t largest_shared = 8 << 20;
constexpr uint64_t first_block_size = 1 << 20;
constexpr uint64_t largest_block_size = 64 << 20;
constexpr VkExternalMemoryHandleTypeFlagBits host_pages =
    VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;

[[noreturn]] void fail(const char* reason) { throw pipe::Error(pipe::Status::OutOfMemory, reason); }

// The first with each set of properties in turn, which Vulkan makes the plainest and the fastest.
// An integrated GPU's own heap may be a small part of the host's memory, and is not used.
std::vector<uint32_t> memory_types(const Adapter& adapter, MemoryKind kind, uint32_t allowed) {
  constexpr VkFlags local = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  constexpr VkFlags mapped =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  std::vector<VkFlags> wishes = {mapped | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, mapped};
  if (is_discrete(adapter) && kind == MemoryKind::Upload)
    wishes = {mapped | local, wishes[0], mapped};
  if (is_discrete(adapter) && (kind == MemoryKind::Device || kind == MemoryKind::Mirrored))
    wishes = {local};
  std::vector<uint32_t> types;
  for (const VkFlags wish : wishes) {
    uint32_t type = 0;
    while (type < adapter.memory.memoryTypeCount &&
           ((allowed >> type & 1) == 0 ||
            (adapter.memory.memoryTypes[type].propertyFlags & wish) != wish))
      ++type;
    if (type < adapter.memory.memoryTypeCount && std::ranges::count(types, type) == 0)
      types.push_back(type);
  }
  if (types.empty()) fail("the GPU has no memory of the kind that is needed");
  return types;
}

// The GPU's own come first. Types with other properties than these need features that are off.
std::vector<uint32_t> import_types(const Adapter& adapter, uint32_t allowed) {
  constexpr VkFlags plain =
      VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
      VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  const auto flags = [&](uint32_t type) { return adapter.memory.memoryTypes[type].propertyFlags; };
  std::vector<uint32_t> types;
  for (uint32_t type = 0; type < adapter.memory.memoryTypeCount; ++type)
    if ((allowed >> type & 1) != 0 && (flags(type) & ~plain) == 0) types.push_back(type);
  std::stable_partition(types.begin(), types.end(), [&](uint32_t type) {
    return (flags(type) & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) != 0;
  });
  return types;
}

}  // namespace

uint64_t heap_size(const Adapter& adapter) {
  const uint32_t type = memory_types(adapter, MemoryKind::Device, UINT32_MAX).front();
  return adapter.memory.memoryHeaps[adapter.memory.memoryTypes[type].heapIndex].size;
}

// Drivers round an allocation up, and some keep a buffer's size in 32 bits.
uint64_t largest_buffer(const Adapter& adapter) {
  constexpr uint64_t unit = 2 << 20;
  const uint64_t limit = std::min(
      {adapter.v11.maxMemoryAllocationSize, heap_size(adapter) / 4 * 3, uint64_t{1} << 32});
  return (limit - 2 * page_size()) / unit * unit;
}

// One allocation, with the VkBuffer that gives it an address. It is made in steps, so that the
// destructors undo a failure halfway.
class Memory::Block {
 public:
  using Ranges = std::map<uint64_t, uint64_t>;  // Sizes by offset.

  Block(Device& device, MemoryKind kind, uint64_t size) : kind(kind), size(size), device_(device) {}
  ~Block() {
    if (reserved_ != nullptr) munmap(reserved_, size);
  }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  void allocate(uint64_t bias) {
    // lavapipe's allocations need not start on a page.
    const VkMemoryRequirements needs = create_buffer(size + page_size(), nullptr);
    bind(needs.size, memory_types(device_.adapter, kind, needs.memoryTypeBits), nullptr, bias);
    offset_ = util::align_up(address, page_size()) - address;
    address += offset_;
  }

  void import(std::byte* pages, uint64_t bias) {
    VkMemoryHostPointerPropertiesEXT fitting{
        .sType = VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
    device_.check(
        device_.vkGetMemoryHostPointerPropertiesEXT(device_.handle, host_pages, pages, &fitting),
        "give the GPU host memory");
    const VkExternalMemoryBufferCreateInfo external{
        .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, .handleTypes = host_pages};
    const uint32_t allowed = create_buffer(size, &external).memoryTypeBits & fitting.memoryTypeBits;
    const VkImportMemoryHostPointerInfoEXT source{
        .sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
        .handleType = host_pages,
        .pHostPointer = pages};
    bind(size, memory_types(device_.adapter, kind, allowed), &source, bias);
    host = pages;
  }

  // An opaque descriptor does not tell its type of memory, so each is tried.
  void import(const pipe::ExternalMemory& source, uint64_t bias) {
    const bool is_dma_buf = source.type == pipe::MemoryHandle::DmaBuf;
    const auto type = is_dma_buf ? VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT
                                 : VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
    outside_family = is_dma_buf && device_.adapter.has(VK_EXT_QUEUE_FAMILY_FOREIGN_EXTENSION_NAME)
                         ? VK_QUEUE_FAMILY_FOREIGN_EXT
                         : VK_QUEUE_FAMILY_EXTERNAL;
    const VkExternalMemoryBufferCreateInfo external{
        .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, .handleTypes = type};
    const VkMemoryRequirements needs = create_buffer(source.size, &external);
    VkMemoryFdPropertiesKHR fitting{.sType = VK_STRUCTURE_TYPE_MEMORY_FD_PROPERTIES_KHR,
                                    .memoryTypeBits = is_dma_buf ? 0 : UINT32_MAX};
    if (is_dma_buf)
      device_.vkGetMemoryFdPropertiesKHR(device_.handle, type, source.descriptor, &fitting);
    // NVIDIA's driver takes any type. After a wrong one, the exporter's allocations fail, unless
    // the import was dedicated.
    const bool is_dedicated =
        !is_dma_buf && device_.adapter.v12.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY;
    const VkMemoryDedicatedAllocateInfo dedicated{
        .sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, .buffer = buffer_.get()};
    for (const uint32_t index :
         import_types(device_.adapter, needs.memoryTypeBits & fitting.memoryTypeBits)) {
      const auto import = [&](int copy) {
        const VkImportMemoryFdInfoKHR info{.sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR,
                                           .pNext = is_dedicated ? &dedicated : nullptr,
                                           .handleType = type,
                                           .fd = copy};
        return try_to_allocate(needs.size, index, &info) == VK_SUCCESS;
      };
      if (common::give_copy_of(source.descriptor, import)) return bind_allocation(bias);
    }
    throw pipe::Error(pipe::Status::BadHandle,
                      "the descriptor is no memory that the GPU can use, or is too small");
  }

  VkBuffer buffer() const { return buffer_.get(); }

  // False if the host has something else at the address that it needs.
  bool show_to_host() {
    if (kind == MemoryKind::Mirrored) return reserve_pages();
    if (kind == MemoryKind::Placed && device_.vkMapMemory2 != nullptr) return map_in_place();
    if (kind == MemoryKind::Device && is_discrete(device_.adapter)) return true;
    void* view = nullptr;
    device_.check(device_.vkMapMemory(device_.handle, memory_.get(), 0, VK_WHOLE_SIZE, 0, &view),
                  "map memory");
    host = static_cast<std::byte*>(view) + offset_;
    return kind != MemoryKind::Placed || common::address_of(host) == address;
  }

  // The result is empty if there is no room. Giving it back needs no memory.
  Ranges::node_type take(uint64_t bytes) {
    const auto range = std::ranges::find_if(free, [&](auto each) { return each.second >= bytes; });
    if (range == free.end()) return {};
    if (range->second > bytes) free.emplace(range->first + bytes, range->second - bytes);
    range->second = bytes;
    return free.extract(range);
  }

  void give_back(Ranges::node_type taken) {
    if (reserved_ != nullptr) madvise(reserved_ + taken.key(), taken.mapped(), MADV_DONTNEED);
    const auto join_next = [&](Ranges::iterator range) {
      const auto next = std::next(range);
      if (next == free.end() || range->first + range->second != next->first) return;
      range->second += next->second;
      free.erase(next);
    };
    const auto range = free.insert(std::move(taken)).position;
    join_next(range);
    if (range != free.begin()) join_next(std::prev(range));
  }

  bool is_unused() const { return free.size() == 1 && free.begin()->second == size; }

  const MemoryKind kind;
  const uint64_t size;
  uint64_t address = 0;
  std::byte* host = nullptr;
  Ranges free = {{0, size}};
  uint32_t outside_family = VK_QUEUE_FAMILY_IGNORED;  // Has imported memory while we do not.

 private:
  VkMemoryRequirements create_buffer(uint64_t bytes, const void* extension) {
    const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .pNext = extension,
                                  .size = bytes,
                                  .usage = buffer_usage};
    buffer_ = {device_, device_.create(device_.vkCreateBuffer, info, "create a buffer"),
               device_.vkDestroyBuffer};
    VkMemoryRequirements needs{};
    device_.vkGetBufferMemoryRequirements(device_.handle, buffer_.get(), &needs);
    return needs;
  }

  VkResult try_to_allocate(uint64_t bytes, uint32_t type, const void* source) {
    const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                          .pNext = source,
                                          .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                    .pNext = &flags,
                                    .allocationSize = bytes,
                                    .memoryTypeIndex = type};
    VkDeviceMemory memory = VK_NULL_HANDLE;
    const VkResult result = device_.vkAllocateMemory(device_.handle, &info, nullptr, &memory);
    if (result == VK_SUCCESS) memory_ = {device_, memory, device_.vkFreeMemory};
    return result;
  }

  void bind(uint64_t bytes, const std::vector<uint32_t>& types, const void* source, uint64_t bias) {
    VkResult result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    for (size_t index = 0; index < types.size() && result != VK_SUCCESS; ++index)
      result = try_to_allocate(bytes, types[index], source);
    device_.check(result, "allocate memory");
    bind_allocation(bias);
  }

  void bind_allocation(uint64_t bias) {
    device_.check(device_.vkBindBufferMemory(device_.handle, buffer_.get(), memory_.get(), 0),
                  "bind memory");
    const VkBufferDeviceAddressInfo query{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                          .buffer = buffer_.get()};
    address = device_.vkGetBufferDeviceAddress(device_.handle, &query) - bias;
  }

  // They cost nothing until they are touched. Older kernels take the address only for a hint.
  std::byte* map_at_address(uint64_t bytes) const {
    void* wanted = reinterpret_cast<void*>(address);
    void* pages = mmap(wanted, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    if (pages != MAP_FAILED && pages != wanted) munmap(pages, bytes);
    return pages == wanted ? static_cast<std::byte*>(pages) : nullptr;
  }

  bool reserve_pages() { return (reserved_ = map_at_address(size)) != nullptr; }

  // The map takes the place of the pages, and goes with the memory.
  bool map_in_place() {
    VkMemoryRequirements needs{};
    device_.vkGetBufferMemoryRequirements(device_.handle, buffer_.get(), &needs);
    const PlacedMapInfo place{.pPlacedAddress =
                                  offset_ == 0 ? map_at_address(needs.size) : nullptr};
    if (place.pPlacedAddress == nullptr) return false;
    const MemoryMapInfo info{.pNext = &place, .memory = memory_.get()};
    void* view = nullptr;
    const VkResult result = device_.vkMapMemory2(device_.handle, &info, &view);
    if (result != VK_SUCCESS) munmap(place.pPlacedAddress, needs.size);
    device_.check(result, "map memory");
    host = static_cast<std::byte*>(view);
    return true;
  }

  Device& device_;
  Owned<VkDeviceMemory> memory_;
  Owned<VkBuffer> buffer_;
  uint64_t offset_ = 0;  // Of `address` in the allocation.
  std::byte* reserved_ = nullptr;
};

// A range of a shared block, or the whole of one of its own.
class Memory::Slice final : public common::Buffer {
 public:
  explicit Slice(Memory& memory) : memory_(memory) {}

  ~Slice() override {
    if (!range_ || memory_.device_.owner.is_inherited()) return;
    const std::lock_guard lock(memory_.mutex_);
    block_->give_back(std::move(range_));
    // One unused block stays, so that a buffer that comes and goes costs no allocation.
    Blocks& blocks = memory_.shared_[static_cast<size_t>(block_->kind)];
    if (block_->is_unused() && std::ranges::count_if(blocks, &Block::is_unused) > 1)
      own_.splice(own_.end(), blocks, std::ranges::find_if(blocks, &Block::is_unused));
  }

  uint64_t address() const override { return block_->address + offset(); }
  std::byte* host() const override {
    return block_->host != nullptr ? block_->host + offset() : nullptr;
  }

  const Block& block() const { return *block_; }

  void own(Blocks block) {
    own_ = std::move(block);
    block_ = &own_.front();
  }

  bool take_from(Block& block, uint64_t size) {
    block_ = &block;
    range_ = block.take(size);
    return !range_.empty();
  }

 private:
  uint64_t offset() const { return range_ ? range_.key() : 0; }

  Memory& memory_;
  Blocks own_;
  Block* block_ = nullptr;
  Block::Ranges::node_type range_;
};

Memory::Memory(Device& device) : device_(device) {
  Block probe(device, MemoryKind::Device, page_size());
  probe.allocate(0);
  bias_ = Target{.high_addresses = static_cast<int64_t>(probe.address) < 0}.address_bias();
}

Memory::~Memory() = default;

// The device picks the address. Where the host cannot have that, the block is held, together with
// ever more padding, so that the next one lies elsewhere.
Memory::Blocks Memory::make_block(MemoryKind kind, uint64_t size) {
  constexpr unsigned most_tries = 8;
  Blocks held;
  for (unsigned tries = 0; tries < most_tries; ++tries) {
    Blocks made;
    made.emplace_back(device_, kind, size).allocate(bias_);
    if (static_cast<int64_t>(made.front().address) < 0)
      fail("the GPU's driver gave an address in the wrong half");
    if (made.front().show_to_host()) return made;
    held.splice(held.end(), made);
    held.emplace_back(device_, kind, largest_shared << tries).allocate(bias_);
  }
  fail("found no address that is free on both the GPU and the host");
}

std::unique_ptr<common::Buffer> Memory::allocate(MemoryKind kind, uint64_t size) {
  size = util::align_up(size, page_size());
  auto slice = std::make_unique<Slice>(*this);
  if (size > largest_shared) {
    slice->own(make_block(kind, size));
    return slice;
  }
  const std::lock_guard lock(mutex_);
  Blocks& blocks = shared_[static_cast<size_t>(kind)];
  uint64_t total = 0;
  for (Block& block : blocks) {
    if (slice->take_from(block, size)) return slice;
    total += block.size;
  }
  blocks.splice(blocks.end(),
                make_block(kind, std::clamp(total + size, first_block_size, largest_block_size)));
  slice->take_from(blocks.back(), size);
  return slice;
}

std::unique_ptr<common::Buffer> Memory::import(std::byte* pages, uint64_t size) {
  auto slice = std::make_unique<Slice>(*this);
  Blocks made;
  made.emplace_back(device_, MemoryKind::Host, size).import(pages, bias_);
  slice->own(std::move(made));
  return slice;
}

std::unique_ptr<common::Buffer> Memory::import(const pipe::ExternalMemory& memory) {
  auto slice = std::make_unique<Slice>(*this);
  Blocks made;
  made.emplace_back(device_, MemoryKind::Device, memory.size).import(memory, bias_);
  slice->own(std::move(made));
  return slice;
}

VkBufferMemoryBarrier Memory::ownership_transfer(const common::Buffer& buffer,
                                                 bool acquires) const {
  constexpr VkAccessFlags any = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT;
  const Block& block = static_cast<const Slice&>(buffer).block();
  const uint32_t ours = device_.adapter.queue_family;
  return {.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
          .srcAccessMask = acquires ? 0 : any,
          .dstAccessMask = acquires ? any : 0,
          .srcQueueFamilyIndex = acquires ? block.outside_family : ours,
          .dstQueueFamilyIndex = acquires ? ours : block.outside_family,
          .buffer = block.buffer(),
          .size = VK_WHOLE_SIZE};
}

}  // namespace indium::vulkan
