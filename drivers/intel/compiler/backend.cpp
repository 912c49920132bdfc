// intel's compiler half: a kernel becomes SPIR-V again, which Intel's graphics compiler takes.
#include "compiler/backend.hpp"

#include <algorithm>

#include "drivers/intel/compiler/adapt.hpp"
#include "drivers/intel/compiler/igc.hpp"
#include "drivers/intel/compiler/pass_list.hpp"
#include "drivers/intel/compiler/zebin.hpp"
#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/ir/text.hpp"
#include "nir-lite/passes/optimize.hpp"
#include "nir-lite/spirv/writer.hpp"
#include "util/debug.hpp"
#include "util/file.hpp"
#include "util/serial.hpp"

namespace indium::intel {
namespace {

using compiler::Output;

// A kernel's own name could be a function of IGC's library.
constexpr const char* entry_name = "indium_kernel";

// Math stays as it is, for IGC's library.
void lower(nir::Compilation& c, const pipe::CodeOptions& options) {
  using namespace nir;
  read_arguments(c);
  // The SPIR-V writer takes one function, and no image in a variable.
  c.passes.always_optimizing([&] {
    promote_variables(c);
    inline_functions(c, Calls::None);
  });
  optimize_for_gpu(c, options.exact_division, nullptr);
}

Parameters lower_for_igc(nir::Compilation& c) {
  using namespace nir;
  Function& kernel = c.kernel;
  PassRunner& passes = c.passes;
  expand_sub_groups(c, c.sub_group_size());
  NIR_PASS(passes, swap_float_updates, kernel, f64.bits);
  NIR_PASS(passes, adapt_integers, kernel, c.sub_group_size());
  NIR_PASS(passes, adapt_floats, kernel);
  // IGC 1.0.12504 has generic pointers, but takes private ones for global ones, and does not keep
  // null null.
  NIR_PASS(passes, tag_generic_pointers, kernel);
  clean_up(kernel, passes);
  NIR_PASS(passes, make_reducible, kernel);
  NIR_PASS(passes, adapt_joins, kernel);
  Parameters parameters;
  NIR_PASS(passes, pass_parameters, kernel, &parameters);
  kernel.name = entry_name;
  return parameters;
}

bool has_halves(const nir::Function& kernel) {
  for (const nir::Block* block : kernel.blocks())
    for (const nir::Value* value : *block)
      if (value->type.element() == nir::f16) return true;
  return false;
}

// IGC would report only the low bits of the size. No chip could run such a kernel.
void refuse_huge_private_memory(const nir::Function& kernel) {
  constexpr uint64_t most_bytes = 16 << 20;
  uint64_t bytes = 0;
  for (const nir::Block* block : kernel.blocks())
    for (const nir::Value* value : *block)
      if (value->is(nir::Op::Alloca)) bytes += std::min(value->attributes.size, most_bytes);
  if (bytes >= most_bytes) throw nir::Error("the kernel has 16 MiB of private memory or more");
}

nir::LowerOptions lower_options(const Target& target, const compiler::KernelRequest& request) {
  return {.builtins = {.native_half = true},
          .known_words = request.known_words,
          .local_size = target.variant.local_size,
          .sub_group_size = default_sub_group_size,
          .disjoint_arguments = !target.variant.overlapping_arguments};
}

nir::PassList passes_for(const compiler::KernelRequest& request) {
  return list_passes(lower_options(parse_target(request.target), request));
}

util::Bytes compile(nir::Module& module, const compiler::KernelRequest& request,
                    const pipe::CodeOptions& options, Output output, nir::PassRunner& passes) {
  if (output == Output::LlvmIr) throw nir::Error("the intel driver makes no LLVM IR");
  const Target target = parse_target(request.target);
  nir::Compilation compilation(module, request.kernel, lower_options(target, request), passes);
  lower(compilation, options);
  nir::Function& kernel = compilation.kernel;
  const uint32_t block_size = compilation.info.launch_block_size();
  const bool has_sub_groups = uses_sub_groups(compilation);
  const bool counts_returns = NIR_PASS(passes, nir::attend_barriers_after_returning, kernel);
  const Parameters parameters = lower_for_igc(compilation);
  refuse_huge_private_memory(kernel);

  if (output == Output::Nir) return util::to_bytes(nir::print(kernel));
  if (util::debugging(util::Debug::Nir)) util::print_line(nir::print(kernel));
  const std::vector<uint32_t> spirv =
      nir::write_spirv(kernel, has_sub_groups ? compilation.sub_group_size() : 0);
  if (output == Output::Assembly) return util::to_bytes(disassemble(spirv));
  if (util::debugging(util::Debug::Asm)) util::print_line(disassemble(spirv));

  // IGC would flush those of halves too, which OpenCL does not allow.
  const bool flushes_subnormals = options.denormals_may_flush && !has_halves(kernel);
  KernelCode code =
      read_zebin(run_igc(spirv, target, flushes_subnormals), entry_name, parameters, block_size);
  if (counts_returns) code.added_local_size = nir::return_counter_size;
  code.flushes_subnormals = flushes_subnormals;
  code.sub_group_size = compilation.sub_group_size();
  if (has_sub_groups && code.simd_width != code.sub_group_size)
    throw nir::Error(util::concat("IGC has no sub-groups of ", code.sub_group_size));
  if (passes.remarks.wanted)
    passes.remarks.add(util::concat(
        "registers: SIMD", code.simd_width, ", so that ", code.simd_width,
        " work-items share a thread's 128\n", "spills and private memory: ",
        (code.scratch_size + code.private_size) / code.simd_width, " bytes for each work-item"));
  return util::encode(code);
}

}  // namespace

extern const compiler::Backend backend{
    .driver = "intel",
    .default_target = [] { return to_text(Target()); },
    .compile = compile,
    .passes = passes_for,
};

}  // namespace indium::intel
