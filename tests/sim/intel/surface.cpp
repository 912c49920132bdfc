#include "tests/sim/intel/surface.hpp"

#include "tests/sim/core/report.hpp"

namespace indium::sim::intel {
namespace {

constexpr unsigned local_index = 254, first_special_index = 240;

bool is_stateless(unsigned index) { return index == 253 || index == 255; }

const std::byte* surface_state(Environment& environment, uint32_t offset, unsigned size) {
  return environment.memory.at(environment.surface_state.address(offset, size), size, Access::read,
                               "surface state");
}

}  // namespace

Surface Surface::flat(Thread& thread, unsigned index) {
  if (!is_stateless(index)) fail("a message with 64-bit addresses has the surface index ", index);
  return {thread, Kind::flat};
}

Surface Surface::scratch(Thread& thread, uint32_t offset) {
  return {thread, Kind::scratch, offset, thread.environment->scratch_size};
}

Surface Surface::indexed(Thread& thread, unsigned index) {
  if (index == local_index) return {thread, Kind::local};
  if (is_stateless(index)) return {thread, Kind::general_state};
  if (index >= first_special_index) fail("unknown surface index ", index);

  Environment& environment = *thread.environment;
  const auto entry =
      load<uint32_t>(surface_state(environment, environment.binding_table + 4 * index, 4));
  if (entry % 64 != 0) fail("entry ", index, " of the binding table is not aligned to 64 bytes");
  const auto state = load<std::array<uint32_t, 16>>(surface_state(environment, entry, 64));
  constexpr unsigned buffer_type = 4, null_type = 7;
  if (state[0] >> 29 == null_type) return {thread, Kind::bound};
  if (state[0] >> 29 != buffer_type) fail("surface ", index, " is not a buffer");
  // The last byte's offset is spread over the width, the height and the depth.
  const uint64_t last = (state[2] & 0x7f) | (state[2] >> 16 & 0x3fff) << 7 | (state[3] >> 21) << 21;
  return {thread, Kind::bound, (state[8] | uint64_t{state[9]} << 32) & address_mask, last + 1};
}

std::byte* Surface::in_memory(uint64_t address, unsigned size, Access access) const {
  Environment& environment = *thread_.environment;
  if (environment.races)
    environment.races->note(address, size, access, environment.walker, thread_.id);
  if (access == Access::read)
    return environment.memory.at(address, size, access, "a kernel's read");
  environment.has_written = true;
  return environment.memory.at(address, size, access, "a kernel's write");
}

std::byte* Surface::at(uint64_t offset, unsigned size, unsigned alignment, Access access) const {
  // The hardware would drop the low bits without a word.
  if (offset & (alignment - 1))
    fail("the address ", hex(offset), " is not a multiple of ", alignment);
  switch (kind_) {
    case Kind::flat:
      if (offset != canonical(offset)) fail("the address ", hex(offset), " is not canonical");
      return in_memory(offset & address_mask, size, access);
    case Kind::local: {
      // IGC sets a high bit so that no local pointer is null, and the hardware does not look there.
      offset &= 0x0fffffff;
      std::vector<std::byte>& memory = thread_.group->local_memory;
      if (offset + size > memory.size())
        fail("offset ", offset, " is beyond the group's ", memory.size(), " bytes of local memory");
      return memory.data() + offset;
    }
    case Kind::scratch:
      if (offset + size > size_)
        fail("offset ", offset, " is beyond the thread's ", size_, " bytes of scratch space");
      [[fallthrough]];
    case Kind::general_state:
      return in_memory(thread_.environment->general_state.address(base_ + offset, size), size,
                       access);
    case Kind::bound: break;
  }
  return offset + size > size_ ? nullptr : in_memory(base_ + offset, size, access);
}

}  // namespace indium::sim::intel
