#include "util/elf_library.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace indium::util {
namespace {

// All that the dynamic loader looks at. The library has no imports, exports or relocations.
struct FirstPage {
  Elf64_Ehdr header;
  Elf64_Phdr segments[5];
  Elf64_Dyn dynamic[5];
  Elf64_Sym no_symbol;
};

FirstPage first_page(const Elf64_Ehdr& original, const ImageLayout& layout, uint64_t page_size) {
  const auto segment = [&](uint32_t type, uint32_t flags, uint64_t start, uint64_t size) {
    return Elf64_Phdr{type,  flags, start, start,
                      start, size,  size,  type == PT_LOAD ? page_size : 8};
  };
  constexpr uint64_t nothing = offsetof(FirstPage, no_symbol);
  FirstPage page{
      .header = original,
      .segments = {segment(PT_LOAD, PF_R | PF_W, 0, page_size),
                   segment(PT_LOAD, PF_R | PF_X, page_size, layout.code_size),
                   segment(PT_LOAD, PF_R | PF_W, page_size + layout.code_size,
                           layout.size - layout.code_size),
                   segment(PT_DYNAMIC, PF_R | PF_W, offsetof(FirstPage, dynamic),
                           sizeof page.dynamic),
                   segment(PT_GNU_STACK, PF_R | PF_W, 0, 0)},
      .dynamic = {{DT_SYMTAB, {nothing}},
                  {DT_SYMENT, {sizeof(Elf64_Sym)}},
                  {DT_STRTAB, {nothing}},
                  {DT_STRSZ, {1}}},
  };
  page.header.e_type = ET_DYN;
  page.header.e_phoff = offsetof(FirstPage, segments);
  page.header.e_phentsize = sizeof(Elf64_Phdr);
  page.header.e_phnum = std::size(page.segments);
  return page;
}

class LibraryWriter {
 public:
  LibraryWriter(ByteView object, const ImageLayout& layout, uint64_t page_size)
      : file_(object), layout_(layout), image_(page_size), copy_(page_size + layout.size) {
    bytes_.resize(copy_ + object.size());
    std::ranges::copy(object, bytes_.data() + copy_);
  }

  Bytes write() {
    FirstPage page = first_page(file_.header(), layout_, image_);
    page.header.e_shoff += copy_;
    put(0, page);
    for (size_t index = 0; index < file_.sections().size(); ++index)
      put(page.header.e_shoff + index * sizeof(Elf64_Shdr), place_section(index));
    return std::move(bytes_);
  }

 private:
  template <typename T>
  void put(uint64_t offset, const T& value) {
    if (offset > bytes_.size() || sizeof value > bytes_.size() - offset)
      throw ElfError("a table lies outside the object");
    std::memcpy(&bytes_[offset], &value, sizeof value);
  }

  bool is_loaded(size_t section) const {
    return section < SHN_LORESERVE && (file_.section(section).sh_flags & SHF_ALLOC) != 0;
  }

  uint64_t address_of(const Elf64_Sym& symbol) const {
    if (!is_loaded(symbol.st_shndx)) return symbol.st_value;
    return image_ + layout_.section_offsets[symbol.st_shndx] + symbol.st_value;
  }

  Elf64_Shdr place_section(size_t index) {
    Elf64_Shdr section = file_.section(index);
    if (section.sh_type == SHT_SYMTAB) place_symbols(section);
    if (section.sh_type == SHT_RELA && !is_loaded(section.sh_info)) relocate(section);
    if (section.sh_type == SHT_RELA || section.sh_type == SHT_NULL) return {};
    if (is_loaded(index))
      section.sh_addr = section.sh_offset = image_ + layout_.section_offsets[index];
    else
      section.sh_offset += copy_;
    return section;
  }

  void place_symbols(const Elf64_Shdr& table) {
    for (size_t index = 0; index < symbols_.size(); ++index) {
      Elf64_Sym symbol = symbols_[index].entry;
      symbol.st_value = address_of(symbol);
      put(copy_ + table.sh_offset + index * sizeof symbol, symbol);
    }
  }

  // Debug information refers only to addresses, in 64 bits, and to its own offsets, in 32.
  void relocate(const Elf64_Shdr& table) {
    const uint64_t start = copy_ + file_.section(table.sh_info).sh_offset;
    for (const Elf64_Rela& entry : file_.relocations(table)) {
      const size_t symbol = ELF64_R_SYM(entry.r_info);
      if (symbol >= symbols_.size()) throw ElfError("a relocation's symbol is out of range");
      const uint64_t value = address_of(symbols_[symbol].entry) + entry.r_addend;
      const uint32_t type = ELF64_R_TYPE(entry.r_info);
      if (type == R_X86_64_64 || type == R_AARCH64_ABS64)
        put(start + entry.r_offset, value);
      else
        put(start + entry.r_offset, static_cast<uint32_t>(value));
    }
  }

  const ElfFile file_;
  const std::vector<ElfFile::Symbol> symbols_ = file_.symbols();
  const ImageLayout& layout_;
  const uint64_t image_;  // Its offset in the library, as is the next.
  const uint64_t copy_;   // Of the whole object.
  Bytes bytes_;
};

}  // namespace

Bytes make_library(ByteView object, const ImageLayout& layout, uint64_t page_size) {
  return LibraryWriter(object, layout, page_size).write();
}

}  // namespace indium::util
