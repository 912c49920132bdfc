// Atomics, fences, barriers and the clock.
#include "nir-lite/spirv/body.hpp"
#include "nir-lite/spirv/constants.hpp"

namespace indium::nir::spirv {
namespace {

// A scope or an order that is only known at run time gets the strongest.
Scope scope_of(Value* scope) {
  switch (scope->constant_bits().value_or(spv::ScopeCrossDevice)) {
    case spv::ScopeInvocation: return Scope::WorkItem;
    case spv::ScopeSubgroup: return Scope::SubGroup;
    case spv::ScopeWorkgroup: return Scope::WorkGroup;
    case spv::ScopeDevice: return Scope::Device;
    default: return Scope::System;
  }
}

Order order_of(Value* semantics) {
  const uint64_t bits =
      semantics->constant_bits().value_or(spv::MemorySemanticsSequentiallyConsistentMask);
  const auto has = [&](uint64_t mask) { return (bits & mask) != 0; };
  if (has(spv::MemorySemanticsSequentiallyConsistentMask)) return Order::Sequential;
  const bool both = has(spv::MemorySemanticsAcquireReleaseMask);
  const bool acquires = both || has(spv::MemorySemanticsAcquireMask);
  const bool releases = both || has(spv::MemorySemanticsReleaseMask);
  if (acquires) return releases ? Order::AcquireRelease : Order::Acquire;
  return releases ? Order::Release : Order::Relaxed;
}

// An atomic instruction, whose first operands are a pointer, a scope and memory semantics.
class Atomic {
 public:
  Atomic(Body& body, const Instruction& in) : b_(body.b), pointer_(body.value(in[0])) {
    const TypeInfo& type = body.source.pointee(body.source.type_of(in[0]));
    if (type.odd_width != 0) unsupported("atomics of ", type.odd_width, " bits");
    how_.scope = scope_of(body.value(in[1]));
    how_.order = order_of(body.value(in[2]));
    // The translator marks OpenCL 1.x atomics so, yet programs count on them across work-groups.
    if (how_.scope == Scope::WorkGroup && how_.order == Order::Relaxed &&
        pointer_->type.space != Space::Local)
      how_.scope = Scope::Device;
  }

  Value* load(Type type) {
    return reinterpret(b_, b_.emit(Op::AtomicLoad, type.as_int(), {pointer_}, how_), type);
  }
  Value* store(Value* value) {
    return b_.emit(Op::AtomicStore, void_type, {pointer_, bits(value)}, how_);
  }
  Value* update(Combine combine, Value* value) {
    how_.combine = combine;
    Value* operand = combine == Combine::Exchange ? bits(value) : value;
    Value* old = b_.emit(Op::AtomicUpdate, operand->type, {pointer_, operand}, how_);
    return reinterpret(b_, old, value->type);
  }
  Value* compare_swap(Value* expected, Value* desired) {
    Value* old = b_.emit(Op::AtomicCompareSwap, desired->type.as_int(),
                         {pointer_, bits(expected), bits(desired)}, how_);
    return reinterpret(b_, old, desired->type);
  }

 private:
  Value* bits(Value* value) { return reinterpret(b_, value, value->type.as_int()); }

  Builder& b_;
  Value* pointer_;
  Attributes how_;
};

std::optional<Combine> combine_of(spv::Op opcode) {
  switch (opcode) {
    case spv::OpAtomicExchange: return Combine::Exchange;
    case spv::OpAtomicIAdd: return Combine::Add;
    case spv::OpAtomicSMin: return Combine::SMin;
    case spv::OpAtomicUMin: return Combine::UMin;
    case spv::OpAtomicSMax: return Combine::SMax;
    case spv::OpAtomicUMax: return Combine::UMax;
    case spv::OpAtomicAnd: return Combine::And;
    case spv::OpAtomicOr: return Combine::Or;
    case spv::OpAtomicXor: return Combine::Xor;
    case spv::OpAtomicFAddEXT: return Combine::FAdd;
    case spv::OpAtomicFMinEXT: return Combine::FMin;
    case spv::OpAtomicFMaxEXT: return Combine::FMax;
    default: return std::nullopt;
  }
}

Value* subtract(Body& body, const Instruction& in) {
  Value* value = body.value(in[3]);
  return Atomic(body, in).update(Combine::Add, body.b.sub(body.b.constant(value->type, 0), value));
}

Attributes with_flags(const Body& body, Attributes how, const Value* semantics) {
  const std::optional<uint64_t> bits = semantics->constant_bits();
  if (!body.source.options.for_checks || !bits) return how;
  how.skips_local = (*bits & spv::MemorySemanticsWorkgroupMemoryMask) == 0;
  how.skips_global = (*bits & (spv::MemorySemanticsCrossWorkgroupMemoryMask |
                               spv::MemorySemanticsImageMemoryMask)) == 0;
  return how;
}

Value* fence(Body& body, Value* scope, Value* semantics) {
  const Attributes how{.order = order_of(semantics), .scope = scope_of(scope)};
  if (how.order != Order::Relaxed)
    body.b.emit(Op::Fence, void_type, {}, with_flags(body, how, semantics));
  return nothing(body.b);
}

// A barrier orders memory within its own scope; a wider one takes a fence as well.
Value* barrier(Body& body, const Instruction& in) {
  const bool is_sub_group = integer_constant(body.source, in[0]) == spv::ScopeSubgroup;
  const Scope scope = is_sub_group ? Scope::SubGroup : Scope::WorkGroup;
  Value* semantics = body.value(in[2]);
  if (scope_of(body.value(in[1])) > scope) fence(body, body.value(in[1]), semantics);
  return body.b.emit(Op::Barrier, void_type, {}, with_flags(body, {.scope = scope}, semantics));
}

}  // namespace

Value* read_synchronization(Body& body, const Instruction& in) {
  Builder& b = body.b;
  const auto type = [&] { return body.result_type(in).value; };
  if (const std::optional<Combine> combine = combine_of(in.opcode))
    return Atomic(body, in).update(*combine, body.value(in[3]));
  switch (in.opcode) {
    case spv::OpAtomicLoad: return Atomic(body, in).load(type());
    case spv::OpAtomicStore: return Atomic(body, in).store(body.value(in[3]));
    case spv::OpAtomicCompareExchange:
    case spv::OpAtomicCompareExchangeWeak:
      return Atomic(body, in).compare_swap(body.value(in[5]), body.value(in[4]));
    case spv::OpAtomicIIncrement:
      return Atomic(body, in).update(Combine::Add, b.constant(type(), 1));
    case spv::OpAtomicIDecrement:
      return Atomic(body, in).update(Combine::Add, b.constant(type(), ~uint64_t{0}));
    case spv::OpAtomicISub: return subtract(body, in);
    case spv::OpAtomicFlagTestAndSet:
      return b.compare(Op::INe, Atomic(body, in).update(Combine::Exchange, b.constant(i32, 1)),
                       b.constant(i32, 0));
    case spv::OpAtomicFlagClear: return Atomic(body, in).store(b.constant(i32, 0));
    case spv::OpReadClockKHR: return reinterpret(b, b.emit(Op::Clock, i64), type());
    case spv::OpMemoryBarrier: return fence(body, body.value(in[0]), body.value(in[1]));
    case spv::OpControlBarrier: return barrier(body, in);
    default: return nullptr;
  }
}

}  // namespace indium::nir::spirv
