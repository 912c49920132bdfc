// indium-check: runs a command with INDIUM_CHECK set, and fails if anything is found.
#include <algorithm>
#include <cstdio>

#include "tools/child.hpp"
#include "tools/wrapped_command.hpp"
#include "util/checks.hpp"
#include "util/system.hpp"
#include "util/text.hpp"

namespace indium::tools {
namespace {

constexpr const char* usage = R"(Usage: indium-check [--checks LIST] COMMAND [ARGUMENT]...
Runs COMMAND, and reports the faults of its OpenCL kernels on standard error. The kernels must run
on Indium's CPU device.

  --checks LIST  what to check, separated by commas; the default is INDIUM_CHECK, or else all:
                   bounds         accesses outside an object, misaligned, read-only or freed
                   races          work-items that touch the same bytes in no order
                   barriers       barriers that only part of a group reaches
                   uninitialized  local and private values that were never written
                   arithmetic     integer division by zero
                   api            commands on mapped memory, or in no order
  -h, --help     show this text

The exit status is COMMAND's, or 1 if that is 0 and a fault was found.
)";

int run(Words words) {
  std::string checks(util::setting("INDIUM_CHECK"));
  if (checks.empty()) checks = "all";
  while (words.has_option()) {
    if (words.take_flag("-h") || words.take_flag("--help")) return print(usage), Passed;
    if (!words.take_value("--checks", checks)) words.refuse_option();
  }
  const std::vector<std::string_view> names = util::split(checks, ',');
  if (names.empty()) throw UsageError("'--checks' needs a value");
  for (const std::string_view name : names)
    if (util::check_named(name) == 0)
      throw UsageError(util::concat("'", name, "' is none of ", util::check_names));
  setenv("INDIUM_CHECK", checks.c_str(), 1);

  const auto [status, log] = run_with_file(words.command(), "INDIUM_CHECK_LOG");
  if (log.empty())
    std::fputs("indium-check: no kernel was checked, since none ran on Indium's CPU device\n",
               stderr);
  const bool found =
      std::ranges::count(log, static_cast<std::byte>(util::CheckOutcome::Found)) != 0;
  return status == Passed && found ? Failed : status;
}

}  // namespace
}  // namespace indium::tools

int main(int count, char** words) {
  return indium::tools::run_tool("indium-check", indium::tools::run, {count, words});
}
