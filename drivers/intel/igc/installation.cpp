#include "drivers/intel/igc/installation.hpp"

#include <dlfcn.h>
#include <sys/stat.h>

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

// Adds the file's size and age to `facts`.
std::string find_library(std::span<const std::string> directories,
                         std::initializer_list<const char*> names, const char* package,
                         util::Writer& facts) {
  for (const std::string& directory : directories) {
    for (const char* name : names) {
      std::string path = util::concat(directory, '/', name);
      struct stat status {};
      if (stat(path.c_str(), &status) != 0) continue;
      facts(status.st_size, status.st_mtime);
      return path;
    }
  }
  throw pipe::Error(pipe::Status::CompileFailed,
                    util::concat("Intel's graphics compiler lacks ", *names.begin(),
                                 "; install Debian's ", package, " or its like"));
}

}  // namespace

IgcInstallation find_igc() {
  const std::string_view chosen = util::setting("INDIUM_INTEL_IGC_DIR");
  const std::vector<std::string> directories =
      chosen.empty() ? library_directories() : std::vector{std::string(chosen)};
  util::Writer facts;
  std::string ocloc = find_library(directories, {"libocloc.so"}, "intel-opencl-icd", facts);
  std::string igc = find_library(directories, {"libigc.so.1", "libigc.so.2"}, "libigc1", facts);
  return {std::move(ocloc), std::move(igc), util::to_hex(util::hash(facts.view()))};
}

}  // namespace indium::intel
