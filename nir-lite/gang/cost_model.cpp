#include "nir-lite/gang/cost_model.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>

namespace indium::nir {
namespace {

constexpr double scalar_issue_rate = 3;
constexpr double unpredictable_branch_cycles = 3;
constexpr double gather_cycles = 1.5;  // For each lane, as is the next.
constexpr double scatter_cycles = 2;
constexpr double divergent_loop_waste = 1.5;
constexpr unsigned load_latency = 5;
constexpr unsigned gather_latency = 20;
constexpr unsigned piece_bytes = 16;  // Too long for a gather.
constexpr unsigned mask_bits = 32;
constexpr size_t max_traced_phis = 8;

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

// How many simple instructions it is worth.
double weight(const Value* value) {
  if (value->is(Slow)) return value->is(Op::Math) ? 40 : 10;
  return value->is(Op::Phi) || value->is(Op::Jump) ? 0 : 1;
}

class Estimator {
 public:
  Estimator(const Divergence& divergence, const Loop* loop, const GangTarget& target,
            const CallCosts& calls)
      : divergence_(divergence), loop_(loop), target_(target), calls_(calls) {
    for (const Block* block : loop != nullptr ? loop->blocks : divergence.schedule.blocks()) {
      for (const Value* value : *block) {
        code_.push_back(value);
        positions_[value] = code_.size();
      }
    }
  }

  Cost run() {
    std::array<unsigned, 16> size_counts{};
    for (const Value* value : code_) {
      if (!feeds_only_addresses(value)) count_cycles(value);
      const unsigned bits = register_bits(value->is(Op::Store) ? value->operand(1) : value);
      if (bits == 0 || value->is(Op::Phi) || feeds_only_addresses(value)) continue;
      ++cost_.instructions;
      ++size_counts[std::bit_width(bits - 1)];
      cost_.work_bits += bits;
      if (value->is(Op::Math)) cost_.math_bits += weight(value) * bits;
      if (value->is(Op::Load) && !is_scattered(value)) {
        ++cost_.streams;
        cost_.stream_bits += bits;
      }
      cost_.narrowest_bits = std::min(cost_.narrowest_bits, bits);
    }
    cost_.typical_bits = 1U << (std::ranges::max_element(size_counts) - size_counts.begin());
    cost_.chain = longest_chain();
    cost_.peak_bits = peak_bits();
    if (loop_ != nullptr) count_loop();
    return cost_;
  }

 private:
  // Of a work-item's share.
  unsigned register_bits(const Value* value) const {
    const Shape shape = divergence_.shape(value);
    if (value->type.is_void() || shape.is_exact() ||
        (shape.is_strided() && !is_tested_quotient(value)))
      return 0;
    return (value->type.is_bool() ? mask_bits : value->type.bits) * value->type.lanes;
  }

  // A guess at its stride serves only in an address.
  static bool is_tested_quotient(const Value* value) {
    return value->is(Divides) &&
           std::ranges::all_of(value->uses(), [](Use use) { return use.user->type.is_bool(); });
  }

  // Addressing modes absorb the widening and scaling of an index.
  static bool feeds_only_addresses(const Value* value, unsigned depth = 2) {
    if (value->is(Op::PtrAdd) || depth == 0) return value->is(Op::PtrAdd);
    if (value->type != i64 || (!value->is(Op::Mul) && !value->is(Op::SExt) && !value->is(Op::ZExt)))
      return false;
    return std::ranges::all_of(value->uses(),
                               [&](Use use) { return feeds_only_addresses(use.user, depth - 1); });
  }

  bool is_scattered(const Value* value) const {
    if (!value->is(Op::Load) && !value->is(Op::Store)) return false;
    const Shape address = divergence_.shape(value->operand(0));
    const int64_t size = accessed_type(value).size();
    return !address.is_strided() || std::abs(address.stride) > (value->is(Op::Load) ? 4 : 1) * size;
  }

  // No processor has these for vectors.
  bool is_lane_by_lane(const Value* value) const {
    if (value->is(Op::AtomicUpdate) || value->is(Op::AtomicCompareSwap))
      return !divergence_.shape(value->operand(0)).is_uniform();
    return value->is(Divides) && value->type.bits == 64 && register_bits(value) != 0;
  }

  bool leaves_loop(const Value* branch) const {
    const Loops& loops = divergence_.schedule.loops;
    return std::ranges::any_of(branch->blocks(), [&](const Block* to) {
      return !loops.contains(loops.loop_of(branch->block()), to);
    });
  }

  void count_call(const Cost& callee) {
    cost_.scalar_cycles += callee.scalar_cycles;
    cost_.vector_cycles += callee.vector_cycles;
    cost_.is_irregular = cost_.has_calls = true;
  }

  void count_cycles(const Value* value) {
    if (value->is(Op::Call)) count_call(calls_.at(value->callee));
    const bool splits =
        value->is(Op::Branch) && divergence_.splits(value->block()) && !leaves_loop(value);
    // One work-item's OpenCL vectors take vector instructions too.
    const double registers = std::ceil(8.0 * value->type.size() / target_.register_bits);
    const double own_cycles =
        value->type.is_vector() ? registers / vector_issue_rate : 1 / scalar_issue_rate;
    cost_.scalar_cycles += splits ? unpredictable_branch_cycles : weight(value) * own_cycles;
    if (is_scattered(value)) {
      const bool by_lane = value->is(Op::Store) || value->type.bits < 32 || !target_.has_gather;
      cost_.vector_cycles += value->is(Op::Load) ? gather_cycles : scatter_cycles;
      if (by_lane && !divergence_.is_converged(value->block()))
        cost_.vector_cycles += unpredictable_branch_cycles;
      cost_.serial |= by_lane;
      if (accessed_type(value).size() >= piece_bytes) cost_.row_walks.push_back(value);
      cost_.is_irregular = true;
    }
    if (is_lane_by_lane(value)) {
      cost_.vector_cycles += weight(value) * own_cycles + scatter_cycles;
      cost_.serial = cost_.is_irregular = true;
    }
    cost_.shares_atomic |=
        value->is(Op::AtomicUpdate) && divergence_.shape(value->operand(0)).is_uniform();
    cost_.serial |= value->is(Writes) && !value->is(Op::Store) && !value->is(Op::Prefetch);
    if (!value->is(Op::Extract))
      cost_.vector_cycles +=
          weight(value) * register_bits(value) / target_.register_bits / vector_issue_rate;
  }

  void count_loop() {
    // Scalar code cannot go round faster than a value that each iteration needs from the last.
    std::vector<Value*> phis = loop_->header->phis();
    phis.resize(std::min(phis.size(), max_traced_phis));
    for (const Value* phi : phis) {
      ValueTable<std::optional<unsigned>> delays;
      delays[phi] = 0;
      for (const Value* value : code_) {
        if (value->is(Op::Phi) && value->block() == loop_->header) continue;
        const unsigned own = value->is(Op::Load) ? load_latency : latency(value);
        for (const Value* operand : value->operands())
          if (delays[operand]) delays[value] = std::max(delays[value], {*delays[operand] + own});
      }
      cost_.scalar_cycles =
          std::max<double>(cost_.scalar_cycles, delays[phi->incoming(loop_->latch)].value_or(0));
    }
    if (!divergence_.is_divergent(loop_)) return;
    cost_.is_irregular = true;
    cost_.vector_cycles *= divergent_loop_waste;
    cost_.peak_bits += mask_bits;
    for (const Block* exit : loop_->exits)
      for (const Value* phi : exit->phis()) cost_.peak_bits += register_bits(phi);
  }

  unsigned longest_chain() const {
    ValueTable<unsigned> ready;
    unsigned chain = 0;
    for (const Value* value : code_) {
      if (register_bits(value) == 0 || value->is(Op::Phi)) continue;
      for (const Value* operand : value->operands())
        ready[value] = std::max(ready[value], ready[operand]);
      ready[value] += is_scattered(value) ? gather_latency : latency(value);
      chain = std::max(chain, ready[value]);
    }
    return chain;
  }

  // Takes the code as a straight line. Values from before it can stay in memory.
  unsigned peak_bits() const {
    std::vector<int64_t> changes(code_.size() + 2);
    for (const Value* value : code_) {
      if (feeds_only_addresses(value)) continue;
      size_t last_use = positions_[value];
      for (const Use& use : value->uses()) {
        const size_t at = positions_[use.user];
        const bool goes_round = at != 0 && at <= positions_[value];
        last_use = std::max(last_use, goes_round ? code_.size() + 1 : at);
      }
      changes[positions_[value]] += register_bits(value);
      changes[last_use] -= register_bits(value);
    }
    int64_t live = 0;
    int64_t peak = 0;
    for (int64_t change : changes) peak = std::max(peak, live += change);
    return peak;
  }

  const Divergence& divergence_;
  const Loop* loop_;
  const GangTarget& target_;
  const CallCosts& calls_;
  std::vector<const Value*> code_;
  ValueTable<size_t> positions_;  // From 1.
  Cost cost_;
};

}  // namespace

Cost estimate_cost(const Divergence& divergence, const Loop* loop, const GangTarget& target,
                   const CallCosts& calls) {
  return Estimator(divergence, loop, target, calls).run();
}

}  // namespace indium::nir
