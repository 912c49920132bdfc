#include "util/elf_relocation.hpp"

#include <cstring>

#include "util/elf_file.hpp"
#include "util/text.hpp"

namespace indium::util {
namespace {

using Place = std::span<std::byte>;

void check_room(Place place, size_t size) {
  if (place.size() < size) throw ElfError("a relocation lies outside its section");
}

template <typename Word>
void store(Place place, Word word) {
  check_room(place, sizeof word);
  std::memcpy(place.data(), &word, sizeof word);
}

// The low bits of a distance, which must hold all of it.
uint32_t signed_field(int64_t distance, int bits) {
  const int64_t limit = int64_t{1} << (bits - 1);
  if (distance < -limit || distance >= limit) throw ElfError("a relocation is out of reach");
  return static_cast<uint32_t>(distance & (2 * limit - 1));
}

int64_t distance_to(uint64_t target, const Relocation& relocation) {
  return static_cast<int64_t>(target + relocation.addend - relocation.place);
}

[[noreturn]] void reject(const Relocation& relocation) {
  throw ElfError(concat("unsupported relocation type ", relocation.type));
}

void relocate_x86_64(const Relocation& r, Place place) {
  switch (r.type) {
    case R_X86_64_NONE: return;
    case R_X86_64_64: return store(place, r.symbol + r.addend);
    case R_X86_64_PC64: return store(place, distance_to(r.symbol, r));
    case R_X86_64_PC32: return store(place, signed_field(distance_to(r.symbol, r), 32));
    case R_X86_64_PLT32: return store(place, signed_field(distance_to(r.call, r), 32));
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX: return store(place, signed_field(distance_to(r.slot, r), 32));
    default: reject(r);
  }
}

void write_x86_64_stub(Place stub, uint64_t address, uint64_t slot) {
  store(stub, uint16_t{0x25ff});  // jmp *slot(%rip)
  relocate_x86_64({.type = R_X86_64_PC32, .addend = -4, .place = address + 2, .symbol = slot},
                  stub.subspan(2));
}

// Replaces `bits` bits of an AArch64 instruction, from bit `first` up.
void patch(Place place, int first, int bits, uint32_t field) {
  uint32_t instruction = 0;
  check_room(place, sizeof instruction);
  std::memcpy(&instruction, place.data(), sizeof instruction);
  const uint32_t mask = ((1U << bits) - 1) << first;
  store(place, (instruction & ~mask) | ((field << first) & mask));
}

void patch_word_distance(Place place, int first, int bits, int64_t distance) {
  patch(place, first, bits, signed_field(distance >> 2, bits));
}

// ADR and ADRP keep their two lowest bits apart from the rest.
void patch_adr(Place place, int64_t distance) {
  const uint32_t field = signed_field(distance, 21);
  patch(place, 29, 2, field);
  patch(place, 5, 19, field >> 2);
}

void patch_page(Place place, uint64_t target, const Relocation& r) {
  patch_adr(place, static_cast<int64_t>(((target + r.addend) >> 12) - (r.place >> 12)));
}

// Loads and stores count the offset within a page in units of their own size.
void patch_page_offset(Place place, uint64_t target, const Relocation& r, uint32_t unit) {
  const uint32_t offset = (target + r.addend) & 0xfff;
  if (offset % unit != 0) throw ElfError("a relocation's target is misaligned");
  patch(place, 10, 12, offset / unit);
}

void relocate_aarch64(const Relocation& r, Place place) {
  switch (r.type) {
    case R_AARCH64_NONE: return;
    case R_AARCH64_ABS64: return store(place, r.symbol + r.addend);
    case R_AARCH64_PREL64: return store(place, distance_to(r.symbol, r));
    case R_AARCH64_PREL32: return store(place, signed_field(distance_to(r.symbol, r), 32));
    case R_AARCH64_CALL26:
    case R_AARCH64_JUMP26: return patch_word_distance(place, 0, 26, distance_to(r.call, r));
    case R_AARCH64_CONDBR19:
    case R_AARCH64_LD_PREL_LO19: return patch_word_distance(place, 5, 19, distance_to(r.symbol, r));
    case R_AARCH64_TSTBR14: return patch_word_distance(place, 5, 14, distance_to(r.symbol, r));
    case R_AARCH64_ADR_PREL_LO21: return patch_adr(place, distance_to(r.symbol, r));
    case R_AARCH64_ADR_PREL_PG_HI21: return patch_page(place, r.symbol, r);
    case R_AARCH64_ADD_ABS_LO12_NC:
    case R_AARCH64_LDST8_ABS_LO12_NC: return patch_page_offset(place, r.symbol, r, 1);
    case R_AARCH64_LDST16_ABS_LO12_NC: return patch_page_offset(place, r.symbol, r, 2);
    case R_AARCH64_LDST32_ABS_LO12_NC: return patch_page_offset(place, r.symbol, r, 4);
    case R_AARCH64_LDST64_ABS_LO12_NC: return patch_page_offset(place, r.symbol, r, 8);
    case R_AARCH64_LDST128_ABS_LO12_NC: return patch_page_offset(place, r.symbol, r, 16);
    case R_AARCH64_ADR_GOT_PAGE: return patch_page(place, r.slot, r);
    case R_AARCH64_LD64_GOT_LO12_NC: return patch_page_offset(place, r.slot, r, 8);
    default: reject(r);
  }
}

void write_aarch64_stub(Place stub, uint64_t address, uint64_t slot) {
  store(stub, uint32_t{0x90000010});             // adrp x16, slot
  store(stub.subspan(4), uint32_t{0xf9400210});  // ldr x16, [x16, :lo12:slot]
  store(stub.subspan(8), uint32_t{0xd61f0200});  // br x16
  patch_page(stub, slot, {.place = address});
  patch_page_offset(stub.subspan(4), slot, {}, 8);
}

}  // namespace

const Architecture x86_64_architecture{EM_X86_64, relocate_x86_64, write_x86_64_stub};
const Architecture aarch64_architecture{EM_AARCH64, relocate_aarch64, write_aarch64_stub};

}  // namespace indium::util
