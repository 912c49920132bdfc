#include "drivers/intel/abi.hpp"

#include "util/target_text.hpp"

namespace indium::intel {
namespace {

util::TargetFields fields_of(Target& target) {
  std::vector<util::TargetSetting> settings = target.variant.settings();
  settings.insert(settings.begin(), {{"revision", &target.revision}, {"igc", &target.igc}});
  return {.driver = "intel", .chip = &target.device, .settings = settings};
}

}  // namespace

std::string to_text(const Target& target) { return util::print_target(target, fields_of); }

Target parse_target(std::string_view text) {
  Target target = util::parse_target(text, fields_of);
  if (target.revision > UINT8_MAX) util::refuse_target("intel", text, "a revision is one byte");
  return target;
}

}  // namespace indium::intel
