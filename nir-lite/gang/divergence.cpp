#include "nir-lite/gang/divergence.hpp"

#include <algorithm>
#include <bit>

#include "nir-lite/gang/shape_rules.hpp"

namespace indium::nir {
namespace {

// The most instructions that a failed speculation may waste.
constexpr unsigned max_stake = 200;

std::array<unsigned, 3> zeros_of_ids(const DivergenceOptions& options) {
  std::array<unsigned, 3> zeros{};
  for (size_t axis = 0; axis < zeros.size() && options.aligned_ids; ++axis)
    if (options.params[axis].stride != 0) zeros[axis] = std::countr_zero(options.gang.columns);
  return zeros;
}

bool is_group_invariant(const Value& load) {
  return load.attributes.invariant || load.attributes.group_uniform ||
         load.operand(0)->type.space == Space::Constant;
}

}  // namespace

Divergence::Divergence(const Function& function, DivergenceOptions options)
    : schedule(function),
      options_(std::move(options)),
      alignment_(function, zeros_of_ids(options_)) {
  for (size_t index = 0; index < function.params().size(); ++index)
    shapes_[function.params()[index]] = options_.params[index];
  if (options_.may_speculate) find_early_blocks();

  // Shapes only ever get worse, so this ends.
  for (bool changed = true; changed;) {
    changed = false;
    for (Block* block : schedule.blocks()) {
      for (const Value* value : *block) {
        const Shape joined = join(shapes_[value], compute(value));
        changed |= joined != shapes_[value];
        shapes_[value] = joined;
      }
      changed |= visit_branch(block);
    }
  }
}

Shape Divergence::shape(const Value* value) const {
  return value->block() != nullptr || value->is(Op::Param) ? shapes_[value] : Shape::uniform();
}

std::vector<Shape> Divergence::operand_shapes(const Value* value) const {
  std::vector<Shape> shapes;
  shapes.reserve(value->operands().size());
  for (const Value* operand : value->operands()) shapes.push_back(shape(operand));
  return shapes;
}

void Divergence::find_early_blocks() {
  unsigned stake = 0;
  for (Block* block : schedule.blocks()) {
    bool early = schedule.loops.loop_of(block) == nullptr;
    for (const Block* predecessor : block->predecessors()) early &= facts_[predecessor].early;
    for (const Value* value : *block)
      early = early && ++stake <= max_stake && (value->is(Terminator) || !value->has_effect());
    facts_[block].early = early;
  }
}

Shape Divergence::compute(const Value* value) const {
  if (value->is(Op::Phi)) return phi_shape(value);
  if (value->is(Pure)) {
    const std::vector<Shape> operands = operand_shapes(value);
    if (const auto aligned = aligned_shape(*value, operands, options_.gang, alignment_))
      return *aligned;
    return pure_shape(*value, operands, options_.gang, options_.small_objects);
  }
  if (value->type.is_void()) return Shape::uniform();
  if (value->is(Convergent)) return collective_shape(value);
  if (value->is(Op::Load) && !value->attributes.is_volatile &&
      (!options_.gangs_run_apart || is_group_invariant(*value))) {
    const Shape address = shape(value->operand(0));
    if (address.is_exact() && address.is_flat()) return address;
  }
  return Shape::varying();
}

// Lanes that bring an undefined value may as well take that of the others, if those arrive at once.
bool Divergence::has_one_source(const Value* phi) const {
  const auto is_defined = [](const Value* operand) { return !operand->is(Op::Undef); };
  return !options_.whole_group && std::ranges::count_if(phi->operands(), is_defined) == 1 &&
         std::ranges::all_of(phi->blocks(), [&](const Block* from) {
           return schedule.loops.loop_of(from) == schedule.loops.loop_of(phi->block());
         });
}

Shape Divergence::phi_shape(const Value* phi) const {
  if (facts_[phi->block()].merges && !has_one_source(phi)) return Shape::varying();
  if (phi->operands().size() == 1) return shape(phi->operand(0));
  Shape joined;
  for (const Value* operand : phi->operands())
    if (!operand->is(Op::Undef)) joined = join(joined, shape(operand));
  if (joined.kind == Shape::Kind::Unknown) return Shape::uniform();
  // An inexact value is evaluated again where it is used, which cannot be done through a choice.
  return joined.is_exact() ? joined : Shape::varying();
}

Shape Divergence::collective_shape(const Value* value) const {
  const Attributes& how = value->attributes;
  const bool shared =
      value->is(Op::SubGroupBallot) || value->is(Op::VoteAll) ||
      (value->is(Op::SubGroupShuffle) && shape(value->operand(1)).is_uniform()) ||
      (value->is(Op::SubGroupReduce) && how.scan == Scan::Reduce && how.cluster == 0);
  return shared && !options_.whole_group ? Shape::uniform() : Shape::varying();
}

bool Divergence::visit_branch(Block* block) {
  BlockFacts& facts = facts_[block];
  if (!block->terminator()->is(Op::Branch) || facts.splits || facts.speculates) return false;
  const Shape condition = shape(block->terminator()->operand(0));
  if (condition.is_uniform()) return false;

  const bool usually_agree =
      condition.is_flat() || (options_.speculate_on_entry_branch && schedule.position(block) == 0);
  if (facts.early && !facts.partial && usually_agree) {
    facts.speculates = true;
    return false;
  }
  facts.splits = true;
  follow_split(block);
  return true;
}

// Walks on from a branch until its lanes are together again. Each pending block has a label that
// names the last place where paths parted or merged; where two labels meet, so do two sets of
// lanes.
void Divergence::follow_split(Block* origin) {
  std::map<unsigned, const Block*> pending;
  auto reach = [&](const Block* block, const Block* label) {
    auto [entry, added] = pending.try_emplace(schedule.position(block), label);
    if (added || entry->second == label) return;
    entry->second = block;
    facts_[block].merges = true;
  };

  for (const Block* successor : origin->successors()) reach(successor, successor);
  while (pending.size() > 1) {
    const auto [position, label] = *pending.begin();
    // A run of early exits would otherwise be walked to its end once for each of them.
    const auto [other, other_label] = *pending.rbegin();
    if (pending.size() == 2 && label != other_label &&
        !walked_.emplace(schedule.loops.loop_of(origin), position, other).second)
      return;
    pending.erase(pending.begin());
    const Block* block = schedule.blocks()[position];
    facts_[block].partial = true;

    const Loop* loop = schedule.loop_closed_by(block);
    if (loop == nullptr) {
      for (const Block* successor : block->successors()) reach(successor, label);
    } else if (schedule.loops.contains(loop, origin)) {
      // Some lanes go round again while others are outside.
      facts_[loop->header].divergent_loop = true;
      for (const Block* inside : loop->blocks) facts_[inside].partial = true;
      for (const Block* exit : loop->exits) {
        pending[schedule.position(exit)] = exit;
        facts_[exit].merges = true;
      }
    }
  }
}

}  // namespace indium::nir
