// No work-item loads or stores a location that it would not have touched before:
//
//                                    if (0 < n) sum = *p;
//   for (j = 0; j < n; ++j)    =>    for (j = 0; j < n; ++j) sum += q[j];
//     *p += q[j];                    if (0 < n) *p = sum;
//
// Where a trip may skip the store, a flag says whether there was one.
#include <algorithm>
#include <utility>

#include "nir-lite/analysis/alias.hpp"
#include "nir-lite/analysis/loops.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/memory_passes.hpp"

namespace indium::nir {
namespace {

// Both bound the time, which grows with their product.
constexpr size_t most_accesses = 1024;
constexpr size_t most_locations = 64;
constexpr unsigned deepest_test = 6;

bool is_store(const Value* access) { return access->is(Op::Store); }

struct Location {
  std::vector<Value*> accesses;  // All in the loop that have this pointer.
  bool is_always_valid = false;  // Even if the loop ends at its first test.
  bool is_stored_in_each_trip = false;

  Value* pointer() const { return accesses[0]->operand(0); }
};

struct Promotion {
  Value* entry;  // The preheader's terminator.
  std::vector<Block*> exits;
  Value* is_entered = nullptr;  // Whether the header's first test stays in the loop.
  std::vector<Location> locations;
};

class Planner {
 public:
  explicit Planner(const Function& function) : dominance_(function), loops_(function, dominance_) {}

  // A location goes to the outermost loop that can hold it.
  std::vector<Promotion> run() {
    std::vector<Promotion> promotions;
    for (const auto& loop : loops_.all()) {
      Promotion promotion{loop->preheader->terminator(), loop->exits};
      find_locations(*loop, promotion.locations);
      if (promotion.locations.empty()) continue;
      promotion.is_entered = first_test(*loop);
      promotions.push_back(std::move(promotion));
    }
    return promotions;
  }

 private:
  bool is_inside(const Loop& loop, const Value* value) const {
    return value->block() != nullptr && loops_.contains(&loop, value->block());
  }

  bool header_exits(const Loop& loop) const {
    return std::ranges::any_of(loop.header->successors(),
                               [&](const Block* to) { return !loops_.contains(&loop, to); });
  }

  bool can_compute_ahead(const Loop& loop, const Value* value, unsigned depth) const {
    if (!is_inside(loop, value) || value->is(Op::Phi)) return true;
    return depth != 0 && value->is_speculatable() &&
           std::ranges::all_of(value->operands(), [&](const Value* operand) {
             return can_compute_ahead(loop, operand, depth - 1);
           });
  }

  // What a value of the header is in the first trip.
  Value* compute_ahead(const Loop& loop, Value* value) const {
    if (!is_inside(loop, value)) return value;
    if (value->is(Op::Phi)) return value->incoming(loop.preheader);
    Value* copy = loop.header->function().create_like(*value);
    for (Value* operand : value->operands()) copy->add_operand(compute_ahead(loop, operand));
    return Builder(loop.preheader->terminator()).insert(copy);
  }

  bool has_first_test(const Loop& loop) const {
    return !header_exits(loop) ||
           can_compute_ahead(loop, loop.header->terminator()->operand(0), deepest_test);
  }

  Value* first_test(const Loop& loop) const {
    Builder b(loop.preheader->terminator());
    if (!header_exits(loop) || !has_first_test(loop)) return b.constant(boolean, 1);
    const Value* branch = loop.header->terminator();
    Value* test = compute_ahead(loop, branch->operand(0));
    return loops_.contains(&loop, branch->blocks()[0]) ? test : b.invert(test);
  }

  // Whether every trip that gets past the header reaches the access.
  bool is_in_each_trip(const Loop& loop, const Value* access) const {
    const auto passes_it = [&](const Block* from) {
      return from == loop.header || dominance_.dominates(access->block(), from);
    };
    return dominance_.dominates(access->block(), loop.latch) &&
           std::ranges::all_of(loop.exits, [&](const Block* exit) {
             return std::ranges::all_of(exit->predecessors(), passes_it);
           });
  }

  // Whether the pointer has been followed by the end of the first test.
  bool is_always_valid(const Loop& loop, const Value* access) const {
    return std::ranges::any_of(access->operand(0)->uses(), [&](Use use) {
      return use.index == 0 && is_plain_access(use.user) &&
             accessed_type(use.user) == accessed_type(access) &&
             dominance_.dominates(use.user->block(), loop.header);
    });
  }

  // Nothing if the loop may synchronise, or touches memory in any other way.
  std::vector<Footprint> list_accesses(const Loop& loop) const {
    std::vector<Footprint> accesses;
    for (const Block* block : loop.blocks) {
      for (const Value* value : *block) {
        if (value->is_speculatable() || (!value->is(Reads) && !value->is(Writes))) continue;
        if (!is_plain_access(value) || accesses.size() == most_accesses) return {};
        if (!is_taken_[value]) accesses.emplace_back(value);
      }
    }
    return accesses;
  }

  std::optional<Location> location_of(const Loop& loop, const Footprint& first,
                                      std::span<const Footprint> accesses) const {
    Location location{.is_always_valid = is_always_valid(loop, first.access)};
    for (const auto [user, index] : first.access->operand(0)->uses())
      if (index == 0 && is_inside(loop, user) && is_plain_access(user) &&
          accessed_type(user) == accessed_type(first.access))
        location.accesses.push_back(user);

    const bool is_stored = std::ranges::any_of(location.accesses, is_store);
    for (const Footprint& other : accesses)
      if ((is_stored || is_store(other.access)) && first.may_overlap(other) &&
          std::ranges::count(location.accesses, other.access) == 0)
        return std::nullopt;

    bool is_valid = location.is_always_valid;
    for (const Value* access : location.accesses) {
      if (!has_first_test(loop) || !is_in_each_trip(loop, access)) continue;
      is_valid = true;
      location.is_stored_in_each_trip |= is_store(access);
    }
    // A store in the header happens even if the test then ends the loop.
    location.is_stored_in_each_trip &= std::ranges::none_of(
        location.accesses,
        [&](const Value* each) { return is_store(each) && each->block() == loop.header; });
    return is_valid ? std::optional(std::move(location)) : std::nullopt;
  }

  void find_locations(const Loop& loop, std::vector<Location>& locations) {
    const std::vector<Footprint> accesses = list_accesses(loop);
    ValueTable<bool> is_tried;
    size_t tries = 0;
    for (const Footprint& footprint : accesses) {
      const Value* pointer = footprint.access->operand(0);
      if (is_inside(loop, pointer) || std::exchange(is_tried[pointer], true)) continue;
      if (++tries > most_locations) break;
      std::optional<Location> location = location_of(loop, footprint, accesses);
      if (!location) continue;
      for (const Value* access : location->accesses) is_taken_[access] = true;
      locations.push_back(std::move(*location));
    }
  }

  const Dominance dominance_;
  const Loops loops_;
  ValueTable<bool> is_taken_;  // By an outer loop.
};

void promote(const Promotion& promotion, const Location& location) {
  Value* pointer = location.pointer();
  const Type type = accessed_type(location.accesses[0]);
  const Attributes attributes{
      .align = std::ranges::min(location.accesses, {},
                                [](const Value* each) { return each->attributes.align; })
                   ->attributes.align,
      .object = location.accesses[0]->attributes.object};

  Builder b(promotion.entry);
  Value* held = b.alloca_bytes(type.size(), type.element_size());
  const auto load = [&] { return b.emit(Op::Load, type, {pointer}, attributes); };
  Value* first = location.is_always_valid
                     ? load()
                     : b.if_else(promotion.is_entered, load, [&] { return b.undef(type); });
  b.store(held, first);
  Value* flag = b.alloca_bytes(i32.size(), i32.size());
  b.store(flag, b.constant(i32, 0));
  for (Value* access : location.accesses) {
    access->set_operand(0, held);
    access->attributes = {.align = type.element_size()};
    if (is_store(access)) Builder(access).store(flag, b.constant(i32, 1));
  }

  if (std::ranges::none_of(location.accesses, is_store)) return;
  for (const Block* exit : promotion.exits) {
    b.move_before(exit->first_non_phi());
    Value* was_stored = location.is_stored_in_each_trip
                            ? promotion.is_entered
                            : b.compare(Op::INe, b.load(i32, flag), b.constant(i32, 0));
    b.if_then(was_stored, [&] {
      b.emit(Op::Store, void_type, {pointer, b.load(type, held)}, attributes);
    });
  }
}

}  // namespace

bool promote_loop_accesses(Function& function) {
  const std::vector<Promotion> promotions = Planner(function).run();
  for (const Promotion& promotion : promotions)
    for (const Location& location : promotion.locations) promote(promotion, location);
  return !promotions.empty();
}

}  // namespace indium::nir
