#include "util/profile.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>

#include "util/debug.hpp"
#include "util/file.hpp"
#include "util/system.hpp"
#include "util/thread.hpp"

namespace indium::util {
namespace {

File open_profile(const std::string& path) {
  return File::open(path, O_WRONLY | O_APPEND | O_CREAT);
}

std::string find_profile() {
  const std::string path(setting("INDIUM_PROFILE"));
  if (path.empty()) return {};
  char whole[PATH_MAX];
  if (open_profile(path) && realpath(path.c_str(), whole) != nullptr) return whole;
  print_line(concat("cannot write a profile to ", path, ": ", last_error()));
  return {};
}

// It is opened for each record, since the application may close a descriptor and reuse its number.
// Commands may end while the process exits.
const std::string& profile_path() {
  static const std::string& path = *new std::string(find_profile());
  return path;
}

}  // namespace

bool profiling() { return !profile_path().empty(); }

void record(ProfileEntry entry) noexcept {
  try {
    entry.process = getpid();
    if (!open_profile(profile_path()).write(encode(entry)))
      print_line_once("the profile has gaps: " + last_error());
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): saying so would take memory.
  }
}

void record_remarks(std::string_view kernel, std::string_view remarks, ProfileEntry::Kind kind) {
  if (!profiling() || remarks.empty()) return;
  record({.kind = kind,
          .name = std::string(kernel),
          .text = std::string(remarks),
          .start_ns = now_ns(),
          .end_ns = now_ns()});
}

}  // namespace indium::util
