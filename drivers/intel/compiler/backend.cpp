// intel's compiler half: a kernel becomes SPIR-V again, which Intel's graphics compiler takes.
#include "compiler/backend.hpp"

#include <algorithm>

#include "drivers/intel/compiler/adapt.hpp"
#include "drivers/intel/compiler/igc.hpp"
#include "drivers/intel/compiler/zebin.hpp"
#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/ir/text.hpp"
#include "nir-lite/passes/lower.hpp"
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
Parameters lower_for_igc(nir::Function& kernel, uint32_t sub_group_size, nir::PassRunner& passes) {
  using namespace nir;
  NIR_PASS(passes, lower_sub_group_reductions, kernel, sub_group_size);
  NIR_PASS(passes, split_shuffles, kernel);
  NIR_PASS(passes, lower_linear_ids, kernel, sub_group_size);
  NIR_PASS(passes, swap_float_updates, kernel);
  NIR_PASS(passes, adapt_integers, kernel, sub_group_size);
  NIR_PASS(passes, adapt_floats, kernel);
  // IGC 1.0.12504 has generic pointers, but takes private ones for global ones, and does not keep
  // null null.
  NIR_PASS(passes, tag_generic_pointers, kernel);
  clean_up(kernel, passes);
  NIR_PASS(passes, make_reducible, kernel);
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

util::Bytes compile(nir::Module& module, const compiler::KernelRequest& request,
                    const pipe::CodeOptions& options, Output output, nir::PassRunner& passes) {
  if (output == Output::LlvmIr) throw nir::Error("the intel driver makes no LLVM IR");
  const Target target = parse_target(request.target);
  if (!options.exact_division)
    for (const auto& function : module.functions) nir::relax_division(*function);
  const nir::LoweredKernel lowered = nir::lower_kernel(module, request.kernel,
                                                       {.builtins = {.native_half = true},
                                                        .known_words = request.known_words,
                                                        .sub_group_size = default_sub_group_size},
                                                       passes);
  nir::Function& kernel = *lowered.function;
  const uint32_t block_size = kernel.kernel->launch_block_size();
  using nir::attend_barriers_after_returning;
  const bool counts_returns = NIR_PASS(passes, attend_barriers_after_returning, kernel);
  const Parameters parameters = lower_for_igc(kernel, lowered.sub_group_size, passes);
  refuse_huge_private_memory(kernel);

  if (output == Output::Nir) return util::to_bytes(nir::print(kernel));
  if (util::debugging(util::Debug::Nir)) util::print_line(nir::print(kernel));
  const std::vector<uint32_t> spirv =
      nir::write_spirv(kernel, lowered.uses_sub_groups ? lowered.sub_group_size : 0);
  if (output == Output::Assembly) return util::to_bytes(disassemble(spirv));
  if (util::debugging(util::Debug::Asm)) util::print_line(disassemble(spirv));

  // IGC would flush those of halves too, which OpenCL does not allow.
  const bool flushes_subnormals = options.denormals_may_flush && !has_halves(kernel);
  KernelCode code =
      read_zebin(run_igc(spirv, target, flushes_subnormals), entry_name, parameters, block_size);
  if (counts_returns) code.added_local_size = nir::return_counter_size;
  code.flushes_subnormals = flushes_subnormals;
  code.sub_group_size = lowered.sub_group_size;
  if (lowered.uses_sub_groups && code.simd_width != code.sub_group_size)
    throw nir::Error(util::concat("IGC has no sub-groups of ", code.sub_group_size));
  return util::encode(code);
}

}  // namespace

extern const compiler::Backend backend{
    .driver = "intel",
    .default_target = [] { return to_text(Target()); },
    .compile = compile,
};

}  // namespace indium::intel
