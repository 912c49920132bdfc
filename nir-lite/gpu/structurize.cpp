// A block with one predecessor goes into that branch's arm. Any other edge only sets a variable,
// `next`, and its target comes later, under a test unless nothing else can be meant:
//
//   a: branch b, x        a; if (...) { b; if (...) next = x; else next = y; } else next = x;
//   b: branch x, y   =>   if (next == x) { x; next = y; }
//   x: jump y             y;
//
// An edge out of a loop sets `next` and breaks. If it leaves an outer loop too, another break
// follows the inner one.
#include "nir-lite/gpu/structurize.hpp"

#include <set>

#include "nir-lite/analysis/loops.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

// Below this depth, blocks follow one another under tests. Some consumers fail at 80.
constexpr unsigned deepest_nesting = 24;

class Structurizer {
 public:
  Structurizer(Function& function, Structure& result)
      : function_(function),
        result_(result),
        blocks_(reverse_postorder(function)),
        dominance_(function),
        loops_(function, dominance_),
        ssa_(function),
        next_(ssa_.add_variable(i32)),
        b_(function.entry()) {}

  void run() {
    take_edges_apart();
    Region whole{.start = function_.entry()};
    sequence(function_.entry(), whole, 0);
    for (const Block* block : blocks_)
      for (const auto& [phi, variable] : nodes_[block].phis) phi->erase();
    ssa_.finish();
    restore_dominance();
  }

 private:
  // Blocks that some path is on its way to, by their numbers.
  using Targets = std::set<uint32_t>;

  // A block as it was.
  struct Node {
    uint32_t number = 0;  // In reverse postorder.
    size_t predecessors = 0;
    size_t edges_to_come = 0;  // Not counting back edges.
    Value* condition = nullptr;
    std::vector<Block*> successors;
    std::vector<std::pair<Value*, SsaBuilder::Variable>> phis;
  };

  // The body of a loop, or of the function.
  struct Region {
    const Loop* loop = nullptr;
    Block* start = nullptr;
    Block* merge = nullptr;
    Targets exits;
  };

  void take_edges_apart() {
    for (uint32_t number = 0; number < blocks_.size(); ++number) {
      Block* block = blocks_[number];
      Node& node = nodes_[block] = {.number = number, .predecessors = block->predecessors().size()};
      for (const Block* from : block->predecessors())
        if (!dominance_.dominates(block, from)) ++node.edges_to_come;
      for (Value* phi : block->phis()) {
        node.phis.emplace_back(phi, ssa_.add_variable(phi->type));
        phi->replace_uses_with(ssa_.read(node.phis.back().second, block));
      }
    }
    for (const Block* block : blocks_) {
      Value* end = block->terminator();
      if (end->is(Op::Return)) continue;
      nodes_[block].condition = end->is(Op::Branch) ? end->operand(0) : nullptr;
      nodes_[block].successors.assign(end->blocks().begin(), end->blocks().end());
      end->erase();
    }
  }

  void start(Block* block, const Region& region) {
    b_.move_to_end(block);
    result_.order.push_back(block);
    region_starts_[block] = region.start;
  }

  // `root`, and then as many of the blocks that it dominates as are ready.
  Targets sequence(Block* root, Region& region, unsigned depth) {
    const bool is_top = region.loop != nullptr ? root == region.loop->header : depth == 0;
    Targets pending = place(root, region, depth);
    while (Block* block = first_ready(pending, root, region)) {
      if (pending.size() > 1 && depth >= deepest_nesting && !is_top) break;
      pending.erase(nodes_[block].number);
      if (pending.empty()) {
        pending = place(block, region, depth);
        continue;
      }
      if_then(is_next(nodes_[block].number), region, [&] {
        pending.merge(sequence(block, region, depth + 1));
        return true;
      });
    }
    return pending;
  }

  Block* first_ready(const Targets& pending, const Block* root, const Region& region) const {
    for (const uint32_t number : pending) {
      Block* block = blocks_[number];
      const bool repeats = region.loop != nullptr && block == region.loop->header;
      if (!repeats && nodes_[block].edges_to_come == 0 && dominance_.dominates(root, block))
        return block;
    }
    return nullptr;
  }

  // One block with its arms, or the whole loop that it heads.
  Targets place(Block* block, Region& region, unsigned depth) {
    const Node& node = nodes_[block];
    const Loop* loop = loops_.loop_of(block);
    // Otherwise a value would go round the loop, on the paths that do not come here.
    if (loop == nullptr || block != loop->header || loop != region.loop)
      for (const auto& [phi, variable] : node.phis)
        forget_on_each_trip(variable, phi->type, region);
    if (loop != region.loop) return place_loop(*loop, region, depth);
    if (block != function_.entry()) b_.jump(block);
    start(block, region);
    Targets pending;
    if (node.successors.size() == 1) follow(block, node.successors[0], region, pending);
    if (node.successors.size() == 2) place_branch(block, region, depth, pending);
    return pending;
  }

  void forget_on_each_trip(SsaBuilder::Variable variable, Type type, const Region& region) {
    if (region.loop != nullptr) ssa_.write(variable, region.start, function_.undef(type));
  }

  // What follows a conditional break stays out of the other arm, where it would hide the loop's
  // form.
  void place_branch(Block* block, Region& region, unsigned depth, Targets& pending) {
    const Node& node = nodes_[block];
    const bool nests = depth < deepest_nesting &&
                       loops_.contains(region.loop, node.successors[0]) &&
                       loops_.contains(region.loop, node.successors[1]);
    Block* arms[] = {function_.add_block(), function_.add_block()};
    Block* merge = result_.merge[block] = function_.add_block();
    b_.branch(node.condition, arms[0], arms[1]);
    for (const size_t side : {0, 1}) {
      Block* target = node.successors[side];
      start(arms[side], region);
      if (!follow(block, target, region, pending)) continue;
      if (nests && nodes_[target].predecessors == 1) {
        pending.erase(nodes_[target].number);
        pending.merge(sequence(target, region, depth + 1));
      }
      b_.jump(merge);
    }
    start(merge, region);
  }

  // Returns whether the path stays in the region.
  bool follow(const Block* from, Block* to, Region& region, Targets& pending) {
    Node& node = nodes_[to];
    for (const auto& [phi, variable] : node.phis)
      ssa_.write(variable, b_.block(), phi->incoming(from));
    ssa_.write(next_, b_.block(), b_.constant(i32, node.number));
    if (!dominance_.dominates(to, from)) --node.edges_to_come;
    const bool stays = loops_.contains(region.loop, to);
    (stays ? pending : region.exits).insert(node.number);
    if (!stays) b_.jump(region.merge);
    return stays;
  }

  Targets place_loop(const Loop& loop, Region& outer, unsigned depth) {
    Region body{.loop = &loop, .start = function_.add_block(), .merge = function_.add_block()};
    Block* latch = result_.latch[body.start] = function_.add_block();
    result_.merge[body.start] = body.merge;
    outer_starts_[body.start] = outer.start;
    b_.jump(body.start);
    start(body.start, body);
    sequence(loop.header, body, depth + 1);
    b_.jump(latch);
    start(latch, body);
    b_.jump(body.start);
    start(body.merge, outer);

    Targets pending;
    for (const uint32_t exit : body.exits)
      (loops_.contains(outer.loop, blocks_[exit]) ? pending : outer.exits).insert(exit);
    if (pending.size() == body.exits.size()) return pending;
    Value* stays = nullptr;
    for (const uint32_t exit : pending)
      stays = stays != nullptr ? b_.binary(Op::Or, stays, is_next(exit)) : is_next(exit);
    if_then(b_.invert(stays), outer, [&] {
      b_.jump(outer.merge);
      return false;
    });
    return pending;
  }

  Value* is_next(uint32_t number) {
    return b_.compare(Op::IEq, ssa_.read(next_, b_.block()), b_.constant(i32, number));
  }

  // `body` returns whether it goes on to the end.
  void if_then(Value* condition, const Region& region, const std::function<bool()>& body) {
    Block* arm = function_.add_block();
    Block* merge = result_.merge[b_.block()] = function_.add_block();
    b_.branch(condition, arm, merge);
    start(arm, region);
    if (body()) b_.jump(merge);
    start(merge, region);
  }

  // As repair_ssa, but it knows that only the phis of a loop's header bring values from earlier
  // trips.
  void restore_dominance() {
    const Dominance dominance(function_);
    SsaBuilder ssa(function_);
    for (Block* block : result_.order) {
      for (Value* value : *block) {
        std::vector<Use> stranded = value->uses();
        std::erase_if(stranded, [&](Use use) { return dominance.dominates(block, block_of(use)); });
        if (stranded.empty()) continue;
        const SsaBuilder::Variable variable = ssa.add_variable(value->type);
        for (Block* trip = region_starts_[block]; trip != function_.entry();
             trip = outer_starts_[trip])
          ssa.write(variable, trip, function_.undef(value->type));
        ssa.write(variable, block, value);
        for (const Use& use : stranded)
          use.user->set_operand(use.index, ssa.read(variable, block_of(use)));
      }
    }
    ssa.finish();
  }

  Function& function_;
  Structure& result_;
  const std::vector<Block*> blocks_;
  // These two describe the graph as it was.
  const Dominance dominance_;
  const Loops loops_;
  SsaBuilder ssa_;
  const SsaBuilder::Variable next_;
  Builder b_;
  BlockTable<Node> nodes_;
  BlockTable<Block*> region_starts_;
  BlockTable<Block*> outer_starts_;  // By a loop's start.
};

}  // namespace

bool structurize(Function& function, Structure* result) {
  const bool has_edges = function.blocks().size() > 1;
  Structurizer(function, *result).run();
  return has_edges;
}

}  // namespace indium::nir
