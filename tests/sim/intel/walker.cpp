#include "tests/sim/intel/walker.hpp"

#include <algorithm>
#include <numeric>

#include "tests/sim/core/clock.hpp"
#include "tests/sim/core/report.hpp"
#include "tests/sim/intel/memory.hpp"

namespace indium::sim::intel {
namespace {

// About what the chips do in the time that i915 gives a context to yield.
constexpr uint64_t default_heartbeat = 2'000'000'000;

const Command& descriptor_of(const Engine& engine, const Command& walker) {
  if (!engine.front_end) fail("no MEDIA_VFE_STATE has been programmed");
  if (walker["Descriptor"] >= engine.descriptors.size())
    fail("interface descriptor ", walker["Descriptor"],
         " has not been loaded since the last STATE_BASE_ADDRESS or MEDIA_VFE_STATE");
  return engine.descriptors[walker["Descriptor"]];
}

// A step that visits each of `count` items once, out of order.
uint64_t scrambling_step(uint64_t count) {
  uint64_t step = count * 5 / 8 + 1;
  while (std::gcd(step, count) != 1) ++step;
  return step;
}

}  // namespace

Walker::Walker(Engine& engine, Memory& memory, const Command& command)
    : engine_(engine),
      environment_{memory, engine.code, engine.general_state, engine.surface_state},
      instructions_(engine.instructions) {
  const Command& descriptor = descriptor_of(engine, command);
  entry_ = descriptor["KernelStart"];
  control_ = descriptor["Rounding"] << control::rounding_shift |
             (descriptor["KeepDenormals"] ? control::float_denormals : 0);
  environment_.binding_table = descriptor["BindingTable"];
  environment_.has_barrier = descriptor["Barrier"];
  read_shape(command, descriptor);
  read_local_memory(descriptor);
  read_scratch();
  read_payload(command, descriptor);
  check_local_ids();
  check_preemption(descriptor);
}

void Walker::read_shape(const Command& command, const Command& descriptor) {
  for (unsigned i = 0; i < 3; ++i) {
    const char axis = "XYZ"[i];
    const uint32_t end = command[util::concat("End", axis)];
    first_group_[i] = command[util::concat("Start", axis)];
    if (end <= first_group_[i]) fail("the walker has no groups along ", axis);
    group_counts_[i] = end - first_group_[i];
  }
  if (command["Simd"] == 3) fail("the SIMD size is reserved");
  simd_ = 8 << command["Simd"];
  threads_ = command["LastThread"] + 1;
  if (threads_ != descriptor["Threads"])
    fail("the walker has ", threads_, " threads in a group, and its descriptor ",
         descriptor["Threads"]);
  const Chip& chip = engine_.chip;
  if (threads_ > chip.threads_per_subslice()) fail("a group's threads do not fit in a subslice");
  const unsigned allowed = (*engine_.front_end)["MaxThreads"] + 1;
  if (allowed < threads_ || allowed > chip.eus() * chip.ids_per_eu)
    fail("MEDIA_VFE_STATE allows ", allowed,
         " threads, too few for a group or too many for the chip");

  const uint32_t all = ~0u >> (max_lanes - simd_);
  right_mask_ = command["RightMask"] & all;
  bottom_mask_ = command["BottomMask"] & all;
  if (right_mask_ == 0 || (right_mask_ & (right_mask_ + 1)) != 0 || bottom_mask_ != all)
    fail("the execution masks leave holes in a group");
}

void Walker::read_local_memory(const Command& descriptor) {
  const unsigned code = descriptor["LocalMemorySize"];
  if (code > 7) fail("the size of local memory is reserved");
  local_memory_size_ = code == 0 ? 0 : 512 << code;
  if (code != 0 && engine_.chip.generation == 9 && !engine_.l3_has_local_memory)
    fail("the kernel has local memory, and the L3 configuration sets none aside");
}

// The pointer is zero when there is none.
void Walker::read_scratch() {
  const uint64_t offset = (*engine_.front_end)["ScratchPointer"];
  if (offset == 0) return;
  scratch_code_ = (*engine_.front_end)["ScratchSize"];
  if (scratch_code_ > 11) fail("the size of scratch space is reserved");
  environment_.scratch_size = 1024 << scratch_code_;
  const unsigned ids = engine_.chip.thread_ids();
  const uint64_t size = uint64_t{environment_.scratch_size} * ids;
  const uint64_t address = engine_.general_state.address(offset, size);
  scratch_offset_ = offset;
  // A buffer that is not listed is a fault only for a kernel that uses it.
  const Mapping* buffer = environment_.memory.buffers().find(address);
  if (buffer && address + size > buffer->end())
    fail("scratch space needs ", size, " bytes for ", ids, " thread IDs, and its buffer has ",
         buffer->end() - address);
}

// Memory holds the cross-thread data, then each thread's own.
void Walker::read_payload(const Command& command, const Command& descriptor) {
  cross_thread_size_ = descriptor["CrossThreadRegisters"] * register_size;
  per_thread_size_ = descriptor["PerThreadRegisters"] * register_size;
  if (register_size + per_thread_size_ + cross_thread_size_ > place::accumulator)
    fail("the payload does not fit in the registers");
  const uint64_t length = command["PayloadLength"];
  const uint64_t needed = cross_thread_size_ + threads_ * per_thread_size_;
  if (length < needed || length % register_size != 0)
    fail("the walker has ", length, " bytes of indirect data, and its threads read ", needed);
  const Command& front_end = *engine_.front_end;
  if (front_end["UrbEntries"] == 0 || length > front_end["UrbEntrySize"] * register_size)
    fail("the indirect data does not fit in a URB entry");
  if (length != 0)
    payload_ =
        environment_.memory.at(engine_.indirect_objects.address(command["PayloadStart"], length),
                               length, Access::read, "the indirect data");
}

// Where threads are given all three local IDs, those of the enabled lanes must fill a box.
void Walker::check_local_ids() const {
  const unsigned row_size = std::max(2 * simd_, register_size);
  if (per_thread_size_ != 3 * row_size) return;
  std::vector<uint64_t> items;
  uint64_t extent[3] = {};
  for (unsigned thread = 0; thread < threads_; ++thread) {
    const std::byte* ids = payload_ + cross_thread_size_ + thread * per_thread_size_;
    for_each_bit(dispatch_mask(thread), [&](unsigned lane) {
      uint64_t& item = items.emplace_back();
      for (unsigned axis = 0; axis < 3; ++axis) {
        const uint64_t id = load<uint16_t>(ids + axis * row_size + 2 * lane);
        extent[axis] = std::max(extent[axis], id + 1);
        item = item << 16 | id;
      }
    });
  }
  std::sort(items.begin(), items.end());
  if (items.size() != extent[0] * extent[1] * extent[2] ||
      std::adjacent_find(items.begin(), items.end()) != items.end())
    fail("the masks enable ", items.size(), " work-items, whose local IDs do not fill a group of ",
         extent[0], "x", extent[1], "x", extent[2]);
}

void Walker::check_preemption(const Command& descriptor) {
  preemption_ = engine_.preemption;
  if (preemption_ != Preemption::mid_thread) return;
  if (descriptor.has("DisablePreemption") && descriptor["DisablePreemption"]) return;
  if (!engine_.system_routine || !engine_.save_area)
    fail("mid-thread preemption needs STATE_SIP and GPGPU_CSR_BASE_ADDRESS");
  Memory& memory = environment_.memory;
  memory.at(instructions_.address(*engine_.system_routine, 16), 16, Access::read,
            "the system routine");
  memory.at(*engine_.save_area, page_size, Access::write, "the preemption save area");
}

uint32_t Walker::dispatch_mask(unsigned thread) const {
  return thread + 1 == threads_ ? right_mask_ : bottom_mask_;
}

// Groups take the subslices in turn, from the last, and threads take the highest IDs there.
unsigned Walker::thread_id(uint64_t turn, unsigned thread) const {
  const Chip& chip = engine_.chip;
  unsigned mask = chip.subslice_mask;
  for (unsigned skip = turn % chip.subslices(); skip != 0; --skip) mask -= std::bit_floor(mask);
  const unsigned subslice = std::bit_width(mask) - 1;
  const unsigned slot = chip.threads_per_subslice() - 1 - thread;
  return subslice * chip.ids_per_subslice() + slot / Chip::threads_per_eu * chip.ids_per_eu +
         slot % Chip::threads_per_eu;
}

// The registers hold r0, then the thread's own data, then the cross-thread data.
void Walker::start_thread(Thread& thread, unsigned index, const GroupId& id) const {
  thread.start(entry_, dispatch_mask(index));
  const uint32_t scratch = scratch_offset_ + thread.id * environment_.scratch_size;
  const uint32_t r0[8] = {0,
                          id[0],
                          thread.group->barrier_id << 24,
                          scratch_code_,
                          environment_.binding_table,
                          scratch | thread.id,
                          id[1],
                          id[2]};
  std::memcpy(thread.registers, r0, sizeof r0);
  std::byte* data = thread.registers + register_size;
  data =
      std::copy_n(payload_ + cross_thread_size_ + index * per_thread_size_, per_thread_size_, data);
  std::copy_n(payload_, cross_thread_size_, data);
  thread.set_dword(place::control, control_);

  const Chip& chip = engine_.chip;
  const unsigned slot = thread.id % chip.ids_per_subslice(), eu = slot / chip.ids_per_eu;
  const unsigned subslice = thread.id / chip.ids_per_subslice();
  thread.set_dword(place::state,
                   slot % chip.ids_per_eu |
                       (chip.generation == 9 ? eu << 8 | subslice << 12
                                             : (eu & 3) << 4 | (eu >> 2) << 7 | subslice << 9));
}

uint32_t Walker::random() { return (random_state_ = random_state_ * 1664525 + 1013904223) >> 16; }

// Threads run in no order, for no fixed time.
void Walker::run_group(std::span<Thread> threads, Group& group) {
  static const uint64_t heartbeat = numeric_setting("HEARTBEAT", default_heartbeat);
  if (preemption_ != Preemption::command) unpreempted_ = 0;
  const uint64_t preempt_timeout_ns = engine_.chip.generation == 12 ? 7'500'000'000 : 640'000'000;
  const uint64_t start_ns = spent_ns();
  for (size_t ended = 0; ended < threads.size();) {
    const uint64_t before = unpreempted_;
    for (size_t i = 0, first = random(); i < threads.size(); ++i) {
      Thread& thread = threads[(first + threads.size() - i) % threads.size()];
      if (thread.state == Thread::State::waiting && thread.barrier_is_open())
        thread.state = Thread::State::running;
      if (thread.state != Thread::State::running) continue;
      unpreempted_ += thread.run(engine_.chip, 1 + random() % 1024);
      ended += thread.state == Thread::State::ended;
    }
    if (unpreempted_ == before)
      fail("GPU hang: ", group.arrivals % group.threads, " of a group's ", group.threads,
           " threads wait at a barrier, and the others have ended");
    if (unpreempted_ > heartbeat)
      fail("GPU hang: the heartbeat found no point of preemption in ", heartbeat, " instructions");
    spend(unpreempted_ - before);
    if (spent_ns() > engine_.expiry_ns ||
        (preemption_ != Preemption::mid_thread && spent_ns() - start_ns > preempt_timeout_ns))
      throw Hang();
  }
}

bool Walker::run(RaceDetector* races, unsigned number) {
  environment_.races = races;
  environment_.walker = number;
  engine_.code.begin_walker(environment_.memory, instructions_);
  Group group{std::vector<std::byte>(local_memory_size_), threads_};
  std::vector<Thread> threads(threads_);

  const uint64_t width = group_counts_[0], height = group_counts_[1];
  const uint64_t count = width * height * group_counts_[2], step = scrambling_step(count);
  for (uint64_t turn = 0, at = count - 1; turn < count; ++turn, at = (at + step) % count) {
    GroupId id = first_group_;
    id[0] += at % width;
    id[1] += at / width % height;
    id[2] += at / width / height;
    poison(group.local_memory.data(), group.local_memory.size());
    group.arrivals = 0;
    group.barrier_id = environment_.has_barrier ? 1 + turn % 15 : 0;
    for (unsigned i = 0; i < threads_; ++i) {
      Thread& thread = threads[i];
      thread.environment = &environment_;
      thread.group = &group;
      thread.id = thread_id(number + turn, i);
      start_thread(thread, i, id);
    }
    run_group(threads, group);
  }
  return environment_.has_written;
}

}  // namespace indium::sim::intel
