#include "frontend/core/features.hpp"

#include <algorithm>

#include "compiler/features.hpp"
#include "util/text.hpp"

namespace indium::core {
namespace {

constexpr cl_version opencl_3_0 = CL_MAKE_VERSION(3, 0, 0);
constexpr cl_version opencl_3_1 = CL_MAKE_VERSION(3, 1, 0);
constexpr cl_uint newest_spirv_minor = 6;

cl_version packed(compiler::Version version) {
  return CL_MAKE_VERSION(version.major, version.minor, version.patch);
}

}  // namespace

Features::Features(const pipe::Caps& caps) {
  compiler::FeatureSet set = compiler::features_of(caps);
  version = packed(set.opencl_version);
  for (const compiler::Extension& extension : set.extensions)
    extensions.push_back(name_version(extension.name, packed(extension.version)));
  for (const std::string_view name : set.c_features)
    c_features.push_back(name_version(name, opencl_3_0));
  spirv_extensions = std::move(set.spirv_extensions);
  spirv_capabilities = std::move(set.spirv_capabilities);
  language = std::move(set.language);

  for (const cl_version each :
       {cl_version{CL_MAKE_VERSION(1, 0, 0)}, cl_version{CL_MAKE_VERSION(1, 1, 0)},
        cl_version{CL_MAKE_VERSION(1, 2, 0)}, opencl_3_0, opencl_3_1})
    if (each <= version) c_versions.push_back(name_version("OpenCL C", each));
  for (cl_uint minor = 0; minor <= newest_spirv_minor; ++minor)
    il_versions.push_back(name_version("SPIR-V", CL_MAKE_VERSION(1, minor, 0)));
}

bool Features::has(std::string_view name) const {
  return contains(extensions, name) || contains(c_features, name);
}

cl_name_version name_version(std::string_view name, cl_version version) {
  cl_name_version entry{.version = version};
  name.copy(entry.name, sizeof entry.name - 1);
  return entry;
}

bool contains(const NameVersions& list, std::string_view name) {
  return std::ranges::any_of(list, [&](const cl_name_version& each) { return name == each.name; });
}

std::string join_names(const NameVersions& list) {
  std::string text;
  for (const cl_name_version& entry : list) text.append(text.empty() ? "" : " ").append(entry.name);
  return text;
}

std::string version_text(cl_version version) {
  return util::concat(CL_VERSION_MAJOR(version), '.', CL_VERSION_MINOR(version));
}

}  // namespace indium::core
