// Runs Csmith's programs as kernels, and compares each work-item's checksum with what the host's C
// compiler makes of the same text. Neither the programs nor the reference share our assumptions.
#include "tests/kernels/csmith/host.hpp"
#include "tests/kernels/csmith/rewrite.hpp"
#include "tests/kernels/seeded/runner.hpp"
#include "tests/support/catch.hpp"
#include "util/text.hpp"

namespace indium::csmith {
namespace {

using test::Verdict;
using util::concat;

// Groups end in the middle of a gang.
constexpr unsigned group_size = 22;
constexpr unsigned item_count = 2 * group_size;
constexpr unsigned least_variations = 16;

// In bytes. Shorter programs do next to nothing, and longer ones only cost more time.
constexpr size_t shortest_program = 8000;
constexpr size_t longest_program = 60000;

constexpr char before_program[] = R"(
typedef char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef uchar uint8_t;
typedef ushort uint16_t;
typedef uint uint32_t;
typedef ulong uint64_t;
#define INT8_MIN CHAR_MIN
#define INT8_MAX CHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define INT64_MIN LONG_MIN
#define INT64_MAX LONG_MAX
#define UINT8_MAX UCHAR_MAX
#define UINT16_MAX USHRT_MAX
#define UINT32_MAX UINT_MAX
#define UINT64_MAX ULONG_MAX
#define NOINLINE __attribute__((noinline))
)";

constexpr char after_program[] = R"(
kernel void run(global ulong *checksums, global const uint *variations) {
  checksums[get_global_id(0)] = checksum_of(variations[get_global_id(0)]);
}
)";

struct Case {
  std::string arguments;  // Csmith's.
  std::string program;
  std::vector<Sample> samples;
};

// OpenCL C has no bit-fields. Short arrays keep a work-item's private memory to some kilobytes.
std::string random_arguments(test::Random& random) {
  std::string arguments = "--concise --no-argc --no-hash-value-printf --no-bitfields";
  arguments += concat(" --seed ", random.below(1U << 31));
  arguments += concat(" --max-funcs ", random.between(3, 10));
  arguments += concat(" --max-block-depth ", random.between(2, 5));
  arguments += concat(" --max-expr-complexity ", random.pick({3, 5, 10}));
  arguments += concat(" --max-array-len-per-dim ", random.between(3, 7));
  // Csmith takes plain pointers to packed members, and NVIDIA's GPUs fault on a misaligned access.
  if (test::runs_on("nvidia")) arguments += " --no-packed-struct";
  return arguments;
}

// Draws programs until one has a useful size and ends quickly.
Case find_case(const test::Attempt& attempt, test::Random& random) {
  const unsigned noinline_percent = random.pick({0, 50, 100});
  for (unsigned tries = 0; tries < 100; ++tries) {
    const std::string arguments = random_arguments(random);
    const std::string original = run_csmith(attempt.folder, arguments);
    if (original.size() < shortest_program || original.size() > longest_program) continue;
    const std::string program = rewrite(original, noinline_percent, random);
    const auto samples = run_on_host(attempt.folder, program, item_count, HostBuild::Quick);
    if (samples && samples->size() >= least_variations) return {arguments, program, *samples};
  }
  throw std::runtime_error("none of Csmith's programs runs on the host");
}

// Empty if every work-item has its sample's checksum.
std::string first_difference(const test::Kernel& kernel, const std::vector<Sample>& samples) {
  std::vector<uint32_t> variations;
  for (unsigned item = 0; item < item_count; ++item)
    variations.push_back(samples[item % samples.size()].variation);
  const test::Buffer<uint64_t> checksums(item_count);
  kernel.run({{item_count}, {group_size}}, checksums, test::Buffer<uint32_t>(variations));
  const std::vector<uint64_t> found = checksums.read();
  for (unsigned item = 0; item < item_count; ++item)
    if (const Sample& wanted = samples[item % samples.size()]; found[item] != wanted.checksum)
      return concat("work-item ", item, " with variation ", wanted.variation, " has the checksum ",
                    found[item], ", not ", wanted.checksum);
  return "";
}

Verdict compare(const test::Attempt& attempt) {
  test::Random random(attempt.seed);
  const bool wants_generic_pointers = random.one_in(2);
  const Case chosen = find_case(attempt, random);
  const bool is_generic =
      wants_generic_pointers && test::supports("__opencl_c_generic_address_space");
  const std::string options =
      concat("-w -cl-std=", is_generic ? "CL3.0" : "CL1.2", attempt.variant.build_options());
  const std::string source = concat("// csmith ", chosen.arguments, "\n", before_program,
                                    safe_math(), chosen.program, after_program);
  attempt.record_source(source, options);

  const test::Kernel kernel = test::Program(source, options).kernel("run");
  attempt.variant.prepare(kernel);
  for (unsigned launch = 0; launch < attempt.variant.launches(); ++launch) {
    const std::string difference = first_difference(kernel, chosen.samples);
    if (difference.empty()) continue;
    // A second opinion is costly, and can only matter now.
    if (run_on_host(attempt.folder, chosen.program, item_count, HostBuild::Suspicious) !=
        chosen.samples)
      return {Verdict::PassedOver, "two builds for the host disagree"};
    return {Verdict::Fails, concat("in launch ", launch, ", ", difference)};
  }
  return {};
}

TEST_CASE("Csmith's programs give what the host's compiler gives") {
  test::try_seeds("csmith", compare);
}

}  // namespace
}  // namespace indium::csmith
