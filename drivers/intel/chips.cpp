#include "drivers/intel/chips.hpp"

#include <algorithm>
#include <cstdio>

#include "pipe/error.hpp"
#include "util/text.hpp"

namespace indium::intel {
namespace {

using enum Generation;

struct Family {
  Chip chip;
  struct {
    uint16_t first;
    uint16_t last;
  } ids[4];
};

// The Atoms of Gen9 share no cache with the CPU, and DG1 has memory of its own.
constexpr Family families[] = {
    {{"Skylake", Gen9, "skl"}, {{0x1900, 0x193f}}},
    {{"Kaby Lake", Gen9, "kbl"}, {{0x5900, 0x593f}, {0x87c0, 0x87c0}}},
    {{"Coffee Lake", Gen9, "cfl"}, {{0x3e90, 0x3eaf}, {0x87ca, 0x87ca}}},
    {{"Comet Lake", Gen9, "cfl"}, {{0x9b21, 0x9bf6}}},
    {{"Ice Lake", Gen11, "icllp"}, {{0x8a50, 0x8a71}}},
    {{"Tiger Lake", Gen12LP, "tgllp"}, {{0x9a40, 0x9af8}}},
    {{"Rocket Lake", Gen12LP, "rkl"}, {{0x4c80, 0x4c9f}}},
    {{"Alder Lake S", Gen12LP, "adls"}, {{0x4680, 0x469f}}},
    {{"Alder Lake P", Gen12LP, "adlp"}, {{0x4620, 0x462f}, {0x46a0, 0x46cf}}},
    {{"Alder Lake N", Gen12LP, "adln"}, {{0x46d0, 0x46df}}},
    {{"Raptor Lake S", Gen12LP, "adls"}, {{0xa780, 0xa78f}}},
    {{"Raptor Lake P", Gen12LP, "adlp"}, {{0xa720, 0xa72f}, {0xa7a0, 0xa7af}}},
    {{"Ivy Bridge"}, {{0x0152, 0x016a}}},
    {{"Haswell"}, {{0x0402, 0x042e}, {0x0a02, 0x0a2e}, {0x0c02, 0x0d2e}}},
    {{"Broadwell"}, {{0x1602, 0x163e}}},
    {{"Apollo Lake"}, {{0x0a84, 0x0a84}, {0x1a84, 0x1a85}, {0x5a84, 0x5a85}}},
    {{"Gemini Lake"}, {{0x3184, 0x3185}}},
    {{"Elkhart Lake"}, {{0x4541, 0x4571}}},
    {{"Jasper Lake"}, {{0x4e51, 0x4e71}}},
    {{"DG1"}, {{0x4905, 0x4909}}},
    {{"Arc Alchemist"}, {{0x5690, 0x56cf}}},
    {{"Meteor or Arrow Lake"}, {{0x7d40, 0x7dd5}}},
    {{"Lunar Lake"}, {{0x6420, 0x64b0}}},
    {{"Arc Battlemage"}, {{0xe202, 0xe223}}},
};

const Chip* find_chip(uint16_t pci_id) {
  for (const Family& family : families)
    for (const auto& [first, last] : family.ids)
      if (first != 0 && first <= pci_id && pci_id <= last) return &family.chip;
  return nullptr;
}

}  // namespace

const Chip& identify_chip(uint16_t pci_id) {
  const Chip* chip = find_chip(pci_id);
  if (chip != nullptr && chip->generation != Unsupported) return *chip;
  char number[8];
  std::snprintf(number, sizeof number, "%04x", pci_id);
  throw pipe::Error(
      pipe::Status::DeviceLost,
      util::concat(
          chip != nullptr ? chip->name : "this chip", " (PCI ID ", number,
          ") is not supported, only the Core chips of Gen9 to Gen12LP; try Intel's compute "
          "runtime, or Mesa's Rusticl with RUSTICL_ENABLE=iris"));
}

// The ID is made of bit fields, so it leaves room for 8 threads a unit, and for more units and
// subslices than most chips have.
uint32_t thread_id_limit(const Chip& chip, const Topology& topology) {
  const uint32_t subslices = chip.generation == Gen9 ? 4 : chip.generation == Gen11 ? 8 : 6;
  const uint32_t units = chip.generation == Gen12LP ? 16 : 8;
  return topology.slices * std::max(topology.subslices_per_slice, subslices) *
         std::max(topology.units_per_subslice, units) * 8;
}

// IGC computes offsets into private memory in 32 bits, and on Gen11 takes them to be signed.
uint64_t private_size_limit(const Chip& chip, const Topology& topology) {
  return (uint64_t{1} << (chip.generation == Gen11 ? 31 : 32)) / thread_id_limit(chip, topology);
}

}  // namespace indium::intel
