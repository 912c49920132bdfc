#include "nir-lite/analysis/trip_count.hpp"

#include <algorithm>

#include "nir-lite/analysis/evaluate.hpp"

namespace indium::nir {
namespace {

constexpr unsigned max_expression_depth = 6;
constexpr size_t max_exit_tests = 8;

// The header's phis whose values are known in one iteration.
using Counters = std::map<const Value*, uint64_t>;

std::optional<uint64_t> evaluate(const Value& value, const Counters& counters,
                                 unsigned depth = max_expression_depth) {
  if (value.type.is_vector()) return std::nullopt;
  if (counters.contains(&value)) return counters.at(&value);
  if (!value.is(Lanewise) || depth == 0) return value.constant_bits();
  // One operand can decide && and ||.
  const bool logical = value.type.is_bool() && (value.is(Op::And) || value.is(Op::Or));
  std::vector<uint64_t> operands;
  for (const Value* operand : value.operands()) {
    const std::optional<uint64_t> bits = evaluate(*operand, counters, depth - 1);
    if (logical && bits == (value.is(Op::Or) ? 1U : 0U)) return bits;
    if (bits) operands.push_back(*bits);
    if (!bits && !logical) break;
  }
  return operands.size() == value.operands().size() ? evaluate_lane(value, operands) : std::nullopt;
}

Counters first_counters(const Loop& loop) {
  Counters counters;
  for (const Value* phi : loop.header->phis()) {
    const std::optional<uint64_t> first = phi->incoming(loop.preheader)->constant_bits();
    if (first && !phi->type.is_vector()) counters[phi] = *first;
  }
  return counters;
}

Counters next_counters(const Loop& loop, const Counters& counters) {
  Counters next;
  for (const auto& [phi, bits] : counters)
    if (const std::optional<uint64_t> stepped = evaluate(*phi->incoming(loop.latch), counters))
      next[phi] = *stepped;
  return next;
}

}  // namespace

std::vector<Value*> exit_tests(const Loop& loop, const Loops& loops, const Dominance& dominance) {
  std::vector<Value*> tests;
  auto is_outside = [&](const Block* block) { return !loops.contains(&loop, block); };
  for (Block* block = loop.latch; block != nullptr && !is_outside(block);
       block = dominance.parent(block))
    if (loops.loop_of(block) == &loop && std::ranges::any_of(block->successors(), is_outside))
      tests.push_back(block->terminator());
  std::ranges::reverse(tests);
  return tests;
}

std::optional<TripCount> count_trips(const Loop& loop, const Loops& loops,
                                     const Dominance& dominance, unsigned limit) {
  if (loop.preheader == nullptr) return std::nullopt;
  std::vector<Value*> tests = exit_tests(loop, loops, dominance);
  if (tests.empty() || tests.size() > max_exit_tests) return std::nullopt;
  Counters counters = first_counters(loop);
  for (unsigned trips = 0; trips <= limit && !counters.empty(); ++trips) {
    for (Value* branch : tests) {
      const std::optional<uint64_t> truth = evaluate(*branch->operand(0), counters);
      if (truth && !loops.contains(&loop, branch->blocks()[1 - *truth]))
        return TripCount{trips, branch};
    }
    counters = next_counters(loop, counters);
  }
  return std::nullopt;
}

}  // namespace indium::nir
