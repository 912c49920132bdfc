#include "nir-lite/builtins/expr.hpp"
#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

using namespace builtins;

// The operand after the first `count`, if the collective has had track_members.
Value* members_of(const Value& collective, size_t count) {
  return collective.operands().size() > count ? collective.operand(count) : nullptr;
}

Expr shuffle_among(Value* members, Expr value, Expr lane) {
  Value* result =
      value.builder().emit(Op::SubGroupShuffle, value.type(), {value.value(), lane.value()});
  if (members != nullptr) result->add_operand(members);
  return value.with(result);
}

class Reduction {
 public:
  Reduction(Builder& b, const Value& instruction, unsigned width)
      : how_(instruction.attributes),
        members_(members_of(instruction, 1)),
        width_(width),
        cluster_(how_.cluster != 0 && how_.cluster < width ? how_.cluster : width),
        value_(b, instruction.operand(0)),
        lane_(b, b.resize(b.query(Op::SubGroupLocalId), i32)) {}

  Expr result() const {
    Builder& b = value_.builder();
    const Expr ballot(b, members_ != nullptr
                             ? members_
                             : b.emit(Op::SubGroupBallot, i64, {b.constant(boolean, 1)}));
    const Expr active = ballot.as_unsigned().to(Type::integer(width_));
    return branch(
        ~active == 0, [&] { return over_all_lanes(); }, [&] { return over_some_lanes(active); });
  }

 private:
  Expr shuffle(Expr value, Expr lane) const { return shuffle_among(members_, value, lane); }

  Expr combine(Expr earlier, Expr later) const {
    return value_.with(value_.builder().combine(how_.combine, earlier.value(), later.value()));
  }

  // From the inclusive scan. `previous` is negative in the first lane.
  Expr scan(Expr inclusive, Expr previous) const {
    if (how_.scan == Scan::Inclusive) return inclusive;
    const Expr identity = value_.with(value_.builder().identity(how_.combine, value_.type()));
    return select(previous >= 0, shuffle(inclusive, previous), identity);
  }

  Expr over_all_lanes() const {
    Expr total = value_;
    for (int distance = 1; distance < cluster_; distance *= 2) {
      total =
          how_.scan == Scan::Reduce
              ? combine(shuffle(total, lane_ ^ distance), total)
              : select(lane_ >= distance, combine(shuffle(total, lane_ - distance), total), total);
    }
    return how_.scan == Scan::Reduce ? total : scan(total, lane_ - 1);
  }

  // The active lanes of a cluster form a list, along which each step doubles a lane's reach.
  Expr over_some_lanes(Expr active) const {
    const auto highest = [&](Expr lanes) {
      return (width_ - 1) - apply(Op::Clz, {lanes}).to(i32).as_signed();
    };
    const Expr first = (lane_ & -cluster_).to(active.type());
    const Expr peers = active & (active.like(truncate_bits(~uint64_t{0}, cluster_)) << first);
    const Expr previous = highest(peers & ((active.like(1) << lane_.to(active.type())) - 1));
    Expr total = value_;
    Expr source = previous;
    for (int reach = 1; reach < cluster_; reach *= 2) {
      total = select(source >= 0, combine(shuffle(total, source), total), total);
      source = select(source >= 0, shuffle(source, source), source);
    }
    return how_.scan == Scan::Reduce ? shuffle(total, highest(peers)) : scan(total, previous);
  }

  const Attributes& how_;
  Value* members_;
  int width_;
  int cluster_;
  Expr value_;
  Expr lane_;
};

Expr shuffle_words(Value* members, Expr value, Expr lane) {
  if (value.type().is_float()) return shuffle_words(members, value.bits(), lane).as_float();
  const auto shuffle = [&](Expr word) { return shuffle_among(members, word.to(i32), lane); };
  if (value.type().bits <= 32) return shuffle(value).to(value.type());
  const Expr low = shuffle(value).as_unsigned().to(i64);
  return (shuffle(value >> 32).to(i64) << 32) | low;
}

}  // namespace

bool lower_sub_group_reductions(Function& function, unsigned width) {
  return rewrite(function, [&](Builder& b, Value* value) {
    return value->is(Op::SubGroupReduce) ? Reduction(b, *value, width).result().value() : nullptr;
  });
}

bool divide_sub_groups(Function& function, unsigned size, unsigned width) {
  return rewrite(function, [&](Builder& b, Value* value) -> Value* {
    const auto query = [&](Op op) { return Expr(b, b.query(op)).as_unsigned().to(i32); };
    const auto first_lane = [&] { return query(Op::SubGroupLocalId) & (width - size); };
    switch (value->op) {
      case Op::SubGroupLocalId: return (query(value->op) & (size - 1)).to(i64).value();
      case Op::SubGroupId:
        return (query(value->op) * (width / size) + first_lane() / size).to(i64).value();
      case Op::SubGroupBallot: {
        const Expr all(b, b.emit(value->op, i64, value->operands()));
        return (all.as_unsigned() >> first_lane().to(i64) & truncate_bits(~uint64_t{0}, size))
            .value();
      }
      case Op::SubGroupShuffle:
        value->set_operand(1, (first_lane() | (Expr(b, value->operand(1)) & (size - 1))).value());
        return value;
      default: return nullptr;
    }
  });
}

bool split_shuffles(Function& function) {
  return rewrite(function, [](Builder& b, Value* value) -> Value* {
    if (!value->is(Op::SubGroupShuffle) || value->type == i32) return nullptr;
    return shuffle_words(members_of(*value, 2), {b, value->operand(0)}, {b, value->operand(1)})
        .value();
  });
}

bool lower_linear_ids(Function& function, unsigned width) {
  return rewrite(function, [&](Builder& b, Value* value) -> Value* {
    if (!value->is(Op::LocalLinearId) && !value->is(Op::SubGroupId)) return nullptr;
    const auto query = [&](Op op, unsigned axis) {
      return Expr(b, b.query(op, axis)).as_unsigned().to(i32);
    };
    Expr linear = query(Op::LocalId, 2);
    for (const unsigned axis : {1, 0})
      linear = linear * query(Op::LocalSize, axis) + query(Op::LocalId, axis);
    return (value->is(Op::SubGroupId) ? linear / width : linear).to(i64).value();
  });
}

}  // namespace indium::nir
