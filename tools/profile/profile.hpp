#pragma once

#include <span>

#include "util/profile.hpp"

namespace indium::tools {

using Entries = std::span<const util::ProfileEntry>;

// Tables of the time taken, and the remarks on up to `most_kernels` hot kernels.
std::string summary_of(Entries entries, size_t most_kernels);

// In the JSON form of Chrome's trace events, which Perfetto reads.
std::string trace_of(Entries entries);

}  // namespace indium::tools
