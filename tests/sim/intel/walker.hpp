// GPGPU_WALKER: starts a kernel's threads, from the engine's state alone.
#pragma once

#include <array>
#include <span>

#include "tests/sim/intel/engine.hpp"
#include "tests/sim/intel/thread.hpp"

namespace indium::sim::intel {

class Walker {
 public:
  // Checks the command, and takes what it needs from the state, which may change before run().
  Walker(Engine& engine, Memory& memory, const Command& command);

  // `number` tells it from the others that `races` watches. Returns whether it wrote to memory.
  bool run(RaceDetector* races, unsigned number);

 private:
  using GroupId = std::array<uint32_t, 3>;

  void read_shape(const Command& command, const Command& descriptor);
  void read_local_memory(const Command& descriptor);
  void read_scratch();
  void read_payload(const Command& command, const Command& descriptor);
  void check_local_ids() const;
  void check_preemption(const Command& descriptor);

  uint32_t dispatch_mask(unsigned thread) const;
  unsigned thread_id(uint64_t turn, unsigned thread) const;
  void start_thread(Thread& thread, unsigned index, const GroupId& id) const;
  void run_group(std::span<Thread> threads, Group& group);
  uint32_t random();

  Engine& engine_;
  Environment environment_;
  Heap instructions_;
  Preemption preemption_;
  uint32_t entry_, control_;
  GroupId first_group_, group_counts_;
  unsigned simd_, threads_;
  uint32_t right_mask_, bottom_mask_;
  unsigned local_memory_size_;
  uint32_t scratch_offset_ = 0, scratch_code_ = 0;
  unsigned cross_thread_size_, per_thread_size_;
  const std::byte* payload_ = nullptr;

  uint64_t unpreempted_ = 0;  // instructions
  uint32_t random_state_ = 1;
};

}  // namespace indium::sim::intel
