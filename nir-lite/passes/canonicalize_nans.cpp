// Hardware passes on the bits of whichever NaN operand comes first, and a code generator is free to
// swap operands and to move negations. So two compilations of one sum can give different NaNs.
// Arithmetic does not mind, and only the places that can tell need a remedy:
//
//   %sum = fadd f32 %a, %b            %sum = fadd f32 %a, %b
//   store %p, %sum              =>    %is_nan = fne bool %sum, %sum
//                                     %canonical = select f32 %is_nan, 0x7fc00000, %sum
//                                     store %p, %canonical
//
// A float that was only moved keeps its bits, since programs carry integers in floats. Where moved
// and computed ones mix, a boolean goes the same way and says which it is.
#include <algorithm>
#include <cmath>
#include <utility>

#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/lower_passes.hpp"

namespace indium::nir {
namespace {

// Its result consists of lanes of its float operands.
bool only_moves(const Value& value) {
  constexpr Op ops[] = {Op::Phi,     Op::Select, Op::Splat,  Op::Compose,
                        Op::Extract, Op::Insert, Op::Shuffle};
  return value.type.is_float() && std::ranges::count(ops, value.op) != 0;
}

// Its result is a NaN just when its first operand is, with bits that follow from that one's.
bool maps_nans(const Value& value) {
  return value.is(Op::FNeg) || value.is(Op::FAbs) || value.is(Op::CopySign) ||
         value.is(Op::FResize);
}

bool is_never_nan(const Value& value) {
  if (value.is(Op::Undef) || value.is(Op::SToF) || value.is(Op::UToF)) return true;
  return value.is(Op::Constant) && std::ranges::none_of(value.literals, [&](uint64_t bits) {
           return std::isnan(bits_to_float(bits, value.type.bits));
         });
}

// As the first x in `x > 0 ? x : y`.
bool is_chosen_only_if_number(Use use) {
  if (!use.user->is(Op::Select) || use.index != 1) return false;
  const Value* test = use.user->operand(0);
  return test->is(Compares) && !test->is(Op::FNe) &&
         std::ranges::count(test->operands(), use.user->operand(1)) != 0;
}

// Whether the instruction shows the bits of this operand, whatever becomes of its result.
bool reveals(const Value& user, size_t index) {
  if (user.is(Op::CopySign)) return index == 1;
  return user.is(Op::Bitcast) || user.is(Writes) || user.is(Op::Return) ||
         user.is(Op::SubGroupShuffle);
}

class NanCanonicalizer {
 public:
  explicit NanCanonicalizer(Function& function) : function_(function) {}

  bool run() {
    std::vector<Use> reveal;
    for (const Block* block : function_.blocks()) {
      for (Value* value : *block) {
        for (uint32_t index = 0; index < value->operands().size(); ++index) {
          Value* operand = value->operand(index);
          if (!operand->type.is_float()) continue;
          if (!only_moves(*operand) && !is_never_nan(*operand))
            spread(operand, operand->is(MakesNan) ? computed_ : exact_);
          if (reveals(*value, index)) reveal.push_back({value, index});
        }
      }
    }
    bool changed = false;
    while (!reveal.empty()) {
      const Use use = reveal.back();
      reveal.pop_back();
      find_mappings(use.user->operand(use.index), reveal);
      changed |= canonicalize(use);
    }
    connect_flag_phis();
    return changed;
  }

 private:
  static void spread(Value* source, ValueTable<bool>& reached) {
    for (std::vector<Value*> pending{source}; !pending.empty();) {
      const Value* next = pending.back();
      pending.pop_back();
      if (std::exchange(reached[next], true)) continue;
      for (const Use& use : next->uses())
        if (only_moves(*use.user) && !is_chosen_only_if_number(use)) pending.push_back(use.user);
    }
  }

  // A negation whose result is revealed reveals its operand in turn.
  void find_mappings(Value* revealed, std::vector<Use>& reveal) {
    for (std::vector<Value*> pending{revealed}; !pending.empty();) {
      Value* next = pending.back();
      pending.pop_back();
      if (!next->type.is_float() || std::exchange(revealed_[next], true)) continue;
      if (maps_nans(*next)) reveal.push_back({next, 0});
      if (only_moves(*next))
        pending.insert(pending.end(), next->operands().begin(), next->operands().end());
    }
  }

  bool canonicalize(Use use) {
    Value* value = use.user->operand(use.index);
    if (!computed_[value]) return false;
    Builder b(use.user);
    Value* nan = b.real(value->type, NAN);
    if (exact_[value]) nan = b.select(was_computed(value), nan, value);
    use.user->set_operand(use.index, b.select(b.compare(Op::FNe, value, value), nan, value));
    return true;
  }

  Value* was_computed(Value* value) {
    const Type type = value->type.as_bool();
    if (!computed_[value] || !exact_[value]) return function_.constant(type, exact_[value] ? 0 : 1);
    if (flags_[value] != nullptr) return flags_[value];
    Value* flag = flags_[value] = function_.create_like(*value);
    flag->type = type;
    if (value->is(Op::Phi))
      phis_.push_back(value);
    else
      for (Value* operand : value->operands())
        flag->add_operand(operand->type.is_float() ? was_computed(operand) : operand);
    return Builder(value).insert(flag);
  }

  void connect_flag_phis() {
    for (size_t next = 0; next < phis_.size(); ++next) {
      const Value* phi = phis_[next];
      for (size_t index = 0; index < phi->operands().size(); ++index)
        flags_[phi]->add_incoming(was_computed(phi->operand(index)), phi->blocks()[index]);
    }
  }

  Function& function_;
  ValueTable<bool> computed_;  // It may be a NaN whose bits are unspecified.
  ValueTable<bool> exact_;     // It may be one whose bits must be kept.
  ValueTable<bool> revealed_;
  ValueTable<Value*> flags_;
  std::vector<const Value*> phis_;
};

}  // namespace

bool canonicalize_nans(Function& function) { return NanCanonicalizer(function).run(); }

}  // namespace indium::nir
