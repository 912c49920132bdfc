#include "tests/sim/amdgpu/memory.hpp"

#include <amdgpu_drm.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "tests/sim/amdgpu/chip.hpp"
#include "tests/sim/core/report.hpp"

namespace indium::sim::amdgpu {
namespace {

constexpr const char* cache_names[] = {"vector", "scalar", "instruction"};

std::string shown(uint64_t address) { return hex(sign_extended(address)); }

GpuBuffer& buffer_of(const Mapping& mapping) { return static_cast<GpuBuffer&>(*mapping.buffer); }

bool is_resident(const GpuBuffer& buffer) {
  return buffer.is_listed || (buffer.flags & AMDGPU_GEM_CREATE_VM_ALWAYS_VALID) != 0;
}

// Calls visit(history, bytes as a mask, offset into the range) for each word of a range.
template <typename Visit>
void for_each_word(const Mapping& mapping, uint64_t address, uint64_t size, const Visit& visit) {
  const uint64_t start = mapping.offset + (address - mapping.address);
  WordHistory* word = buffer_of(mapping).history() + start / 4;
  for (uint64_t done = 0; done < size; ++word) {
    const uint64_t skipped = (start + done) % 4, length = std::min(4 - skipped, size - done);
    visit(*word, ((1U << length) - 1) << skipped, done);
    done += length;
  }
}

}  // namespace

WordHistory* GpuBuffer::history() {
  if (!history_) history_ = std::make_unique<Buffer>(size() / 4 * sizeof(WordHistory));
  return reinterpret_cast<WordHistory*>(history_->data());
}

void Caches::begin_submission(uint32_t finished_step) {
  wait_for(finished_step);
  since_submission_ = {};
}

void Caches::begin_dispatch(uint64_t program) {
  for (const auto& [done, name] : {std::pair{since_submission_.instruction, "instruction"},
                                   {since_submission_.scalar, "scalar"},
                                   {since_submission_.vector, "vector"},
                                   {since_submission_.level2, "L2"}})
    if (!done) fail("the ", name, " cache has not been invalidated since the submission began");
  ++step_;
  if (std::exchange(program_, program) != program) program_since_ = step_;
}

void Caches::wait_for(uint32_t step) { finished_ = std::max(finished_, step); }

void Caches::invalidate(Invalidation which) {
  const Level1 fresh{.finished = finished_, .issued = step_};
  if (which.vector) level1_[static_cast<int>(Path::Vector)] = fresh;
  if (which.scalar) level1_[static_cast<int>(Path::Scalar)] = fresh;
  if (which.instruction) level1_[static_cast<int>(Path::Instruction)] = fresh;
  since_submission_.vector |= which.vector;
  since_submission_.scalar |= which.scalar;
  since_submission_.instruction |= which.instruction;
  since_submission_.level2 |= which.level2;
}

void Caches::note_scratch(uint64_t ring, uint64_t wave_size) {
  if (scratch_step_ > finished_ && ring == scratch_ring_ && wave_size != scratch_wave_size_)
    fail("WAVESIZE changed while a dispatch may still be using the scratch buffer");
  scratch_ring_ = ring;
  scratch_wave_size_ = wave_size;
  scratch_step_ = step_;
}

// One launch may be cut into several dispatches, which then share atomic variables.
bool Caches::races(Use earlier, Path path, uint32_t bytes) const {
  if (earlier.step <= finished_ || (earlier.bytes & bytes) == 0 || earlier.by_packet) return false;
  if (path == Path::Packet) return true;
  // Its parts may have different programs, but those agree on which accesses are atomic.
  const bool is_coherent = path == Path::Coherent;
  const bool shared = earlier.step >= program_since_ ? earlier.coherent || is_coherent
                                                     : earlier.coherent && is_coherent;
  return earlier.step != step_ && !shared;
}

void Caches::record(Use& use, Path path, uint32_t bytes) const {
  use = {.step = step_,
         .bytes = bytes | (use.step > finished_ ? use.bytes : 0U),
         .coherent = path == Path::Coherent,
         .by_packet = path == Path::Packet};
}

void Caches::note_read(Path path, uint64_t address, WordHistory& word, uint32_t bytes) const {
  const Use write = word.write;
  if (races(write, path, bytes))
    fail(shown(address), " is read while the dispatch that writes it may still be running");
  if (path <= Path::Instruction && (write.bytes & bytes) != 0) {
    const Level1& cache = level1_[static_cast<int>(path)];
    if (write.by_packet ? write.step > cache.issued
                        : write.step > cache.finished && write.step <= finished_)
      fail(shown(address), " may be stale in the ", cache_names[static_cast<int>(path)], " cache");
  }
  if (path != Path::Packet) record(word.read, path, bytes);
}

void Caches::note_write(Path path, uint64_t address, WordHistory& word, uint32_t bytes,
                        bool changes) const {
  if (changes && (races(word.write, path, bytes) || races(word.read, path, bytes)))
    fail(shown(address), " is written while a dispatch that uses it may still be running");
  record(word.write, path, bytes);
}

Memory::Memory(const AddressSpace& addresses, std::span<const std::shared_ptr<GpuBuffer>> listed,
               Caches& caches)
    : caches(caches), addresses_(addresses), listed_(listed) {
  for (const auto& buffer : listed)
    if (!buffer->has_pages()) fail("user memory was freed before its submission ran");
  for (const auto& buffer : listed) buffer->is_listed = true;
}

Memory::~Memory() {
  for (const auto& buffer : listed_) buffer->is_listed = false;
}

const Mapping& Memory::mapping_at(const char* purpose, uint64_t address, uint32_t permission) {
  if (recent_ == nullptr || address - recent_->address >= recent_->size) {
    const Mapping* found = addresses_.find(address);
    if (found == nullptr) fail(purpose, " at ", shown(address), ", which is not mapped");
    if (!is_resident(buffer_of(*found)))
      fail(purpose, " at ", shown(address), ", whose buffer the submission does not list");
    recent_ = found;
  }
  if ((recent_->flags & permission) != permission)
    fail(purpose, " at ", shown(address), ", whose mapping does not permit it");
  return *recent_;
}

void Memory::read(Path path, uint64_t address, void* to, uint64_t size) {
  const bool is_code = path == Path::Instruction;
  const Mapping& mapping =
      mapping_at(is_code ? "an instruction fetch" : "a read", address,
                 AMDGPU_VM_PAGE_READABLE | (is_code ? AMDGPU_VM_PAGE_EXECUTABLE : 0));
  const uint64_t here = std::min(size, mapping.end() - address);
  for_each_word(mapping, address, here, [&](WordHistory& word, uint32_t bytes, uint64_t at) {
    caches.note_read(path, address + at, word, bytes);
  });
  memcpy(to, mapping.host(address), here);
  if (here < size) read(path, address + here, static_cast<std::byte*>(to) + here, size - here);
}

void Memory::write(Path path, uint64_t address, const void* from, uint64_t size) {
  const Mapping& mapping = mapping_at("a write", address, AMDGPU_VM_PAGE_WRITEABLE);
  const uint64_t here = std::min(size, mapping.end() - address);
  std::byte* target = mapping.host(address);
  const auto* source = static_cast<const std::byte*>(from);
  const bool changes = memcmp(target, source, here) != 0;
  for_each_word(mapping, address, here, [&](WordHistory& word, uint32_t bytes, uint64_t at) {
    caches.note_write(path, address + at, word, bytes, changes);
  });
  memcpy(target, source, here);
  if (here < size) write(path, address + here, source + here, size - here);
}

bool Memory::can_reach(uint64_t address) const {
  const Mapping* mapping = addresses_.find(address);
  return mapping != nullptr && is_resident(buffer_of(*mapping));
}

void Memory::require(const char* purpose, uint64_t address, uint64_t size) {
  for (uint64_t next = address; next < address + size;) next = mapping_at(purpose, next, 0).end();
}

std::byte* Memory::untracked(const char* purpose, uint64_t address, uint64_t size) {
  const Mapping& mapping =
      mapping_at(purpose, address, AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_WRITEABLE);
  if (size > mapping.end() - address)
    fail(purpose, " at ", shown(address), " needs ", size, " bytes, but its buffer has ",
         mapping.end() - address);
  return mapping.host(address);
}

}  // namespace indium::sim::amdgpu
