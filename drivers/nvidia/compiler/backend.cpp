// nvidia's compiler half: a kernel becomes PTX, which NVIDIA's driver assembles for its GPU.
#include "compiler/backend.hpp"

#include "drivers/nvidia/abi.hpp"
#include "drivers/nvidia/compiler/instructions.hpp"
#include "drivers/nvidia/compiler/repairs.hpp"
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
nir::Machine machine(const Target& target, const abi::KernelInfo& kernel) {
  constexpr unsigned ptx_kernel_convention = 71;
  return {.triple = "nvptx64-nvidia-cuda",
          .cpu = target.architecture() >= 80 ? "sm_80" : "sm_70",
          .features = "+ptx71",
          .fuses_mad = true,
          .gpu = nir::GpuKernel{.calling_convention = ptx_kernel_convention,
                                .argument_size = parameter_size(kernel)},
          .native_half = true,
          .repairs = {.module = repair_module, .assembly = repair_text}};
}

void lower_for_ptx(nir::Function& kernel, nir::PassRunner& passes) {
  using namespace nir;
  Libclc library(INDIUM_LIBCLC, kernel.module(), passes);
  NIR_PASS(passes, fence_atomics, kernel);
  NIR_PASS(passes, keep_subnormal_sums, kernel);
  clean_up(kernel, passes);
  // From here on there are calls, which nir-lite's optimiser cannot see through.
  NIR_PASS(passes, use_reductions, kernel);
  NIR_PASS(passes, use_special_functions, kernel, special_function);
  NIR_PASS(passes, lower_math, kernel, &library);
  NIR_PASS(passes, pass_launch_block, kernel, Space::Private);
  NIR_PASS(passes, select_instructions, kernel);
  for (Function* routine : library.routines()) NIR_PASS(passes, select_instructions, *routine);
}

// Directives that LLVM lacks, or takes differently in each version.
std::string add_directives(std::string ptx, const abi::KernelInfo& kernel) {
  constexpr uint32_t old_parameter_limit = 4096;
  if (parameter_size(kernel) > old_parameter_limit) {
    const size_t version = ptx.find(".version ");
    ptx.replace(version, ptx.find('\n', version) - version, ".version 8.1");
  }
  // Makes the assembler leave enough registers for the group.
  if (const auto [x, y, z] = kernel.required_group_size; x != 0)
    ptx.insert(ptx.find('{', ptx.find(".entry ")), util::concat(".maxntid ", x * y * z, '\n'));
  return ptx;
}

util::Bytes compile(nir::Module& module, const compiler::KernelRequest& request,
                    const pipe::CodeOptions& options, Output output, nir::PassRunner& passes) {
  const Target target = parse_target(request.target);
  nir::Function& kernel = nir::lower_for_threads(module, request.kernel,
                                                 {.known_words = request.known_words,
                                                  .sub_group_size = warp_size,
                                                  .exact_division = options.exact_division},
                                                 passes);
  lower_for_ptx(kernel, passes);
  kernel.name = entry_name(request.kernel);

  if (output == Output::Nir) return util::to_bytes(nir::print(kernel));
  if (util::debugging(util::Debug::Nir)) util::print_line(nir::print(kernel));
  const nir::Machine gpu = machine(target, *kernel.kernel);
  if (output == Output::LlvmIr) return nir::generate_code(kernel, gpu, nir::CodeForm::LlvmIr).bytes;
  const util::Bytes ptx = nir::generate_code(kernel, gpu, nir::CodeForm::Assembly).bytes;
  return util::to_bytes(add_directives(std::string(util::text_of(ptx)), *kernel.kernel));
}

}  // namespace

extern const compiler::Backend backend{
    .driver = "nvidia",
    .default_target = [] { return to_text(Target()); },
    .compile = compile,
};

}  // namespace indium::nvidia
