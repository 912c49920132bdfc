// What a device advertises, in the API's types. The table is in compiler/features.cpp.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/client.hpp"
#include "frontend/opencl.hpp"
#include "pipe/caps.hpp"

namespace indium::core {

using NameVersions = std::vector<cl_name_version>;

struct Features {
  explicit Features(const pipe::Caps& caps);

  // Takes the name of an extension or of an OpenCL C feature.
  bool has(std::string_view name) const;

  cl_version version;
  NameVersions extensions;
  NameVersions c_features;
  NameVersions c_versions;
  NameVersions il_versions;
  std::vector<const char*> spirv_extensions;
  std::vector<cl_uint> spirv_capabilities;
  compiler::Language language;
};

cl_name_version name_version(std::string_view name, cl_version version);
bool contains(const NameVersions& list, std::string_view name);

// The names with spaces between them.
std::string join_names(const NameVersions& list);

// "3.1"
std::string version_text(cl_version version);

}  // namespace indium::core
