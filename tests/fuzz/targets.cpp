#include "tests/fuzz/targets.hpp"

#include <fcntl.h>

#include <algorithm>

#include "compiler/cache.hpp"
#include "compiler/options.hpp"
#include "compiler/program/jobs.hpp"
#include "compiler/program_binary.hpp"
#include "compiler/protocol.hpp"
#include "drivers/amdgpu/compiler/code_object.hpp"
#include "drivers/intel/compiler/zebin.hpp"
#include "frontend/core/error.hpp"
#include "frontend/core/il.hpp"
#include "frontend/core/printf.hpp"
#include "nir-lite/passes/layout.hpp"
#include "nir-lite/passes/link.hpp"
#include "nir-lite/spirv/reader.hpp"
#include "tests/compiler/scratch.hpp"
#include "tests/nir-lite/all_stages.hpp"
#include "util/elf_file.hpp"
#include "util/elf_library.hpp"
#include "util/elf_loader.hpp"
#include "util/file.hpp"
#include "util/text.hpp"

namespace indium {

// No target generates code.
std::span<const compiler::Backend* const> compiler::backend_table() { return {}; }

namespace fuzz {
namespace {

using util::Bytes;
using util::ByteView;

constexpr size_t digest_size = sizeof(util::Digest);

void expect(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(util::concat("it is not true that ", promise));
}

template <typename Refusal>
bool passes(const auto& action) {
  try {
    action();
    return true;
  } catch (const Refusal&) {
    return false;
  }
}

std::vector<pipe::SpirvModule> as_modules(ByteView input) {
  std::vector<uint32_t> words(input.size() / sizeof(uint32_t));
  const std::span bytes = std::as_writable_bytes(std::span(words));
  std::copy_n(input.begin(), bytes.size(), bytes.begin());
  return {{words, {{0, input.size()}, {1, UINT64_MAX}}}};
}

// A build without the validator, and then the passes that every driver runs on a kernel.
bool spirv(ByteView input) {
  const std::vector<pipe::SpirvModule> modules = as_modules(input);
  return passes<nir::Error>([&] {
    nir::Module whole;
    nir::read_spirv(modules[0].words, {.specialization = {{0, input.size()}, {1, UINT64_MAX}}},
                    whole);
    nir::link(whole, true);
    const abi::ProgramInfo info = nir::describe(whole);
    if (info.kernels.empty()) return;
    const std::string& name = info.kernels[util::hash(input)[0] % info.kernels.size()].name;
    const std::unique_ptr<nir::Module> module = compiler::read_modules(modules, {name});
    nir::link(*module, true);
    nir::PassRunner runner;
    nir::apply_layout(*module, compiler::layout_for(info, name).kernel, info.printf_strings);
    nir::Compilation compilation(*module, name, {}, runner);
    nir::run_all_stages(compilation);
  });
}

bool il(ByteView input) {
  return passes<core::Error>([&] {
    core::Il parsed(input);
    for (uint32_t id = 0; id < 4; ++id)
      passes<core::Error>([&] { parsed.specialize(id, input.first(size_t{1} << id)); });
    expect(parsed.module({}).words.size() * sizeof(uint32_t) == input.size(), "no word is lost");
  });
}

// With the checksum of all that follows it put right.
Bytes sealed(ByteView input, size_t checksum_offset) {
  Bytes bytes(input.begin(), input.end());
  if (input.size() >= checksum_offset + digest_size)
    std::ranges::copy(util::encode(util::hash(input.subspan(checksum_offset + digest_size))),
                      bytes.data() + checksum_offset);
  return bytes;
}

bool binary(ByteView input) {
  constexpr size_t after_version = 12;
  const auto read = compiler::read_binary(sealed(input, after_version));
  expect(read.ok == read.log.empty(), "a refusal has a reason");
  if (!read.ok) return false;
  const Bytes written = write_binary(read.value);
  expect(written.size() == input.size(), "a binary is written as it was read");
  expect(write_binary(compiler::read_binary(written).value) == written, "it is read as written");
  return true;
}

bool cache_entry(ByteView input) {
  static const test::Scratch scratch;
  const util::Digest key{};
  Bytes entry(input.begin(), input.end());
  if (entry.size() >= 2 * digest_size) std::fill_n(&entry[digest_size], digest_size, std::byte{});
  util::File::open(scratch.path(util::to_hex(key) + ".indium"), O_WRONLY | O_CREAT | O_TRUNC)
      .write(sealed(entry, 0));
  const std::optional<Bytes> contents = compiler::DiskCache(scratch.path(), 1 << 30).load(key);
  return contents && passes<util::SerialError>([&] {
           const Bytes output = util::decode<compiler::Reply>(*contents).output;
           passes<util::SerialError>([&] { util::decode<std::vector<uint32_t>>(output); });
           passes<util::SerialError>([&] { util::decode<abi::ProgramInfo>(output); });
           passes<util::SerialError>([&] { util::decode<amdgpu::KernelCode>(output); });
           passes<util::SerialError>([&] { util::decode<intel::KernelCode>(output); });
         });
}

bool is_harmless_to_clang(std::string_view argument) {
  for (const char* start : {"-D", "-U", "-I", "-W", "-cl-"})
    if (argument.starts_with(start)) return argument.size() > 2;
  return argument == "-w" || argument == "-g";
}

bool options(ByteView input) {
  bool accepted = false;
  for (const compiler::Stage stage : {compiler::Stage::Build, compiler::Stage::Link}) {
    const auto parsed = parse_options(util::text_of(input), stage);
    expect(parsed.ok == parsed.log.empty(), "a refusal has a reason");
    expect(std::ranges::all_of(parsed.value.clang_arguments, is_harmless_to_clang),
           "Clang gets only known options");
    accepted |= parsed.ok;
  }
  return accepted;
}

bool printf_records(ByteView input) {
  return !core::format_printf(input, {"%s %5.2v4hlf %%\n", "text"}).empty();
}

// A section of zeros may rightly ask for more memory than a test should use.
[[maybe_unused]] void refuse_large_sections(ByteView input) {
  const util::ElfFile file(input);
  for (const Elf64_Shdr& section : file.sections())
    if (std::max(section.sh_size, section.sh_addralign) > 1 << 22) throw util::ElfError("large");
}

bool elf(ByteView input) {
  return passes<util::ElfError>([&] {
    static int anything = 0;
    const util::LoadedObject object(input, [](const std::string&) -> void* { return &anything; });
    const std::vector<uint64_t> offsets(util::ElfFile(input).sections().size());
    util::make_library(input, {offsets}, 4096);
  });
}

#ifdef WITH_AMDGPU
bool code_object(ByteView input) {
  return passes<util::ElfError>([&] {
    refuse_large_sections(input);
    const amdgpu::KernelCode code =
        amdgpu::link_code_object(input, "cl_k", [](std::span<std::byte>) {});
    expect(code.entry < code.image.size(), "the kernel starts in its image");
    for (const uint64_t offset : code.relocations)
      expect(offset <= code.image.size() - sizeof offset, "relocations lie in the image");
  });
}
#endif

#ifdef WITH_INTEL
bool zebin(ByteView input) {
  std::optional<intel::KernelCode> code;
  passes<util::ElfError>([&] {
    refuse_large_sections(input);
    passes<nir::Error>([&] {
      code = intel::read_zebin(input, "indium_kernel", {std::vector<uint32_t>(64)}, 1000);
    });
  });
  if (!code) return false;
  for (const intel::Relocation& relocation : code->relocations)
    expect(relocation.offset <= code->image.size() - sizeof(uint64_t),
           "relocations lie in the image");
  for (const intel::Push& push : code->pushes)
    expect(push.destination + push.size <= code->cross_thread_size, "arguments fit their room");
  return true;
}
#endif

constexpr Target targets[] = {
    {"spirv", spirv, mutate_spirv},
    {"il", il, mutate_spirv},
    {"binary", binary, mutate_bytes},
    {"cache", cache_entry, mutate_bytes},
    {"options", options, mutate_bytes},
    {"printf", printf_records, mutate_bytes},
    {"elf", elf, mutate_bytes},
#ifdef WITH_AMDGPU
    {"code-object", code_object, mutate_bytes},
#endif
#ifdef WITH_INTEL
    {"zebin", zebin, mutate_bytes},
#endif
};

}  // namespace

const Target& find_target(std::string_view name) {
  const Target* found = std::ranges::find(targets, name, &Target::name);
  if (found == std::end(targets)) throw std::invalid_argument(util::concat("no target ", name));
  return *found;
}

}  // namespace fuzz
}  // namespace indium
