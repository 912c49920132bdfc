// A run unrolls no loop together with one inside it; the outer one is judged once that has folded.
#include <algorithm>
#include <utility>

#include "nir-lite/analysis/alloca_uses.hpp"
#include "nir-lite/analysis/size.hpp"
#include "nir-lite/analysis/trip_count.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {
namespace {

// Sizes count instructions after unrolling.
struct Limits {
  unsigned trips;
  size_t size;
};
constexpr Limits ordinary_limits{16, 192};
constexpr Limits alloca_limits{128, 8192};
// Unrolling more work than this saves little, and the long straight code may run slower.
constexpr size_t max_split_size = 1024;
constexpr size_t max_function_size = 60000;
constexpr uint64_t max_alloca_bytes = 512;

// The values that `roots` lead to, by a function that lists a value's neighbours.
template <typename Neighbours>
void flood(ValueTable<bool>& reached, std::vector<Value*> roots, Neighbours neighbours) {
  while (!roots.empty()) {
    Value* value = roots.back();
    roots.pop_back();
    if (reached[value]) continue;
    reached[value] = true;
    neighbours(value, roots);
  }
}

struct Choice {
  const Loop* loop;
  TripCount count;
};

class Planner {
 public:
  explicit Planner(const Function& function)
      : function_(function), dominance_(function), loops_(function, dominance_) {
    for (const auto& loop : loops_.all())
      counts_[loop->header] = count_trips(*loop, loops_, dominance_, alloca_limits.trips);
  }

  const Loops& loops() const { return loops_; }

  std::vector<Choice> choose(Vectors vectors) {
    if (loops_.all().empty()) return {};
    find_indices();
    std::vector<Choice> choices;
    BlockTable<bool> waits;
    size_t function_size = count_instructions(function_.blocks());
    for (auto loop = loops_.all().rbegin(); loop != loops_.all().rend(); ++loop) {
      const Block* header = (*loop)->header;
      const std::optional<TripCount> count = counts_[header];
      if (!count || waits[header]) continue;
      const bool frees_alloca =
          std::ranges::any_of(header->phis(), [&](const Value* phi) { return is_index_[phi]; });
      const Limits limits = frees_alloca ? alloca_limits : ordinary_limits;
      const size_t size = count_instructions((*loop)->blocks) * count->trips;
      if (count->trips > limits.trips || size > limits.size ||
          function_size + size > max_function_size || (!frees_alloca && !(*loop)->children.empty()))
        continue;
      if (vectors == Vectors::Split && !frees_alloca &&
          count_lanes((*loop)->blocks) * count->trips > max_split_size)
        continue;
      function_size += size;
      choices.push_back({loop->get(), *count});
      for (const Loop* outer = (*loop)->parent; outer != nullptr; outer = outer->parent)
        waits[outer->header] = true;
    }
    return choices;
  }

 private:
  // The values that no amount of unrolling makes constant.
  ValueTable<bool> find_opaque_values() const {
    auto users = [](const Value* value, std::vector<Value*>& pending) {
      for (const Use& use : value->uses()) pending.push_back(use.user);
    };
    std::vector<Value*> sources = function_.params();
    for (const Block* block : function_.blocks()) {
      for (Value* value : *block) {
        const bool reads_table =
            value->is(Op::Load) && value->operand(0)->type.space == Space::Constant;
        if (value->operands().empty() || !(value->is(Pure) || value->is(Op::Phi) || reads_table))
          sources.push_back(value);
      }
    }
    ValueTable<bool> opaque;
    flood(opaque, std::move(sources), users);
    // A loop that only counters bound gets a trip count once the loops around it are unrolled.
    for (const auto& loop : loops_.all()) {
      auto is_opaque = [&](const Value* test) { return opaque[test->operand(0)]; };
      if (!counts_[loop->header] &&
          std::ranges::all_of(exit_tests(*loop, loops_, dominance_), is_opaque))
        flood(opaque, loop->header->phis(), users);
    }
    return opaque;
  }

  // Marks what feeds the offsets into those allocas that unrolling can rid of all variable offsets.
  void find_indices() {
    const std::vector<Value*> allocas = allocas_of(function_);
    if (allocas.empty()) return;
    const ValueTable<bool> opaque = find_opaque_values();
    auto inputs = [&](const Value* value, std::vector<Value*>& pending) {
      pending.insert(pending.end(), value->operands().begin(), value->operands().end());
      const Loop* loop = value->is(Op::Phi) ? loops_.loop_of(value->block()) : nullptr;
      if (loop == nullptr || loop->header != value->block() || counts_[loop->header]) return;
      for (const Value* test : exit_tests(*loop, loops_, dominance_))
        if (!opaque[test->operand(0)]) pending.push_back(test->operand(0));
    };
    for (Value* alloca : allocas) {
      if (alloca->attributes.size > max_alloca_bytes) continue;
      const std::optional<AllocaUses> uses = find_alloca_uses(alloca);
      if (uses && std::ranges::none_of(uses->variable_offsets, [&](Value* x) { return opaque[x]; }))
        flood(is_index_, uses->variable_offsets, inputs);
    }
  }

  const Function& function_;
  const Dominance dominance_;
  const Loops loops_;
  BlockTable<std::optional<TripCount>> counts_;  // By header.
  ValueTable<bool> is_index_;
};

// Chains one copy for each trip, and a last one that takes the exit. The loop is then unreachable.
void unroll(const Choice& choice, const Loops& loops, CloneMap& map) {
  const Loop& loop = *choice.loop;
  Function& function = loop.header->function();
  auto copy_of = [&](Value* value) {
    return map.values[value] != nullptr ? map.values[value] : value;
  };
  const std::vector<Value*> phis = loop.header->phis();
  std::vector<Value*> carried;
  for (Value* phi : phis) {
    carried.push_back(phi->incoming(loop.preheader));
    phi->remove_incoming(loop.preheader);
  }
  std::vector<std::pair<Block*, Block*>> exit_edges;
  for (Block* exit : loop.exits)
    for (Block* from : exit->predecessors()) exit_edges.emplace_back(from, exit);

  Block* previous = loop.preheader;
  for (unsigned trip = 0; trip <= choice.count.trips; ++trip) {
    clone_blocks(loop.blocks, function, map);
    previous->terminator()->set_block(0, map.blocks[loop.header]);
    previous = map.blocks[loop.latch];
    for (size_t index = 0; index < phis.size(); ++index)
      std::exchange(map.values[phis[index]], carried[index])->replace_and_erase(carried[index]);
    for (size_t index = 0; index < phis.size(); ++index)
      carried[index] = copy_of(phis[index]->incoming(loop.latch));
    for (const auto& [from, exit] : exit_edges)
      for (Value* phi : exit->phis())
        phi->add_incoming(copy_of(phi->incoming(from)), map.blocks[from]);
  }
  const bool exits_if_true = !loops.contains(&loop, choice.count.branch->blocks()[0]);
  map.values[choice.count.branch]->set_operand(0,
                                               function.constant(boolean, exits_if_true ? 1 : 0));
}

}  // namespace

bool unroll_loops(Function& function, Vectors vectors) {
  if (Planner(function).choose(vectors).empty()) return false;
  canonicalize_loops(function);
  Planner planner(function);
  CloneMap map;
  for (const Choice& choice : planner.choose(vectors)) unroll(choice, planner.loops(), map);
  // The copies' counters are constants now, and so are their exit tests.
  remove_unreachable_blocks(function);
  fold(function);
  simplify_control_flow(function);
  return true;
}

}  // namespace indium::nir
