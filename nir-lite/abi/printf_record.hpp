// What one call of printf leaves in the printf buffer: its size in bytes as 32 bits, then the
// format and the arguments as items. A size of 0 ends the records of a buffer that overflowed.
#pragma once

#include <cstdint>

namespace indium::abi {

enum class PrintfKind : uint8_t {
  Integer,  // Addresses too.
  Float,
  KnownString,  // A 32-bit index into ProgramInfo::printf_strings.
  String,       // Characters, without the final zero.
};

// Followed by `count` elements, and padding to `printf_alignment`.
struct PrintfItem {
  PrintfKind kind;
  uint8_t element_size;
  uint16_t count;
};

constexpr uint32_t printf_alignment = 4;

// The letters that end a conversion specification.
constexpr char printf_conversions[] = "diouxXfFeEgGaAcsp%";

}  // namespace indium::abi
