#include "nir-lite/analysis/unknown_objects.hpp"

#include <algorithm>

#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/analysis/evaluate.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

bool may_be_in_host_memory(Type type) {
  return type.is_pointer() && (type.space == Space::Global || type.space == Space::Generic ||
                               type.space == Space::Constant);
}

// The host has put it there for a buffer, an image or a hidden field.
bool is_pointer_of_launch(const Value& load, const abi::KernelInfo& kernel) {
  if (!load.is(Op::Load) || !load.attributes.invariant) return false;
  const OffsetPointer place = split_constant_offset(load.operand(0));
  if (!place.base->is(Op::LaunchBlock)) return place.base->type.space == Space::Image;
  return std::ranges::none_of(kernel.args, [&](const abi::KernelArg& arg) {
    return arg.kind == abi::ArgKind::Value && place.offset - arg.offset < arg.size;
  });
}

bool is_address_of_object(const Value* value) {
  return value->is(Op::PtrToInt) && may_be_in_host_memory(value->operand(0)->type);
}

bool is_fixed_address(const Value& user, const Value& operand) {
  if (!operand.is(Op::Constant) || !may_be_in_host_memory(operand.type)) return false;
  return operand.constant_bits() != 0U || user.is(Op::PtrAdd);
}

}  // namespace

bool subtracts_pointers(Function& kernel) {
  return any_instruction(defined_functions(kernel), [](const Value& value) {
    return value.is(Op::Sub) && std::ranges::all_of(value.operands(), is_address_of_object);
  });
}

bool may_reach_unknown_objects(Function& kernel) {
  if (subtracts_pointers(kernel)) return true;
  return any_instruction(defined_functions(kernel), [&](const Value& value) {
    if (!may_be_in_host_memory(value.type)) return false;
    for (const Value* operand : value.operands())
      if (is_fixed_address(value, *operand)) return true;
    return value.is(Op::IntToPtr) ||
           (value.is(Accesses) && !is_pointer_of_launch(value, *kernel.kernel));
  });
}

}  // namespace indium::nir
