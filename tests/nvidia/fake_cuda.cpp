// A libcuda.so.1 with two GPUs that move memory and run no kernels. Their memory is out of the
// host's reach, and a stream runs only when it is asked how far it has come, so a missing copy or
// wait shows as wrong data. Like the real one, it computes in its caller's floating-point mode, and
// keeps a descriptor.
//
// Each group of a launch moves the clock by 10 us. FAKE_CUDA lists any of `display`, which ends a
// launch after 5 s, `exclusive`, `lazy-assembler`, `no-vmm` and `old`.
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "drivers/nvidia/cuda.hpp"
#include "util/file.hpp"
#include "util/thread.hpp"

namespace indium::nvidia::cuda {

struct OpaqueStream {
  std::deque<std::function<void()>> pending;
  uint64_t done = 0;
  int awaited = -1;  // A semaphore's descriptor, which does not block.

  void run_until(uint64_t count) {
    for (; done < count; ++done) {
      pending.front()();
      pending.pop_front();
    }
  }
  uint64_t end() const { return done + pending.size(); }
};

struct OpaqueExternal {
  util::File file;
};

struct OpaqueSemaphore {
  util::File file;
};

struct OpaqueEvent {
  Stream stream = nullptr;
  uint64_t position = 0;
  uint64_t time = 0;
};

namespace {

constexpr Result success = Result::Success;
constexpr Result invalid{1};
constexpr size_t memory_size = size_t{1} << 30;
constexpr size_t page = 2 << 20;

struct Block {
  size_t size;
  std::byte* bytes;
  MemoryType type;
};

struct State {
  std::recursive_mutex mutex;
  std::map<Address, Block> blocks;
  size_t used = 0;
  uint64_t kernel_ns = 0;
  Result failure = success;
  // Never destroyed, since pending work may name them.
  std::deque<OpaqueStream> streams;
  std::deque<OpaqueEvent> events;
};

State& state() {
  static State& only = *new State;
  return only;
}

bool is_set(const char* word) {
  const char* words = std::getenv("FAKE_CUDA");
  return words != nullptr && std::strstr(words, word) != nullptr;
}

auto locked() {
  volatile float inexact = 1;
  inexact = inexact / 3;
  return std::unique_lock(state().mutex);
}

Address map_pages(size_t size, int protection) {
  return reinterpret_cast<Address>(
      mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

std::byte* new_bytes(size_t size) {
  return reinterpret_cast<std::byte*>(map_pages(size, PROT_READ | PROT_WRITE));
}

const std::pair<const Address, Block>* block_at(Address address) {
  auto entry = state().blocks.upper_bound(address);
  if (entry == state().blocks.begin()) return nullptr;
  --entry;
  return address - entry->first < entry->second.size ? &*entry : nullptr;
}

std::byte* bytes_at(Address address) {
  const auto* block = block_at(address);
  return block ? block->second.bytes + (address - block->first)
               : reinterpret_cast<std::byte*>(address);
}

Result add_block(Address address, size_t size) {
  const auto lock = locked();
  if (state().used + size > memory_size) return Result::OutOfMemory;
  state().used += size;
  state().blocks[address] = {size, new_bytes(size), MemoryType::Device};
  return success;
}

Result remove_block(Address address) {
  const auto lock = locked();
  const Block block = state().blocks.extract(address).mapped();
  if (block.type == MemoryType::Device) state().used -= block.size;
  munmap(block.bytes, block.size);
  return success;
}

Result enqueue(Stream stream, std::function<void()> work) {
  const auto lock = locked();
  stream->pending.push_back(std::move(work));
  return success;
}

template <typename T, typename Value>
Result answer(T* place, Value value) {
  *place = static_cast<T>(value);
  return success;
}

}  // namespace

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

// These declarations check the definitions below.
#define CUDA(name, symbol, ...) Result symbol(__VA_ARGS__);
#include "drivers/nvidia/cuda.def"
#undef CUDA

Result refuse() { return invalid; }
#define REFUSE(symbol) asm(".globl " #symbol "\n.set " #symbol ", refuse");
// clang-format off
REFUSE(cuMemAddressFree) REFUSE(cuMemRelease) REFUSE(cuStreamDestroy_v2) REFUSE(cuEventDestroy_v2)
REFUSE(cuLinkDestroy) REFUSE(cuModuleUnload)
Result agree() { return success; }
#define AGREE(symbol) asm(".globl " #symbol "\n.set " #symbol ", agree");
AGREE(cuLinkCreate_v2) AGREE(cuLinkAddData_v2) AGREE(cuModuleLoadData)
AGREE(cuModuleGetFunction) AGREE(cuFuncSetAttribute) AGREE(cuCtxSetLimit)
int fake_cuda_links = 0;
int fake_cuda_frees = 0;
int fake_cuda_textures = 0;
uint64_t fake_cuda_groups = 0;
// clang-format on

// The assembler is a library that libcuda opens when it first needs it.
static void assemble_with_new_exit_handler() {
  static std::atomic<bool> is_assembling = true;
  std::atexit([] {
    if (is_assembling) std::abort();
  });
  ++fake_cuda_links;
  usleep(200'000);
  is_assembling = false;
}

Result cuDriverGetVersion(int* version) { return answer(version, is_set("old") ? 11020 : 12040); }
Result cuLaunchKernel(Function, unsigned x, unsigned y, unsigned z, unsigned, unsigned, unsigned,
                      unsigned, Stream stream, void**, void**) {
  return enqueue(stream, [groups = uint64_t{x} * y * z] {
    state().kernel_ns += groups * 10'000;
    fake_cuda_groups += groups;
    if (is_set("display") && groups > 500'000) state().failure = Result::LaunchTimeout;
  });
}

Result cuLinkComplete(Linker, void** code, size_t* size) {
  static char machine_code[] = "code";
  if (is_set("lazy-assembler") && fake_cuda_links == 1)
    assemble_with_new_exit_handler();
  else
    ++fake_cuda_links;
  *size = sizeof machine_code;
  return answer(code, machine_code);
}
Result cuFuncGetAttribute(int* value, FunctionAttribute, Function) { return answer(value, 256); }
Result cuInit(unsigned) {
  const auto lock = locked();
  return success;
}
Result cuGetErrorString(Result, const char** text) { return answer(text, "refused"); }
Result cuDeviceGetCount(int* count) { return answer(count, 2); }
Result cuDeviceGet(Device* device, int index) { return answer(device, index); }
Result cuDeviceTotalMem_v2(size_t* size, Device) { return answer(size, memory_size); }
Result cuDeviceGetUuid_v2(void* uuid, Device device) {
  return answer(static_cast<char*>(uuid), device);
}
Result cuDeviceGetName(char* name, int size, Device) {
  std::strncpy(name, "fake", size);
  return success;
}
Result cuDeviceGetAttribute(int* value, DeviceAttribute attribute, Device) {
  switch (attribute) {
    case DeviceAttribute::Major: return answer(value, 8);
    case DeviceAttribute::Minor: return answer(value, 0);
    case DeviceAttribute::HasWatchdog: return answer(value, is_set("display"));
    case DeviceAttribute::ManagesVirtualMemory: return answer(value, !is_set("no-vmm"));
    case DeviceAttribute::ComputeMode:
      return answer(value, is_set("exclusive") ? exclusive_process_mode : 0);
    case DeviceAttribute::TextureAlignment: return answer(value, 512);
    case DeviceAttribute::TexturePitchAlignment: return answer(value, 32);
    default: return answer(value, 1024);
  }
}

Result cuDevicePrimaryCtxRetain(Context* context, Device) {
  const auto lock = locked();
  open("/dev/null", O_RDONLY | O_CLOEXEC);
  return answer(context, reinterpret_cast<Context>(&state()));
}
// In exclusive mode, the application is taken to have the primary context.
Result cuCtxCreate_v2(Context* context, unsigned, Device device) {
  return is_set("exclusive") ? invalid : cuDevicePrimaryCtxRetain(context, device);
}
Result cuCtxPushCurrent_v2(Context) { return success; }
Result cuCtxPopCurrent_v2(Context* context) { return answer(context, nullptr); }

Result cuMemAlloc_v2(Address* address, size_t size) {
  return add_block(*address = map_pages(size, PROT_NONE), size);
}
Result cuMemFree_v2(Address address) {
  const auto lock = locked();
  ++fake_cuda_frees;
  return remove_block(address);
}
// A memfd stands for opaque memory, and an eventfd for a semaphore.
Result cuImportExternalMemory(External* memory, const MemoryHandle* handle) {
  struct stat file {};
  if (fstat(handle->descriptor, &file) != 0 || std::cmp_less(file.st_size, handle->size))
    return invalid;
  return answer(memory, new OpaqueExternal{util::File(handle->descriptor)});
}
Result cuExternalMemoryGetMappedBuffer(Address* address, External memory,
                                       const ExternalRange* range) {
  const auto lock = locked();
  const Result result = cuMemAlloc_v2(address, range->size);
  void* bytes = mmap(bytes_at(*address), range->size, PROT_READ | PROT_WRITE,
                     MAP_SHARED | MAP_FIXED, memory->file.descriptor(), 0);
  return bytes != MAP_FAILED ? result : invalid;
}
Result cuDestroyExternalMemory(External memory) {
  delete memory;
  return success;
}
Result cuImportExternalSemaphore(Semaphore* semaphore, const SemaphoreHandle* handle) {
  if (eventfd_write(handle->descriptor, 0) != 0) return invalid;
  return answer(semaphore, new OpaqueSemaphore{util::File(handle->descriptor)});
}
Result cuSignalExternalSemaphoresAsync(const Semaphore* semaphores, const SemaphoreParameters*,
                                       unsigned, Stream stream) {
  return enqueue(stream,
                 [descriptor = semaphores[0]->file.descriptor()] { eventfd_write(descriptor, 1); });
}
Result cuWaitExternalSemaphoresAsync(const Semaphore* semaphores, const SemaphoreParameters*,
                                     unsigned, Stream stream) {
  const auto lock = locked();
  stream->awaited = semaphores[0]->file.descriptor();
  return success;
}
Result cuDestroyExternalSemaphore(Semaphore semaphore) {
  delete semaphore;
  return success;
}
Result cuMemHostAlloc(void** memory, size_t size, unsigned) {
  const auto lock = locked();
  std::byte* bytes = new_bytes(size);
  state().blocks[reinterpret_cast<Address>(bytes)] = {size, bytes, MemoryType::Host};
  return answer(memory, bytes);
}
Result cuMemFreeHost(void* memory) { return remove_block(reinterpret_cast<Address>(memory)); }
Result cuPointerGetAttribute(void* type, int, Address address) {
  const auto lock = locked();
  const auto* block = block_at(address);
  return block ? answer(static_cast<MemoryType*>(type), block->second.type) : invalid;
}

Result cuMemGetAllocationGranularity(size_t* size, const PhysicalProperties*, int) {
  return answer(size, page);
}
Result cuMemAddressReserve(Address* address, size_t size, size_t, Address, uint64_t) {
  return answer(address, (map_pages(size + page, PROT_NONE) / page + 1) * page);
}
Result cuMemCreate(Physical* memory, size_t, const PhysicalProperties*, uint64_t) {
  return answer(memory, 1);
}
Result cuMemMap(Address address, size_t size, size_t, Physical, uint64_t) {
  return add_block(address, size);
}
Result cuMemUnmap(Address address, size_t) { return remove_block(address); }
Result cuMemSetAccess(Address, size_t, const Access*, size_t) { return success; }

Result cuMemcpyAsync(Address to, Address from, size_t size, Stream stream) {
  const auto lock = locked();
  const std::byte* source = bytes_at(from);
  std::byte* destination = bytes_at(to);
  if (block_at(from)) return enqueue(stream, [=] { std::memcpy(destination, source, size); });
  return enqueue(stream, [=, taken = std::vector(source, source + size)] {
    std::memcpy(destination, taken.data(), size);
  });
}
Result cuMemcpy2DAsync_v2(const Copy2D* copy, Stream stream) {
  const auto& [from, to, width, height] = *copy;
  if (from.pitch < width || to.pitch < width) return invalid;
  const auto is_on_device = [](Address address) {
    const auto lock = locked();
    return block_at(address) && block_at(address)->second.type == MemoryType::Device;
  };
  if (is_on_device(from.address) && is_on_device(to.address) && (from.pitch | to.pitch) % 512 != 0)
    return invalid;
  for (size_t y = 0; y < height; ++y)
    cuMemcpyAsync(to.address + y * to.pitch, from.address + y * from.pitch, width, stream);
  return success;
}
Result cuMemsetD32Async(Address to, uint32_t word, size_t count, Stream stream) {
  if (to % sizeof word != 0) return invalid;
  return enqueue(stream,
                 [=] { std::fill_n(reinterpret_cast<uint32_t*>(bytes_at(to)), count, word); });
}

Result cuTexObjectCreate(Texture* texture, const PitchedImage* image, const Sampler*, const void*) {
  const auto lock = locked();
  if (image->address % 512 != 0 || image->pitch % 32 != 0 || !block_at(image->address))
    return invalid;
  return answer(texture, ++fake_cuda_textures);
}
Result cuTexObjectDestroy(Texture) {
  const auto lock = locked();
  --fake_cuda_textures;
  return success;
}

Result cuStreamCreate(Stream* stream, unsigned) {
  const auto lock = locked();
  return answer(stream, &state().streams.emplace_back());
}
Result cuStreamQuery(Stream stream) {
  const auto lock = locked();
  if (eventfd_t count = 0; stream->awaited >= 0 && eventfd_read(stream->awaited, &count) != 0)
    return Result::NotReady;
  stream->awaited = -1;
  stream->run_until(stream->end());
  return state().failure;
}
Result cuStreamWaitEvent(Stream stream, Event event, unsigned) {
  const auto lock = locked();
  return enqueue(stream, [point = *event] { point.stream->run_until(point.position); });
}
Result cuEventCreate(Event* event, unsigned) {
  const auto lock = locked();
  return answer(event, &state().events.emplace_back());
}
Result cuEventRecord(Event event, Stream stream) {
  const auto lock = locked();
  *event = {stream, stream->end() + 1};
  return enqueue(stream, [event] { event->time = util::now_ns() + state().kernel_ns; });
}
// The answer is no at first.
Result cuEventQuery(Event event) {
  const auto lock = locked();
  if (event->stream->done >= event->position) return state().failure;
  event->stream->run_until(event->position);
  return Result::NotReady;
}
Result cuEventElapsedTime(float* milliseconds, Event start, Event end) {
  return answer(milliseconds,
                1e-6 * static_cast<double>(static_cast<int64_t>(end->time - start->time)));
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
#pragma GCC visibility pop

}  // namespace indium::nvidia::cuda
