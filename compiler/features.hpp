// The one table of extensions, OpenCL C features, SPIR-V capabilities and macros. What a device
// advertises, what it lets source code use, and the command line's default all come from it.
#pragma once

#include <string_view>
#include <vector>

#include "compiler/client.hpp"
#include "pipe/caps.hpp"

namespace indium::compiler {

// CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, which is both a query and a macro.
constexpr size_t global_variable_bytes = size_t{64} << 20;

struct Version {
  uint32_t major = 1;
  uint32_t minor = 0;
  uint32_t patch = 0;
};

struct Extension {
  std::string_view name;
  Version version;
};

struct FeatureSet {
  Version opencl_version;
  std::vector<Extension> extensions;
  std::vector<std::string_view> c_features;
  std::vector<const char*> spirv_extensions;
  std::vector<uint32_t> spirv_capabilities;
  Language language;
};

FeatureSet features_of(const pipe::Caps& caps);

// The whole table, for when there is no device to ask.
FeatureSet all_features();

}  // namespace indium::compiler
