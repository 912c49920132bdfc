// The formats are those of LLVM's "User Guide for AMDGPU Backend".
#include "drivers/amdgpu/compiler/code_object.hpp"

#include <algorithm>
#include <cstring>

#include "util/elf_file.hpp"
#include "util/text.hpp"

namespace indium::amdgpu {
namespace {

using util::ElfError;

// A wave fetches up to three cache lines beyond its last instruction, and faults if they are
// absent.
constexpr uint64_t prefetch_padding = 512;

enum RelocationType : uint32_t {
  Absolute64 = 3,
  Relative64 = 5,
  RelativeLow = 10,
  RelativeHigh = 11
};

struct KernelDescriptor {
  uint32_t local_size;
  uint32_t private_size;
  uint32_t argument_size;
  uint32_t reserved;
  int64_t entry_offset;  // From the descriptor.
  uint32_t more_reserved[5];
  uint32_t resources3;
  uint32_t resources1;
  uint32_t resources2;
  uint16_t properties;
  uint16_t last_reserved[3];
};
static_assert(sizeof(KernelDescriptor) == 64);

enum Property : uint16_t {
  ScratchDescriptor = 1 << 0,
  Arguments = 1 << 3,
  ScratchAddress = 1 << 5,
  Wave32 = 1 << 10,
};

class Linker {
 public:
  Linker(util::ByteView object, const CodePatch& patch)
      : file_(object), symbols_(file_.symbols()), patch_(patch) {}

  KernelCode link(const std::string& kernel) && {
    for (const Elf64_Shdr& section : file_.sections()) starts_.push_back(place(section));
    for (const Elf64_Shdr& section : file_.sections()) {
      if (section.sh_type != SHT_RELA) continue;
      if (section.sh_info >= starts_.size()) throw ElfError("relocations name no section");
      const std::optional<uint64_t> start = starts_[section.sh_info];
      if (!start) continue;
      for (const Elf64_Rela& relocation : file_.relocations(section)) relocate(*start, relocation);
    }
    describe(kernel + ".kd");
    code_.image.resize(code_.image.size() + prefetch_padding);
    return std::move(code_);
  }

 private:
  std::optional<uint64_t> place(const Elf64_Shdr& section) {
    if ((section.sh_flags & SHF_ALLOC) == 0 || section.sh_type == SHT_NOTE) return std::nullopt;
    util::Bytes& image = code_.image;
    const uint64_t start =
        util::align_up(image.size(), std::max<uint64_t>(section.sh_addralign, 1));
    image.resize(start + section.sh_size);
    std::ranges::copy(file_.contents(section), image.data() + start);
    if ((section.sh_flags & SHF_EXECINSTR) != 0) patch_(std::span(image).subspan(start));
    return start;
  }

  uint64_t offset_of(const util::ElfFile::Symbol& symbol) const {
    const size_t section = symbol.entry.st_shndx;
    if (section >= starts_.size() || !starts_[section])
      throw ElfError(util::concat("the code refers to '", symbol.name, "', which it lacks"));
    return *starts_[section] + symbol.entry.st_value;
  }

  std::byte* bytes_at(uint64_t offset, uint64_t size) {
    if (offset > code_.image.size() || size > code_.image.size() - offset)
      throw ElfError("an offset lies outside the code object");
    return code_.image.data() + offset;
  }

  void relocate(uint64_t section_start, const Elf64_Rela& relocation) {
    const uint64_t place = section_start + relocation.r_offset;
    const size_t symbol = ELF64_R_SYM(relocation.r_info);
    if (symbol >= symbols_.size()) throw ElfError("a relocation's symbol is out of range");
    const uint64_t target = offset_of(symbols_[symbol]) + relocation.r_addend;
    const auto write = [&](uint64_t value, size_t size) {
      std::memcpy(bytes_at(place, size), &value, size);
    };
    switch (const uint32_t type = ELF64_R_TYPE(relocation.r_info)) {
      case Absolute64: code_.relocations.push_back(place); return write(target, 8);
      case Relative64: return write(target - place, 8);
      case RelativeLow: return write(target - place, 4);
      case RelativeHigh: return write((target - place) >> 32, 4);
      default: throw ElfError(util::concat("the code has a relocation of type ", type));
    }
  }

  void describe(std::string_view name) {
    const auto symbol = std::ranges::find(symbols_, name, &util::ElfFile::Symbol::name);
    if (symbol == symbols_.end()) throw ElfError("the code has no kernel descriptor");
    const uint64_t offset = offset_of(*symbol);
    KernelDescriptor kernel{};
    std::memcpy(&kernel, bytes_at(offset, sizeof kernel), sizeof kernel);
    // The others ask for an HSA queue, its packets or a stack of unknown size.
    constexpr uint16_t known = ScratchDescriptor | Arguments | ScratchAddress | Wave32;
    if ((kernel.properties & ~known) != 0 || kernel.local_size != 0)
      throw ElfError(util::concat("the kernel has unsupported properties ", kernel.properties,
                                  " or ", kernel.local_size, " bytes of LLVM's own local memory"));
    code_.entry = offset + kernel.entry_offset;
    if (code_.entry >= code_.image.size()) throw ElfError("the kernel starts outside its code");
    code_.resources = {kernel.resources1, kernel.resources2, kernel.resources3};
    code_.user_registers = {.scratch_descriptor = (kernel.properties & ScratchDescriptor) != 0,
                            .arguments = (kernel.properties & Arguments) != 0,
                            .scratch_address = (kernel.properties & ScratchAddress) != 0};
    code_.private_size = kernel.private_size;
  }

  util::ElfFile file_;
  std::vector<util::ElfFile::Symbol> symbols_;
  const CodePatch& patch_;
  std::vector<std::optional<uint64_t>> starts_;  // Of each section that is in the image.
  KernelCode code_;
};

}  // namespace

KernelCode link_code_object(util::ByteView object, const std::string& kernel,
                            const CodePatch& patch) {
  return Linker(object, patch).link(kernel);
}

}  // namespace indium::amdgpu
