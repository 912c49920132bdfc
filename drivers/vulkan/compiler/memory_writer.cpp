#include "drivers/vulkan/compiler/memory_writer.hpp"

#include <algorithm>

#include "nir-lite/ir/edit.hpp"

namespace indium::vulkan {
namespace {

using namespace nir;

constexpr spirv::Dialect dialect{.version = 0x10500,  // That of Vulkan 1.2.
                                 .execution_model = spv::ExecutionModelGLCompute,
                                 .addressing_model = spv::AddressingModelPhysicalStorageBuffer64,
                                 .memory_model = spv::MemoryModelVulkan,
                                 .library = "GLSL.std.450"};

bool is_synchronization(const Value& value) { return value.is(Op::Barrier) || value.is(Op::Fence); }

// The instructions that index_arrays puts before an access are written with that.
bool is_part_of_address(const Value& value) {
  if (value.type.is_pointer()) return true;
  if (value.uses().size() != 1 || (!value.is(Op::Mul) && !value.is(Op::SExt))) return false;
  const Value& user = *value.uses()[0].user;
  if (value.is(Op::Mul)) return user.is(Op::PtrAdd);
  return user.is(Op::Mul) && is_part_of_address(user);
}

}  // namespace

MemoryWriter::MemoryWriter(const Function& kernel, std::vector<Block*> order, const Target& target)
    : FunctionWriter(kernel, std::move(order), dialect),
      target_(target),
      synchronizes_(any_instruction(kernel, is_synchronization)),
      global_synchronization_(find_global_synchronization(kernel)) {
  out_.require(spv::CapabilityShader);
  out_.require(spv::CapabilityPhysicalStorageBufferAddresses);
  out_.require(spv::CapabilityVulkanMemoryModel);
}

MemoryWriter::Id MemoryWriter::spec_constant(SpecConstant which) {
  Id& id = spec_constants_[which];
  if (id != 0) return id;
  id = out_.declare_new(spv::OpSpecConstant, out_.type(i32), {which == LocalBytes ? 1024U : 1U});
  out_.decorate(id, spv::DecorationSpecId, {which});
  return id;
}

// Variables must come first.
void MemoryWriter::start_block(const Block& block) {
  if (&block != kernel_.entry()) return;
  for (const Value* value : block) {
    if (!value->is(Op::Alloca)) continue;
    // Mesa 25.0 gets a copy of a whole array wrong. With a spare word there is none.
    const uint64_t words = value->attributes.size / i32.size() + 1;
    const Id array = out_.declare(spv::OpTypeArray, 0, {out_.type(i32), out_.constant(i32, words)});
    values_[value] = {out_.emit(spv::OpVariable, out_.pointer_type(Space::Private, array),
                                {spv::StorageClassFunction})};
  }
  if (!kernel_.params().empty()) read_push_constants();
}

// Any members after the first are words.
MemoryWriter::Id MemoryWriter::block_of(const Words& members) {
  const Id block = out_.declare_new(spv::OpTypeStruct, 0, members);
  out_.decorate(block, spv::DecorationBlock);
  for (uint32_t member = 0; member < members.size(); ++member)
    out_.decorate_member(block, member, spv::DecorationOffset, {member * i32.size()});
  return block;
}

void MemoryWriter::read_push_constants() {
  const std::vector<Value*>& words = kernel_.params();
  const Id block = out_.module_variable(spv::StorageClassPushConstant,
                                        block_of(Words(words.size(), out_.type(i32))));
  const Id pointer =
      out_.declare(spv::OpTypePointer, 0, {spv::StorageClassPushConstant, out_.type(i32)});
  for (uint32_t index = 0; index < words.size(); ++index) {
    const Id word = out_.emit(spv::OpAccessChain, pointer, {block, out_.constant(i32, index)});
    values_[words[index]] = {out_.emit(spv::OpLoad, i32, {word})};
  }
}

// With an explicit layout, each type has its own view of the same memory.
MemoryWriter::Id MemoryWriter::local_array(Type element) {
  Id& variable = local_arrays_[out_.type(element)];
  if (variable != 0) return variable;
  const Id length =
      out_.declare(spv::OpSpecConstantOp, out_.type(i32),
                   {spv::OpUDiv, spec_constant(LocalBytes), out_.constant(i32, element.size())});
  const Id array = out_.declare(spv::OpTypeArray, 0, {out_.type(element), length});
  if (!target_.typed_local)
    return variable = out_.module_variable(spv::StorageClassWorkgroup, array);
  out_.require(spv::CapabilityWorkgroupMemoryExplicitLayoutKHR,
               "SPV_KHR_workgroup_memory_explicit_layout");
  if (element == i8) out_.require(spv::CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR);
  if (element == i16) out_.require(spv::CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR);
  out_.decorate(array, spv::DecorationArrayStride, {element.size()});
  variable = out_.module_variable(spv::StorageClassWorkgroup, block_of({array}));
  out_.decorate(variable, spv::DecorationAliased);
  return variable;
}

MemoryWriter::Id MemoryWriter::pointer_to(const Value& access, Type type) {
  const Value& address = *access.operand(0);
  const Id pointee = out_.type(type), zero = out_.constant(i32, 0);
  if (address.is(Op::PtrAdd)) {
    const Id pointer = out_.pointer_type(address.type.space, pointee);
    const Id index = scalar(*address.operand(1)->operand(0), 0);
    if (address.type.space == Space::Private)
      return out_.emit(spv::OpAccessChain, pointer, {scalar(address, 0), index});
    const Id array = local_array(type);
    return out_.emit(spv::OpAccessChain, pointer,
                     target_.typed_local ? Words{array, zero, index} : Words{array, index});
  }
  if (type == i8) out_.require(spv::CapabilityStorageBuffer8BitAccess);
  if (type == i16) out_.require(spv::CapabilityStorageBuffer16BitAccess);
  const auto global = [&](Id target) {
    return out_.declare(spv::OpTypePointer, 0, {spv::StorageClassPhysicalStorageBuffer, target});
  };
  if (!is_read_only(access))
    return out_.emit(spv::OpConvertUToPtr, global(pointee), {scalar(address, 0)});
  // Only so can a pointer be marked, which gets it scalar loads on AMD's GPUs.
  Id& block = read_only_blocks_[pointee];
  if (block == 0) {
    block = block_of({pointee});
    out_.decorate_member(block, 0, spv::DecorationNonWritable);
  }
  const Id whole = out_.emit(spv::OpConvertUToPtr, global(block), {scalar(address, 0)});
  return out_.emit(spv::OpAccessChain, global(pointee), {whole, zero});
}

// Programs from before OpenCL 2.0 exchange data between groups through volatile accesses.
MemoryWriter::Words MemoryWriter::memory_operands(const Value& access) {
  const Space space = access.operand(0)->type.space;
  if (space == Space::Private) return {};
  Words operands = {spv::MemoryAccessMaskNone};
  if (space != Space::Local) operands = {spv::MemoryAccessAlignedMask, access.attributes.align};
  if (access.attributes.is_volatile) {
    operands[0] |= spv::MemoryAccessVolatileMask | spv::MemoryAccessNonPrivatePointerMask |
                   (access.is(Op::Load) ? spv::MemoryAccessMakePointerVisibleMask
                                        : spv::MemoryAccessMakePointerAvailableMask);
    operands.push_back(scope(space == Space::Local ? Scope::WorkGroup : Scope::Device));
  } else if (space == Space::Local ? synchronizes_
                                   : !global_synchronization_.empty() && !is_read_only(access)) {
    operands[0] |= spv::MemoryAccessNonPrivatePointerMask;
  }
  return operands;
}

// All of a device's work is on one queue family, and the host shares no memory with a running
// kernel.
MemoryWriter::Id MemoryWriter::scope(Scope scope) {
  return out_.constant(i32, scope <= Scope::SubGroup    ? spv::ScopeSubgroup
                            : scope == Scope::WorkGroup ? spv::ScopeWorkgroup
                                                        : spv::ScopeQueueFamily);
}

// Vulkan has no sequentially consistent order.
MemoryWriter::Id MemoryWriter::semantics(const Value& value) {
  const Order order = value.is(Op::Barrier) ? Order::AcquireRelease : value.attributes.order;
  const uint32_t global = global_synchronization_.contains(&value)
                              ? uint32_t{spv::MemorySemanticsUniformMemoryMask}
                              : 0;
  constexpr uint32_t available = spv::MemorySemanticsMakeAvailableMask;
  constexpr uint32_t visible = spv::MemorySemanticsMakeVisibleMask;
  const uint32_t how = order == Order::Acquire ? spv::MemorySemanticsAcquireMask | visible
                       : order == Order::Release
                           ? spv::MemorySemanticsReleaseMask | available
                           : spv::MemorySemanticsAcquireReleaseMask | available | visible;
  return out_.constant(i32, how | global | spv::MemorySemanticsWorkgroupMemoryMask);
}

// They are relaxed, between fences.
MemoryWriter::Lanes MemoryWriter::atomic(const Value& value) {
  const Type type = value.is(Op::AtomicStore) ? value.operand(1)->type : value.type;
  if (type == i64) out_.require(spv::CapabilityInt64Atomics);
  const Scope reach =
      std::clamp(value.attributes.scope, Scope::WorkGroup,
                 value.operand(0)->type.space == Space::Local ? Scope::WorkGroup : Scope::Device);
  const Id relaxed = out_.constant(i32, spv::MemorySemanticsMaskNone);
  Words operands = {pointer_to(value, type), scope(reach), relaxed};
  if (value.is(Op::AtomicLoad)) {
    operands.back() =
        out_.constant(i32, spv::MemorySemanticsVolatileMask);  // It stays in its loop.
    return {out_.emit(spv::OpAtomicLoad, type, operands)};
  }
  if (value.is(Op::AtomicCompareSwap)) {
    operands.insert(operands.end(), {relaxed, scalar(value, 2), scalar(value, 1)});
    return {out_.emit(spv::OpAtomicCompareExchange, type, operands)};
  }
  operands.push_back(scalar(value, 1));
  if (value.is(Op::AtomicUpdate)) return {out_.emit(spirv::atomic_update(value), type, operands)};
  out_.statement(spv::OpAtomicStore, operands);
  return {};
}

MemoryWriter::Lanes MemoryWriter::synchronize(const Value& value) {
  const Attributes& how = value.attributes;
  if (target_.lockstep ? is_group_barrier(value) : value.is(Op::Barrier))
    out_.statement(spv::OpControlBarrier, {scope(std::min(how.scope, Scope::WorkGroup)),
                                           scope(how.scope), semantics(value)});
  else if (how.scope != Scope::WorkItem && (value.is(Op::Barrier) || how.order != Order::Relaxed))
    out_.statement(spv::OpMemoryBarrier, {scope(how.scope), semantics(value)});
  return {};
}

MemoryWriter::Lanes MemoryWriter::write_instruction(const Value& value) {
  if (value.is(Op::Alloca)) return values_[&value];
  if (is_part_of_address(value)) return {};
  if (value.is(AtomicAccess)) return atomic(value);
  if (is_synchronization(value)) return synchronize(value);
  if (!value.is(Accesses)) return FunctionWriter::write_instruction(value);

  const Type type = value.is(Op::Load) ? value.type : value.operand(1)->type;
  Words operands = {pointer_to(value, type)};
  if (value.is(Op::Store)) operands.push_back(pack(lanes_of(value.operand(1)), 0, type));
  for (const uint32_t word : memory_operands(value)) operands.push_back(word);
  Lanes lanes;
  if (value.is(Op::Store))
    out_.statement(spv::OpStore, operands);
  else
    unpack(out_.emit(spv::OpLoad, type, std::move(operands)), type, lanes);
  return lanes;
}

}  // namespace indium::vulkan
