// llvmpipe's compiler half: a kernel becomes one function that runs whole groups in vector code.
#include "compiler/backend.hpp"

#include <algorithm>

#include "drivers/llvmpipe/compiler/cpu_passes.hpp"
#include "drivers/llvmpipe/compiler/entry.hpp"
#include "drivers/llvmpipe/compiler/sleef.hpp"
#include "nir-lite/gang/group.hpp"
#include "nir-lite/ir/text.hpp"
#include "nir-lite/llvm/codegen.hpp"
#include "nir-lite/passes/lower.hpp"
#include "nir-lite/passes/optimize.hpp"
#include "util/debug.hpp"
#include "util/file.hpp"

namespace indium::llvmpipe {
namespace {

using compiler::Output;

bool has_fma(const Target& target) { return target.has("fma") || target.has("neon"); }

nir::GangTarget gang_target(const Target& target) {
  const bool avx512 = target.has("avx512f");
  nir::GangTarget gang{.register_bits = target.vector_bits,
                       .registers = avx512 || target.has("neon") ? 32U : 16U,
                       .cheap_masked_stores = avx512,
                       .has_gather = target.has("avx2"),
                       .has_scatter = avx512,
                       .small_objects = !target.large_objects};
  if (target.has("avx")) gang.narrowest_masked_access = avx512 ? 8 : 32;
  return gang;
}

nir::Machine machine(const Target& target) {
  nir::Machine machine{.cpu = target.has("neon") ? "generic" : "x86-64",
                       .vector_bits = target.vector_bits,
                       .fuses_mad = has_fma(target),
                       .source_lines = target.source_lines};
  std::vector<std::string> features = target.features;
  if (target.has("avx2"))
    features.insert(features.end(), {"fast-gather", "fast-variable-crosslane-shuffle",
                                     "fast-variable-perlane-shuffle"});
  for (const std::string& feature : features)
    machine.features += (machine.features.empty() ? "+" : ",+") + feature;
  return machine;
}

void finish(nir::Function& entry, const Target& target, nir::PassRunner& passes) {
  using namespace nir;
  NIR_PASS(passes, lower_math_to_sleef, entry, target);
  NIR_PASS(passes, lower_group_atomics, entry);
  clean_up(entry, passes);
  NIR_PASS(passes, hoist_invariants, entry);
  // Late, so that every constant divisor is known.
  NIR_PASS(passes, lower_division, entry);
  if (target.has("avx512f")) return;
  NIR_PASS(passes, lower_long_to_float, entry);
  NIR_PASS(passes, widen_masks, entry, target.vector_bits);
}

KernelCode describe(const nir::LoweredKernel& kernel, const nir::GroupFunction& group) {
  const auto [row_axis, tile_axis] = group.orientation;
  return {.gang_width = group.gang_width,
          .sub_group_size = kernel.sub_group_size,
          .private_per_item = group.private_per_slot,
          .has_barriers = group.has_barriers,
          .ignores_groups = kernel.ignores_groups,
          .row_axis = static_cast<uint8_t>(row_axis),
          .tile_axis = static_cast<uint8_t>(tile_axis.value_or(row_axis)),
          .is_doubtful = group.is_doubtful};
}

util::Bytes compile(nir::Module& module, const compiler::KernelRequest& request,
                    const pipe::CodeOptions& /*options*/, Output output, nir::PassRunner& passes) {
  const Target target = parse_target(request.target);
  const nir::LoweredKernel kernel =
      nir::lower_kernel(module, request.kernel,
                        {.builtins = {.fused_multiply_add = has_fma(target)},
                         .known_words = request.known_words,
                         .local_size = target.local_size,
                         .sub_group_size = target.default_sub_group_size()},
                        passes);
  const bool has_images = std::ranges::any_of(kernel.function->kernel->args, [](const auto& arg) {
    return arg.kind == abi::ArgKind::Image;
  });
  const nir::GroupFunction group = nir::build_group_function(
      *kernel.function,
      {.target = gang_target(target),
       .local_size = target.local_size,
       .gang_width = target.gang_width,
       .sub_group_size = kernel.uses_sub_groups ? kernel.sub_group_size : 0,
       .draft = target.draft,
       .contrary = target.contrary},
      passes);
  KernelCode code = describe(kernel, group);
  const bool minds_size = !code.ignores_groups || code.tile_axis != code.row_axis;
  if (target.survey && (has_images || (minds_size && target.local_size[0] == 0)))
    return serialize(code);

  const std::vector<nir::Function*> functions =
      build_entry(*group.function, request.kernel + ".entry");
  const nir::Function& entry = *functions.front();
  std::string listing;
  for (nir::Function* function : functions) {
    finish(*function, target, passes);
    if (output == Output::Nir || util::debugging(util::Debug::Nir))
      listing += nir::print(*function);
  }

  if (output == Output::Nir) return util::to_bytes(listing);
  util::debug(util::Debug::Nir, listing);
  if (output != Output::Code) {
    const auto form = output == Output::LlvmIr ? nir::CodeForm::LlvmIr : nir::CodeForm::Assembly;
    return nir::generate_code(entry, machine(target), form).bytes;
  }
  nir::MachineCode made = nir::generate_code(entry, machine(target), nir::CodeForm::Object);
  code.object = std::move(made.bytes);
  code.entry = entry.name;
  code.stack_size = made.stack_size;
  return serialize(code);
}

}  // namespace

extern const compiler::Backend backend{
    .driver = "llvmpipe",
    .default_target = [] { return to_text(host_target()); },
    .compile = compile,
};

}  // namespace indium::llvmpipe
