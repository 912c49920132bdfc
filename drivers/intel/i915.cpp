// The i915 kernel driver, from Linux 5.7 on.
//
// i915 lets a process choose its GPU addresses. Each buffer takes that of a mapping of its own in
// the CPU's address space, so none overlap, and SVM needs no range set aside.
#include <i915_drm.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <xf86drm.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cerrno>
#include <map>
#include <mutex>

#include "drivers/common/library.hpp"
#include "drivers/common/rows.hpp"
#include "drivers/intel/kernel_driver.hpp"
#include "util/text.hpp"

namespace indium::intel {
namespace {

using common::address_of;
using pipe::Status;

// Above this, addresses would have to be sign-extended, and would look like IGC's generic pointers.
constexpr uint64_t address_limit = uint64_t{1} << 47;

[[noreturn]] void fail(std::string_view action) {
  const Status status = errno == ENOMEM || errno == ENOSPC || errno == E2BIG ? Status::OutOfMemory
                        : errno == EIO || errno == ENODEV                    ? Status::DeviceLost
                                                          : Status::OutOfResources;
  throw pipe::Error(status, util::concat("i915 cannot ", action, ": ", util::last_error()));
}

class Node {
 public:
  Node(util::File file, const common::Gpu& gpu) : file_(std::move(file)), gpu_(gpu) {
    common::Library("libdrm.so.2").bind("drmIoctl", ioctl_);
  }

  int descriptor() const { return file_.descriptor(); }

  // A forked child's destructors get here.
  template <typename Argument>
  bool try_call(unsigned long request, Argument argument) const {
    return !gpu_.is_inherited() && ioctl_(descriptor(), request, &argument) == 0;
  }

  // Returns the argument as the kernel has left it.
  template <typename Argument>
  Argument call(unsigned long request, Argument argument, std::string_view action) const {
    if (ioctl_(descriptor(), request, &argument) != 0) fail(action);
    return argument;
  }

  uint32_t import(int dma_buf) const {
    drm_prime_handle request{.fd = dma_buf};
    if (ioctl_(descriptor(), DRM_IOCTL_PRIME_FD_TO_HANDLE, &request) != 0)
      throw pipe::Error(Status::BadHandle, "i915 cannot import the dma-buf: " + util::last_error());
    return request.handle;
  }

  // The kernel only finds memory when a batch needs it, and then kills processes for it.
  void charge(uint64_t size) {
    if (used_.fetch_add(size) + size <= gpu_.caps().global_memory) return;
    refund(size);
    throw pipe::Error(Status::OutOfMemory, "the GPU's share of memory is used up");
  }
  void refund(uint64_t size) { used_ -= size; }

  // 0 if the kernel is too old to know it.
  int parameter(int name) const {
    int value = 0;
    return try_call(DRM_IOCTL_I915_GETPARAM, drm_i915_getparam{name, &value}) ? value : 0;
  }

 private:
  util::File file_;
  const common::Gpu& gpu_;
  decltype(&drmIoctl) ioctl_ = nullptr;
  std::atomic<uint64_t> used_ = 0;
};

class Object : public common::Buffer {
 public:
  virtual uint32_t handle() const = 0;
};

class Buffer final : public Object {
 public:
  Buffer(Node& node, uint64_t size) : node_(node), size_(size) { node.charge(size); }
  ~Buffer() override {
    // The address is free for another buffer as soon as the mapping is gone.
    if (handle_ != 0) node_.try_call(DRM_IOCTL_GEM_CLOSE, drm_gem_close{.handle = handle_});
    if (mapping_ != nullptr) munmap(mapping_, size_);
    node_.refund(size_);
  }

  // The CPU's cached mapping is coherent with the GPU, through the last-level cache.
  void create() {
    handle_ =
        node_.call(DRM_IOCTL_I915_GEM_CREATE, drm_i915_gem_create{.size = size_}, "allocate memory")
            .handle;
    const auto place = node_.call(
        DRM_IOCTL_I915_GEM_MMAP_OFFSET,
        drm_i915_gem_mmap_offset{.handle = handle_, .flags = I915_MMAP_OFFSET_WB}, "map memory");
    map(PROT_READ | PROT_WRITE, MAP_SHARED, node_.descriptor(), place.offset);
    host_ = mapping_;
  }

  void wrap(std::byte* pages, bool at_any_address) {
    host_ = pages;
    handle_ = node_
                  .call(DRM_IOCTL_I915_GEM_USERPTR,
                        drm_i915_gem_userptr{.user_ptr = address_of(pages), .user_size = size_},
                        "use host memory")
                  .handle;
    if (!at_any_address) return;
    // Makes the kernel look at the pages now. Read-only ones would fail a submission.
    node_.call(DRM_IOCTL_I915_GEM_SET_DOMAIN,
               drm_i915_gem_set_domain{.handle = handle_, .read_domains = I915_GEM_DOMAIN_CPU},
               "use host memory");
    map(PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  }

  void adopt(uint32_t handle) {
    handle_ = handle;
    map(PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  }

  uint64_t address() const override { return address_of(mapping_ != nullptr ? mapping_ : host_); }
  std::byte* host() const override { return host_; }
  uint32_t handle() const override { return handle_; }

 private:
  void map(int protection, int flags, int descriptor, uint64_t offset) {
    void* mapping = mmap(nullptr, size_, protection, flags, descriptor, static_cast<off_t>(offset));
    if (mapping == MAP_FAILED) fail("map memory");
    mapping_ = static_cast<std::byte*>(mapping);
  }

  Node& node_;
  const uint64_t size_;
  uint32_t handle_ = 0;
  std::byte* host_ = nullptr;
  std::byte* mapping_ = nullptr;  // Its own.
};

// The kernel gives a dma-buf one handle, however often it is imported, and does not count them.
class Imports {
 public:
  class Reference;

  std::unique_ptr<common::Buffer> add(Node& node, int dma_buf);

 private:
  struct Entry {
    Entry(Node& node, uint64_t size) : buffer(node, size) {}

    Buffer buffer;
    size_t references = 0;
  };

  std::mutex mutex_;
  std::map<uint32_t, Entry> entries_;
};

class Imports::Reference final : public Object {
 public:
  Reference(Imports& owner, Entry& entry) : owner_(owner), entry_(entry) { ++entry.references; }
  ~Reference() override {
    const std::lock_guard lock(owner_.mutex_);
    if (--entry_.references == 0) owner_.entries_.erase(handle());
  }

  uint64_t address() const override { return entry_.buffer.address(); }
  std::byte* host() const override { return nullptr; }
  uint32_t handle() const override { return entry_.buffer.handle(); }

 private:
  Imports& owner_;
  Entry& entry_;
};

// All of the object is bound, so all of it needs addresses.
std::unique_ptr<common::Buffer> Imports::add(Node& node, int dma_buf) {
  struct stat file {};
  if (fstat(dma_buf, &file) != 0) fail("measure the dma-buf");
  const std::lock_guard lock(mutex_);
  const uint32_t handle = node.import(dma_buf);
  try {
    const auto [entry, is_new] =
        entries_.try_emplace(handle, node, util::align_up(file.st_size, common::page_size()));
    if (is_new) entry->second.buffer.adopt(handle);
    return std::make_unique<Reference>(*this, entry->second);
  } catch (const std::exception&) {
    if (const auto entry = entries_.find(handle); entry == entries_.end())
      node.try_call(DRM_IOCTL_GEM_CLOSE, drm_gem_close{.handle = handle});
    else if (entry->second.references == 0)
      entries_.erase(entry);
    throw;
  }
}

drm_i915_gem_exec_object2 pinned(const common::Buffer& buffer, uint64_t flags) {
  return {.handle = static_cast<const Object&>(buffer).handle(),
          .offset = buffer.address(),
          .flags = flags | EXEC_OBJECT_PINNED | EXEC_OBJECT_SUPPORTS_48B_ADDRESS};
}

// Bit masks of slices, of each slice's subslices, and of each subslice's units.
Topology count_units(const drm_i915_query_topology_info& masks) {
  Topology topology{.smallest_subslice = masks.max_eus_per_subslice,
                    .subslices_per_slice = masks.max_subslices,
                    .units_per_subslice = masks.max_eus_per_subslice};
  for (uint32_t place = 0; place < uint32_t{masks.max_slices} * masks.max_subslices; ++place) {
    uint32_t units = 0;
    for (uint32_t byte = 0; byte < masks.eu_stride; ++byte)
      units += std::popcount(masks.data[masks.eu_offset + place * masks.eu_stride + byte]);
    if (units == 0) continue;
    topology.units += units;
    topology.smallest_subslice = std::min(topology.smallest_subslice, units);
    topology.slices = place / masks.max_subslices + 1;
  }
  return topology;
}

class I915 final : public KernelDriver {
 public:
  I915(util::File file, const common::Gpu& gpu)
      : node_(std::move(file), gpu),
        ticks_per_second_(node_.parameter(I915_PARAM_CS_TIMESTAMP_FREQUENCY)) {
    constexpr int version_with_mmap_offset = 4;
    if (node_.parameter(I915_PARAM_MMAP_GTT_VERSION) < version_with_mmap_offset ||
        node_.parameter(I915_PARAM_HAS_EXEC_SOFTPIN) == 0 || ticks_per_second_ == 0)
      throw pipe::Error(Status::DeviceLost, "i915 is older than that of Linux 5.7");
    create_context();
  }

  Topology topology() const override {
    drm_i915_query_item item{.query_id = DRM_I915_QUERY_TOPOLOGY_INFO};
    const auto ask = [&] {
      node_.call(DRM_IOCTL_I915_QUERY,
                 drm_i915_query{.num_items = 1, .items_ptr = address_of(&item)},
                 "describe the GPU");
      errno = -item.length;
      if (item.length <= 0) fail("describe the GPU");
    };
    ask();
    std::vector<uint64_t> answer(util::divide_up(item.length, sizeof(uint64_t)));
    item.data_ptr = address_of(answer.data());
    ask();
    return count_units(*reinterpret_cast<const drm_i915_query_topology_info*>(answer.data()));
  }

  std::unique_ptr<common::Buffer> allocate(const common::BufferDesc& desc) override {
    if (desc.imported != nullptr) return imports_.add(node_, desc.imported->descriptor);
    auto buffer = std::make_unique<Buffer>(node_, desc.size);
    if (desc.pages != nullptr)
      buffer->wrap(desc.pages, desc.at_any_address);
    else
      buffer->create();
    if (buffer->address() + desc.size > address_limit)
      throw pipe::Error(Status::OutOfMemory, "the memory is beyond the GPU's addresses");
    return buffer;
  }

  void execute(const common::Buffer& batch, uint32_t size,
               std::span<const common::Buffer* const> buffers) override {
    std::vector<drm_i915_gem_exec_object2> objects;
    for (const common::Buffer* buffer : buffers)
      objects.push_back(pinned(*buffer, EXEC_OBJECT_WRITE));
    // Two of them may be one dma-buf.
    std::ranges::sort(objects, {}, &drm_i915_gem_exec_object2::handle);
    objects.erase(std::unique(objects.begin(), objects.end(),
                              [](const auto& a, const auto& b) { return a.handle == b.handle; }),
                  objects.end());
    objects.push_back(pinned(batch, 0));
    if (node_.try_call(
            DRM_IOCTL_I915_GEM_EXECBUFFER2,
            drm_i915_gem_execbuffer2{.buffers_ptr = address_of(objects.data()),
                                     .buffer_count = static_cast<uint32_t>(objects.size()),
                                     .batch_len = size,
                                     .flags = I915_EXEC_RENDER | I915_EXEC_NO_RELOC,
                                     .rsvd1 = context_}))
      return;
    if (errno == EIO) report_reset();
    fail("take a batch");
  }

  bool wait(const common::Buffer& batch, uint64_t timeout_ns) override {
    const bool has_ended =
        node_.try_call(DRM_IOCTL_I915_GEM_WAIT,
                       drm_i915_gem_wait{.bo_handle = static_cast<const Buffer&>(batch).handle(),
                                         .timeout_ns = static_cast<int64_t>(timeout_ns)});
    if (!has_ended && errno != ETIME) fail("wait for a batch");
    return has_ended;
  }

  // The kernel runs an innocent context's work again after a reset. It does not count a batch that
  // expired while it was queued against anybody.
  void report_reset() override {
    is_lost_ = true;
    const auto resets = node_.call(DRM_IOCTL_I915_GET_RESET_STATS,
                                   drm_i915_reset_stats{.ctx_id = context_}, "report on a reset");
    throw pipe::Error(
        Status::DeviceLost,
        resets.batch_active != 0
            ? "the GPU was reset, because a work-group hung or ran for too long; give "
              "each work-item less to do, or raise preempt_timeout_ms in "
              "/sys/class/drm/card*/engine/rcs0"
            : "the kernel cancelled work that had not ended in time; give each "
              "work-item less to do, or raise i915.request_timeout_ms");
  }
  bool is_lost() const override { return is_lost_; }

  uint64_t ticks() const override {
    constexpr uint64_t timestamp_register = 0x2358;
    return node_
        .call(DRM_IOCTL_I915_REG_READ,
              drm_i915_reg_read{.offset = timestamp_register | I915_REG_READ_8B_WA},
              "read the GPU's clock")
        .val;
  }
  uint64_t ticks_per_second() const override { return ticks_per_second_; }

 private:
  // After a reset the kernel would go on with a blank context, in which later batches go wrong.
  void create_context() {
    const drm_i915_gem_context_create_ext_setparam unrecoverable{
        .base = {.name = I915_CONTEXT_CREATE_EXT_SETPARAM},
        .param = {.param = I915_CONTEXT_PARAM_RECOVERABLE, .value = 0}};
    context_ =
        node_
            .call(DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT,
                  drm_i915_gem_context_create_ext{.flags = I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS,
                                                  .extensions = address_of(&unrecoverable)},
                  "make a context")
            .ctx_id;
    // Queued work is to end with the process. A kernel that cannot reset one engine refuses this.
    node_.try_call(
        DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM,
        drm_i915_gem_context_param{.ctx_id = context_, .param = I915_CONTEXT_PARAM_PERSISTENCE});
  }

  Node node_;
  Imports imports_;
  uint64_t ticks_per_second_;
  uint32_t context_ = 0;
  std::atomic<bool> is_lost_ = false;
};

}  // namespace

std::unique_ptr<KernelDriver> open_i915(util::File node, const common::Gpu& gpu) {
  return std::make_unique<I915>(std::move(node), gpu);
}

}  // namespace indium::intel
