#pragma once

#include <functional>
#include <initializer_list>

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// Adds instructions at a position. It folds nothing, but returns the operand for a no-op.
class Builder {
 public:
  explicit Builder(Block* block) : function_(&block->function()), block_(block) {}
  // Inserts before `position`, with its source line.
  explicit Builder(Value* position) : Builder(position->block()) { move_before(position); }

  Function& function() const { return *function_; }
  Block* block() const { return block_; }
  void move_to_end(Block* block);
  void move_before(Value* position);
  SourceLine line;

  Value* insert(Value* instruction);
  Value* emit(Op op, Type type, std::span<Value* const> operands,
              const Attributes& attributes = {});
  Value* emit(Op op, Type type, std::initializer_list<Value*> operands = {},
              const Attributes& attributes = {}) {
    return emit(op, type, std::span(operands.begin(), operands.size()), attributes);
  }

  // Constants fill every lane of a vector type.
  Value* constant(Type type, uint64_t bits) { return function_->constant(type, bits); }
  Value* real(Type type, double value);
  Value* undef(Type type) { return function_->undef(type); }

  // The result has the type of `a`.
  Value* unary(Op op, Value* a) { return emit(op, a->type, {a}); }
  Value* binary(Op op, Value* a, Value* b) { return emit(op, a->type, {a, b}); }
  Value* binary_with(Op op, Value* a, uint64_t b) { return binary(op, a, constant(a->type, b)); }
  Value* add(Value* a, Value* b) { return binary(Op::Add, a, b); }
  Value* sub(Value* a, Value* b) { return binary(Op::Sub, a, b); }
  Value* mul(Value* a, Value* b) { return binary(Op::Mul, a, b); }
  Value* invert(Value* a) { return binary_with(Op::Xor, a, ~uint64_t{0}); }
  Value* compare(Op op, Value* a, Value* b) { return emit(op, a->type.as_bool(), {a, b}); }
  Value* select(Value* condition, Value* if_true, Value* if_false) {
    return emit(Op::Select, if_true->type, {condition, if_true, if_false});
  }
  Value* combine(Combine how, Value* a, Value* b);
  // The x for which combine(how, x, y) is y.
  Value* identity(Combine how, Type type);

  // Conversions keep the lane count of `value`, and take the element type from `to`.
  Value* convert(Op op, Value* value, Type to);
  Value* resize(Value* value, Type to, bool is_signed = false);
  Value* bitcast(Value* value, Type to);  // `to` is the whole type.

  // These four treat a scalar as a vector of one lane.
  Value* splat(Value* scalar, unsigned lanes);
  Value* compose(std::span<Value* const> parts);
  Value* extract(Value* vector, unsigned lane);
  Value* swizzle(Value* vector, std::vector<uint64_t> lanes);
  Value* slice(Value* vector, unsigned first, unsigned count);
  Value* shuffle(Value* a, Value* b, std::vector<uint64_t> lanes);

  // Goes to the entry block, wherever the builder is.
  Value* alloca_bytes(uint64_t size, uint32_t align);
  Value* ptr_add(Value* pointer, Value* bytes) { return binary(Op::PtrAdd, pointer, bytes); }
  Value* ptr_offset(Value* pointer, uint64_t bytes);
  // An `align` of 0 means the element's size.
  Value* load(Type type, Value* pointer, uint32_t align = 0);
  Value* load_invariant(Type type, Value* pointer, uint32_t align = 0);
  Value* store(Value* pointer, Value* value, uint32_t align = 0);
  // Reads the launch block.
  Value* load_launch(Type type, uint64_t offset);
  // A work-item query, such as Op::LocalId.
  Value* query(Op op, unsigned axis = 0);

  Value* call(Function* callee, std::span<Value* const> arguments);
  // Goes to the top of the current block.
  Value* phi(Type type);
  void jump(Block* target);
  void branch(Value* condition, Block* if_true, Block* if_false);
  void ret(Value* value = nullptr);

  // Structured control flow at any position; the builder ends up after it. Each arm returns its
  // result, or null for none, and may add control flow of its own.
  using Arm = std::function<Value*()>;
  Value* if_else(Value* condition, const Arm& if_true, const Arm& if_false);
  void if_then(Value* condition, const std::function<void()>& body);
  // for (i = first; i < end; i += step) body(i), compared without sign. Returns the last i.
  Value* for_range(Value* first, Value* end, Value* step, const std::function<void(Value*)>& body);
  // Moves all that follows the position to a new block, which it returns. The builder stays at the
  // end of the first half, which has no terminator.
  Block* split();

 private:
  Function* function_;
  Block* block_;
  Value* position_ = nullptr;
};

// Between a floating-point type's bits and their value; narrowing rounds to nearest even.
uint64_t float_to_bits(double value, unsigned bits);
double bits_to_float(uint64_t pattern, unsigned bits);

}  // namespace indium::nir
