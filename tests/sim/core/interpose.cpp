// The C library's functions through which a program finds and uses a render node. In a process that
// looks for no GPU they only compare a path's first bytes.
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "tests/sim/core/client.hpp"
#include "tests/sim/core/file_tree.hpp"

// Calls the C library's function of that name, which has the type of our `wrapper`.
#define NEXT(wrapper, name)                                                                    \
  [] {                                                                                         \
    static const auto next = reinterpret_cast<decltype(&(wrapper))>(dlsym(RTLD_NEXT, (name))); \
    return next;                                                                               \
  }()
// The headers rename and fortify these functions, so ours get their names from the assembler.
#define EXPORT(wrapper, name) \
  extern "C"                  \
      [[gnu::visibility("default"), gnu::alias(#wrapper)]] decltype(wrapper) as_##name asm(#name)
#define EXPORT_WITH_64(wrapper, name) \
  EXPORT(wrapper, name);              \
  EXPORT(wrapper, name##64)

static_assert(sizeof(long) == 8, "stat and stat64 are taken to be one function");

namespace indium::sim {
namespace {

// Each open of the node gets a file position of its own, which names its client. Duplicates of a
// descriptor share the position, so dup and fcntl need no wrapper.
std::map<off_t, std::shared_ptr<Client>>& clients() {
  static auto* const all = new std::map<off_t, std::shared_ptr<Client>>;
  return *all;
}

bool is_node(int file) {
  struct stat status {};
  return file >= 0 && has_file_tree() && fstat(file, &status) == 0 &&
         sim::is_node(status.st_dev, status.st_ino);
}

off_t position_of(int file) { return lseek(file, 0, SEEK_CUR); }

std::shared_ptr<Client> client_of(int file) {
  const auto found = clients().find(position_of(file));
  if (found == clients().end()) refuse(EBADF, "the node was not opened with open()");
  return found->second;
}

// Runs `body` as the kernel would a system call. False, with errno set, if it fails.
bool enter_kernel(const std::string& call, const std::function<void()>& body) {
  static const bool traced = is_traced("ioctl");
  const std::lock_guard held(kernel_lock());
  try {
    body();
    if (traced) trace(call);
    return true;
  } catch (const Refusal& refusal) {
    if (traced) trace(call + " refused: " + refusal.reason);
    errno = refusal.code;
  } catch (const Error& error) {
    report(error);
    errno = EINVAL;
  }
  return false;
}

int adopt(int file) {
  if (!is_node(file)) return file;
  const bool opened = enter_kernel("open", [&] {
    static off_t last_position = 0;
    if (!setting("DENY").empty()) refuse(EACCES, "INDIUM_SIM_DENY is set");
    clients()[lseek(file, ++last_position, SEEK_SET)] = device().open();
  });
  if (opened) return file;
  const int reason = errno;
  close(file);
  errno = reason;
  return -1;
}

bool is_still_open(off_t position) {
  DIR* files = opendir("/proc/self/fd");
  if (files == nullptr) return true;
  bool found = false;
  while (const dirent* entry = readdir(files)) {
    const int file = atoi(entry->d_name);
    found |= is_node(file) && position_of(file) == position;
  }
  closedir(files);
  return found;
}

int disguise(int result, struct stat* status) {
  if (result == 0 && sim::is_node(status->st_dev, status->st_ino)) {
    status->st_mode = S_IFCHR | 0666;
    status->st_rdev = makedev(node_major, node_minor);
  }
  return result;
}

}  // namespace

extern "C" {

// The mode is a variadic argument, which the supported ABIs pass like a named one.
int sim_openat(int folder, const char* path, int flags, mode_t mode) {
  return adopt(NEXT(sim_openat, "openat64")(folder, Redirected(path), flags, mode));
}
int sim_open(const char* path, int flags, mode_t mode) {
  return adopt(NEXT(sim_open, "open64")(Redirected(path), flags, mode));
}
int sim_checked_open(const char* path, int flags) { return sim_open(path, flags, 0); }
FILE* sim_fopen(const char* path, const char* mode) {
  return NEXT(sim_fopen, "fopen64")(Redirected(path), mode);
}
DIR* sim_opendir(const char* path) { return NEXT(sim_opendir, "opendir")(Redirected(path)); }
int sim_scandir(const char* path, void* entries, void* filter, void* order) {
  return NEXT(sim_scandir, "scandir64")(Redirected(path), entries, filter, order);
}
int sim_access(const char* path, int mode) {
  return NEXT(sim_access, "access")(Redirected(path), mode);
}
ssize_t sim_readlink(const char* path, char* target, size_t size) {
  return NEXT(sim_readlink, "readlink")(Redirected(path), target, size);
}
char* sim_checked_realpath(const char* path, char* resolved, size_t size) {
  return NEXT(sim_checked_realpath, "__realpath_chk")(Redirected(path), resolved, size);
}
// By name alone, dlsym may find an old realpath that refuses a null buffer.
char* sim_realpath(const char* path, char* resolved) {
  return sim_checked_realpath(path, resolved, SIZE_MAX);
}

int sim_fstatat(int folder, const char* path, struct stat* status, int flags) {
  return disguise(NEXT(sim_fstatat, "fstatat64")(folder, Redirected(path), status, flags), status);
}
int sim_stat(const char* path, struct stat* status) {
  return sim_fstatat(AT_FDCWD, path, status, 0);
}
int sim_lstat(const char* path, struct stat* status) {
  return sim_fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}
int sim_fstat(int file, struct stat* status) {
  return disguise(NEXT(sim_fstat, "fstat64")(file, status), status);
}

int sim_ioctl(int file, unsigned long request, void* argument) {
  if (!is_node(file)) return NEXT(sim_ioctl, "ioctl")(file, request, argument);
  const auto call = [&] { client_of(file)->ioctl(request, argument); };
  return enter_kernel("ioctl " + hex(_IOC_NR(request)), call) ? 0 : -1;
}

void* sim_mmap(void* address, size_t length, int protection, int flags, int file, off_t offset) {
  if ((flags & MAP_ANONYMOUS) != 0 || !is_node(file))
    return NEXT(sim_mmap, "mmap64")(address, length, protection, flags, file, offset);
  void* view = MAP_FAILED;
  enter_kernel("mmap",
               [&] { view = client_of(file)->mmap(address, length, protection, flags, offset); });
  return view;
}

int sim_close(int file) {
  const off_t position = is_node(file) ? position_of(file) : 0;
  const int result = NEXT(sim_close, "close")(file);
  if (position != 0 && !is_still_open(position))
    enter_kernel("close", [&] { clients().erase(position); });
  return result;
}

}  // extern "C"

EXPORT_WITH_64(sim_openat, openat);
EXPORT_WITH_64(sim_open, open);
EXPORT(sim_checked_open, __open_2);
EXPORT(sim_checked_open, __open64_2);
EXPORT_WITH_64(sim_fopen, fopen);
EXPORT(sim_opendir, opendir);
EXPORT_WITH_64(sim_scandir, scandir);
EXPORT(sim_access, access);
EXPORT(sim_readlink, readlink);
EXPORT(sim_realpath, realpath);
EXPORT(sim_checked_realpath, __realpath_chk);
EXPORT_WITH_64(sim_fstatat, fstatat);
EXPORT_WITH_64(sim_stat, stat);
EXPORT_WITH_64(sim_lstat, lstat);
EXPORT_WITH_64(sim_fstat, fstat);
EXPORT(sim_ioctl, ioctl);
EXPORT_WITH_64(sim_mmap, mmap);
EXPORT(sim_close, close);

}  // namespace indium::sim
