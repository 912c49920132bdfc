#include <utility>

#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/layout.hpp"

namespace indium::nir {
namespace {

// Returns the old bits. The builder ends up at the end of a new block.
Value* swap_until_done(Builder& b, Value* pointer, Type bits, const Attributes& how,
                       const std::function<Value*(Value* old)>& replacement) {
  Value* first = b.emit(Op::AtomicLoad, bits, {pointer}, {.align = how.align, .scope = how.scope});
  Block* before = b.block();
  Block* loop = b.function().add_block();
  Block* after = b.function().add_block();
  b.jump(loop);
  b.move_to_end(loop);
  Value* expected = b.phi(bits);
  Value* found =
      b.emit(Op::AtomicCompareSwap, bits, {pointer, expected, replacement(expected)}, how);
  expected->add_incoming(first, before);
  expected->add_incoming(found, loop);
  b.branch(b.compare(Op::IEq, found, expected), after, loop);
  b.move_to_end(after);
  return expected;
}

Value* update_by_swapping(Builder& b, const Value& update) {
  const Attributes& how = update.attributes;
  const Type bits = update.type.as_int();
  Value* old = nullptr;
  swap_until_done(b, update.operand(0), bits,
                  {.align = how.align, .order = how.order, .scope = how.scope},
                  [&](Value* expected) {
                    old = b.bitcast(expected, update.type);
                    return b.bitcast(b.combine(how.combine, old, update.operand(1)), bits);
                  });
  return old;
}

// The builder ends up at the end of a new block.
Value* access_within_word(Builder& b, const Value& atomic) {
  const Type type = atomic.is(Op::AtomicStore) ? atomic.operand(1)->type : atomic.type;
  const Type bits = type.as_int();
  Value* place = b.binary_with(Op::And, b.convert(Op::PtrToInt, atomic.operand(0), i64), 3);
  Value* word = b.ptr_add(atomic.operand(0), b.sub(b.constant(i64, 0), place));
  Value* shift = b.binary_with(Op::Shl, b.resize(place, i32), 3);
  const auto part_of = [&](Value* whole) {
    return b.bitcast(b.resize(b.binary(Op::LShr, whole, shift), bits), type);
  };
  const Attributes how{
      .align = 4, .order = atomic.attributes.order, .scope = atomic.attributes.scope};
  if (atomic.is(Op::AtomicLoad)) return part_of(b.emit(Op::AtomicLoad, i32, {word}, how));

  Value* old = swap_until_done(b, word, i32, how, [&](Value* whole) {
    Value* part = part_of(whole);
    Value* next = atomic.operand(1);
    if (atomic.is(Op::AtomicUpdate)) next = b.combine(atomic.attributes.combine, part, next);
    if (atomic.is(Op::AtomicCompareSwap))
      next = b.select(b.compare(Op::IEq, b.bitcast(part, bits), b.bitcast(next, bits)),
                      atomic.operand(2), part);
    Value* change = b.binary(Op::Xor, b.bitcast(part, bits), b.bitcast(next, bits));
    return b.binary(Op::Xor, whole, b.binary(Op::Shl, b.resize(change, i32), shift));
  });
  return atomic.is(Op::AtomicStore) ? nothing(b) : part_of(old);
}

}  // namespace

// Only the addresses of arguments and image descriptors derive from the block's, and those never
// meet other pointers. A callee gets a descriptor as an image.
bool pass_launch_block(Function& kernel, Space space) {
  Value* block = kernel.add_param(Type::pointer(space));
  rewrite(kernel,
          [&](Builder&, Value* value) { return value->is(Op::LaunchBlock) ? block : nullptr; });
  if (space == Space::Constant) return true;
  std::vector<Value*> pending = {block};
  for (const Function* function : defined_functions(kernel))
    for (const Block* each : function->blocks())
      for (Value* value : *each)
        if (value->is(Op::SpaceCast) && value->operand(0)->type.space == Space::Image)
          pending.push_back(value);
  while (!pending.empty()) {
    Value* pointer = pending.back();
    pending.pop_back();
    pointer->type = block->type;
    for (const Use& use : pointer->uses())
      if (use.user->type == Type::pointer(Space::Constant) && !use.user->is(Reads))
        pending.push_back(use.user);
  }
  return true;
}

Value* load_driver_field(Builder& b, size_t offset, unsigned axis) {
  const Function& kernel = b.function();
  offset += kernel.kernel->launch_block_size() + axis * sizeof(uint64_t);
  return b.load_invariant(i64, b.ptr_offset(kernel.params().front(), offset));
}

abi::ProgramGlobals gather_constants(Function& kernel,
                                     const std::function<Value*(Builder&, Type pointer)>& base) {
  const std::vector<Global*> variables = CallGraph().reach_of(kernel).globals;
  ProgramLayout layout = lay_out_variables({variables.begin(), variables.end()});
  Builder b(kernel.entry()->first());
  for (Global* variable : variables) {
    Value* address = kernel.address_of(variable);
    if (address->uses().empty()) continue;
    address->replace_uses_with(b.ptr_offset(base(b, address->type), layout.offsets.at(variable)));
  }
  return std::move(layout.block);
}

bool keep_subnormal_sums(Function& function) {
  return rewrite(function, [](Builder& b, Value* add) -> Value* {
    if (!add->is(Op::AtomicUpdate) || add->attributes.combine != Combine::FAdd || add->type != f32)
      return nullptr;
    Value* is_tiny = b.compare(Op::FLt, b.unary(Op::FAbs, add->operand(1)), b.real(f32, 0x1p-100));
    return b.if_else(
        is_tiny, [&] { return update_by_swapping(b, *add); },
        [&] { return b.emit(add->op, f32, add->operands(), add->attributes); });
  });
}

bool swap_float_updates(Function& function, unsigned most_bits) {
  return rewrite(function, [&](Builder& b, Value* update) -> Value* {
    if (!update->is(Op::AtomicUpdate) || !update->type.is_float() || update->type.bits > most_bits)
      return nullptr;
    Block* rest = b.split();
    Value* old = update_by_swapping(b, *update);
    b.jump(rest);
    return old;
  });
}

bool widen_atomics(Function& function) {
  return rewrite(function, [](Builder& b, Value* atomic) -> Value* {
    if (!atomic->is(AtomicAccess) ||
        (atomic->is(Op::AtomicStore) ? atomic->operand(1) : atomic)->type.bits >= 32)
      return nullptr;
    Block* rest = b.split();
    Value* old = access_within_word(b, *atomic);
    b.jump(rest);
    return old;
  });
}

bool fence_atomics(Function& function) {
  return rewrite(function, [](Builder& b, Value* atomic) -> Value* {
    if (!atomic->is(AtomicAccess) || atomic->attributes.order == Order::Relaxed) return nullptr;
    const Order order = std::exchange(atomic->attributes.order, Order::Relaxed);
    const bool is_local = atomic->operand(0)->type.space == Space::Local;
    const Scope scope =
        std::min(atomic->attributes.scope, is_local ? Scope::WorkGroup : Scope::System);
    if (order == Order::Sequential)
      b.emit(Op::Fence, void_type, {}, {.order = order, .scope = scope});
    else if (order != Order::Acquire && !atomic->is(Op::AtomicLoad))
      b.emit(Op::Fence, void_type, {}, {.order = Order::Release, .scope = scope});
    if (order != Order::Release && !atomic->is(Op::AtomicStore))
      Builder(atomic->next())
          .emit(Op::Fence, void_type, {}, {.order = Order::Acquire, .scope = scope});
    return atomic;
  });
}

}  // namespace indium::nir
