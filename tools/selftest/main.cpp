// indium-selftest: runs checked kernels on each device, and prints a report.
#include <sys/utsname.h>

#include <algorithm>
#include <cstdio>

#include "tests/support/opencl.hpp"
#include "tools/child.hpp"
#include "tools/selftest/checks.hpp"
#include "util/system.hpp"
#include "util/text.hpp"

namespace indium::selftest {
namespace {

using namespace tools;
using util::concat;

constexpr const char* usage = R"(Usage: indium-selftest [DRIVER...]
Runs checked kernels on every device of these drivers, enabled or not, and prints a report.
The default is all: )" INDIUM_DRIVERS R"(.
The exit status is 0 if a device was found and no check failed.
Save your work first: a fault in a GPU's driver can take the display down.)";

// `topics` are for INDIUM_DEBUG.
Outcome on_device(const std::string& device, const char* topics, const std::function<int()>& body) {
  return in_child({{"INDIUM_ENABLE", device},
                   {"INDIUM_DEBUG", concat(topics, ',', util::setting("INDIUM_DEBUG"))}},
                  body);
}

void print_indented(const std::string& output) {
  for (const std::string_view line : util::split(output, '\n'))
    if (!line.ends_with("not enabled; see INDIUM_ENABLE")) print(concat("    ", line, '\n'));
}

void describe_system() {
  utsname system{};
  uname(&system);
  print(concat("Indium ", INDIUM_VERSION, " self-test\n", system.sysname, ' ', system.release, ' ',
               system.machine, '\n'));
  const std::string release = util::read_system_file("/etc/os-release");
  constexpr std::string_view key = "PRETTY_NAME=";
  for (const std::string_view line : util::split(release, '\n'))
    if (line.starts_with(key)) print(concat(line.substr(key.size()), '\n'));
}

int describe_device() {
  using namespace test;
  cl_uint devices = 0;
  clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &devices);
  if (devices == 0) return Absent;
  const auto text = [](cl_device_info name) {
    return info_string(clGetDeviceInfo, device(), name);
  };
  const auto count = [](cl_device_info name) {
    return info<cl_uint>(clGetDeviceInfo, device(), name);
  };
  const auto size = [](cl_device_info name) {
    return info<cl_ulong>(clGetDeviceInfo, device(), name);
  };
  print(concat(text(CL_DEVICE_NAME), "\ndriver ", text(CL_DRIVER_VERSION), '\n',
               count(CL_DEVICE_MAX_COMPUTE_UNITS), " compute units at ",
               count(CL_DEVICE_MAX_CLOCK_FREQUENCY), " MHz, ",
               size(CL_DEVICE_GLOBAL_MEM_SIZE) >> 20, " MiB of global and ",
               size(CL_DEVICE_LOCAL_MEM_SIZE) >> 10, " KiB of local memory\n"));
  return Passed;
}

struct Tally {
  unsigned passed = 0;
  unsigned failed = 0;
  unsigned skipped = 0;
};

void run_checks(const std::string& device, Tally& tally) {
  for (const Check& check : all_checks()) {
    std::string label = concat("  ", check.name, ' ');
    label.resize(32, '.');
    print(label);
    const Outcome outcome = on_device(device, "errors", [&] {
      if (!check.needs.empty() && !test::supports(check.needs)) return Absent;
      check.run();
      return Passed;
    });
    const bool passed = outcome.status == Passed;
    const bool skipped = outcome.status == Absent;
    ++(passed ? tally.passed : skipped ? tally.skipped : tally.failed);
    print(passed ? " ok\n" : skipped ? concat(" skipped: no ", check.needs, '\n') : " FAILED\n");
    print_indented(outcome.output);
  }
}

void test_driver(std::string_view driver, Tally& tally) {
  for (unsigned index = 0;; ++index) {
    const std::string device = concat(driver, ':', index);
    // The first probe tells of every device that the driver leaves out.
    const Outcome found = on_device(index == 0 ? std::string(driver) : device,
                                    index == 0 ? "drivers" : "errors", describe_device);
    if (found.status == Absent && index != 0) return;
    print(found.status == Passed ? concat('\n', device, '\n')
                                 : concat('\n', driver, ": no device\n"));
    print_indented(found.output);
    if (found.status != Passed) {
      tally.failed += found.status != Absent;
      return;
    }
    run_checks(device, tally);
  }
}

int run(std::vector<std::string_view> drivers) {
  const std::vector<std::string_view> known = util::split(INDIUM_DRIVERS, ' ');
  for (const std::string_view driver : drivers) {
    if (std::ranges::count(known, driver) != 0) continue;
    const bool asked = driver == "-h" || driver == "--help";
    std::fprintf(asked ? stdout : stderr, "%s\n", usage);
    return asked ? Passed : Misused;
  }
  describe_system();
  Tally tally;
  for (const std::string_view driver : drivers.empty() ? known : drivers)
    test_driver(driver, tally);
  print(concat('\n', tally.passed, " passed, ", tally.failed, " failed, ", tally.skipped,
               " skipped\n"));
  return tally.passed != 0 && tally.failed == 0 ? Passed : Failed;
}

}  // namespace
}  // namespace indium::selftest

int main(int count, char** arguments) {
  return indium::selftest::run({arguments + 1, arguments + count});
}
