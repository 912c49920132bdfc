#include "nir-lite/analysis/alias.hpp"

namespace indium::nir {

bool may_share_object(const Value* access, const Value* other) {
  const Space space = access->operand(0)->type.space;
  const Space other_space = other->operand(0)->type.space;
  if (access->attributes.invariant || other->attributes.invariant) return false;
  if (space == Space::Generic || other_space == Space::Generic) return true;
  const uint32_t object = access->attributes.object;
  const uint32_t other_object = other->attributes.object;
  return space == other_space && (object == 0 || other_object == 0 || object == other_object);
}

bool Footprint::may_overlap(const Footprint& other) const {
  if (!may_share_object(access, other.access)) return false;
  if (address.terms != other.address.terms) return true;
  // A 32-bit index that wraps moves an address by a multiple of 4 GiB.
  const auto distance = static_cast<int32_t>(static_cast<uint64_t>(other.address.constant) -
                                             static_cast<uint64_t>(address.constant));
  return distance < int64_t{accessed_type(access).size()} &&
         distance > -int64_t{accessed_type(other.access).size()};
}

}  // namespace indium::nir
