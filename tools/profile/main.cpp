// indium-profile: runs a command with INDIUM_PROFILE set, and says where its time went.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "tools/child.hpp"
#include "tools/profile/profile.hpp"
#include "tools/wrapped_command.hpp"
#include "util/file.hpp"
#include "util/system.hpp"
#include "util/text.hpp"

namespace indium::tools {
namespace {

constexpr const char* usage = R"(Usage: indium-profile [OPTION]... COMMAND [ARGUMENT]...
Runs COMMAND, and then prints on standard error the time that it spent in OpenCL kernels, transfers
and compiles on Indium, and what the compiler made of each hot kernel.

  --trace FILE   also write a timeline, which https://ui.perfetto.dev opens
  --output FILE  write the summary to FILE
  --kernels N    give the compiler's remarks on up to N kernels; the default is 5
  -h, --help     show this text

The exit status is COMMAND's.
)";

// Before the command runs, so that a wrong path costs no run.
util::File create(const std::string& path) {
  util::File file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file)
    throw std::runtime_error(util::concat("cannot write ", path, ": ", util::last_error()));
  return file;
}

void write(const util::File& file, const std::string& text) {
  if (!file.write(util::bytes_of(text)))
    throw std::runtime_error("cannot write: " + util::last_error());
}

std::vector<util::ProfileEntry> entries_in(util::ByteView bytes) {
  std::vector<util::ProfileEntry> entries;
  try {
    for (util::Reader reader(bytes); !reader.rest().empty();)
      entries.push_back(reader.read<util::ProfileEntry>());
  } catch (const util::SerialError&) {
    std::fputs("indium-profile: the end of the record is missing\n", stderr);
  }
  std::ranges::stable_sort(entries, {},
                           [](const util::ProfileEntry& entry) { return entry.end_ns; });
  return entries;
}

int run(Words words) {
  std::string trace_path, output_path, kernels = "5";
  while (words.has_option()) {
    if (words.take_flag("-h") || words.take_flag("--help")) return print(usage), Passed;
    if (!words.take_value("--trace", trace_path) && !words.take_value("--output", output_path) &&
        !words.take_value("--kernels", kernels))
      words.refuse_option();
  }
  const std::optional<uint64_t> most_kernels = util::parse_count(kernels);
  if (!most_kernels) throw UsageError(util::concat("'", kernels, "' is not a number of kernels"));
  char* const* command = words.command();
  const util::File trace = trace_path.empty() ? util::File() : create(trace_path);
  const util::File output = output_path.empty()
                                ? util::File(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0))
                                : create(output_path);

  const auto [status, record] = run_with_file(command, "INDIUM_PROFILE");
  const std::vector<util::ProfileEntry> entries = entries_in(record);
  write(output, entries.empty() ? "indium-profile: the command did no work on Indium\n"
                                : summary_of(entries, *most_kernels));
  if (trace) write(trace, trace_of(entries));
  return status;
}

}  // namespace
}  // namespace indium::tools

int main(int count, char** words) {
  return indium::tools::run_tool("indium-profile", indium::tools::run, {count, words});
}
