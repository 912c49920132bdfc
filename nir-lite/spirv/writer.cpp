// Control flow, vectors, memory and the work-item's surroundings.
#include "nir-lite/spirv/writer.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "nir-lite/analysis/dominance.hpp"
#include "nir-lite/ir/validate.hpp"
#include "nir-lite/spirv/write_lane.hpp"

namespace indium::nir {
namespace spirv {
namespace {

// The IDs of a value's lanes.
using Lanes = Words;

constexpr uint32_t widest_access = 16;  // Bytes.

constexpr std::pair<Op, spv::BuiltIn> axis_queries[] = {
    {Op::LocalId, spv::BuiltInLocalInvocationId},
    {Op::LocalSize, spv::BuiltInWorkgroupSize},
    {Op::GroupId, spv::BuiltInWorkgroupId},
};

constexpr std::pair<Combine, spv::Op> atomic_updates[] = {
    {Combine::Exchange, spv::OpAtomicExchange}, {Combine::Add, spv::OpAtomicIAdd},
    {Combine::And, spv::OpAtomicAnd},           {Combine::Or, spv::OpAtomicOr},
    {Combine::Xor, spv::OpAtomicXor},           {Combine::SMin, spv::OpAtomicSMin},
    {Combine::SMax, spv::OpAtomicSMax},         {Combine::UMin, spv::OpAtomicUMin},
    {Combine::UMax, spv::OpAtomicUMax},
};

// How many of the lanes that are left one access takes.
unsigned piece_size(Type element, unsigned left) {
  const unsigned most = element.is_pointer() ? 1 : std::min(left, widest_access / element.size());
  return most == 3 ? most : std::bit_floor(most);
}

class Writer {
 public:
  explicit Writer(const Function& kernel) : kernel_(kernel), order_(reverse_postorder(kernel)) {}

  Words write(uint32_t sub_group_size) {
    out_.execution_mode(spv::ExecutionModeContractionOff);
    if (sub_group_size != 0) {
      out_.require(spv::CapabilitySubgroupDispatch);
      out_.execution_mode(spv::ExecutionModeSubgroupSize, {sub_group_size});
    }
    write_parameters();
    for (const Block* block : order_) labels_[block] = out_.new_id();
    for (const Block* block : order_) write_block(*block);
    for (const OpenOperand& open : open_operands_)
      out_.code()[open.position] = lanes_of(open.value)[open.lane];
    return out_.finish(kernel_.name);
  }

 private:
  // A phi's operand, which may be written later than the phi.
  struct OpenOperand {
    size_t position;
    const Value* value;
    unsigned lane;
  };

  void write_parameters() {
    Words types;
    for (const Value* parameter : kernel_.params()) types.push_back(out_.type(parameter->type));
    out_.start_kernel(types);
    for (const Value* parameter : kernel_.params()) {
      if (parameter->type.is_vector()) cannot_write(*parameter);
      values_[parameter] = {out_.emit(spv::OpFunctionParameter, parameter->type, {})};
    }
  }

  void write_block(const Block& block) {
    out_.statement(spv::OpLabel, {labels_[&block]});
    // Variables must come first.
    for (const Value* value : block)
      if (value->is(Op::Alloca)) values_[value] = {variable(value->attributes)};
    for (const Value* value : block) values_[value] = write_instruction(*value);
  }

  const Lanes& lanes_of(const Value* value) {
    Lanes& lanes = values_[value];
    if (!lanes.empty()) return lanes;
    // A consumer may let an undefined value spoil what depends on it, so that is zero here.
    if (!value->is(Op::Constant) && !value->is(Op::Undef)) cannot_write(*value);
    for (unsigned lane = 0; lane < value->type.lanes; ++lane)
      lanes.push_back(out_.constant(value->type.element(),
                                    value->is(Op::Constant) ? value->lane_bits(lane) : 0));
    return lanes;
  }
  Id scalar(const Value& user, size_t operand) { return lanes_of(user.operand(operand))[0]; }

  Lanes write_instruction(const Value& value) {
    if (value.is(Lanewise)) return lanewise(value);
    if (value.is(Terminator)) return terminator(value);
    if (const auto builtin = look_up(axis_queries, value.op))
      return {axis_query(*builtin, value.attributes.axis)};
    switch (value.op) {
      case Op::Phi: return phi(value);
      case Op::Alloca: return {out_.emit(spv::OpBitcast, value.type, values_[&value])};
      case Op::Load: return load(value);
      case Op::Store: return store(value);
      case Op::AtomicLoad:
      case Op::AtomicStore:
      case Op::AtomicUpdate:
      case Op::AtomicCompareSwap: return atomic(value);
      case Op::Fence:
      case Op::Barrier: return synchronize(value);
      case Op::SubGroupLocalId: return {sub_group_local_id()};
      case Op::SubGroupBallot: return {ballot(scalar(value, 0))};
      case Op::SubGroupShuffle: return shuffle_work_items(value);
      default: return across_lanes(value);
    }
  }

  Lanes terminator(const Value& value) {
    Words operands;
    if (value.is(Op::Branch)) operands.push_back(scalar(value, 0));
    for (const Block* target : value.blocks()) operands.push_back(labels_[target]);
    out_.statement(value.is(Op::Branch) ? spv::OpBranchConditional
                   : value.is(Op::Jump) ? spv::OpBranch
                                        : spv::OpReturn,
                   operands);
    return {};
  }

  Lanes phi(const Value& value) {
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

  Lanes lanewise(const Value& value) {
    Lanes lanes;
    for (unsigned lane = 0; lane < value.type.lanes; ++lane) {
      Words operands;
      for (const Value* operand : value.operands())
        operands.push_back(lanes_of(operand)[operand->type.is_vector() ? lane : 0]);
      lanes.push_back(write_lane(out_, value, std::move(operands)));
    }
    return lanes;
  }

  Lanes across_lanes(const Value& value) {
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

  Id reduce(spv::Op opcode, Type type, const Lanes& lanes) {
    Id result = lanes[0];
    for (const Id lane : std::span(lanes).subspan(1))
      result = out_.emit(opcode, type, {result, lane});
    return result;
  }

  // `if_so` where `index` is `lane`.
  Id choose(const Value* index, unsigned lane, Type type, Id if_so, Id otherwise) {
    if (const auto known = index->constant_bits()) return *known == lane ? if_so : otherwise;
    const Id is_lane =
        out_.emit(spv::OpIEqual, boolean, {lanes_of(index)[0], out_.constant(i32, lane)});
    return out_.emit(spv::OpSelect, type, {is_lane, if_so, otherwise});
  }

  Id extract(const Value& value) {
    const Lanes& lanes = lanes_of(value.operand(0));
    Id result = lanes[0];
    for (unsigned lane = 1; lane < lanes.size(); ++lane)
      result = choose(value.operand(1), lane, value.type, lanes[lane], result);
    return result;
  }

  Lanes insert(const Value& value) {
    Lanes lanes = lanes_of(value.operand(0));
    for (unsigned lane = 0; lane < lanes.size(); ++lane)
      lanes[lane] =
          choose(value.operand(2), lane, value.type.element(), scalar(value, 1), lanes[lane]);
    return lanes;
  }

  // Joins the lanes of a `piece` that start at `first`.
  Id pack(const Lanes& lanes, size_t first, Type piece) {
    if (!piece.is_vector()) return lanes[first];
    const std::span part = std::span(lanes).subspan(first, piece.lanes);
    return out_.emit(spv::OpCompositeConstruct, piece, {part.begin(), part.end()});
  }

  void unpack(Id packed, Type piece, Lanes& lanes) {
    if (!piece.is_vector()) return lanes.push_back(packed);
    for (unsigned lane = 0; lane < piece.lanes; ++lane)
      lanes.push_back(out_.emit(spv::OpCompositeExtract, piece.element(), {packed, lane}));
  }

  // One of the wider elements at a time.
  Lanes bitcast(const Lanes& source, Type from, Type to) {
    const unsigned bits = std::max(from.bits, to.bits);
    const Type before = from.with_lanes(bits / from.bits);
    const Type after = to.with_lanes(bits / to.bits);
    Lanes lanes;
    for (size_t first = 0; first < source.size(); first += before.lanes)
      unpack(out_.emit(spv::OpBitcast, after, {pack(source, first, before)}), after, lanes);
    return lanes;
  }

  // Memory.

  Id variable(const Attributes& slot) {
    // IGC puts the work-items' copies end to end, whatever their alignment.
    const Id array = out_.byte_array_type(
        util::align_up(std::max<uint64_t>(slot.size, 1), std::max(slot.align, 1U)));
    const Id result = out_.emit(spv::OpVariable, out_.pointer_type(Space::Private, array),
                                {spv::StorageClassFunction});
    out_.decorate(result, spv::DecorationAlignment, slot.align);
    return result;
  }

  // The first operand of an access, as a pointer to the `piece` at `offset`.
  Id pointer_to(const Value& access, Type piece, uint32_t offset = 0) {
    const Type bytes = access.operand(0)->type;
    Id pointer = scalar(access, 0);
    if (offset != 0)
      pointer = out_.emit(spv::OpPtrAccessChain, bytes, {pointer, out_.constant(i64, offset)});
    if (piece == i8) return pointer;
    return out_.emit(spv::OpBitcast, out_.pointer_type(bytes.space, out_.type(piece)), {pointer});
  }

  // Calls visit(pointer, first lane, type, memory mask, alignment) on each piece of an access.
  template <typename Visit>
  void for_each_piece(const Value& access, Type type, const Visit& visit) {
    const Attributes& how = access.attributes;
    const uint32_t mask = spv::MemoryAccessAlignedMask |
                          (how.is_volatile ? uint32_t{spv::MemoryAccessVolatileMask} : 0);
    for (unsigned first = 0; first < type.lanes;) {
      const Type piece = type.with_lanes(piece_size(type.element(), type.lanes - first));
      const uint32_t offset = first * type.element_size();
      visit(pointer_to(access, piece, offset), first, piece, mask,
            1U << std::countr_zero(how.align | offset));
      first += piece.lanes;
    }
  }

  Lanes load(const Value& value) {
    Lanes lanes;
    for_each_piece(value, value.type,
                   [&](Id pointer, unsigned, Type piece, uint32_t mask, uint32_t align) {
                     unpack(out_.emit(spv::OpLoad, piece, {pointer, mask, align}), piece, lanes);
                   });
    return lanes;
  }

  Lanes store(const Value& value) {
    const Lanes& lanes = lanes_of(value.operand(1));
    for_each_piece(
        value, value.operand(1)->type,
        [&](Id pointer, unsigned first, Type piece, uint32_t mask, uint32_t align) {
          out_.statement(spv::OpStore, {pointer, pack(lanes, first, piece), mask, align});
        });
    return {};
  }

  Id scope(Scope scope) {
    constexpr spv::Scope scopes[] = {spv::ScopeInvocation, spv::ScopeSubgroup, spv::ScopeWorkgroup,
                                     spv::ScopeDevice, spv::ScopeCrossDevice};
    return out_.constant(i32, scopes[static_cast<unsigned>(scope)]);
  }

  // An order holds for all memory.
  Id semantics(Order order) {
    constexpr uint32_t orders[] = {
        0, spv::MemorySemanticsAcquireMask, spv::MemorySemanticsReleaseMask,
        spv::MemorySemanticsAcquireReleaseMask, spv::MemorySemanticsSequentiallyConsistentMask};
    constexpr uint32_t memory = uint32_t{spv::MemorySemanticsWorkgroupMemoryMask} |
                                spv::MemorySemanticsCrossWorkgroupMemoryMask;
    return out_.constant(
        i32, order == Order::Relaxed ? 0 : orders[static_cast<unsigned>(order)] | memory);
  }

  Lanes atomic(const Value& value) {
    const Attributes& how = value.attributes;
    const Type type = value.is(Op::AtomicStore) ? value.operand(1)->type : value.type;
    if (type.bits == 64) out_.require(spv::CapabilityInt64Atomics);
    Words operands = {pointer_to(value, type), scope(how.scope), semantics(how.order)};
    if (value.is(Op::AtomicLoad)) return {out_.emit(spv::OpAtomicLoad, type, operands)};
    if (value.is(Op::AtomicCompareSwap)) {
      const bool acquires = how.order != Order::Relaxed && how.order != Order::Release;
      operands.insert(operands.end(), {semantics(acquires ? Order::Acquire : Order::Relaxed),
                                       scalar(value, 2), scalar(value, 1)});
      return {out_.emit(spv::OpAtomicCompareExchange, type, operands)};
    }
    operands.push_back(scalar(value, 1));
    if (value.is(Op::AtomicStore)) {
      out_.statement(spv::OpAtomicStore, operands);
      return {};
    }
    const std::optional<spv::Op> opcode = look_up(atomic_updates, how.combine);
    if (!opcode) cannot_write(value);
    return {out_.emit(*opcode, type, operands)};
  }

  Lanes synchronize(const Value& value) {
    const Id reach = scope(value.attributes.scope);
    if (value.is(Op::Fence))
      out_.statement(spv::OpMemoryBarrier, {reach, semantics(value.attributes.order)});
    else
      out_.statement(spv::OpControlBarrier, {reach, reach, semantics(Order::AcquireRelease)});
    return {};
  }

  // The work-item and its neighbours.

  Id read_builtin(spv::BuiltIn builtin, Type type) {
    return out_.emit(spv::OpLoad, type, {out_.builtin_variable(builtin, type)});
  }

  Id axis_query(spv::BuiltIn builtin, uint32_t axis) {
    return out_.emit(spv::OpCompositeExtract, i64,
                     {read_builtin(builtin, i64.with_lanes(3)), axis});
  }

  Id sub_group_local_id() {
    return out_.emit(spv::OpUConvert, i64,
                     {read_builtin(spv::BuiltInSubgroupLocalInvocationId, i32)});
  }

  Id ballot(Id vote) {
    constexpr Type words = i32.with_lanes(4);
    out_.require(spv::CapabilityGroupNonUniformBallot);
    Lanes lanes;
    unpack(out_.emit(spv::OpGroupNonUniformBallot, words, {scope(Scope::SubGroup), vote}), words,
           lanes);
    return out_.emit(spv::OpBitcast, i64, {pack(lanes, 0, i32.with_lanes(2))});
  }

  Lanes shuffle_work_items(const Value& value) {
    out_.require(spv::CapabilityGroupNonUniformShuffle);
    Lanes lanes = lanes_of(value.operand(0));
    for (Id& lane : lanes)
      lane = out_.emit(spv::OpGroupNonUniformShuffle, value.type.element(),
                       {scope(Scope::SubGroup), lane, scalar(value, 1)});
    return lanes;
  }

  const Function& kernel_;
  const std::vector<Block*> order_;
  Output out_;
  ValueTable<Lanes> values_;
  BlockTable<Id> labels_;
  std::vector<OpenOperand> open_operands_;
};

}  // namespace
}  // namespace spirv

std::vector<uint32_t> write_spirv(const Function& kernel, uint32_t sub_group_size) {
  verify(kernel, "before code generation");
  return spirv::Writer(kernel).write(sub_group_size);
}

}  // namespace indium::nir
