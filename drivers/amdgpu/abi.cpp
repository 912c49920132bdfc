#include "drivers/amdgpu/abi.hpp"

#include <algorithm>

#include "util/target_text.hpp"
#include "util/text.hpp"

namespace indium::amdgpu {
namespace {

util::TargetFields fields_of(Target& target) {
  return {.driver = "amdgpu", .chip = &target.processor, .settings = target.variant.settings()};
}

}  // namespace

std::string to_text(const Target& target) { return util::print_target(target, fields_of); }

Target parse_target(std::string_view text) {
  Target target = util::parse_target(text, fields_of);
  if (!generation_of(target.processor))
    util::refuse_target("amdgpu", text, "the driver does not support that processor");
  return target;
}

unsigned missing_llvm(std::string_view processor) {
  const unsigned needed = processor == "gfx1153" ? 22 : processor.starts_with("gfx115") ? 19 : 0;
  return needed > INDIUM_LLVM_MAJOR ? needed : 0;
}

std::optional<Generation> generation_of(std::string_view processor) {
  const auto is_among = [&](std::string_view names) {
    return std::ranges::count(util::split(names, ' '), processor) != 0;
  };
  if (is_among("gfx900 gfx904 gfx906 gfx90c")) return Generation::Gfx9;
  if (is_among("gfx1010 gfx1011 gfx1012 gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"))
    return Generation::Gfx10;
  if (is_among("gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153") &&
      missing_llvm(processor) == 0)
    return Generation::Gfx11;
  return std::nullopt;
}

}  // namespace indium::amdgpu
