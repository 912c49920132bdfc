#include "drivers/llvmpipe/compiler/cpu_passes.hpp"

#include <cmath>
#include <optional>

#include "nir-lite/ir/edit.hpp"

namespace indium::llvmpipe {
namespace {

using nir::Builder;
using nir::Op;
using nir::Type;
using nir::Value;

bool is_signed(const Value* division) { return division->is(Op::SDiv) || division->is(Op::SRem); }

bool has_safe_divisor(const Value* division) {
  const Value* divisor = division->operand(1);
  if (!divisor->is(Op::Constant)) return false;
  for (uint64_t bits : divisor->literals)
    if (bits == 0 || (is_signed(division) && nir::sign_extend(bits, divisor->type.bits) == -1))
      return false;
  return true;
}

// The format has more bits than the operands, so rounding never reaches the next whole number.
Value* divide_as_floats(Builder& b, const Value* division) {
  const bool is_word = division->type.bits == 32;
  const bool needs_sign_bit = is_word && !is_signed(division);
  auto to_float = [&](Value* value) {
    Value* word = b.resize(value, nir::i32, is_signed(division));
    return b.convert(needs_sign_bit ? Op::UToF : Op::SToF, word, is_word ? nir::f64 : nir::f32);
  };
  Value* dividend = to_float(division->operand(0));
  Value* ratio = b.binary(Op::FDiv, dividend, to_float(division->operand(1)));
  Value* quotient =
      b.resize(b.convert(needs_sign_bit ? Op::FToU : Op::FToS, ratio, nir::i32), division->type);
  if (division->is(Op::SDiv) || division->is(Op::UDiv)) return quotient;
  return b.sub(division->operand(0), b.mul(quotient, division->operand(1)));
}

void divide_by_one_instead(Builder& b, Value* division) {
  const Type type = division->type;
  auto equals = [&](size_t operand, uint64_t bits) {
    return b.compare(Op::IEq, division->operand(operand), b.constant(type, bits));
  };
  Value* traps = equals(1, 0);
  if (is_signed(division)) {
    Value* is_lowest = equals(0, uint64_t{1} << (type.bits - 1));
    traps = b.binary(Op::Or, traps, b.binary(Op::And, is_lowest, equals(1, ~uint64_t{0})));
  }
  division->set_operand(1, b.select(traps, b.constant(type, 1), division->operand(1)));
}

Value* without_lock(Builder& b, const Value* atomic) {
  Value* pointer = atomic->operand(0);
  if (atomic->is(Op::AtomicStore)) {
    b.store(pointer, atomic->operand(1));
    return nothing(b);
  }
  Value* old = b.load(atomic->type, pointer);
  if (atomic->is(Op::AtomicUpdate))
    b.store(pointer, b.combine(atomic->attributes.combine, old, atomic->operand(1)));
  if (atomic->is(Op::AtomicCompareSwap)) {
    auto pattern = [&](Value* value) {
      return value->type.is_float() ? b.bitcast(value, value->type.as_int()) : value;
    };
    Value* found = pattern(old);
    Value* matches = b.compare(Op::IEq, found, pattern(atomic->operand(1)));
    b.store(pointer, b.select(matches, atomic->operand(2), old));
  }
  return old;
}

// Bits that a double would lose are folded into the lowest that it keeps, so that only the last
// step rounds.
Value* unsigned_long_to_float(Builder& b, Value* value) {
  constexpr uint64_t lost = 0x7ff;
  Value* carried = b.binary_with(Op::Add, b.binary_with(Op::And, value, lost), lost);
  Value* sticky = b.binary_with(Op::And, b.binary(Op::Or, value, carried), ~lost);
  Value* excess = b.binary_with(Op::LShr, value, 53);
  Value* exact = b.select(b.compare(Op::IEq, excess, b.constant(value->type, 0)), value, sticky);
  return b.convert(Op::FResize, b.convert(Op::UToF, exact, nir::f64), nir::f32);
}

// A value that does not fit gives the lowest integer, whose sign then selects the upper half.
Value* float_to_unsigned(Builder& b, Value* x, Type type) {
  Value* lower = b.convert(Op::FToS, x, type);
  Value* half_range = b.real(x->type, std::ldexp(1.0, type.bits - 1));
  Value* upper = b.convert(Op::FToS, b.binary(Op::FSub, x, half_range), type);
  Value* is_upper = b.binary_with(Op::AShr, lower, type.bits - 1);
  return b.binary(Op::Or, lower, b.binary(Op::And, upper, is_upper));
}

// The order that an atomic or a fence gets, or nothing if it has it.
std::optional<nir::Order> stronger_order(const Value& value) {
  const nir::Attributes& how = value.attributes;
  const bool stays_in_group = value.is(Op::Fence) && how.scope <= nir::Scope::WorkGroup;
  if (how.order == nir::Order::AcquireRelease) return std::nullopt;
  if (stays_in_group || how.order == nir::Order::Relaxed) return nir::Order::AcquireRelease;
  return std::nullopt;
}

// select(x != x, y, x), where x fills an even number of registers.
bool replaces_nans(const Value& value, unsigned register_bits) {
  if (!value.is(Op::Select) || value.type.size() * 8 % (2 * register_bits) != 0) return false;
  const Value* test = value.operand(0);
  return test->is(Op::FNe) && test->operand(0) == value.operand(2) &&
         test->operand(1) == value.operand(2);
}

}  // namespace

bool lower_long_to_float(nir::Function& function) {
  return nir::rewrite(function, [](Builder& b, Value* value) -> Value* {
    if ((!value->is(Op::SToF) && !value->is(Op::UToF)) || !value->type.is_vector()) return nullptr;
    Value* source = value->operand(0);
    if (source->type.bits != 64 || value->type.bits != 32) return nullptr;
    if (value->is(Op::UToF)) return unsigned_long_to_float(b, source);
    Value* magnitude = unsigned_long_to_float(b, b.unary(Op::Abs, source));
    Value* high = b.resize(b.binary_with(Op::LShr, source, 32), nir::i32);
    return b.binary(Op::CopySign, magnitude, b.bitcast(high, value->type));
  });
}

bool lower_division(nir::Function& function, bool conversions_saturate) {
  return nir::rewrite(function, [&](Builder& b, Value* value) -> Value* {
    if (!value->is(nir::Divides) || has_safe_divisor(value)) return nullptr;
    const bool as_floats = value->type.is_vector() && value->type.bits <= 32;
    // The lowest integer divided by -1 is too large to convert back, which on x86 gives the lowest.
    if (as_floats && !conversions_saturate)
      value->set_operand(1, b.binary_with(Op::UMax, value->operand(1), 1));
    else
      divide_by_one_instead(b, value);
    return as_floats ? divide_as_floats(b, value) : value;
  });
}

bool lower_float_to_integer(nir::Function& function, bool has_unsigned) {
  return nir::rewrite(function, [&](Builder& b, Value* value) -> Value* {
    if (!value->is(Op::FToS) && !value->is(Op::FToU)) return nullptr;
    Value* x = value->operand(0);
    if (value->type.bits < 32) return b.resize(b.convert(Op::FToS, x, nir::i32), value->type);
    return value->is(Op::FToU) && !has_unsigned ? float_to_unsigned(b, x, value->type) : nullptr;
  });
}

bool split_round_trips(nir::Function& function, unsigned register_bits) {
  const unsigned lanes = register_bits / 64;
  return nir::rewrite(function, [&](Builder& b, Value* value) -> Value* {
    if (!value->is(Op::SToF) || value->type.bits != 64 || value->type.lanes <= lanes ||
        value->type.lanes % lanes != 0)
      return nullptr;
    const Value* integer = value->operand(0);
    if (!integer->is(Op::FToS) || integer->type.bits != 32 ||
        integer->operand(0)->type != value->type)
      return nullptr;
    std::vector<Value*> parts;
    for (unsigned first = 0; first < value->type.lanes; first += lanes) {
      Value* part = b.slice(integer->operand(0), first, lanes);
      parts.push_back(b.convert(Op::SToF, b.convert(Op::FToS, part, nir::i32), nir::f64));
    }
    return b.compose(parts);
  });
}

bool lower_float_extremes(nir::Function& function) {
  return nir::rewrite(function, [](Builder& b, Value* value) -> Value* {
    if (!value->is(Op::FMin) && !value->is(Op::FMax)) return nullptr;
    Value* x = value->operand(0);
    Value* y = value->operand(1);
    // Beside a constant that is no zero, the order cannot matter, and this one needs no NaN test.
    const double first = nir::bits_to_float(x->constant_bits().value_or(0), x->type.bits);
    if (first != 0) std::swap(x, y);
    Value* prefers_x = value->is(Op::FMin) ? b.compare(Op::FLt, x, y) : b.compare(Op::FLt, y, x);
    return b.select(b.compare(Op::FNe, y, y), x, b.select(prefers_x, x, y));
  });
}

bool branch_around_nans(nir::Function& function, unsigned register_bits) {
  // Each branch ends a block, and many short blocks cost more than they save.
  unsigned branches_left = 32;
  return nir::rewrite(function, [&](Builder& b, Value* value) -> Value* {
    if (!replaces_nans(*value, register_bits) || branches_left == 0) return nullptr;
    --branches_left;
    Value* x = value->operand(2);
    const unsigned lanes = register_bits / x->type.bits;
    const auto are_numbers = [&](unsigned first) {
      Value* part = b.slice(x, first, lanes);
      return b.compare(Op::FEq, part, part);
    };
    // LLVM makes one comparison of each pair.
    Value* none = nullptr;
    for (unsigned first = 0; first < x->type.lanes; first += 2 * lanes) {
      Value* low = are_numbers(first);
      Value* pair = b.binary(Op::And, low, are_numbers(first + lanes));
      none = none != nullptr ? b.binary(Op::And, none, pair) : pair;
    }
    return b.if_else(
        b.unary(Op::Likely, b.emit(Op::All, nir::boolean, {none})), [&] { return x; },
        [&] { return b.select(b.compare(Op::FNe, x, x), value->operand(1), x); });
  });
}

bool lower_group_atomics(nir::Function& function) {
  return nir::rewrite(function, [](Builder& b, Value* value) -> Value* {
    if (value->is(Op::Barrier))
      return b.emit(Op::Fence, nir::void_type, {},
                    {.order = nir::Order::AcquireRelease, .scope = value->attributes.scope});
    if (!nir::takes(value->op, nir::OrderFields)) return nullptr;
    if (!value->is(Op::Fence) && value->operand(0)->type.space == nir::Space::Local)
      return without_lock(b, value);
    const std::optional<nir::Order> order = stronger_order(*value);
    if (order) value->attributes.order = *order;
    return order ? value : nullptr;
  });
}

}  // namespace indium::llvmpipe
