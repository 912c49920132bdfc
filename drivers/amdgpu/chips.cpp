// The kernel's IP versions do not tell gfx10.1 from gfx10.3, but family and revision do.
#include "drivers/amdgpu/chips.hpp"

#include "drivers/amdgpu/abi.hpp"
#include "pipe/error.hpp"
#include "util/text.hpp"

namespace indium::amdgpu {
namespace {

struct Entry {
  uint32_t family;
  uint32_t end_revision;  // It has those from the previous chip's end up to, but without, this.
  std::string_view name;
  std::string_view processor;
};

constexpr uint32_t rest = UINT32_MAX;

constexpr Entry chips[] = {
    {110, rest, "Southern Islands", "gfx6"},
    {120, rest, "Sea Islands", "gfx7"},
    {125, rest, "Kaveri or Kabini", "gfx7"},
    {130, 0x3c, "Iceland or Tonga", "gfx802"},
    {130, rest, "Fiji or Polaris", "gfx803"},
    {135, rest, "Carrizo or Stoney", "gfx8"},
    {141, 0x14, "Vega 10", "gfx900"},
    {141, 0x28, "Vega 12", "gfx904"},
    {141, 0x32, "Vega 20", "gfx906"},
    {141, rest, "Instinct", "CDNA"},
    // The compute rings of these two hang.
    {142, 0x81, "Raven", "gfx902"},
    {142, 0x91, "Raven 2", "gfx909"},
    {142, rest, "Renoir", "gfx90c"},
    {143, 0x0a, "Navi 10", "gfx1010"},
    {143, 0x14, "Navi 12", "gfx1011"},
    {143, 0x28, "Navi 14", "gfx1012"},
    {143, 0x32, "Navi 21", "gfx1030"},
    {143, 0x3c, "Navi 22", "gfx1031"},
    {143, 0x46, "Navi 23", "gfx1032"},
    {143, 0x50, "Navi 24", "gfx1034"},
    {143, rest, "Cyan Skillfish", "gfx1013"},
    {144, rest, "Van Gogh", "gfx1033"},
    {145, 0x10, "Navi 31", "gfx1100"},
    {145, 0x20, "Navi 33", "gfx1102"},
    {145, rest, "Navi 32", "gfx1101"},
    {146, rest, "Rembrandt", "gfx1035"},
    {148, rest, "Phoenix", "gfx1103"},
    {149, rest, "Raphael", "gfx1036"},
    {150, 0x40, "Strix Point", "gfx1150"},
    {150, 0x50, "Krackan Point", "gfx1152"},
    {150, 0xc0, "Krackan Point 2", "gfx1153"},
    {150, rest, "Strix Halo", "gfx1151"},
    {151, rest, "Mendocino", "gfx1036"},
    {152, rest, "Navi 4x", "gfx12"},
};

}  // namespace

Chip identify_chip(uint32_t family, uint32_t external_revision) {
  std::string name = util::concat("the chip of family ", family, ", revision ", external_revision);
  std::string remedy = "try Mesa's Rusticl with RUSTICL_ENABLE=radeonsi, or AMD's ROCm";
  for (const Entry& chip : chips) {
    if (chip.family != family || external_revision >= chip.end_revision) continue;
    if (generation_of(chip.processor)) return {chip.name, chip.processor};
    name = util::concat(chip.name, " (", chip.processor, ')');
    if (const unsigned version = missing_llvm(chip.processor))
      remedy = util::concat("build Indium with LLVM ", version, " or later");
    break;
  }
  throw pipe::Error(pipe::Status::DeviceLost, name + " is not supported; " + remedy);
}

}  // namespace indium::amdgpu
