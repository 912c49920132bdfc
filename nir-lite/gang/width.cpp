#include "nir-lite/gang/width.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/gang/cost_model.hpp"

namespace indium::nir {
namespace {

// A core overlaps this many instructions of successive gangs without our help.
constexpr unsigned reorder_window = 48;
constexpr unsigned shortest_gang = 12;
// Machine instructions beyond which a wider gang costs more to compile and fetch than it gains.
constexpr double code_budget = 4000;
constexpr double math_code_budget = 1600;
// The estimates are rough, and vector code that loses, loses little.
constexpr double scalar_handicap = 1.3;
// But they flatter a loop that has only scattered accesses.
constexpr double scattered_loop_handicap = 0.6;
// The estimates for irregular code may be wrong by this factor.
constexpr double widest_doubt = 3;
constexpr double small_gain = 0.5;
constexpr double typical_trips = 8;
constexpr double cache_line_bits = 512;
constexpr double longest_call_cycles = 1e9;
constexpr double spare_registers = 1.5;
constexpr double spill_cost = 0.2;  // Of a loop's time, with twice the values that fit.
constexpr unsigned many_streams = 8;
constexpr unsigned sharing_rows = 4;

// The innermost loop that probably runs most, or null.
const Loop* hottest_loop(const Divergence& divergence, const GangTarget& target,
                         const CallCosts& calls) {
  const Loop* hottest = nullptr;
  double most = 0;
  for (const auto& loop : divergence.schedule.loops.all()) {
    if (!loop->children.empty()) continue;
    const double work = estimate_cost(divergence, loop.get(), target, calls).vector_cycles *
                        std::pow(typical_trips, loop->depth);
    if (work > most) hottest = loop.get();
    most = std::max(most, work);
  }
  return hottest;
}

CallCosts estimate_calls(Function& root, const GangTarget& target) {
  CallCosts calls;
  for (const Function* callee : defined_functions(root)) {
    if (callee == &root) break;
    const Divergence divergence = row_divergence(*callee, target);
    Cost whole = estimate_cost(divergence, nullptr, target, calls);
    if (const Loop* loop = hottest_loop(divergence, target, calls)) {
      const Cost hot = estimate_cost(divergence, loop, target, calls);
      whole.scalar_cycles += typical_trips * hot.scalar_cycles;
      whole.vector_cycles += typical_trips * hot.vector_cycles;
    }
    // A deep tree of calls would overflow, and only the ratio matters by then.
    const double excess = std::max(whole.scalar_cycles / longest_call_cycles, 1.0);
    whole.scalar_cycles /= excess;
    whole.vector_cycles /= excess;
    calls[callee] = whole;
  }
  return calls;
}

size_t count_scattered(const Divergence& divergence) {
  size_t count = 0;
  for (const Block* block : divergence.schedule.blocks())
    for (const Value* value : *block)
      if (value->is(Op::Load) || value->is(Op::Store))
        count += divergence.shape(value->operand(0)).is_strided() ? 0 : 1;
  return count;
}

// Only such code may be wider than a mask's bits fit in an integer.
bool needs_no_masks(const Divergence& divergence) {
  for (const Block* block : divergence.schedule.blocks()) {
    if (divergence.splits(block)) return false;
    for (const Value* value : *block) {
      if (value->is(Pure) || value->is(Op::Phi) || value->is(Terminator)) continue;
      if (!value->is(Op::Load) && !value->is(Op::Store)) return false;
      if (value->is(Op::Store) && divergence.shape(value->operand(0)).is_flat()) return false;
    }
  }
  return true;
}

// For code that is to be vector code.
unsigned ideal_width(const Divergence& divergence, const Loop* loop, const Cost& hot,
                     const Cost& whole, const GangTarget& target) {
  const unsigned native = target.native_width();
  // Code that mostly reads many streams waits for memory, whose prefetchers keep up best when each
  // stream moves on by one line at a time.
  if (loop == nullptr && hot.streams >= many_streams && 3 * hot.stream_bits >= hot.work_bits) {
    const auto per_line = static_cast<unsigned>(cache_line_bits * hot.streams / hot.stream_bits);
    return std::bit_floor(std::max(per_line, 1U));
  }

  auto registers = [&](double bits, unsigned width) { return bits * width / target.register_bits; };
  // A long chain leaves the core idle, with time for some spills.
  const double chain = hot.chain + hot.math_bits / hot.typical_bits;
  auto fits = [&](unsigned width) {
    const bool has_time =
        loop != nullptr &&
        2 * registers(hot.work_bits + hot.math_bits, width) / vector_issue_rate <= 3 * chain;
    return registers(hot.peak_bits, width) <= target.registers * (has_time ? spare_registers : 1) &&
           registers(whole.work_bits, width) <= code_budget;
  };
  auto is_wanted = [&](unsigned width) {
    if (registers(hot.narrowest_bits, width) <= 1) return true;
    if (hot.shares_atomic) return width <= 4 * native;
    if (hot.serial) return width <= 2 * native;
    if (hot.math_bits != 0) {
      // Each function is a long chain, and long to compile.
      const bool is_short = registers(whole.work_bits + whole.math_bits, width) <= math_code_budget;
      const bool is_divergent = loop != nullptr && divergence.is_divergent(loop);
      return width <= (is_short && !is_divergent ? 4 : 2) * native;
    }
    // Two registers' worth make a cache line.
    if (registers(hot.narrowest_bits, width) <= 2) return true;
    // A few instructions would be outweighed by those of the work-item loops.
    if (loop == nullptr && hot.instructions <= shortest_gang) return width <= 4 * native;
    if (loop == nullptr && hot.instructions < reorder_window) return false;
    // A uniform loop's control is paid once for all lanes; a divergent one makes all wait for the
    // slowest.
    if (loop != nullptr && divergence.is_divergent(loop) && width > 4 * native) return false;
    if (loop != nullptr && !divergence.is_divergent(loop) &&
        registers(hot.narrowest_bits, width) <= 4)
      return true;
    // Loads have ports of their own.
    const double arithmetic_bits = hot.work_bits - hot.stream_bits;
    return registers(arithmetic_bits, width / 2) / vector_issue_rate < hot.chain;
  };

  // Start by filling a register with a typical value, or with 32 bits of each work-item.
  unsigned width = std::clamp(target.register_bits / hot.typical_bits, fits(2) ? 2U : 1U, native);
  while (width < max_gang_width && fits(2 * width) && is_wanted(2 * width)) width *= 2;
  return width;
}

// Whether twice the width would save a loop with little work, such as a random number generator's,
// more in waiting for its own results than the hottest loop would lose in spills.
bool another_loop_waits(const Divergence& divergence, const Loop& hottest, const Cost& hot,
                        unsigned width, const GangTarget& target) {
  return std::ranges::any_of(divergence.schedule.loops.all(), [&](const auto& loop) {
    if (loop.get() == &hottest || !loop->children.empty() || loop->depth < hottest.depth)
      return false;
    const Cost cost = estimate_cost(divergence, loop.get(), target, {});
    const double waiting = static_cast<double>(cost.chain) / width;
    return !cost.is_irregular && cost.vector_cycles < waiting / 2 &&
           waiting / 2 > spill_cost * hot.vector_cycles;
  });
}

}  // namespace

GangWidth choose_gang_width(Function& function, const GangTarget& target, Gang largest,
                            bool alternative) {
  const unsigned most_columns = largest.columns;
  const Divergence divergence = row_divergence(function, target);
  const CallCosts calls = estimate_calls(function, target);
  const Loop* loop = hottest_loop(divergence, target, calls);
  const Cost whole = estimate_cost(divergence, nullptr, target, calls);
  const Cost hot = loop != nullptr ? estimate_cost(divergence, loop, target, calls) : whole;
  const unsigned native = target.native_width();
  if (hot.instructions == 0 && !whole.has_calls) return {native};

  // With calls, one form of each callee then serves full gangs and the rest of a row alike.
  unsigned width = whole.has_calls ? native : ideal_width(divergence, loop, hot, whole, target);
  if (width == 1) {
    // A work-item's own vectors fill the registers. Whether a second one hides more latency than
    // its spills cost depends on the core.
    const bool is_tunable =
        hot.work_bits / target.register_bits / vector_issue_rate < widest_doubt * hot.chain &&
        hot.instructions > reorder_window && whole.work_bits / target.register_bits <= code_budget;
    return {alternative && is_tunable ? 2U : 1U, is_tunable};
  }

  const double vector_to_scalar = (typical_trips * hot.vector_cycles + whole.vector_cycles) /
                                  (typical_trips * hot.scalar_cycles + whole.scalar_cycles);
  const bool is_tunable =
      hot.is_irregular && vector_to_scalar > 1 / widest_doubt && vector_to_scalar < widest_doubt;
  const bool is_all_scattered = loop != nullptr && hot.is_irregular && hot.streams == 0;
  const double handicap = is_all_scattered ? scattered_loop_handicap : scalar_handicap;
  if ((vector_to_scalar > handicap) != (alternative && is_tunable)) return {1, is_tunable};

  // Each lane that walks its own row wants a cache line of its own, often in the same set as the
  // others'. But where all rows of a gang read the same, they share the loads and the transposes.
  if (loop != nullptr && !hot.row_walks.empty()) {
    const unsigned columns = std::min(width, native);
    const Divergence across = row_divergence(function, target, 0, 1);
    const bool is_shared = std::ranges::all_of(hot.row_walks, [&](const Value* access) {
      return access->is(Op::Load) && across.shape(access->operand(0)).is_uniform();
    });
    return {columns * (is_shared ? std::min(largest.rows, sharing_rows) : 1), is_tunable, columns};
  }

  if (loop != nullptr && !whole.has_calls && 2 * width <= std::min(most_columns, max_gang_width) &&
      2 * width * hot.peak_bits <= 2 * target.registers * target.register_bits &&
      2 * width * whole.work_bits <= code_budget * target.register_bits &&
      another_loop_waits(divergence, *loop, hot, width, target))
    width *= 2;
  // Sixty-four lanes are only four of the widest registers, too few to hide a loop's latency.
  if (width == max_gang_width && loop != nullptr && 2 * width <= 8 * native &&
      2 * width * hot.peak_bits <= target.registers * target.register_bits &&
      hot.work_bits * width / target.register_bits / vector_issue_rate < hot.chain &&
      most_columns >= 2 * width && needs_no_masks(row_divergence(function, target, 2 * width)))
    width *= 2;
  // An index such as `id % 16` is consecutive only in rows that are short enough.
  const size_t scattered = count_scattered(divergence);
  while (std::min(width, most_columns) > native &&
         count_scattered(row_divergence(function, target, std::min(width, most_columns))) >
             scattered)
    width /= 2;
  return {.lanes = width,
          .is_tunable = is_tunable,
          .gains_little = is_tunable && vector_to_scalar > small_gain};
}

}  // namespace indium::nir
