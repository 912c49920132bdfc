#include "compiler/cache.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <ctime>
#include <memory>

#include "util/debug.hpp"
#include "util/file.hpp"
#include "util/serial.hpp"
#include "util/system.hpp"

namespace indium::compiler {
namespace {

using util::File;

constexpr uint64_t block_size = 4096;
constexpr uint64_t default_size_limit = uint64_t{512} << 20;
// An entry's time says when it was last used, to within this, so that most hits write nothing.
constexpr time_t use_time_resolution = 3600;
// Its length is the number of blocks in use. Appending is atomic, so no store need list the
// directory or take a lock.
constexpr std::string_view tally_name = "indium-tally";
constexpr std::string_view entry_suffix = ".indium";

std::string default_directory() {
  if (const auto chosen = util::setting("INDIUM_CACHE_DIR"); !chosen.empty())
    return std::string(chosen);
  if (const auto base = util::setting("XDG_CACHE_HOME"); base.starts_with('/'))
    return util::concat(base, "/indium");
  if (const auto home = util::setting("HOME"); home.starts_with('/'))
    return util::concat(home, "/.cache/indium");
  return {};
}

std::string entry_name(const util::Digest& key) {
  return util::concat(util::to_hex(key), entry_suffix);
}

// The user may point the cache at a directory that holds other things. Half-written entries match.
bool is_entry_name(std::string_view name) {
  return name.find(entry_suffix) == 2 * sizeof(util::Digest);
}

// Entries hold machine code, so no other user may have had a hand in them.
bool is_private(const struct stat& status) {
  return S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void make_directories(const std::string& path) {
  if (access(path.c_str(), F_OK) == 0) return;
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    mkdir(path.substr(0, end).c_str(), 0700);
  }
}

// Writing past the process's limit would raise SIGXFSZ.
bool may_write(uint64_t file_size) {
  rlimit limit;
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && file_size <= limit.rlim_cur;
}

struct StoredEntry {
  std::pair<time_t, long> last_use;
  uint64_t blocks;
  std::string name;
};

std::vector<StoredEntry> list_entries(const std::string& directory) {
  std::vector<StoredEntry> entries;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(directory.c_str()), closedir);
  while (const dirent* item = listing ? readdir(listing.get()) : nullptr) {
    struct stat status;
    if (is_entry_name(item->d_name) &&
        fstatat(dirfd(listing.get()), item->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
      entries.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                         util::divide_up(status.st_size, block_size),
                         item->d_name});
  }
  return entries;
}

}  // namespace

DiskCache::DiskCache(std::string directory, uint64_t size_limit)
    : directory_(std::move(directory)), block_limit_(size_limit / block_size) {}

DiskCache DiskCache::from_environment() {
  return {default_directory(),
          util::size_setting("INDIUM_CACHE_SIZE").value_or(default_size_limit)};
}

uint64_t DiskCache::size_limit() const { return block_limit_ * block_size; }

std::string DiskCache::path_of(std::string_view name) const {
  return util::concat(directory_, '/', name);
}

// An entry is a checksum of the rest, the key, and the contents.
std::optional<util::Bytes> DiskCache::load(const util::Digest& key) const {
  if (!enabled()) return std::nullopt;
  const File file = File::open(path_of(entry_name(key)), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  struct stat status;
  if (!file || fstat(file.descriptor(), &status) != 0 || !is_private(status) ||
      status.st_size / block_size > block_limit_)
    return std::nullopt;
  const auto entry = file.read_to_end();
  if (!entry || entry->size() < 2 * sizeof key) return std::nullopt;

  util::Reader reader(*entry);
  const auto checksum = reader.read<util::Digest>();
  if (checksum != util::hash(reader.rest()) || reader.read<util::Digest>() != key) {
    util::debug(util::Debug::Cache, path_of(entry_name(key)), " is damaged");
    return std::nullopt;
  }
  if (std::time(nullptr) - status.st_mtime > use_time_resolution)
    futimens(file.descriptor(), nullptr);
  return util::Bytes(reader.rest().begin(), reader.rest().end());
}

void DiskCache::store(const util::Digest& key, util::ByteView contents) const {
  if (!enabled()) return;
  util::Writer checked;
  checked(key);
  checked.raw(contents);
  util::Writer entry;
  entry(util::hash(checked.view()));
  entry.raw(checked.view());

  const uint64_t blocks = util::divide_up(entry.view().size(), block_size);
  if (blocks > block_limit_ / 2 || !may_write(entry.view().size() + 2 * block_limit_)) return;
  make_directories(directory_);
  if (write_entry(key, entry.view()))
    count_blocks(blocks);
  else
    util::debug(util::Debug::Cache, "cannot write to ", directory_, ": ", util::last_error());
}

bool DiskCache::write_entry(const util::Digest& key, util::ByteView entry) const {
  const std::string path = path_of(entry_name(key));
  std::string temporary = path + ".XXXXXX";
  const File file(mkostemp(temporary.data(), O_CLOEXEC));
  if (!file) return false;
  if (file.write(entry) && rename(temporary.c_str(), path.c_str()) == 0) return true;
  unlink(temporary.c_str());
  return false;
}

void DiskCache::count_blocks(uint64_t added) const {
  const File tally =
      File::open(path_of(tally_name), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK);
  struct stat status;
  const bool is_sound = tally && fstat(tally.descriptor(), &status) == 0 && is_private(status);
  // An empty tally may be a lost one.
  if (is_sound && status.st_size != 0 && status.st_size + added <= block_limit_ &&
      tally.write(util::Bytes(added)))
    return;
  const uint64_t kept = evict_down_to(block_limit_ - block_limit_ / 4);
  if (is_sound && ftruncate(tally.descriptor(), static_cast<off_t>(kept)) != 0)
    unlink(path_of(tally_name).c_str());
}

// Returns the blocks that remain.
uint64_t DiskCache::evict_down_to(uint64_t blocks) const {
  std::vector<StoredEntry> entries = list_entries(directory_);
  std::ranges::sort(entries, std::greater(), &StoredEntry::last_use);
  uint64_t kept = 0;
  for (const StoredEntry& entry : entries) {
    if (kept + entry.blocks <= blocks)
      kept += entry.blocks;
    else
      unlink(path_of(entry.name).c_str());
  }
  return kept;
}

}  // namespace indium::compiler
