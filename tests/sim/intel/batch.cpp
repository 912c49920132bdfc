// The command streamer: runs a batch, and holds it to the rules about stalls and flushes.
#include <algorithm>
#include <cfenv>

#include "tests/sim/core/clock.hpp"
#include "tests/sim/core/report.hpp"
#include "tests/sim/intel/sabotage.hpp"
#include "tests/sim/intel/walker.hpp"

namespace indium::sim::intel {
namespace {

namespace mmio {
constexpr uint32_t timestamp = 0x2358, context_timestamp = 0x23a8, preemption = 0x2580,
                   l3_configuration = 0x7034, thread_arbitration = 0xe404,
                   gen11_thread_arbitration = 0xe48c, gen11_coherence = 0xe5f4;
}

// The entries of i915's table of cache policies that have a meaning. On Gen9 it fills in all that
// the hardware does not reserve.
bool is_defined_mocs(const Chip& chip, uint64_t index) {
  if (chip.generation == 9) return index <= 61;
  return (index >= 2 && index <= 15) || (index >= 18 && index <= 23) ||
         (index >= 48 && index <= 51) || index == 60 || index == 61;
}

// They change nothing that is simulated.
bool is_tuning_register(const Chip& chip, uint32_t address) {
  if (chip.generation == 9) return address == mmio::thread_arbitration;
  return chip.generation == 11 &&
         (address == mmio::gen11_thread_arbitration || address == mmio::gen11_coherence);
}

class Streamer {
 public:
  Streamer(Engine& engine, Memory& memory, uint64_t address)
      : engine_(engine), chip_(engine.chip), memory_(memory), address_(address) {}
  void run();

 private:
  std::optional<Command> fetch(const Layout& layout, uint64_t address) const;
  void execute(const Command& command);
  void finish_walkers();
  void require_idle() const;
  void require_flushed() const;
  void require_pipeline(bool gpgpu) const;
  void write(uint64_t address, uint64_t value, unsigned size);

  void end(const Command&);
  void chain(const Command& command) { address_ = command["Address"] & address_mask; }
  void load_register(const Command& command);
  void configure_l3(uint32_t value);
  void store_register(const Command& command);
  void store_data(const Command& command);
  void wait_for_semaphore(const Command& command);
  void pipe_control(const Command& command);
  void select_pipeline(const Command& command);
  void set_compute_mode(const Command&);
  void set_heap(const Command& command, const std::string& prefix, Heap& heap) const;
  void set_base_addresses(const Command& command);
  void set_system_routine(const Command& command) { engine_.system_routine = command["Pointer"]; }
  void set_save_area(const Command& command) {
    engine_.save_area = command["Address"] & address_mask;
  }
  void set_front_end(const Command& command);
  void load_constants(const Command&);
  void load_descriptors(const Command& command);
  void flush_media_state(const Command&);
  void walk(const Command& command);

  Engine& engine_;
  const Chip& chip_;
  Memory& memory_;
  uint64_t address_;
  const bool is_traced_ = is_traced("batch");
  bool has_ended_ = false;

  std::vector<Walker> walkers_;  // started, and not yet waited for
  bool is_dirty_ = false;        // the data cache holds a kernel's writes
  // Since the batch began, and since its last walker.
  bool has_stalled_ = false, has_flushed_ = false;
  bool needs_media_flush_ = false;
  bool follows_stall_ = false;
};

std::optional<Command> Streamer::fetch(const Layout& layout, uint64_t address) const {
  Command command(chip_, layout,
                  memory_.at(address, layout.length * 4, Access::read, layout.name.data()));
  if (!sabotage(command)) return std::nullopt;
  if (is_traced_ && command.name() != "MI_NOOP") trace(command.text());
  return command;
}

void Streamer::run() {
  constexpr unsigned max_commands = 10'000'000;
  for (unsigned count = 0; !has_ended_; ++count) {
    if (count == max_commands) fail("GPU hang: the batch does not end");
    const auto header = load<uint32_t>(memory_.at(address_, 4, Access::read, "a command"));
    const Layout& layout = Command::identify(chip_, header);
    const std::optional<Command> command = fetch(layout, address_);
    address_ += layout.length * 4;
    if (!memory_.is_mapped(address_, page_size))
      fail("command prefetch faults: a page must be mapped after ", hex(address_));
    if (command) execute(*command);
  }
}

void Streamer::execute(const Command& command) {
  static constexpr std::pair<std::string_view, void (Streamer::*)(const Command&)> handlers[] = {
      {"MI_BATCH_BUFFER_END", &Streamer::end},
      {"MI_BATCH_BUFFER_START", &Streamer::chain},
      {"MI_LOAD_REGISTER_IMM", &Streamer::load_register},
      {"MI_STORE_REGISTER_MEM", &Streamer::store_register},
      {"MI_STORE_DATA_IMM", &Streamer::store_data},
      {"MI_SEMAPHORE_WAIT", &Streamer::wait_for_semaphore},
      {"PIPE_CONTROL", &Streamer::pipe_control},
      {"PIPELINE_SELECT", &Streamer::select_pipeline},
      {"STATE_COMPUTE_MODE", &Streamer::set_compute_mode},
      {"STATE_BASE_ADDRESS", &Streamer::set_base_addresses},
      {"STATE_SIP", &Streamer::set_system_routine},
      {"GPGPU_CSR_BASE_ADDRESS", &Streamer::set_save_area},
      {"MEDIA_VFE_STATE", &Streamer::set_front_end},
      {"MEDIA_CURBE_LOAD", &Streamer::load_constants},
      {"MEDIA_INTERFACE_DESCRIPTOR_LOAD", &Streamer::load_descriptors},
      {"MEDIA_STATE_FLUSH", &Streamer::flush_media_state},
      {"GPGPU_WALKER", &Streamer::walk},
  };
  try {
    for (const auto& [name, handler] : handlers)
      if (name == command.name()) (this->*handler)(command);
  } catch (const Error& error) {
    fail(error.message, "\n  at ", command.text());
  }
  follows_stall_ = command.name() == "PIPE_CONTROL" && command["Stall"];
}

// The last goes first, since nothing has ordered them.
void Streamer::finish_walkers() {
  RaceDetector races;
  for (size_t i = walkers_.size(); i-- > 0;)
    is_dirty_ |= walkers_[i].run(walkers_.size() > 1 ? &races : nullptr, i);
  walkers_.clear();
}

void Streamer::require_idle() const {
  if (!walkers_.empty()) fail("a walker may still be running: a stalling PIPE_CONTROL is missing");
}

void Streamer::require_flushed() const {
  require_idle();
  if (is_dirty_) fail("a kernel's writes are still in the data cache: a flush is missing");
}

void Streamer::require_pipeline(bool gpgpu) const {
  if (engine_.is_in_gpgpu_mode != gpgpu)
    fail("this command needs the ", gpgpu ? "GPGPU" : "3D", " pipeline to be selected");
}

void Streamer::write(uint64_t address, uint64_t value, unsigned size) {
  if (address % size != 0) fail("the address is not a multiple of ", size);
  std::byte* bytes = memory_.at(address & address_mask, size, Access::write, "a command's write");
  // The CPU may be polling it.
  if (size == 8)
    __atomic_store_n(reinterpret_cast<uint64_t*>(bytes), value, __ATOMIC_RELEASE);
  else
    __atomic_store_n(reinterpret_cast<uint32_t*>(bytes), value, __ATOMIC_RELEASE);
}

void Streamer::end(const Command&) {
  require_flushed();
  has_ended_ = true;
}

void Streamer::load_register(const Command& command) {
  const uint32_t target = command["Register"], value = command["Data"];
  if (target == mmio::preemption) {
    // The high half says which bits of the low half to change.
    const uint32_t mask = value >> 17 & 3, old = static_cast<uint32_t>(engine_.preemption);
    const uint32_t mode = (old & ~mask) | (value >> 1 & mask);
    if (mode == 3) fail("the preemption mode is reserved");
    engine_.preemption = static_cast<Preemption>(mode);
  } else if (chip_.generation != 12 && target == mmio::l3_configuration) {
    configure_l3(value);
  } else if (!is_tuning_register(chip_, target)) {
    fail("the register is privileged, or not simulated");
  }
}

void Streamer::configure_l3(uint32_t value) {
  require_flushed();
  engine_.l3_has_local_memory = chip_.generation == 9 && (value & 1) != 0;
  unsigned ways = engine_.l3_has_local_memory ? 32 : 0;
  for (const unsigned shift : {1, 11, 18, 25}) ways += value >> shift & 0x7f;
  if (ways != 96) fail("the L3 partitions have ", ways, " ways, and the cache has 96");
}

void Streamer::store_register(const Command& command) {
  const uint32_t source = command["Register"];
  if ((source & ~4u) != mmio::timestamp && source != mmio::context_timestamp)
    fail("the register is not simulated");
  write(command["Address"], timestamp(chip_) >> (source & 4) * 8, 4);
}

void Streamer::store_data(const Command& command) {
  write(command["Address"], command["Data"], command.has("Qword") && command["Qword"] ? 8 : 4);
}

// Batches do not overlap here, so a wait that is not over at once never is.
void Streamer::wait_for_semaphore(const Command& command) {
  const auto value =
      load<uint32_t>(memory_.at(command["Address"] & address_mask, 4, Access::read, "a semaphore"));
  const uint32_t data = command["Data"];
  const bool results[8] = {value > data,  value >= data, value < data,
                           value <= data, value == data, value != data};
  if (!results[command["Comparison"]]) fail("GPU hang: nothing signals the semaphore");
}

void Streamer::pipe_control(const Command& command) {
  const bool flushes = command["DataCacheFlush"];
  if (command["Stall"]) {
    finish_walkers();
    has_stalled_ = true;
    has_flushed_ |= flushes;
  }
  // Without a stall, a flush or an invalidation overtakes what is running.
  if (walkers_.empty() && flushes) is_dirty_ = false;
  if (command["InstructionCacheInvalidate"]) engine_.code.invalidate();

  constexpr unsigned write_data = 1, write_timestamp = 3;
  const unsigned post_sync = command["PostSync"];
  if (post_sync == 0) return;
  if (chip_.generation == 9 && engine_.is_in_gpgpu_mode && !follows_stall_)
    fail("on Gen9 a stalling PIPE_CONTROL must precede one with a post-sync operation");
  if (post_sync == write_timestamp) return write(command["Address"], timestamp(chip_), 8);
  if (post_sync != write_data) fail("the post-sync operation is not simulated");
  require_flushed();
  write(command["Address"], command["Data"], 8);
}

void Streamer::select_pipeline(const Command& command) {
  constexpr unsigned graphics = 0, gpgpu = 2;
  require_flushed();
  if ((command["Mask"] & 3) != 3) fail("the mask does not let the pipeline change");
  if (command["Pipeline"] != graphics && command["Pipeline"] != gpgpu)
    fail("the pipeline is not simulated");
  engine_.is_in_gpgpu_mode = command["Pipeline"] == gpgpu;
}

// Gen12LP loses non-pipelined state that is programmed in GPGPU mode.
void Streamer::set_compute_mode(const Command&) {
  require_idle();
  require_pipeline(false);
}

void Streamer::set_heap(const Command& command, const std::string& prefix, Heap& heap) const {
  if (command[prefix + "Modify"]) {
    heap.has_base = true;
    heap.base = command[prefix + "Base"] & address_mask;
  }
  if (!command.has(prefix + "Size")) {
    heap.has_size = true;
    heap.size = UINT32_MAX;
  } else if (command[prefix + "SizeModify"]) {
    heap.has_size = true;
    heap.size = command[prefix + "Size"];
  }
}

void Streamer::set_base_addresses(const Command& command) {
  if (!has_flushed_) fail("a PIPE_CONTROL that stalls and flushes the data cache must come first");
  if (chip_.generation == 12) require_pipeline(false);
  for (const char* mocs : {"StatelessMocs", "InstructionMocs"})
    if (!is_defined_mocs(chip_, command[mocs]))
      fail(mocs, " is not a cache policy that i915 defines");
  set_heap(command, "General", engine_.general_state);
  set_heap(command, "Surface", engine_.surface_state);
  set_heap(command, "Dynamic", engine_.dynamic_state);
  set_heap(command, "Indirect", engine_.indirect_objects);
  set_heap(command, "Instruction", engine_.instructions);
  engine_.descriptors.clear();
}

void Streamer::set_front_end(const Command& command) {
  require_pipeline(true);
  if (!has_stalled_) fail("a stalling PIPE_CONTROL must come first");
  engine_.front_end = command;
  engine_.descriptors.clear();
}

void Streamer::load_constants(const Command&) {
  fail(
      "constants loaded this way put cross-thread data in the first registers, "
      "and IGC's code expects it last");
}

void Streamer::load_descriptors(const Command& command) {
  require_pipeline(true);
  if (needs_media_flush_)
    fail("a MEDIA_STATE_FLUSH must follow a walker before descriptors change");
  const uint64_t length = command["Length"];
  if (length == 0 || length % 32 != 0) fail("the length is not a number of descriptors");
  const uint64_t address = engine_.dynamic_state.address(command["Start"], length);
  engine_.descriptors.clear();
  for (uint64_t offset = 0; offset < length; offset += 32)
    if (const std::optional<Command> descriptor =
            fetch(Command::interface_descriptor(), address + offset))
      engine_.descriptors.push_back(*descriptor);
}

void Streamer::flush_media_state(const Command&) {
  require_pipeline(true);
  needs_media_flush_ = false;
}

void Streamer::walk(const Command& command) {
  require_pipeline(true);
  walkers_.emplace_back(engine_, memory_, command);
  has_stalled_ = has_flushed_ = false;
  needs_media_flush_ = true;
}

}  // namespace

uint64_t timestamp(const Chip& chip) {
  constexpr uint64_t counter_mask = (uint64_t{1} << 36) - 1;
  return static_cast<uint64_t>(__int128{gpu_ns()} * chip.timestamp_frequency / 1'000'000'000) &
         counter_mask;
}

void run_batch(Engine& engine, Memory& memory, uint64_t address) {
  std::fesetenv(FE_DFL_ENV);  // this thread has inherited the program's
  Streamer(engine, memory, address).run();
}

}  // namespace indium::sim::intel
