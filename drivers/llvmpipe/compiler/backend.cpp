// llvmpipe's compiler half: a kernel becomes one function that runs whole groups in vector code.
#include "compiler/backend.hpp"

#include <algorithm>

#include "drivers/llvmpipe/compiler/cpu_passes.hpp"
#include "drivers/llvmpipe/compiler/entry.hpp"
#include "drivers/llvmpipe/compiler/pass_list.hpp"
#include "drivers/llvmpipe/compiler/sleef.hpp"
#include "drivers/llvmpipe/compiler/workarounds.hpp"
#include "nir-lite/abi/image.hpp"
#include "nir-lite/analysis/waits.hpp"
#include "nir-lite/check/check.hpp"
#include "nir-lite/gang/group.hpp"
#include "nir-lite/gang/uniform_loads.hpp"
#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/ir/text.hpp"
#include "nir-lite/llvm/codegen.hpp"
#include "nir-lite/passes/calls.hpp"
#include "nir-lite/passes/lower_passes.hpp"
#include "nir-lite/passes/optimize.hpp"
#include "nir-lite/passes/stages.hpp"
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

nir::Machine machine(const Target& target, const pipe::CodeOptions& options, bool has_scalar_code) {
  // The features name the architecture, so that a compiler on one can make code for the other.
  const bool is_arm = target.has("neon");
  nir::Machine machine{.triple = is_arm ? "aarch64-unknown-linux-gnu" : "x86_64-unknown-linux-gnu",
                       .cpu = is_arm ? "generic" : "x86-64",
                       .vector_bits = target.vector_bits,
                       .fuses_mad = has_fma(target),
                       .optimize = options.optimize,
                       .vectorizes = has_scalar_code,
                       .source_lines = target.source_lines,
                       .workarounds = workarounds_for(target)};
  std::vector<std::string> features = target.features;
  if (target.has("avx2"))
    features.insert(features.end(), {"fast-gather", "fast-variable-crosslane-shuffle",
                                     "fast-variable-perlane-shuffle"});
  for (const std::string& feature : features)
    machine.features += (machine.features.empty() ? "+" : ",+") + feature;
  return machine;
}

bool has_images(const abi::KernelInfo& info) {
  return std::ranges::any_of(info.args,
                             [](const auto& arg) { return arg.kind == abi::ArgKind::Image; });
}

// The code for any format is several times as long as a launch's will be.
void assume_float_images(nir::Compilation& c) {
  using abi::ImageDescriptor;
  for (const abi::KernelArg& arg : c.info.args) {
    if (arg.kind != abi::ArgKind::Image) continue;
    const auto assume = [&](size_t field, auto value) {
      c.options.known_words.push_back({static_cast<uint32_t>(arg.offset + field), sizeof(uint32_t),
                                       static_cast<uint32_t>(value)});
    };
    assume(offsetof(ImageDescriptor, texel_size), 4 * sizeof(float));
    assume(offsetof(ImageDescriptor, format.order), abi::ChannelOrder::RGBA);
    assume(offsetof(ImageDescriptor, format.type), abi::ChannelType::Float);
  }
}

// From the module to what one work-item does, with the calls that stay.
void lower(nir::Compilation& c, const Target& target, uint32_t checks, KernelCode& code) {
  using namespace nir;
  if (checks != 0)
    add_checks(c, checks);
  else if (!c.passes.optimizing)
    code.has_variables = NIR_PASS(c.passes, gather_variables, c.functions());
  read_arguments(c);
  NIR_PASS(c.passes, swap_float_updates, c.functions(), f16.bits);
  promote_variables(c);
  inline_functions(c, Calls::Allowed);
  code.ignores_groups = !observes_groups(c);
  expand_builtins(c);
  find_objects(c);
  optimize_functions(c);
  expand_printf(c);
  // Of what a lazy compile finds, only whether the kernel waits must hold for every format.
  if (target.lazy && !any_instruction(c.functions(), is_poll)) assume_float_images(c);
  expand_images(c);
  expand_memory_copies(c);
  optimize_functions(c);
  find_objects(c);
  promote_memory(c);
  NIR_PASS(c.passes, mark_uniform_loads, c.kernel);
  NIR_PASS(c.passes, canonicalize_nans, c.functions());
  place_variables(c);
}

// Whether knowing the launch would make so much better code that a lazy compile makes none.
bool awaits_launch(const abi::KernelInfo& info, const Target& target, bool minds_size) {
  return target.lazy && (has_images(info) || (minds_size && target.local_size[0] == 0));
}

// From there to what one thread does for a work-group.
nir::GroupFunction build_group(nir::Compilation& c, const Target& target, KernelCode& code) {
  const nir::GroupFunction group = nir::build_group_function(
      c.kernel,
      {.target = gang_target(target),
       .local_size = target.local_size,
       .gang_width = target.gang_width,
       .sub_group_size = uses_sub_groups(c) ? c.sub_group_size() : 0,
       .baseline = target.baseline,
       .analysis_only = awaits_launch(c.info, target, !code.ignores_groups),
       .alternative = target.alternative},
      c.passes);
  code.gang_width = group.gang_width;
  code.sub_group_size = c.sub_group_size();
  code.private_per_item = group.private_per_slot;
  code.has_barriers = group.has_barriers;
  code.waits = group.waits;
  code.ignores_groups &= !group.waits;
  code.row_axis = group.orientation.row_axis;
  code.tile_axis = group.orientation.tile_axis.value_or(code.row_axis);
  code.is_tunable = group.is_tunable;
  return group;
}

void remark_on_variant(const nir::GroupFunction& group, const Target& target,
                       nir::Remarks& remarks) {
  const auto [x, y, z] = target.local_size;
  remarks.add(
      util::concat(group.is_baseline ? "baseline code" : "code", " for ",
                   x != 0 ? util::concat("groups of ", x, " x ", y, " x ", z) : "any size of group",
                   ", in vectors of ", target.vector_bits, " bits"));
  remarks.add(util::concat("gang width: ", group.gang_width));
  if (group.private_per_slot != 0)
    remarks.add(
        util::concat("private memory: ", group.private_per_slot, " bytes for each work-item"));
}

// And from there to what LLVM takes.
void finish(nir::Function& function, const Target& target, nir::PassRunner& passes) {
  using namespace nir;
  const bool avx512 = target.has("avx512f");
  NIR_PASS(passes, lower_math_to_sleef, function, target);
  NIR_PASS(passes, lower_group_atomics, function);
  clean_up(function, passes);
  NIR_PASS(passes, hoist_invariants, function);
  // Late, so that every constant operand is known.
  NIR_PASS(passes, lower_division, function, target.has("neon"));
  NIR_PASS(passes, lower_float_extremes, function);
  NIR_PASS(passes, lower_float_to_integer, function, avx512 || target.has("neon"));
  NIR_PASS(passes, split_round_trips, function, target.vector_bits);
  if (!avx512) {
    NIR_PASS(passes, lower_long_to_float, function);
    NIR_PASS(passes, widen_masks, function, target.vector_bits);
  }
  NIR_PASS(passes, branch_around_nans, function, target.vector_bits);
}

nir::LowerOptions lower_options(const Target& target, const compiler::KernelRequest& request) {
  return {.builtins = {.fused_multiply_add = has_fma(target), .prints_through_host = true},
          .known_words = request.known_words,
          .local_size = target.local_size,
          .sub_group_size = target.default_sub_group_size(),
          .disjoint_arguments = !target.overlapping_arguments};
}

nir::PassList passes_for(const compiler::KernelRequest& request) {
  const Target target = parse_target(request.target);
  const nir::LowerOptions options = lower_options(target, request);
  nir::PassList list = list_passes(target, options, gang_target(target));
  nir::list_check_passes(list, options, request.checks);
  return list;
}

util::Bytes compile(nir::Module& module, const compiler::KernelRequest& request,
                    const pipe::CodeOptions& options, Output output, nir::PassRunner& passes) {
  const Target target = parse_target(request.target);
  nir::Compilation compilation(module, request.kernel, lower_options(target, request), passes);
  KernelCode code;
  lower(compilation, target, request.checks, code);
  const nir::GroupFunction group = build_group(compilation, target, code);

  const bool minds_size = !code.ignores_groups || code.tile_axis != code.row_axis;
  code.is_complete = !has_images(compilation.info) && !minds_size && !group.is_baseline;
  if (awaits_launch(compilation.info, target, minds_size)) return serialize(code);

  if (passes.remarks.wanted) remark_on_variant(group, target, passes.remarks);
  const std::vector<nir::Function*> functions =
      build_entry(*group.function, request.kernel + ".entry");
  nir::Function& entry = *functions.front();
  NIR_PASS(passes, nir::remove_dead_code, functions);
  NIR_PASS(passes, nir::propagate_arguments, entry);
  std::string listing;
  for (nir::Function* function : functions) {
    finish(*function, target, passes);
    if (output == Output::Nir || util::debugging(util::Debug::Nir))
      listing += nir::print(*function);
  }

  if (output == Output::Nir) return util::to_bytes(listing);
  util::debug(util::Debug::Nir, listing);
  nir::Machine cpu = machine(target, options, group.has_scalar_code);
  cpu.source_lines |= code.has_variables || passes.remarks.wanted;
  if (passes.remarks.wanted) cpu.remarks = &passes.remarks;
  if (output != Output::Code) {
    const auto form = output == Output::LlvmIr ? nir::CodeForm::LlvmIr : nir::CodeForm::Assembly;
    return nir::generate_code(entry, cpu, form).bytes;
  }
  nir::MachineCode made = nir::generate_code(entry, cpu, nir::CodeForm::Object);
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
    .passes = passes_for,
};

}  // namespace indium::llvmpipe
