#include "drivers/llvmpipe/machine.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "util/bytes.hpp"
#include "util/system.hpp"
#include "util/text.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace indium::llvmpipe {
namespace {

std::optional<uint64_t> read_count(const std::string& path) {
  return util::parse_count(util::read_system_file(path));
}

void tighten(std::optional<uint64_t>& limit, std::optional<uint64_t> other) {
  if (other) limit = std::min(limit.value_or(*other), *other);
}

std::optional<uint64_t> cores_in_quota(std::string_view quota_and_period) {
  const std::vector<std::string_view> words = util::split(quota_and_period, ' ');
  if (words.size() != 2) return std::nullopt;
  const std::optional<uint64_t> quota = util::parse_count(words[0]);
  const uint64_t period = util::parse_count(words[1]).value_or(0);
  if (!quota || period == 0) return std::nullopt;
  return util::divide_up(*quota, period);
}

// Version 2 has one hierarchy, whose controller has no name.
void read_group(std::string_view controller, const std::string& folder, CgroupLimits& limits) {
  const auto read = [&](const char* file) { return util::read_system_file(folder + file); };
  if (controller.empty()) {
    tighten(limits.cores, cores_in_quota(read("/cpu.max")));
    tighten(limits.memory, util::parse_count(read("/memory.max")));
  } else if (controller == "cpu") {
    tighten(limits.cores,
            cores_in_quota(read("/cpu.cfs_quota_us") + ' ' + read("/cpu.cfs_period_us")));
  } else if (controller == "memory") {
    tighten(limits.memory, util::parse_count(read("/memory.limit_in_bytes")));
  }
}

#if defined(__x86_64__)

void identify(Machine& machine) {
  uint32_t words[12] = {};
  __get_cpuid(0, &words[0], &words[1], &words[2], &words[3]);
  if (words[1] == signature_INTEL_ebx) machine.vendor_id = 0x8086;
  if (words[1] == signature_AMD_ebx) machine.vendor_id = 0x1022;

  for (size_t part = 0; part < 3; ++part) {
    uint32_t* out = &words[4 * part];
    __cpuid(0x80000002 + part, out[0], out[1], out[2], out[3]);
  }
  const char* brand = reinterpret_cast<const char*>(words);
  for (std::string_view word : util::split({brand, strnlen(brand, sizeof words)}, ' '))
    machine.model += util::concat(machine.model.empty() ? "" : " ", word);
  if (machine.model.empty()) machine.model = "x86-64";
}

#else

void identify(Machine& machine) {
  machine.model = "AArch64";
  machine.vendor_id = 0x13b5;
}

#endif

uint32_t read_clock_mhz() {
  if (const auto khz = read_count("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq"))
    return *khz / 1000;
  // Virtual machines have only a line such as "cpu MHz : 2445.404".
  const std::string info = util::read_system_file("/proc/cpuinfo");
  const size_t start = info.find_first_of("0123456789", info.find("cpu MHz"));
  if (start == std::string::npos) return 0;
  return util::parse_count(info.substr(start, info.find('.', start) - start)).value_or(0);
}

void measure_caches(Machine& machine) {
  const long size = std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE));
  const long line = sysconf(_SC_LEVEL1_DCACHE_LINESIZE);
  // The C library does not know every processor.
  machine.cache_size = size > 0 ? size : 4 << 20;
  machine.cache_line = line > 0 ? line : 64;
}

Machine inspect() {
  constexpr uint64_t max_threads = 1024;
  constexpr uint64_t least_memory = 256 << 20;  // The specification's smallest device fits in it.
  const CgroupLimits limits =
      read_cgroup_limits(util::read_system_file("/proc/self/cgroup"), "/sys/fs/cgroup");

  Machine machine{.clock_mhz = read_clock_mhz()};
  identify(machine);
  measure_caches(machine);

  uint64_t threads = process_affinity().count();
  threads = std::min(threads, limits.cores.value_or(threads));
  if (const uint64_t asked = util::count_setting("INDIUM_LLVMPIPE_THREADS").value_or(0))
    threads = asked;
  machine.threads = std::clamp<uint64_t>(threads, 1, max_threads);

  const uint64_t installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  machine.memory = std::min(installed, limits.memory.value_or(installed));
  if (const auto asked = util::size_setting("INDIUM_LLVMPIPE_MEMORY"))
    machine.memory = std::min(machine.memory, std::max(*asked, least_memory));
  return machine;
}

}  // namespace

AffinityMask process_affinity() {
  AffinityMask mask{};
  sched_getaffinity(getpid(), sizeof mask, mask.sets);
  return mask;
}

const Machine& machine() {
  // Never destroyed, because workers may outlive the exit handlers.
  static const Machine& inspected = *new Machine(inspect());
  return inspected;
}

CgroupLimits read_cgroup_limits(std::string_view membership, const std::string& mount_point) {
  CgroupLimits limits;
  for (std::string_view line : util::split(membership, '\n')) {  // ID:CONTROLLERS:PATH
    line.remove_prefix(line.find(':') + 1);
    const size_t colon = line.find(':');
    if (colon == std::string_view::npos) continue;
    std::vector<std::string_view> controllers = util::split(line.substr(0, colon), ',');
    if (controllers.empty()) controllers.emplace_back();

    for (std::string_view controller : controllers) {
      std::string folder = util::concat(mount_point, '/', controller);
      read_group(controller, folder, limits);
      for (std::string_view child : util::split(line.substr(colon + 1), '/'))
        read_group(controller, folder += util::concat('/', child), limits);
    }
  }
  return limits;
}

}  // namespace indium::llvmpipe
