#include "util/checks.hpp"

#include <fcntl.h>

#include "util/debug.hpp"
#include "util/file.hpp"
#include "util/system.hpp"

namespace indium::util {
namespace {

uint32_t read_checks() {
  uint32_t all = 0;
  for (const std::string_view name : split(setting("INDIUM_CHECK"), ',')) {
    all |= check_named(name);
    if (check_named(name) == 0)
      print_line(concat("INDIUM_CHECK has '", name, "', which is none of ", check_names));
  }
  return all;
}

}  // namespace

// The checks that follow accesses must know that those are in bounds.
uint32_t check_named(std::string_view name) {
  if (name == "bounds") return abi::CheckBounds;
  if (name == "races") return abi::CheckRaces | abi::CheckBounds;
  if (name == "barriers") return abi::CheckBarriers;
  if (name == "uninitialized") return abi::CheckUninitialized | abi::CheckBounds;
  if (name == "arithmetic") return abi::CheckArithmetic;
  if (name == "api") return abi::CheckApi | abi::CheckBounds;
  return name == "all" ? uint32_t{abi::AllChecks} : 0;
}

uint32_t checks() {
  static const uint32_t all = read_checks();
  return all;
}

void log_check(CheckOutcome outcome) {
  const std::string path(setting("INDIUM_CHECK_LOG"));
  if (!path.empty())
    File::open(path, O_WRONLY | O_APPEND | O_CREAT).write(std::as_bytes(std::span(&outcome, 1)));
}

}  // namespace indium::util
