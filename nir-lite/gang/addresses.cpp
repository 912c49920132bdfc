#include "nir-lite/gang/addresses.hpp"

#include <algorithm>
#include <bit>

namespace indium::nir {
namespace {

constexpr unsigned max_scale_bits = 3;
constexpr unsigned search_depth = 4;

// How many of an offset's low bits its form shows to be zero.
unsigned low_zeros(const Value* offset, unsigned depth) {
  if (const auto bits = offset->constant_bits()) return std::countr_zero(*bits);
  if (depth == 0) return 0;
  auto of = [&](size_t index) { return low_zeros(offset->operand(index), depth - 1); };
  switch (offset->op) {
    case Op::Add:
    case Op::Sub: return std::min(of(0), of(1));
    case Op::Mul: return of(0) + of(1);
    case Op::Shl: {
      const auto amount = offset->operand(1)->constant_bits();
      return amount && *amount < 64 ? of(0) + *amount : 0;
    }
    default: return 0;
  }
}

// offset >> bits for each lane, where bits <= low_zeros(offset, depth).
Value* scaled_down(Lanes& lanes, const Value* offset, unsigned bits, Type element, unsigned depth) {
  Builder& b = lanes.b;
  if (const auto constant = offset->constant_bits())
    return b.constant(lanes.wide_type(element), static_cast<int64_t>(*constant) >> bits);
  auto of = [&](size_t index, unsigned shift) {
    return scaled_down(lanes, offset->operand(index), shift, element, depth - 1);
  };
  if (depth > 0 && (offset->is(Op::Add) || offset->is(Op::Sub))) {
    Value* first = of(0, bits);
    return b.binary(offset->op, first, of(1, bits));
  }
  if (depth > 0 && offset->is(Op::Mul)) {
    const unsigned share = std::min(bits, low_zeros(offset->operand(1), depth - 1));
    Value* first = of(0, bits - share);
    return b.mul(first, of(1, share));
  }
  if (bits == 0) return b.resize(lanes.wide(offset), element);
  const auto amount = static_cast<unsigned>(*offset->operand(1)->constant_bits());
  const unsigned share = std::min(bits, amount);
  return b.binary_with(Op::Mul, of(0, bits - share), uint64_t{1} << (amount - share));
}

// A 64-bit index from memory may well lead from one object to another.
bool has_wide_index(const Value* offset, unsigned depth) {
  if (offset->type.bits != 64 || offset->is(Op::SExt) || offset->is(Op::ZExt)) return false;
  if (offset->is(Reads)) return !offset->attributes.invariant;
  return depth != 0 && std::ranges::any_of(offset->operands(), [&](const Value* operand) {
           return has_wide_index(operand, depth - 1);
         });
}

// Adds factor * term. A term of 32 bits is widened with its sign.
void add_term(Lanes& lanes, Addresses& sum, const Value* term, uint64_t factor, unsigned depth) {
  Builder& b = lanes.b;
  const auto scaled = [&](Value* value) {
    return b.binary_with(Op::Mul, b.resize(value, i64, true), factor);
  };
  if (lanes.shape(term).is_uniform()) {
    sum.base = b.ptr_add(sum.base, scaled(lanes.at(term, 0)));
    return;
  }
  const auto add_operand = [&](size_t index, uint64_t by) {
    add_term(lanes, sum, term->operand(index), factor * by, depth - 1);
  };
  const bool is_exact = term->type.bits == 64 || term->attributes.no_signed_wrap;
  if (depth > 0 && term->is(Op::SExt) && term->operand(0)->type.is_int()) return add_operand(0, 1);
  if (depth > 0 && is_exact && (term->is(Op::Add) || term->is(Op::Sub))) {
    add_operand(0, 1);
    return add_operand(1, term->is(Op::Sub) ? ~uint64_t{0} : 1);
  }
  if (depth > 0 && term->type.bits == 64 && term->is(Op::Mul))
    if (const auto by = term->operand(1)->constant_bits()) return add_operand(0, *by);
  Value* part = scaled(lanes.wide(term));
  sum.indices = sum.indices != nullptr ? b.add(sum.indices, part) : part;
}

}  // namespace

Addresses Addresses::with_moving_base(Lanes& lanes, const Value* pointer) {
  constexpr unsigned deepest_sum = 6;
  std::vector<const Value*> offsets;
  const Value* root = pointer;
  for (; root->is(Op::PtrAdd) && !lanes.shape(root).is_uniform(); root = root->operand(0))
    offsets.push_back(root->operand(1));
  if (!lanes.shape(root).is_uniform()) return {.indices = lanes.wide(pointer)};
  Addresses sum{.base = lanes.at(root, 0)};
  for (const Value* offset : offsets) add_term(lanes, sum, offset, 1, deepest_sum);
  return sum.indices != nullptr ? sum : Addresses{.indices = lanes.wide(pointer)};
}

Addresses Addresses::of(Lanes& lanes, const Value* pointer, bool small_objects) {
  std::vector<const Value*> offsets;
  const Value* root = pointer;
  for (; root->is(Op::PtrAdd) && !lanes.shape(root).is_uniform(); root = root->operand(0))
    offsets.push_back(root->operand(1));
  if (offsets.empty() || !lanes.shape(root).is_uniform()) return {.indices = lanes.wide(pointer)};

  Addresses addresses{.base = lanes.at(root, 0)};
  unsigned bits = max_scale_bits;
  for (const Value* offset : offsets) {
    if (lanes.shape(offset).is_uniform()) {
      addresses.base = lanes.b.ptr_add(addresses.base, lanes.at(offset, 0));
    } else {
      bits = std::min(bits, low_zeros(offset, search_depth));
      small_objects &= !has_wide_index(offset, search_depth);
    }
  }
  addresses.scale = uint64_t{1} << bits;

  // A signed 32-bit index of words reaches 8 GiB either way.
  const bool narrow = pointer->type.space == Space::Local || (small_objects && bits >= 2);
  for (const Value* offset : offsets) {
    if (lanes.shape(offset).is_uniform()) continue;
    Value* part = scaled_down(lanes, offset, bits, narrow ? i32 : i64, search_depth);
    addresses.indices = addresses.indices != nullptr ? lanes.b.add(addresses.indices, part) : part;
  }
  if (addresses.indices == nullptr) return {.indices = lanes.wide(pointer)};
  return addresses;
}

Value* Addresses::pointers(Builder& b, Value* some_indices) const {
  if (base == nullptr) return some_indices;
  Value* offsets = b.binary_with(Op::Mul, b.resize(some_indices, i64, true), scale);
  return b.ptr_add(b.splat(base, some_indices->type.lanes), offsets);
}

}  // namespace indium::nir
