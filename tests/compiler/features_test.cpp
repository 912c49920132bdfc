#include "compiler/features.hpp"

#include <algorithm>

#include "tests/support/catch.hpp"

namespace indium::compiler {
namespace {

pipe::Caps every_capability() {
  return {
      .sub_group_sizes = {8},
      .sub_groups_progress_independently = true,
      .shares_host_memory = true,
      .imports_dma_bufs = true,
      .imports_opaque_memory = true,
      .imports_semaphores = true,
      .fp16 = true,
      .fp64 = true,
      .fused_multiply_add = true,
      .int64_atomics = true,
      .kernel_clock = true,
      .image_formats = {{.order = abi::ChannelOrder::Depth}, {.order = abi::ChannelOrder::sRGBA}}};
}

bool has(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::count(names, name) != 0;
}

TEST_CASE("the command line's default language is that of a device with every capability") {
  const Language device = features_of(every_capability()).language;
  const Language offline = all_features().language;
  CHECK(offline.device_version == device.device_version);
  CHECK(offline.extensions == device.extensions);
  CHECK(offline.macros == device.macros);
}

TEST_CASE("a missing capability takes its names, macros and version with it") {
  pipe::Caps caps = every_capability();
  caps.fp64 = false;
  caps.sub_group_sizes.clear();
  const Language language = features_of(caps).language;
  CHECK(language.device_version == 300);
  CHECK(has(language.extensions, "cl_khr_fp16"));
  for (const char* name : {"cl_khr_fp64", "__opencl_c_fp64", "cl_khr_subgroups"})
    CHECK_FALSE(has(language.extensions, name));
  CHECK(has(language.macros, "FP_FAST_FMAF=1"));
  CHECK_FALSE(has(language.macros, "FP_FAST_FMA=1"));
}

}  // namespace
}  // namespace indium::compiler
