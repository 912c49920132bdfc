#include "nir-lite/gang/collectives.hpp"

namespace indium::nir {
namespace {

Value* shuffle_lanes(Lanes& lanes, const Value* value, Value* mask) {
  Builder& b = lanes.b;
  // What an inactive lane happens to hold depends on the variant.
  Value* values = lanes.wide(value->operand(0));
  Value* source = b.select(mask, values, b.constant(values->type, 0));
  auto pick = [&](Value* lane) {
    Value* in_range = b.binary_with(Op::And, lane, lanes.gang.width() - 1);
    return b.emit(Op::Extract, value->type, {source, in_range});
  };
  if (lanes.shape(value).is_uniform()) return pick(lanes.at(value->operand(1), 0));

  Value* wanted = lanes.wide(value->operand(1));
  std::vector<Value*> picked;
  for (unsigned lane = 0; lane < lanes.gang.width(); ++lane)
    picked.push_back(pick(b.extract(wanted, lane)));
  return b.compose(picked);
}

Value* combine_lanes(Lanes& lanes, const Value* value, Value* mask) {
  const Attributes& how = value->attributes;
  Value* values = lanes.wide(value->operand(0));
  if (how.scan != Scan::Reduce)
    return scan_lanes(lanes.b, how.combine, values, mask, how.scan == Scan::Inclusive);
  const unsigned width = lanes.gang.width();
  Value* totals = reduce_lanes(lanes.b, how.combine, values, mask,
                               how.cluster != 0 && how.cluster < width ? how.cluster : width);
  return lanes.shape(value).is_uniform() ? lanes.b.extract(totals, 0) : totals;
}

}  // namespace

Value* reduce_lanes(Builder& b, Combine how, Value* values, Value* mask, unsigned cluster) {
  const unsigned width = values->type.lanes;
  Value* totals = b.select(mask, values, b.identity(how, values->type));
  for (unsigned distance = 1; distance < cluster; distance *= 2) {
    Value* partners = b.swizzle(totals, lane_list(width, [&](unsigned i) { return i ^ distance; }));
    totals = b.combine(how, totals, partners);
  }
  return totals;
}

Value* scan_lanes(Builder& b, Combine how, Value* values, Value* mask, bool inclusive) {
  const unsigned width = values->type.lanes;
  Value* identity = b.identity(how, values->type);
  auto shifted = [&](Value* source, unsigned distance) {
    return b.shuffle(source, identity, lane_list(width, [&](unsigned i) {
                       return i >= distance ? i - distance : width + i;
                     }));
  };
  Value* totals = b.select(mask, values, identity);
  for (unsigned distance = 1; distance < width; distance *= 2)
    totals = b.combine(how, shifted(totals, distance), totals);
  return inclusive ? totals : shifted(totals, 1);
}

void emit_collective(Lanes& lanes, const Value* value, Value* mask) {
  Builder& b = lanes.b;
  switch (value->op) {
    case Op::SubGroupBallot: {
      Value* votes = b.binary(Op::And, mask, lanes.wide(value->operand(0)));
      return lanes.define(value, {b.emit(Op::MaskBits, i64, {votes})});
    }
    case Op::VoteAll: {
      const Value* condition = value->operand(0);
      if (lanes.shape(condition).is_flat()) {
        Value* agree = lanes.is_same_in_all(condition);
        return lanes.define(value, {b.binary(Op::And, agree, lanes.at(condition, 0))});
      }
      Value* votes = b.binary(Op::Or, b.invert(mask), lanes.wide(condition));
      return lanes.define(value, {b.emit(Op::All, boolean, {votes})});
    }
    case Op::SubGroupShuffle: return lanes.define(value, {shuffle_lanes(lanes, value, mask)});
    case Op::SubGroupReduce: return lanes.define(value, {combine_lanes(lanes, value, mask)});
    case Op::Barrier:  // Lanes are always in step, but another group may be watching.
      b.emit(Op::Fence, void_type, {}, {.order = Order::AcquireRelease, .scope = Scope::SubGroup});
      return;
    default: throw InternalError("cannot vectorise " + std::string(name_of(value->op)));
  }
}

}  // namespace indium::nir
