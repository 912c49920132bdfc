// The library's way to the compiler. Each call tries the disk cache first, and starts
// indium-compiler only on a miss. Calls are thread-safe. A failure of any kind, a crashed compiler
// included, comes back as `ok == false` with a log.
#pragma once

#include <string>
#include <vector>

#include "pipe/program.hpp"
#include "util/bytes.hpp"

namespace indium::compiler {

template <typename T>
struct Result {
  bool ok = false;
  std::string log;
  T value{};
};

// Changes whenever generated code can.
std::string_view build_id();

// What a device lets source code use.
struct Language {
  uint32_t device_version = 0;          // For __OPENCL_VERSION__: 310 is 3.1.
  std::vector<std::string> extensions;  // "cl_khr_fp64" and "__opencl_c_fp64" alike.
  std::vector<std::string> macros;      // "NAME" or "NAME=VALUE".
};

struct Header {
  std::string name;
  std::string text;
};

struct SourceRequest {
  std::string text;
  std::vector<Header> headers;
  std::vector<std::string> arguments;  // Options::clang_arguments.
  pipe::CodeOptions options;
  Language language;
  // Nothing will be linked with it, so functions that no kernel calls are left out.
  bool whole_program = false;
  // compile_source sets them as the environment asks.
  bool keeps_text = false;  // The module has line numbers, and the text of those lines.
  bool for_checks = false;  // It has variables' names, and shows where one may be unset.
};

// Whether it has -g and -cl-opt-disable, and so keeps its variables.
bool is_for_debugger(const SourceRequest& request);

std::string working_directory();

// OpenCL C to one unlinked module. Relative paths of headers start from `directory`.
Result<pipe::SpirvModule> compile_source(const SourceRequest& request,
                                         const std::string& directory = working_directory());

enum class LinkKind : uint8_t {
  Partial,     // An object or a library: imports may stay open, and `info` stays empty.
  Executable,  // Reports every error that code generation could meet.
};

// Checks and links modules, and describes the result.
Result<pipe::Program> link(std::vector<pipe::SpirvModule> modules, LinkKind kind);

struct KernelRequest {
  std::string kernel;
  std::string driver;
  std::string target;  // The driver's own description of the device and the variant.
  std::vector<abi::KnownWord> known_words;
  uint32_t checks = 0;         // A sum of abi::Check, for a driver that has them.
  bool wants_remarks = false;  // In the log. compile_kernel sets it while the process is profiled.
};

// What linking decided for a kernel. The host goes by it, so the kernel's code must too.
struct KernelLayout {
  abi::KernelInfo kernel;
  std::vector<std::string> printf_strings;
};
KernelLayout layout_for(const abi::ProgramInfo& program, std::string_view kernel);

enum class Urgency : uint8_t {
  Foreground,
  Background,  // Gives way to foreground requests.
  CacheOnly,   // Fails at once on a miss.
};

// One kernel to whatever the driver's compiler half makes of it.
Result<util::Bytes> compile_kernel(const pipe::Program& program, const KernelRequest& request,
                                   Urgency urgency = Urgency::Foreground);

}  // namespace indium::compiler
