#include <algorithm>
#include <array>
#include <bit>

#include "drivers/llvmpipe/compiler/cpu_passes.hpp"
#include "nir-lite/analysis/dominance.hpp"
#include "nir-lite/analysis/webs.hpp"
#include "nir-lite/ir/builder.hpp"

namespace indium::llvmpipe {
namespace {

using nir::Block;
using nir::Builder;
using nir::Op;
using nir::Type;
using nir::Value;

bool is_mask(const Value* value) { return value->type.is_bool() && value->type.is_vector(); }

// It makes a mask from masks, and would do the same on integers.
bool is_logic(const Value* value) {
  constexpr Op ops[] = {Op::Phi,    Op::And,   Op::Or,      Op::Xor,
                        Op::Select, Op::Splat, Op::Compose, Op::Shuffle};
  return is_mask(value) && std::ranges::find(ops, value->op) != std::end(ops);
}

bool is_literal(const Value* value) { return value->is(Op::Constant) || value->is(Op::Undef); }

bool is_condition(const Value* user, size_t index) { return user->is(Op::Select) && index == 0; }

// The size of the elements that an instruction compares or moves under a mask, or 0.
unsigned data_bits(const Value* value) {
  if (value->is(Op::Call)) return 0;
  if (value->is(Op::MaskedStore) || value->is(Op::Scatter)) return value->operand(1)->type.bits;
  const Type type = is_mask(value) ? value->operand(0)->type : value->type;
  return type.is_vector() && !type.is_bool() ? type.bits : 0;
}

class MaskWidener {
 public:
  MaskWidener(nir::Function& function, unsigned register_bits)
      : function_(function), register_bits_(register_bits) {
    for (const Block* block : nir::reverse_postorder(function))
      for (Value* value : *block) values_.push_back(value);
  }

  bool run() {
    count_votes();
    std::vector<Value*> logic;
    std::ranges::copy_if(values_, std::back_inserter(logic), is_logic);
    for (Value* value : logic) {
      Value* copy = Builder(value).insert(function_.create_like(*value));
      copy->type = value->type.with_element(element_for(value));
      widened_[value] = copy;
    }
    for (Value* value : logic) add_operands(value);
    bool changed = !logic.empty();
    for (Value* value : values_)
      if (!is_logic(value)) changed |= narrow_operands(value);
    for (Value* value : logic) value->erase();
    return changed;
  }

 private:
  void count_votes() {
    auto for_each_mask_operand = [&](auto visit) {
      for (const Value* value : values_)
        for (const Value* operand : value->operands())
          if (is_mask(operand) && !is_literal(operand)) visit(value, operand);
    };
    for_each_mask_operand([&](const Value* value, const Value* operand) {
      if (is_logic(value)) webs_.unite(operand, value);
    });
    auto vote = [&](const Value* mask, unsigned bits) {
      if (bits != 0) ++votes_[webs_.leader(mask)][std::countr_zero(bits / 8)];
    };
    for_each_mask_operand(
        [&](const Value* value, const Value* mask) { vote(mask, data_bits(value)); });
    for (const Value* value : values_)
      if (is_mask(value)) vote(value, data_bits(value));
  }

  Type element_for(const Value* mask) {
    const std::array<unsigned, 4>& votes = votes_[webs_.leader(mask)];
    size_t best = 2;
    for (size_t size = 0; size < votes.size(); ++size)
      if (votes[size] > votes[best]) best = size;
    return Type::integer(8U << best);
  }

  // `position` is where a scalar's extension may go.
  Value* widen(Value* value, Type element, Value* position) {
    const Type type = value->type.with_element(element);
    if (value->is(Op::Undef)) return function_.undef(type);
    if (value->is(Op::Constant)) {
      std::vector<uint64_t> lanes = value->literals;
      for (uint64_t& lane : lanes) lane = -lane;
      return function_.constant_lanes(type, std::move(lanes));
    }
    if (!is_mask(value)) return Builder(position).convert(Op::SExt, value, element);
    if (widened_[value] == nullptr) {
      Builder b(value->block() != nullptr ? value->next() : function_.entry()->first());
      widened_[value] = hide(b, b.convert(Op::SExt, value, element));
    }
    return widened_[value];
  }

  static Value* hide(Builder& b, Value* wide) {
    return wide->type.size() % 16 == 0 ? b.unary(Op::Opaque, wide) : wide;
  }

  static Value* narrow(Builder& b, Value* wide) {
    return b.compare(Op::SLt, wide, b.constant(wide->type, 0));
  }

  void add_operands(const Value* value) {
    Value* copy = widened_[value];
    for (size_t index = 0; index < value->operands().size(); ++index) {
      Value* operand = value->operand(index);
      const bool stays = is_condition(value, index) && !is_mask(operand);
      Value* wide = stays ? operand : widen(operand, copy->type.element(), copy);
      Builder b(copy);
      if (value->is(Op::Phi))
        copy->add_incoming(wide, value->blocks()[index]);
      else
        copy->add_operand(is_condition(value, index) && !stays ? narrow(b, wide) : wide);
    }
  }

  bool narrow_operands(Value* user) {
    bool changed = false;
    for (size_t index = 0; index < user->operands().size(); ++index) {
      Value* mask = user->operand(index);
      if (!is_mask(mask) || is_literal(mask)) continue;
      const bool is_test = user->is(Op::Any) || user->is(Op::All);
      if (!is_logic(mask) && mask->block() == user->block() && !is_test) continue;
      Value* wide = widen(mask, element_for(mask), user);
      Builder b(user);
      // A test of several registers first combines them into one.
      while (is_test && wide->type.size() * 8 > register_bits_ && wide->type.lanes % 2 == 0) {
        const unsigned half = wide->type.lanes / 2;
        Value* low = b.slice(wide, 0, half);
        wide = b.binary(user->is(Op::Any) ? Op::Or : Op::And, low, b.slice(wide, half, half));
      }
      user->set_operand(index, narrow(b, wide));
      changed = true;
    }
    return changed;
  }

  nir::Function& function_;
  unsigned register_bits_;
  std::vector<Value*> values_;
  nir::Webs webs_;
  nir::ValueTable<std::array<unsigned, 4>> votes_;  // For elements of 1, 2, 4 and 8 bytes.
  nir::ValueTable<Value*> widened_;
};

}  // namespace

bool widen_masks(nir::Function& function, unsigned register_bits) {
  const bool changed = MaskWidener(function, register_bits).run();
  function.is_final |= changed;
  return changed;
}

}  // namespace indium::llvmpipe
