// A read is a pure function of its operands and of a version of memory, which each write replaces.
#include <algorithm>
#include <array>
#include <unordered_map>

#include "nir-lite/analysis/loops.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {
namespace {

// Sets of spaces, a bit for each.
using Spaces = unsigned;
constexpr unsigned space_count = static_cast<unsigned>(Space::Image) + 1;
constexpr Spaces only(Space space) { return 1U << static_cast<unsigned>(space); }

// The spaces in which a read may see what the instruction wrote.
Spaces spaces_written(const Value& value) {
  constexpr Spaces writable = ~only(Space::Constant);
  if (!value.is(Writes)) return 0;
  if (!value.is(Accesses) || value.is(AtomicAccess)) return writable;
  const Space space = value.operand(0)->type.space;
  if (space == Space::Generic) return writable;
  return only(space) | only(Space::Generic) | (space == Space::Global ? only(Space::Image) : 0);
}

// Without those that do not change the result.
Attributes meaningful(Attributes attributes) {
  attributes.no_signed_wrap = attributes.no_unsigned_wrap = attributes.invariant = false;
  attributes.group_uniform = false;
  attributes.align = attributes.object = 0;
  return attributes;
}

bool have_same_operands(const Value& a, const Value& b) {
  return std::ranges::equal(a.operands(), b.operands()) ||
         (a.is(Commutative) && a.operand(0) == b.operand(1) && a.operand(1) == b.operand(0));
}

// A store stands for the load that would read its value back.
Value* result_of(Value* value) { return value->is(Op::Store) ? value->operand(1) : value; }

bool gives_result_of(Value* known, const Value& value) {
  if (result_of(known)->type != value.type) return false;
  if (known->is(Op::Store)) return value.is(Op::Load) && known->operand(0) == value.operand(0);
  return known->op == value.op && have_same_operands(*known, value) &&
         known->literals == value.literals &&
         meaningful(known->attributes) == meaningful(value.attributes) &&
         (!value.is(Op::Phi) ||
          (known->block() == value.block() && std::ranges::equal(known->blocks(), value.blocks())));
}

uint64_t hash_of(Value* value, uint32_t version) {
  uint64_t hash = version;
  auto mix = [&](uint64_t word) {
    hash = (hash + word + 1) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 29;
  };
  const Type type = result_of(value)->type;
  const Attributes& attributes = value->attributes;
  const bool stores = value->is(Op::Store);
  mix(static_cast<uint64_t>(stores ? Op::Load : value->op));
  mix(static_cast<uint64_t>(type.kind) << 32 | type.lanes << 8 | type.bits);
  mix(static_cast<uint64_t>(attributes.math) << 8 | attributes.axis);
  if (value->is(Op::Phi)) mix(value->block()->id());
  for (uint64_t literal : value->literals) mix(literal);
  if (value->is(Commutative)) {
    mix(std::min(value->operand(0)->id(), value->operand(1)->id()));
    mix(std::max(value->operand(0)->id(), value->operand(1)->id()));
  } else {
    for (const Value* operand : value->operands().first(stores ? 1 : value->operands().size()))
      mix(operand->id());
  }
  return hash;
}

class Numbering {
 public:
  explicit Numbering(Function& function) : dominance_(function), loops_(function, dominance_) {
    for (const Block* block : dominance_.preorder()) {
      Spaces written = 0;
      for (const Value* value : *block) written |= spaces_written(*value);
      for (const Loop* loop = loops_.loop_of(block); loop != nullptr; loop = loop->parent)
        written_in_loop_[loop->header] |= written;
    }
  }

  bool run() {
    for (const Block* block : dominance_.preorder()) {
      Versions versions = on_entry(block);
      for (Value* value : *block) {
        renew(versions, spaces_written(*value));
        if (value->attributes.is_volatile) continue;
        if (value->is_speculatable() || value->is(Op::Phi))
          merge(value, 0);
        else if (value->is(Op::Store) || (value->is(Reads) && !value->is(Writes)))
          merge(value, versions[static_cast<unsigned>(value->operand(0)->type.space)]);
      }
      on_exit_[block] = versions;
    }
    return changed_;
  }

 private:
  using Versions = std::array<uint32_t, space_count>;
  struct Known {
    Value* value = nullptr;
    uint32_t version = 0;
  };

  void renew(Versions& versions, Spaces spaces) {
    for (unsigned space = 0; spaces != 0 && space < space_count; ++space)
      if ((spaces >> space & 1) != 0) versions[space] = ++last_version_;
  }

  Versions on_entry(const Block* block) {
    std::optional<Versions> first;
    Spaces differing = written_in_loop_[block];
    for (const Block* from : block->predecessors()) {
      if (!dominance_.is_reachable(from) || dominance_.dominates(block, from)) continue;
      // Only in an irreducible cycle is any other predecessor still to come.
      if (dominance_.number(from) > dominance_.number(block)) differing |= ~only(Space::Constant);
      if (!first) first = on_exit_[from];
      for (unsigned space = 0; space < space_count; ++space)
        if (on_exit_[from][space] != (*first)[space]) differing |= 1U << space;
    }
    Versions versions = first.value_or(Versions{});
    renew(versions, differing);
    return versions;
  }

  // In preorder, a value that does not dominate this one dominates no later one, and can go.
  void merge(Value* value, uint32_t version) {
    Known& known = known_[hash_of(value, version)];
    if (known.value == nullptr || known.version != version ||
        !dominance_.dominates(known.value->block(), value->block()) ||
        !gives_result_of(known.value, *value)) {
      known = {value, version};
      return;
    }
    known.value->attributes.no_signed_wrap &= value->attributes.no_signed_wrap;
    known.value->attributes.no_unsigned_wrap &= value->attributes.no_unsigned_wrap;
    value->replace_and_erase(result_of(known.value));
    changed_ = true;
  }

  const Dominance dominance_;
  const Loops loops_;
  BlockTable<Spaces> written_in_loop_;  // By header.
  BlockTable<Versions> on_exit_;
  std::unordered_map<uint64_t, Known> known_;
  uint32_t last_version_ = 0;
  bool changed_ = false;
};

}  // namespace

bool number_values(Function& function) { return Numbering(function).run(); }

}  // namespace indium::nir
