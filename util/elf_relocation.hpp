// The processor-specific part of linking position-independent code of the small code model.
#pragma once

#include "util/bytes.hpp"

namespace indium::util {

struct Relocation {
  uint32_t type = 0;
  int64_t addend = 0;
  uint64_t place = 0;   // The address of the bytes to patch.
  uint64_t symbol = 0;  // The symbol's address.
  uint64_t slot = 0;    // A nearby word that holds the symbol's address.
  uint64_t call = 0;    // Where a call goes: to the symbol, or to a nearby stub that jumps to it.
};

constexpr size_t stub_size = 16;

struct Architecture {
  uint16_t machine;  // As in the ELF header.
  // `bytes` runs from the place to the end of its section. Throws ElfError.
  void (*relocate)(const Relocation& relocation, std::span<std::byte> bytes);
  // Writes code, to run at `address`, that jumps to the address in the word at `slot`.
  void (*write_stub)(std::span<std::byte> stub, uint64_t address, uint64_t slot);
};

extern const Architecture x86_64_architecture;
extern const Architecture aarch64_architecture;

}  // namespace indium::util
