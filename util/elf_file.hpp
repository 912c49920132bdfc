// A bounds-checked view of a 64-bit little-endian ELF file.
#pragma once

#include <elf.h>

#include <stdexcept>
#include <string_view>
#include <vector>

#include "util/bytes.hpp"

namespace indium::util {

class ElfError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Every method throws ElfError rather than read outside the file, which must outlive the view.
class ElfFile {
 public:
  struct Symbol {
    std::string_view name;
    Elf64_Sym entry;
  };

  explicit ElfFile(ByteView bytes);

  const Elf64_Ehdr& header() const { return header_; }
  const std::vector<Elf64_Shdr>& sections() const { return sections_; }
  const Elf64_Shdr& section(size_t index) const;
  ByteView contents(const Elf64_Shdr& section) const;
  std::string_view name_of(const Elf64_Shdr& section) const;

  std::vector<Symbol> symbols() const;
  // Those of an SHT_REL section get an addend of 0.
  std::vector<Elf64_Rela> relocations(const Elf64_Shdr& section) const;

 private:
  ByteView slice(uint64_t offset, uint64_t size) const;
  std::string_view string(const Elf64_Shdr& table, uint64_t offset) const;

  ByteView bytes_;
  Elf64_Ehdr header_{};
  std::vector<Elf64_Shdr> sections_;
};

}  // namespace indium::util
