// Whether compiled programs are kept. The library's own cache code decides.
#include "compiler/cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <ctime>

#include "tools/child.hpp"
#include "tools/doctor/doctor.hpp"
#include "util/file.hpp"
#include "util/text.hpp"

namespace indium::doctor {
namespace {

using util::concat;

constexpr std::string_view consequence = "\nEvery start of a program compiles its kernels again.";

// Each run replaces the one entry that the last has left.
int store_and_load() {
  const compiler::DiskCache cache = compiler::DiskCache::from_environment();
  const util::Digest key = util::hash(util::bytes_of("indium-doctor"));
  const util::Bytes contents = util::to_bytes(concat(getpid(), ' ', std::time(nullptr)));
  cache.store(key, contents);
  return cache.load(key) == contents ? tools::Passed : tools::Failed;
}

struct Usage {
  uint64_t entries = 0;
  uint64_t bytes = 0;
  uint64_t untrusted = 0;
};

Usage measure(const std::string& directory) {
  Usage usage;
  for (const std::string& path : list_folder(directory, "*.indium")) {
    struct stat status {};
    if (lstat(path.c_str(), &status) != 0) continue;
    ++usage.entries;
    usage.bytes += status.st_size;
    usage.untrusted += status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0;
  }
  return usage;
}

}  // namespace

void check_cache(Report& report) {
  const compiler::DiskCache cache = compiler::DiskCache::from_environment();
  const std::string& directory = cache.directory();
  if (directory.empty())
    return report.note("cache", concat("there is none, for want of INDIUM_CACHE_DIR, "
                                       "XDG_CACHE_HOME or HOME",
                                       consequence));
  if (cache.size_limit() == 0)
    return report.note("cache", concat("INDIUM_CACHE_SIZE turns it off", consequence));

  const tools::Outcome tried = tools::in_child({{"INDIUM_DEBUG", "cache"}}, store_and_load);
  if (tried.status != tools::Passed)
    return report.problem(
        "cache", concat(directory, " keeps nothing\n", tried.output, consequence,
                        "\nGive it room in a folder of your own, with INDIUM_CACHE_DIR and "
                        "INDIUM_CACHE_SIZE."));
  const Usage usage = measure(directory);
  report.ok("cache", concat(directory, " holds ", util::divide_up(usage.bytes, 1024), " of ",
                            cache.size_limit() / 1024, " KiB; entries: ", usage.entries));
  if (usage.untrusted != 0)
    report.note("cache",
                concat("entries ignored because another user can write them: ", usage.untrusted));
}

}  // namespace indium::doctor
