#include "nir-lite/gang/width.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "nir-lite/gang/work_item.hpp"

namespace indium::nir {
namespace {

// Vector instructions that a core starts in a cycle.
constexpr double issue_rate = 2;
// A core overlaps this many instructions of successive gangs without our help.
constexpr unsigned reorder_window = 48;
// Machine instructions beyond which a wider gang costs more to compile and fetch than it gains.
constexpr double code_budget = 4000;

unsigned latency(const Value* value) {
  switch (value->op) {
    case Op::FAdd:
    case Op::FSub:
    case Op::FMul:
    case Op::Fma:
    case Op::Mad:
    case Op::Mul:
    case Op::FToS:
    case Op::SToF: return 4;
    case Op::FDiv:
    case Op::Sqrt: return 8;
    case Op::Phi:
    case Op::Load: return 0;
    default: return 1;
  }
}

// What one work-item's share of some code asks of the vector unit.
struct Demand {
  unsigned instructions = 0;
  double work_bits = 0;    // Summed over the instructions.
  unsigned chain = 0;      // The longest latency, in cycles.
  unsigned peak_bits = 0;  // Live at once.
  unsigned narrowest_bits = 1024;
  bool serial = false;  // Something runs lane by lane or in a library, whatever the width.
};

class Estimator {
 public:
  Estimator(const Function& function, const GangTarget& target)
      : divergence_(
            function,
            {.gang = {target.native_width()}, .params = row_shapes(), .small_objects = true}) {}

  const Divergence& divergence() const { return divergence_; }

  Demand demand(std::span<Block* const> blocks) const {
    std::vector<const Value*> code;
    for (const Block* block : blocks)
      for (const Value* value : *block) code.push_back(value);

    Demand demand{.peak_bits = peak_bits(code)};
    ValueTable<unsigned> ready;
    for (const Value* value : code) {
      const unsigned bits = register_bits(value->is(Op::Store) ? value->operand(1) : value);
      if (bits == 0 || value->is(Op::Phi)) continue;
      for (const Value* operand : value->operands())
        ready[value] = std::max(ready[value], ready[operand]);
      demand.chain = std::max(demand.chain, ready[value] += latency(value));
      demand.work_bits += bits;
      demand.narrowest_bits = std::min(demand.narrowest_bits, bits);
      demand.serial |= is_serial(value);
      ++demand.instructions;
    }
    return demand;
  }

  // The innermost loop that probably runs most, or null.
  const Loop* hottest_loop() const {
    const Loop* hottest = nullptr;
    double most = 0;
    for (const auto& loop : divergence_.schedule.loops.all()) {
      if (!loop->children.empty()) continue;
      const double work = demand(loop->blocks).work_bits * std::pow(8.0, loop->depth);
      if (work > most) hottest = loop.get();
      most = std::max(most, work);
    }
    return hottest;
  }

 private:
  static std::vector<Shape> row_shapes() {
    std::vector<Shape> shapes(item_param_count, Shape::uniform());
    for (ItemParam moving : {ItemParam::LocalX, ItemParam::LinearId, ItemParam::Lane})
      shapes[static_cast<unsigned>(moving)] = Shape::strided(1);
    return shapes;
  }

  // Of a work-item's share; a mask takes as much as a 32-bit value.
  unsigned register_bits(const Value* value) const {
    if (value->type.is_void() || divergence_.shape(value).is_strided()) return 0;
    return (value->type.is_bool() ? 32U : value->type.bits) * value->type.lanes;
  }

  bool is_serial(const Value* value) const {
    if (value->is(Op::Load) || value->is(Op::Store))
      return !divergence_.shape(value->operand(0)).is_strided();
    return value->is(Op::Math) || value->is(Writes);
  }

  // Takes the code as a straight line. Values from before it can stay in memory.
  unsigned peak_bits(std::span<const Value* const> code) const {
    ValueTable<size_t> positions;
    for (size_t index = 0; index < code.size(); ++index) positions[code[index]] = index + 1;
    std::vector<int64_t> changes(code.size() + 2);
    for (const Value* value : code) {
      size_t last_use = positions[value];
      for (const Use& use : value->uses()) {
        const size_t at = positions[use.user];
        const bool goes_round = at != 0 && at <= positions[value];
        last_use = std::max(last_use, goes_round ? code.size() + 1 : at);
      }
      changes[positions[value]] += register_bits(value);
      changes[last_use] -= register_bits(value);
    }
    int64_t live = 0;
    int64_t peak = 0;
    for (int64_t change : changes) peak = std::max(peak, live += change);
    return peak;
  }

  const Divergence divergence_;
};

}  // namespace

unsigned choose_gang_width(const Function& function, const GangTarget& target) {
  const Estimator estimator(function, target);
  const Loop* loop = estimator.hottest_loop();
  const Demand whole = estimator.demand(estimator.divergence().schedule.blocks());
  const Demand hot = loop != nullptr ? estimator.demand(loop->blocks) : whole;
  const unsigned native = target.native_width();
  if (hot.instructions == 0) return native;

  auto registers = [&](double bits, unsigned width) { return bits * width / target.register_bits; };
  auto fits = [&](unsigned width) {
    return registers(hot.peak_bits, width) <= target.registers &&
           registers(whole.work_bits, width) <= code_budget;
  };
  auto is_wanted = [&](unsigned width) {
    if (registers(hot.narrowest_bits, width) <= 1) return true;
    if (whole.serial && (loop == nullptr || hot.serial)) return width <= 2 * native;
    // Two registers' worth make a cache line.
    if (registers(hot.narrowest_bits, width) <= 2) return true;
    if (loop == nullptr && hot.instructions < reorder_window) return false;
    // More lanes wait for the slowest.
    if (loop != nullptr && estimator.divergence().is_divergent(loop) && width > 4 * native)
      return false;
    return registers(hot.work_bits, width / 2) / issue_rate < hot.chain;
  };

  // Start by filling a register with a typical value, or with 32 bits of each work-item.
  const auto typical_bits = static_cast<unsigned>(hot.work_bits / hot.instructions);
  unsigned width = std::clamp(target.register_bits / std::bit_floor(typical_bits), 2U, native);
  while (width < max_gang_width && fits(2 * width) && is_wanted(2 * width)) width *= 2;
  return width;
}

}  // namespace indium::nir
