// Split, a float4 is four vectors of one component from each lane, and swizzles are free. Packed,
// it is one long vector in memory order, and loads and stores are free. Values that flow into each
// other form a web, and a web takes the form that needs fewer shuffles.
//
// After fold, a web that is split has only scalars:
//
//   %a = compose i64x2 %x, %y   =>  %c = mul i64 %y, %y
//   %b = mul i64x2 %a, %a
//   %c = extract i64 %b, i32 1
#include <algorithm>
#include <bit>
#include <cmath>

#include "nir-lite/analysis/webs.hpp"
#include "nir-lite/gang/prepare.hpp"
#include "nir-lite/gang/work_item.hpp"
#include "nir-lite/ir/builder.hpp"

namespace indium::nir {
namespace {

// Each result component comes from that component of the operands.
bool is_componentwise(const Value* value) {
  if (value->is(Op::Bitcast)) return value->type.lanes == value->operand(0)->type.lanes;
  return value->is(Lanewise) || value->is(Op::Phi) || value->is(Convergent);
}

class VectorSplitter {
 public:
  VectorSplitter(Function& function, const GangTarget& target)
      : divergence_(group_divergence(function)),
        in_row_(row_divergence(function, target)),
        register_bits_(target.register_bits) {
    for (Block* block : divergence_.schedule.blocks())
      for (Value* value : *block) values_.push_back(value);
  }

  bool run() {
    for (Value* value : values_) connect(value);
    for (Value* value : values_) weigh(value);
    std::vector<Value*> chosen;
    for (Value* value : values_) {
      if (!value->type.is_vector() || !is_componentwise(value)) continue;
      if (value->is(Convergent) || (is_varying_vector(value) && gain_[webs_.leader(value)] > 0))
        chosen.push_back(value);
    }
    for (Value* value : chosen) split(value);
    return !chosen.empty();
  }

 private:
  bool is_varying_vector(const Value* value) const {
    return value->type.is_vector() && !divergence_.shape(value).is_uniform();
  }

  void connect(const Value* value) {
    if (!is_varying_vector(value) || (value->is(Op::Bitcast) && !is_componentwise(value))) return;
    for (const Value* operand : value->operands())
      if (is_varying_vector(operand)) webs_.unite(operand, value);
  }

  // Counts, in shuffles of a register, what splitting the webs that `value` touches would save.
  void weigh(const Value* value) {
    const Loop* loop = divergence_.schedule.loops.loop_of(value->block());
    const double weight = std::pow(16.0, loop != nullptr ? loop->depth : 0);
    auto credit = [&](const Value* vector, double per_component) {
      if (is_varying_vector(vector))
        gain_[webs_.leader(vector)] += weight * per_component * vector->type.lanes;
    };
    auto transpose = [&](const Value* vector) {
      credit(vector, -static_cast<double>(std::bit_width(vector->type.lanes - 1U)));
    };
    // What is the same along a row is broadcast, in either form.
    if (value->type.is_vector() && in_row_.shape(value).is_uniform()) return;
    switch (value->op) {
      case Op::Load: return transpose(value);
      case Op::Store: return transpose(value->operand(1));
      case Op::Splat:
      case Op::Shuffle: return credit(value, 1);
      case Op::Insert: return credit(value, 2);
      case Op::Compose: return credit(value, std::bit_width(value->operands().size()));
      case Op::Extract: return credit(value->operand(0), 1);
      case Op::Any:
      case Op::All: return credit(value->operand(0), value->operand(0)->type.lanes);
      default: break;
    }
    if (!is_componentwise(value)) {
      transpose(value);
      for (const Value* operand : value->operands()) transpose(operand);
    } else if (!std::has_single_bit(value->type.lanes)) {
      credit(value, 1);
    } else if (value->type.lanes >= 16) {
      credit(value, -1);  // So many separate registers would spill.
    } else if (value->type.size() * 8 >= register_bits_) {
      credit(value, -0.25);  // Packed, it leaves the gang free to be as narrow as one.
    } else if (value->is(Op::Phi) ||
               (value->is(Op::Select) && !value->operand(0)->type.is_vector())) {
      credit(value, 0.25);  // A mask may have to be spread over the components.
    }
  }

  static void split(Value* value) {
    const bool is_phi = value->is(Op::Phi);
    Builder b(value);
    std::vector<Value*> components;
    for (unsigned lane = 0; lane < value->type.lanes; ++lane) {
      Value* component = b.function().create_like(*value);
      component->type = value->type.element();
      for (size_t index = 0; index < value->operands().size(); ++index) {
        if (is_phi) {
          Block* from = value->blocks()[index];
          component->add_incoming(Builder(from->terminator()).extract(value->operand(index), lane),
                                  from);
        } else {
          component->add_operand(b.extract(value->operand(index), lane));
        }
      }
      components.push_back(b.insert(component));
    }
    if (is_phi) b.move_before(value->block()->first_non_phi());
    value->replace_and_erase(b.compose(components));
  }

  const Divergence divergence_;
  const Divergence in_row_;
  const unsigned register_bits_;
  std::vector<Value*> values_;
  Webs webs_;
  ValueTable<double> gain_;
};

}  // namespace

bool split_vectors(Function& function, const GangTarget& target) {
  return VectorSplitter(function, target).run();
}

}  // namespace indium::nir
