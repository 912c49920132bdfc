// Work-group and sub-group instructions, from the few collectives that the IR has.
#include <bit>

#include "nir-lite/spirv/body.hpp"
#include "nir-lite/spirv/builtin_variables.hpp"
#include "nir-lite/spirv/constants.hpp"

namespace indium::nir::spirv {
namespace {

std::optional<Combine> combine_of(spv::Op opcode) {
  switch (opcode) {
    case spv::OpGroupIAdd:
    case spv::OpGroupNonUniformIAdd: return Combine::Add;
    case spv::OpGroupFAdd:
    case spv::OpGroupNonUniformFAdd: return Combine::FAdd;
    case spv::OpGroupIMulKHR:
    case spv::OpGroupNonUniformIMul: return Combine::Mul;
    case spv::OpGroupFMulKHR:
    case spv::OpGroupNonUniformFMul: return Combine::FMul;
    case spv::OpGroupSMin:
    case spv::OpGroupNonUniformSMin: return Combine::SMin;
    case spv::OpGroupUMin:
    case spv::OpGroupNonUniformUMin: return Combine::UMin;
    case spv::OpGroupFMin:
    case spv::OpGroupNonUniformFMin: return Combine::FMin;
    case spv::OpGroupSMax:
    case spv::OpGroupNonUniformSMax: return Combine::SMax;
    case spv::OpGroupUMax:
    case spv::OpGroupNonUniformUMax: return Combine::UMax;
    case spv::OpGroupFMax:
    case spv::OpGroupNonUniformFMax: return Combine::FMax;
    case spv::OpGroupBitwiseAndKHR:
    case spv::OpGroupLogicalAndKHR:
    case spv::OpGroupNonUniformBitwiseAnd:
    case spv::OpGroupNonUniformLogicalAnd: return Combine::And;
    case spv::OpGroupBitwiseOrKHR:
    case spv::OpGroupLogicalOrKHR:
    case spv::OpGroupNonUniformBitwiseOr:
    case spv::OpGroupNonUniformLogicalOr: return Combine::Or;
    case spv::OpGroupBitwiseXorKHR:
    case spv::OpGroupLogicalXorKHR:
    case spv::OpGroupNonUniformBitwiseXor:
    case spv::OpGroupNonUniformLogicalXor: return Combine::Xor;
    default: return std::nullopt;
  }
}

Scan scan_of(uint32_t operation) {
  switch (operation) {
    case spv::GroupOperationReduce:
    case spv::GroupOperationClusteredReduce: return Scan::Reduce;
    case spv::GroupOperationInclusiveScan: return Scan::Inclusive;
    case spv::GroupOperationExclusiveScan: return Scan::Exclusive;
    default: unsupported("group operation ", operation);
  }
}

// Drivers see collectives on scalar numbers only.
Value* per_component(Builder& b, Op op, Value* value, Value* second, const Attributes& how = {}) {
  if (value->type.is_bool()) {
    Value* bits = per_component(b, op, b.resize(value, i32, true), second, how);
    return b.compare(Op::INe, bits, b.constant(bits->type, 0));
  }
  std::vector<Value*> components;
  for (unsigned lane = 0; lane < value->type.lanes; ++lane) {
    Value* result = b.emit(op, value->type.element(), {b.extract(value, lane)}, how);
    if (second != nullptr) result->add_operand(second);
    components.push_back(result);
  }
  return b.compose(components);
}

// A group instruction, whose first operand is its execution scope.
class Collective {
 public:
  Collective(Body& body, const Instruction& in) : body_(body), b_(body.b), in_(in) {}

  Value* reduce(Combine combine) {
    Attributes how{.combine = combine, .scan = scan_of(in_[1])};
    if (in_[1] == spv::GroupOperationClusteredReduce) how.cluster = cluster_size(3);
    return per_component(b_, is_work_group() ? Op::WorkGroupReduce : Op::SubGroupReduce, operand(2),
                         nullptr, how);
  }

  Value* any(Value* predicate) {
    if (is_work_group())
      return per_component(b_, Op::WorkGroupReduce, predicate, nullptr, {.combine = Combine::Or});
    return is_nonzero(ballot(predicate));
  }
  Value* all(Value* predicate) { return b_.invert(any(b_.invert(predicate))); }

  Value* all_equal() {
    Value* value = operand(1);
    if (value->type.is_bool()) value = b_.resize(value, i32);
    Value* same = b_.compare(value->type.is_float() ? Op::FEq : Op::IEq, value,
                             shuffle(value, first_active_lane()));
    return all(same->type.is_vector() ? b_.emit(Op::All, boolean, {same}) : same);
  }

  Value* elect() {
    Value* first = first_active_lane();
    return b_.compare(Op::IEq, own_lane(), first);
  }

  Value* broadcast() {
    if (!is_work_group()) return shuffle(operand(1), b_.extract(operand(2), 0));
    Value* place = b_.resize(operand(2), i64);
    unsigned axis = std::min<unsigned>(place->type.lanes, 3) - 1;
    Value* linear = b_.extract(place, axis);
    while (axis-- > 0) {
      Value* rows = b_.mul(linear, b_.query(Op::LocalSize, axis));
      linear = b_.add(rows, b_.extract(place, axis));
    }
    return per_component(b_, Op::WorkGroupBroadcast, operand(1), linear);
  }
  Value* broadcast_first() { return shuffle(operand(1), first_active_lane()); }

  // Reads the lane that `op` makes of this one and the last operand.
  Value* shuffle_relative(Op op) { return shuffle(operand(1), relative_lane(op)); }

  Value* rotate() {
    Value* size = in_.size() > 3 ? b_.constant(i32, cluster_size(3))
                                 : b_.resize(b_.query(Op::MaxSubGroupSize), i32);
    Value* inside = b_.binary_with(Op::Sub, size, 1);
    Value* step = b_.binary(Op::And, relative_lane(Op::Add), inside);
    Value* outside = b_.invert(inside);
    return shuffle(operand(1), b_.binary(Op::Or, b_.binary(Op::And, own_lane(), outside), step));
  }

  Value* ballot_vector() { return lanes_to_vector(b_, ballot(operand(1))); }
  Value* own_ballot_bit() { return ballot_bit(own_lane()); }
  Value* ballot_bit(Value* lane) {
    Value* lanes = lanes_from_vector(b_, operand(1));
    return is_nonzero(b_.binary_with(Op::And, b_.binary(Op::LShr, lanes, b_.resize(lane, i64)), 1));
  }
  Value* ballot_bit_count() {
    const Scan scan = scan_of(in_[1]);
    Value* lanes = existing_lanes(operand(2));
    if (scan != Scan::Reduce) {
      Value* first_left_out = b_.binary(Op::Shl, b_.constant(i64, scan == Scan::Inclusive ? 2 : 1),
                                        b_.query(Op::SubGroupLocalId));
      lanes = b_.binary(Op::And, lanes, b_.binary_with(Op::Sub, first_left_out, 1));
    }
    return as_result(b_.unary(Op::Popcount, lanes));
  }
  Value* lowest_ballot_bit() { return as_result(b_.unary(Op::Ctz, existing_lanes(operand(1)))); }
  Value* highest_ballot_bit() {
    return as_result(b_.sub(b_.constant(i64, 63), b_.unary(Op::Clz, existing_lanes(operand(1)))));
  }

  // The stride is that of the global side. Events need no state: waiting is a barrier.
  Value* async_copy() {
    if (!is_work_group()) unsupported("asynchronous copies by a sub-group");
    const TypeInfo* pointee = &body_.source.pointee(body_.source.type_of(in_[1]));
    // LLVM's back end passes an array's address for that of its first element.
    while (pointee->kind == spv::OpTypeArray) pointee = pointee->element;
    const TypeInfo& element = *pointee;
    if (element.size > UINT16_MAX) unsupported("asynchronous copies of so large a type");
    Value* count = b_.resize(operand(3), i64);
    Value* strides[] = {b_.constant(i64, 1), b_.resize(operand(4), i64)};
    if (operand(1)->type.space != Space::Local) std::swap(strides[0], strides[1]);
    b_.emit(Op::WorkGroupCopy, void_type, {operand(1), operand(2), count, strides[0], strides[1]},
            {.element_size = static_cast<uint32_t>(element.size), .align = element.align});
    return b_.constant(i64, 1);
  }

 private:
  Value* operand(size_t index) { return body_.value(in_[index]); }
  Value* as_result(Value* number) { return b_.resize(number, body_.result_type(in_).value); }
  Value* is_nonzero(Value* bits) { return b_.compare(Op::INe, bits, b_.constant(bits->type, 0)); }

  bool is_work_group() {
    const uint64_t scope = integer_constant(body_.source, in_[0]);
    if (scope != spv::ScopeWorkgroup && scope != spv::ScopeSubgroup)
      unsupported("execution scope ", scope);
    return scope == spv::ScopeWorkgroup;
  }
  uint32_t cluster_size(size_t index) {
    const uint64_t size = integer_constant(body_.source, in_[index]);
    if (!std::has_single_bit(size)) malformed("a cluster size of ", size);
    return std::min<uint64_t>(size, 64);  // No sub-group is larger.
  }

  Value* ballot(Value* predicate) { return b_.emit(Op::SubGroupBallot, i64, {predicate}); }
  Value* own_lane() { return b_.resize(b_.query(Op::SubGroupLocalId), i32); }
  Value* relative_lane(Op op) {
    Value* lane = own_lane();
    return b_.binary(op, lane, b_.resize(operand(2), i32));
  }
  Value* first_active_lane() {
    return b_.resize(b_.unary(Op::Ctz, ballot(b_.constant(boolean, 1))), i32);
  }
  Value* existing_lanes(Value* vector) {
    Value* lanes = lanes_from_vector(b_, vector);
    return b_.binary(Op::And, lanes, lanes_below(b_, b_.query(Op::MaxSubGroupSize)));
  }
  Value* shuffle(Value* value, Value* lane) { return shuffle_lanes(b_, value, lane); }

  Body& body_;
  Builder& b_;
  const Instruction& in_;
};

}  // namespace

Value* shuffle_lanes(Builder& b, Value* value, Value* lane) {
  return per_component(b, Op::SubGroupShuffle, value, b.resize(lane, i32));
}

Value* read_group(Body& body, const Instruction& in) {
  Collective group(body, in);
  if (const std::optional<Combine> combine = combine_of(in.opcode)) return group.reduce(*combine);
  switch (in.opcode) {
    case spv::OpGroupAll:
    case spv::OpGroupNonUniformAll: return group.all(body.value(in[1]));
    case spv::OpGroupAny:
    case spv::OpGroupNonUniformAny: return group.any(body.value(in[1]));
    case spv::OpGroupNonUniformAllEqual: return group.all_equal();
    case spv::OpGroupNonUniformElect: return group.elect();
    case spv::OpGroupBroadcast:
    case spv::OpGroupNonUniformBroadcast:
    case spv::OpGroupNonUniformShuffle: return group.broadcast();
    case spv::OpGroupNonUniformBroadcastFirst: return group.broadcast_first();
    case spv::OpGroupNonUniformShuffleXor: return group.shuffle_relative(Op::Xor);
    case spv::OpGroupNonUniformShuffleUp: return group.shuffle_relative(Op::Sub);
    case spv::OpGroupNonUniformShuffleDown: return group.shuffle_relative(Op::Add);
    case spv::OpGroupNonUniformRotateKHR: return group.rotate();
    case spv::OpGroupNonUniformBallot: return group.ballot_vector();
    case spv::OpGroupNonUniformInverseBallot: return group.own_ballot_bit();
    case spv::OpGroupNonUniformBallotBitExtract: return group.ballot_bit(body.value(in[2]));
    case spv::OpGroupNonUniformBallotBitCount: return group.ballot_bit_count();
    case spv::OpGroupNonUniformBallotFindLSB: return group.lowest_ballot_bit();
    case spv::OpGroupNonUniformBallotFindMSB: return group.highest_ballot_bit();
    case spv::OpGroupAsyncCopy: return group.async_copy();
    case spv::OpGroupWaitEvents:
      return body.b.emit(
          Op::Barrier, void_type, {},
          {.awaits_copies = body.source.options.for_checks, .scope = Scope::WorkGroup});
    default: return nullptr;
  }
}

}  // namespace indium::nir::spirv
