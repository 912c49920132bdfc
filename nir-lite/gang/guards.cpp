#include "nir-lite/gang/guards.hpp"

#include <algorithm>

#include "nir-lite/gang/work_item.hpp"

namespace indium::nir {
namespace {

constexpr unsigned deepest_expression = 8;
constexpr unsigned longest_chain = 12;  // Of blocks.

bool has_effect(const Block* block) {
  for (const Value* value : *block)
    if (!value->is(Terminator) && value->has_effect()) return true;
  return false;
}

bool only_returns(const Block* block) {
  for (unsigned length = 0; length < longest_chain && !has_effect(block); ++length) {
    if (!block->terminator()->is(Op::Jump)) return block->terminator()->is(Op::Return);
    block = block->successors()[0];
  }
  return false;
}

}  // namespace

Guards::Guards(const Function& region) : region_(region) {
  const Block* block = region.entry();
  for (unsigned length = 0; length < longest_chain; ++length) {
    Value* exit = block->terminator();
    if (block->predecessors().size() > 1 || has_effect(block) || exit->is(Op::Return)) return;
    const bool works_if_true = exit->is(Op::Jump) || only_returns(exit->blocks()[1]);
    if (!works_if_true && !only_returns(exit->blocks()[0])) return;
    if (exit->is(Op::Branch)) add({exit, 0}, works_if_true, deepest_expression);
    block = exit->blocks()[works_if_true ? 0 : 1];
  }
}

void Guards::add(Use use, bool outcome, unsigned depth) {
  Value* test = use.user->operand(use.index);
  if (depth == 0) return;
  if (test->is(Op::Xor) && test->operand(1)->constant_bits() == 1)
    return add({test, 0}, !outcome, depth - 1);
  if (test->is(outcome ? Op::And : Op::Or)) {
    for (const uint32_t index : {0, 1}) add({test, index}, outcome, depth - 1);
    return;
  }
  const bool is_equality = test->is(outcome ? Op::IEq : Op::INe);
  const bool is_less = test->is(Op::SLt) || test->is(Op::ULt);
  if (!is_equality && !is_less && !test->is(Op::SLe) && !test->is(Op::ULe)) return;
  for (const size_t side : {0, 1}) {
    const std::optional<unsigned> axis = axis_of(test->operand(side), deepest_expression);
    if (!axis || !is_uniform(test->operand(1 - side), deepest_expression)) continue;
    const Guard::Kind order = (side == 0) == outcome ? Guard::Kind::Below : Guard::Kind::Above;
    guards_.push_back({.use = use,
                       .outcome = outcome,
                       .moving = test->operand(side),
                       .limit = test->operand(1 - side),
                       .axis = *axis,
                       .kind = is_equality ? Guard::Kind::Equal : order,
                       .is_signed = !test->is(Op::ULt) && !test->is(Op::ULe),
                       .is_strict = !is_equality && is_less == outcome});
  }
}

bool Guards::is_uniform(const Value* value, unsigned depth) const {
  if (value->is(Op::Param))
    return std::ranges::find(region_.params(), value) - region_.params().begin() >=
           first_group_param;
  if (value->block() == nullptr) return true;
  const bool reads_saved_uniform = value->is(Op::Load) && [&] {
    const Value* pointer = value->operand(0);
    return (pointer->is(Op::PtrAdd) ? pointer->operand(0) : pointer) ==
           param(region_, ItemParam::UniformsIn);
  }();
  return depth != 0 && (value->is_speculatable() || reads_saved_uniform) &&
         std::ranges::all_of(value->operands(),
                             [&](const Value* operand) { return is_uniform(operand, depth - 1); });
}

// For a local ID plus something uniform, in 32 bits or more.
std::optional<unsigned> Guards::axis_of(const Value* value, unsigned depth) const {
  for (unsigned axis = 0; axis < 3; ++axis)
    if (value == region_.params()[axis]) return axis;
  if (depth == 0 || (value->type != i32 && value->type != i64)) return std::nullopt;
  if (value->is(Op::Trunc)) return axis_of(value->operand(0), depth - 1);
  if (!value->is(Op::Add) && !value->is(Op::Sub)) return std::nullopt;
  if (is_uniform(value->operand(1), depth - 1)) return axis_of(value->operand(0), depth - 1);
  if (value->is(Op::Add) && is_uniform(value->operand(0), depth - 1))
    return axis_of(value->operand(1), depth - 1);
  return std::nullopt;
}

Value* Guards::at_first_item(Builder& b, const Value* value, std::span<Value* const> shared) const {
  if (value->is(Op::Param)) {
    const size_t index = std::ranges::find(region_.params(), value) - region_.params().begin();
    return index < first_group_param ? b.constant(i64, 0) : shared[index - first_group_param];
  }
  if (value->block() == nullptr) return b.function().import(*value);
  Value* copy = b.function().create_like(*value);
  copy->attributes.no_signed_wrap = copy->attributes.no_unsigned_wrap = false;
  for (const Value* operand : value->operands())
    copy->add_operand(at_first_item(b, operand, shared));
  return b.insert(copy);
}

GuardedRanges Guards::bound(Builder& b, const std::array<Value*, 3>& sizes,
                            std::span<Value* const> shared) const {
  Value* zero = b.constant(i64, 0);
  GuardedRanges result{.are_exact = b.constant(boolean, 1)};
  for (unsigned axis = 0; axis < 3; ++axis) result.ranges[axis] = {zero, sizes[axis]};
  for (const Guard& guard : guards_) {
    Value* size = sizes[guard.axis];
    Value* first = at_first_item(b, guard.moving, shared);
    Value* limit = at_first_item(b, guard.limit, shared);
    const Op at_most = guard.is_signed ? Op::SLe : Op::ULe;
    Value* is_steady = b.compare(at_most, first, b.add(first, b.resize(size, first->type)));
    // How many work-items are below the limit, or not above it.
    const auto count_up_to = [&](bool inclusive) {
      Value* distance = b.binary(Op::UMin, b.resize(b.sub(limit, first), i64), size);
      return b.select(b.compare(at_most, first, limit),
                      b.binary_with(Op::Add, distance, inclusive ? 1 : 0), zero);
    };
    auto& [begin, end] = result.ranges[guard.axis];
    if (guard.kind != Guard::Kind::Above)
      end = b.binary(Op::UMin, end, b.select(is_steady, count_up_to(!guard.is_strict), size));
    if (guard.kind != Guard::Kind::Below)
      begin = b.binary(Op::UMax, begin, b.select(is_steady, count_up_to(guard.is_strict), zero));
    result.are_exact = b.binary(Op::And, result.are_exact, is_steady);
  }
  return result;
}

void Guards::assume() const {
  for (const Guard& guard : guards_) {
    Value* user = guard.use.user;
    user->set_operand(guard.use.index,
                      user->block()->function().constant(boolean, guard.outcome ? 1 : 0));
  }
}

}  // namespace indium::nir
