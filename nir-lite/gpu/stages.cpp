#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/ir/edit.hpp"
#include "util/text.hpp"

namespace indium::nir {

namespace {

// Local variables are still whole, and private ones that are left could not become registers.
void remark_on_memory(const Compilation& c) {
  Remarks& remarks = c.passes.remarks;
  remarks.add(
      util::concat("local memory: ", c.info.local_size, " bytes, and those of the arguments"));
  any_instruction(c.functions(), [&](const Value& access) {
    if (!access.is(Accesses) || access.line.line == 0) return false;
    const Value* object = access.operand(0);
    while (object->is(Op::PtrAdd) || object->is(Op::SpaceCast)) object = object->operand(0);
    if (object->is(Op::Alloca))
      remarks.add(access, util::concat("private memory: a variable of ", object->attributes.size,
                                       " bytes is not in registers"));
    else if (object->is(Op::GlobalAddress) && object->type.space == Space::Local)
      remarks.add(access,
                  util::concat("local memory: a variable of ", object->global->size, " bytes"));
    return false;
  });
}

}  // namespace

void optimize_for_gpu(Compilation& c, bool exact_division, TextureFetch fetch) {
  if (!exact_division) NIR_PASS(c.passes, relax_division, c.functions());
  NIR_PASS(c.passes, hide_converted_sizes, c.functions(), c.info);
  NIR_PASS(c.passes, widen_atomics, c.functions());
  expand_builtins(c);
  find_objects(c);
  optimize_functions(c);
  expand_printf(c);
  if (fetch != nullptr) NIR_PASS(c.passes, read_through_textures, c.functions(), fetch);
  expand_images(c);
  expand_memory_copies(c);
  optimize_functions(c);
  find_objects(c);
  promote_memory(c);
  NIR_PASS(c.passes, mark_read_only, c.kernel);
  NIR_PASS(c.passes, hide_approximated_operands, c.functions(), c.info);
  if (c.passes.remarks.wanted) remark_on_memory(c);
  place_variables(c);
}

void fit_sub_groups(Compilation& c, uint32_t width) {
  const uint32_t size = c.sub_group_size();
  if (size == width || !uses_sub_groups(c)) return;
  if (size > width || size < abi::least_gpu_sub_group)
    throw Error(util::concat("the kernel requires sub-groups of ", size, ", but the device's have ",
                             abi::least_gpu_sub_group, " to ", width, " work-items"));
  NIR_PASS(c.passes, lower_sub_group_reductions, c.kernel, size);
  NIR_PASS(c.passes, divide_sub_groups, c.functions(), size, width);
}

void expand_sub_groups(Compilation& c, uint32_t width) {
  NIR_PASS(c.passes, lower_sub_group_reductions, c.kernel, width);
  NIR_PASS(c.passes, split_shuffles, c.kernel);
  NIR_PASS(c.passes, lower_linear_ids, c.functions(), width);
}

void expand_math(Compilation& c, SpecialFunction special, Estimate estimate,
                 const char* libclc_path) {
  const std::vector<Function*> functions = c.functions();
  NIR_PASS(c.passes, split_math, functions);
  NIR_PASS(c.passes, derive_gamma, functions);
  for (Function* function : functions) clean_up(*function, c.passes);
  // From here on there are calls of imports, which the optimiser cannot see through.
  NIR_PASS(c.passes, derive_from_estimates, functions, estimate);
  NIR_PASS(c.passes, use_special_functions, functions, special);
  Libclc library(libclc_path, estimate, c.kernel.module(), c.passes);
  NIR_PASS(c.passes, lower_math, functions, estimate, &library);
}

}  // namespace indium::nir
