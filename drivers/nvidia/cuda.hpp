// The part of the CUDA driver API that this driver uses, so that building it needs no toolkit.
#pragma once

#include <cstddef>
#include <cstdint>

namespace indium::nvidia::cuda {

enum class Result : int {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NotInitialized = 3,
  NotReady = 600,
  IllegalAddress = 700,
  LaunchTimeout = 702,
  HardwareStackError = 714,
  LaunchFailed = 719,
};

using Device = int;
using Address = uint64_t;
using Physical = uint64_t;  // Device memory that has no address yet.
using Texture = uint64_t;
using Context = struct OpaqueContext*;
using Stream = struct OpaqueStream*;
using Event = struct OpaqueEvent*;
using Linker = struct OpaqueLinker*;
using Module = struct OpaqueModule*;
using External = struct OpaqueExternal*;  // Memory of another API's.
using Semaphore = struct OpaqueSemaphore*;
using Function = struct OpaqueFunction*;

enum class DeviceAttribute : int {
  MaxThreads = 1,
  MaxBlockDepth = 4,
  ClockKilohertz = 13,
  TextureAlignment = 14,
  Multiprocessors = 16,
  HasWatchdog = 17,
  ComputeMode = 20,
  CacheSize = 38,
  TexturePitchAlignment = 51,
  MaxTextureWidth = 70,  // These three are of planes in linear memory.
  MaxTextureHeight = 71,
  MaxTexturePitch = 72,
  Major = 75,
  Minor = 76,
  MaxSharedMemory = 97,
  ManagesVirtualMemory = 102,
};
enum class FunctionAttribute : int {
  MaxThreads = 0,
  LocalSize = 3,
  Registers = 4,
  MaxDynamicSharedSize = 8
};
enum class JitOption : int { ErrorLog = 5, ErrorLogSize = 6 };
enum class ChannelFormat : int { Unsigned8 = 1, Unsigned16 = 2, Signed8 = 8, Signed16 = 9 };
enum class Filter : int { Nearest = 0, Linear = 1 };
enum class MemoryType : unsigned { Host = 1, Device = 2, Unified = 4 };

constexpr uint32_t exclusive_process_mode = 3;
constexpr int limit_stack_size = 0;
constexpr size_t default_stack_size = 1024;
constexpr unsigned stream_non_blocking = 1;
constexpr unsigned event_without_timing = 2;
constexpr unsigned host_portable_and_mapped = 3;
constexpr int jit_input_ptx = 1;
constexpr int pointer_memory_type = 2;

struct Copy2D {
  struct Side {
    size_t x = 0;
    size_t y = 0;
    MemoryType type = MemoryType::Unified;
    void* host = nullptr;
    Address address = 0;
    void* array = nullptr;
    size_t pitch = 0;
  };
  Side source;
  Side destination;
  size_t width = 0;
  size_t height = 0;
};

struct Location {
  int is_device = 1;
  Device device = 0;
};

struct PhysicalProperties {
  int is_pinned = 1;
  int handle_types = 0;
  Location location;
  uint64_t reserved[2] = {};
};

struct Access {
  Location location;
  int read_and_write = 3;
};

// CUDA_RESOURCE_DESC, in its form for a plane in linear memory.
struct PitchedImage {
  int type = 3;
  Address address = 0;
  ChannelFormat format{};
  unsigned channels = 0;
  size_t width = 0;
  size_t height = 0;
  size_t pitch = 0;
  uint64_t reserved[12] = {};
};

// CUDA_TEXTURE_DESC. Coordinates count texels and are clamped, and integers become fractions.
struct Sampler {
  int address_modes[3] = {1, 1, 1};
  Filter filter{};
  int reserved[22] = {};
};

// These two are for opaque descriptors.
struct MemoryHandle {
  int type = 1;
  alignas(8) int descriptor = -1;
  uint64_t rest_of_handle = 0;
  uint64_t size = 0;
  unsigned reserved[17] = {};
};

struct SemaphoreHandle {
  int type = 1;
  alignas(8) int descriptor = -1;
  uint64_t rest_of_handle = 0;
  unsigned reserved[17] = {};
};

struct ExternalRange {
  uint64_t offset = 0;
  uint64_t size = 0;
  unsigned reserved[17] = {};
};

// Of a signal or a wait. A binary semaphore needs only zeros.
struct SemaphoreParameters {
  uint64_t reserved[18] = {};
};

struct Api {
#define CUDA(name, symbol, ...) Result (*name)(__VA_ARGS__);
#include "drivers/nvidia/cuda.def"
#undef CUDA
};

// Opens libcuda.so.1 on first use. Throws pipe::Error.
const Api& api();
// There every function of the API fails, since CUDA itself would crash.
bool is_forked_child();
// Whether a kernel has faulted or timed out, which ends all CUDA work in the process.
bool has_failed();

// Throws pipe::Error for a failure. `doing` completes "cannot ...".
void check(Result result, const char* doing);

}  // namespace indium::nvidia::cuda
