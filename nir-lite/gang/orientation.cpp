#include "nir-lite/gang/orientation.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "nir-lite/gang/work_item.hpp"

namespace indium::nir {
namespace {

// Another axis than x must be clearly better, as launches seldom make it the long one.
constexpr double worthwhile_saving = 0.8;
constexpr double typical_trips = 8;

enum class Walk : uint8_t { Still, Dense, Scattered };

struct Access {
  const Value* value;
  unsigned loop_depth;
  std::array<Walk, 3> walks{};  // Along each axis.

  double cost_along(unsigned axis) const {
    constexpr double loads[] = {0.5, 1, 4};
    constexpr double stores[] = {1, 1, 6};
    const auto walk = static_cast<size_t>(walks[axis]);
    return (value->is(Op::Load) ? loads : stores)[walk] * std::pow(typical_trips, loop_depth);
  }

  bool gains_from_tile(unsigned row_axis, unsigned axis) const {
    if (value->operand(0)->type.space == Space::Local || accessed_type(value).bits < 32)
      return false;
    if (walks[row_axis] == Walk::Scattered)
      return walks[axis] == Walk::Dense || (loop_depth != 0 && walks[axis] == Walk::Still);
    return loop_depth != 0 && walks[row_axis] == Walk::Dense && walks[axis] == Walk::Still;
  }
};

Walk walk_of(const Value* access, const Divergence& divergence) {
  const Shape address = divergence.shape(access->operand(0));
  if (address.is_flat()) return Walk::Still;
  const bool dense =
      address.is_strided() && std::abs(address.stride) <= 4 * int64_t{accessed_type(access).size()};
  return dense ? Walk::Dense : Walk::Scattered;
}

bool is_shared_access(const Value* value) {
  return (value->is(Op::Load) || value->is(Op::Store)) && !value->attributes.invariant &&
         value->operand(0)->type.space != Space::Private;
}

std::vector<Access> list_accesses(const Function& function, std::span<const unsigned> axes,
                                  const GangTarget& target) {
  std::vector<Access> accesses;
  for (const unsigned axis : axes) {
    const Divergence divergence = row_divergence(function, target, 0, axis);
    size_t index = 0;
    for (const Block* block : divergence.schedule.blocks()) {
      const Loop* loop = divergence.schedule.loops.loop_of(block);
      for (const Value* value : *block) {
        if (!is_shared_access(value)) continue;
        if (index == accesses.size())
          accesses.push_back({value, loop != nullptr ? loop->depth : 0});
        accesses[index++].walks[axis] = walk_of(value, divergence);
      }
    }
  }
  return accesses;
}

}  // namespace

Orientation find_orientation(const Function& function, const GangTarget& target) {
  std::vector<unsigned> axes;
  for (unsigned axis = 0; axis < 3; ++axis)
    if (!function.params()[axis]->uses().empty()) axes.push_back(axis);
  if (axes.size() < 2 || axes[0] != 0) return {};
  const std::vector<Access> accesses = list_accesses(function, axes, target);

  std::array<double, 3> costs{};
  for (const Access& access : accesses)
    for (const unsigned axis : axes)
      costs[axis] += access.cost_along(axis) * (axis == 0 ? worthwhile_saving : 1);
  Orientation best{*std::ranges::min_element(axes, {}, [&](unsigned axis) { return costs[axis]; })};
  for (const unsigned axis : axes) {
    const auto gains = [&](const Access& each) {
      return each.gains_from_tile(best.row_axis, axis);
    };
    if (!best.tile_axis && std::ranges::any_of(accesses, gains)) best.tile_axis = axis;
  }
  return best;
}

void exchange_with_x(Function& function, unsigned axis) {
  Value* x = function.params()[0];
  Value* other = function.params()[axis];
  const std::vector<Use> uses_of_other = other->uses();
  x->replace_uses_with(other);
  for (const Use& use : uses_of_other) use.user->set_operand(use.index, x);
}

}  // namespace indium::nir
