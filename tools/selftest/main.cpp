// indium-selftest: runs checked kernels on each device, and prints a report.
//
// Only child processes use OpenCL, so a check that crashes, hangs or resets the GPU costs no other.
#include <sys/mman.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "tests/support/opencl.hpp"
#include "tools/selftest/checks.hpp"
#include "util/file.hpp"
#include "util/system.hpp"
#include "util/text.hpp"

namespace indium::selftest {
namespace {

using util::concat;

constexpr unsigned patience_seconds = 120;
enum Exit : int { Passed = 0, Failed = 1, Misused = 2, Absent = 77 };

constexpr const char* usage = R"(Usage: indium-selftest [DRIVER...]
Runs checked kernels on every device of these drivers, enabled or not, and prints a report.
The default is all: )" INDIUM_DRIVERS R"(.
The exit status is 0 if a device was found and no check failed.
Save your work first: a fault in a GPU's driver can take the display down.)";

// Written out at once, in case the machine does not survive the next check.
void print(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
  fdatasync(STDOUT_FILENO);
}

struct Outcome {
  int status = Failed;
  std::string output;
};

[[noreturn]] void be_child(const std::string& device, const char* topics,
                           const std::function<int()>& body) {
  setenv("INDIUM_ENABLE", device.c_str(), 1);
  setenv("INDIUM_DEBUG", concat(topics, ',', util::setting("INDIUM_DEBUG")).c_str(), 1);
  alarm(patience_seconds);
  int status = Failed;
  try {
    status = body();
  } catch (const std::exception& error) {
    print(concat(error.what(), '\n'));
  }
  _exit(status);
}

// `topics` are for INDIUM_DEBUG.
Outcome in_child(const std::string& device, const char* topics, const std::function<int()>& body) {
  const util::File log(memfd_create("output", MFD_CLOEXEC));
  const pid_t child = log ? fork() : -1;
  if (child == 0) {
    dup2(log.descriptor(), STDOUT_FILENO);
    dup2(log.descriptor(), STDERR_FILENO);
    be_child(device, topics, body);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) return {Failed, util::last_error()};
  lseek(log.descriptor(), 0, SEEK_SET);
  const std::string output(util::text_of(log.read_to_end().value_or(util::Bytes())));
  if (WIFEXITED(status)) return {WEXITSTATUS(status), output};
  const int signal = WTERMSIG(status);
  return {Failed,
          output + (signal == SIGALRM ? concat("no end after ", patience_seconds, " seconds")
                                      : strsignal(signal))};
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
    const Outcome outcome = in_child(device, "errors", [&] {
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
    const Outcome found = in_child(index == 0 ? std::string(driver) : device,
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
