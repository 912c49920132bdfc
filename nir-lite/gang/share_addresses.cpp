// Straight-line strength reduction of addresses:
//
//   %first = ptr_add global* %p, %i   =>  %first = ptr_add global* %p, %i
//   %j = add i64 %i, 16
//   %second = ptr_add global* %p, %j      %second = ptr_add global* %first, i64 16
#include "nir-lite/analysis/linear_address.hpp"
#include "nir-lite/gang/prepare.hpp"
#include "nir-lite/ir/builder.hpp"

namespace indium::nir {

bool share_addresses(Function& function, const GangTarget& target) {
  // Far less than the 4 GiB by which an index that wraps could fool us.
  constexpr int64_t farthest = 1 << 22;
  bool changed = false;
  for (const Block* block : function.blocks()) {
    std::map<std::map<uint32_t, uint64_t>, std::pair<Value*, int64_t>> first_with_terms;
    for (Value* access : *block) {
      if ((!access->is(Op::Load) && !access->is(Op::Store)) || access->attributes.invariant)
        continue;
      Value* pointer = access->operand(0);
      LinearAddress address = LinearAddress::of(pointer, target.small_objects);
      const auto [first, constant] =
          first_with_terms.try_emplace(std::move(address.terms), pointer, address.constant)
              .first->second;
      const auto distance = static_cast<int64_t>(uint64_t(address.constant) - constant);
      if (first == pointer || distance < -farthest || distance > farthest) continue;
      access->set_operand(0, Builder(access).ptr_offset(first, distance));
      changed = true;
    }
  }
  return changed;
}

}  // namespace indium::nir
