// The names are those of Intel's Programmer's Reference Manuals, volume 2.
#include <algorithm>
#include <bit>
#include <cstring>

#include "drivers/intel/batch.hpp"

namespace indium::intel {
namespace {

// The first word of each command, without its length.
enum Command : uint32_t {
  MiNoop = 0,
  MiBatchBufferEnd = 0x0500'0000,
  MiLoadRegisterImm = 0x1100'0000,
  StateBaseAddress = 0x6101'0000,
  StateComputeMode = 0x6105'0000,
  PipelineSelect = 0x6904'0000,
  MediaVfeState = 0x7000'0000,
  MediaInterfaceDescriptorLoad = 0x7002'0000,
  MediaStateFlush = 0x7004'0000,
  GpgpuWalker = 0x7105'0000,
  CcStatePointers = 0x780e'0000,
  PipeControl = 0x7a00'0000,
};

// Of PIPE_CONTROL's second word.
enum Flush : uint32_t {
  DepthCacheFlush = 1 << 0,
  StateCacheInvalidate = 1 << 2,
  ConstantCacheInvalidate = 1 << 3,
  DataCacheFlush = 1 << 5,
  TextureCacheInvalidate = 1 << 10,
  InstructionCacheInvalidate = 1 << 11,
  RenderTargetFlush = 1 << 12,
  DepthStall = 1 << 13,
  WriteImmediate = 1 << 14,
  WriteTimestamp = 3 << 14,
  CommandStreamerStall = 1 << 20,
};
constexpr uint32_t hdc_pipeline_flush = 1 << 9;  // Of the first word, from Gen12 on.

enum Register : uint32_t {
  CsChicken1 = 0x2580,
  L3Control = 0x7034,
  DebugControl2 = 0xe404,
  RowChicken4 = 0xe48c,
  HdcMode = 0xe5f4,
};

enum class Pipeline : uint32_t { ThreeD = 0, Gpgpu = 2 };

// The entry of i915's table of memory controls that is cached in L3 and in the CPU's last level.
constexpr uint32_t cached = 2 << 1;
constexpr uint32_t heap_page = 4096;
constexpr uint32_t descriptor_size = 32;

uint32_t low(uint64_t value) { return static_cast<uint32_t>(value); }
uint32_t high(uint64_t value) { return static_cast<uint32_t>(value >> 32); }

// In a masked register, the upper half tells which bits of the lower half to change.
constexpr uint32_t masked(uint32_t mask, uint32_t value) { return mask << 16 | value; }

// 0 for up to 1 KiB, 1 for up to 2 KiB, and so on.
uint32_t log_kibibytes(uint32_t size) { return std::bit_width((std::max(size, 1U) - 1) >> 10); }

class Encoder {
 public:
  explicit Encoder(const BatchPlan& plan)
      : plan_(plan),
        is_gen9_(plan.chip.generation == Generation::Gen9),
        is_gen12_(plan.chip.generation == Generation::Gen12LP) {}

  std::vector<uint32_t> encode() && {
    if (plan_.is_first) set_up_context();
    report(WriteTimestamp, offsetof(Outcome, start_ticks));
    const Shader* bound = nullptr;
    for (const PreparedDispatch& prepared : plan_.dispatches) {
      const Shader& shader = shader_of(prepared.dispatch);
      if (&shader != bound)
        bind(shader);
      else if (prepared.dispatch.needs_barrier)
        stall(DataCacheFlush | ConstantCacheInvalidate);
      bound = &shader;
      walk(prepared);
    }
    report(WriteTimestamp, offsetof(Outcome, end_ticks));
    report(DataCacheFlush | WriteImmediate, offsetof(Outcome, has_ended));
    words_.push_back(MiBatchBufferEnd);
    if (words_.size() % 2 != 0) words_.push_back(MiNoop);
    return std::move(words_);
  }

 private:
  void emit(uint32_t command, const std::vector<uint32_t>& body) {
    words_.push_back(command | static_cast<uint32_t>(body.size() - 1));
    for (const uint32_t word : body) words_.push_back(word);
  }

  // Waits until all earlier work has ended and its writes have left the units.
  void stall(uint32_t flushes = 0, uint64_t address = 0, uint32_t value = 0) {
    emit(PipeControl | (is_gen12_ ? hdc_pipeline_flush : 0),
         {CommandStreamerStall | flushes, low(address), high(address), value, 0});
  }

  // An erratum of Gen9 asks for a plain stall before one that writes.
  void report(uint32_t flushes, size_t field) {
    stall();
    stall(flushes, plan_.state.address() + field, (flushes & WriteTimestamp) == WriteImmediate);
  }

  // Gen12 flushes the depth cache only together with a depth stall.
  void flush_writes() {
    stall(RenderTargetFlush | DepthCacheFlush | DataCacheFlush | (is_gen12_ ? +DepthStall : 0U));
  }
  void invalidate_reads() {
    stall(StateCacheInvalidate | ConstantCacheInvalidate | TextureCacheInvalidate |
          InstructionCacheInvalidate);
  }

  void load_register(Register name, uint32_t value) { emit(MiLoadRegisterImm, {name, value}); }

  void select(Pipeline pipeline) {
    constexpr uint32_t pipeline_bits = 3;
    constexpr uint32_t gate_media_sampler_clock = 1 << 4;
    flush_writes();
    invalidate_reads();
    words_.push_back(PipelineSelect | (pipeline_bits | gate_media_sampler_clock) << 8 |
                     gate_media_sampler_clock | static_cast<uint32_t>(pipeline));
  }

  // The hardware context keeps all this from one batch to the next.
  void set_up_context() {
    if (is_gen9_) {
      constexpr uint32_t l3_with_local_memory = 0x6000'0321;
      constexpr uint32_t round_robin_threads = 0x100;
      emit(CcStatePointers, {0});  // An erratum: they must be invalid when GPGPU is selected.
      select(Pipeline::Gpgpu);
      load_register(L3Control, l3_with_local_memory);
      load_register(DebugControl2, round_robin_threads);
    } else if (!is_gen12_) {
      constexpr uint32_t l3_for_compute = 0xa000'0720;
      constexpr uint32_t arbitration_bits = 3 << 2;
      constexpr uint32_t round_robin_threads = 2 << 2;
      constexpr uint32_t force_non_coherent = 1 << 4;
      select(Pipeline::Gpgpu);
      load_register(L3Control, l3_for_compute);
      load_register(RowChicken4, masked(arbitration_bits, round_robin_threads));
      load_register(HdcMode, masked(force_non_coherent, force_non_coherent));
    } else {
      // The caches are flushed wherever the host needs it, so they need not snoop.
      constexpr uint32_t coherence_bits = 3 << 3;
      constexpr uint32_t force_non_coherent = 2 << 3;
      select(Pipeline::ThreeD);
      emit(StateComputeMode, {masked(coherence_bits, force_non_coherent)});
      select(Pipeline::Gpgpu);
    }
    // Preempting in the middle of a thread would need a system routine and a save area.
    constexpr uint32_t preemption_bits = 3 << 1;
    constexpr uint32_t between_groups = 1 << 1;
    stall();
    load_register(CsChicken1, masked(preemption_bits, between_groups));
  }

  // An erratum of Gen12: base addresses only take effect in the 3D pipeline.
  void bind(const Shader& shader) {
    if (!is_gen12_)
      flush_writes();
    else
      select(Pipeline::ThreeD);
    set_base_addresses(shader);
    if (!is_gen12_)
      invalidate_reads();
    else
      select(Pipeline::Gpgpu);
    flush_writes();
    set_front_end(shader);
  }

  // Each shader is an instruction heap of its own, so that it may be anywhere.
  void set_base_addresses(const Shader& shader) {
    constexpr uint32_t modify = 1;
    constexpr uint32_t largest_heap = UINT32_MAX - (heap_page - 1);
    std::vector<uint32_t> body;
    const auto base = [&](uint64_t address) {
      body.insert(body.end(), {low(address) | cached << 4 | modify, high(address)});
    };
    base(plan_.scratch_base);      // General state.
    body.push_back(cached << 16);  // For stateless accesses.
    base(plan_.state.address());   // Surface state, of which there is none.
    base(plan_.state.address());   // Dynamic state: the interface descriptors.
    base(plan_.state.address());   // Indirect objects: the payloads.
    base(shader.image().address());
    for (const uint32_t size :
         {largest_heap, low(plan_.state_size), low(plan_.state_size), low(shader.image_size())})
      body.push_back(size | modify);
    body.resize(is_gen9_ ? 18 : 21);  // The bindless heaps stay as they are.
    emit(StateBaseAddress, body);
  }

  void set_front_end(const Shader& shader) {
    constexpr uint32_t one_urb_entry = 1 << 8;
    constexpr uint32_t disable_fusion = 1 << 6;
    const uint32_t urb_entry_registers = is_gen12_ ? 1024 : 1922;
    const uint32_t size = log_kibibytes(shader.scratch_size());
    const uint32_t scratch = shader.scratch_size() != 0 ? scratch_offset | size << 4 | size : 0;
    const uint32_t threads = plan_.topology.units * threads_per_unit;
    const bool unfuses = is_gen12_ && shader.code().needs_unfused_units;
    emit(MediaVfeState,
         {scratch, 0, (threads - 1) << 16 | one_urb_entry | (unfuses ? disable_fusion : 0), 0,
          urb_entry_registers << 16, 0, 0, 0});
  }

  // INTERFACE_DESCRIPTOR_DATA. The kernel starts at the base of its heap, and has no samplers and
  // no binding table.
  void write_descriptor(const PreparedDispatch& prepared) const {
    constexpr uint32_t kernel_sets_denormal_mode = 1 << 19;
    constexpr uint32_t no_thread_preemption = 1 << 20;
    constexpr uint32_t barrier = 1 << 21;
    const Shader& shader = shader_of(prepared.dispatch);
    const uint32_t local = prepared.local_size != 0 ? log_kibibytes(prepared.local_size) + 1 : 0;
    uint32_t words[descriptor_size / sizeof(uint32_t)] = {};
    words[2] = (shader.code().flushes_subnormals ? 0 : kernel_sets_denormal_mode) |
               (is_gen9_ ? 0 : no_thread_preemption);
    words[5] = shader.per_thread_size() / register_size << 16;
    words[6] = shader.threads(prepared.dispatch.part) | local << 16 |
               (shader.code().has_barrier ? barrier : 0);
    words[7] = shader.code().cross_thread_size / register_size;
    std::memcpy(plan_.state.host() + prepared.descriptor_offset, words, sizeof words);
  }

  void walk(const PreparedDispatch& prepared) {
    const Shader& shader = shader_of(prepared.dispatch);
    const common::GridPart& part = prepared.dispatch.part;
    const uint32_t width = shader.code().simd_width;
    const uint32_t odd_lanes = part.items_per_group() % width;
    const auto [x, y, z] = part.group_count;
    write_descriptor(prepared);
    emit(MediaStateFlush, {0});
    emit(MediaInterfaceDescriptorLoad, {0, descriptor_size, prepared.descriptor_offset});
    // clang-format off
    emit(GpgpuWalker, {
        0,  // Which descriptor.
        low(util::align_up(shader.payload_size(part), 64)), prepared.payload_offset,
        width / 16 << 30 | (shader.threads(part) - 1),
        0, 0, low(x), 0, 0, low(y), 0, low(z),  // Each axis starts at group 0.
        odd_lanes != 0 ? (1U << odd_lanes) - 1 : UINT32_MAX,  // The lanes of the last thread.
        UINT32_MAX});
    // clang-format on
    emit(MediaStateFlush, {0});
  }

  const BatchPlan& plan_;
  const bool is_gen9_;
  const bool is_gen12_;
  std::vector<uint32_t> words_;
};

}  // namespace

std::vector<uint32_t> encode_for_media_pipeline(const BatchPlan& plan) {
  return Encoder(plan).encode();
}

}  // namespace indium::intel
