// The vectoriser's values: what each value of the scalar function has become in the gang's. A
// strided value stays a scalar until something needs it as a vector:
//
//   %column = and i64 %x, 15  =>  %column = and i64 %first, 15
//   %r = mul i64 %column, %v      %same = splat i64x4 %column
//                                 %wide = add i64x4 %same, <0, 1, 2, 3>
//                                 %r = mul i64x4 %wide, %v
#pragma once

#include "nir-lite/gang/divergence.hpp"
#include "nir-lite/ir/builder.hpp"

namespace indium::nir {

// A value of exact shape is a scalar for each row: that of column 0. Any other is a wide vector, in
// which a work-item's components lie side by side.
class Lanes {
 public:
  Lanes(Builder& builder, const Divergence& divergence, Gang gang)
      : b(builder), divergence(divergence), gang(gang) {}

  Builder& b;
  const Divergence& divergence;
  const Gang gang;

  Shape shape(const Value* value) const { return divergence.shape(value); }
  Type wide_type(Type type) const { return type.with_lanes(type.lanes * gang.width()); }

  // The values that stand for one of this shape, and their type.
  unsigned part_count(Shape shape) const {
    return shape.is_exact() && shape.per_row ? gang.rows : 1;
  }
  Type part_type(Type type, Shape shape) const { return shape.is_exact() ? type : wide_type(type); }
  void define(const Value* value, std::vector<Value*> parts) { parts_[value] = std::move(parts); }
  // Emits a pure instruction. `all_active` says that no lane is masked off.
  void emit_pure(const Value* value, bool all_active);

  Value* wide(const Value* value);
  // One lane of a strided value, or with no column the first of the row. `column` is an i64.
  Value* at(const Value* value, unsigned row, Value* column = nullptr);
  // Whether an inexact value does have its stride, in every row.
  Value* has_stride(const Value* value);
  // Whether a condition of flat shape is the same in every lane, active or not.
  Value* is_same_in_all(const Value* condition);
  // Whether it is known that a column has the same value in every row.
  bool repeats_in_rows(const Value* value, unsigned depth = 12) const;

  // Each lane's `value` repeated for its `count` components.
  Value* spread(Value* value, unsigned count);
  // `copies` of a scalar or vector side by side.
  Value* repeat(Value* value, unsigned copies);
  // 0, stride, 2 * stride and so on.
  Value* steps(Type element, unsigned count, int64_t stride = 1);

 private:
  using Memo = std::map<const Value*, Value*>;

  Value* at(const Value* value, unsigned row, Value* column, Memo& memo);
  Value* copy_with(const Value* value, std::span<Value* const> operands);
  Value* step_test(const Value* value, unsigned row, Memo& first, Memo& last);
  Value* widen(const Value* value);
  Value* widen_lanewise(const Value* value);
  Value* widen_compose(const Value* value);
  Value* widen_shuffle(const Value* value);
  Value* widen_extract(const Value* value);
  Value* widen_insert(const Value* value);
  Value* component(Value* wide, unsigned index);

  ValueTable<std::vector<Value*>> parts_;
};

// The lane numbers pick(0) to pick(count - 1), for a shuffle.
template <typename Pick>
std::vector<uint64_t> lane_list(unsigned count, Pick pick) {
  std::vector<uint64_t> lanes(count);
  for (unsigned lane = 0; lane < count; ++lane) lanes[lane] = pick(lane);
  return lanes;
}

inline bool is_all_true(const Value* mask) { return mask->constant_bits() == 1; }

}  // namespace indium::nir
