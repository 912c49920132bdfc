#include "tests/kernels/csmith/host.hpp"

#include <cstdlib>

#include "tests/kernels/seeded/files.hpp"
#include "util/text.hpp"

namespace indium::csmith {
namespace {

namespace fs = std::filesystem;
using util::concat;

// Counting steps, unlike a clock, passes over the same runs on every machine.
constexpr char before_program[] = R"(
#define NOINLINE
static jmp_buf too_long;
static int steps;
static int step(void) {
  if (++steps > 20000) longjmp(too_long, 1);
  return 0;
}
#define for(...) for (__VA_ARGS__) if (step()) {} else
#define goto if (step()) {} else goto
)";

constexpr char after_program[] = R"(
int main(void) {
  static uint32_t variation;
  while (++variation <= VARIATIONS) {
    steps = 0;
    if (setjmp(too_long) == 0) printf("%u %lu\n", variation, checksum_of(variation));
  }
  return 0;
}
)";

// Csmith points into packed structures, which Indium allows.
constexpr char suspicious_options[] =
    "-O1 -fno-strict-aliasing -ftrivial-auto-var-init=pattern -fsanitize=undefined "
    "-fno-sanitize=alignment -fsanitize-undefined-trap-on-error";

// Leaves what the command prints in the file `output`. A simulated GPU is preloaded into this
// process, and is of no use to the command.
bool succeeds(const fs::path& folder, const std::string& command) {
  return std::system(concat("unset LD_PRELOAD; cd '", folder.string(), "' && exec ", command,
                            " >output 2>&1")
                         .c_str()) == 0;
}

std::string output_of(const fs::path& folder, const std::string& command) {
  const bool succeeded = succeeds(folder, command);
  std::string output = test::read_file(folder / "output");
  if (!succeeded) throw std::runtime_error(concat("'", command, "' failed: ", output));
  return output;
}

}  // namespace

std::string run_csmith(const fs::path& folder, const std::string& arguments) {
  return output_of(folder, "csmith " + arguments);
}

std::string safe_math() {
  const char* chosen = std::getenv("CSMITH_INCLUDE");
  const fs::path path =
      fs::path(chosen != nullptr ? chosen : "/usr/include/csmith") / "safe_math.h";
  const std::string header = test::read_file(path);
  if (header.empty())
    throw std::runtime_error(
        concat("cannot read ", path.string(), ": install libcsmith-dev or set CSMITH_INCLUDE"));
  // Its functions for floating point come last, and need a C library.
  const size_t floats = header.find("STATIC float");
  if (floats == std::string::npos) throw std::runtime_error(path.string() + " has an unknown form");
  std::string integers = header.substr(0, floats);
  int open_conditions = 0;
  for (const std::string_view line : util::split(integers, '\n'))
    open_conditions += int{line.starts_with("#if")} - int{line.starts_with("#endif")};
  for (; open_conditions > 0; --open_conditions) integers += "#endif\n";
  return "#define STATIC static inline\n#define FUNC_NAME(name) safe_##name\n"
         "#define UNDEFINED(value) (value)\n#define LOG_INDEX\n#define LOG_EXEC\n" +
         integers;
}

std::optional<std::vector<Sample>> run_on_host(const fs::path& folder, const std::string& program,
                                               unsigned count, HostBuild build) {
  test::write_file(folder / "host.c",
                   concat("#include <limits.h>\n#include <setjmp.h>\n#include <stdint.h>\n"
                          "#include <stdio.h>\n",
                          safe_math(), before_program, program, after_program));
  output_of(folder,
            concat("cc -std=gnu11 -fpermissive -fsigned-char -w -pipe -DVARIATIONS=", count, " ",
                   build == HostBuild::Quick ? "-O0" : suspicious_options, " host.c -o host"));
  if (!succeeds(folder, "./host")) return std::nullopt;
  std::vector<Sample> samples;
  std::ifstream output(folder / "output");
  for (Sample sample{}; output >> sample.variation >> sample.checksum;) samples.push_back(sample);
  return samples;
}

}  // namespace indium::csmith
