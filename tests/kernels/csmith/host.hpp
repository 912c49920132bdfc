// Runs Csmith, and the host's C compiler on what it makes. Both leave their files in `folder`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace indium::csmith {

std::string run_csmith(const std::filesystem::path& folder, const std::string& arguments);

// Csmith's guarded arithmetic from its installed header, for either language.
std::string safe_math();

struct Sample {
  uint32_t variation;
  uint64_t checksum;
  bool operator==(const Sample&) const = default;
};

enum class HostBuild {
  Quick,
  // Optimises, traps on undefined behaviour and fills new variables with other bytes.
  Suspicious,
};

// Runs a rewritten program with each of the first `count` variations, and leaves out those that
// take too many steps. Nothing if it crashes.
std::optional<std::vector<Sample>> run_on_host(const std::filesystem::path& folder,
                                               const std::string& program, unsigned count,
                                               HostBuild build);

}  // namespace indium::csmith
