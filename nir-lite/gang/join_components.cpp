// SLP vectorisation within one work-item. Where %a0 and %a1 are the components of %a:
//
//   %b0 = fmul f32 %a0, %s       =>  %both = splat f32x2 %s
//   %b1 = fmul f32 %a1, %s           %b = fmul f32x2 %a, %both
//   %b = compose f32x2 %b0, %b1
#include <algorithm>
#include <bit>

#include "nir-lite/gang/prepare.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

// One scalar for each component of a vector.
using Components = std::vector<Value*>;

constexpr unsigned most_steps = 256;
constexpr unsigned longest_search = 1024;

Components operands_at(const Components& components, size_t index) {
  Components operands;
  for (const Value* component : components) operands.push_back(component->operand(index));
  return operands;
}

bool are_one_value(const Components& components) {
  return std::ranges::count(components, components[0]) == std::ssize(components);
}

// The vector that they were all taken from in order, or null.
Value* origin_of(const Components& components) {
  for (size_t lane = 0; lane < components.size(); ++lane) {
    const Value* component = components[lane];
    if (!component->is(Op::Extract) || component->operand(1)->constant_bits() != lane ||
        component->operand(0) != components[0]->operand(0))
      return nullptr;
  }
  Value* origin = components[0]->operand(0);
  return origin->type.lanes == components.size() ? origin : nullptr;
}

bool are_one_operation(const Components& components) {
  const Value* first = components[0];
  return first->is(Lanewise) && !first->type.is_pointer() &&
         std::ranges::all_of(components, [&](const Value* component) {
           return component->op == first->op && component->attributes == first->attributes &&
                  component->uses().size() == 1 && component->type == first->type &&
                  component->operand(0)->type == first->operand(0)->type;
         });
}

bool can_join(const Components& components, unsigned& steps_left) {
  if (are_one_value(components)) return !components[0]->type.is_pointer();
  if (origin_of(components) != nullptr) return true;
  if (steps_left == 0 || !are_one_operation(components)) return false;
  --steps_left;
  for (size_t index = 0; index < components[0]->operands().size(); ++index)
    if (!can_join(operands_at(components, index), steps_left)) return false;
  return true;
}

// The last of the components, if they all come shortly before `user`. Otherwise `user`.
Value* place_for(const Components& components, Value* user) {
  size_t left = components.size();
  Value* last = nullptr;
  Value* at = user->previous();
  for (unsigned distance = 0; at != nullptr && distance < longest_search; ++distance) {
    if (std::ranges::count(components, at) != 0) {
      if (last == nullptr) last = at;
      if (--left == 0) return last;
    }
    at = at->previous();
  }
  return user;
}

// Each step stays where its components were. All at the end, they would keep every loaded operand
// in a register until then.
Value* join(const Components& components, Value* user) {
  const Value* first = components[0];
  if (are_one_value(components)) return Builder(user).splat(components[0], components.size());
  if (Value* origin = origin_of(components)) return origin;
  Value* place = place_for(components, user);
  std::vector<Value*> operands;
  for (size_t index = 0; index < first->operands().size(); ++index)
    operands.push_back(join(operands_at(components, index), place));
  return Builder(place).emit(first->op, first->type.with_lanes(components.size()), operands,
                             first->attributes);
}

}  // namespace

bool join_components(Function& function) {
  return rewrite(function, [](Builder& /*b*/, Value* value) -> Value* {
    const unsigned lanes = value->type.lanes;
    if (!value->is(Op::Compose) || value->operands().size() != lanes || !std::has_single_bit(lanes))
      return nullptr;
    const Components components(value->operands().begin(), value->operands().end());
    unsigned steps_left = most_steps;
    return can_join(components, steps_left) ? join(components, value) : nullptr;
  });
}

}  // namespace indium::nir
