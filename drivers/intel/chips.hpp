#pragma once

#include <cstdint>

namespace indium::intel {

enum class Generation : uint8_t { Unsupported, Gen9, Gen11, Gen12LP };

// A family of chips.
struct Chip {
  const char* name;
  Generation generation = Generation::Unsupported;
  const char* ocloc_name = nullptr;
};

// Throws pipe::Error, with its name if it has one, for a chip that the driver does not support.
const Chip& identify_chip(uint16_t pci_id);

// What is left of a chip's execution units (EUs) after some were fused off.
struct Topology {
  uint32_t units = 0;
  uint32_t smallest_subslice = 0;  // In units. A work-group runs on one subslice.
  uint32_t slices = 0;             // Up to the last one that is there.
  // These two count the missing ones too.
  uint32_t subslices_per_slice = 0;
  uint32_t units_per_subslice = 0;
};

constexpr uint32_t threads_per_unit = 7;

// Threads index their scratch and private memory by an ID, which skips what is fused off.
uint32_t thread_id_limit(const Chip& chip, const Topology& topology);
// Bytes of private memory for each thread.
uint64_t private_size_limit(const Chip& chip, const Topology& topology);

}  // namespace indium::intel
