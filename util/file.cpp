#include "util/file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace indium::util {

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

File File::adopt(int descriptor) {
  File file(descriptor);
  if (!file || descriptor > STDERR_FILENO) return file;
  return File(fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

File File::open(const std::string& path, int flags) {
  return adopt(::open(path.c_str(), flags | O_CLOEXEC, 0600));
}

std::optional<Bytes> File::read_to_end() const {
  struct stat status;
  if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) return std::nullopt;
  // The size is only a hint: pipes have none, and files grow.
  Bytes bytes(status.st_size + 1);
  size_t used = 0;
  while (true) {
    if (used == bytes.size()) bytes.resize(2 * used + 4096);
    const ssize_t count = read(descriptor_, &bytes[used], bytes.size() - used);
    if (count == 0) break;
    if (count > 0)
      used += count;
    else if (errno != EINTR)
      return std::nullopt;
  }
  bytes.resize(used);
  return bytes;
}

bool File::write(ByteView bytes) const {
  // Writing past the process's limit would raise SIGXFSZ.
  rlimit limit;
  struct stat status;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
      fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) &&
      status.st_size + bytes.size() > limit.rlim_cur) {
    errno = EFBIG;
    return false;
  }
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count >= 0)
      bytes = bytes.subspan(count);
    else if (errno != EINTR)
      return false;
  }
  return true;
}

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace indium::util
