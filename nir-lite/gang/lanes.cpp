#include "nir-lite/gang/lanes.hpp"

#include <algorithm>

#include "nir-lite/gang/shape_rules.hpp"
#include "nir-lite/gang/transpose.hpp"

namespace indium::nir {
namespace {

bool is_signed(Op op) {
  constexpr Op ops[] = {Op::SExt, Op::SMin, Op::SMax, Op::SRem,
                        Op::SDiv, Op::AShr, Op::SLt,  Op::SLe};
  return std::ranges::find(ops, op) != std::end(ops);
}

// What an inactive lane computes need not be in range.
Value* without_wrap_flags(Value* value) {
  value->attributes.no_signed_wrap = value->attributes.no_unsigned_wrap = false;
  return value;
}

}  // namespace

Value* Lanes::spread(Value* value, unsigned count) {
  if (count == 1) return value;
  return b.swizzle(value,
                   lane_list(value->type.lanes * count, [&](unsigned i) { return i / count; }));
}

Value* Lanes::repeat(Value* value, unsigned copies) {
  const unsigned count = value->type.lanes;
  return b.swizzle(value, lane_list(count * copies, [&](unsigned i) { return i % count; }));
}

Value* Lanes::steps(Type element, unsigned count, int64_t stride) {
  return b.function().constant_lanes(element.with_lanes(count), lane_list(count, [&](unsigned i) {
                                       return i * static_cast<uint64_t>(stride);
                                     }));
}

Value* Lanes::wide(const Value* value) {
  const Shape its = shape(value);
  if (!its.is_exact()) return parts_[value][0];
  if (value->is(Op::Undef)) return b.undef(wide_type(value->type));

  const unsigned count = part_count(its);
  std::vector<Value*> rows;
  for (unsigned row = 0; row < count; ++row)
    rows.push_back(repeat(at(value, row), gang.width() / count));
  Value* bases = b.compose(rows);
  if (its.stride == 0) return bases;
  Value* offsets = repeat(steps(value->type.as_int(), gang.columns, its.stride), gang.rows);
  return b.binary(value->type.is_pointer() ? Op::PtrAdd : Op::Add, bases, offsets);
}

Value* Lanes::at(const Value* value, unsigned row, Value* column) {
  Memo memo;
  return at(value, row, column, memo);
}

Value* Lanes::at(const Value* value, unsigned row, Value* column, Memo& memo) {
  if (value->block() == nullptr && !value->is(Op::Param)) return b.function().import(*value);
  const Shape its = shape(value);
  if (its.is_exact()) {
    Value* base = parts_[value][its.per_row ? row : 0];
    if (its.stride == 0 || column == nullptr) return base;
    Value* offset = b.binary_with(Op::Mul, b.resize(column, value->type.as_int()), its.stride);
    return b.binary(value->type.is_pointer() ? Op::PtrAdd : Op::Add, base, offset);
  }
  if (value->is(Op::Phi)) return at(value->operand(0), row, column, memo);

  Value*& known = memo[value];
  if (known == nullptr) {
    std::vector<Value*> operands;
    for (const Value* operand : value->operands())
      operands.push_back(at(operand, row, column, memo));
    known = without_wrap_flags(copy_with(value, operands));
  }
  return known;
}

Value* Lanes::copy_with(const Value* value, std::span<Value* const> operands) {
  Value* copy = b.function().create_like(*value);
  for (Value* operand : operands) copy->add_operand(operand);
  return b.insert(copy);
}

Value* Lanes::has_stride(const Value* value) {
  std::vector<const Value*> inexact;
  auto add = [&](const Value* found) {
    if (!shape(found).is_exact() && std::ranges::find(inexact, found) == inexact.end())
      inexact.push_back(found);
  };
  add(value);
  for (size_t next = 0; next < inexact.size(); ++next)
    for (const Value* operand : inexact[next]->operands()) add(operand);

  Value* holds = b.constant(boolean, 1);
  for (unsigned row = 0; row < gang.rows; ++row) {
    Memo first;
    Memo last;
    for (const Value* step : inexact) {
      if (row > 0 && !shape(step).per_row) continue;
      if (step->is(Op::Phi) || preserves_stride(*step, divergence.operand_shapes(step))) continue;
      holds = b.binary(Op::And, holds, step_test(step, row, first, last));
    }
  }
  return holds;
}

Value* Lanes::is_same_in_all(const Value* condition) {
  Value* first = at(condition, 0);
  Value* agree = has_stride(condition);
  for (unsigned row = 1; row < gang.rows; ++row)
    agree = b.binary(Op::And, agree, b.invert(b.binary(Op::Xor, first, at(condition, row))));
  return agree;
}

bool Lanes::repeats_in_rows(const Value* value, unsigned depth) const {
  if (shape(value).is_exact()) return !shape(value).per_row;
  return depth != 0 && value->is(Pure) &&
         std::ranges::all_of(value->operands(), [&](const Value* operand) {
           return repeats_in_rows(operand, depth - 1);
         });
}

// The operation is monotonic between the jumps that it makes, and all its jumps go one way. So if
// its operand does not wrap, the row's two ends tell whether there is a jump between them.
Value* Lanes::step_test(const Value* value, unsigned row, Memo& first, Memo& last) {
  Value* last_column = b.constant(i64, gang.columns - 1);
  const size_t moving = shape(value->operand(0)).is_flat() ? 1 : 0;
  Value* low = at(value->operand(moving), row, nullptr, first);
  Value* high = at(value->operand(moving), row, last_column, last);
  if (shape(value->operand(moving)).stride < 0) std::swap(low, high);
  auto other = [&] { return at(value->operand(1 - moving), row, nullptr, first); };

  if (value->is(Op::IEq) || value->is(Op::INe))
    return b.compare(Op::ULt, b.sub(high, low), b.sub(other(), low));

  Value* holds = b.compare(is_signed(value->op) ? Op::SLe : Op::ULe, low, high);
  if (value->is(Op::ZExt) || value->is(Op::SExt)) return holds;
  if (value->is(Bitwise) && !shape(value).is_flat()) {
    // It must leave alone every bit that changes along the row.
    Value* touched = value->is(Op::And) ? b.invert(other()) : other();
    Value* spared = b.binary(Op::And, b.invert(touched), b.binary_with(Op::Sub, touched, 1));
    return b.binary(Op::And, holds, b.compare(Op::ULe, b.binary(Op::Xor, low, high), spared));
  }
  Value* start = at(value, row, nullptr, first);
  Value* end = at(value, row, last_column, last);
  if (value->type.is_bool())
    return b.binary(Op::And, holds, b.invert(b.binary(Op::Xor, start, end)));
  Value* expected = b.binary_with(Op::Add, start, shape(value).stride * (gang.columns - 1));
  return b.binary(Op::And, holds, b.compare(Op::IEq, end, expected));
}

void Lanes::emit_pure(const Value* value, bool all_active) {
  const Shape its = shape(value);
  if (!its.is_exact()) return define(value, {widen(value)});

  std::vector<Value*> rows;
  for (unsigned row = 0; row < part_count(its); ++row) {
    std::vector<Value*> operands;
    for (const Value* operand : value->operands()) operands.push_back(at(operand, row));
    rows.push_back(copy_with(value, operands));
    if (!all_active && !its.is_uniform()) without_wrap_flags(rows.back());
  }
  define(value, std::move(rows));
}

Value* Lanes::widen(const Value* value) {
  if (value->is(Lanewise)) return widen_lanewise(value);
  switch (value->op) {
    case Op::Likely: return wide(value->operand(0));
    case Op::Bitcast: return b.bitcast(wide(value->operand(0)), wide_type(value->type));
    case Op::Splat: return spread(wide(value->operand(0)), value->type.lanes);
    case Op::Compose: return widen_compose(value);
    case Op::Shuffle: return widen_shuffle(value);
    case Op::Extract: return widen_extract(value);
    case Op::Insert: return widen_insert(value);
    case Op::Any:
    case Op::All: {
      Value* all = wide(value->operand(0));
      Value* result = component(all, 0);
      for (unsigned index = 1; index < value->operand(0)->type.lanes; ++index)
        result = b.binary(value->is(Op::Any) ? Op::Or : Op::And, result, component(all, index));
      return result;
    }
    default: throw InternalError("cannot vectorise " + std::string(name_of(value->op)));
  }
}

Value* Lanes::widen_lanewise(const Value* value) {
  std::vector<Value*> operands;
  for (const Value* operand : value->operands()) {
    const bool whole_choice =
        value->is(Op::Select) && operands.empty() && !operand->type.is_vector();
    if (whole_choice && shape(operand).is_uniform())
      operands.push_back(at(operand, 0));
    else
      operands.push_back(spread(wide(operand), whole_choice ? value->type.lanes : 1));
  }
  Value* copy = copy_with(value, operands);
  copy->type = wide_type(value->type);
  return without_wrap_flags(copy);
}

Value* Lanes::component(Value* wide, unsigned index) {
  return unpack_component(b, wide, gang.width(), index);
}

Value* Lanes::widen_compose(const Value* value) {
  std::vector<Value*> components;
  for (const Value* operand : value->operands())
    for (unsigned index = 0; index < operand->type.lanes; ++index)
      components.push_back(component(wide(operand), index));
  return pack_components(b, components);
}

Value* Lanes::widen_shuffle(const Value* value) {
  const unsigned from = value->operand(0)->type.lanes;
  const unsigned to = value->type.lanes;
  Value* first = wide(value->operand(0));
  Value* second = wide(value->operand(1));
  return b.shuffle(first, second, lane_list(to * gang.width(), [&](unsigned i) {
                     const uint64_t pick = value->literals[i % to];
                     return (pick / from * gang.width() + i / to) * from + pick % from;
                   }));
}

Value* Lanes::widen_extract(const Value* value) {
  const unsigned count = value->operand(0)->type.lanes;
  Value* all = wide(value->operand(0));
  if (const auto index = value->operand(1)->constant_bits()) return component(all, *index % count);
  Value* indices = b.binary_with(Op::URem, wide(value->operand(1)), count);
  Value* result = component(all, 0);
  for (unsigned index = 1; index < count; ++index) {
    Value* chosen = b.compare(Op::IEq, indices, b.constant(indices->type, index));
    result = b.select(chosen, component(all, index), result);
  }
  return result;
}

Value* Lanes::widen_insert(const Value* value) {
  const unsigned count = value->type.lanes;
  Value* indices = spread(b.binary_with(Op::URem, wide(value->operand(2)), count), count);
  Value* chosen = b.compare(Op::IEq, indices, repeat(steps(i32, count), gang.width()));
  Value* elements = spread(wide(value->operand(1)), count);
  return b.select(chosen, elements, wide(value->operand(0)));
}

}  // namespace indium::nir
