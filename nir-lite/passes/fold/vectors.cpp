// Instructions that only move lanes are rebuilt from where their lanes first came from.
#include <algorithm>

#include "nir-lite/passes/fold/rules.hpp"

namespace indium::nir::rules {
namespace {

// Wider vectors are a gang's, and tracing each insert of theirs would take quadratic time.
constexpr unsigned max_composed_lanes = 16;
constexpr unsigned max_trace_steps = 2 * max_composed_lanes;

struct Lane {
  Value* source;
  uint64_t index;

  bool is_undef() const { return source->is(Op::Undef); }
  bool is_literal() const { return is_undef() || source->is(Op::Constant); }
  bool is_scalar() const { return is_literal() || !source->type.is_vector(); }
};
using Lanes = std::vector<Lane>;

// The operand's lane that a lane is a copy of.
std::optional<Lane> step_back(Lane lane) {
  const auto [value, index] = lane;
  switch (value->op) {
    case Op::Splat: return Lane{value->operand(0), 0};
    case Op::Shuffle: {
      const unsigned width = value->operand(0)->type.lanes;
      return Lane{value->operand(value->literals[index] / width), value->literals[index] % width};
    }
    case Op::Insert:
      if (!value->operand(2)->is(Op::Constant)) return std::nullopt;
      return value->operand(2)->lane_bits(0) % value->type.lanes == index
                 ? Lane{value->operand(1), 0}
                 : Lane{value->operand(0), index};
    case Op::Compose:
      for (Value* part : value->operands()) {
        if (lane.index < part->type.lanes) return Lane{part, lane.index};
        lane.index -= part->type.lanes;
      }
      return std::nullopt;
    default: return std::nullopt;
  }
}

Lane trace(Lane lane) {
  for (unsigned steps = 0; steps < max_trace_steps; ++steps) {
    const std::optional<Lane> earlier = step_back(lane);
    if (!earlier) break;
    lane = *earlier;
  }
  return lane;
}

std::optional<Lane> extracted_lane(const Value* value) {
  const std::optional<uint64_t> index = constant_operand(value, Op::Extract);
  if (!index || *index >= value->operand(0)->type.lanes) return std::nullopt;
  return Lane{value->operand(0), *index};
}

Value* scalar_of(Builder& b, Lane lane) {
  const Type type = lane.source->type.element();
  if (lane.is_undef()) return b.undef(type);
  if (lane.is_literal()) return b.constant(type, lane.source->lane_bits(lane.index));
  return b.extract(lane.source, lane.index);
}

Value* fold_extract(Builder& b, Value* value) {
  if (value->operand(0)->is(Op::Splat)) return value->operand(0)->operand(0);
  const std::optional<Lane> lane = extracted_lane(value);
  if (!lane) return nullptr;
  const Lane origin = trace(*lane);
  return origin.source != lane->source || origin.is_literal() ? scalar_of(b, origin) : nullptr;
}

// In all of these, an undefined lane takes whatever suits.
Value* as_constant_or_splat(Builder& b, Type type, const Lanes& lanes) {
  const auto first = std::ranges::find_if_not(lanes, &Lane::is_undef);
  if (first == lanes.end()) return b.undef(type);
  if (std::ranges::all_of(lanes, &Lane::is_literal)) {
    std::vector<uint64_t> bits;
    for (const Lane& lane : lanes) {
      const Lane& known = lane.is_undef() ? *first : lane;
      bits.push_back(known.source->lane_bits(known.index));
    }
    return b.function().constant_lanes(type, std::move(bits));
  }
  const bool alike = std::ranges::all_of(
      lanes, [&](const Lane& lane) { return lane.is_undef() || lane.source == first->source; });
  return alike && first->is_scalar() ? b.splat(first->source, type.lanes) : nullptr;
}

// Lanes of at most two vectors of one type are one of those vectors, or one shuffle.
Value* as_shuffle(Builder& b, const Value* value, const Lanes& lanes) {
  std::vector<Value*> sources;
  std::vector<uint64_t> picks;
  bool in_place = true;
  for (Lane lane : lanes) {
    lane = extracted_lane(lane.source).value_or(lane);
    if (lane.is_undef()) {
      picks.push_back(0);
      continue;
    }
    const size_t which = std::ranges::find(sources, lane.source) - sources.begin();
    if (which == sources.size()) sources.push_back(lane.source);
    if (which == 2 || lane.source->type != sources[0]->type) return nullptr;
    in_place = in_place && which == 0 && lane.index == picks.size();
    picks.push_back(which * lane.source->type.lanes + lane.index);
  }
  if (sources.empty() || !sources[0]->type.is_vector()) return nullptr;
  if (in_place && sources[0]->type == value->type) return sources[0];
  // Only a shuffle that skips an instruction is progress.
  const bool direct = std::ranges::all_of(sources, [&](const Value* source) {
    return std::ranges::count(value->operands(), source) != 0;
  });
  if (direct || (value->is(Op::Compose) && sources.size() == 2)) return nullptr;
  sources.push_back(b.undef(sources[0]->type));
  return b.shuffle(sources[0], sources[1], std::move(picks));
}

// A slice of a compose that begins and ends between its parts.
Value* as_parts(Builder& b, const Value* shuffle) {
  const Value* whole = shuffle->operand(0);
  const std::vector<uint64_t>& picks = shuffle->literals;
  auto breaks_run = [](uint64_t pick, uint64_t next) { return next != pick + 1; };
  if (!whole->is(Op::Compose) || std::ranges::adjacent_find(picks, breaks_run) != picks.end())
    return nullptr;
  std::vector<Value*> parts;
  uint64_t position = 0;
  for (Value* part : whole->operands()) {
    if (position == picks.front() || !parts.empty()) parts.push_back(part);
    position += part->type.lanes;
    if (position == picks.back() + 1 && !parts.empty()) return b.compose(parts);
  }
  return nullptr;
}

Value* fold_lane_moves(Builder& b, Value* value) {
  Lanes lanes;
  for (unsigned index = 0; index < value->type.lanes; ++index)
    lanes.push_back(trace({value, index}));
  if (lanes.size() == 1) return scalar_of(b, lanes[0]);
  if (Value* simple = as_constant_or_splat(b, value->type, lanes)) return simple;
  if (Value* shuffle = as_shuffle(b, value, lanes)) return shuffle;
  if (value->is(Op::Compose) || lanes.size() > max_composed_lanes ||
      !std::ranges::all_of(lanes, &Lane::is_scalar))
    return nullptr;
  std::vector<Value*> scalars;
  for (const Lane& lane : lanes) scalars.push_back(scalar_of(b, lane));
  return b.compose(scalars);
}

// What is the same in every lane is computed once.
Value* fold_splat_operands(Builder& b, const Value* value) {
  auto is_splat = [](const Value* operand) { return operand->is(Op::Splat); };
  auto is_alike = [&](const Value* operand) {
    return is_splat(operand) || operand->constant_bits() || !operand->type.is_vector();
  };
  if (!std::ranges::any_of(value->operands(), is_splat) ||
      !std::ranges::all_of(value->operands(), is_alike))
    return nullptr;
  std::vector<Value*> scalars;
  for (Value* operand : value->operands()) scalars.push_back(scalar_of(b, trace({operand, 0})));
  return b.splat(b.emit(value->op, value->type.element(), scalars, value->attributes),
                 value->type.lanes);
}

}  // namespace

Value* fold_vector(Builder& b, Value* value) {
  Value* x = value->operand(0);
  switch (value->op) {
    case Op::Splat: return Lane{x, 0}.is_literal() ? b.splat(x, value->type.lanes) : nullptr;
    case Op::Extract: return fold_extract(b, value);
    case Op::Insert:
      if (value->type.lanes > max_composed_lanes || !value->operand(2)->is(Op::Constant))
        return nullptr;
      return fold_lane_moves(b, value);
    case Op::Shuffle:
      if (Value* parts = as_parts(b, value)) return parts;
      return fold_lane_moves(b, value);
    case Op::Compose: return fold_lane_moves(b, value);
    case Op::Any:
    case Op::All:
      if (x->is(Op::Splat)) return x->operand(0);
      return x->type.is_vector() ? nullptr : x;
    default:
      return value->is(Lanewise) && value->type.is_vector() ? fold_splat_operands(b, value)
                                                            : nullptr;
  }
}

}  // namespace indium::nir::rules
