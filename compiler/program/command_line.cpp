#include "compiler/program/command_line.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <functional>

#include "compiler/program/clang_driver.hpp"
#include "compiler/program/command.hpp"
#include "compiler/program/jobs.hpp"
#include "compiler/program/missing_builtins.hpp"
#include "compiler/program/named_passes.hpp"
#include "compiler/program/nir_input.hpp"
#include "compiler/program/spirv_tools.hpp"
#include "compiler/program_binary.hpp"
#include "nir-lite/ir/text.hpp"
#include "nir-lite/passes/link.hpp"
#include "nir-lite/passes/runner.hpp"
#include "util/file.hpp"
#include "util/text.hpp"

namespace indium::compiler {
namespace {

using util::concat;
using util::File;
using util::text_of;

void complain(std::string_view text) { File(dup(STDERR_FILENO)).write(util::bytes_of(text)); }

util::Bytes read_input(const std::string& path) {
  const File file = path == "-" ? File(dup(STDIN_FILENO)) : File::open(path, O_RDONLY);
  std::optional<util::Bytes> bytes = file.read_to_end();
  if (!bytes) throw nir::Error(concat("cannot read ", path, ": ", util::last_error()));
  return std::move(*bytes);
}

bool is_spirv(util::ByteView bytes) {
  return text_of(bytes).starts_with("\x03\x02\x23\x07") ||
         text_of(bytes).starts_with("\x07\x23\x02\x03");
}

std::vector<uint32_t> words_of(util::ByteView bytes) {
  if (bytes.size() % sizeof(uint32_t) != 0) throw nir::Error("invalid SPIR-V: it ends in mid-word");
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  return words;
}

bool is_whole_program(const Command& command) {
  return command.inputs.size() == 1 && !command.compile_only && command.emit != Emit::Spirv &&
         command.emit != Emit::SpirvText && command.after != "read";
}

std::vector<uint32_t> compile_file(const Command& command, const std::string& path,
                                   std::string_view text) {
  SourceRequest request{.text = std::string(text),
                        .arguments = command.options.clang_arguments,
                        .options = command.options.code,
                        .language = command.language,
                        .whole_program = is_whole_program(command),
                        .keeps_text = command.checks != 0 || command.emit == Emit::Remarks,
                        .for_checks = command.checks != 0};
  const size_t name_start = path.rfind('/') + 1;
  if (name_start != 0)
    request.arguments.insert(request.arguments.begin(), "-I" + path.substr(0, name_start));
  const Reply reply = run_clang(request, path == "-" ? "input.cl" : path.substr(name_start));
  complain(reply.log);
  if (!reply.ok) throw nir::Error(concat(path, " does not compile"));
  return util::decode<std::vector<uint32_t>>(reply.output);
}

std::vector<pipe::SpirvModule> load_file(const Command& command, const std::string& path) {
  const util::Bytes bytes = read_input(path);
  if (is_program_binary(bytes)) {
    Result<ProgramBinary> binary = read_binary(bytes);
    if (!binary.ok) throw nir::Error(concat(path, ": ", binary.log));
    return std::move(binary.value.modules);
  }
  pipe::SpirvModule module{.options = command.options.code};
  if (is_spirv(bytes))
    module.words = words_of(bytes);
  else if (path.ends_with(".spvasm"))
    module.words = assemble_spirv(std::string(text_of(bytes)));
  else
    module.words = compile_file(command, path, text_of(bytes));
  return {std::move(module)};
}

std::string emit_spirv(const Command& command, Modules modules) {
  if (modules.size() != 1) throw UsageError("SPIR-V is written for one module at a time");
  const std::span words(modules[0].words);
  // Text is for finding faults, so it is written even if it has some.
  if (command.emit == Emit::SpirvText) return disassemble_spirv(words);
  check_and_describe(modules, LinkKind::Partial);
  return std::string(text_of(std::as_bytes(words)));
}

std::string emit_binary(const Command& command, Modules modules) {
  check_and_describe(with_missing_builtins({modules.begin(), modules.end()}),
                     command.compile_only ? LinkKind::Partial : LinkKind::Executable);
  return std::string(text_of(
      write_binary({.kind = command.compile_only ? BinaryKind::Object : BinaryKind::Executable,
                    .modules = {modules.begin(), modules.end()},
                    .uniform_groups = command.options.uniform_groups})));
}

std::unique_ptr<nir::Module> read_whole_program(const Command& command, Modules modules) {
  std::unique_ptr<nir::Module> program = read_modules(modules);
  if (command.after != "read") nir::link(*program, !command.compile_only);
  return program;
}

std::vector<std::string> chosen_kernels(const Command& command, const abi::ProgramInfo& program) {
  std::vector<std::string> names;
  std::string known;
  for (const abi::KernelInfo& kernel : program.kernels) {
    if (command.kernel.empty() || command.kernel == kernel.name) names.push_back(kernel.name);
    known += ' ' + kernel.name;
  }
  if (known.empty()) throw nir::Error("the program has no kernel");
  if (names.empty() || (command.emit == Emit::Code && names.size() > 1))
    throw UsageError("--kernel must name one of:" + known);
  return names;
}

KernelRequest request_for(const Command& command, const std::string& kernel) {
  return {.kernel = kernel,
          .driver = command.driver,
          .target = command.target.empty() ? find_backend(command.driver).default_target()
                                           : command.target,
          .known_words = command.known_words,
          .checks = command.checks,
          .wants_remarks = command.emit == Emit::Remarks};
}

// A back end consumes its module, so this reads the program afresh for each kernel.
using Generator =
    std::function<util::Bytes(const KernelRequest&, const KernelLayout&, Output, nir::PassRunner&)>;

std::string emit_after_pass(const Command& command, const Generator& generate,
                            const KernelRequest& request, const KernelLayout& layout) {
  std::string text;
  nir::PassRunner passes;
  passes.observer = [&](std::string_view pass, const nir::Function& function) {
    if (command.after == "list") text += concat(pass, '\n');
    if (command.after == pass) text += nir::print(function);
  };
  generate(request, layout, Output::Nir, passes);
  if (text.empty())
    throw UsageError(
        concat("no pass '", command.after, "' ran; '--after list' names those that do"));
  return text;
}

std::string emit_kernel(const Command& command, const Generator& generate,
                        const KernelLayout& layout) {
  const KernelRequest request = request_for(command, layout.kernel.name);
  if (!command.after.empty()) return emit_after_pass(command, generate, request, layout);
  const Output output = command.emit == Emit::Nir    ? Output::Nir
                        : command.emit == Emit::Llvm ? Output::LlvmIr
                        : command.emit == Emit::Asm  ? Output::Assembly
                                                     : Output::Code;
  nir::PassRunner passes;
  const util::Bytes code = generate(request, layout, output, passes);
  if (command.emit != Emit::Remarks) return std::string(text_of(code));
  return concat("kernel ", util::printable(request.kernel), '\n', passes.remarks.text(), '\n');
}

std::string emit_kernels(const Command& command, const abi::ProgramInfo& program,
                         const Generator& generate) {
  std::string text;
  for (const std::string& kernel : chosen_kernels(command, program))
    text += emit_kernel(command, generate, layout_for(program, kernel));
  return text;
}

std::string emit_named_passes(const Command& command, nir::Module& program) {
  return run_named_passes(program, command.passes, request_for(command, command.kernel),
                          command.options.code);
}

std::string emit_from_nir(const Command& command) {
  if (command.inputs.size() > 1) throw UsageError("a .nir file must be the only input");
  if (command.emit == Emit::Binary || command.emit == Emit::Spirv ||
      command.emit == Emit::SpirvText)
    throw UsageError(
        "nir-lite cannot become SPIR-V or a program binary: use --pass, --after, or --emit with "
        "nir, llvm, asm or code");
  const std::string& path = command.inputs[0];
  const util::Bytes bytes = read_input(path);
  const auto read = [&] { return read_nir(path, text_of(bytes)); };
  const std::unique_ptr<nir::Module> program = read();
  if (!command.passes.empty()) return emit_named_passes(command, *program);
  if (command.after != "read") nir::link(*program, !command.compile_only);
  if (command.after == "read" || command.after == "link") return nir::print(*program);
  return emit_kernels(command, nir::describe(*program),
                      [&](const KernelRequest& request, const KernelLayout& layout, Output output,
                          nir::PassRunner& passes) {
                        passes.validating = true;  // Text can hold what no front end would make.
                        return generate_kernel(*read(), command.options.code, request, layout,
                                               output, passes);
                      });
}

std::string version_text() {
  std::string text = concat("indium-compiler ", INDIUM_VERSION, ", build ", build_id(), '\n');
  for (const Backend* backend : backend_table())
    text += concat(backend->driver, ": ", backend->default_target(), '\n');
  return text;
}

std::string emit(const Command& command) {
  if (command.emit == Emit::Help) return std::string(usage());
  if (command.emit == Emit::Version) return version_text();
  if (command.emit == Emit::PassList) return describe_passes(request_for(command, {}));
  if (std::ranges::any_of(command.inputs,
                          [](const std::string& path) { return path.ends_with(".nir"); }))
    return emit_from_nir(command);
  std::vector<pipe::SpirvModule> modules;
  for (const std::string& path : command.inputs)
    std::ranges::move(load_file(command, path), std::back_inserter(modules));

  if (command.emit == Emit::Binary) return emit_binary(command, modules);
  if (command.emit == Emit::Spirv || command.emit == Emit::SpirvText)
    return emit_spirv(command, modules);
  modules = with_missing_builtins(std::move(modules));
  if (!command.passes.empty())
    return emit_named_passes(command, *read_whole_program(command, modules));
  if (command.after == "read" || command.after == "link")
    return nir::print(*read_whole_program(command, modules));
  return emit_kernels(command, check_and_describe(modules, LinkKind::Executable),
                      [&](const KernelRequest& request, const KernelLayout& layout, Output output,
                          nir::PassRunner& passes) {
                        return generate_kernel(modules, request, layout, output, passes);
                      });
}

void write_output(const Command& command, std::string_view data) {
  const bool to_file = !command.output.empty() && command.output != "-";
  const bool is_text = data.find('\0') == data.npos;
  if (!to_file && !is_text && isatty(STDOUT_FILENO) != 0)
    throw UsageError("the output is binary: name a file with -o, or choose text with --emit");
  const File file(to_file ? creat(command.output.c_str(), 0666) : dup(STDOUT_FILENO));
  if (!file || !file.write(util::bytes_of(data)))
    throw nir::Error(
        concat("cannot write ", to_file ? command.output : "the output", ": ", util::last_error()));
}

}  // namespace

int run_command_line(const std::vector<std::string>& arguments) {
  try {
    const Command command = parse_command(arguments);
    write_output(command, emit(command));
    return 0;
  } catch (const UsageError& error) {
    complain(concat("indium-compiler: ", error.what(), " (see --help)\n"));
    return 2;
  } catch (const std::exception& error) {
    complain(concat("indium-compiler: ", error.what(), '\n'));
    return 1;
  }
}

}  // namespace indium::compiler
