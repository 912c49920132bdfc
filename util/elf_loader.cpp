#include "util/elf_loader.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "util/elf_library.hpp"
#include "util/elf_relocation.hpp"
#include "util/file.hpp"
#include "util/text.hpp"

namespace indium::util {
namespace {

#if defined(__aarch64__)
constexpr const Architecture& host = aarch64_architecture;
#else
constexpr const Architecture& host = x86_64_architecture;
#endif

// The small code model reaches no further.
constexpr uint64_t max_image_size = uint64_t{1} << 31;

enum Segment : uint8_t { Code, Constants, Variables };

bool is_loaded(const Elf64_Shdr& section) { return (section.sh_flags & SHF_ALLOC) != 0; }

Segment segment_of(const Elf64_Shdr& section) {
  if ((section.sh_flags & SHF_EXECINSTR) != 0) return Code;
  return (section.sh_flags & SHF_WRITE) != 0 ? Variables : Constants;
}

uint64_t address_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

// Lays out an image, in which every symbol has an address slot and a stub, and then fills it.
// Where pages that were writable may not run, as under systemd's MemoryDenyWriteExecute, a file's
// pages take their place.
bool make_executable(std::span<std::byte> pages) {
  constexpr int protection = PROT_READ | PROT_EXEC;
  if (mprotect(pages.data(), pages.size(), protection) == 0) return true;
  const File file = File::adopt(memfd_create("indium-code", MFD_CLOEXEC));
  return file && file.write(pages) &&
         mmap(pages.data(), pages.size(), protection, MAP_PRIVATE | MAP_FIXED, file.descriptor(),
              0) != MAP_FAILED;
}

class Linker {
 public:
  explicit Linker(ByteView object) : file_(object), symbols_(file_.symbols()) {
    if (file_.header().e_type != ET_REL || file_.header().e_machine != host.machine)
      throw ElfError("not a relocatable object for this processor");
    section_offsets_.resize(file_.sections().size());
    stubs_offset_ = reserve(symbols_.size() * stub_size, stub_size);
    lay_out(Code);
    slots_offset_ = reserve(symbols_.size() * sizeof(uint64_t), sizeof(uint64_t));
    lay_out(Constants);
    lay_out(Variables);
  }

  ImageLayout layout() const { return {section_offsets_, segment_ends_[Code], size_}; }

  // Code is the same at any address, so an image may already have it.
  void link(std::byte* image, LoadedObject::Resolver resolve, bool has_code = false) {
    image_ = image;
    has_code_ = has_code;
    copy_sections();
    for (size_t index = 0; index < symbols_.size(); ++index) bind_symbol(index, resolve);
    for (const Elf64_Shdr& section : file_.sections())
      if (section.sh_type == SHT_RELA) relocate(section);
    protect();
  }

  std::vector<LoadedObject::Function> functions() const {
    std::vector<LoadedObject::Function> functions;
    for (const auto& [name, entry] : symbols_) {
      if (ELF64_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_shndx != SHN_UNDEF)
        functions.push_back({std::string(name), definition(entry), entry.st_size});
    }
    return functions;
  }

 private:
  uint64_t reserve(uint64_t size, uint64_t alignment) {
    if (alignment > page_size_) throw ElfError("a section needs more than page alignment");
    const uint64_t offset = align_up(size_, std::max<uint64_t>(alignment, 1));
    if (size > max_image_size || offset + size > max_image_size)
      throw ElfError("the object is too large");
    size_ = offset + size;
    return offset;
  }

  void lay_out(Segment segment) {
    for (size_t index = 0; index < section_offsets_.size(); ++index) {
      const Elf64_Shdr& section = file_.section(index);
      if (is_loaded(section) && segment_of(section) == segment)
        section_offsets_[index] = reserve(section.sh_size, section.sh_addralign);
    }
    segment_ends_[segment] = reserve(0, page_size_);
  }

  bool is_to_fill(const Elf64_Shdr& section) const {
    return is_loaded(section) && !(has_code_ && segment_of(section) == Code);
  }

  void copy_sections() {
    for (size_t index = 0; index < section_offsets_.size(); ++index) {
      if (is_to_fill(file_.section(index)))
        std::ranges::copy(file_.contents(file_.section(index)), image_ + section_offsets_[index]);
    }
  }

  // Null for a symbol outside the image, such as one of debug information.
  std::byte* definition(const Elf64_Sym& symbol) const {
    if (symbol.st_shndx == SHN_ABS) return nullptr;
    const Elf64_Shdr& section = file_.section(symbol.st_shndx);
    if (!is_loaded(section)) return nullptr;
    if (symbol.st_value > section.sh_size) throw ElfError("a symbol lies outside its section");
    return image_ + section_offsets_[symbol.st_shndx] + symbol.st_value;
  }

  std::byte* slot(size_t symbol) const {
    return image_ + slots_offset_ + symbol * sizeof(uint64_t);
  }
  std::byte* stub(size_t symbol) const { return image_ + stubs_offset_ + symbol * stub_size; }
  bool is_import(size_t symbol) const {
    return symbols_[symbol].entry.st_shndx == SHN_UNDEF && !symbols_[symbol].name.empty();
  }

  const void* find_import(std::string_view name, LoadedObject::Resolver resolve) const {
    return name == "_GLOBAL_OFFSET_TABLE_" ? slot(0) : resolve(std::string(name));
  }

  void bind_symbol(size_t index, LoadedObject::Resolver resolve) {
    const auto& [name, entry] = symbols_[index];
    const void* address = is_import(index) ? find_import(name, resolve) : definition(entry);
    std::memcpy(slot(index), &address, sizeof address);
    if (!is_import(index)) return;
    if (address == nullptr) throw ElfError(concat("undefined symbol ", name));
    if (has_code_) return;
    host.write_stub({stub(index), stub_size}, address_of(stub(index)), address_of(slot(index)));
  }

  void relocate(const Elf64_Shdr& table) {
    const Elf64_Shdr& section = file_.section(table.sh_info);
    if (!is_to_fill(section)) return;
    const std::span bytes(image_ + section_offsets_[table.sh_info], section.sh_size);
    for (const Elf64_Rela& entry : file_.relocations(table)) {
      const size_t symbol = ELF64_R_SYM(entry.r_info);
      if (symbol >= symbols_.size() || entry.r_offset > bytes.size())
        throw ElfError("a relocation's symbol or place is out of range");
      Relocation relocation{.type = static_cast<uint32_t>(ELF64_R_TYPE(entry.r_info)),
                            .addend = entry.r_addend,
                            .place = address_of(bytes.data() + entry.r_offset),
                            .slot = address_of(slot(symbol))};
      std::memcpy(&relocation.symbol, slot(symbol), sizeof relocation.symbol);
      relocation.call = is_import(symbol) ? address_of(stub(symbol)) : relocation.symbol;
      host.relocate(relocation, bytes.subspan(entry.r_offset));
    }
  }

  void protect() {
    char* code = reinterpret_cast<char*>(image_);
    char* constants = code + segment_ends_[Code];
    __builtin___clear_cache(code, constants);
    if (!make_executable({image_, segment_ends_[Code]}) ||
        mprotect(constants, segment_ends_[Constants] - segment_ends_[Code], PROT_READ) != 0)
      throw ElfError("the system refuses to make memory executable");
  }

  const uint64_t page_size_ = sysconf(_SC_PAGESIZE);
  ElfFile file_;
  std::vector<ElfFile::Symbol> symbols_;
  std::vector<uint64_t> section_offsets_;
  std::array<uint64_t, 3> segment_ends_{};
  uint64_t stubs_offset_ = 0;
  uint64_t slots_offset_ = 0;
  uint64_t size_ = 0;
  std::byte* image_ = nullptr;
  bool has_code_ = false;
};

}  // namespace

void LoadedObject::Unmap::operator()(std::byte* pages) const { munmap(pages, size); }

LoadedObject::LoadedObject(ByteView object, Resolver resolve) {
  Linker linker(object);
  const size_t size = linker.layout().size;
  if (size == 0) throw ElfError("the object is empty");
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  pages_ = {static_cast<std::byte*>(pages), Unmap{size}};
  linker.link(pages_.get(), resolve);
  functions_ = linker.functions();
}

// The library stays loaded, so that an address has one meaning throughout a profile. Its code is
// complete before that, since a debugger writes breakpoints into it at once.
LoadedObject::LoadedObject(ByteView object, Resolver resolve, const std::string& library)
    : LoadedObject(object, resolve) {
  Linker linker(object);
  const ImageLayout layout = linker.layout();
  const long page_size = sysconf(_SC_PAGESIZE);
  Bytes contents = make_library(object, layout, page_size);
  std::copy_n(pages_.get(), layout.size, contents.data() + page_size);
  pages_.reset();
  const File file = File::open(library, O_WRONLY | O_CREAT | O_EXCL);
  if (!file || !file.write(contents))
    throw ElfError(concat("cannot write ", library, ": ", last_error()));

  void* handle = dlopen(library.c_str(), RTLD_NOW);
  link_map* place = nullptr;
  if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, &place) != 0)
    throw ElfError(concat("cannot load ", library));
  linker.link(reinterpret_cast<std::byte*>(place->l_addr + page_size), resolve, true);
  functions_ = linker.functions();
}

void* LoadedObject::function(std::string_view name) const {
  const auto found = std::ranges::find(functions_, name, &Function::name);
  if (found == functions_.end() || found->address == nullptr)
    throw ElfError(concat("the object has no function ", name));
  return found->address;
}

}  // namespace indium::util
