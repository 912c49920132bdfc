#include "drivers/nvidia/abi.hpp"

#include "util/system.hpp"
#include "util/target_text.hpp"
#include "util/text.hpp"

namespace indium::nvidia {
namespace {

util::TargetFields fields_of(Target& target) {
  return {.driver = "nvidia", .chip = &target.chip, .settings = target.variant.settings()};
}

}  // namespace

uint64_t Target::architecture() const {
  constexpr std::string_view prefix = "sm_";
  return chip.starts_with(prefix) ? util::parse_count(chip.substr(prefix.size())).value_or(0) : 0;
}

std::string to_text(const Target& target) { return util::print_target(target, fields_of); }

Target parse_target(std::string_view text) {
  Target target = util::parse_target(text, fields_of);
  if (target.architecture() < oldest_architecture)
    util::refuse_target("nvidia", text,
                        util::concat("the chip must be sm_", oldest_architecture, " or later"));
  return target;
}

std::string entry_name(std::string_view kernel) {
  std::string name = "cl_";  // Keeps clear of PTX's reserved words.
  for (const char c : kernel) {
    const bool is_plain =
        (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    name += is_plain ? c : '_';
  }
  return name;
}

}  // namespace indium::nvidia
