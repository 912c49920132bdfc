// The ioctls of Linux's amdgpu driver.
#include "tests/sim/amdgpu/client.hpp"

#include <amdgpu_drm.h>

#include <algorithm>
#include <cstring>

#include "tests/sim/amdgpu/chip.hpp"
#include "tests/sim/amdgpu/command_processor.hpp"
#include "tests/sim/amdgpu/memory.hpp"
#include "tests/sim/amdgpu/mishap.hpp"

namespace indium::sim::amdgpu {
namespace {

using BufferList = std::vector<std::shared_ptr<GpuBuffer>>;

struct Ring {
  uint64_t submitted = 0;
  std::map<uint64_t, Fence> fences;  // By sequence number. Those that ended well are forgotten.
};

struct Context {
  Ring rings[compute_rings];
  uint64_t flags = 0;
  int error = 0;  // Of a fence that has failed.
};

struct Submission {
  uint32_t ring = 0;
  std::vector<CommandBuffer> commands;
  BufferList buffers;
  std::vector<Fence> waits;
  std::vector<drm_amdgpu_cs_chunk_syncobj> signals;
  std::shared_ptr<Buffer> user_fence;
  uint32_t user_fence_offset = 0;
};

template <typename T>
std::span<T> entries_of(const drm_amdgpu_cs_chunk& chunk) {
  if (chunk.length_dw * sizeof(uint32_t) < sizeof(T)) refuse(EINVAL, "a chunk is too short");
  return user_array<T>(chunk.chunk_data, chunk.length_dw * sizeof(uint32_t) / sizeof(T));
}

uint64_t deadline_of(uint64_t timeout) {
  return static_cast<int64_t>(timeout) < 0 ? forever : timeout;
}

void check_ring(uint32_t type, uint32_t instance, uint32_t ring) {
  if (type != AMDGPU_HW_IP_COMPUTE) fail("only the compute rings are simulated");
  if (instance != 0 || ring >= compute_rings) refuse(EINVAL, "there is no compute ring ", ring);
}

class AmdgpuClient : public Client {
 public:
  void driver_ioctl(unsigned number, void* argument) override {
    const auto call = [&]<typename Request>(void (AmdgpuClient::*handler)(Request&)) {
      (this->*handler)(*static_cast<Request*>(argument));
    };
    switch (number) {
      case DRM_AMDGPU_INFO: return call(&AmdgpuClient::query);
      case DRM_AMDGPU_GEM_CREATE: return call(&AmdgpuClient::create_buffer);
      case DRM_AMDGPU_GEM_USERPTR: return call(&AmdgpuClient::wrap_user_memory);
      case DRM_AMDGPU_GEM_MMAP: return call(&AmdgpuClient::prepare_mmap);
      case DRM_AMDGPU_GEM_METADATA: return;  // Every buffer is linear, which is all zeros.
      case DRM_AMDGPU_GEM_OP: return call(&AmdgpuClient::describe_buffer);
      case DRM_AMDGPU_GEM_VA: return call(&AmdgpuClient::change_mapping);
      case DRM_AMDGPU_GEM_WAIT_IDLE: return call(&AmdgpuClient::wait_for_buffer);
      case DRM_AMDGPU_CTX: return call(&AmdgpuClient::control_context);
      case DRM_AMDGPU_BO_LIST: return call(&AmdgpuClient::control_list);
      case DRM_AMDGPU_CS: return call(&AmdgpuClient::submit_commands);
      case DRM_AMDGPU_WAIT_CS: return call(&AmdgpuClient::wait_for_commands);
      default: fail("unknown amdgpu ioctl ", hex(number));
    }
  }

  std::shared_ptr<Buffer> make_imported(DmaBuf file) override {
    return std::make_shared<GpuBuffer>(file);
  }
  void on_buffer_closed(Buffer& buffer) override { addresses_.unmap(buffer); }

 private:
  std::shared_ptr<GpuBuffer> buffer(uint32_t handle) const {
    return std::static_pointer_cast<GpuBuffer>(buffers.at(handle));
  }

  void query(drm_amdgpu_info& request) {
    constexpr uint32_t gpuvm_fault = 0x23;
    if (request.query != gpuvm_fault) return answer_query(request);
    const std::span answer = user_array<uint64_t>(request.return_pointer, 2);
    answer[0] = stray_address_;
    answer[1] = stray_address_ != 0;  // The status.
  }

  void create_buffer(drm_amdgpu_gem_create& request) {
    const drm_amdgpu_gem_create_in in = request.in;
    constexpr uint64_t domains = AMDGPU_GEM_DOMAIN_VRAM | AMDGPU_GEM_DOMAIN_GTT;
    if (in.domains == 0 || (in.domains & ~domains) != 0) refuse(EINVAL, "unknown memory domain");
    const bool in_vram = (in.domains & AMDGPU_GEM_DOMAIN_VRAM) != 0;
    if (in.bo_size >= (in_vram ? vram_size : gtt_size)) refuse(ENOMEM, "larger than its heap");
    const auto created = std::make_shared<GpuBuffer>(in.bo_size);
    created->flags = in.domain_flags;
    // The kernel clears system memory only.
    if (in_vram && (in.domain_flags & AMDGPU_GEM_CREATE_VRAM_CLEARED) == 0) created->poison();
    request.out = {.handle = buffers.add(created)};
  }

  void wrap_user_memory(drm_amdgpu_gem_userptr& request) {
    const bool read_only = (request.flags & AMDGPU_GEM_USERPTR_READONLY) != 0;
    if (!read_only && (request.flags & AMDGPU_GEM_USERPTR_REGISTER) == 0)
      refuse(EACCES, "writable user memory must be registered");
    request.handle = buffers.add(std::make_shared<GpuBuffer>(
        UserPages{.address = request.addr,
                  .size = request.size,
                  .read_only = read_only,
                  .anonymous_only = (request.flags & AMDGPU_GEM_USERPTR_ANONONLY) != 0}));
  }

  void describe_buffer(drm_amdgpu_gem_op& request) {
    if (request.op != AMDGPU_GEM_OP_GET_GEM_CREATE_INFO) fail("buffers cannot be moved");
    user_array<drm_amdgpu_gem_create_in>(request.value, 1)[0] = {
        .bo_size = buffer(request.handle)->size(),
        .alignment = page_size,
        .domains = AMDGPU_GEM_DOMAIN_GTT};
  }

  void prepare_mmap(drm_amdgpu_gem_mmap& request) {
    if ((buffer(request.in.handle)->flags & AMDGPU_GEM_CREATE_NO_CPU_ACCESS) != 0)
      refuse(EPERM, "the buffer was made without CPU access");
    request.out.addr_ptr = mmap_offset(request.in.handle);
  }

  void change_mapping(drm_amdgpu_gem_va& request) {
    const uint64_t address = request.va_address & address_mask;
    if (sign_extended(address) != request.va_address || address < lowest_address ||
        address > address_limit || request.map_size > address_limit - address)
      refuse(EINVAL, hex(request.va_address), " is outside the address space");
    if ((request.flags & AMDGPU_VM_PAGE_PRT) != 0) fail("sparse mappings are not simulated");
    switch (request.operation) {
      case AMDGPU_VA_OP_CLEAR: return addresses_.unmap(address, request.map_size);
      case AMDGPU_VA_OP_REPLACE: addresses_.unmap(address, request.map_size); [[fallthrough]];
      case AMDGPU_VA_OP_MAP:
        return addresses_.map({address, request.map_size, buffer(request.handle),
                               request.offset_in_bo, request.flags});
      case AMDGPU_VA_OP_UNMAP: {
        const Mapping* old = addresses_.find(address);
        if (old == nullptr || old->address != address || old->buffer != buffer(request.handle))
          refuse(ENOENT, "the buffer has no mapping at ", hex(request.va_address));
        return addresses_.unmap(address, old->size);
      }
      default: refuse(EINVAL, "unknown mapping operation");
    }
  }

  void wait_for_buffer(drm_amdgpu_gem_wait_idle& request) {
    const Fence last = buffer(request.in.handle)->last_use;
    const auto idle = [&] { return !last || last->signalled; };
    request.out = {.status = !wait_until(idle, deadline_of(request.in.timeout))};
  }

  void control_context(drm_amdgpu_ctx& request) {
    const drm_amdgpu_ctx_in in = request.in;
    request.out = {};
    if (in.op == AMDGPU_CTX_OP_ALLOC_CTX) {
      request.out.alloc.ctx_id = contexts_.add(std::make_shared<Context>());
      return;
    }
    const uint64_t flags = contexts_.at(in.ctx_id)->flags;
    switch (in.op) {
      case AMDGPU_CTX_OP_FREE_CTX: contexts_.remove(in.ctx_id); break;
      case AMDGPU_CTX_OP_QUERY_STATE:
        request.out.state.reset_status =
            flags != 0 ? AMDGPU_CTX_UNKNOWN_RESET : AMDGPU_CTX_NO_RESET;
        break;
      case AMDGPU_CTX_OP_QUERY_STATE2: request.out.state.flags = flags; break;
      default: refuse(EINVAL, "unknown context operation");
    }
  }

  BufferList read_list(const drm_amdgpu_bo_list_in& in) const {
    if (in.bo_info_size != sizeof(drm_amdgpu_bo_list_entry)) refuse(EINVAL, "wrong entry size");
    BufferList list;
    for (const auto& entry : user_array<drm_amdgpu_bo_list_entry>(in.bo_info_ptr, in.bo_number))
      list.push_back(buffer(entry.bo_handle));
    return list;
  }

  void control_list(drm_amdgpu_bo_list& request) {
    const drm_amdgpu_bo_list_in in = request.in;
    request.out = {.list_handle = in.list_handle};
    switch (in.operation) {
      case AMDGPU_BO_LIST_OP_CREATE:
        request.out.list_handle = lists_.add(std::make_shared<BufferList>(read_list(in)));
        break;
      case AMDGPU_BO_LIST_OP_UPDATE: *lists_.at(in.list_handle) = read_list(in); break;
      case AMDGPU_BO_LIST_OP_DESTROY: lists_.remove(in.list_handle); break;
      default: refuse(EINVAL, "unknown list operation");
    }
  }

  // Null if there is nothing to wait for.
  Fence fence_of(const drm_amdgpu_cs_chunk_dep& name) const {
    check_ring(name.ip_type, name.ip_instance, name.ring);
    const Ring& ring = contexts_.at(name.ctx_id)->rings[name.ring];
    const uint64_t sequence = name.handle == UINT64_MAX ? ring.submitted : name.handle;
    if (sequence > ring.submitted) refuse(EINVAL, "submission ", sequence, " has not been made");
    const auto found = ring.fences.find(sequence);
    return found != ring.fences.end() ? found->second : nullptr;
  }

  Fence fence_of(uint32_t syncobj, uint64_t point) const {
    Fence fence = syncobjs.at(syncobj)->fence(point);
    if (!fence) refuse(EINVAL, "a submission waits for a syncobj without fence");
    return fence;
  }

  void add_commands(Submission& submission, const drm_amdgpu_cs_chunk_ib& chunk) const {
    check_ring(chunk.ip_type, chunk.ip_instance, chunk.ring);
    submission.ring = chunk.ring;
    CommandBuffer commands{.address = chunk.va_start & address_mask,
                           .size = chunk.ib_bytes,
                           .flushes_first = (chunk.flags & AMDGPU_IB_FLAG_EMIT_MEM_SYNC) != 0};
    const Mapping* mapping = addresses_.find(commands.address);
    if (mapping != nullptr && commands.size <= mapping->end() - commands.address) {
      const auto* words = reinterpret_cast<const uint32_t*>(mapping->host(commands.address));
      commands.as_submitted.assign(words, words + commands.size / 4);
    }
    submission.commands.push_back(std::move(commands));
  }

  void add_user_fence(Submission& submission, const drm_amdgpu_cs_chunk_fence& chunk) const {
    submission.user_fence = buffer(chunk.handle);
    submission.user_fence_offset = chunk.offset;
    if (submission.user_fence->size() != page_size || chunk.offset > page_size - 8 ||
        submission.user_fence->is_user_memory())
      refuse(EINVAL, "a user fence must lie in a buffer of one page");
  }

  void add_chunk(Submission& submission, const drm_amdgpu_cs_chunk& chunk) const {
    switch (chunk.chunk_id) {
      case AMDGPU_CHUNK_ID_IB:
        return add_commands(submission, entries_of<drm_amdgpu_cs_chunk_ib>(chunk)[0]);
      case AMDGPU_CHUNK_ID_FENCE:
        return add_user_fence(submission, entries_of<drm_amdgpu_cs_chunk_fence>(chunk)[0]);
      case AMDGPU_CHUNK_ID_BO_HANDLES:
        if (!submission.buffers.empty()) refuse(EINVAL, "a submission has two buffer lists");
        submission.buffers = read_list(entries_of<drm_amdgpu_bo_list_in>(chunk)[0]);
        break;
      case AMDGPU_CHUNK_ID_DEPENDENCIES:
        for (const auto& name : entries_of<drm_amdgpu_cs_chunk_dep>(chunk))
          if (Fence fence = fence_of(name)) submission.waits.push_back(fence);
        break;
      case AMDGPU_CHUNK_ID_SYNCOBJ_IN:
        for (uint32_t handle : entries_of<uint32_t>(chunk))
          submission.waits.push_back(fence_of(handle, 0));
        break;
      case AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_WAIT:
        for (const auto& wait : entries_of<drm_amdgpu_cs_chunk_syncobj>(chunk))
          submission.waits.push_back(fence_of(wait.handle, wait.point));
        break;
      case AMDGPU_CHUNK_ID_SYNCOBJ_OUT:
        for (uint32_t handle : entries_of<uint32_t>(chunk)) submission.signals.push_back({handle});
        break;
      case AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_SIGNAL:
        for (const auto& signal : entries_of<drm_amdgpu_cs_chunk_syncobj>(chunk))
          submission.signals.push_back(signal);
        break;
      default: refuse(EINVAL, "unknown chunk ", chunk.chunk_id);
    }
  }

  Submission read_submission(const drm_amdgpu_cs_in& in) const {
    Submission submission;
    if (in.bo_list_handle != 0) submission.buffers = *lists_.at(in.bo_list_handle);
    for (uint64_t address : user_array<uint64_t>(in.chunks, in.num_chunks))
      if (const auto& chunk = user_array<drm_amdgpu_cs_chunk>(address, 1)[0]; chunk.length_dw != 0)
        add_chunk(submission, chunk);
    if (submission.commands.empty()) refuse(EINVAL, "a submission without commands");
    for (const auto& signal : submission.signals) syncobjs.at(signal.handle);
    for (const auto& listed : submission.buffers)
      if (!listed->has_pages()) refuse(EFAULT, "listed user memory has been unmapped");
    return submission;
  }

  // The kernel's fence does not hold up the ring, so a job may overlap the one before it, unless
  // that had ended by `finished`, or the kernel has a reason to wait.
  void run(const Submission& submission, const void* queue, uint32_t finished) {
    if (chip().obstacle != nullptr)
      fail("work was submitted to ", chip().name, ": ", chip().obstacle);
    const bool drains = std::exchange(last_queue_, queue) != queue || !submission.waits.empty();
    caches_.begin_submission(drains ? caches_.last_step() : finished);
    Memory memory(addresses_, submission.buffers, caches_);
    run_commands(memory, submission.commands);
  }

  void submit_commands(drm_amdgpu_cs& request) {
    const std::shared_ptr<Context> context = contexts_.at(request.in.ctx_id);
    if (context->error != 0) refuse(ECANCELED, "the context's work has ended in a reset");
    static uint64_t shortages = numeric_setting("SHORTAGE", 0);
    if (shortages != 0) refuse(ENOMEM, "memory is short, for ", shortages--, " submissions");
    const auto submission = std::make_shared<Submission>(read_submission(request.in));
    Ring& ring = context->rings[submission->ring];
    const uint64_t sequence = ring.submitted + 1;

    const auto job = [this, keep = shared_from_this(), submission, context, &ring, sequence,
                      finished = caches_.last_step()] {
      ring.fences.at(sequence)->failed = context->error != 0;
      if (context->error != 0) return;
      run(*submission, &ring, finished);
      if (submission->user_fence)
        memcpy(submission->user_fence->data() + submission->user_fence_offset, &sequence, 8);
    };
    const auto reset = [this, job, context, &ring, sequence, &mishap = chosen_mishap()] {
      if (mishap.work_runs) job();
      context->flags |= mishap.flags;
      context->error = mishap.error;
      ring.fences.at(sequence)->failed = mishap.error != 0;
      stray_address_ = mishap.stray_address;
    };
    const Fence fence = submit({&ring, submission->waits, job, reset});
    std::erase_if(ring.fences,
                  [](const auto& each) { return each.second->signalled && !each.second->failed; });
    ring.fences[++ring.submitted] = fence;
    for (const auto& listed : submission->buffers) listed->last_use = fence;
    for (const auto& signal : submission->signals)
      syncobjs.at(signal.handle)->attach(fence, signal.point);
    request.out.handle = sequence;
  }

  void wait_for_commands(drm_amdgpu_wait_cs& request) {
    const drm_amdgpu_wait_cs_in in = request.in;
    const Fence fence = fence_of({in.ip_type, in.ip_instance, in.ring, in.ctx_id, in.handle});
    const bool done =
        wait_until([&] { return !fence || fence->signalled; }, deadline_of(in.timeout));
    if (fence && fence->failed)
      refuse(contexts_.at(in.ctx_id)->error, "the submission ended in a reset");
    request.out.status = !done;
  }

  AddressSpace addresses_;
  Handles<Context> contexts_{"context"};
  Handles<BufferList> lists_{"buffer list"};
  Caches caches_;
  const void* last_queue_ = nullptr;
  uint64_t stray_address_ = 0;
};

}  // namespace

std::shared_ptr<Client> open_client() { return std::make_shared<AmdgpuClient>(); }

}  // namespace indium::sim::amdgpu
