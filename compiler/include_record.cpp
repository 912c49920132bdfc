#include "compiler/include_record.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "util/file.hpp"

namespace indium::compiler {

IncludeRecord record_include(const std::string& path) {
  struct stat status;
  if (stat(path.c_str(), &status) != 0) return {path};
  if (S_ISDIR(status.st_mode)) return {path, IncludeRecord::Found::Directory};
  if (!S_ISREG(status.st_mode)) return {path};
  const auto contents = util::File::open(path, O_RDONLY).read_to_end();
  if (!contents) return {path};
  return {path, IncludeRecord::Found::File, util::hash(*contents)};
}

bool are_current(std::span<const IncludeRecord> records, const std::string& directory) {
  return std::ranges::all_of(records, [&](const IncludeRecord& record) {
    const bool is_relative = !directory.empty() && !record.path.starts_with('/');
    const IncludeRecord now =
        record_include(is_relative ? directory + '/' + record.path : record.path);
    return now.found == record.found && now.contents == record.contents;
  });
}

}  // namespace indium::compiler
