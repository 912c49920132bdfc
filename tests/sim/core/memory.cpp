#include "tests/sim/core/memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <utility>

#include "tests/sim/core/report.hpp"
#include "util/bytes.hpp"

namespace indium::sim {
namespace {

void check_pinnable(const UserPages& pages) {
  if (pages.size == 0 || (pages.address | pages.size) % page_size != 0)
    refuse(EINVAL, "user memory must be whole pages");
  const std::unique_ptr<FILE, int (*)(FILE*)> maps(fopen("/proc/self/maps", "re"), fclose);
  uint64_t next = pages.address, start = 0, end = 0, inode = 0;
  char access[5];
  while (maps && fscanf(maps.get(), "%" SCNx64 "-%" SCNx64 " %4s %*x %*s %" SCNu64 "%*[^\n]",
                        &start, &end, access, &inode) == 4) {
    if (end <= next) continue;
    if (start > next) break;
    if (pages.anonymous_only && inode != 0) refuse(EPERM, hex(next), " is not anonymous memory");
    if (access[0] != 'r' || (access[1] != 'w' && !pages.read_only))
      refuse(EFAULT, hex(next), " is protected");
    next = end;
    if (next - pages.address >= pages.size) return;
  }
  refuse(EFAULT, hex(next), " is not mapped");
}

}  // namespace

Buffer::Buffer(uint64_t size) : size_(util::align_up(size, page_size)), is_user_memory_(false) {
  if (size == 0) refuse(EINVAL, "a buffer cannot be empty");
  void* pages = mmap(nullptr, size_, PROT_READ | PROT_WRITE,
                     MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) refuse(ENOMEM, "no room for ", size, " bytes");
  data_ = static_cast<std::byte*>(pages);
}

Buffer::Buffer(const UserPages& pages)
    : data_(reinterpret_cast<std::byte*>(pages.address)), size_(pages.size), is_user_memory_(true) {
  check_pinnable(pages);
}

Buffer::Buffer(DmaBuf file) : is_user_memory_(false) {
  struct stat status {};
  if (fcntl(file.descriptor, F_GET_SEALS) < 0 || fstat(file.descriptor, &status) != 0)
    refuse(EINVAL, "the descriptor is no dma-buf");
  size_ = util::align_up(status.st_size, page_size);
  const bool is_writable = (fcntl(file.descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
  void* pages = mmap(nullptr, size_, PROT_READ | (is_writable ? PROT_WRITE : 0), MAP_SHARED,
                     file.descriptor, 0);
  if (pages == MAP_FAILED) refuse(EINVAL, "the dma-buf cannot be mapped");
  data_ = static_cast<std::byte*>(pages);
}

Buffer::~Buffer() {
  if (!is_user_memory_) munmap(data_, size_);
}

void Buffer::poison() {
  constexpr uint64_t limit = 256 << 10;
  const uint64_t length = std::min(size_, limit);
  for (std::byte* start : {data_, data_ + size_ - length})
    std::fill_n(reinterpret_cast<uint32_t*>(start), length / 4, poison_word);
}

bool Buffer::has_pages() const { return !is_user_memory_ || msync(data_, size_, MS_ASYNC) == 0; }

void* Buffer::map(void* address, uint64_t offset, uint64_t length, int protection,
                  int flags) const {
  if (is_user_memory_) refuse(EPERM, "user memory cannot be mapped again");
  if (offset > size_ || length > size_ - offset) refuse(EINVAL, "mapping past a buffer's end");
  if ((flags & MAP_SHARED) == 0) refuse(EINVAL, "a buffer's mapping must be shared");
  // Moving no bytes of a shared mapping duplicates it.
  const int placement = MREMAP_MAYMOVE | ((flags & MAP_FIXED) != 0 ? MREMAP_FIXED : 0);
  void* view = mremap(data_ + offset, 0, length, placement, address);
  if (view == MAP_FAILED) refuse(errno, "no room for a mapping");
  mprotect(view, length, protection);
  return view;
}

void AddressSpace::map(Mapping mapping) {
  if (mapping.size == 0 || (mapping.address | mapping.size | mapping.offset) % page_size != 0)
    refuse(EINVAL, "the mapping at ", hex(mapping.address), " is not whole pages");
  const uint64_t available = mapping.buffer->size();
  if (mapping.offset > available || mapping.size > available - mapping.offset)
    refuse(EINVAL, "the mapping at ", hex(mapping.address), " is larger than its buffer");
  if (const Mapping* other = find(mapping.address, mapping.size))
    refuse(EINVAL, hex(mapping.address), " overlaps the mapping at ", hex(other->address));
  const uint64_t end = mapping.end();
  by_end_.emplace(end, std::move(mapping));
}

void AddressSpace::unmap(uint64_t address, uint64_t size) {
  const uint64_t end = address + size;
  while (const Mapping* found = find(address, size)) {
    const Mapping old = *found;
    by_end_.erase(old.end());
    if (old.address < address)
      map({old.address, address - old.address, old.buffer, old.offset, old.flags});
    if (old.end() > end)
      map({end, old.end() - end, old.buffer, old.offset + (end - old.address), old.flags});
  }
}

void AddressSpace::unmap(const Buffer& buffer) {
  std::erase_if(by_end_, [&](const auto& entry) { return entry.second.buffer.get() == &buffer; });
}

const Mapping* AddressSpace::find(uint64_t address) const { return find(address, 1); }

const Mapping* AddressSpace::find(uint64_t address, uint64_t size) const {
  const auto next = by_end_.upper_bound(address);
  return next != by_end_.end() && next->second.address < address + size ? &next->second : nullptr;
}

}  // namespace indium::sim
