// The i915 kernel driver, with one render engine and buffers that are always pinned.
#include <sys/mman.h>

#include <algorithm>

#include "tests/sim/core/client.hpp"
#include "tests/sim/core/clock.hpp"
#include "tests/sim/intel/engine.hpp"
#include "tests/sim/intel/i915_info.hpp"
#include "tests/sim/intel/sabotage.hpp"

namespace indium::sim {
namespace intel {
namespace {

constexpr uint64_t address_space_size = address_mask + 1;
// It counts from when a batch is queued.
constexpr uint64_t request_timeout_ns = 20'000'000'000;

struct GemBuffer : Buffer {
  using Buffer::Buffer;

  bool is_busy() {
    std::erase_if(fences, [](const Fence& fence) { return fence->signalled; });
    return !fences.empty();
  }

  bool is_read_only = false;
  std::vector<Fence> fences;
};

// A batch sees only the buffers that are listed with it, so an address space holds nothing.
struct VirtualMemory {};

struct Context {
  explicit Context(const Chip& chip) : engine(std::in_place, chip) {}

  // The context starts again from a blank state, or refuses all further work.
  void reset() {
    if (spent_ns() <= engine->expiry_ns) ++guilty_batches;
    is_banned = !is_recoverable;
    engine.emplace(engine->chip);
  }

  std::optional<Engine> engine;
  unsigned mapped_engines = 0;
  bool is_recoverable = true, is_banned = false, is_persistent = true;
  uint32_t guilty_batches = 0;
};

Mapping pin(const drm_i915_gem_exec_object2& object, const std::shared_ptr<Buffer>& buffer) {
  if (!(object.flags & EXEC_OBJECT_PINNED) || object.relocation_count != 0)
    fail("buffer ", object.handle, " is not pinned: relocations are not simulated");
  if (object.offset != canonical(object.offset) || object.offset % page_size != 0)
    refuse(EINVAL, "the offset ", hex(object.offset), " is not a canonical page address");
  const uint64_t address = object.offset & address_mask;
  const uint64_t limit =
      object.flags & EXEC_OBJECT_SUPPORTS_48B_ADDRESS ? address_space_size : uint64_t{1} << 32;
  if (address + buffer->size() > limit)
    refuse(EINVAL, "buffer ", object.handle, " ends beyond ", hex(limit));
  if (buffer->is_user_memory() && !buffer->has_pages())
    refuse(EFAULT, "user memory has been unmapped");
  const bool is_read_only = static_cast<GemBuffer&>(*buffer).is_read_only;
  return {address, buffer->size(), buffer, 0, is_read_only ? read_only_mapping : 0};
}

void run(Context& context, const AddressSpace& buffers, uint64_t batch) {
  if (context.is_banned) return;
  for (const auto& [end, mapping] : buffers.mappings())
    if (mapping.buffer->is_user_memory() && !mapping.buffer->has_pages())
      fail("the user memory at ", hex(mapping.address), " was unmapped before its batch ran");
  Memory memory(buffers);
  run_batch(*context.engine, memory, batch);
}

class I915 : public Client {
 public:
  explicit I915(const Chip& chip)
      : chip_(chip), default_context_(std::make_shared<Context>(chip)) {}
  void driver_ioctl(unsigned number, void* argument) override;
  std::shared_ptr<Buffer> make_imported(DmaBuf file) override {
    return std::make_shared<GemBuffer>(file);
  }

 private:
  // Converts to whatever its handler takes.
  struct Argument {
    template <typename T>
    operator T&() const {
      return *static_cast<T*>(pointer);
    }
    void* pointer;
  };

  GemBuffer& buffer(uint32_t handle) const { return static_cast<GemBuffer&>(*buffers.at(handle)); }
  const std::shared_ptr<Context>& context(uint32_t id) const {
    return id == 0 ? default_context_ : contexts_.at(id);
  }

  void create_buffer(drm_i915_gem_create& request);
  void wrap_user_memory(drm_i915_gem_userptr& request);
  void map(drm_i915_gem_mmap& request) const;
  void offer_mapping(drm_i915_gem_mmap_offset& request) const;
  void wait(drm_i915_gem_wait& request) const;
  void set_domain(const drm_i915_gem_set_domain& request) const;
  void ask_busy(drm_i915_gem_busy& request) const {
    request.busy = buffer(request.handle).is_busy();
  }

  void create_memory(drm_i915_gem_vm_control& request) {
    request.vm_id = memories_.add(std::make_shared<VirtualMemory>());
  }
  void destroy_memory(const drm_i915_gem_vm_control& request) { memories_.remove(request.vm_id); }
  void create_context(drm_i915_gem_context_create_ext& request);
  void destroy_context(const drm_i915_gem_context_destroy& request) {
    contexts_.remove(request.ctx_id);
  }
  void get_context_parameter(drm_i915_gem_context_param& request);
  void set_context_parameter(Context& context, const drm_i915_gem_context_param& request) const;
  void get_reset_statistics(drm_i915_reset_stats& request) const;

  void check_execution(const drm_i915_gem_execbuffer2& request) const;
  void execute(const drm_i915_gem_execbuffer2& request);

  const Chip& chip_;
  std::shared_ptr<Context> default_context_;
  Handles<Context> contexts_{"context"};
  Handles<VirtualMemory> memories_{"address space"};
};

// The extended request starts in the same way, and its only placement is system memory.
void I915::create_buffer(drm_i915_gem_create& request) {
  if (request.size == 0) refuse(EINVAL, "an empty buffer");
  const auto created = std::make_shared<GemBuffer>(request.size);
  request.size = created->size();
  request.handle = buffers.add(created);
}

void I915::wrap_user_memory(drm_i915_gem_userptr& request) {
  if (request.flags & ~(I915_USERPTR_READ_ONLY | I915_USERPTR_PROBE))
    refuse(EINVAL, "unknown flags");
  const bool is_read_only = request.flags & I915_USERPTR_READ_ONLY;
  if (is_read_only && chip_.generation != 9) refuse(ENODEV, "the chip has no read-only pages");
  const auto created =
      std::make_shared<GemBuffer>(UserPages{request.user_ptr, request.user_size, is_read_only});
  created->is_read_only = is_read_only;
  request.handle = buffers.add(created);
}

void I915::map(drm_i915_gem_mmap& request) const {
  request.addr_ptr =
      reinterpret_cast<uint64_t>(mmap(nullptr, request.size, PROT_READ | PROT_WRITE, MAP_SHARED,
                                      mmap_offset(request.handle) + request.offset));
}

void I915::offer_mapping(drm_i915_gem_mmap_offset& request) const {
  if (request.flags > I915_MMAP_OFFSET_UC) refuse(ENODEV, "fixed mappings are for discrete cards");
  request.offset = mmap_offset(request.handle);
}

void I915::wait(drm_i915_gem_wait& request) const {
  const auto awaited = std::static_pointer_cast<GemBuffer>(buffers.at(request.bo_handle));
  const uint64_t deadline = request.timeout_ns < 0 ? forever : now() + request.timeout_ns;
  if (!wait_until([&] { return !awaited->is_busy(); }, deadline)) refuse(ETIME, "timed out");
  if (request.timeout_ns > 0)
    request.timeout_ns = static_cast<int64_t>(deadline - std::min(deadline, now()));
}

void I915::set_domain(const drm_i915_gem_set_domain& request) const {
  drm_i915_gem_wait until_idle = {.bo_handle = request.handle, .timeout_ns = -1};
  wait(until_idle);
}

void I915::create_context(drm_i915_gem_context_create_ext& request) {
  const auto created = std::make_shared<Context>(chip_);
  uint64_t next = request.flags & I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS ? request.extensions : 0;
  while (next != 0) {
    const auto& extension = user_array<drm_i915_gem_context_create_ext_setparam>(next, 1)[0];
    if (extension.base.name != I915_CONTEXT_CREATE_EXT_SETPARAM)
      refuse(EINVAL, "unknown extension");
    set_context_parameter(*created, extension.param);
    next = extension.base.next_extension;
  }
  request.ctx_id = contexts_.add(created);
}

void I915::get_context_parameter(drm_i915_gem_context_param& request) {
  const Context& asked = *context(request.ctx_id);
  switch (request.param) {
    case I915_CONTEXT_PARAM_GTT_SIZE: request.value = address_space_size; break;
    case I915_CONTEXT_PARAM_RECOVERABLE: request.value = asked.is_recoverable; break;
    case I915_CONTEXT_PARAM_PERSISTENCE: request.value = asked.is_persistent; break;
    case I915_CONTEXT_PARAM_VM:
      request.value = memories_.add(std::make_shared<VirtualMemory>());
      break;
    default: refuse(EINVAL, "unknown context parameter ", request.param);
  }
}

void I915::set_context_parameter(Context& context,
                                 const drm_i915_gem_context_param& request) const {
  switch (request.param) {
    case I915_CONTEXT_PARAM_RECOVERABLE: context.is_recoverable = request.value != 0; break;
    case I915_CONTEXT_PARAM_VM: memories_.at(request.value); break;
    case I915_CONTEXT_PARAM_PERSISTENCE: context.is_persistent = request.value != 0; break;
    case I915_CONTEXT_PARAM_PRIORITY: break;
    case I915_CONTEXT_PARAM_ENGINES:
      if (request.size < 8) refuse(EINVAL, "the list of engines is too short");
      context.mapped_engines = (request.size - 8) / sizeof(i915_engine_class_instance);
      for (const auto& engine :
           user_array<i915_engine_class_instance>(request.value + 8, context.mapped_engines))
        if (engine.engine_class != I915_ENGINE_CLASS_RENDER || engine.engine_instance != 0)
          refuse(ENOENT, "there is only a render engine");
      break;
    default: refuse(EINVAL, "unknown context parameter ", request.param);
  }
}

void I915::get_reset_statistics(drm_i915_reset_stats& request) const {
  request.reset_count = request.batch_pending = 0;
  request.batch_active = context(request.ctx_id)->guilty_batches;
}

void I915::check_execution(const drm_i915_gem_execbuffer2& request) const {
  constexpr uint64_t simulated = I915_EXEC_RING_MASK | I915_EXEC_NO_RELOC | I915_EXEC_BATCH_FIRST |
                                 I915_EXEC_HANDLE_LUT | I915_EXEC_FENCE_ARRAY;
  if (request.flags & ~simulated)
    fail("the execution flags ", hex(request.flags), " are not simulated");
  const Context& target = *context(i915_execbuffer2_get_context_id(request));
  if (target.is_banned) refuse(EIO, "the context is banned");
  const unsigned engines =
      target.mapped_engines != 0 ? target.mapped_engines : I915_EXEC_RENDER + 1;
  if ((request.flags & I915_EXEC_RING_MASK) >= engines) refuse(EINVAL, "there is no such engine");
  if (request.buffer_count == 0) refuse(EINVAL, "there is no batch");
  if ((request.batch_start_offset | request.batch_len) % 8 != 0)
    refuse(EINVAL, "the batch's offset and length must be multiples of 8");
}

void I915::execute(const drm_i915_gem_execbuffer2& request) {
  check_execution(request);
  const auto objects =
      user_array<drm_i915_gem_exec_object2>(request.buffers_ptr, request.buffer_count);
  const std::shared_ptr<Context> target = context(i915_execbuffer2_get_context_id(request));
  if (target->is_persistent && is_traced("submissions"))
    trace("this batch would outlive its process");
  Job job{.queue = target.get(), .reset = [target] { target->reset(); }};

  AddressSpace listed;
  for (const auto& object : objects) {
    const Mapping mapping = pin(object, buffers.at(object.handle));
    listed.map(mapping);
    sabotage(listed, mapping, &object - objects.data());
    // Only a buffer that says it is written waits for other contexts.
    GemBuffer& used = buffer(object.handle);
    if (used.is_busy() &&
        (object.flags & (EXEC_OBJECT_WRITE | EXEC_OBJECT_ASYNC)) == EXEC_OBJECT_WRITE)
      job.waits.insert(job.waits.end(), used.fences.begin(), used.fences.end());
  }
  const auto& batch = request.flags & I915_EXEC_BATCH_FIRST ? objects.front() : objects.back();
  if (uint64_t{request.batch_start_offset} + request.batch_len > buffer(batch.handle).size())
    refuse(EINVAL, "the batch passes the end of its buffer");
  job.run = [target, listed = std::move(listed), expiry_ns = spent_ns() + request_timeout_ns,
             start = (batch.offset & address_mask) + request.batch_start_offset] {
    target->engine->expiry_ns = expiry_ns;
    run(*target, listed, start);
  };

  const auto points = user_array<drm_i915_gem_exec_fence>(
      request.cliprects_ptr, request.flags & I915_EXEC_FENCE_ARRAY ? request.num_cliprects : 0);
  for (const auto& point : points) {
    const Fence fence = syncobjs.at(point.handle)->fence();
    if (!(point.flags & I915_EXEC_FENCE_WAIT)) continue;
    if (!fence) refuse(EINVAL, "a wait for a syncobj without fence");
    job.waits.push_back(fence);
  }
  const Fence done = submit(std::move(job));
  for (const auto& point : points)
    if (point.flags & I915_EXEC_FENCE_SIGNAL) syncobjs.at(point.handle)->attach(done);
  for (const auto& object : objects) buffer(object.handle).fences.push_back(done);
}

void I915::driver_ioctl(unsigned number, void* pointer) {
  const Argument argument{pointer};
  switch (number) {
    case DRM_I915_GETPARAM: return get_parameter(chip_, argument);
    case DRM_I915_QUERY: return query(chip_, argument);
    case DRM_I915_REG_READ: return read_register(chip_, argument);
    case DRM_I915_GEM_CREATE:
    case DRM_I915_GEM_CREATE_EXT: return create_buffer(argument);
    case DRM_I915_GEM_USERPTR: return wrap_user_memory(argument);
    case DRM_I915_GEM_MMAP: return map(argument);
    case DRM_I915_GEM_MMAP_GTT: return offer_mapping(argument);
    case DRM_I915_GEM_WAIT: return wait(argument);
    case DRM_I915_GEM_SET_DOMAIN: return set_domain(argument);
    case DRM_I915_GEM_BUSY: return ask_busy(argument);
    case DRM_I915_GEM_VM_CREATE: return create_memory(argument);
    case DRM_I915_GEM_VM_DESTROY: return destroy_memory(argument);
    case DRM_I915_GEM_CONTEXT_CREATE: return create_context(argument);
    case DRM_I915_GEM_CONTEXT_DESTROY: return destroy_context(argument);
    case DRM_I915_GEM_CONTEXT_GETPARAM: return get_context_parameter(argument);
    case DRM_I915_GEM_CONTEXT_SETPARAM: {
      const drm_i915_gem_context_param& request = argument;
      return set_context_parameter(*context(request.ctx_id), request);
    }
    case DRM_I915_GET_RESET_STATS: return get_reset_statistics(argument);
    case DRM_I915_GEM_EXECBUFFER2: return execute(argument);
    default: fail("unknown i915 ioctl ", hex(number));
  }
}

}  // namespace
}  // namespace intel

std::optional<Device> describe_device(std::string_view name) {
  for (const intel::Chip& chip : intel::chips)
    if (chip.name == name)
      return Device{.driver = "i915",
                    .version_major = 1,
                    .version_minor = 6,
                    .vendor_id = 0x8086,
                    .device_id = chip.device_id,
                    .revision = chip.revision,
                    .pci_slot = "0000:00:02.0",
                    .open = [&chip] { return std::make_shared<intel::I915>(chip); },
                    .sysfs_files = {{"drm/card0/gt_max_freq_mhz", "1150\n"}}};
  return std::nullopt;
}

}  // namespace indium::sim
