#include "drivers/vulkan/abi.hpp"

#include <bit>

namespace indium::vulkan {
namespace {

util::TargetFields fields_of(Target& target) {
  std::vector<util::TargetSetting> settings = {
      {"subgroup", &target.sub_group_size}, {"subgroups", &target.sub_group_sizes},
      {"push", &target.push_size},          {"private", &target.private_size},
      {"zeros", &target.signed_zeros},      {"subnormals", &target.subnormals},
      {"nearest", &target.nearest_even},    {"fma", &target.fused_fma},
      {"halves", &target.halves},           {"doubles", &target.doubles},
      {"exact64", &target.exact_64},        {"exp2", &target.close_exp2},
      {"quiet", &target.quiet_min},         {"unroll", &target.unrolls},
      {"idioms", &target.idiom_faults},     {"lanes", &target.lane_faults},
      {"signs", &target.zero_faults},       {"lockstep", &target.lockstep},
      {"typed", &target.typed_local},       {"reconverges", &target.reconverges},
      {"high", &target.high_addresses},     {"attend", &target.barriers_wait_for_ended},
      {"merges", &target.merge_faults},
  };
  for (const util::TargetSetting& setting : target.variant.settings()) settings.push_back(setting);
  return {.driver = "vulkan", .settings = settings};
}

}  // namespace

std::string to_text(const Target& target) { return util::print_target(target, fields_of); }

Target parse_target(std::string_view text) {
  Target target = util::parse_target(text, fields_of);
  const uint32_t size = target.sub_group_size;
  if (!std::has_single_bit(size) || size < 8 || size > 64)
    util::refuse_target("vulkan", text, "a sub-group has 8, 16, 32 or 64 work-items");
  if (target.push_size < 128)
    util::refuse_target("vulkan", text, "there are at least 128 bytes of push constants");
  return target;
}

}  // namespace indium::vulkan
