#include "drivers/amdgpu/abi.hpp"

#include <algorithm>
#include <stdexcept>

#include "util/text.hpp"

namespace indium::amdgpu {

std::string to_text(const Target& target) {
  return util::concat(target.processor, target.exact_division ? " exact" : "",
                      target.flushes_subnormals ? " flush" : "");
}

Target parse_target(std::string_view text) {
  const std::string_view name = text.substr(0, text.find(' '));
  Target target{std::string(name), text.find(" exact") != text.npos, text.ends_with(" flush")};
  if (!generation_of(name) || to_text(target) != text)
    throw std::invalid_argument(util::concat("invalid amdgpu target '", text, "'"));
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
