// The simulated GPUs.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

namespace indium::sim::intel {

struct Chip {
  std::string_view name;
  unsigned generation;
  uint16_t device_id;
  uint8_t revision;
  uint8_t subslice_mask;  // of the only slice; Gen12 counts pairs
  unsigned eus_per_subslice;
  unsigned ids_per_eu;
  uint32_t timestamp_frequency;

  static constexpr unsigned threads_per_eu = 7;

  unsigned subslices() const { return std::popcount(subslice_mask); }
  unsigned subslice_places() const { return std::bit_width(subslice_mask); }
  unsigned eus() const { return subslices() * eus_per_subslice; }
  unsigned threads_per_subslice() const { return eus_per_subslice * threads_per_eu; }
  // A thread's ID comes from its place on the die, so units that are fused off leave gaps.
  unsigned ids_per_subslice() const { return eus_per_subslice * ids_per_eu; }
  unsigned thread_ids() const { return subslice_places() * ids_per_subslice(); }
};

// A subslice is fused off, so a count of threads is less than the highest ID.
constexpr Chip chips[] = {
    {"skl", 9, 0x1912, 6, 0b1101, 8, 7, 12'000'000},
    {"icl", 11, 0x8a52, 7, 0b11111101, 8, 8, 12'000'000},
    {"tgl", 12, 0x9a49, 1, 0b111101, 16, 8, 19'200'000},
    // An Arc A770, for a driver to refuse. Nothing runs on it.
    {"dg2", 0, 0x56a0, 8, 0b1111, 16, 8, 19'200'000},
};

}  // namespace indium::sim::intel
