// The rules of `fold`. Each looks at one instruction, with a builder before it, and answers as
// rewrite()'s callback does. A rule that answers null has added nothing.
#pragma once

#include "nir-lite/ir/edit.hpp"

namespace indium::nir::rules {

Value* fold_constants(Builder& b, Value* value);
Value* fold_arithmetic(Builder& b, Value* value);
Value* fold_logic(Builder& b, Value* value);
Value* fold_conversion(Builder& b, Value* value);
Value* fold_vector(Builder& b, Value* value);
Value* fold_memory(Builder& b, Value* value);

// Whether every lane is this constant.
inline bool equals(const Value* value, uint64_t bits) {
  return value->constant_bits() == truncate_bits(bits, value->type.bits);
}
inline bool is_zero(const Value* value) { return equals(value, 0); }
inline bool is_all_ones(const Value* value) { return equals(value, ~uint64_t{0}); }

// The right operand of an `op` instruction, if that is a constant alike in all lanes.
inline std::optional<uint64_t> constant_operand(const Value* value, Op op) {
  return value->is(op) ? value->operand(1)->constant_bits() : std::nullopt;
}

inline bool is_boolean_extension(const Value* value) {
  return (value->is(Op::ZExt) || value->is(Op::SExt)) && value->operand(0)->type.is_bool();
}

// Changes an operand in place.
inline Value* with_operand(Value* value, size_t index, Value* operand) {
  value->set_operand(index, operand);
  return value;
}

}  // namespace indium::nir::rules
