#include "drivers/intel/igc/installation.hpp"

#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "pipe/error.hpp"
#include "util/hash.hpp"
#include "util/serial.hpp"
#include "util/system.hpp"
#include "util/text.hpp"

namespace indium::intel {
namespace {

// Those that the dynamic loader searches, and those of Intel's own packages.
std::vector<std::string> library_directories() {
  std::vector<std::string> directories;
  void* program = dlopen(nullptr, RTLD_LAZY);
  Dl_serinfo size{};
  if (dlinfo(program, RTLD_DI_SERINFOSIZE, &size) == 0) {
    std::vector<Dl_serinfo> room(util::divide_up(size.dls_size, sizeof size) + 1);
    room[0] = size;
    if (dlinfo(program, RTLD_DI_SERINFO, room.data()) == 0)
      for (const Dl_serpath& path : std::span(&room[0].dls_serpath[0], size.dls_cnt))
        directories.emplace_back(path.dls_name);
  }
  dlclose(program);
  directories.insert(directories.end(), {"/usr/local/lib", "/usr/local/lib64"});
  return directories;
}

// Empty if it is missing.
std::string find_library(std::span<const std::string> directories, std::string_view name) {
  for (const std::string& directory : directories)
    if (std::string path = util::concat(directory, '/', name); access(path.c_str(), F_OK) == 0)
      return path;
  return "";
}

void require(const std::string& path, const char* name, const char* package) {
  if (path.empty())
    throw pipe::Error(pipe::Status::CompileFailed,
                      util::concat("Intel's graphics compiler lacks ", name, "; install Debian's ",
                                   package, " or its like"));
}

std::string stamp_of(const IgcInstallation& installation) {
  util::Writer facts;
  for (const std::string& path : {installation.ocloc, installation.igc}) {
    struct stat status {};
    stat(path.c_str(), &status);
    facts(status.st_size, status.st_mtime);
  }
  return util::to_hex(util::hash(facts.view()));
}

}  // namespace

// IGC 2 and its ocloc have dropped the chips before Gen12, which a legacy ocloc serves with IGC 1.
IgcInstallation find_igc(std::string_view device) {
  const std::string_view chosen = util::setting("INDIUM_INTEL_IGC_DIR");
  const std::vector<std::string> directories =
      chosen.empty() ? library_directories() : std::vector{std::string(chosen)};
  const auto find = [&](std::string_view name) { return find_library(directories, name); };
  const bool is_legacy = std::ranges::count(util::split("skl kbl cfl icllp", ' '), device) != 0;
  IgcInstallation found{.ocloc = find("libocloc.so"), .igc = find("libigc.so.2")};
  std::string legacy_ocloc = find("libocloc_legacy1.so");
  if (is_legacy && (!found.igc.empty() || !legacy_ocloc.empty())) {
    require(legacy_ocloc, "libocloc_legacy1.so", "intel-ocloc-legacy");
    found = {.ocloc = std::move(legacy_ocloc)};
  }
  require(found.ocloc, "libocloc.so", "intel-ocloc (in Debian 12, intel-opencl-icd)");
  if (found.igc.empty()) found.igc = find("libigc.so.1");
  require(found.igc, "libigc.so", is_legacy ? "libigc1" : "libigc2 (in Debian 12, libigc1)");
  found.stamp = stamp_of(found);
  return found;
}

}  // namespace indium::intel
