// Kernel launches.
#include <cstring>

#include "drivers/llvmpipe/grid.hpp"
#include "drivers/llvmpipe/job.hpp"
#include "drivers/llvmpipe/machine.hpp"
#include "drivers/llvmpipe/shader.hpp"
#include "drivers/llvmpipe/thread.hpp"
#include "util/float_mode.hpp"
#include "util/thread.hpp"

namespace indium::llvmpipe {
namespace {

bool has_large_objects(const pipe::Launch& launch) {
  return launch.uses_host_pointers ||
         std::ranges::any_of(launch.resources, [](const auto& resource) {
           return resource && resource->size() >= small_object_limit;
         });
}

// Its units are work-groups.
class LaunchJob final : public Job {
 public:
  explicit LaunchJob(const pipe::Launch& launch)
      : shader_(static_cast<Shader&>(*launch.shader)),
        local_bytes_(util::align_up(launch.local_size, abi::max_alignment)) {
    std::memcpy(&grid_, &launch.block[shader_.info().hidden_offset], sizeof grid_);
    items_ = volume(grid_.global_size);
    units = 0;
    if (items_ == 0) return;

    expected_ns = shader_.expected_ns(items_);
    copy_block(launch.block);
    code_ = shader_.choose(grid_, block_, {has_large_objects(launch), launch.arguments_overlap},
                           launch.group_size_is_chosen);
    units = volume(grid_.group_count);
    units_wait = code_.full->code().waits || code_.edge->code().waits;
    code_.may_improve &= !units_wait && units > 1;
    if (code_.alternative != nullptr || code_.may_improve)
      trial_.emplace(code_.specialization->autotuner.turn().value_or(0), units);
    stack_size = stack_size_of(code_);
    private_bytes_ = private_bytes_of(code_);
    if (code_.may_improve) start_ns_ = util::now_ns();
  }

  // Scratch memory holds: margin, local memory, margin, private memory, margin.
  void run(uint64_t first_unit, uint64_t count, Scratch& scratch) override {
    const Choice code = code_.may_improve ? improved_code() : code_;
    const uint64_t private_bytes = code_.may_improve ? private_bytes_of(code) : private_bytes_;
    std::byte* local =
        scratch.reserve(local_bytes_ + private_bytes + 3 * memory_margin) + memory_margin;
    std::byte* private_memory = local + local_bytes_ + memory_margin;
    const util::QuickFloatMode mode(shader_.may_flush_denormals());
    const auto run_groups = [&](uint64_t start, uint64_t groups, const Kernel* full) {
      for_each_run(grid_, start, groups,
                   [&](const abi::Extent3& first, const abi::Extent3& size, uint64_t length) {
                     const Kernel* kernel = size == grid_.enqueued_local_size ? full : code_.edge;
                     kernel->run(block_, {first, size, length, local, local_bytes_, private_memory,
                                          private_bytes});
                   });
    };
    if (code.alternative == nullptr) return run_groups(first_unit, count, code.full);
    trial_->share(first_unit, count, [&](uint64_t start, uint64_t groups, bool is_alternative) {
      const uint64_t start_ns = util::now_ns();
      run_groups(start, groups, is_alternative ? code.alternative : code.full);
      return util::now_ns() - start_ns;
    });
  }

  void finished(uint64_t busy_ns) override {
    if (items_ != 0) shader_.record(code_, trial_ ? &*trial_ : nullptr, items_, busy_ns);
  }

 private:
  uint64_t threads() const { return std::min<uint64_t>(units, machine().threads); }

  static uint64_t stack_size_of(const Choice& code) {
    uint64_t size = 0;
    for (const Kernel* kernel : {code.full, code.edge, code.alternative})
      if (kernel != nullptr) size = std::max(size, kernel->code().stack_size);
    return size;
  }

  uint64_t private_bytes_of(const Choice& code) const {
    uint64_t bytes = 0;
    for (const Kernel* kernel : {code.full, code.edge, code.alternative})
      if (kernel != nullptr)
        bytes = std::max(
            bytes, shader_.private_bytes(*kernel, volume(grid_.enqueued_local_size), threads()));
    return bytes;
  }

  // A long launch need not end on the code that it began with, as long as this thread has the
  // stack.
  Choice improved_code() const {
    const Choice code = shader_.improve(code_, (util::now_ns() - start_ns_) * threads());
    return stack_size_of(code) <= std::max(stack_size, stack_room() / 4) ? code : code_;
  }

  void copy_block(const util::Bytes& block) {
    size_t room = block.size() + abi::max_alignment;
    storage_ = std::make_unique_for_overwrite<std::byte[]>(room);
    void* start = storage_.get();
    block_ = static_cast<std::byte*>(std::align(abi::max_alignment, block.size(), start, room));
    std::memcpy(block_, block.data(), block.size());
  }

  Shader& shader_;
  abi::HiddenFields grid_{};
  uint64_t items_ = 0;
  Choice code_;
  std::optional<Trial> trial_;
  uint64_t local_bytes_;
  uint64_t private_bytes_ = 0;
  uint64_t start_ns_ = 0;
  std::unique_ptr<std::byte[]> storage_;
  std::byte* block_ = nullptr;
};

}  // namespace

std::unique_ptr<Job> make_job(const pipe::Launch& launch) {
  return std::make_unique<LaunchJob>(launch);
}

}  // namespace indium::llvmpipe
