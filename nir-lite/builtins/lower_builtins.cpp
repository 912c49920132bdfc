#include "nir-lite/builtins/builtins.hpp"
#include "nir-lite/builtins/families.hpp"
#include "nir-lite/ir/edit.hpp"
#include "util/text.hpp"

namespace indium::nir {
namespace builtins {

Expr Call::operator[](size_t index) const {
  if (index >= instruction.operands().size())
    throw Error(util::concat("OpenCL.std instruction ", instruction.attributes.builtin,
                             " has too few operands"));
  return {builder, instruction.operand(index)};
}

Expr Call::store(size_t index, Expr value) const {
  builder.store((*this)[index].value(), value.value());
  return {builder, nothing(builder)};
}

Value* expand_builtin(const Call& call) {
  for (const auto family : {expand_math, expand_float_parts, expand_integer, expand_common,
                            expand_geometric, expand_vector_data})
    if (const Expansion result = family(call))
      return (call.type().is_float() ? result->to(call.type()) : *result).value();
  throw Error(util::concat("unknown OpenCL.std instruction ", call.instruction.attributes.builtin));
}

namespace {

Value* expand(Builder& builder, Value* value, const BuiltinOptions& options) {
  if (value->is(Op::Convert))
    return convert({builder, value->operand(0)}, value->type, value->attributes).value();
  if (value->is(Op::Builtin) && value->attributes.builtin != OpenCLLIB::Printf)
    return expand_builtin({builder, *value, options});
  return nullptr;
}

}  // namespace
}  // namespace builtins

bool lower_builtins(Function& function, const BuiltinOptions& options) {
  const bool expanded = rewrite(function, [&](Builder& builder, Value* value) {
    return builtins::expand(builder, value, options);
  });
  return (!options.native_half && rewrite(function, builtins::widen_half)) || expanded;
}

}  // namespace indium::nir
