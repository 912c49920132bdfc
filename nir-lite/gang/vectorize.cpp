// The gang walks the schedule once, and visits the blocks at which some lane may be waiting. A
// uniform branch stays a branch. A branch that splits the lanes leads to the earliest block that is
// awaited, and the others are deferred: partial control-flow linearisation (Moll and Hack, 2018).
// The lanes that wait at a block, and the values that they bring to its phis, are variables, which
// become SSA values at the end.
#include "nir-lite/gang/vectorize.hpp"

#include <algorithm>
#include <set>

#include "nir-lite/gang/collectives.hpp"
#include "nir-lite/gang/memory.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

// Code that is at most this long, and pure, is run even when no lane wants it.
constexpr unsigned max_unguarded_cost = 12;

// A place in the walk: a block, or the turn after a divergent loop's latch, where the gang decides
// whether to go round again.
using Stop = unsigned;
using Stops = std::set<Stop>;

unsigned cost_without_lanes(const Value* value) {
  if (value->is(Op::Phi) || value->is(Terminator)) return 0;
  if (!value->is(Pure) || value->is(Op::Math)) return max_unguarded_cost + 1;
  return value->is(Slow) ? 8 : 1;
}

bool is_unlikely(const Block& block) {
  if (block.predecessors().size() != 1) return false;
  const Value* branch = block.predecessors()[0]->terminator();
  return branch->is(Op::Branch) && branch->operand(0)->is(Op::Likely) &&
         branch->blocks()[1] == &block;
}

class Vectorizer {
 public:
  Vectorizer(const Function& scalar, const VectorizeOptions& options, Function& result)
      : scalar_(scalar),
        options_(options),
        divergence_(divergence_for(scalar, options)),
        schedule_(divergence_.schedule),
        result_(result),
        b(result.add_block()),
        lanes_(b, divergence_, options.gang),
        memory_(lanes_, options.target),
        variables_(result),
        mask_type_(boolean.with_lanes(options.gang.width())),
        stops_(2 * schedule_.blocks().size()) {}

  // Returns whether it speculated.
  bool run() {
    bind_params();
    declare_variables();
    find_costs();
    go_to({stop_of(scalar_.entry())}, {});
    for (Block* block : schedule_.blocks()) {
      emit_block(block);
      const Loop* loop = schedule_.loop_closed_by(block);
      if (loop != nullptr && divergence_.is_divergent(loop)) emit_turn(*loop);
    }
    variables_.finish();
    return bail_out_ != nullptr;
  }

 private:
  struct StopState {
    Block* code = nullptr;
    Stops deferred;  // Later stops at which lanes may be waiting.
  };
  struct Active {
    Value* mask = nullptr;
    bool some = false;  // At least one lane is known to be on.
  };
  struct BlockState {
    SsaBuilder::Variable waiting = 0;
    Active active;
    Active edges[2];         // By successor.
    Block* meets = nullptr;  // An earlier block that has exactly the same lanes.
    unsigned cost = 0;       // Of all that only this block's lanes can reach.
  };

  Stop stop_of(const Block* block) const { return 2 * schedule_.position(block); }
  Stop turn_of(const Loop* loop) const { return stop_of(loop->latch) + 1; }
  const Loop* loop_of(const Block* block) const { return schedule_.loops.loop_of(block); }
  Value* no_lanes() { return b.constant(mask_type_, 0); }
  Value* any(Value* mask) { return b.emit(Op::Any, boolean, {mask}); }

  Block* code_of(Stop stop) {
    Block*& code = stops_[stop].code;
    if (code == nullptr) code = result_.add_block();
    return code;
  }

  void bind_params() {
    for (const Value* param : scalar_.params()) {
      const Shape shape = lanes_.shape(param);
      std::vector<Value*> parts(lanes_.part_count(shape));
      for (Value*& part : parts) part = result_.add_param(lanes_.part_type(param->type, shape));
      lanes_.define(param, std::move(parts));
    }
    entry_mask_ = options_.masked ? result_.add_param(mask_type_) : b.constant(mask_type_, 1);
  }

  void declare_variables() {
    for (const Block* block : schedule_.blocks()) {
      blocks_[block].waiting = variables_.add_variable(mask_type_, no_lanes());
      for (const Value* phi : block->phis()) {
        const Shape shape = lanes_.shape(phi);
        for (unsigned part = 0; part < lanes_.part_count(shape); ++part)
          brought_[phi].push_back(variables_.add_variable(lanes_.part_type(phi->type, shape)));
      }
    }
  }

  void find_costs() {
    for (auto at = schedule_.blocks().rbegin(); at != schedule_.blocks().rend(); ++at) {
      Block* block = *at;
      BlockState& state = blocks_[block];
      for (const Value* value : *block) state.cost += cost_without_lanes(value);
      if (const Block* parent = schedule_.dominance.parent(block)) {
        const Loop* loop = loop_of(block);
        if (loop != nullptr && loop->header == block)
          blocks_[parent].cost += max_unguarded_cost + 1;
        else if (loop == loop_of(parent))
          blocks_[parent].cost += state.cost;
      }
      // Going backwards leaves the earliest such block.
      for (Block* point = schedule_.meeting_point(block); point != nullptr;
           point = schedule_.meeting_point(point)) {
        if (!schedule_.loops.contains(loop_of(block), point)) break;
        if (loop_of(point) != loop_of(block)) continue;
        if (schedule_.dominance.dominates(block, point)) blocks_[point].meets = block;
        break;
      }
    }
  }

  // Ends the current code with a jump to the earliest of `targets` and `deferred`.
  void go_to(const Stops& targets, Stops deferred) {
    deferred.insert(targets.begin(), targets.end());
    const Stop next = *deferred.begin();
    stops_[next].deferred.insert(std::next(deferred.begin()), deferred.end());
    b.jump(code_of(next));
  }

  // Lanes that leave a divergent loop wait until its last turn.
  Stop stop_towards(const Block* target, const Loop* from) const {
    for (const Loop* loop = from; !schedule_.loops.contains(loop, target); loop = loop->parent)
      if (divergence_.is_divergent(loop)) return turn_of(loop);
    return stop_of(target);
  }

  Value* take(SsaBuilder::Variable variable, Value* empty) {
    Value* value = variables_.read(variable, b.block());
    variables_.write(variable, b.block(), empty);
    return value;
  }

  // Prefers a mask that is already at hand to the variable, so that full masks are seen to be full.
  Active active_lanes(const Block* block, Value* waiting) {
    const Loop* loop = loop_of(block);
    if (loop != nullptr && loop->header == block)
      return {divergence_.is_divergent(loop) ? waiting : blocks_[loop->preheader].active.mask,
              true};

    const Stops& deferred = stops_[stop_of(block)].deferred;
    if (deferred.empty() && loop == nullptr) return {entry_mask_, true};
    if (loop != nullptr && (deferred.empty() || *deferred.begin() > turn_of(loop)))
      return blocks_[loop->header].active;
    if (const Block* earlier = blocks_[block].meets) return blocks_[earlier].active;

    const Block* from = block->predecessors()[0];
    if (block->predecessors().size() == 1 && loop_of(from) == loop)
      return blocks_[from].edges[from->successors()[0] == block ? 0 : 1];
    return {waiting, false};
  }

  void emit_block(const Block* block) {
    b.move_to_end(code_of(stop_of(block)));
    BlockState& state = blocks_[block];
    state.active = active_lanes(block, take(state.waiting, no_lanes()));
    for (const Value* phi : block->phis()) {
      const Type type = lanes_.part_type(phi->type, lanes_.shape(phi));
      std::vector<Value*> parts;
      for (const auto variable : brought_[phi]) parts.push_back(take(variable, b.undef(type)));
      lanes_.define(phi, std::move(parts));
    }
    if (!state.active.some && state.cost > max_unguarded_cost) {
      Block* body = result_.add_block();
      Block* skip = result_.add_block();
      if (is_unlikely(*block))
        b.branch(b.unary(Op::Likely, b.invert(any(state.active.mask))), skip, body);
      else
        b.branch(any(state.active.mask), body, skip);
      b.move_to_end(skip);
      go_to({}, stops_[stop_of(block)].deferred);
      b.move_to_end(body);
      state.active.some = true;
    }

    for (const Value* value = block->first_non_phi(); value != nullptr; value = value->next()) {
      b.line = value->line;
      if (value->is(Terminator))
        emit_terminator(block);
      else if (value->is(Pure))
        lanes_.emit_pure(value, is_all_true(state.active.mask));
      else if (value->is(Op::Call))
        emit_call(value, state.active.mask);
      else if (value->is(Convergent))
        emit_collective(lanes_, value, state.active.mask);
      else
        memory_.emit(value, state.active.mask);
    }
  }

  void emit_call(const Value* call, Value* mask) {
    const GangCallee& callee =
        options_.find_callee(*call->callee, argument_shapes(*call, divergence_));
    std::vector<Value*> arguments;
    for (size_t index = 0; index < callee.params.size(); ++index) {
      const Value* operand = call->operand(index);
      const Shape shape = callee.params[index];
      for (unsigned row = 0; row < lanes_.part_count(shape); ++row)
        arguments.push_back(shape.is_exact() ? lanes_.at(operand, row) : lanes_.wide(operand));
    }
    arguments.push_back(mask);
    lanes_.define(call, {b.call(callee.function, arguments)});
  }

  Value* result_of(const Value* exit) {
    if (!options_.is_callee) return b.constant(boolean, 1);
    return exit->operands().empty() ? nullptr : lanes_.wide(exit->operand(0));
  }

  void emit_terminator(const Block* block) {
    const Value* terminator = block->terminator();
    const Stops& deferred = stops_[stop_of(block)].deferred;
    if (terminator->is(Op::Return)) {
      // Lanes can still be waiting only where they will never get out of a loop.
      if (deferred.empty()) return b.ret(result_of(terminator));
      return go_to({}, deferred);
    }
    if (const Loop* loop = schedule_.loop_closed_by(block)) return emit_latch(*loop);
    if (terminator->is(Op::Jump)) return go_to({send(block, 0, blocks_[block].active)}, deferred);
    if (divergence_.splits(block)) return emit_split(block);

    const Value* condition = terminator->operand(0);
    Value* taken =
        divergence_.speculates(block) ? speculate_on(condition) : lanes_.at(condition, 0);
    Block* sides[] = {result_.add_block(), result_.add_block()};
    b.branch(taken, sides[0], sides[1]);
    for (unsigned side : {0, 1}) {
      b.move_to_end(sides[side]);
      go_to({send(block, side, blocks_[block].active)}, deferred);
    }
  }

  void emit_split(const Block* block) {
    Value* mask = blocks_[block].active.mask;
    Value* condition = lanes_.wide(block->terminator()->operand(0));
    const Stop taken = send(block, 0, {b.binary(Op::And, mask, condition)});
    const Stop other = send(block, 1, {b.binary(Op::And, mask, b.invert(condition))});
    go_to({taken, other}, stops_[stop_of(block)].deferred);
  }

  // Gives up unless all lanes agree on the condition, which it returns.
  Value* speculate_on(const Value* condition) {
    Value* taken = nullptr;
    Value* agree = nullptr;
    if (lanes_.shape(condition).is_flat()) {
      taken = lanes_.at(condition, 0);
      agree = lanes_.is_same_in_all(condition);
    } else {
      taken = b.emit(Op::All, boolean, {lanes_.wide(condition)});
      agree = b.binary(Op::Or, taken, b.invert(any(lanes_.wide(condition))));
    }
    if (bail_out_ == nullptr) {
      bail_out_ = result_.add_block();
      Builder(bail_out_).ret(b.constant(boolean, 0));
    }
    Block* agreed = result_.add_block();
    b.branch(b.unary(Op::Likely, agree), agreed, bail_out_);
    b.move_to_end(agreed);
    return taken;
  }

  // Adds lanes to those that wait at a successor. Returns the stop that they need next.
  Stop send(const Block* from, unsigned side, Active lanes) {
    const Block* to = from->successors()[side];
    blocks_[from].edges[side] = lanes;
    const SsaBuilder::Variable waiting = blocks_[to].waiting;
    variables_.write(waiting, b.block(),
                     b.binary(Op::Or, variables_.read(waiting, b.block()), lanes.mask));

    const bool only_arrivals = loop_of(to) != nullptr && loop_of(to)->header == to;
    // Lanes that stay in a loop will overwrite what they leave at its exit. Writing for them too
    // spares it the mask of those that leave.
    Value* writers =
        schedule_.loops.contains(loop_of(from), to) ? lanes.mask : blocks_[from].active.mask;
    for (const Value* phi : to->phis()) {
      const Value* value = phi->incoming(from);
      if (value->is(Op::Undef)) continue;
      const bool is_exact = lanes_.shape(phi).is_exact();
      for (unsigned part = 0; part < brought_[phi].size(); ++part) {
        Value* brought = is_exact ? lanes_.at(value, part) : lanes_.wide(value);
        // An exact phi gets all its lanes by one edge, which need not be this one.
        if (!only_arrivals && !(is_exact && lanes.some)) {
          Value* chosen = is_exact ? any(lanes.mask) : lanes_.spread(writers, phi->type.lanes);
          brought = b.select(chosen, brought, variables_.read(brought_[phi][part], b.block()));
        }
        variables_.write(brought_[phi][part], b.block(), brought);
      }
    }
    return stop_towards(to, loop_of(from));
  }

  void emit_latch(const Loop& loop) {
    send(loop.latch, 0, blocks_[loop.latch].active);
    if (divergence_.is_divergent(&loop))
      go_to({turn_of(&loop)}, stops_[stop_of(loop.latch)].deferred);
    else
      b.jump(code_of(stop_of(loop.header)));
  }

  void emit_turn(const Loop& loop) {
    b.move_to_end(code_of(turn_of(&loop)));
    const SsaBuilder::Variable waiting = blocks_[loop.header].waiting;
    Block* done = result_.add_block();
    b.branch(any(variables_.read(waiting, b.block())), code_of(stop_of(loop.header)), done);

    // Saying what is known here keeps the loop's variables from living on around an outer loop.
    b.move_to_end(done);
    variables_.write(waiting, done, no_lanes());
    Stops exits;
    for (const Block* exit : loop.exits) exits.insert(stop_towards(exit, loop.parent));
    go_to(exits, stops_[turn_of(&loop)].deferred);
  }

  const Function& scalar_;
  const VectorizeOptions& options_;
  const Divergence divergence_;
  const Schedule& schedule_;
  Function& result_;
  Builder b;
  Lanes lanes_;
  GangMemory memory_;
  SsaBuilder variables_;
  const Type mask_type_;
  std::vector<StopState> stops_;
  BlockTable<BlockState> blocks_;
  ValueTable<std::vector<SsaBuilder::Variable>> brought_;  // For each part of a phi.
  Value* entry_mask_ = nullptr;
  Block* bail_out_ = nullptr;
};

}  // namespace

Divergence divergence_for(const Function& scalar, const VectorizeOptions& options) {
  return {scalar,
          {.gang = options.gang,
           .params = options.params,
           .aligned_ids = options.aligned_ids,
           .small_objects = options.target.small_objects,
           .may_speculate = options.may_speculate,
           .speculate_on_entry_branch = options.speculate_on_entry_branch}};
}

std::vector<Shape> argument_shapes(const Value& call, const Divergence& divergence) {
  std::vector<Shape> shapes = divergence.operand_shapes(&call);
  for (Shape& shape : shapes)
    if (!shape.is_exact()) shape = Shape::varying();
  return shapes;
}

Vectorized vectorize(const Function& scalar, const VectorizeOptions& options) {
  const unsigned lanes = scalar.result.lanes * options.gang.width();
  const Type returned = scalar.result.is_void() ? void_type : scalar.result.with_lanes(lanes);
  Function* result = scalar.module().add_function(
      scalar.name + (options.masked ? ".masked" : ".gang"), options.is_callee ? returned : boolean);
  const bool speculates = Vectorizer(scalar, options, *result).run();
  return {result, speculates};
}

}  // namespace indium::nir
