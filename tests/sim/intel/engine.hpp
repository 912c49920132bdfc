// The render engine's state, which a hardware context keeps from one batch to the next.
#pragma once

#include <optional>
#include <vector>

#include "tests/sim/intel/code.hpp"
#include "tests/sim/intel/commands.hpp"

namespace indium::sim::intel {

enum class Preemption { mid_thread, thread_group, command };

struct Engine {
  // As i915 leaves a new context.
  explicit Engine(const Chip& for_chip)
      : chip(for_chip),
        code(chip),
        preemption(chip.generation == 9 ? Preemption::command : Preemption::thread_group) {}

  const Chip& chip;
  InstructionCache code;
  bool is_in_gpgpu_mode = false;
  Heap general_state{"general state"}, surface_state{"surface state"},
      dynamic_state{"dynamic state"}, indirect_objects{"indirect object"},
      instructions{"instruction"};
  std::optional<Command> front_end;  // MEDIA_VFE_STATE
  std::vector<Command> descriptors;
  bool l3_has_local_memory = false;
  Preemption preemption;
  uint64_t expiry_ns = 0;  // Of the batch that is running, by spent_ns().
  std::optional<uint64_t> system_routine, save_area;
};

// The engine's clock.
uint64_t timestamp(const Chip& chip);

void run_batch(Engine& engine, Memory& memory, uint64_t address);

}  // namespace indium::sim::intel
