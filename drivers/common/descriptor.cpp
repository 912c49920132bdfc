#include "drivers/common/descriptor.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "pipe/error.hpp"
#include "util/file.hpp"

namespace indium::common {

bool give_copy_of(int descriptor, const std::function<bool(int copy)>& import) {
  util::File copy = util::File::adopt(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  if (!copy)
    throw pipe::Error(pipe::Status::OutOfResources,
                      "cannot copy a descriptor: " + util::last_error());
  const bool has_taken = import(copy.descriptor());
  // lavapipe closes one that it refuses, too.
  struct stat original {
  }, now{};
  if (has_taken || fstat(descriptor, &original) != 0 || fstat(copy.descriptor(), &now) != 0 ||
      now.st_dev != original.st_dev || now.st_ino != original.st_ino)
    copy.release();
  return has_taken;
}

}  // namespace indium::common
