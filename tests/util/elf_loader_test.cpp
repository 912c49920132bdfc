#include "util/elf_loader.hpp"

#include <fcntl.h>

#include <cinttypes>
#include <cstdio>
#include <cstring>

#include "tests/support/catch.hpp"
#include "util/elf_file.hpp"
#include "util/elf_relocation.hpp"
#include "util/file.hpp"
#include "util/text.hpp"

namespace indium::util {
namespace {

int add_hundred(int value) { return value + 100; }
int seven = 7;

void* resolve(const std::string& name) {
  if (name == "imported_function") return reinterpret_cast<void*>(add_hundred);
  return name == "imported_variable" ? &seven : nullptr;
}

Bytes read_file(const char* path) { return File::open(path, O_RDONLY).read_to_end().value(); }

int call(const LoadedObject& object, const char* name, int argument) {
  return reinterpret_cast<int (*)(int)>(object.function(name))(argument);
}

// As /proc/self/maps shows them: "r-xp".
std::string permissions_at(const void* pointer) {
  const Bytes maps = read_file("/proc/self/maps");
  for (std::string_view line : split(text_of(maps), '\n')) {
    uintptr_t start = 0;
    uintptr_t end = 0;
    char permissions[5] = {};
    std::sscanf(std::string(line).c_str(), "%" SCNxPTR "-%" SCNxPTR " %4s", &start, &end,
                permissions);
    if (reinterpret_cast<uintptr_t>(pointer) - start < end - start) return permissions;
  }
  return "unmapped";
}

TEST_CASE("a loaded object reaches its own data and its imports") {
  const std::string library = ELF_FIXTURE ".so";
  std::remove(library.c_str());
  const LoadedObject object = GENERATE(false, true)
                                  ? LoadedObject(read_file(ELF_FIXTURE), resolve, library)
                                  : LoadedObject(read_file(ELF_FIXTURE), resolve);
  CHECK(call(object, "use_constant", 4) == 11);
  CHECK(call(object, "use_variable", 2) == 42);
  CHECK(call(object, "use_variable", 3) == 45);
  CHECK(call(object, "use_zeroed", 4095) == 0);
  CHECK(call(object, "use_zeroed", 4095) == 1);
  CHECK(call(object, "use_import", 1) == 108);
  CHECK(call(object, "use_pointer", 0) == 42);
  CHECK(call(object, "use_pointer", 1) == -21);
  CHECK(call(object, "use_pointer", 2) == 121);
  CHECK_THROWS_AS(object.function("absent"), ElfError);
}

TEST_CASE("loaded code is not writable") {
  const LoadedObject object(read_file(ELF_FIXTURE), resolve);
  CHECK(permissions_at(object.function("use_import")) == "r-xp");
}

TEST_CASE("an undefined symbol fails the load") {
  const auto resolve_nothing = [](const std::string&) -> void* { return nullptr; };
  CHECK_THROWS_AS(LoadedObject(read_file(ELF_FIXTURE), resolve_nothing), ElfError);
}

TEST_CASE("a damaged object is refused or loaded, and never crashes the loader") {
  const Bytes good = read_file(ELF_FIXTURE);
  const auto loads = [](ByteView bytes) {
    try {
      return !LoadedObject(bytes, resolve).functions().empty();
    } catch (const ElfError&) {
      return false;
    }
  };
  // The section table comes last, so no prefix is whole.
  for (size_t size = 0; size < good.size(); size += 7) REQUIRE(!loads({good.data(), size}));

  size_t refused = 0;
  for (size_t position = 0; position < good.size(); ++position) {
    for (const std::byte flip : {std::byte{0x01}, std::byte{0xff}}) {
      Bytes damaged = good;
      damaged[position] ^= flip;
      refused += loads(damaged) ? 0 : 1;
    }
  }
  CHECK(refused > 100);
}

TEST_CASE("sizes and alignments that would overflow a sum are refused") {
  const auto field = GENERATE(offsetof(Elf64_Shdr, sh_size), offsetof(Elf64_Shdr, sh_addralign));
  Bytes object = read_file(ELF_FIXTURE);
  const uint64_t second_section = ElfFile(object).header().e_shoff + sizeof(Elf64_Shdr);
  std::fill_n(&object[second_section + field], sizeof(uint64_t), std::byte{0xff});
  CHECK_THROWS_AS(ElfFile(object), ElfError);
}

uint32_t relocated(const Architecture& architecture, uint32_t word, const Relocation& relocation) {
  architecture.relocate(relocation, std::as_writable_bytes(std::span(&word, 1)));
  return word;
}

// The expected words are an assembler's.
TEST_CASE("AArch64 relocations patch the right fields") {
  struct Case {
    uint32_t type, blank;
    int64_t distance;
    uint32_t expected;
  };
  const Case c = GENERATE(values<Case>({
      {R_AARCH64_CALL26, 0x94000000, 0x1234c, 0x940048d3},
      {R_AARCH64_JUMP26, 0x14000000, -8, 0x17fffffe},
      {R_AARCH64_CONDBR19, 0x54000000, 0x100, 0x54000800},
      {R_AARCH64_TSTBR14, 0x36180000, -16, 0x361fff80},
      {R_AARCH64_ADR_PREL_LO21, 0x10000001, 0x12345, 0x30091a21},
      {R_AARCH64_ADR_PREL_PG_HI21, 0x90000002, 0x12345678, 0xb0091a22},
      {R_AARCH64_ADR_GOT_PAGE, 0x90000002, 0x12345678, 0xb0091a22},
      {R_AARCH64_ADD_ABS_LO12_NC, 0x91000042, 0x12345678, 0x9119e042},
      {R_AARCH64_LDST32_ABS_LO12_NC, 0xb9400040, 0x5674, 0xb9467440},
      {R_AARCH64_LDST128_ABS_LO12_NC, 0x3dc00040, 0x5670, 0x3dc19c40},
      {R_AARCH64_PREL32, 0, -4, 0xfffffffc},
  }));
  constexpr uint64_t place = 0x7f0000000000;
  const uint64_t target = place + c.distance;
  CAPTURE(c.type);
  CHECK(relocated(aarch64_architecture, c.blank, {c.type, 0, place, target, target, target}) ==
        c.expected);
}

TEST_CASE("an AArch64 stub jumps through its slot") {
  std::array<uint32_t, 4> stub{};
  aarch64_architecture.write_stub(std::as_writable_bytes(std::span(stub)), 0x10040, 0x13018);
  CHECK(stub == std::array<uint32_t, 4>{0xf0000010, 0xf9400e10, 0xd61f0200, 0});
}

TEST_CASE("a relocation that cannot be honoured is refused") {
  constexpr uint64_t far = uint64_t{1} << 31;
  CHECK_THROWS_AS(relocated(x86_64_architecture, 0, {.type = R_X86_64_PC32, .symbol = far}),
                  ElfError);
  CHECK_THROWS_AS(relocated(x86_64_architecture, 0, {.type = R_X86_64_64}), ElfError);
  CHECK_THROWS_AS(relocated(x86_64_architecture, 0, {.type = R_X86_64_TLSGD}), ElfError);
  CHECK_THROWS_AS(relocated(aarch64_architecture, 0, {.type = R_AARCH64_CALL26, .call = far}),
                  ElfError);
  CHECK_THROWS_AS(
      relocated(aarch64_architecture, 0, {.type = R_AARCH64_LDST64_ABS_LO12_NC, .symbol = 4}),
      ElfError);
}

}  // namespace
}  // namespace indium::util
