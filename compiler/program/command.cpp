#include "compiler/program/command.hpp"

#include <algorithm>

#include "compiler/backend.hpp"
#include "util/text.hpp"

namespace indium::compiler {
namespace {

using util::concat;

constexpr std::string_view usage_text = R"(Usage: indium-compiler [OPTION]... FILE...
Compiles and links OpenCL C, SPIR-V and program binaries, as Indium does for an application.
A FILE that ends in .spvasm is SPIR-V as text, and - is standard input.

  -e, --emit KIND     what to write:
                        binary      a program binary for clCreateProgramWithBinary (the default)
                        spirv       the SPIR-V of one FILE
                        spirv-text  the same, as text
                        nir         nir-lite, as the driver hands it to LLVM
                        llvm        optimised LLVM IR
                        asm         assembly
                        code        one kernel as the driver loads it
      --after PASS    write nir-lite after each run of PASS; 'read' and 'link' show the whole
                      program before any pass, and 'list' names the passes that run
  -o, --output FILE   write to FILE instead of standard output
  -c                  compile only: the binary is an object, and symbols may stay undefined
  -k, --kernel NAME   only this kernel, not all
      --driver NAME   generate code for this driver, not the first that was built
      --target TEXT   the driver's description of a device; --version shows this machine's
      --extensions LIST  the extensions and features that source may use, separated by commas,
                      instead of all that Indium knows
  -h, --help          show this text
      --version       show the build ID, and each driver with this machine's target

Any other option is one of clBuildProgram's, such as -D NAME=VALUE, -I DIR or -cl-std=CL3.0.
INDIUM_DEBUG=help lists the dumps and checks that the environment can turn on.
The exit status is 1 if the program does not build, and 2 if the command is wrong.

Examples:
  indium-compiler saxpy.cl -o saxpy.bin
  indium-compiler saxpy.cl --emit asm --kernel saxpy -cl-fast-relaxed-math
)";

// With no device to ask, source may use all that the shared passes implement.
constexpr uint32_t newest_version = 310;
constexpr std::string_view all_extensions =
    "cl_khr_3d_image_writes,cl_khr_byte_addressable_store,cl_khr_depth_images,"
    "cl_khr_expect_assume,cl_khr_extended_bit_ops,cl_khr_fp16,cl_khr_fp64,"
    "cl_khr_global_int32_base_atomics,"
    "cl_khr_global_int32_extended_atomics,cl_khr_int64_base_atomics,cl_khr_int64_extended_atomics,"
    "cl_khr_integer_dot_product,cl_khr_local_int32_base_atomics,"
    "cl_khr_local_int32_extended_atomics,cl_khr_subgroup_ballot,cl_khr_subgroup_clustered_reduce,"
    "cl_khr_subgroup_extended_types,cl_khr_subgroup_non_uniform_arithmetic,"
    "cl_khr_subgroup_non_uniform_vote,cl_khr_subgroup_rotate,cl_khr_subgroup_shuffle,"
    "cl_khr_subgroup_shuffle_relative,cl_ext_float_atomics,cl_intel_required_subgroup_size,"
    "__opencl_c_3d_image_writes,__opencl_c_atomic_order_acq_rel,__opencl_c_atomic_order_seq_cst,"
    "__opencl_c_atomic_scope_all_devices,__opencl_c_atomic_scope_device,__opencl_c_fp64,"
    "__opencl_c_ext_fp32_global_atomic_add,__opencl_c_ext_fp32_global_atomic_min_max,"
    "__opencl_c_ext_fp32_local_atomic_add,__opencl_c_ext_fp32_local_atomic_min_max,"
    "__opencl_c_ext_fp64_global_atomic_add,__opencl_c_ext_fp64_global_atomic_min_max,"
    "__opencl_c_ext_fp64_local_atomic_add,__opencl_c_ext_fp64_local_atomic_min_max,"
    "__opencl_c_generic_address_space,__opencl_c_images,__opencl_c_int64,"
    "__opencl_c_integer_dot_product_input_4x8bit,"
    "__opencl_c_integer_dot_product_input_4x8bit_packed,"
    "__opencl_c_program_scope_global_variables,__opencl_c_read_write_images,__opencl_c_subgroups,"
    "__opencl_c_work_group_collective_functions";

Emit parse_emit(std::string_view name) {
  constexpr std::string_view names[] = {"binary", "spirv", "spirv-text", "nir",
                                        "llvm",   "asm",   "code"};
  const auto* found = std::ranges::find(names, name);
  if (found == std::end(names)) throw UsageError(concat("cannot emit '", name, "'"));
  return static_cast<Emit>(found - names);
}

// So that parse_options gives it back as one word.
std::string quoted(std::string_view word) {
  std::string text = "\"";
  for (char c : word) text += c == '"' || c == '\\' ? concat('\\', c) : concat(c);
  return text + "\" ";
}

class ArgumentList {
 public:
  explicit ArgumentList(std::span<const std::string> arguments) : rest_(arguments) {}

  bool empty() const { return rest_.empty(); }
  const std::string& peek() const { return rest_.front(); }
  const std::string& take() {
    const std::string& argument = peek();
    rest_ = rest_.subspan(1);
    return argument;
  }

  bool take_flag(std::string_view name) {
    if (peek() != name) return false;
    take();
    return true;
  }

  // "NAME VALUE" or "NAME=VALUE".
  bool take_value(std::string_view name, std::string& value) {
    if (peek().starts_with(concat(name, '='))) {
      value = take().substr(name.size() + 1);
      return true;
    }
    if (!take_flag(name)) return false;
    if (empty()) throw UsageError(concat("'", name, "' needs a value"));
    value = take();
    return true;
  }

 private:
  std::span<const std::string> rest_;
};

bool take_setting(ArgumentList& list, Command& command) {
  return list.take_value("-o", command.output) || list.take_value("--output", command.output) ||
         list.take_value("-k", command.kernel) || list.take_value("--kernel", command.kernel) ||
         list.take_value("--driver", command.driver) ||
         list.take_value("--target", command.target) || list.take_value("--after", command.after);
}

}  // namespace

std::string_view usage() { return usage_text; }

Command parse_command(const std::vector<std::string>& arguments) {
  Command command;
  if (!backend_table().empty()) command.driver = backend_table().front()->driver;
  std::string extensions(all_extensions);
  std::string build_options;
  for (ArgumentList list(arguments); !list.empty();) {
    std::string value;
    if (list.take_flag("-h") || list.take_flag("--help")) return {.emit = Emit::Help};
    if (list.take_flag("--version")) return {.emit = Emit::Version};
    if (take_setting(list, command) || list.take_value("--extensions", extensions)) continue;
    if (list.take_value("-e", value) || list.take_value("--emit", value)) {
      command.emit = parse_emit(value);
    } else if (list.take_flag("-c")) {
      command.compile_only = true;
    } else if (list.peek() == "-" || !list.peek().starts_with('-')) {
      command.inputs.push_back(list.take());
    } else {
      const std::string& option = list.take();
      build_options += quoted(option);
      if (option_needs_value(option) && !list.empty()) build_options += quoted(list.take());
    }
  }

  Result<Options> parsed = parse_options(build_options, Stage::Build);
  if (!parsed.ok) throw UsageError(parsed.log);
  if (command.inputs.empty()) throw UsageError("no file to compile");
  command.options = std::move(parsed.value);
  if (!command.after.empty()) command.emit = Emit::Nir;
  command.language.device_version = newest_version;
  for (std::string_view name : util::split(extensions, ','))
    command.language.extensions.emplace_back(name);
  return command;
}

}  // namespace indium::compiler
