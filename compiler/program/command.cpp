#include "compiler/program/command.hpp"

#include <algorithm>
#include <charconv>

#include "compiler/backend.hpp"
#include "compiler/features.hpp"
#include "util/checks.hpp"
#include "util/text.hpp"

namespace indium::compiler {
namespace {

using util::concat;

constexpr std::string_view usage_text = R"(Usage: indium-compiler [OPTION]... FILE...
Compiles and links OpenCL C, SPIR-V and program binaries, as Indium does for an application.
A FILE that ends in .spvasm is SPIR-V as text, one in .nir is nir-lite, and - is standard input.

  -e, --emit KIND     what to write:
                        binary      a program binary for clCreateProgramWithBinary (the default)
                        spirv       the SPIR-V of one FILE
                        spirv-text  the same, as text
                        nir         nir-lite, as the driver hands it to LLVM
                        llvm        optimised LLVM IR
                        asm         assembly
                        code        one kernel as the driver loads it
                        remarks     what the compiler made of each line of source
      --after PASS    write nir-lite after each run of PASS; 'read' and 'link' show the whole
                      program before any pass, and 'list' names the passes that run
      --pass NAME,... run only these passes, check their contracts, and write nir-lite; 'list'
                      shows the driver's passes and what each needs, keeps and gives
      --known OFFSET:SIZE=VALUE  take these bytes of the launch block for granted; may be repeated
      --check NAME    add this check of INDIUM_CHECK to llvmpipe's code; may be repeated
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
  indium-compiler loop.nir --pass unroll_loops,fold
)";

Emit parse_emit(std::string_view name) {
  constexpr std::string_view names[] = {"binary", "spirv", "spirv-text", "nir",
                                        "llvm",   "asm",   "code",       "remarks"};
  const auto* found = std::ranges::find(names, name);
  if (found == std::end(names)) throw UsageError(concat("cannot emit '", name, "'"));
  return static_cast<Emit>(found - names);
}

// Decimal, or hexadecimal after 0x.
template <typename Number>
bool read_number(std::string_view text, Number& number) {
  const bool is_hex = text.starts_with("0x");
  if (is_hex) text.remove_prefix(2);
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number, is_hex ? 16 : 10);
  return result.ec == std::errc() && result.ptr == end;
}

abi::KnownWord parse_known_word(std::string_view text) {
  const size_t colon = text.find(':');
  const size_t equals = text.find('=', colon);
  abi::KnownWord word{};
  if (equals == text.npos || !read_number(text.substr(0, colon), word.offset) ||
      !read_number(text.substr(colon + 1, equals - colon - 1), word.size) ||
      !read_number(text.substr(equals + 1), word.value) || word.size == 0 ||
      word.size > sizeof word.value)
    throw UsageError(concat("'", text, "' is not OFFSET:SIZE=VALUE with a size of 1 to 8"));
  return word;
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
  command.language = all_features().language;
  std::string build_options;
  for (ArgumentList list(arguments); !list.empty();) {
    std::string value;
    if (list.take_flag("-h") || list.take_flag("--help")) return {.emit = Emit::Help};
    if (list.take_flag("--version")) return {.emit = Emit::Version};
    if (take_setting(list, command)) continue;
    if (list.take_value("-e", value) || list.take_value("--emit", value)) {
      command.emit = parse_emit(value);
    } else if (list.take_value("--extensions", value)) {
      const std::vector<std::string_view> names = util::split(value, ',');
      command.language.extensions.assign(names.begin(), names.end());
    } else if (list.take_value("--pass", value)) {
      const std::vector<std::string_view> names = util::split(value, ',');
      if (names.empty()) throw UsageError("'--pass' needs a value");
      command.passes.insert(command.passes.end(), names.begin(), names.end());
    } else if (list.take_value("--known", value)) {
      command.known_words.push_back(parse_known_word(value));
    } else if (list.take_value("--check", value)) {
      if (util::check_named(value) == 0)
        throw UsageError(concat("'", value, "' is none of ", util::check_names));
      command.checks |= util::check_named(value);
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
  if (command.passes == std::vector<std::string>{"list"}) {
    command.emit = Emit::PassList;
    return command;
  }
  if (command.inputs.empty()) throw UsageError("no file to compile");
  command.options = std::move(parsed.value);
  const bool writes_nir = command.emit == Emit::Binary || command.emit == Emit::Nir;
  if (!command.passes.empty() && (!command.after.empty() || !writes_nir))
    throw UsageError("--pass writes nir-lite, and goes with neither --after nor another --emit");
  if (!command.after.empty() || !command.passes.empty()) command.emit = Emit::Nir;
  return command;
}

}  // namespace indium::compiler
