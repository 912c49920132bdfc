// vulkan's compiler half: a kernel becomes a compute shader, which the device's own driver
// compiles.
#include "compiler/backend.hpp"

#include <spirv-tools/libspirv.hpp>

#include "drivers/vulkan/compiler/pass_list.hpp"
#include "drivers/vulkan/compiler/passes.hpp"
#include "drivers/vulkan/compiler/writer.hpp"
#include "nir-lite/gpu/runtime_unrolling.hpp"
#include "nir-lite/ir/text.hpp"
#include "nir-lite/passes/calls.hpp"
#include "util/debug.hpp"
#include "util/file.hpp"
#include "util/serial.hpp"

namespace indium::vulkan {
namespace {

using compiler::Output;
using namespace nir;

// Vulkan's drivers would inline every call anyway, and a private pointer cannot cross one.
void optimize_kernel(Compilation& c, const pipe::CodeOptions& options) {
  read_arguments(c);
  c.passes.always_optimizing([&] {
    promote_variables(c);
    inline_functions(c, Calls::None);
  });
  optimize_for_gpu(c, options.exact_division, nullptr);
}

void lower_groups(Compilation& c, const Target& target, KernelCode& code) {
  code.uses_sub_groups = uses_sub_groups(c);
  code.sub_group_size = c.sub_group_size();
  code.group_size = target.variant.local_size;
  const bool is_native = (code.sub_group_size & target.sub_group_sizes) != 0;
  code.lanes = is_native ? code.sub_group_size : target.sub_group_size;
  if (code.uses_sub_groups && target.sub_group_sizes == 0)
    throw Error("the device has no sub-groups");
  fit_sub_groups(c, code.lanes);
  if (target.barriers_wait_for_ended &&
      NIR_PASS(c.passes, attend_barriers_after_returning, c.kernel))
    code.added_local_size = return_counter_size;
  NIR_PASS(c.passes, lower_sub_group_reductions, c.kernel, code.lanes);
  NIR_PASS(c.passes, split_shuffles, c.kernel);
  NIR_PASS(c.passes, flatten_groups, c.kernel, &code);
}

void lower_arithmetic(Compilation& c, const Target& target) {
  if (!target.fused_fma) NIR_PASS(c.passes, split_mads, c.kernel);
  if ((target.subnormals & f32.bits) == 0) NIR_PASS(c.passes, guard_tiny_divisors, c.kernel);
  expand_math(c, special_functions_for(target), estimates_for(target), INDIUM_LIBCLC);
  NIR_PASS(c.passes, inline_calls, c.kernel);
  NIR_PASS(c.passes, promote_allocas, c.kernel);
  NIR_PASS(c.passes, fence_atomics, c.kernel);
  NIR_PASS(c.passes, swap_float_updates, c.kernel, f64.bits);
  NIR_PASS(c.passes, expand_floats, c.kernel, target);
  NIR_PASS(c.passes, tag_generic_pointers, c.kernel);
  clean_up(c.kernel, c.passes);
}

void shape_loops(Compilation& c, const Target& target) {
  if (target.unrolls && c.passes.optimizing) {
    NIR_PASS(c.passes, make_reducible, c.kernel);
    NIR_PASS(c.passes, canonicalize_loops, c.kernel);
    NIR_PASS(c.passes, unroll_at_run_time, c.kernel);
    clean_up(c.kernel, c.passes);
  }
  NIR_PASS(c.passes, anchor_addresses, c.kernel);
}

// These read a zero from the launch block, so they come before that is pushed.
void work_around_compilers(Compilation& c, const Target& target) {
  NIR_PASS(c.passes, hide_foldable_floats, c.kernel);
  if (target.zero_faults) NIR_PASS(c.passes, hide_zero_signs, c.kernel);
  if (target.lane_faults) NIR_PASS(c.passes, hide_lane_numbers, c.kernel);
  if (target.merge_faults) NIR_PASS(c.passes, hide_bit_merges, c.kernel);
  if (!target.idiom_faults) return;
  NIR_PASS(c.passes, expand_integers, c.kernel);
  NIR_PASS(c.passes, hide_faulty_idioms, c.kernel);
}

void lower_memory(Compilation& c, const Target& target, KernelCode& code) {
  NIR_PASS(c.passes, push_arguments, c.kernel, target, &code);
  NIR_PASS(c.passes, lower_pointers, c.kernel, target);
  NIR_PASS(c.passes, split_accesses, c.kernel, target);
  NIR_PASS(c.passes, spill_arrays, c.kernel, target, &code);
  clean_up(c.kernel, c.passes);
}

// Nothing is folded from here on, since that could bring back what Vulkan lacks.
Structure finish(Compilation& c) {
  NIR_PASS(c.passes, expand_integers, c.kernel);
  NIR_PASS(c.passes, index_arrays, c.kernel);
  NIR_PASS(c.passes, make_reducible, c.kernel);
  NIR_PASS(c.passes, canonicalize_loops, c.kernel);
  Structure structure;
  NIR_PASS(c.passes, structurize, c.kernel, &structure);
  return structure;
}

// The validator may be too old to know the mode for reconvergence, so it sees a module without.
std::string validated_text(const Function& kernel, const Structure& structure, Target target) {
  target.reconverges = false;
  const std::vector<uint32_t> spirv = write_spirv(kernel, structure, target);
  std::string text;
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_2);
  tools.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&,
                               const char* message) { text += message; });
  if (!tools.Validate(spirv)) throw InternalError("invalid SPIR-V for Vulkan: " + text);
  tools.Disassemble(spirv, &text,
                    SPV_BINARY_TO_TEXT_OPTION_INDENT | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES);
  return text;
}

LowerOptions lower_options(const Target& target, const compiler::KernelRequest& request) {
  return {.builtins = {.native_half = target.halves},
          .known_words = request.known_words,
          .local_size = target.variant.local_size,
          .sub_group_size = target.sub_group_size,
          .vectors = Vectors::Split,
          .disjoint_arguments = !target.variant.overlapping_arguments};
}

PassList passes_for(const compiler::KernelRequest& request) {
  const Target target = parse_target(request.target);
  return list_passes(target, lower_options(target, request));
}

util::Bytes compile(Module& module, const compiler::KernelRequest& request,
                    const pipe::CodeOptions& options, Output output, PassRunner& passes) {
  if (output == Output::LlvmIr) throw Error("the vulkan driver makes no LLVM IR");
  const Target target = parse_target(request.target);
  Compilation compilation(module, request.kernel, lower_options(target, request), passes);
  const Function& kernel = compilation.kernel;
  KernelCode code;
  optimize_kernel(compilation, options);
  lower_groups(compilation, target, code);
  lower_arithmetic(compilation, target);
  shape_loops(compilation, target);
  work_around_compilers(compilation, target);
  lower_memory(compilation, target, code);
  const Structure structure = finish(compilation);

  if (output == Output::Nir) return util::to_bytes(print(kernel));
  if (util::debugging(util::Debug::Nir)) util::print_line(print(kernel));
  if (output == Output::Assembly) return util::to_bytes(validated_text(kernel, structure, target));
  if (passes.validating || util::debugging(util::Debug::Asm))
    util::debug(util::Debug::Asm, validated_text(kernel, structure, target));
  code.spirv = write_spirv(kernel, structure, target);
  return util::encode(code);
}

}  // namespace

extern const compiler::Backend backend{
    .driver = "vulkan",
    .default_target = [] { return to_text(Target()); },
    .compile = compile,
    .passes = passes_for,
};

}  // namespace indium::vulkan
