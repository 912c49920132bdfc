#include "drivers/intel/compiler/zebin.hpp"

#include <cstring>

#include "util/elf_file.hpp"
#include "util/file.hpp"
#include "util/text.hpp"

namespace indium::intel {
namespace {

// The GPU fetches instructions well ahead, and IGC's code may load whole lines of constants.
constexpr uint64_t padding = 512;

// Returns where the bytes are, among zeros that make them `size` long.
uint64_t append(util::Bytes& image, util::ByteView bytes, uint64_t size) {
  const uint64_t start = image.size();
  image.insert(image.end(), bytes.begin(), bytes.end());
  image.resize(util::align_up(start + size + padding, abi::max_alignment));
  return start;
}

class Linker {
 public:
  Linker(util::ByteView zebin, KernelCode& code) : elf_(zebin), code_(code) {}

  std::string_view description() const {
    return util::text_of(elf_.contents(elf_.section(index_of(".ze_info"))));
  }

  // The kernel comes first. The data is the tables of IGC's math library.
  void link(std::string_view kernel) {
    place(index_of(util::concat(".text.", kernel)));
    for (size_t index = 0; index < elf_.sections().size(); ++index) {
      const std::string_view name = elf_.name_of(elf_.section(index));
      if (name.starts_with(".data.") || name.starts_with(".bss.")) place(index);
      if (name == ".data.const") code_.igc_constants = starts_[index];
      if (name == ".data.global") code_.igc_variables = starts_[index];
    }
    for (const Elf64_Shdr& section : elf_.sections())
      if ((section.sh_type == SHT_REL || section.sh_type == SHT_RELA) &&
          starts_.contains(section.sh_info))
        for (const Elf64_Rela& relocation : elf_.relocations(section))
          add(relocation, section.sh_info);
  }

 private:
  size_t index_of(std::string_view name) const {
    for (size_t index = 0; index < elf_.sections().size(); ++index)
      if (elf_.name_of(elf_.section(index)) == name) return index;
    throw nir::Error(util::concat("IGC's output lacks the section ", name));
  }

  void place(size_t index) {
    const Elf64_Shdr& section = elf_.section(index);
    starts_[index] = append(code_.image, elf_.contents(section), section.sh_size);
  }

  void add(const Elf64_Rela& relocation, size_t section) {
    constexpr Relocation::Part parts[] = {Relocation::Part::Whole, Relocation::Part::Low,
                                          Relocation::Part::High};
    const uint64_t kind = ELF64_R_TYPE(relocation.r_info) - 1;
    const size_t index = ELF64_R_SYM(relocation.r_info);
    if (index >= symbols_.size()) throw util::ElfError("a relocation's symbol is out of range");
    const auto& [name, symbol] = symbols_[index];
    if (kind >= std::size(parts) || !starts_.contains(symbol.st_shndx) ||
        relocation.r_offset >= elf_.section(section).sh_size)
      throw nir::Error(util::concat("cannot resolve '", name, "' in IGC's output"));
    code_.relocations.push_back({starts_[section] + relocation.r_offset,
                                 starts_[symbol.st_shndx] + symbol.st_value + relocation.r_addend,
                                 parts[kind]});
  }

  const util::ElfFile elf_;
  const std::vector<util::ElfFile::Symbol> symbols_ = elf_.symbols();
  KernelCode& code_;
  std::map<size_t, uint64_t> starts_;  // In the image, by section.
};

void add_constants(const abi::ProgramGlobals& constants, KernelCode& code) {
  if (constants.size == 0) return;
  code.constants = append(code.image, constants.initial, constants.size);
  for (const uint64_t offset : constants.relocations) {
    uint64_t target = 0;
    std::memcpy(&target, &constants.initial[offset], sizeof target);
    code.relocations.push_back(
        {code.constants + offset, code.constants + target, Relocation::Part::Whole});
  }
}

}  // namespace

KernelCode read_zebin(util::ByteView zebin, std::string_view kernel, const Parameters& parameters,
                      uint32_t launch_block_size) {
  KernelCode code{.reads_launch_block = parameters.reads_launch_block};
  Linker linker(zebin, code);
  read_ze_info(linker.description(), kernel, parameters.sources, launch_block_size, code);
  linker.link(kernel);
  add_constants(parameters.constants, code);
  return code;
}

}  // namespace indium::intel
