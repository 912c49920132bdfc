#include "nir-lite/analysis/context.hpp"

#include <algorithm>

#include "nir-lite/analysis/evaluate.hpp"

namespace indium::nir {
namespace {

bool is_context(const Value& value, unsigned depth) {
  switch (value.op) {
    case Op::Constant:
    case Op::Undef:
    case Op::GlobalAddress: return true;
    case Op::Load:
      if (!value.attributes.invariant ||
          !split_constant_offset(value.operand(0)).base->is(Op::LaunchBlock))
        return false;
      [[fallthrough]];
    case Op::PtrAdd:
    case Op::SpaceCast:
    case Op::Trunc:
      return depth != 0 && std::ranges::all_of(value.operands(), [&](const Value* operand) {
               return is_context(*operand, depth - 1);
             });
    default: return value.is(Query);
  }
}

}  // namespace

bool is_context(const Value& value) { return is_context(value, 6); }

bool is_same_context(const Value& a, const Value& b) {
  return a.op == b.op && a.type == b.type && a.attributes == b.attributes &&
         a.literals == b.literals && a.global == b.global &&
         std::ranges::equal(a.operands(), b.operands(),
                            [](const Value* x, const Value* y) { return is_same_context(*x, *y); });
}

Value* copy_context(Builder& b, const Value& value) {
  if (value.block() == nullptr) return b.function().import(value);
  std::vector<Value*> operands;
  for (const Value* operand : value.operands()) operands.push_back(copy_context(b, *operand));
  return b.emit(value.op, value.type, operands, value.attributes);
}

}  // namespace indium::nir
