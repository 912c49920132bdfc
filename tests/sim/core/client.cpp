// The ioctls that all DRM drivers share.
#include "tests/sim/core/client.hpp"

#include <drm.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace indium::sim {
namespace {

constexpr unsigned offset_bits = 36;

template <typename T>
T& as(void* argument) {
  return *static_cast<T*>(argument);
}

Fence signalled_fence() { return std::make_shared<FenceState>(FenceState{.signalled = true}); }

void copy_text(const std::string& text, char* to, __kernel_size_t& length) {
  if (to != nullptr) text.copy(to, length);
  length = text.size();
}

void get_version(drm_version& version) {
  version.version_major = device().version_major;
  version.version_minor = device().version_minor;
  version.version_patchlevel = 0;
  copy_text(device().driver, version.name, version.name_len);
  copy_text("0", version.date, version.date_len);
  copy_text("simulated GPU", version.desc, version.desc_len);
}

void get_capability(drm_get_cap& query) {
  query.value = query.capability == DRM_CAP_SYNCOBJ ||
                query.capability == DRM_CAP_SYNCOBJ_TIMELINE ||
                query.capability == DRM_CAP_TIMESTAMP_MONOTONIC;
}

struct Point {
  std::shared_ptr<Syncobj> syncobj;
  uint64_t value;
};

std::vector<Point> points_of(const Client& client, uint64_t handles, uint64_t values,
                             uint32_t count) {
  if (count == 0) refuse(EINVAL, "an empty list of syncobjs");
  std::vector<Point> points;
  for (uint32_t handle : user_array<uint32_t>(handles, count))
    points.push_back({client.syncobjs.at(handle),
                      values != 0 ? user_array<uint64_t>(values, count)[points.size()] : 0});
  return points;
}

template <typename Request>
void wait_for_points(const Client& client, Request& request, uint64_t values) {
  const std::vector<Point> points =
      points_of(client, request.handles, values, request.count_handles);
  const bool submission_suffices = (request.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE) != 0;
  if (!submission_suffices && (request.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT) == 0)
    for (const Point& point : points)
      if (!point.syncobj->fence(point.value)) refuse(EINVAL, "a wait for a syncobj without fence");

  const auto reached = [&](const Point& point) {
    const Fence fence = point.syncobj->fence(point.value);
    return fence && (submission_suffices || fence->signalled);
  };
  const auto done = [&] {
    return (request.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL) != 0
               ? std::ranges::all_of(points, reached)
               : std::ranges::any_of(points, reached);
  };
  if (!wait_until(done, std::max<int64_t>(request.timeout_nsec, 0))) refuse(ETIME, "timed out");
  request.first_signaled = std::ranges::find_if(points, reached) - points.begin();
}

void create_syncobj(Client& client, drm_syncobj_create& request) {
  const auto syncobj = std::make_shared<Syncobj>();
  if ((request.flags & DRM_SYNCOBJ_CREATE_SIGNALED) != 0) syncobj->attach(signalled_fence());
  request.handle = client.syncobjs.add(syncobj);
}

void signal(const std::vector<Point>& points) {
  for (const Point& point : points) point.syncobj->attach(signalled_fence(), point.value);
}

void query_points(const Client& client, const drm_syncobj_timeline_array& request) {
  uint64_t* answer = user_array<uint64_t>(request.points, request.count_handles).data();
  const bool signalled_only = (request.flags & DRM_SYNCOBJ_QUERY_FLAGS_LAST_SUBMITTED) == 0;
  for (const Point& point : points_of(client, request.handles, 0, request.count_handles))
    *answer++ = point.syncobj->last_point(signalled_only);
}

void transfer_fence(const Client& client, const drm_syncobj_transfer& request) {
  Fence fence = client.syncobjs.at(request.src_handle)->fence(request.src_point);
  if (!fence) refuse(EINVAL, "a transfer from a syncobj without fence");
  client.syncobjs.at(request.dst_handle)->attach(std::move(fence), request.dst_point);
}

}  // namespace

void Syncobj::attach(Fence fence, uint64_t point) {
  if (point == 0) reset();
  // A point of a timeline includes those before it.
  if (!points_.empty() && !points_.rbegin()->second->signalled)
    fence = after_all({points_.rbegin()->second, fence});
  points_[point] = std::move(fence);
  while (points_.size() > 1 && points_.begin()->second->signalled) {
    retired_ = points_.begin()->first;
    points_.erase(points_.begin());
  }
  wake_waiters();
}

Fence Syncobj::fence(uint64_t point) const {
  if (points_.empty() || point > points_.rbegin()->first) return nullptr;
  if (point == 0) return points_.rbegin()->second;
  return point <= retired_ ? signalled_fence() : points_.lower_bound(point)->second;
}

uint64_t Syncobj::last_point(bool signalled_only) const {
  uint64_t last = retired_;
  for (const auto& [point, fence] : points_) {
    if (signalled_only && !fence->signalled) break;
    last = point;
  }
  return last;
}

uint64_t Client::mmap_offset(uint32_t handle) const {
  if (buffers.at(handle)->is_user_memory()) refuse(EPERM, "user memory has no offset");
  return uint64_t{handle} << offset_bits;
}

void* Client::mmap(void* address, uint64_t length, int protection, int flags,
                   uint64_t offset) const {
  return buffers.at(offset >> offset_bits)
      ->map(address, offset % (uint64_t{1} << offset_bits), length, protection, flags);
}

void Client::ioctl(unsigned long request, void* argument) {
  if (_IOC_TYPE(request) != DRM_IOCTL_BASE) refuse(ENOTTY, "not a DRM ioctl");
  const size_t size = _IOC_SIZE(request);
  if (argument == nullptr && size != 0) refuse(EFAULT, "an ioctl without its argument");
  std::vector<uint64_t> copy(size / 8 + 128);
  if ((_IOC_DIR(request) & _IOC_WRITE) != 0) memcpy(copy.data(), argument, size);

  const unsigned number = _IOC_NR(request);
  if (number >= DRM_COMMAND_BASE && number < DRM_COMMAND_END)
    driver_ioctl(number - DRM_COMMAND_BASE, copy.data());
  else
    common_ioctl(number, copy.data());
  if ((_IOC_DIR(request) & _IOC_READ) != 0) memcpy(argument, copy.data(), size);
}

namespace {

// A memfd stands for an exported syncobj, by its inode. It serves only within the process.
std::map<uint64_t, std::shared_ptr<Syncobj>>& exported_syncobjs() {
  static auto& all = *new std::map<uint64_t, std::shared_ptr<Syncobj>>;
  return all;
}

uint64_t inode_of(int descriptor) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0) refuse(EBADF, "the descriptor is not open");
  return status.st_ino;
}

void export_syncobj(const Client& client, drm_syncobj_handle& request) {
  if (request.flags != 0) refuse(EINVAL, "sync files are not simulated");
  const std::shared_ptr<Syncobj>& syncobj = client.syncobjs.at(request.handle);
  request.fd = memfd_create("syncobj", MFD_CLOEXEC);
  exported_syncobjs()[inode_of(request.fd)] = syncobj;
}

void import_syncobj(Client& client, drm_syncobj_handle& request) {
  const auto found = exported_syncobjs().find(inode_of(request.fd));
  if (request.flags != 0 || found == exported_syncobjs().end())
    refuse(EINVAL, "the descriptor is no syncobj");
  request.handle = client.syncobjs.add(found->second);
}

}  // namespace

// The memfd has only the buffer's size, and serves only this client.
int Client::export_buffer(uint32_t handle) {
  const std::shared_ptr<Buffer>& buffer = buffers.at(handle);
  const int descriptor = memfd_create("dma-buf", MFD_CLOEXEC);
  if (ftruncate(descriptor, static_cast<off_t>(buffer->size())) != 0)
    refuse(errno, "no room for a descriptor");
  imported_[inode_of(descriptor)] = handle;
  return descriptor;
}

// As in the kernel, a dma-buf keeps one handle, which the first close takes away.
uint32_t Client::import(int descriptor) {
  uint32_t& handle = imported_[inode_of(descriptor)];
  if (!buffers.all().contains(handle)) handle = buffers.add(make_imported({descriptor}));
  return handle;
}

void Client::common_ioctl(unsigned number, void* argument) {
  const auto& array = as<drm_syncobj_array>(argument);
  const auto& timelines = as<drm_syncobj_timeline_array>(argument);
  switch (number) {
    case _IOC_NR(DRM_IOCTL_VERSION): return get_version(as<drm_version>(argument));
    case _IOC_NR(DRM_IOCTL_GET_CAP): return get_capability(as<drm_get_cap>(argument));
    case _IOC_NR(DRM_IOCTL_GET_CLIENT): refuse(EACCES, "a render node has no client list");
    case _IOC_NR(DRM_IOCTL_GEM_CLOSE):
      return on_buffer_closed(*buffers.remove(as<drm_gem_close>(argument).handle));
    case _IOC_NR(DRM_IOCTL_PRIME_FD_TO_HANDLE):
      as<drm_prime_handle>(argument).handle = import(as<drm_prime_handle>(argument).fd);
      return;
    case _IOC_NR(DRM_IOCTL_PRIME_HANDLE_TO_FD):
      as<drm_prime_handle>(argument).fd = export_buffer(as<drm_prime_handle>(argument).handle);
      return;
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD):
      return export_syncobj(*this, as<drm_syncobj_handle>(argument));
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE):
      return import_syncobj(*this, as<drm_syncobj_handle>(argument));
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_CREATE):
      return create_syncobj(*this, as<drm_syncobj_create>(argument));
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_DESTROY):
      syncobjs.remove(as<drm_syncobj_destroy>(argument).handle);
      return;
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_WAIT):
      return wait_for_points(*this, as<drm_syncobj_wait>(argument), 0);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT): {
      auto& request = as<drm_syncobj_timeline_wait>(argument);
      return wait_for_points(*this, request, request.points);
    }
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_RESET):
      for (const Point& point : points_of(*this, array.handles, 0, array.count_handles))
        point.syncobj->reset();
      return;
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_SIGNAL):
      return signal(points_of(*this, array.handles, 0, array.count_handles));
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL):
      return signal(points_of(*this, timelines.handles, timelines.points, timelines.count_handles));
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_QUERY): return query_points(*this, timelines);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TRANSFER):
      return transfer_fence(*this, as<drm_syncobj_transfer>(argument));
    default: fail("unknown DRM ioctl ", hex(number));
  }
}

const Device& device() {
  static const Device* const chosen = [] {
    const std::string chip = setting("CHIP");
    if (std::optional<Device> found = describe_device(chip)) return new Device(std::move(*found));
    report({"there is no simulated chip '" + chip + "'"});
    _exit(EXIT_FAILURE);
  }();
  return *chosen;
}

}  // namespace indium::sim
