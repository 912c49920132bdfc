#include "compiler/program/jobs.hpp"

#include "compiler/program/spirv_tools.hpp"
#include "nir-lite/passes/layout.hpp"
#include "nir-lite/passes/link.hpp"
#include "nir-lite/passes/runner.hpp"
#include "nir-lite/spirv/reader.hpp"
#include "util/debug.hpp"

namespace indium::compiler {
namespace {

// A program may take a liberty only if each of its modules allows it.
pipe::CodeOptions options_of_program(Modules modules) {
  pipe::CodeOptions whole{.relaxed_math = true, .denormals_may_flush = true};
  for (const pipe::SpirvModule& module : modules) {
    const auto& [optimize, relaxed_math, denormals_may_flush, exact_division] = module.options;
    whole.optimize &= optimize;
    whole.relaxed_math &= relaxed_math;
    whole.denormals_may_flush &= denormals_may_flush;
    whole.exact_division |= exact_division;
  }
  return whole;
}

}  // namespace

std::unique_ptr<nir::Module> read_modules(Modules modules, const KernelRequest& request) {
  auto program = std::make_unique<nir::Module>();
  for (const pipe::SpirvModule& module : modules) {
    nir::ReadOptions options{.relaxed_math = module.options.relaxed_math,
                             .for_checks = request.checks != 0};
    // Checks lay the program's variables out again, which takes all its functions.
    if (modules.size() == 1 && !options.for_checks) options.only_kernel = request.kernel;
    for (const auto& [id, bits] : module.specialization) options.specialization[id] = bits;
    try {
      nir::read_spirv(module.words, options, *program);
    } catch (const nir::InvalidSpirv& refusal) {
      const std::string objection = validator_objection(module.words);
      if (objection.empty()) throw;
      throw nir::InvalidSpirv(util::concat(refusal.what(), "\nnote: spirv-val says: ", objection));
    }
  }
  return program;
}

abi::ProgramInfo check_and_describe(Modules modules, LinkKind kind) {
  if (util::debugging(util::Debug::Spirv))
    for (const pipe::SpirvModule& module : modules)
      util::print_line("SPIR-V:\n" + disassemble_spirv(module.words));
  const std::unique_ptr<nir::Module> program = read_modules(modules);
  nir::link(*program, kind == LinkKind::Executable);
  return kind == LinkKind::Executable ? nir::describe(*program) : abi::ProgramInfo();
}

const Backend& find_backend(std::string_view driver) {
  std::string known;
  for (const Backend* backend : backend_table()) {
    if (backend->driver == driver) return *backend;
    known += util::concat(' ', backend->driver);
  }
  throw nir::Error(util::concat("there is no driver '", driver, "'; this build has:", known));
}

util::Bytes generate_kernel(Modules modules, const KernelRequest& request,
                            const KernelLayout& layout, Output output, nir::PassRunner& passes) {
  return generate_kernel(*read_modules(modules, request), options_of_program(modules), request,
                         layout, output, passes);
}

util::Bytes generate_kernel(nir::Module& program, const pipe::CodeOptions& options,
                            const KernelRequest& request, const KernelLayout& layout, Output output,
                            nir::PassRunner& passes) {
  const Backend& backend = find_backend(request.driver);
  nir::link(program, true);
  nir::apply_layout(program, layout.kernel, layout.printf_strings);
  passes.optimizing = options.optimize;
  passes.remarks.wanted = request.wants_remarks;
  return backend.compile(program, request, options, output, passes);
}

}  // namespace indium::compiler
