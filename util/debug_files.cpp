#include "util/debug_files.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "util/system.hpp"
#include "util/text.hpp"

namespace indium::util {
namespace {

// On failure, the files in it cannot be made.
std::string make_folder() {
  const std::string_view chosen = setting("TMPDIR");
  std::string folder = concat(chosen.starts_with('/') ? chosen : "/tmp", "/indium-XXXXXX");
  return mkdtemp(folder.data()) != nullptr ? folder : "/dev/null";
}

}  // namespace

std::string new_debug_file(std::string_view name) {
  static const std::string& folder = *new std::string(make_folder());
  static std::atomic<unsigned> count = 0;
  return concat(folder, '/', getpid(), '-', ++count, '-', name);
}

bool is_traced() {
  const std::string status = read_system_file("/proc/self/status");
  return status.find("TracerPid:") != status.npos && status.find("TracerPid:\t0") == status.npos;
}

}  // namespace indium::util
