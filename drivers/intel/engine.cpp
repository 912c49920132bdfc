#include "drivers/intel/engine.hpp"

#include <algorithm>
#include <cstring>

#include "drivers/intel/batch.hpp"
#include "util/thread.hpp"

namespace indium::intel {
namespace {

using common::Buffer;

// The command streamer reads ahead.
constexpr uint64_t batch_padding = 4096;

class Submission final : public common::Submission {
 public:
  explicit Submission(KernelDriver& kernel) : kernel_(kernel) {}

  std::shared_ptr<Buffer> commands;
  std::shared_ptr<Buffer> state;
  std::shared_ptr<Buffer> thread_memory;

  bool wait(uint64_t timeout_ns) override {
    if (!kernel_.wait(*commands, timeout_ns)) return false;
    std::memcpy(&outcome_, state->host(), sizeof outcome_);
    if (outcome_.has_ended == 0) kernel_.report_reset();
    return true;
  }

  // Counting back from now, only the lower half of the counter matters, which lasts for minutes.
  // Some chips report the rest wrongly.
  common::Interval interval() override {
    constexpr uint64_t ns_per_second = 1'000'000'000;
    const uint64_t ticks = kernel_.ticks();
    const uint64_t now = util::now_ns();
    const auto ns_between = [&](uint64_t earlier, uint64_t later) {
      return static_cast<uint32_t>(later - earlier) * ns_per_second / kernel_.ticks_per_second();
    };
    const uint64_t end = now - std::min(now, ns_between(outcome_.end_ticks, ticks));
    return {end - std::min(end, ns_between(outcome_.start_ticks, outcome_.end_ticks)), end};
  }

 private:
  KernelDriver& kernel_;
  Outcome outcome_{};
};

// Where each dispatch's data goes in the state.
struct StateLayout {
  std::vector<PreparedDispatch> dispatches;
  std::vector<uint32_t> block_offsets;
  uint64_t size = sizeof(Outcome);

  explicit StateLayout(const common::Work& work) {
    for (const common::Dispatch& dispatch : work.dispatches) {
      const Shader& shader = shader_of(dispatch);
      dispatches.push_back({.dispatch = dispatch,
                            .descriptor_offset = take(descriptor_room),
                            .payload_offset = take(shader.payload_size(dispatch.part)),
                            .local_size = shader.local_size(dispatch)});
      block_offsets.push_back(take(shader.code().reads_launch_block ? dispatch.block.size() : 0));
    }
    size = util::align_up(size, common::page_size());
  }

  uint32_t take(uint64_t bytes) {
    const uint64_t offset = util::align_up(size, abi::max_alignment);
    size = offset + bytes;
    return static_cast<uint32_t>(offset);
  }

  void fill(const Buffer& state, uint64_t private_memory) const {
    std::memset(state.host(), 0, sizeof(Outcome));
    for (size_t index = 0; index < dispatches.size(); ++index) {
      const common::Dispatch& dispatch = dispatches[index].dispatch;
      const Shader& shader = shader_of(dispatch);
      if (shader.code().reads_launch_block)
        std::ranges::copy(dispatch.block, state.host() + block_offsets[index]);
      shader.write_payload(dispatch,
                           {.launch_block = state.address() + block_offsets[index],
                            .private_memory = private_memory},
                           state.host() + dispatches[index].payload_offset);
    }
  }
};

// Scratch memory comes first, and then private memory.
struct ThreadMemoryLayout {
  uint64_t private_offset = 0;
  uint64_t size = 0;

  ThreadMemoryLayout(const common::Work& work, uint32_t thread_ids) {
    uint64_t scratch = 0;
    uint64_t own = 0;
    for (const common::Dispatch& dispatch : work.dispatches) {
      scratch = std::max<uint64_t>(scratch, shader_of(dispatch).scratch_size());
      own = std::max(own, shader_of(dispatch).code().private_size);
    }
    if (scratch == 0 && own == 0) return;
    private_offset = scratch_offset + scratch * thread_ids;
    size = util::align_up(private_offset + own * thread_ids, common::page_size());
  }
};

std::vector<const Buffer*> buffers_of(const common::Work& work, const Submission& submission) {
  std::vector<const Buffer*> buffers;
  for (const common::Dispatch& dispatch : work.dispatches)
    if (const Buffer* image = &shader_of(dispatch).image(); std::ranges::count(buffers, image) == 0)
      buffers.push_back(image);
  buffers.insert(buffers.end(), work.buffers.begin(), work.buffers.end());
  buffers.push_back(submission.state.get());
  if (submission.thread_memory) buffers.push_back(submission.thread_memory.get());
  return buffers;
}

}  // namespace

std::shared_ptr<Buffer> Engine::thread_memory(uint64_t size) {
  constexpr uint64_t most_kept = 128 << 20;
  if (size == 0) return nullptr;
  std::shared_ptr<Buffer> memory = thread_memory_.lock();
  if (memory && size <= thread_memory_size_) return memory;
  memory = kernel_.allocate({.size = size});
  thread_memory_ = memory;
  thread_memory_size_ = size;
  kept_thread_memory_ = size <= most_kept ? memory : nullptr;
  return memory;
}

std::unique_ptr<common::Submission> Engine::submit(const common::Work& work) {
  const StateLayout layout(work);
  const ThreadMemoryLayout threads(work, thread_id_limit(chip_, topology_));
  auto submission = std::make_unique<Submission>(kernel_);

  const std::lock_guard lock(mutex_);
  submission->thread_memory = thread_memory(threads.size);
  const uint64_t base = submission->thread_memory ? submission->thread_memory->address() : 0;
  submission->state = pool_.take(layout.size);
  layout.fill(*submission->state, base + threads.private_offset);

  const std::vector<uint32_t> words = encode_for_media_pipeline({.chip = chip_,
                                                                 .topology = topology_,
                                                                 .is_first = !has_submitted_,

                                                                 .state = *submission->state,
                                                                 .state_size = layout.size,
                                                                 .scratch_base = base,
                                                                 .dispatches = layout.dispatches});
  const util::ByteView commands = std::as_bytes(std::span(words));
  submission->commands = pool_.take(commands.size() + batch_padding);
  std::ranges::copy(commands, submission->commands->host());
  kernel_.execute(*submission->commands, static_cast<uint32_t>(commands.size()),
                  buffers_of(work, *submission));
  has_submitted_ = true;
  return submission;
}

}  // namespace indium::intel
