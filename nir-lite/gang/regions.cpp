#include "nir-lite/gang/regions.hpp"

#include <algorithm>
#include <utility>

#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {
namespace {

bool is_same_address(const Value* a, const Value* b) {
  if (a == b) return true;
  if (a->op != b->op || (!a->is(Op::PtrAdd) && !a->is(Op::Mul))) return false;
  return is_same_address(a->operand(0), b->operand(0)) &&
         is_same_address(a->operand(1), b->operand(1));
}

class RegionExtractor {
 public:
  RegionExtractor(Function& kernel, std::span<const Cut> cuts, Regions& result,
                  PrivateMemory& memory)
      : kernel_(kernel), cuts_(cuts), result_(result), memory_(memory) {
    for (unsigned index = 0; index < cuts.size(); ++index)
      region_after_[cuts[index].block] = index + 1;
  }

  void run() {
    std::vector<std::vector<Block*>> bodies;
    bool needs_alive_flags = false;
    for (unsigned index = 0; index <= cuts_.size(); ++index) {
      Region& region = result_.regions.emplace_back();
      bodies.push_back(
          explore(index == 0 ? kernel_.entry() : cuts_[index - 1].block->successors()[0], region));
      for (unsigned next : region.successors)
        needs_alive_flags |= region.may_finish && !cuts_[next - 1].converged;
    }
    // The specification wants every work-item at a barrier. GPUs excuse those that have returned,
    // and programs rely on it.
    if (needs_alive_flags) alive_place_ = memory_.reserve(4, 4);
    for (unsigned index = 0; index < bodies.size(); ++index) extract(index, bodies[index]);
  }

 private:
  std::vector<Block*> explore(Block* start, Region& region) const {
    std::vector<Block*> body{start};
    BlockTable<bool> seen;
    seen[start] = true;
    for (size_t next = 0; next < body.size(); ++next) {
      region.may_finish |= body[next]->terminator()->is(Op::Return);
      for (Block* successor : body[next]->successors()) {
        if (std::exchange(seen[successor], true)) continue;
        if (region_after_[successor] != 0)
          region.successors.push_back(region_after_[successor]);
        else
          body.push_back(successor);
      }
    }
    return body;
  }

  void extract(unsigned index, std::span<Block* const> body) {
    Region& region = result_.regions[index];
    Function& function =
        *kernel_.module().add_function(kernel_.name + ".region" + std::to_string(index), void_type);
    region.function = &function;
    add_item_params(function);
    CloneMap map;
    for (unsigned at = 0; at < item_param_count; ++at)
      map.values[kernel_.params()[at]] = function.params()[at];

    Builder b(function.add_block());
    if (alive_place_) check_alive(b, index);
    load_uniforms(b, region, body, map);
    for (unsigned next : region.successors)
      map.blocks[cuts_[next - 1].block] = add_exit(region, next, map);
    clone_blocks(body, function, map);
    b.jump(map.blocks[body[0]]);

    for (const Block* original : body) {
      Block* block = map.blocks[original];
      for (Value* phi : block->phis())
        for (const Block* from : original->predecessors())
          if (map.blocks[from] == nullptr) phi->remove_incoming(from);
      if (alive_place_ && region.chooses() && block->terminator()->is(Op::Return)) {
        b.move_before(block->terminator());
        set_alive(b, false);
      }
    }
  }

  void set_alive(Builder& b, bool alive) {
    b.store(memory_.address(b, *alive_place_, 4), b.constant(i32, alive ? 1 : 0));
  }

  void check_alive(Builder& b, unsigned index) {
    if (index == 0) return set_alive(b, true);
    Block* alive = b.function().add_block();
    Block* gone = b.function().add_block();
    Value* flag = b.load(i32, memory_.address(b, *alive_place_, 4));
    b.branch(b.compare(Op::INe, flag, b.constant(i32, 0)), alive, gone);
    Builder(gone).ret();
    b.move_to_end(alive);
    result_.regions[index].checks_alive = true;
  }

  // Gives the region its own copy of each saved uniform that it uses.
  void load_uniforms(Builder& b, Region& region, std::span<Block* const> body, CloneMap& map) {
    BlockTable<bool> inside;
    for (const Block* block : body) inside[block] = true;
    for (unsigned index = 0; index < result_.uniforms.size(); ++index) {
      const SavedUniform& uniform = result_.uniforms[index];
      bool used = false;
      bool written = false;
      for (const Use& use : uniform.variable->uses()) {
        used |= inside[use.user->block()];
        written |= inside[use.user->block()] && use.user->is(Op::Store);
      }
      if (!used) continue;
      if (written) region.written_uniforms.push_back(index);
      Value* copy = b.alloca_bytes(uniform.type.size(), uniform.type.element_size());
      Value* saved = b.ptr_offset(param(b.function(), ItemParam::UniformsIn), uniform.offset);
      b.store(copy, b.load(uniform.type, saved));
      map.values[uniform.variable] = copy;
    }
  }

  Block* add_exit(const Region& region, unsigned next, const CloneMap& map) const {
    Builder b(region.function->add_block());
    Value* uniforms = param(*region.function, ItemParam::UniformsOut);
    for (unsigned index : region.written_uniforms) {
      const SavedUniform& uniform = result_.uniforms[index];
      if (std::ranges::find(uniform.live_cuts, cuts_[next - 1].block) != uniform.live_cuts.end())
        b.store(b.ptr_offset(uniforms, uniform.offset),
                b.load(uniform.type, map.values[uniform.variable]));
    }
    if (region.chooses()) b.store(uniforms, b.constant(i32, next));
    b.ret();
    return b.block();
  }

  Function& kernel_;
  std::span<const Cut> cuts_;
  Regions& result_;
  PrivateMemory& memory_;
  BlockTable<unsigned> region_after_;
  std::optional<uint64_t> alive_place_;
};

}  // namespace

bool remove_redundant_copies(Function& function) {
  return rewrite(function, [](Builder& b, Value* store) -> Value* {
    if (!store->is(Op::Store) || store->operand(0)->type.space != Space::Private) return nullptr;
    const Value* load = store->operand(1);
    if (!load->is(Op::Load) || load->block() != store->block() || store->attributes.is_volatile ||
        !is_same_address(load->operand(0), store->operand(0)))
      return nullptr;
    for (const Value* between = load; between != store; between = between->next())
      if (between->is(Writes)) return nullptr;
    return nothing(b);
  });
}

Regions split_at_barriers(Function& kernel, PrivateMemory& memory, PassRunner& passes) {
  PassRunner::require("split_at_barriers", kernel, CanonicalLoops | NoAllocas | HasItemParams);
  const std::vector<Block*> barriers = isolate_barriers(kernel);
  if (barriers.empty()) return {.regions = {{.function = &kernel, .may_finish = true}}};

  Regions result;
  const Divergence divergence = group_divergence(kernel, true);
  const std::vector<Cut> cuts = place_cuts(barriers, divergence);
  result.uniforms = save_live_values(kernel, cuts, divergence, memory, result.uniform_bytes);
  if (!result.uniforms.empty())
    result.uniform_bytes = result.uniforms.back().offset + result.uniforms.back().type.size();
  RegionExtractor(kernel, cuts, result, memory).run();

  for (Region& region : result.regions) {
    Function& function = *region.function;
    passes.always_optimizing([&] { NIR_PASS(passes, promote_allocas, function); });
    clean_up(function, passes);
    if (NIR_PASS(passes, remove_redundant_copies, function)) clean_up(function, passes);
  }
  return result;
}

}  // namespace indium::nir
