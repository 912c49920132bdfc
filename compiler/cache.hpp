// A directory of checksummed entries, shared by all of one user's processes without locks.
// Nothing here fails: an entry that cannot be written or trusted is a miss.
#pragma once

#include <optional>
#include <string>

#include "util/hash.hpp"

namespace indium::compiler {

class DiskCache {
 public:
  // An empty directory or a size limit of 0 turns the cache off.
  DiskCache(std::string directory, uint64_t size_limit);
  static DiskCache from_environment();

  bool enabled() const { return !directory_.empty() && block_limit_ != 0; }
  const std::string& directory() const { return directory_; }
  uint64_t size_limit() const;

  std::optional<util::Bytes> load(const util::Digest& key) const;
  // Drops the entries that were used longest ago to stay within the limit.
  void store(const util::Digest& key, util::ByteView contents) const;

 private:
  std::string path_of(std::string_view name) const;
  bool write_entry(const util::Digest& key, util::ByteView entry) const;
  void count_blocks(uint64_t added) const;
  uint64_t evict_down_to(uint64_t blocks) const;

  std::string directory_;
  uint64_t block_limit_;
};

}  // namespace indium::compiler
