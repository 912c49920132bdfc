// Memory and the work-item's surroundings, as OpenCL's SPIR-V has them.
#include "nir-lite/spirv/writer.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "nir-lite/analysis/dominance.hpp"
#include "nir-lite/ir/validate.hpp"
#include "nir-lite/spirv/function_writer.hpp"
#include "nir-lite/spirv/write_lane.hpp"

namespace indium::nir {
namespace spirv {
namespace {

constexpr uint32_t widest_access = 16;  // Bytes.

constexpr std::pair<Op, spv::BuiltIn> axis_queries[] = {
    {Op::LocalId, spv::BuiltInLocalInvocationId},
    {Op::LocalSize, spv::BuiltInWorkgroupSize},
    {Op::GroupId, spv::BuiltInWorkgroupId},
};

// How many of the lanes that are left one access takes.
unsigned piece_size(Type element, unsigned left) {
  const unsigned most = element.is_pointer() ? 1 : std::min(left, widest_access / element.size());
  return most == 3 ? most : std::bit_floor(most);
}

constexpr Dialect opencl{.version = 0x10300,  // The first with ballots and shuffles.
                         .execution_model = spv::ExecutionModelKernel,
                         .addressing_model = spv::AddressingModelPhysical64,
                         .memory_model = spv::MemoryModelOpenCL,
                         .library = "OpenCL.std"};

class Writer final : FunctionWriter {
 public:
  explicit Writer(const Function& kernel)
      : FunctionWriter(kernel, reverse_postorder(kernel), opencl) {}

  Words write(uint32_t sub_group_size) {
    out_.require(spv::CapabilityAddresses);
    out_.require(spv::CapabilityKernel);
    out_.execution_mode(spv::ExecutionModeContractionOff);
    if (sub_group_size != 0) {
      out_.require(spv::CapabilitySubgroupDispatch);
      out_.execution_mode(spv::ExecutionModeSubgroupSize, {sub_group_size});
    }
    write_parameters();
    write_blocks();
    return out_.finish(kernel_.name);
  }

 private:
  void write_parameters() {
    Words types;
    for (const Value* parameter : kernel_.params()) types.push_back(out_.type(parameter->type));
    out_.start_kernel(types);
    for (const Value* parameter : kernel_.params()) {
      if (parameter->type.is_vector()) cannot_write(*parameter);
      values_[parameter] = {out_.emit(spv::OpFunctionParameter, parameter->type, {})};
    }
  }

  // Variables must come first.
  void start_block(const Block& block) override {
    for (const Value* value : block)
      if (value->is(Op::Alloca)) values_[value] = {variable(value->attributes)};
  }

  Id write_lane(const Value& value, Words operands) override {
    return spirv::write_lane(out_, value, std::move(operands));
  }

  Lanes write_instruction(const Value& value) override {
    if (const auto builtin = look_up(axis_queries, value.op))
      return {axis_query(*builtin, value.attributes.axis)};
    switch (value.op) {
      case Op::Alloca: return {out_.emit(spv::OpBitcast, value.type, values_[&value])};
      case Op::Load: return load(value);
      case Op::Store: return store(value);
      case Op::AtomicLoad:
      case Op::AtomicStore:
      case Op::AtomicUpdate:
      case Op::AtomicCompareSwap: return atomic(value);
      case Op::Fence:
      case Op::Barrier: return synchronize(value);
      default: return FunctionWriter::write_instruction(value);
    }
  }

  // Memory.

  Id variable(const Attributes& slot) {
    // IGC puts the work-items' copies end to end, whatever their alignment.
    const Id array = out_.byte_array_type(
        util::align_up(std::max<uint64_t>(slot.size, 1), std::max(slot.align, 1U)));
    const Id result = out_.emit(spv::OpVariable, out_.pointer_type(Space::Private, array),
                                {spv::StorageClassFunction});
    out_.decorate(result, spv::DecorationAlignment, {slot.align});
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
    return {out_.emit(atomic_update(value), type, operands)};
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

  Id axis_query(spv::BuiltIn builtin, uint32_t axis) {
    return out_.emit(spv::OpCompositeExtract, i64,
                     {read_builtin(builtin, i64.with_lanes(3)), axis});
  }
};

}  // namespace
}  // namespace spirv

std::vector<uint32_t> write_spirv(const Function& kernel, uint32_t sub_group_size) {
  verify(kernel, "before code generation");
  return spirv::Writer(kernel).write(sub_group_size);
}

}  // namespace indium::nir
