// The option strings of clBuildProgram, clCompileProgram and clLinkProgram.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/client.hpp"

namespace indium::compiler {

struct Options {
  std::vector<std::string> clang_arguments;
  std::string directory;  // The working directory at the call, which a build may outlast.
  pipe::CodeOptions code;
  uint32_t language_version = 120;  // From -cl-std.
  bool is_cxx = false;              // C++ for OpenCL, on that version of OpenCL C.
  bool uniform_groups = true;       // The global size must be a multiple of the local size.
  bool create_library = false;
  bool enable_link_options = false;
};

enum class Stage : uint8_t { Build, Compile, Link };

// Whether the next word belongs to this one, as after "-I".
bool option_needs_value(std::string_view word);

// The log of a failure names the option at fault.
Result<Options> parse_options(std::string_view text, Stage stage);

}  // namespace indium::compiler
