// What users write or keep: option strings, program binaries and cache entries.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compiler/cache.hpp"
#include "compiler/options.hpp"
#include "compiler/program_binary.hpp"
#include "tests/compiler/scratch.hpp"
#include "tests/support/catch.hpp"
#include "util/file.hpp"
#include "util/serial.hpp"

namespace indium::compiler {
namespace {

using test::contains;
using test::Scratch;
using Words = std::vector<std::string>;

Options parsed(std::string_view text, Stage stage = Stage::Build) {
  const Result<Options> result = parse_options(text, stage);
  REQUIRE(result.log.empty());
  REQUIRE(result.ok);
  return result.value;
}

TEST_CASE("options are split as people write them") {
  const std::pair<const char*, Words> cases[] = {
      {"", {}},
      {"  -DA   -D B=2\t-UC\r\n-w ", {"-DA", "-DB=2", "-UC", "-w"}},
      {"-Idir -I other", {"-Idir", "-Iother"}},
      {R"(-I"a b" -I "c d" "-Ie f" -I 'g h' -Ii\ j)",
       {"-Ia b", "-Ic d", "-Ie f", "-Ig h", "-Ii j"}},
      {R"(-D SUM="a + b" -DTEXT=\"hi\" "-DBOTH=\"a b\"")",
       {"-DSUM=a + b", R"(-DTEXT="hi")", R"(-DBOTH="a b")"}},
      {R"(-DC='x' -DN='\n' -DS=' ')", {"-DC='x'", R"(-DN='\n')", "-DS=' '"}},
      {R"(-I/home/o'neil -Idir\sub)", {"-I/home/o'neil", R"(-Idir\sub)"}},
      {R"(-I "" -D F(x)=x*2 -D -1)", {"-DF(x)=x*2", "-D-1"}},
      {"-cl-strict-aliasing -cl-mad-enable -O3 -Wno-unused", {"-Wno-unused"}},
  };
  for (const auto& [text, arguments] : cases) {
    CAPTURE(text);
    CHECK(parsed(text).clang_arguments == arguments);
  }
}

TEST_CASE("options have their effects") {
  CHECK(parsed("").language_version == 120);
  CHECK(parsed("-cl-std=CL1.0").language_version == 100);
  CHECK(parsed("-cl-std=CL2.0 -cl-std=cl3.1").language_version == 310);
  CHECK(parsed("").uniform_groups);
  CHECK_FALSE(parsed("-cl-std=CL3.0").uniform_groups);
  CHECK(parsed("-cl-uniform-work-group-size -cl-std=CL2.0").uniform_groups);
  CHECK_FALSE(parsed("-cl-opt-disable").code.optimize);
  CHECK_FALSE(parsed("-cl-finite-math-only").code.relaxed_math);
  CHECK(parsed("-cl-fast-relaxed-math", Stage::Link).code.relaxed_math);
  CHECK(parsed("-cl-denorms-are-zero").code.denormals_may_flush);
  const Options library = parsed("-enable-link-options -create-library", Stage::Link);
  CHECK((library.create_library && library.enable_link_options));
}

TEST_CASE("a refusal names the option at fault") {
  const std::tuple<const char*, Stage, const char*> cases[] = {
      {"-w -cl-nonsense", Stage::Build, "'-cl-nonsense'"},
      {"file.cl", Stage::Build, "'file.cl'"},
      {"-load plugin.so", Stage::Build, "'-load'"},
      {"-Wp,-o", Stage::Build, "'-Wp,-o'"},
      {"-cl-std=CL2.1", Stage::Build, "'-cl-std=CL2.1'"},
      {"-w -D", Stage::Compile, "'-D' needs a value"},
      {"-D \"\"", Stage::Compile, "'-D' needs a value"},
      {"-I \"some where", Stage::Build, "never closed"},
      {"-create-library", Stage::Build, "'-create-library'"},
      {"-DA", Stage::Link, "'-DA'"},
      {"-enable-link-options", Stage::Link, "needs '-create-library'"},
  };
  for (const auto& [text, stage, reason] : cases) {
    const Result<Options> result = parse_options(text, stage);
    CAPTURE(text, result.log);
    CHECK_FALSE(result.ok);
    CHECK(contains(result.log, reason));
  }
}

util::Bytes stored_binary() {
  return util::File::open(SAMPLES "/version1.bin", O_RDONLY).read_to_end().value();
}

TEST_CASE("a stored binary of version 1 still loads and links") {
  const Result<ProgramBinary> binary = read_binary(stored_binary());
  REQUIRE(binary.ok);
  CHECK(binary.value.kind == BinaryKind::Executable);
  CHECK_FALSE(binary.value.uniform_groups);
  REQUIRE(binary.value.modules.size() == 1);
  CHECK(binary.value.modules[0].options.relaxed_math);
  CHECK(write_binary(binary.value) == stored_binary());

  const Result<pipe::Program> program = link(binary.value.modules, LinkKind::Executable);
  REQUIRE(program.ok);
  CHECK(program.value.info.kernels.at(0).name == "twice");
  CHECK(program.value.info.kernels.at(0).args.at(0).name == "values");
}

TEST_CASE("a binary keeps its kind and specialisation values") {
  const ProgramBinary written{BinaryKind::Library, {{{1, 2}, {{7, uint64_t{1} << 40}}}, {{3}}}};
  const ProgramBinary read = read_binary(write_binary(written)).value;
  CHECK(read.kind == BinaryKind::Library);
  REQUIRE(read.modules.size() == 2);
  CHECK(read.modules[0].specialization.at(0).id == 7);
  CHECK(read.modules[0].specialization.at(0).bits == uint64_t{1} << 40);
  CHECK(read.modules[1].words == std::vector<uint32_t>{3});
}

TEST_CASE("a binary keeps each build option") {
  using pipe::CodeOptions;
  constexpr std::array options = {&CodeOptions::optimize, &CodeOptions::relaxed_math,
                                  &CodeOptions::denormals_may_flush, &CodeOptions::exact_division};
  for (const auto chosen : options) {
    pipe::SpirvModule module{.options = {.optimize = false}};
    module.options.*chosen = true;
    const ProgramBinary read = read_binary(write_binary({.modules = {module}})).value;
    for (const auto option : options)
      CHECK(read.modules.at(0).options.*option == (option == chosen));
  }
}

TEST_CASE("any cut or changed byte in a binary is found") {
  util::Bytes bytes = stored_binary();
  size_t accepted = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    accepted += read_binary(util::ByteView(bytes).first(i)).ok;
    bytes[i] ^= std::byte{0x40};
    accepted += read_binary(bytes).ok;
    bytes[i] ^= std::byte{0x40};
  }
  CHECK(accepted == 0);
  bytes[8] = std::byte{9};
  CHECK(contains(read_binary(bytes).log, "version is 9"));
}

TEST_CASE("a length that the data cannot hold allocates nothing") {
  const util::Bytes bytes = util::encode(uint64_t{1} << 60, uint32_t{0});
  CHECK_THROWS_AS(util::decode<std::vector<uint32_t>>(bytes), util::SerialError);
  CHECK_THROWS_AS(util::decode<Words>(bytes), util::SerialError);
  CHECK_THROWS_AS(util::decode<uint64_t>(bytes), util::SerialError);
}

util::Digest key(int number) { return util::hash(util::encode(number)); }

std::string file_of(int number) { return "cache/" + util::to_hex(key(number)) + ".indium"; }

TEST_CASE("the cache gives back what it can trust") {
  const Scratch scratch;
  const DiskCache cache(scratch.path("cache"), 1 << 20);
  const util::Bytes contents(100, std::byte{7});
  cache.store(key(1), contents);
  REQUIRE(cache.load(key(1)) == contents);
  const std::string entry = scratch.read(file_of(1));

  SECTION("an absent entry") { unlink(scratch.path(file_of(1)).c_str()); }
  SECTION("an empty entry") { scratch.write(file_of(1), ""); }
  SECTION("a cut entry") { scratch.write(file_of(1), entry.substr(0, 90)); }
  SECTION("a changed entry") { scratch.write(file_of(1), entry.substr(0, entry.size() - 1) + 'x'); }
  SECTION("another key's entry") {
    cache.store(key(2), contents);
    scratch.write(file_of(1), scratch.read(file_of(2)));
  }
  SECTION("an entry that others may write") { chmod(scratch.path(file_of(1)).c_str(), 0666); }
  SECTION("a pipe") {
    unlink(scratch.path(file_of(1)).c_str());
    mkfifo(scratch.path(file_of(1)).c_str(), 0600);
  }
  CHECK_FALSE(cache.load(key(1)));
  cache.store(key(1), contents);
  CHECK(cache.load(key(1)) == contents);
}

TEST_CASE("the cache is private, stays within its size and removes only its own files") {
  const Scratch scratch;
  constexpr size_t limit = 64 << 10;
  const DiskCache cache(scratch.path("cache"), limit);
  cache.store(key(0), {});
  scratch.write("cache/notes.txt", "mine");
  for (int i = 1; i <= 60; ++i) {
    // File times are too coarse to tell the order of entries made this quickly.
    const timespec times[2] = {{.tv_sec = i}, {.tv_sec = i}};
    utimensat(AT_FDCWD, scratch.path(file_of(i - 1)).c_str(), times, 0);
    if (i % 20 == 0) unlink(scratch.path("cache/indium-tally").c_str());
    cache.store(key(i), util::Bytes(5000));
    size_t used = 0;
    for (const std::string& name : scratch.list("cache")) used += scratch.read(name).size();
    REQUIRE(used <= limit);
  }
  CHECK(cache.load(key(60)));
  CHECK(cache.load(key(57)));
  CHECK_FALSE(cache.load(key(1)));
  CHECK(scratch.read("cache/notes.txt") == "mine");
  for (const std::string& name : {std::string("cache"), file_of(60)}) {
    struct stat status;
    REQUIRE(stat(scratch.path(name).c_str(), &status) == 0);
    CHECK((status.st_mode & 077) == 0);
  }
}

TEST_CASE("a cache that is off or cannot be made holds nothing") {
  const Scratch scratch;
  const std::string under_a_file = scratch.write("file", "") + "/cache";
  for (const DiskCache& cache : {DiskCache(scratch.path("cache"), 0), DiskCache("", 1 << 20),
                                 DiskCache(under_a_file, 1 << 20)}) {
    cache.store(key(1), util::Bytes(10));
    CHECK_FALSE(cache.load(key(1)));
  }
  CHECK(scratch.list("cache").empty());
}

TEST_CASE("the environment places and sizes the cache") {
  const Scratch scratch;
  auto stores = [](std::vector<std::pair<const char*, std::string>> variables) {
    return test::in_child([&] {
             clearenv();
             for (const auto& [name, value] : variables) setenv(name, value.c_str(), 1);
             DiskCache::from_environment().store(key(1), util::Bytes(20000));
             return DiskCache::from_environment().load(key(1)) ? "yes" : "no";
           }) == "yes";
  };
  CHECK_FALSE(stores({}));
  CHECK(stores({{"HOME", scratch.path("home")}}));
  CHECK_FALSE(scratch.list("home/.cache/indium").empty());
  CHECK(stores({{"HOME", scratch.path("home")}, {"XDG_CACHE_HOME", scratch.path("xdg")}}));
  CHECK_FALSE(scratch.list("xdg/indium").empty());
  for (const auto& [size, fits] :
       {std::pair("0", false), {"16K", false}, {"100k", true}, {"1G", true}, {"lots", true}})
    CHECK(stores({{"INDIUM_CACHE_DIR", scratch.path(size)}, {"INDIUM_CACHE_SIZE", size}}) == fits);
}

}  // namespace
}  // namespace indium::compiler
