// Which instructions this CPU and its operating system offer.
#include <algorithm>
#include <bit>

#include "drivers/llvmpipe/abi.hpp"
#include "util/debug.hpp"
#include "util/system.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#else
#error "llvmpipe supports x86-64 and AArch64"
#endif

namespace indium::llvmpipe {
namespace {

#if defined(__x86_64__)

enum Level : uint8_t { Sse2, Sse4, Avx, Avx2, Avx512 };
constexpr std::string_view level_names[] = {"sse2", "sse4", "avx", "avx2", "avx512"};
constexpr uint32_t level_bits[] = {128, 128, 256, 256, 512};

// The CPUID results that hold feature bits.
enum Word : uint8_t { BasicEcx, BasicEdx, StructuredEbx, StructuredEcx, ExtendedEcx };
using Words = std::array<uint32_t, 5>;

struct Feature {
  std::string_view name;
  Level level;
  bool required;  // Its level is out of reach without it.
  Word word;
  uint32_t mask;
};

constexpr Feature features[] = {
    {"sse2", Sse2, true, BasicEdx, bit_SSE2},
    {"sse3", Sse4, true, BasicEcx, bit_SSE3},
    {"ssse3", Sse4, true, BasicEcx, bit_SSSE3},
    {"sse4.1", Sse4, true, BasicEcx, bit_SSE4_1},
    {"sse4.2", Sse4, true, BasicEcx, bit_SSE4_2},
    {"popcnt", Sse4, true, BasicEcx, bit_POPCNT},
    {"avx", Avx, true, BasicEcx, bit_AVX},
    {"avx2", Avx2, true, StructuredEbx, bit_AVX2},
    {"fma", Avx2, true, BasicEcx, bit_FMA},
    {"f16c", Avx2, true, BasicEcx, bit_F16C},
    {"bmi", Avx2, false, StructuredEbx, bit_BMI},
    {"bmi2", Avx2, false, StructuredEbx, bit_BMI2},
    {"lzcnt", Avx2, false, ExtendedEcx, bit_LZCNT},
    {"avx512f", Avx512, true, StructuredEbx, bit_AVX512F},
    {"avx512bw", Avx512, true, StructuredEbx, bit_AVX512BW},
    {"avx512cd", Avx512, true, StructuredEbx, bit_AVX512CD},
    {"avx512dq", Avx512, true, StructuredEbx, bit_AVX512DQ},
    {"avx512vl", Avx512, true, StructuredEbx, bit_AVX512VL},
    {"avx512vbmi", Avx512, false, StructuredEcx, bit_AVX512VBMI},
    {"avx512vbmi2", Avx512, false, StructuredEcx, bit_AVX512VBMI2},
    {"avx512vnni", Avx512, false, StructuredEcx, bit_AVX512VNNI},
    {"avx512vpopcntdq", Avx512, false, StructuredEcx, bit_AVX512VPOPCNTDQ},
};

Words read_feature_words() {
  Words words{};
  uint32_t unused = 0;
  __get_cpuid(1, &unused, &unused, &words[BasicEcx], &words[BasicEdx]);
  __get_cpuid_count(7, 0, &unused, &words[StructuredEbx], &words[StructuredEcx], &unused);
  __get_cpuid(0x80000001, &unused, &unused, &words[ExtendedEcx], &unused);
  return words;
}

// Wide registers are usable only if the operating system saves them.
Level system_level(const Words& words) {
  if ((words[BasicEcx] & bit_OSXSAVE) == 0) return Sse4;
  constexpr uint32_t ymm_state = 0x06;
  constexpr uint32_t zmm_state = 0xe6;
  uint32_t saved = 0;
  asm volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  if ((saved & zmm_state) == zmm_state) return Avx512;
  return (saved & ymm_state) == ymm_state ? Avx2 : Sse4;
}

Level requested_level() {
  const std::string_view name = util::setting("INDIUM_LLVMPIPE_ISA");
  const std::string_view* found = std::ranges::find(level_names, name);
  if (found != std::end(level_names)) return static_cast<Level>(found - level_names);
  if (!name.empty()) util::debug(util::Debug::Drivers, "ignoring INDIUM_LLVMPIPE_ISA=", name);
  return Avx512;
}

Target instruction_set() {
  static const Words words = read_feature_words();
  const auto present = [](const Feature& feature) {
    return (words[feature.word] & feature.mask) != 0;
  };

  Level level = std::min(system_level(words), requested_level());
  for (const Feature& feature : features) {
    if (feature.level > Sse2 && feature.required && !present(feature))
      level = std::min(level, static_cast<Level>(feature.level - 1));
  }

  Target target{.vector_bits = level_bits[level]};
  for (const Feature& feature : features)
    if (feature.level <= level && present(feature)) target.features.emplace_back(feature.name);
  return target;
}

#else

Target instruction_set() {
  Target target{.features = {"neon"}};
  const std::string_view level = util::setting("INDIUM_LLVMPIPE_ISA");
  if (level == "neon") return target;
  if (!level.empty()) util::debug(util::Debug::Drivers, "ignoring INDIUM_LLVMPIPE_ISA=", level);
  const uint64_t capabilities = getauxval(AT_HWCAP);
  if ((capabilities & HWCAP_ATOMICS) != 0) target.features.emplace_back("lse");
  if ((capabilities & HWCAP_ASIMDHP) != 0) target.features.emplace_back("fullfp16");
  if ((capabilities & HWCAP_ASIMDDP) != 0) target.features.emplace_back("dotprod");
  return target;
}

#endif

uint32_t requested_gang_width() {
  constexpr uint64_t widest = 64;
  const uint64_t width = util::count_setting("INDIUM_LLVMPIPE_WIDTH").value_or(0);
  if (width == 0 || (std::has_single_bit(width) && width <= widest)) return width;
  util::debug(util::Debug::Drivers, "ignoring INDIUM_LLVMPIPE_WIDTH=", width,
              ", which is not a power of two up to ", widest);
  return 0;
}

}  // namespace

Target host_target() {
  Target target = instruction_set();
  target.gang_width = requested_gang_width();
  target.source_lines = util::debugging(util::Debug::Perf);
  return target;
}

}  // namespace indium::llvmpipe
