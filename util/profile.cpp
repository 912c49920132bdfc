#include "util/profile.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "util/debug.hpp"
#include "util/file.hpp"
#include "util/system.hpp"
#include "util/thread.hpp"

namespace indium::util {
namespace {

File open_profile() {
  const std::string path(setting("INDIUM_PROFILE"));
  if (path.empty()) return {};
  File file = File::open(path, O_WRONLY | O_APPEND | O_CREAT);
  if (!file) print_line(concat("cannot write a profile to ", path, ": ", last_error()));
  return file;
}

// Commands may end while the process exits.
const File& profile() {
  static const File& file = *new File(open_profile());
  return file;
}

}  // namespace

bool profiling() { return static_cast<bool>(profile()); }

void record(ProfileEntry entry) noexcept {
  try {
    entry.process = getpid();
    if (!profile().write(encode(entry))) print_line_once("the profile has gaps: " + last_error());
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
