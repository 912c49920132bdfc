#include "nir-lite/spirv/function_writer.hpp"

#include <algorithm>

#include "nir-lite/spirv/write_lane.hpp"

namespace indium::nir::spirv {
namespace {

constexpr std::pair<Combine, spv::Op> atomic_updates[] = {
    {Combine::Exchange, spv::OpAtomicExchange}, {Combine::Add, spv::OpAtomicIAdd},
    {Combine::And, spv::OpAtomicAnd},           {Combine::Or, spv::OpAtomicOr},
    {Combine::Xor, spv::OpAtomicXor},           {Combine::SMin, spv::OpAtomicSMin},
    {Combine::SMax, spv::OpAtomicSMax},         {Combine::UMin, spv::OpAtomicUMin},
    {Combine::UMax, spv::OpAtomicUMax},
};

}  // namespace

spv::Op atomic_update(const Value& update) {
  const std::optional<spv::Op> opcode = look_up(atomic_updates, update.attributes.combine);
  if (!opcode) cannot_write(update);
  return *opcode;
}

void FunctionWriter::write_blocks() {
  for (const Block* block : order_) labels_[block] = out_.new_id();
  for (const Block* block : order_) {
    out_.statement(spv::OpLabel, {labels_[block]});
    start_block(*block);
    for (const Value* value : *block) values_[value] = write_instruction(*value);
  }
  for (const OpenOperand& open : open_operands_)
    out_.code()[open.position] = incoming_lane(*open.value, open.lane);
}

Lanes FunctionWriter::write_instruction(const Value& value) {
  if (value.is(Lanewise)) return lanewise(value);
  if (value.is(Terminator)) return terminator(value);
  switch (value.op) {
    case Op::Phi: return phi(value);
    case Op::SubGroupLocalId: return {sub_group_local_id()};
    case Op::SubGroupBallot: return {ballot(scalar(value, 0))};
    case Op::SubGroupShuffle: return shuffle_work_items(value);
    default: return across_lanes(value);
  }
}

const Lanes& FunctionWriter::lanes_of(const Value* value) {
  Lanes& lanes = values_[value];
  if (!lanes.empty()) return lanes;
  // A consumer may let an undefined value spoil what depends on it, so that is zero here.
  if (!value->is(Op::Constant) && !value->is(Op::Undef)) cannot_write(*value);
  for (unsigned lane = 0; lane < value->type.lanes; ++lane)
    lanes.push_back(
        out_.constant(value->type.element(), value->is(Op::Constant) ? value->lane_bits(lane) : 0));
  return lanes;
}

Lanes FunctionWriter::terminator(const Value& value) {
  Words operands;
  if (value.is(Op::Branch)) operands.push_back(scalar(value, 0));
  for (const Block* target : value.blocks()) operands.push_back(labels_[target]);
  out_.statement(value.is(Op::Branch) ? spv::OpBranchConditional
                 : value.is(Op::Jump) ? spv::OpBranch
                                      : spv::OpReturn,
                 operands);
  return {};
}

Lanes FunctionWriter::phi(const Value& value) {
  constexpr size_t words_before_operands = 3;
  Lanes lanes;
  for (unsigned lane = 0; lane < value.type.lanes; ++lane) {
    const size_t start = out_.code().size() + words_before_operands;
    Words operands;
    for (const Block* from : value.blocks()) {
      if (labels_[from] == 0) continue;  // It is unreachable.
      open_operands_.push_back({start + operands.size(), value.incoming(from), lane});
      operands.insert(operands.end(), {0, labels_[from]});
    }
    lanes.push_back(out_.emit(spv::OpPhi, value.type.element(), std::move(operands)));
  }
  return lanes;
}

// Vectors.

Lanes FunctionWriter::lanewise(const Value& value) {
  Lanes lanes;
  for (unsigned lane = 0; lane < value.type.lanes; ++lane) {
    Words operands;
    for (const Value* operand : value.operands())
      operands.push_back(lanes_of(operand)[operand->type.is_vector() ? lane : 0]);
    lanes.push_back(write_lane(value, std::move(operands)));
  }
  return lanes;
}

Lanes FunctionWriter::across_lanes(const Value& value) {
  Lanes all;
  for (const Value* operand : value.operands())
    all.insert(all.end(), lanes_of(operand).begin(), lanes_of(operand).end());
  switch (value.op) {
    case Op::Likely:
    case Op::Opaque:
    case Op::Compose: return all;
    case Op::Splat: return Lanes(value.type.lanes, all[0]);
    case Op::Bitcast: return bitcast(all, value.operand(0)->type, value.type);
    case Op::Extract: return {extract(value)};
    case Op::Insert: return insert(value);
    case Op::Any: return {reduce(spv::OpLogicalOr, boolean, all)};
    case Op::All: return {reduce(spv::OpLogicalAnd, boolean, all)};
    case Op::Shuffle: {
      Lanes picked;
      for (const uint64_t lane : value.literals) picked.push_back(all[lane]);
      return picked;
    }
    default: cannot_write(value);
  }
}

Id FunctionWriter::reduce(spv::Op opcode, Type type, const Lanes& lanes) {
  Id result = lanes[0];
  for (const Id lane : std::span(lanes).subspan(1))
    result = out_.emit(opcode, type, {result, lane});
  return result;
}

// `if_so` where `index` is `lane`.
Id FunctionWriter::choose(const Value* index, unsigned lane, Type type, Id if_so, Id otherwise) {
  if (const auto known = index->constant_bits()) return *known == lane ? if_so : otherwise;
  const Id is_lane =
      out_.emit(spv::OpIEqual, boolean, {lanes_of(index)[0], out_.constant(i32, lane)});
  return out_.emit(spv::OpSelect, type, {is_lane, if_so, otherwise});
}

Id FunctionWriter::extract(const Value& value) {
  const Lanes& lanes = lanes_of(value.operand(0));
  Id result = lanes[0];
  for (unsigned lane = 1; lane < lanes.size(); ++lane)
    result = choose(value.operand(1), lane, value.type, lanes[lane], result);
  return result;
}

Lanes FunctionWriter::insert(const Value& value) {
  Lanes lanes = lanes_of(value.operand(0));
  for (unsigned lane = 0; lane < lanes.size(); ++lane)
    lanes[lane] =
        choose(value.operand(2), lane, value.type.element(), scalar(value, 1), lanes[lane]);
  return lanes;
}

Id FunctionWriter::pack(const Lanes& lanes, size_t first, Type piece) {
  if (!piece.is_vector()) return lanes[first];
  const std::span part = std::span(lanes).subspan(first, piece.lanes);
  return out_.emit(spv::OpCompositeConstruct, piece, {part.begin(), part.end()});
}

void FunctionWriter::unpack(Id packed, Type piece, Lanes& lanes) {
  if (!piece.is_vector()) return lanes.push_back(packed);
  for (unsigned lane = 0; lane < piece.lanes; ++lane)
    lanes.push_back(out_.emit(spv::OpCompositeExtract, piece.element(), {packed, lane}));
}

// One of the wider elements at a time.
Lanes FunctionWriter::bitcast(const Lanes& source, Type from, Type to) {
  const unsigned bits = std::max(from.bits, to.bits);
  const Type before = from.with_lanes(bits / from.bits);
  const Type after = to.with_lanes(bits / to.bits);
  if (before == after) return source;
  Lanes lanes;
  for (size_t first = 0; first < source.size(); first += before.lanes)
    unpack(out_.emit(spv::OpBitcast, after, {pack(source, first, before)}), after, lanes);
  return lanes;
}

Id FunctionWriter::read_builtin(spv::BuiltIn builtin, Type type) {
  return out_.emit(spv::OpLoad, type, {out_.builtin_variable(builtin, type)});
}

Id FunctionWriter::sub_group_local_id() {
  return out_.emit(spv::OpUConvert, i64,
                   {read_builtin(spv::BuiltInSubgroupLocalInvocationId, i32)});
}

Id FunctionWriter::ballot(Id vote) {
  constexpr Type words = i32.with_lanes(4);
  out_.require(spv::CapabilityGroupNonUniformBallot);
  Lanes lanes;
  unpack(out_.emit(spv::OpGroupNonUniformBallot, words,
                   {out_.constant(i32, spv::ScopeSubgroup), vote}),
         words, lanes);
  return out_.emit(spv::OpBitcast, i64, {pack(lanes, 0, i32.with_lanes(2))});
}

Lanes FunctionWriter::shuffle_work_items(const Value& value) {
  out_.require(spv::CapabilityGroupNonUniformShuffle);
  Lanes lanes = lanes_of(value.operand(0));
  for (Id& lane : lanes)
    lane = out_.emit(spv::OpGroupNonUniformShuffle, value.type.element(),
                     {out_.constant(i32, spv::ScopeSubgroup), lane, scalar(value, 1)});
  return lanes;
}

}  // namespace indium::nir::spirv
