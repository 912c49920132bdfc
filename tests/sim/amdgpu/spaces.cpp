#include "tests/sim/amdgpu/spaces.hpp"

#include <algorithm>
#include <cstring>

namespace indium::sim::amdgpu {
namespace {

using Space = Location::Space;

// The hardware would drop such an access without a word.
std::byte* lds_bytes(const Wave& wave, uint64_t address, unsigned size) {
  if (address + size > wave.lds.size())
    fail("an LDS access at ", address, ", but LDS_SIZE gives ", wave.lds.size(), " bytes");
  return &wave.lds[address];
}

void claim_scratch(Wave& wave, uint64_t slot) {
  Scratch& scratch = wave.scratch;
  if (scratch.size == 0) fail("a scratch access without SCRATCH_EN or WAVESIZE");
  if (scratch.data != nullptr) fail("FLAT_SCRATCH and the scratch descriptor disagree");
  const uint64_t ring = slot - scratch.offset;
  scratch.address = slot;
  scratch.data =
      wave.memory->untracked("the scratch ring", ring, scratch.ring_size) + scratch.offset;
  wave.memory->caches.note_scratch(ring, scratch.size);
  std::fill_n(reinterpret_cast<uint32_t*>(scratch.data), scratch.size / 4, poison_word);
}

// The lanes' words alternate in a slot. Calls visit(bytes, offset into the access, length).
template <typename Visit>
void for_each_scratch_word(Wave& wave, const Location& at, unsigned size, const Visit& visit) {
  if (wave.scratch.data == nullptr || wave.scratch.address != at.slot) claim_scratch(wave, at.slot);
  for (unsigned done = 0; done < size;) {
    const uint64_t offset = at.address + done,
                   length = std::min<uint64_t>(4 - offset % 4, size - done);
    const uint64_t place = at.start + offset / 4 * 4 * wave.lanes + offset % 4;
    if (place + length > wave.scratch.size)
      fail("a scratch access at ", place, ", but WAVESIZE gives ", wave.scratch.size, " bytes");
    visit(wave.scratch.data + place, done, length);
    done += length;
  }
}

}  // namespace

Location global_location(uint64_t address) { return {Space::Global, checked_address(address)}; }

Location scratch_location(const Wave& wave, unsigned lane, uint64_t offset) {
  if (wave.scratch.size == 0) fail("a scratch access without SCRATCH_EN or WAVESIZE");
  // The hardware adds the registers as unsigned numbers, so the sum does not wrap.
  if (offset > UINT32_MAX) fail("a scratch access from a negative base");
  return {Space::Scratch, offset, checked_address(wave.scalar_pair(flat_scratch_register)),
          lane * uint64_t{4}};
}

// The base alone chooses the aperture.
Location flat_location(const Wave& wave, unsigned lane, uint64_t base, int64_t offset) {
  const uint64_t address = base + offset;
  if (base >> 48 != address >> 48) fail("a flat access whose offset crosses an aperture's edge");
  if (base >> 32 == shared_aperture >> 32) return {Space::Lds, address - shared_aperture};
  if (base >> 32 == private_aperture >> 32)
    return scratch_location(wave, lane, address - private_aperture);
  return global_location(address);
}

BufferDescriptor::BufferDescriptor(const Wave& wave, const Operand& registers)
    : base_(wave.scalar_pair(registers.index) & address_mask),
      word1_(wave.sgprs[registers.index + 1]),
      stride_(field(word1_, 16, 14)),
      records_(wave.sgprs[registers.index + 2]),
      word3_(wave.sgprs[registers.index + 3]) {}

// RADV describes a shader's constants by a whole program counter, whose upper bits are ones.
bool BufferDescriptor::is_swizzled() const {
  const bool is_address = field(word1_, 16, 16) == 0xffff && !field(word3_, 23);
  return field(word1_, 30, 2) != 0 && !is_address;
}

void BufferDescriptor::check_for_vector_access(unsigned lanes) const {
  const unsigned generation = chip().generation;
  const auto require = [&](bool holds, const char* what) {
    if (!holds) fail("the buffer descriptor with ", hex(word1_), " and ", hex(word3_), " ", what);
  };
  const bool adds_lane = field(word3_, 23);
  const uint32_t format = generation == 9 ? field(word3_, 15, 4) : field(word3_, 12, 6);
  require(field(word3_, 30, 2) == 0, "has another type");
  require(generation != 10 || field(word3_, 24), "lacks RESOURCE_LEVEL");
  // With ADD_TID_ENABLE, gfx9 takes the format for the top of the stride.
  require((format == 0) == (generation == 9 && adds_lane), "has the wrong format");
  if (!adds_lane && !is_swizzled()) return;
  require(adds_lane && field(word1_, 30, 2) == (generation == 11 ? 1 : 2) && stride_ == 0,
          "is neither plain nor one for scratch");
  require(8U << field(word3_, 21, 2) == lanes, "has an INDEX_STRIDE other than the wave size");
  require(generation == 9 || field(word3_, 28, 2) >= 2, "checks scratch against its stride");
}

Location BufferDescriptor::locate(unsigned lane, uint32_t index, uint32_t offset,
                                  uint32_t scalar_offset, unsigned size) const {
  // OOB_SELECT, whose 0 checks both index and offset. gfx9 goes by the stride.
  constexpr uint32_t index_only = 1, not_empty = 2, raw = 3;
  if (is_swizzled()) {
    if (records_ == 0) fail("the scratch descriptor has no records");
    return {Space::Scratch, offset, base_, scalar_offset + lane * uint64_t{4}};
  }
  const uint32_t rule = chip().generation > 9 ? field(word3_, 28, 2)
                        : stride_ == 0        ? raw
                                              : index_only;
  const uint64_t end = uint64_t{offset} + size;
  const bool inside = rule == raw ? end + scalar_offset <= records_
                      : rule == not_empty
                          ? records_ != 0
                          : index < records_ && (rule == index_only || end <= stride_);
  if (!inside) return {Space::Nowhere, 0};
  return {Space::Global, base_ + scalar_offset + uint64_t{index} * stride_ + offset};
}

Location BufferDescriptor::locate_scalar(uint64_t offset) const {
  const bool inside = offset < uint64_t{records_} * std::max(stride_, 1U);
  return {inside ? Space::Global : Space::Nowhere, base_ + offset};
}

void load(Wave& wave, const Location& from, Path path, void* to, unsigned size) {
  auto* bytes = static_cast<std::byte*>(to);
  switch (from.space) {
    case Space::Global: return wave.memory->read(path, from.address, to, size);
    case Space::Lds: memcpy(to, lds_bytes(wave, from.address, size), size); break;
    case Space::Nowhere: memset(to, 0, size); break;
    case Space::Scratch:
      for_each_scratch_word(wave, from, size,
                            [&](const std::byte* word, unsigned at, size_t length) {
                              memcpy(bytes + at, word, length);
                            });
  }
}

void store(Wave& wave, const Location& to, Path path, const void* from, unsigned size) {
  const auto* bytes = static_cast<const std::byte*>(from);
  switch (to.space) {
    case Space::Global: return wave.memory->write(path, to.address, from, size);
    case Space::Lds: memcpy(lds_bytes(wave, to.address, size), from, size); break;
    case Space::Nowhere: break;
    case Space::Scratch:
      for_each_scratch_word(wave, to, size, [&](std::byte* word, unsigned at, size_t length) {
        memcpy(word, bytes + at, length);
      });
  }
}

}  // namespace indium::sim::amdgpu
