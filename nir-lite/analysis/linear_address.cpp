#include "nir-lite/analysis/linear_address.hpp"

namespace indium::nir {
namespace {

constexpr unsigned search_depth = 10;

void add(LinearAddress& address, const Value* value, uint64_t factor, unsigned depth,
         bool small_objects) {
  auto signed_constant = [](const Value* constant) {
    return static_cast<uint64_t>(sign_extend(*constant->constant_bits(), constant->type.bits));
  };
  auto add_operand = [&](size_t index, uint64_t by) {
    add(address, value->operand(index), factor * by, depth - 1, small_objects);
  };
  if (value->constant_bits()) {
    address.constant = static_cast<int64_t>(address.constant + factor * signed_constant(value));
    return;
  }
  switch (depth > 0 ? value->op : Op::Undef) {
    case Op::PtrAdd:
    case Op::Add:
    case Op::Sub: add_operand(0, 1); return add_operand(1, value->is(Op::Sub) ? ~uint64_t{0} : 1);
    case Op::Mul:
      if (!value->operand(1)->constant_bits()) break;
      return add_operand(0, signed_constant(value->operand(1)));
    case Op::Shl:
      if (value->operand(1)->constant_bits().value_or(64) >= value->type.bits) break;
      return add_operand(0, uint64_t{1} << *value->operand(1)->constant_bits());
    case Op::SExt:
    case Op::ZExt:
      if (!small_objects || value->operand(0)->type.bits != 32) break;
      return add_operand(0, 1);
    default: break;
  }
  address.terms[value->id()] += factor;
}

}  // namespace

LinearAddress LinearAddress::of(const Value* pointer, bool small_objects) {
  LinearAddress address;
  add(address, pointer, 1, search_depth, small_objects);
  return address;
}

}  // namespace indium::nir
