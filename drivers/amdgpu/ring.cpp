#include "drivers/amdgpu/ring.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "util/text.hpp"
#include "util/thread.hpp"

namespace indium::amdgpu {
namespace {

using common::Buffer;
using common::Dispatch;

// A submission's data are two clock readings, then each dispatch's arguments.
struct Readings {
  uint64_t start;
  uint64_t end;
};
constexpr uint64_t data_alignment = abi::max_alignment;

// With room for a load that LLVM has widened.
uint64_t argument_space(const Dispatch& dispatch) {
  constexpr uint64_t widest_load = 64;
  return util::align_up(dispatch.block.size() + sizeof(GridPart) + widest_load, data_alignment);
}

void write_arguments(const Dispatch& dispatch, std::byte* place) {
  const GridPart part{dispatch.part.first_group, dispatch.part.group_size};
  std::memcpy(std::ranges::copy(dispatch.block, place).out, &part, sizeof part);
}

const Shader& shader_of(const Dispatch& dispatch) {
  return static_cast<const Shader&>(*dispatch.shader);
}

struct Submission final : common::Submission {
  explicit Submission(Device& device) : device(device) {}

  bool wait(uint64_t timeout_ns) override {
    if (!device.wait(fence, timeout_ns)) return false;
    std::memcpy(&readings, data->host(), sizeof readings);
    // Some kernels end all the work on a ring that they reset, and report no error.
    if (readings.end == 0) device.report_dropped(fence.context);
    return true;
  }

  common::Interval interval() override {
    const uint64_t age =
        device.nanoseconds(std::max(device.read_clock(), readings.end) - readings.end);
    const uint64_t end_ns = util::now_ns() - age;
    return {end_ns - device.nanoseconds(readings.end - readings.start), end_ns};
  }

  Device& device;
  amdgpu_cs_fence fence{};
  Readings readings{};
  std::shared_ptr<Buffer> data;
  std::shared_ptr<Buffer> commands;
  std::shared_ptr<Buffer> scratch;
};

}  // namespace

// Fewer slots only mean fewer waves at a time, but each engine must be able to run a whole group.
Scratch Ring::plan_scratch(const common::Work& work) const {
  constexpr uint64_t waves_per_unit = 32;
  constexpr uint64_t most_slots = 4095;
  const uint64_t lanes = wave_size(generation_);
  uint64_t slot_size = 0;
  uint64_t needed = 0;
  uint64_t useful = 0;
  for (const Dispatch& dispatch : work.dispatches) {
    const uint64_t private_size = shader_of(dispatch).code().private_size;
    if (private_size == 0) continue;
    const uint64_t waves = util::divide_up(dispatch.part.items_per_group(), lanes);
    slot_size = std::max(slot_size, util::align_up(private_size * lanes, 1024));
    needed = std::max(needed, waves);
    useful = std::max(useful, waves * dispatch.part.groups());
  }
  if (slot_size == 0) return {};
  if (slot_size > largest_slot)
    throw pipe::Error(pipe::Status::OutOfResources,
                      util::concat("a work-item has more than ", largest_slot / lanes,
                                   " bytes of private memory"));
  // A slot's offset has 32 bits.
  const uint64_t budget = std::min<uint64_t>(device_.heap().usable_heap_size / 8, INT32_MAX);
  const uint64_t slots = std::min({waves_per_unit * device_.info().cu_active_number, most_slots,
                                   budget / slot_size, 2 * useful});
  const uint64_t per_engine = std::max(slots / device_.info().num_shader_engines, needed);
  return {.slot_size = slot_size, .slots_per_engine = static_cast<uint32_t>(per_engine)};
}

std::shared_ptr<Buffer> Ring::scratch_buffer(uint64_t size) {
  const std::lock_guard lock(mutex_);
  if (size > scratch_size_) {
    size = util::align_up(size, std::max(std::bit_floor(size) / 4, common::page_size()));
    scratch_ = device_.allocate({.size = size});
    scratch_size_ = size;
  }
  return scratch_;
}

std::unique_ptr<common::Submission> Ring::submit(const common::Work& work) {
  auto submission = std::make_unique<Submission>(device_);
  std::vector<const Buffer*> buffers = work.buffers;

  Scratch scratch = plan_scratch(work);
  if (scratch.slot_size != 0) {
    submission->scratch = scratch_buffer(scratch.slot_size * scratch.slots_per_engine *
                                         device_.info().num_shader_engines);
    scratch.address = submission->scratch->address();
    buffers.push_back(submission->scratch.get());
  }

  uint64_t data_size = data_alignment;
  for (const Dispatch& dispatch : work.dispatches) data_size += argument_space(dispatch);
  const Buffer& data = *(submission->data = pool_.take(data_size));
  std::memset(data.host(), 0, sizeof(Readings));
  buffers.push_back(&data);

  Commands commands(generation_, device_.info(), scratch);
  commands.write_clock(data.address() + offsetof(Readings, start));
  uint64_t offset = data_alignment;
  for (const Dispatch& dispatch : work.dispatches) {
    if (dispatch.needs_barrier && &dispatch != work.dispatches.data()) commands.barrier();
    write_arguments(dispatch, data.host() + offset);
    commands.dispatch(dispatch, data.address() + offset);
    buffers.push_back(&shader_of(dispatch).buffer());
    offset += argument_space(dispatch);
  }
  commands.wait_for_dispatches();
  commands.write_clock(data.address() + offsetof(Readings, end));

  const std::vector<uint32_t> words = std::move(commands).finish();
  const util::ByteView bytes = std::as_bytes(std::span(words));
  submission->commands = pool_.take(bytes.size());
  std::ranges::copy(bytes, submission->commands->host());
  submission->fence = device_.submit(*submission->commands, bytes.size(), std::move(buffers));
  return submission;
}

}  // namespace indium::amdgpu
