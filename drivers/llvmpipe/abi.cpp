#include "drivers/llvmpipe/abi.hpp"

#include <algorithm>

#include "util/serial.hpp"
#include "util/target_text.hpp"

namespace indium::llvmpipe {
namespace {

util::TargetFields fields_of(Target& target) {
  return {.driver = "llvmpipe",
          .settings = {{"features", &target.features},
                       {"bits", &target.vector_bits},
                       {"width", &target.gang_width},
                       {"local", &target.local_size},
                       {"large", &target.large_objects},
                       {"overlap", &target.overlapping_arguments},
                       {"baseline", &target.baseline},
                       {"lazy", &target.lazy},
                       {"alternative", &target.alternative},
                       {"lines", &target.source_lines}}};
}

}  // namespace

bool Target::has(std::string_view feature) const {
  return std::ranges::find(features, feature) != features.end();
}

std::string to_text(const Target& target) { return util::print_target(target, fields_of); }

Target parse_target(std::string_view text) { return util::parse_target(text, fields_of); }

void transfer(auto& archive, KernelCode& code) {
  archive(code.object, code.entry, code.gang_width, code.sub_group_size, code.stack_size,
          code.private_per_item, code.has_barriers, code.waits, code.ignores_groups, code.row_axis,
          code.tile_axis, code.is_tunable, code.is_complete, code.has_variables);
}

util::Bytes serialize(const KernelCode& code) { return util::encode(code); }

KernelCode deserialize_kernel_code(util::ByteView bytes) { return util::decode<KernelCode>(bytes); }

}  // namespace indium::llvmpipe
