// amdgpu's compiler half: LLVM makes an HSA code object of a kernel, which is then linked.
#include "compiler/backend.hpp"

#include "drivers/amdgpu/compiler/code_object.hpp"
#include "drivers/amdgpu/compiler/instructions.hpp"
#include "drivers/amdgpu/compiler/pass_list.hpp"
#include "drivers/amdgpu/compiler/patches.hpp"
#include "drivers/amdgpu/compiler/workarounds.hpp"
#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/ir/text.hpp"
#include "nir-lite/llvm/codegen.hpp"
#include "nir-lite/passes/optimize.hpp"
#include "util/debug.hpp"
#include "util/file.hpp"
#include "util/serial.hpp"

namespace indium::amdgpu {
namespace {

using compiler::Output;

// A group of this size leaves each work-item all the registers that it can address.
constexpr uint32_t roomy_group = 256;

nir::Machine machine(const Target& target, const pipe::CodeOptions& options,
                     const abi::KernelInfo& kernel, uint32_t group_size) {
  constexpr unsigned amdgpu_kernel_convention = 91;
  nir::GpuKernel gpu{
      .constant_space = 4,
      .calling_convention = amdgpu_kernel_convention,
      .argument_size = kernel.launch_block_size() + sizeof(GridPart),
      .scope_names = {"singlethread", "wavefront", "workgroup", "agent", ""},
      .attributes = {{"amdgpu-flat-work-group-size", util::concat("1,", group_size)}}};
  if (options.denormals_may_flush) gpu.attributes["denormal-fp-math-f32"] = "preserve-sign";
  // There is no HSA queue behind a launch.
  for (const char* input : {"dispatch-ptr", "dispatch-id", "queue-ptr", "implicitarg-ptr"})
    gpu.attributes[util::concat("amdgpu-no-", input)] = "";
  // There is no trap handler, and all local memory belongs to the program.
  nir::Machine machine{.triple = "amdgcn-amd-amdhsa",
                       .cpu = target.processor,
                       .features = "-trap-handler,-promote-alloca",
                       .fuses_mad = true,
                       .optimize = options.optimize,
                       .gpu = std::move(gpu),
                       .native_half = true,
                       .reorders_instructions = true};
  add_workarounds(machine, *generation_of(target.processor));
  return machine;
}

void lower(nir::Compilation& c, const pipe::CodeOptions& options, Generation generation) {
  using namespace nir;
  read_arguments(c);
  promote_variables(c);
  inline_functions(c, Calls::Allowed);
  optimize_for_gpu(c, options.exact_division, nullptr);
  fit_sub_groups(c, c.options.sub_group_size);
  expand_sub_groups(c, c.options.sub_group_size);
  NIR_PASS(c.passes, make_reducible, c.functions());
  NIR_PASS(c.passes, pass_context, c.kernel);
  expand_math(c, special_function, estimate, INDIUM_LIBCLC);
  NIR_PASS(c.passes, pass_launch_block, c.kernel, Space::Constant);
  NIR_PASS(c.passes, select_instructions, c.functions(), generation);
  NIR_PASS(c.passes, refine_roots_and_quotients, c.functions());
}

KernelCode generate(const nir::Function& kernel, const Target& target,
                    const pipe::CodeOptions& options, uint32_t group_size) {
  const nir::Machine gpu = machine(target, options, *kernel.kernel, group_size);
  const nir::MachineCode object = nir::generate_code(kernel, gpu, nir::CodeForm::Object);
  // The descriptor would hold only the low bits of the size.
  if (object.stack_size > INT32_MAX)
    throw nir::Error("the kernel has 2 GiB of private memory or more");
  KernelCode code = link_code_object(object.bytes, kernel.name, [&](std::span<std::byte> text) {
    patch_machine_code(text, target);
  });
  code.max_group_size = group_size;
  return code;
}

uint32_t register_granules(const KernelCode& code) { return (code.resources[0] & 0x3f) + 1; }

// The search for a group size may have made other code, so the chosen one is made again.
void remark_on_code(const nir::Function& kernel, const KernelCode& code, const Target& target,
                    const pipe::CodeOptions& options, nir::Remarks& remarks) {
  const uint32_t granule = wave_size(*generation_of(target.processor)) == 64 ? 4 : 8;
  remarks.add(util::concat("registers: ", register_granules(code) * granule,
                           " vector ones for each work-item"));
  nir::Machine gpu = machine(target, options, *kernel.kernel, code.max_group_size);
  gpu.remarks = &remarks;
  nir::generate_code(kernel, gpu, nir::CodeForm::Object);
  remarks.add(util::concat("private memory: ", code.private_size, " bytes for each work-item"));
}

// Whether it takes all the vector registers that the largest group leaves a work-item.
bool is_cramped(const KernelCode& code) {
  constexpr uint32_t most_granules = 16;  // Of 4 registers in gfx9, and of 8 later.
  return register_granules(code) >= most_granules;
}

// Unless its group size is given, it gets the largest that costs it no registers.
KernelCode generate_for_best_group(const nir::Function& kernel, const Target& target,
                                   const pipe::CodeOptions& options) {
  const common::Variant& variant = target.variant;
  for (const auto [x, y, z] : {variant.local_size, kernel.kernel->required_group_size,
                               abi::Extent3{variant.group_items, 1, 1}})
    if (x != 0)
      return generate(kernel, target, options, std::min<uint64_t>(x * y * z, largest_group));
  try {
    KernelCode code = generate(kernel, target, options, largest_group);
    if (!is_cramped(code) || has_half_the_registers(*generation_of(target.processor))) return code;
  } catch (const nir::Error&) {
    // With so few vector registers, LLVM may find none to spill scalar ones to. Any other failure
    // comes again below.
  }
  return generate(kernel, target, options, roomy_group);
}

nir::LowerOptions lower_options(const Target& target, const compiler::KernelRequest& request) {
  return {.builtins = {.native_half = true},
          .known_words = request.known_words,
          .local_size = target.variant.local_size,
          .sub_group_size = wave_size(*generation_of(target.processor)),
          .vectors = nir::Vectors::Split,
          .disjoint_arguments = !target.variant.overlapping_arguments};
}

nir::PassList passes_for(const compiler::KernelRequest& request) {
  const Target target = parse_target(request.target);
  return list_passes(lower_options(target, request), *generation_of(target.processor));
}

util::Bytes compile(nir::Module& module, const compiler::KernelRequest& request,
                    const pipe::CodeOptions& options, Output output, nir::PassRunner& passes) {
  const Target target = parse_target(request.target);
  nir::Compilation compilation(module, request.kernel, lower_options(target, request), passes);
  lower(compilation, options, *generation_of(target.processor));
  nir::Function& kernel = compilation.kernel;
  kernel.name = "cl_" + request.kernel;  // Keeps clear of the other symbols.

  if (output == Output::Nir) return util::to_bytes(nir::print(compilation.functions()));
  if (util::debugging(util::Debug::Nir)) util::print_line(nir::print(compilation.functions()));
  const KernelCode code = generate_for_best_group(kernel, target, options);
  if (passes.remarks.wanted) remark_on_code(kernel, code, target, options, passes.remarks);
  if (output == Output::Code) return util::encode(code);
  const auto form = output == Output::LlvmIr ? nir::CodeForm::LlvmIr : nir::CodeForm::Assembly;
  return nir::generate_code(kernel, machine(target, options, *kernel.kernel, code.max_group_size),
                            form)
      .bytes;
}

}  // namespace

extern const compiler::Backend backend{
    .driver = "amdgpu",
    .default_target = [] { return to_text(Target()); },
    .compile = compile,
    .passes = passes_for,
};

}  // namespace indium::amdgpu
