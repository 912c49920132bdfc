// number_values forgets all of an address space at each store. Within a block, this forgets only
// what the store may overlap.
#include <algorithm>

#include "nir-lite/analysis/alias.hpp"
#include "nir-lite/passes/memory_passes.hpp"

namespace indium::nir {
namespace {

constexpr size_t most_remembered = 160;  // Each access looks at all of them.

// An access whose location still holds the value that it loaded or stored.
struct Remembered {
  Footprint footprint;
  Value* access;
  bool is_unread;  // A store that no load may have seen.
};

bool are_equal(const LinearAddress& one, const LinearAddress& other) {
  return one.constant == other.constant && one.terms == other.terms;
}

// The launch's objects may be so large that a 32-bit index wraps, so an index must not be able to.
bool is_same_location(const Remembered& known, const Footprint& footprint) {
  if (accessed_type(known.access) != accessed_type(footprint.access) ||
      !are_equal(known.footprint.address, footprint.address))
    return false;
  const Value* one = known.access->operand(0);
  const Value* other = footprint.access->operand(0);
  return one == other || are_equal(LinearAddress::of(one, false), LinearAddress::of(other, false));
}

// Returns whether it erased an instruction.
bool visit(Value* access, std::vector<Remembered>& memory) {
  const bool is_load = access->is(Op::Load);
  Footprint footprint(access);
  const auto same = std::ranges::find_if(
      memory, [&](const Remembered& known) { return is_same_location(known, footprint); });
  if (is_load && same != memory.end()) {
    access->replace_and_erase(same->access->is(Op::Load) ? same->access : same->access->operand(1));
    return true;
  }

  Value* overwritten = same != memory.end() && same->is_unread ? same->access : nullptr;
  const auto overlaps = [&](const Remembered& known) {
    return known.footprint.may_overlap(footprint);
  };
  if (is_load) {
    for (Remembered& known : memory) known.is_unread = known.is_unread && !overlaps(known);
  } else {
    std::erase_if(memory, overlaps);
  }
  if (overwritten != nullptr) overwritten->erase();
  if (memory.size() == most_remembered) memory.erase(memory.begin());
  memory.push_back({std::move(footprint), access, !is_load});
  return overwritten != nullptr;
}

}  // namespace

bool forward_stores(Function& function) {
  bool changed = false;
  for (const Block* block : function.blocks()) {
    std::vector<Remembered> memory;
    for (Value* value : *block) {
      if (value->is_speculatable() || (!value->is(Reads) && !value->is(Writes))) continue;
      if (is_plain_access(value))
        changed |= visit(value, memory);
      else
        memory.clear();
    }
  }
  return changed;
}

}  // namespace indium::nir
