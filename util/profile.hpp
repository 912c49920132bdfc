// The record of a run, which the library appends to the file that INDIUM_PROFILE names and
// indium-profile reads. Times are those of now_ns.
#pragma once

#include <string>
#include <vector>

#include "util/serial.hpp"

namespace indium::util {

struct ProfileEntry {
  enum class Kind : uint8_t {
    Kernel,
    Transfer,
    OtherCommand,
    Compile,
    BackgroundCompile,
    CacheHit,
    Remarks,    // On the code that the kernel of this name runs from now on.
    Resources,  // More of those, from a GPU maker's compiler in this process.
  };

  Kind kind = Kind::OtherCommand;
  std::string name;
  std::string text;  // A command's device, or the remarks.
  uint64_t process = 0;
  uint64_t track = 0;  // A command's queue, or the thread that waited for a compile.
  uint64_t queued_ns = 0;
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  uint64_t amount = 0;  // Work-items or bytes.
  uint64_t id = 0;      // Of a command, within its process.
  std::vector<uint64_t> waits = {};
};

void transfer(auto& archive, ProfileEntry& entry) {
  auto& [kind, name, text, process, track, queued_ns, start_ns, end_ns, amount, id, waits] = entry;
  archive(kind, name, text, process, track, queued_ns, start_ns, end_ns, amount, id, waits);
}

bool profiling();

// One write, so that processes can share the file and a crash loses nothing. It sets `process`.
void record(ProfileEntry entry) noexcept;

void record_remarks(std::string_view kernel, std::string_view remarks,
                    ProfileEntry::Kind kind = ProfileEntry::Kind::Remarks);

}  // namespace indium::util
