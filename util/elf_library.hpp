// A shared library that presents linked code to debuggers and profilers, which read the symbols and
// lines of code only from a file that the process has loaded.
#pragma once

#include "util/elf_file.hpp"

namespace indium::util {

// Where the loader has put an object's sections.
struct ImageLayout {
  std::vector<uint64_t> section_offsets;  // Of those that are loaded.
  uint64_t code_size = 0;                 // The code comes first.
  uint64_t size = 0;
};

// The library has a page of headers, then room for the image, then the object's tables. Addresses
// equal offsets in the file. Throws ElfError.
Bytes make_library(ByteView object, const ImageLayout& layout, uint64_t page_size);

}  // namespace indium::util
