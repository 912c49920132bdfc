// The choice of drivers, and what llvmpipe learns about the machine.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "drivers/llvmpipe/imports.hpp"
#include "drivers/llvmpipe/machine.hpp"
#include "pipe/loader.hpp"
#include "tests/llvmpipe/harness.hpp"
#include "tests/support/catch.hpp"
#include "util/file.hpp"
#include "util/text.hpp"

namespace indium::llvmpipe::test {
namespace {

// Partitions make devices that can be told apart by their number of compute units.
const pipe::Driver single{"single", [] { return pipe::Screens{screen().partition(0, 1)}; }};
const pipe::Driver pair{"pair", [] {
                          return pipe::Screens{screen().partition(0, 2), screen().partition(0, 3)};
                        }};
const pipe::Driver broken{
    "broken", []() -> pipe::Screens { throw pipe::Error(pipe::Status::DeviceLost, "no access"); }};

std::string devices_enabled_by(const char* list) {
  screen();
  const Setting setting("INDIUM_ENABLE", list);
  std::string devices;
  for (const auto& device : pipe::load_screens(std::array{&single, &pair, &broken}))
    devices += util::concat(device->caps().compute_units);
  return devices;
}

TEST_CASE("INDIUM_ENABLE chooses devices and their order") {
  CHECK(devices_enabled_by("").empty());
  CHECK(devices_enabled_by("single") == "1");
  CHECK(devices_enabled_by("pair,single") == "231");
  CHECK(devices_enabled_by("pair:1,broken,single,pair") == "312");
  CHECK(devices_enabled_by("pair:2,pair:x,pair:,pair:-1").empty());
}

TEST_CASE("an unknown driver gets one line that lists the known ones") {
  const util::File log(fileno(std::tmpfile()));
  const util::File saved(dup(STDERR_FILENO));
  dup2(log.descriptor(), STDERR_FILENO);
  const std::string devices = devices_enabled_by("typo:0,single");
  dup2(saved.descriptor(), STDERR_FILENO);
  lseek(log.descriptor(), 0, SEEK_SET);
  CHECK(devices == "1");
  CHECK(util::text_of(log.read_to_end().value()) ==
        "indium: unknown driver 'typo' in INDIUM_ENABLE; known drivers: single pair broken\n");
}

TEST_CASE("a target survives its text form") {
  const char* text = GENERATE("features=avx,avx2 bits=256", "features=sse2",
                              "features=neon width=1 local=16,8,1 large=1");
  CHECK(to_text(parse_target(text)) == text);
}

TEST_CASE("a malformed target is refused") {
  CHECK_THROWS_AS(parse_target(GENERATE("bits", "bits=x", "local=1,2", "colour=red")),
                  std::invalid_argument);
}

TEST_CASE("the environment limits the host target") {
  const std::string oldest = host_target().has("neon") ? "neon" : "sse2";
  const Setting isa("INDIUM_LLVMPIPE_ISA", oldest.c_str());
  const auto [asked, width] =
      GENERATE(table<const char*, uint32_t>({{"4", 4}, {"3", 0}, {"x", 0}}));
  const Setting setting("INDIUM_LLVMPIPE_WIDTH", asked);
  CHECK(host_target().gang_width == width);
  CHECK(host_target().vector_bits == 128);
  CHECK(host_target().features == std::vector{oldest});
}

#if defined(__x86_64__)
TEST_CASE("the host target agrees with the C++ compiler's view of the processor") {
  const Setting isa("INDIUM_LLVMPIPE_ISA", "");
  CHECK(host_target().has("sse4.2") == (__builtin_cpu_supports("sse4.2") != 0));
  CHECK(host_target().has("avx2") == (__builtin_cpu_supports("avx2") != 0));
  CHECK(host_target().has("avx512vl") == (__builtin_cpu_supports("avx512vl") != 0));
}

TEST_CASE("half conversions are imported with the calling convention that LLVM uses") {
  // A half travels in the low bits of the register that would hold a float.
  const auto narrow = reinterpret_cast<float (*)(double)>(find_import("__truncdfhf2"));
  const auto widen = reinterpret_cast<float (*)(float)>(find_import("__extendhfsf2"));
  // Just above a tie, which a detour through float would round down.
  CHECK(widen(narrow(1 + 0x1p-11 + 0x1p-40)) == 1 + 0x1p-10F);
}
#endif

TEST_CASE("generated code may import math and memory routines, and nothing else") {
  CHECK(reinterpret_cast<float (*)(float)>(find_import("roundevenf"))(2.5F) == 2);
  CHECK(reinterpret_cast<double (*)(double)>(find_import("Sleef_exp2_u10"))(3) == 8);
  CHECK(find_import("memset") != nullptr);
  CHECK(find_import("Sleef_absent") == nullptr);
  CHECK(find_import("puts") == nullptr);
}

// A folder of files that is gone afterwards.
class Tree {
 public:
  Tree() { REQUIRE(mkdtemp(root.data()) != nullptr); }
  ~Tree() {
    for (; !made_.empty(); made_.pop_back()) std::remove(made_.back().c_str());
    rmdir(root.c_str());
  }

  void add(std::string_view file, std::string_view text) {
    std::string path = root;
    for (std::string_view name : util::split(file, '/')) {
      mkdir(path.c_str(), 0700);
      made_.push_back(path += util::concat('/', name));
    }
    util::File::open(path, O_WRONLY | O_CREAT).write(util::bytes_of(text));
  }

  std::string root = "/tmp/indium-test-XXXXXX";

 private:
  std::vector<std::string> made_;
};

TEST_CASE("the tightest cgroup limit among the ancestors holds") {
  Tree tree;
  tree.add("a/cpu.max", "250000 100000\n");
  tree.add("a/memory.max", "max\n");
  tree.add("a/b/cpu.max", "max 100000\n");
  tree.add("a/b/memory.max", "1048576\n");
  tree.add("cpu/cpu.cfs_quota_us", "-1\n");
  tree.add("cpu/cpu.cfs_period_us", "100000\n");
  tree.add("cpu/job/cpu.cfs_quota_us", "50000\n");
  tree.add("cpu/job/cpu.cfs_period_us", "100000\n");
  tree.add("memory/memory.limit_in_bytes", "4096\n");

  const CgroupLimits unified = read_cgroup_limits("0::/a/b", tree.root);
  CHECK(unified.cores == 3);
  CHECK(unified.memory == 1048576);
  const CgroupLimits split = read_cgroup_limits("4:memory:/gone\n2:cpu,cpuacct:/job", tree.root);
  CHECK(split.cores == 1);
  CHECK(split.memory == 4096);
  CHECK(!read_cgroup_limits("2:cpu:/\n0::/\nnonsense", tree.root).cores);
}

}  // namespace
}  // namespace indium::llvmpipe::test
