#include <unordered_set>
#include <utility>

#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

bool is_atomic(const Value* value) {
  return value->is(Op::AtomicLoad) || value->is(Op::AtomicStore) || value->is(Op::AtomicUpdate) ||
         value->is(Op::AtomicCompareSwap);
}

}  // namespace

// Only arguments' addresses derive from the block's, and those never meet other pointers.
bool pass_launch_block_by_value(Function& kernel) {
  Value* block = kernel.add_param(Type::pointer(Space::Private));
  rewrite(kernel,
          [&](Builder&, Value* value) { return value->is(Op::LaunchBlock) ? block : nullptr; });
  std::unordered_set<const Value*> seen;
  for (std::vector<Value*> pending = {block}; !pending.empty();) {
    Value* pointer = pending.back();
    pending.pop_back();
    pointer->type = block->type;
    for (const Use& use : pointer->uses())
      if (use.user->type.is_pointer() && !use.user->is(Op::Load) && seen.insert(use.user).second)
        pending.push_back(use.user);
  }
  return true;
}

bool fence_atomics(Function& function) {
  return rewrite(function, [](Builder& b, Value* atomic) -> Value* {
    if (!is_atomic(atomic) || atomic->attributes.order == Order::Relaxed) return nullptr;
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
