#include "drivers/amdgpu/abi.hpp"

#include <algorithm>

#include "util/target_text.hpp"
#include "util/text.hpp"

namespace indium::amdgpu {
namespace {

util::TargetFields fields_of(Target& target) {
  return {.driver = "amdgpu", .chip = &target.processor};
}

}  // namespace

std::string to_text(const Target& target) { return util::print_target(target, fields_of); }

Target parse_target(std::string_view text) {
  Target target = util::parse_target(text, fields_of);
  if (!generation_of(target.processor))
    util::refuse_target("amdgpu", text, "the driver does not support that processor");
  return target;
}

std::optional<Generation> generation_of(std::string_view processor) {
  const auto is_among = [&](std::string_view names) {
    return std::ranges::count(util::split(names, ' '), processor) != 0;
  };
  if (is_among("gfx900 gfx904 gfx906 gfx90c")) return Generation::Gfx9;
  if (is_among("gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"))
    return Generation::Gfx10_3;
  if (is_among("gfx1100 gfx1101 gfx1102 gfx1103")) return Generation::Gfx11;
  return std::nullopt;
}

}  // namespace indium::amdgpu
