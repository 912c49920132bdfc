#include "drivers/amdgpu/device.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <thread>
#include <utility>

#include "drivers/common/library.hpp"
#include "drivers/common/rows.hpp"
#include "util/text.hpp"

namespace indium::amdgpu {
namespace {

using common::address_of;
using pipe::Status;

// Linux 4.19, the first to take a list of buffers with a submission.
constexpr uint32_t oldest_minor_version = 27;

// clang-format off
#define LIBDRM_FUNCTIONS(F)                                                                       \
  F(bo_alloc) F(bo_cpu_map) F(bo_export) F(bo_free) F(bo_va_op) F(create_bo_from_user_mem)        \
  F(cs_ctx_create) F(cs_query_fence_status) F(cs_query_reset_state2) F(cs_submit_raw2)            \
  F(device_deinitialize) F(device_initialize) F(get_marketing_name) F(query_hw_ip_info)           \
  F(query_info) F(bo_import) F(va_range_alloc) F(va_range_free)
// clang-format on

struct Libdrm {
#define DECLARE(name) decltype(&amdgpu_##name) name = nullptr;
  LIBDRM_FUNCTIONS(DECLARE)

  Libdrm() {
    const common::Library library("libdrm_amdgpu.so.1");
#define BIND(name) library.bind("amdgpu_" #name, name);
    LIBDRM_FUNCTIONS(BIND)
  }
};

const Libdrm& drm() {
  static const Libdrm functions;
  return functions;
}

// libdrm returns a negative error number.
void check(int result, const char* doing, Status status = Status::OutOfResources) {
  if (result == 0) return;
  errno = -result;
  throw pipe::Error(result == -ENOMEM ? Status::OutOfMemory : status,
                    util::concat("cannot ", doing, ": ", util::last_error()));
}

void require(bool condition, const std::string& otherwise) {
  if (!condition) throw pipe::Error(Status::DeviceLost, otherwise);
}

template <typename Data>
drm_amdgpu_cs_chunk chunk(uint32_t id, const Data& data) {
  return {.chunk_id = id, .length_dw = sizeof data / 4, .chunk_data = address_of(&data)};
}

}  // namespace

// Made in steps, so that the destructor undoes a failure halfway.
class Device::Buffer final : public common::Buffer {
 public:
  Buffer(const Device& device, uint64_t size) : device_(device), size_(size) {}

  ~Buffer() override {
    if (device_.owner_.is_inherited()) return;
    if (is_bound_) drm().bo_va_op(object_, 0, size_, address_, 0, AMDGPU_VA_OP_UNMAP);
    if (range_ != nullptr) drm().va_range_free(range_);
    // Last, since this unmaps it from the host too, and the next buffer may get the address.
    if (object_ != nullptr) drm().bo_free(object_);
  }

  uint64_t address() const override { return address_; }
  std::byte* host() const override { return host_; }
  uint32_t kernel_handle() const { return kernel_handle_; }

  void allocate(uint32_t domain, uint64_t flags) {
    amdgpu_bo_alloc_request request{.alloc_size = size_,
                                    .phys_alignment = device_.alignment_for(size_),
                                    .preferred_heap = domain,
                                    .flags = flags};
    check(drm().bo_alloc(device_.handle_.get(), &request, &object_), "allocate memory",
          Status::OutOfMemory);
    if ((flags & AMDGPU_GEM_CREATE_NO_CPU_ACCESS) != 0) return;
    void* view = nullptr;
    check(drm().bo_cpu_map(object_, &view), "map memory", Status::OutOfMemory);
    host_ = static_cast<std::byte*>(view);
  }

  void wrap(std::byte* pages) {
    check(drm().create_bo_from_user_mem(device_.handle_.get(), pages, size_, &object_),
          "give the GPU host memory", Status::OutOfMemory);
    host_ = pages;
  }

  // libdrm counts references, so one dma-buf may be imported twice.
  void import(int descriptor) {
    amdgpu_bo_import_result imported{};
    check(drm().bo_import(device_.handle_.get(), amdgpu_bo_handle_type_dma_buf_fd, descriptor,
                          &imported),
          "import the dma-buf", Status::BadHandle);
    object_ = imported.buf_handle;
  }

  // Without an address, it goes to the upper half, where no host pointer can lie.
  void bind(uint64_t address) {
    const bool is_given = address != 0;
    check(drm().va_range_alloc(device_.handle_.get(), amdgpu_gpu_va_range_general, size_,
                               is_given ? common::page_size() : device_.alignment_for(size_),
                               address, &address_, &range_, is_given ? 0 : AMDGPU_VA_RANGE_HIGH),
          "reserve addresses", Status::OutOfMemory);
    check(drm().bo_va_op(object_, 0, size_, address_, 0, AMDGPU_VA_OP_MAP), "bind memory",
          Status::OutOfMemory);
    is_bound_ = true;
    check(drm().bo_export(object_, amdgpu_bo_handle_type_kms, &kernel_handle_), "name memory");
  }

 private:
  const Device& device_;
  const uint64_t size_;
  amdgpu_bo_handle object_ = nullptr;
  amdgpu_va_handle range_ = nullptr;
  bool is_bound_ = false;
  uint32_t kernel_handle_ = 0;
  uint64_t address_ = 0;
  std::byte* host_ = nullptr;
};

void Device::Close::operator()(amdgpu_device_handle device) const {
  drm().device_deinitialize(device);
}

Device::Device(const common::RenderNode& node, const common::Gpu& owner) : owner_(owner) {
  require(node.kernel_driver == "amdgpu", "its kernel driver is " + node.kernel_driver);
  uint32_t major = 0;
  uint32_t minor = 0;
  amdgpu_device_handle handle = nullptr;
  check(drm().device_initialize(node.file.descriptor(), &major, &minor, &handle), "open the GPU");
  handle_.reset(handle);
  require(minor >= oldest_minor_version, "the kernel is older than Linux 4.19");
  info_ = query<drm_amdgpu_info_device>(AMDGPU_INFO_DEV_INFO);
  memory_ = query<drm_amdgpu_memory_info>(AMDGPU_INFO_MEMORY);
  drm_amdgpu_info_hw_ip compute{};
  check(drm().query_hw_ip_info(handle, AMDGPU_HW_IP_COMPUTE, 0, &compute), "query the GPU");
  require(compute.available_rings != 0, "the kernel offers no compute ring");
  require(info_.num_shader_engines != 0 && info_.num_shader_arrays_per_engine != 0 &&
              info_.gpu_counter_freq != 0,
          "the kernel does not describe the GPU");
}

template <typename Answer>
Answer Device::query(unsigned id) const {
  Answer answer{};
  check(drm().query_info(handle_.get(), id, sizeof answer, &answer), "query the GPU");
  return answer;
}

std::string Device::marketing_name() const {
  const char* name = drm().get_marketing_name(handle_.get());
  return name != nullptr ? name : "AMD GPU";
}

// An aligned fragment takes one entry of the GPU's TLB.
uint64_t Device::alignment_for(uint64_t size) const {
  const uint64_t fragment = info_.pte_fragment_size;
  return std::max(common::page_size(), size >= fragment ? fragment : 0);
}

// The kernel walks the host's own pages at every submission, so those are the last resort.
std::unique_ptr<common::Buffer> Device::allocate(const common::BufferDesc& desc) {
  auto buffer = std::make_unique<Buffer>(*this, desc.size);
  if (desc.imported != nullptr)
    buffer->import(desc.imported->descriptor);
  else if (desc.heap == common::Heap::Host && desc.pages != nullptr)
    buffer->wrap(desc.pages);
  else if (desc.heap == common::Heap::Host || !has_own_memory())
    buffer->allocate(AMDGPU_GEM_DOMAIN_GTT, 0);
  else
    buffer->allocate(AMDGPU_GEM_DOMAIN_VRAM, AMDGPU_GEM_CREATE_NO_CPU_ACCESS);
  buffer->bind(address_of(desc.at_shared_address ? buffer->host() : desc.pages));
  return buffer;
}

std::unique_ptr<common::Buffer> Device::allocate_code(uint64_t size) {
  auto buffer = std::make_unique<Buffer>(*this, util::align_up(size, common::page_size()));
  buffer->allocate(AMDGPU_GEM_DOMAIN_VRAM, AMDGPU_GEM_CREATE_CPU_ACCESS_REQUIRED);
  buffer->bind(0);
  return buffer;
}

amdgpu_context_handle Device::context() {
  const std::lock_guard lock(mutex_);
  if (context_ == nullptr) check(drm().cs_ctx_create(handle_.get(), &context_), "create a context");
  return context_;
}

// That the GPU was reset says nothing, since any process may cause that. `result` is libdrm's, for
// a submission or a wait in `context`.
void Device::check_for_loss(amdgpu_context_handle context, int result) {
  uint64_t flags = 0;
  drm().cs_query_reset_state2(context, &flags);
  const char* loss = nullptr;
  if (result == -ETIME || result == -ENODATA || (flags & AMDGPU_CTX_QUERY2_FLAGS_GUILTY) != 0)
    loss =
        "the GPU was reset, because a work-group hung or ran for too long; give each work-item "
        "less to do, or raise the kernel's amdgpu.lockup_timeout";
  else if ((flags & AMDGPU_CTX_QUERY2_FLAGS_VRAMLOST) != 0)
    loss = "the GPU was reset, and has lost the contents of its memory";
  else if (result == -ENODEV)
    loss = "the GPU has been removed";
  const char* earlier = nullptr;
  loss_.compare_exchange_strong(earlier, loss);
  if (is_lost()) throw pipe::Error(Status::DeviceLost, loss_.load());
}

// The kernel cancels all further work of a context whose work it has once cancelled.
void Device::report_dropped(amdgpu_context_handle context) {
  if (const std::lock_guard lock(mutex_); context_ == context) context_ = nullptr;
  throw pipe::Error(Status::OutOfResources,
                    "another program hung the GPU, and the reset dropped this command");
}

// The GPU goes on after a stray access. From Linux 6.7 on, the kernel tells of the latest.
void Device::check_for_fault() {
  constexpr unsigned info_gpuvm_fault = 0x23;
  PageFault fault;
  const std::lock_guard lock(mutex_);
  if (drm().query_info(handle_.get(), info_gpuvm_fault, sizeof fault, &fault) != 0 ||
      fault.status == 0 || fault == std::exchange(last_fault_, fault))
    return;
  char page[20];
  std::snprintf(page, sizeof page, "0x%" PRIx64, fault.address);
  throw pipe::Error(Status::OutOfResources,
                    util::concat("a kernel made a stray access to the page at ", page));
}

amdgpu_cs_fence Device::submit(const common::Buffer& commands, uint64_t size,
                               std::vector<const common::Buffer*> others) {
  if (is_lost()) check_for_loss(context(), 0);
  others.push_back(&commands);
  std::sort(others.begin(), others.end(), std::less());
  others.erase(std::unique(others.begin(), others.end()), others.end());
  std::vector<drm_amdgpu_bo_list_entry> entries;
  for (const common::Buffer* buffer : others)
    entries.push_back({.bo_handle = static_cast<const Buffer*>(buffer)->kernel_handle()});

  const drm_amdgpu_bo_list_in list{.bo_number = static_cast<uint32_t>(entries.size()),
                                   .bo_info_size = sizeof entries[0],
                                   .bo_info_ptr = address_of(entries.data())};
  const drm_amdgpu_cs_chunk_ib stream{.va_start = commands.address(),
                                      .ib_bytes = static_cast<uint32_t>(size),
                                      .ip_type = AMDGPU_HW_IP_COMPUTE};
  drm_amdgpu_cs_chunk chunks[] = {chunk(AMDGPU_CHUNK_ID_BO_HANDLES, list),
                                  chunk(AMDGPU_CHUNK_ID_IB, stream)};
  amdgpu_cs_fence fence{.context = context(), .ip_type = AMDGPU_HW_IP_COMPUTE};
  // Memory may be short only until other programs' work has ended.
  constexpr int most_tries = 1000;
  int result = -ENOMEM;
  for (int tries = 0; result == -ENOMEM && tries < most_tries; ++tries) {
    if (tries != 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    result = drm().cs_submit_raw2(handle_.get(), fence.context, 0, std::size(chunks), chunks,
                                  &fence.fence);
  }
  if (result != 0) check_for_loss(fence.context, result);
  if (result == -ECANCELED) report_dropped(fence.context);
  check(result, "submit work");
  return fence;
}

bool Device::wait(amdgpu_cs_fence submission, uint64_t timeout_ns) {
  uint32_t has_ended = 0;
  const int result = drm().cs_query_fence_status(&submission, timeout_ns, 0, &has_ended);
  if (result == 0 && has_ended == 0) return false;
  check_for_loss(submission.context, result);
  if (result == -ECANCELED) report_dropped(submission.context);
  check(result, "finish the GPU's work");
  check_for_fault();
  return true;
}

uint64_t Device::read_clock() const { return query<uint64_t>(AMDGPU_INFO_TIMESTAMP); }

uint64_t Device::nanoseconds(uint64_t ticks) const {
  return ticks * 1'000'000 / info_.gpu_counter_freq;  // The frequency is in kHz.
}

}  // namespace indium::amdgpu
