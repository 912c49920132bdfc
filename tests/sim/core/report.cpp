#include "tests/sim/core/report.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>

namespace indium::sim {
namespace {

constexpr int error_status = 99;

}  // namespace

std::string hex(uint64_t value) {
  char text[24];
  snprintf(text, sizeof text, "0x%" PRIx64, value);
  return text;
}

std::string setting(std::string_view name) {
  const char* value = getenv(util::concat("INDIUM_SIM_", name).c_str());
  return value != nullptr ? value : "";
}

uint64_t numeric_setting(std::string_view name, uint64_t otherwise) {
  const std::string text = setting(name);
  return text.empty() ? otherwise : strtoull(text.c_str(), nullptr, 0);
}

bool is_traced(std::string_view topic) {
  const std::string topics = setting("TRACE");
  for (std::string_view listed : util::split(topics, ','))
    if (listed == topic) return true;
  return false;
}

void trace(const std::string& line) { dprintf(STDERR_FILENO, "sim: %s\n", line.c_str()); }

void report(const Error& error) {
  trace("error: " + error.message);
  const std::string path = setting("DIR") + "/errors";
  const int log = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (log >= 0) {
    dprintf(log, "%s\n", error.message.c_str());
    close(log);
  }
  if (setting("ON_ERROR") != "reset") _exit(error_status);
}

}  // namespace indium::sim
