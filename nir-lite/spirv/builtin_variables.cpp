#include "nir-lite/spirv/builtin_variables.hpp"

#include "nir-lite/spirv/instruction.hpp"
#include "nir-lite/spirv/names.hpp"

namespace indium::nir::spirv {
namespace {

struct AxisVariable {
  spv::BuiltIn builtin;
  Op query;
  uint64_t beyond;
};

constexpr AxisVariable axis_variables[] = {
    {spv::BuiltInGlobalInvocationId, Op::GlobalId, 0},
    {spv::BuiltInGlobalSize, Op::GlobalSize, 1},
    {spv::BuiltInGlobalOffset, Op::GlobalOffset, 0},
    {spv::BuiltInLocalInvocationId, Op::LocalId, 0},
    {spv::BuiltInWorkgroupSize, Op::LocalSize, 1},
    {spv::BuiltInEnqueuedWorkgroupSize, Op::EnqueuedLocalSize, 1},
    {spv::BuiltInWorkgroupId, Op::GroupId, 0},
    {spv::BuiltInNumWorkgroups, Op::GroupCount, 1},
};

const AxisVariable* find_axis_variable(uint32_t builtin) {
  for (const AxisVariable& variable : axis_variables)
    if (variable.builtin == builtin) return &variable;
  return nullptr;
}

Value* volume(Builder& b, Op size) {
  Value* result = b.query(size, 0);
  for (unsigned axis = 1; axis < 3; ++axis) result = b.mul(result, b.query(size, axis));
  return result;
}

Value* global_linear_id(Builder& b) {
  const auto position = [&](unsigned axis) {
    Value* id = b.query(Op::GlobalId, axis);
    return b.sub(id, b.query(Op::GlobalOffset, axis));
  };
  Value* linear = position(2);
  for (const unsigned axis : {1, 0}) {
    Value* rows = b.mul(linear, b.query(Op::GlobalSize, axis));
    linear = b.add(rows, position(axis));
  }
  return linear;
}

Value* sub_group_count(Builder& b, Op size) {
  Value* width = b.query(Op::MaxSubGroupSize);
  Value* spare = b.binary_with(Op::Sub, width, 1);
  return b.binary(Op::UDiv, b.add(volume(b, size), spare), width);
}

// The last sub-group of a work-group has the work-items that are left.
Value* sub_group_size(Builder& b) {
  Value* width = b.query(Op::MaxSubGroupSize);
  Value* before = b.mul(b.query(Op::SubGroupId), width);
  return b.binary(Op::UMin, b.sub(volume(b, Op::LocalSize), before), width);
}

Value* sub_group_mask(Builder& b, uint32_t builtin) {
  Value* own = b.binary(Op::Shl, b.constant(i64, 1), b.query(Op::SubGroupLocalId));
  if (builtin == spv::BuiltInSubgroupEqMask) return own;
  Value* lower = b.binary_with(Op::Sub, own, 1);
  if (builtin == spv::BuiltInSubgroupLeMask || builtin == spv::BuiltInSubgroupGtMask)
    lower = b.binary(Op::Or, lower, own);
  if (builtin == spv::BuiltInSubgroupLtMask || builtin == spv::BuiltInSubgroupLeMask) return lower;
  return b.binary(Op::Xor, lanes_below(b, b.query(Op::MaxSubGroupSize)), lower);
}

Value* natural_value(Builder& b, uint32_t builtin) {
  if (const AxisVariable* variable = find_axis_variable(builtin)) {
    Value* axes[] = {b.query(variable->query, 0), b.query(variable->query, 1),
                     b.query(variable->query, 2)};
    return b.compose(axes);
  }
  switch (builtin) {
    case spv::BuiltInWorkDim: return b.query(Op::WorkDim);
    case spv::BuiltInGlobalLinearId: return global_linear_id(b);
    case spv::BuiltInLocalInvocationIndex: return b.query(Op::LocalLinearId);
    case spv::BuiltInSubgroupId: return b.query(Op::SubGroupId);
    case spv::BuiltInSubgroupLocalInvocationId: return b.query(Op::SubGroupLocalId);
    case spv::BuiltInSubgroupMaxSize: return b.query(Op::MaxSubGroupSize);
    case spv::BuiltInSubgroupSize: return sub_group_size(b);
    case spv::BuiltInNumSubgroups: return sub_group_count(b, Op::LocalSize);
    case spv::BuiltInNumEnqueuedSubgroups: return sub_group_count(b, Op::EnqueuedLocalSize);
    case spv::BuiltInSubgroupEqMask:
    case spv::BuiltInSubgroupGeMask:
    case spv::BuiltInSubgroupGtMask:
    case spv::BuiltInSubgroupLeMask:
    case spv::BuiltInSubgroupLtMask: return lanes_to_vector(b, sub_group_mask(b, builtin));
    default: unsupported(named(Kind::BuiltIn, builtin));
  }
}

}  // namespace

Value* read_builtin_variable(Builder& b, uint32_t builtin, Type type) {
  if (!type.is_int()) malformed("built-in variable ", builtin, " has a wrong type");
  return b.resize(natural_value(b, builtin), type);
}

Value* read_builtin_axis(Builder& b, uint32_t builtin, Value* axis) {
  const AxisVariable* variable = find_axis_variable(builtin);
  if (variable == nullptr) return nullptr;
  Value* result = b.constant(i64, variable->beyond);
  if (const std::optional<uint64_t> known = axis->constant_bits())
    return *known < 3 ? b.query(variable->query, *known) : result;
  for (const unsigned candidate : {2, 1, 0}) {
    Value* matches = b.compare(Op::IEq, axis, b.constant(axis->type, candidate));
    result = b.select(matches, b.query(variable->query, candidate), result);
  }
  return result;
}

// `count` is from 1 to 64.
Value* lanes_below(Builder& b, Value* count) {
  return b.binary(Op::LShr, b.constant(i64, ~uint64_t{0}), b.sub(b.constant(i64, 64), count));
}

Value* lanes_to_vector(Builder& b, Value* lanes) {
  Value* words[] = {b.resize(lanes, i32), b.resize(b.binary_with(Op::LShr, lanes, 32), i32),
                    b.constant(i32, 0), b.constant(i32, 0)};
  return b.compose(words);
}

Value* lanes_from_vector(Builder& b, Value* vector) {
  Value* low = b.resize(b.extract(vector, 0), i64);
  return b.binary(Op::Or, low, b.binary_with(Op::Shl, b.resize(b.extract(vector, 1), i64), 32));
}

}  // namespace indium::nir::spirv
