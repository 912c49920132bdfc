#include "nir-lite/gang/live_values.hpp"

#include <algorithm>
#include <set>

namespace indium::nir {
namespace {

// The most varying instructions to repeat in order to save a store and a load.
constexpr unsigned max_recompute_cost = 12;
// An address that waited in memory would lose its stride, and so need a gather. With its stride, it
// is computed once for a row of lanes.
constexpr size_t max_address_steps = 32;

// A phi uses its operand at the end of the block that it arrives from.
Value* position_of(Use use) {
  return use.user->is(Op::Phi) ? use.user->blocks()[use.index]->terminator() : use.user;
}

Type stored_type(Type type) {
  return type.is_bool() ? type.with_element(type.is_vector() ? i8 : i32) : type;
}

Value* load_saved(Builder& b, Type type, Value* pointer) {
  Value* loaded = b.load(stored_type(type), pointer);
  return type.is_bool() ? b.compare(Op::INe, loaded, b.constant(loaded->type, 0)) : loaded;
}

void store_saved(Builder& b, Value* value, Value* pointer) {
  const bool is_bool = value->type.is_bool();
  b.store(pointer, is_bool ? b.convert(Op::SExt, value, stored_type(value->type)) : value);
}

struct LiveValue {
  Value* value;
  std::set<const Block*> live_in;
  std::vector<const Block*> live_cuts;
  std::vector<Use> stale_uses;  // Those that a path from the definition reaches through a cut.

  bool is_live_after(const Value* point) const {
    const Block* block = point->block();
    bool defined = live_in.contains(block);
    for (const Value* at = point; !defined && at != nullptr; at = at->previous())
      defined = at == value;
    defined |= value->block() == block && value->is(Op::Phi);
    if (!defined) return false;
    for (const Block* successor : block->successors())
      if (live_in.contains(successor)) return true;
    for (const Use& use : value->uses())
      for (const Value* at = point->next(); at != nullptr && position_of(use)->block() == block;
           at = at->next())
        if (at == position_of(use)) return true;
    return false;
  }
};

class LiveValueSaver {
 public:
  LiveValueSaver(Function& kernel, std::span<const Cut> cuts, const Divergence& divergence,
                 PrivateMemory& memory)
      : kernel_(kernel), divergence_(divergence), memory_(memory) {
    for (const Cut& cut : cuts) is_cut_[cut.block] = true;
  }

  std::vector<SavedUniform> run(uint64_t uniform_offset) {
    recompute_cheap_values();
    std::vector<LiveValue> varying;
    std::vector<LiveValue> uniform;
    for (LiveValue& live : find_live_values())
      (is_uniform(live.value) ? uniform : varying).push_back(std::move(live));

    save_in_private_memory(varying);
    std::vector<SavedUniform> saved;
    for (const LiveValue& live : uniform) {
      const Type type = stored_type(live.value->type);
      Value* variable = kernel_.create(Op::Alloca, Type::pointer(Space::Private));
      variable->attributes = {.size = type.size(), .align = type.element_size()};
      save(live, [&](Builder&) { return variable; });
      saved.push_back({variable, type, uniform_offset, live.live_cuts});
      uniform_offset += util::align_up(type.size(), 8);
    }
    return saved;
  }

 private:
  bool is_uniform(const Value* value) const { return divergence_.shape(value).is_uniform(); }

  LiveValue trace(Value* value) const {
    LiveValue live{value};
    std::vector<const Block*> pending;
    auto mark_live = [&](const Block* block) {
      if (block != value->block() && live.live_in.insert(block).second) pending.push_back(block);
    };
    for (const Use& use : value->uses()) mark_live(position_of(use)->block());
    while (!pending.empty()) {
      const Block* block = pending.back();
      pending.pop_back();
      if (is_cut_[block]) live.live_cuts.push_back(block);
      for (const Block* predecessor : block->predecessors()) mark_live(predecessor);
    }

    pending = live.live_cuts;
    std::set<const Block*> stale(pending.begin(), pending.end());
    while (!pending.empty()) {
      const Block* block = pending.back();
      pending.pop_back();
      for (const Block* successor : block->successors())
        if (live.live_in.contains(successor) && stale.insert(successor).second)
          pending.push_back(successor);
    }
    for (const Use& use : value->uses())
      if (stale.contains(position_of(use)->block())) live.stale_uses.push_back(use);
    return live;
  }

  std::vector<LiveValue> find_live_values() const {
    std::vector<LiveValue> live_values;
    for (const Block* block : kernel_.blocks())
      for (Value* value : *block)
        if (LiveValue live = trace(value); !live.stale_uses.empty())
          live_values.push_back(std::move(live));
    return live_values;
  }

  // Of making the value from parameters and uniform values, which cost nothing to keep.
  unsigned recompute_cost(const Value* value, unsigned budget) const {
    if (value->block() == nullptr || is_uniform(value)) return 0;
    const bool is_slow = value->is(Slow) && !value->operands().back()->is(Op::Constant);
    if (budget == 0 || !value->is(Pure) || is_slow) return budget + 1;
    unsigned cost = 1;
    for (const Value* operand : value->operands())
      if (cost <= budget) cost += recompute_cost(operand, budget - cost);
    return cost;
  }

  // Whether the value is made from IDs by steps that can keep a stride. Gathers those in `steps`.
  bool is_index(const Value* value, std::set<const Value*>& steps) const {
    if (value->block() == nullptr || is_uniform(value) || !steps.insert(value).second) return true;
    if (steps.size() > max_address_steps || value->type.is_vector()) return false;
    switch (value->op) {
      case Op::PtrAdd:
      case Op::Add:
      case Op::Sub:
      case Op::Trunc:
      case Op::SExt:
      case Op::ZExt: break;
      case Op::Mul:
        if (!std::ranges::any_of(value->operands(), [&](auto* x) { return is_uniform(x); }))
          return false;
        break;
      case Op::Shl:
      case Op::LShr:
      case Op::AShr:
      case Op::And:
        if (!value->operand(1)->is(Op::Constant)) return false;
        break;
      default: return false;
    }
    return std::ranges::all_of(value->operands(), [&](auto* x) { return is_index(x, steps); });
  }

  static bool leads_to_address(const Value* value, unsigned depth = 4) {
    if (value->type.is_pointer()) return true;
    return depth != 0 && value->type.is_int() && std::ranges::any_of(value->uses(), [&](Use use) {
             return use.user->is(Pure) && leads_to_address(use.user, depth - 1);
           });
  }

  bool is_cheap(const Value* value) const {
    if (recompute_cost(value, max_recompute_cost) <= max_recompute_cost) return true;
    std::set<const Value*> steps;
    return is_index(value, steps) && leads_to_address(value);
  }

  Value* recompute(Builder& b, Value* value, std::map<const Value*, Value*>& copies) {
    if (value->block() == nullptr || is_uniform(value)) return value;
    Value*& copy = copies[value];
    if (copy != nullptr) return copy;
    copy = kernel_.create_like(*value);
    for (Value* operand : value->operands()) copy->add_operand(recompute(b, operand, copies));
    return b.insert(copy);
  }

  // Users before operands, so that an operand is not kept alive by a user that has just died.
  void recompute_cheap_values() {
    const std::vector<Block*> order = reverse_postorder(kernel_);
    std::vector<Value*> cheap;
    for (const Block* block : order)
      for (Value* value : *block)
        if (!is_uniform(value) && is_cheap(value)) cheap.push_back(value);
    for (auto value = cheap.rbegin(); value != cheap.rend(); ++value) {
      for (const Use& use : trace(*value).stale_uses) {
        Builder b(position_of(use));
        std::map<const Value*, Value*> copies;
        use.user->set_operand(use.index, recompute(b, *value, copies));
      }
      if ((*value)->uses().empty()) (*value)->erase();
    }
  }

  void save(const LiveValue& live, const std::function<Value*(Builder&)>& address) {
    Value* value = live.value;
    for (const Use& use : live.stale_uses) {
      Builder b(position_of(use));
      use.user->set_operand(use.index, load_saved(b, value->type, address(b)));
    }
    Builder b(value->is(Op::Phi) ? value->block()->first_non_phi() : value->next());
    store_saved(b, value, address(b));
  }

  // A phi shares its place with operands whose lives do not overlap its own, which saves a copy in
  // each iteration of a loop with a barrier.
  static std::vector<size_t> share_places(const std::vector<LiveValue>& live_values) {
    std::map<const Value*, size_t> indices;
    std::vector<size_t> owners(live_values.size());
    std::vector<std::vector<size_t>> sharers(live_values.size());
    for (size_t index = 0; index < live_values.size(); ++index) {
      indices[live_values[index].value] = owners[index] = index;
      sharers[index] = {index};
    }
    auto overlap = [&](size_t a, size_t b) {
      for (size_t one : sharers[a])
        for (size_t other : sharers[b])
          if (live_values[one].is_live_after(live_values[other].value) ||
              live_values[other].is_live_after(live_values[one].value))
            return true;
      return false;
    };
    for (size_t index = 0; index < live_values.size(); ++index) {
      if (!live_values[index].value->is(Op::Phi)) continue;
      for (const Value* operand : live_values[index].value->operands()) {
        if (!indices.contains(operand)) continue;
        const size_t kept = owners[index];
        const size_t merged = owners[indices[operand]];
        if (kept == merged || overlap(kept, merged)) continue;
        for (size_t member : sharers[merged]) owners[member] = kept;
        sharers[kept].insert(sharers[kept].end(), sharers[merged].begin(), sharers[merged].end());
      }
    }
    return owners;
  }

  void save_in_private_memory(const std::vector<LiveValue>& live_values) {
    const std::vector<size_t> owners = share_places(live_values);
    std::map<size_t, uint64_t> places;
    for (size_t index = 0; index < live_values.size(); ++index) {
      const Type type = stored_type(live_values[index].value->type);
      auto [place, is_new] = places.try_emplace(owners[index]);
      if (is_new) place->second = memory_.reserve(type.size(), type.element_size());
      save(live_values[index], [&, place = place->second](Builder& b) {
        return memory_.address(b, place, type.size());
      });
    }
  }

  Function& kernel_;
  const Divergence& divergence_;
  PrivateMemory& memory_;
  BlockTable<bool> is_cut_;
};

}  // namespace

std::vector<SavedUniform> save_live_values(Function& kernel, std::span<const Cut> cuts,
                                           const Divergence& divergence, PrivateMemory& memory,
                                           uint64_t first_offset) {
  return LiveValueSaver(kernel, cuts, divergence, memory).run(first_offset);
}

}  // namespace indium::nir
