#include "util/elf_file.hpp"

#include <algorithm>
#include <cstring>

namespace indium::util {
namespace {

constexpr uint64_t most_bytes = uint64_t{1} << 40;

// A copy, since the file's bytes need not be aligned.
template <typename Entry>
std::vector<Entry> read_table(ByteView bytes) {
  std::vector<Entry> entries(bytes.size() / sizeof(Entry));
  if (!entries.empty()) std::memcpy(entries.data(), bytes.data(), entries.size() * sizeof(Entry));
  return entries;
}

}  // namespace

ElfFile::ElfFile(ByteView bytes) : bytes_(bytes) {
  std::memcpy(&header_, slice(0, sizeof header_).data(), sizeof header_);
  if (std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0 ||
      header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_ident[EI_DATA] != ELFDATA2LSB ||
      header_.e_shentsize != sizeof(Elf64_Shdr))
    throw ElfError("not a 64-bit little-endian ELF file");
  sections_ = read_table<Elf64_Shdr>(slice(header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr)));
  // Those who load the sections can then add up sizes and alignments without fear.
  uint64_t total = 0;
  for (const Elf64_Shdr& section : sections_) {
    total += std::min(section.sh_size, most_bytes) + std::min(section.sh_addralign, most_bytes);
    if (total >= most_bytes) throw ElfError("the ELF file's sections are too large");
  }
}

const Elf64_Shdr& ElfFile::section(size_t index) const {
  if (index >= sections_.size()) throw ElfError("a section index is out of range");
  return sections_[index];
}

ByteView ElfFile::contents(const Elf64_Shdr& section) const {
  return section.sh_type == SHT_NOBITS ? ByteView() : slice(section.sh_offset, section.sh_size);
}

std::string_view ElfFile::name_of(const Elf64_Shdr& named) const {
  return string(section(header_.e_shstrndx), named.sh_name);
}

std::vector<ElfFile::Symbol> ElfFile::symbols() const {
  const auto table = std::ranges::find(sections_, uint32_t{SHT_SYMTAB}, &Elf64_Shdr::sh_type);
  if (table == sections_.end()) return {};
  std::vector<Symbol> symbols;
  for (const Elf64_Sym& entry : read_table<Elf64_Sym>(contents(*table)))
    symbols.push_back({string(section(table->sh_link), entry.st_name), entry});
  return symbols;
}

std::vector<Elf64_Rela> ElfFile::relocations(const Elf64_Shdr& section) const {
  if (section.sh_type != SHT_REL) return read_table<Elf64_Rela>(contents(section));
  std::vector<Elf64_Rela> entries;
  for (const Elf64_Rel& entry : read_table<Elf64_Rel>(contents(section)))
    entries.push_back({entry.r_offset, entry.r_info, 0});
  return entries;
}

ByteView ElfFile::slice(uint64_t offset, uint64_t size) const {
  if (offset > bytes_.size() || size > bytes_.size() - offset)
    throw ElfError("the ELF file ends early");
  return bytes_.subspan(offset, size);
}

std::string_view ElfFile::string(const Elf64_Shdr& table, uint64_t offset) const {
  const ByteView bytes = contents(table);
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const size_t end = text.find('\0', offset);
  if (end == std::string_view::npos) throw ElfError("a name lies outside its string table");
  return text.substr(offset, end - offset);
}

}  // namespace indium::util
