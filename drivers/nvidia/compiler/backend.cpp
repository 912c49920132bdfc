// nvidia's compiler half: a kernel becomes PTX, which NVIDIA's driver assembles for its GPU.
#include "compiler/backend.hpp"

#include "drivers/nvidia/abi.hpp"
#include "drivers/nvidia/compiler/instructions.hpp"
#include "drivers/nvidia/compiler/pass_list.hpp"
#include "drivers/nvidia/compiler/workarounds.hpp"
#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/ir/text.hpp"
#include "nir-lite/llvm/codegen.hpp"
#include "nir-lite/passes/optimize.hpp"
#include "util/debug.hpp"
#include "util/file.hpp"

namespace indium::nvidia {
namespace {

using compiler::Output;

// PTX for one architecture serves the later ones, and those after sm_80 add nothing that is used.
nir::Machine machine(const Target& target, const pipe::CodeOptions& options,
                     const abi::KernelInfo& kernel) {
  constexpr unsigned ptx_kernel_convention = 71;
  return {.triple = "nvptx64-nvidia-cuda",
          .cpu = target.architecture() >= 80 ? "sm_80" : "sm_70",
          .features = "+ptx71",
          .fuses_mad = true,
          .optimize = options.optimize,
          .gpu = nir::GpuKernel{.calling_convention = ptx_kernel_convention,
                                .argument_size = parameter_size(kernel)},
          .native_half = true,
          // It would cut a load of a vector into the lanes that are used, each a memory access.
          .options = {"-disable-vector-combine"},
          .workarounds = {.module = apply_workarounds, .assembly = rewrite_text}};
}

void lower(nir::Compilation& c, const pipe::CodeOptions& options) {
  using namespace nir;
  read_arguments(c);
  promote_variables(c);
  inline_functions(c, Calls::Allowed);
  optimize_for_gpu(c, options.exact_division, fetch_texel);
  fit_sub_groups(c, c.options.sub_group_size);
  if (uses_sub_groups(c)) {
    NIR_PASS(c.passes, make_reducible, c.kernel);
    NIR_PASS(c.passes, canonicalize_loops, c.kernel);
    NIR_PASS(c.passes, track_members, c.kernel);
  }
  expand_sub_groups(c, c.options.sub_group_size);
  NIR_PASS(c.passes, fence_atomics, c.functions());
  NIR_PASS(c.passes, keep_subnormal_sums, c.functions());
  NIR_PASS(c.passes, pass_context, c.kernel);
  expand_math(c, special_function, estimate, INDIUM_LIBCLC);
  NIR_PASS(c.passes, use_reductions, c.kernel);
  NIR_PASS(c.passes, pass_launch_block, c.kernel, Space::Private);
  NIR_PASS(c.passes, select_instructions, c.functions());
}

// Directives that LLVM lacks, or takes differently in each version.
std::string add_directives(std::string ptx, const abi::KernelInfo& kernel, const Target& target) {
  constexpr uint32_t old_parameter_limit = 4096;
  if (parameter_size(kernel) > old_parameter_limit) {
    const size_t version = ptx.find(".version ");
    ptx.replace(version, ptx.find('\n', version) - version, ".version 8.1");
  }
  // Makes the assembler leave enough registers for the group.
  const auto [x, y, z] = kernel.required_group_size;
  if (const uint64_t items = x != 0 ? x * y * z : target.variant.group_items; items != 0)
    ptx.insert(ptx.find('{', ptx.find(".entry ")), util::concat(".maxntid ", items, '\n'));
  return ptx;
}

nir::LowerOptions lower_options(const Target& target, const compiler::KernelRequest& request) {
  return {.builtins = {.native_half = true},
          .known_words = request.known_words,
          .local_size = target.variant.local_size,
          .sub_group_size = warp_size,
          .vectors = nir::Vectors::Split,
          .disjoint_arguments = !target.variant.overlapping_arguments};
}

nir::PassList passes_for(const compiler::KernelRequest& request) {
  return list_passes(lower_options(parse_target(request.target), request));
}

util::Bytes compile(nir::Module& module, const compiler::KernelRequest& request,
                    const pipe::CodeOptions& options, Output output, nir::PassRunner& passes) {
  const Target target = parse_target(request.target);
  nir::Compilation compilation(module, request.kernel, lower_options(target, request), passes);
  lower(compilation, options);
  nir::Function& kernel = compilation.kernel;
  kernel.name = entry_name(request.kernel);

  if (output == Output::Nir) return util::to_bytes(nir::print(compilation.functions()));
  if (util::debugging(util::Debug::Nir)) util::print_line(nir::print(compilation.functions()));
  const nir::Machine gpu = machine(target, options, *kernel.kernel);
  if (output == Output::LlvmIr) return nir::generate_code(kernel, gpu, nir::CodeForm::LlvmIr).bytes;
  const util::Bytes ptx = nir::generate_code(kernel, gpu, nir::CodeForm::Assembly).bytes;
  return util::to_bytes(add_directives(std::string(util::text_of(ptx)), *kernel.kernel, target));
}

}  // namespace

extern const compiler::Backend backend{
    .driver = "nvidia",
    .default_target = [] { return to_text(Target()); },
    .compile = compile,
    .passes = passes_for,
};

}  // namespace indium::nvidia
