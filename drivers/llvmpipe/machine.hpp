// The processor and memory that this process may use.
#pragma once

#include <sched.h>

#include <cstdint>
#include <optional>
#include <string>

namespace indium::llvmpipe {

// Room for more CPUs than one cpu_set_t has.
struct AffinityMask {
  uint32_t count() const { return CPU_COUNT_S(sizeof sets, sets); }

  cpu_set_t sets[8];
};

// The main thread's, as it is now. That is the one which taskset and MPI launchers set.
AffinityMask process_affinity();

struct Machine {
  std::string model;
  uint32_t vendor_id = 0;  // PCI's number for the processor's maker.
  uint32_t clock_mhz = 0;
  uint32_t threads = 1;  // How many may compute at once.
  uint64_t memory = 0;
  uint64_t cache_size = 0;  // Of the last level.
  uint32_t cache_line = 0;
};

// As it was on the first call.
const Machine& machine();

struct CgroupLimits {
  std::optional<uint64_t> cores;
  std::optional<uint64_t> memory;
};

// The tightest limits on the groups that `membership` names, in the format of /proc/self/cgroup,
// and on their ancestors.
CgroupLimits read_cgroup_limits(std::string_view membership, const std::string& mount_point);

}  // namespace indium::llvmpipe
