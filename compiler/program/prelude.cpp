#include "compiler/program/prelude.hpp"

#include <algorithm>

#include "compiler/options.hpp"
#include "util/text.hpp"

namespace indium::compiler {

namespace embedded {
extern const char clang_header[];  // opencl-c-base.h
extern const char indium_header[];
extern const char intel_header[];
}  // namespace embedded

namespace {

using util::concat;

constexpr std::string_view feature_prefix = "__opencl_c_";

// From "NAME", "NAME=VALUE" or "NAME(PARAMETERS)=VALUE". Replaces an earlier definition quietly.
std::string define(std::string_view macro) {
  macro = macro.substr(0, macro.find_first_of("\r\n"));
  const size_t equals = macro.find('=');
  const std::string_view value = equals != macro.npos ? macro.substr(equals + 1) : "1";
  // The empty line ends a value whose last character is a backslash.
  return concat("#undef ", macro.substr(0, macro.find_first_of("=( ")), "\n#define ",
                macro.substr(0, equals), ' ', value, "\n\n");
}

// Feature macros came with OpenCL C 3.0, but Clang's tables of built-ins use them for 2.0 too, and
// an extension's own features go wherever the extension does.
bool applies(std::string_view name, uint32_t version) {
  if (name == "cl_ext_cxx_for_opencl") return false;  // It is a language, and has no macro.
  return version >= 200 || !name.starts_with(feature_prefix) ||
         name.starts_with("__opencl_c_integer_dot_product") ||
         name.starts_with("__opencl_c_kernel_clock");
}

std::string device_macros(const Language& language, uint32_t version) {
  std::string text = "#undef __IMAGE_SUPPORT__\n";
  text += define(concat("__OPENCL_VERSION__=", language.device_version));
  for (const std::string& name : language.extensions) {
    if (name == "__opencl_c_images") text += define("__IMAGE_SUPPORT__");
    if (name == "__opencl_c_subgroups") text += define("__opencl_subgroup_builtins");
    if (applies(name, version)) text += define(name);
    // This makes an extension that Clang has never heard of fit to be enabled.
    if (!name.starts_with(feature_prefix))
      text += concat("#pragma OPENCL EXTENSION ", name, " : begin\n");
  }
  for (const std::string& macro : language.macros) text += define(macro);
  return text;
}

// Clang's header announces every extension and feature that SPIR could have. Only the device may.
std::string clang_header_without_announcements() {
  std::string text;
  for (std::string_view line : util::split(embedded::clang_header, '\n')) {
    const bool announces =
        line.ends_with(" 1") && line.find("named_address_space") == line.npos &&
        (line.starts_with("#define cl_") || line.starts_with("#define __opencl_c_"));
    if (!announces) text.append(line) += '\n';
  }
  return text;
}

std::string user_macros(const std::vector<std::string>& arguments) {
  std::string text;
  for (std::string_view argument : arguments) {
    if (argument.starts_with("-D")) text += define(argument.substr(2));
    if (argument.starts_with("-U")) text += concat("#undef ", argument.substr(2), '\n');
  }
  return text;
}

Options standard_of(const SourceRequest& request) {
  Options options;
  for (const std::string& argument : request.arguments)
    if (argument.starts_with("-cl-std=")) options = parse_options(argument, Stage::Compile).value;
  return options;
}

// Their 400 declarations would add a tenth to the time of a small build.
bool may_use_intel_functions(const SourceRequest& request) {
  const auto mentions = [](std::string_view text) {
    return text.find("intel_") != text.npos || text.find("include") != text.npos;
  };
  return mentions(request.text) || std::ranges::any_of(request.arguments, mentions);
}

}  // namespace

std::string standard_option(const SourceRequest& request) {
  const Options standard = standard_of(request);
  if (standard.is_cxx)
    return standard.language_version < 300 ? "-cl-std=CLC++1.0" : "-cl-std=CLC++2021";
  // Clang knows no 3.1, which is 3.0 with more that every device must have.
  const uint32_t version = std::min(standard.language_version, 300U);
  return concat("-cl-std=CL", version / 100, '.', version / 10 % 10);
}

bool is_prelude_argument(std::string_view argument) {
  return argument.starts_with("-D") || argument.starts_with("-U") ||
         argument.starts_with("-cl-std=");
}

std::string extension_option(const Language& language) {
  std::string option = "-cl-ext=-all";
  for (const std::string& name : language.extensions) option += ",+" + name;
  return option;
}

// The user's macros come last, so that one named like a word in a header does not break it.
std::string make_prelude(const SourceRequest& request) {
  const Options standard = standard_of(request);
  const uint32_t version = standard.language_version;
  // The flag 3 marks a system header, in which Clang reports no warnings.
  return concat("# 1 \"<built-in>\" 3\n", device_macros(request.language, version),
                clang_header_without_announcements(),
                standard.is_cxx ? "" : define(concat("__OPENCL_C_VERSION__=", version)),
                embedded::indium_header,
                may_use_intel_functions(request) ? embedded::intel_header : "",
                "# 1 \"<build options>\"\n", user_macros(request.arguments));
}

}  // namespace indium::compiler
