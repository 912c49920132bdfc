#include "drivers/llvmpipe/abi.hpp"

#include <algorithm>
#include <stdexcept>

#include "util/serial.hpp"
#include "util/system.hpp"
#include "util/text.hpp"

namespace indium::llvmpipe {
namespace {

[[noreturn]] void reject(std::string_view setting) {
  throw std::invalid_argument(util::concat("invalid llvmpipe target setting '", setting, "'"));
}

void parse_setting(std::string_view setting, Target& target) {
  const size_t equals = setting.find('=');
  if (equals == std::string_view::npos) reject(setting);
  const std::string_view key = setting.substr(0, equals);
  const std::vector<std::string_view> values = util::split(setting.substr(equals + 1), ',');
  const auto number = [&](size_t index, size_t expected_count) {
    if (values.size() != expected_count) reject(setting);
    const std::optional<uint64_t> value = util::parse_count(values[index]);
    if (!value || *value > UINT32_MAX) reject(setting);
    return static_cast<uint32_t>(*value);
  };

  if (key == "features")
    target.features.assign(values.begin(), values.end());
  else if (key == "bits")
    target.vector_bits = number(0, 1);
  else if (key == "width")
    target.gang_width = number(0, 1);
  else if (key == "local")
    target.local_size = {number(0, 3), number(1, 3), number(2, 3)};
  else if (key == "large")
    target.large_objects = number(0, 1) != 0;
  else if (key == "draft")
    target.draft = number(0, 1) != 0;
  else if (key == "survey")
    target.survey = number(0, 1) != 0;
  else if (key == "contrary")
    target.contrary = number(0, 1) != 0;
  else if (key == "lines")
    target.source_lines = number(0, 1) != 0;
  else
    reject(setting);
}

}  // namespace

bool Target::has(std::string_view feature) const {
  return std::ranges::find(features, feature) != features.end();
}

std::string to_text(const Target& target) {
  std::string text = "features=";
  for (const std::string& feature : target.features)
    text += util::concat(text.ends_with('=') ? "" : ",", feature);
  text += util::concat(" bits=", target.vector_bits);
  if (target.gang_width != 0) text += util::concat(" width=", target.gang_width);
  if (const auto [x, y, z] = target.local_size; x != 0)
    text += util::concat(" local=", x, ',', y, ',', z);
  if (target.large_objects) text += " large=1";
  if (target.draft) text += " draft=1";
  if (target.survey) text += " survey=1";
  if (target.contrary) text += " contrary=1";
  if (target.source_lines) text += " lines=1";
  return text;
}

Target parse_target(std::string_view text) {
  Target target;
  for (std::string_view setting : util::split(text, ' ')) parse_setting(setting, target);
  return target;
}

void transfer(auto& archive, KernelCode& code) {
  archive(code.object, code.entry, code.gang_width, code.sub_group_size, code.stack_size,
          code.private_per_item, code.has_barriers, code.ignores_groups, code.row_axis,
          code.tile_axis, code.is_doubtful);
}

util::Bytes serialize(const KernelCode& code) { return util::encode(code); }

KernelCode deserialize_kernel_code(util::ByteView bytes) { return util::decode<KernelCode>(bytes); }

}  // namespace indium::llvmpipe
