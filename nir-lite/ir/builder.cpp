#include "nir-lite/ir/builder.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace indium::nir {
namespace {

uint64_t half_bits(double value) {
  const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  const double magnitude = std::fabs(value);
  if (std::isnan(value)) return sign | 0x7e00;
  if (magnitude >= 65520.0) return sign | 0x7c00;
  const int exponent = magnitude < 0x1p-14 ? -14 : std::ilogb(magnitude);
  const auto steps = static_cast<uint64_t>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
  // The leading bit of `steps` completes the exponent field, and a carry raises it.
  return sign | ((static_cast<uint64_t>(exponent + 14) << 10) + steps);
}

double half_value(uint64_t pattern) {
  const int exponent = static_cast<int>((pattern >> 10) & 31);
  const auto fraction = static_cast<double>(pattern & 1023);
  double magnitude = std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 0) magnitude = std::ldexp(fraction, -24);
  if (exponent == 31) magnitude = fraction == 0 ? HUGE_VAL : std::nan("");
  return (pattern & 0x8000) != 0 ? -magnitude : magnitude;
}

}  // namespace

uint64_t float_to_bits(double value, unsigned bits) {
  if (bits == 16) return half_bits(value);
  if (bits == 32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  return std::bit_cast<uint64_t>(value);
}

double bits_to_float(uint64_t pattern, unsigned bits) {
  if (bits == 16) return half_value(pattern);
  if (bits == 32) return std::bit_cast<float>(static_cast<uint32_t>(pattern));
  return std::bit_cast<double>(pattern);
}

void Builder::move_to_end(Block* block) {
  block_ = block;
  position_ = nullptr;
}

void Builder::move_before(Value* position) {
  block_ = position->block();
  position_ = position;
  line = position->line;
}

Value* Builder::insert(Value* instruction) {
  if (instruction->line.line == 0) instruction->line = line;
  instruction->move_to(block_, position_);
  return instruction;
}

Value* Builder::emit(Op op, Type type, std::span<Value* const> operands,
                     const Attributes& attributes) {
  Value* value = function_->create(op, type, operands);
  value->attributes = attributes;
  return insert(value);
}

Value* Builder::real(Type type, double value) {
  return constant(type, float_to_bits(value, type.bits));
}

Value* Builder::combine(Combine how, Value* a, Value* b) {
  constexpr Op ops[] = {Op::Add,  Op::Mul,  Op::And,  Op::Or,   Op::Xor,  Op::SMin, Op::SMax,
                        Op::UMin, Op::UMax, Op::FAdd, Op::FMul, Op::FMin, Op::FMax};
  return how == Combine::Exchange ? b : binary(ops[static_cast<unsigned>(how) - 1], a, b);
}

Value* Builder::identity(Combine how, Type type) {
  const uint64_t sign_bit = uint64_t{1} << (type.bits - 1);
  switch (how) {
    case Combine::Mul: return constant(type, 1);
    case Combine::And:
    case Combine::UMin: return constant(type, ~uint64_t{0});
    case Combine::SMin: return constant(type, sign_bit - 1);
    case Combine::SMax: return constant(type, sign_bit);
    case Combine::FMul: return real(type, 1);
    case Combine::FMin: return real(type, HUGE_VAL);
    case Combine::FMax: return real(type, -HUGE_VAL);
    default: return constant(type, 0);
  }
}

Value* Builder::convert(Op op, Value* value, Type to) {
  const Type type = value->type.with_element(to);
  return type == value->type ? value : emit(op, type, {value});
}

Value* Builder::resize(Value* value, Type to, bool is_signed) {
  const Op widen = is_signed ? Op::SExt : Op::ZExt;
  return convert(to.bits < value->type.bits ? Op::Trunc : widen, value, to);
}

Value* Builder::bitcast(Value* value, Type to) {
  return to == value->type ? value : emit(Op::Bitcast, to, {value});
}

Value* Builder::splat(Value* scalar, unsigned lanes) {
  const Type type = scalar->type.with_lanes(lanes);
  if (lanes == 1) return scalar;
  if (scalar->is(Op::Constant)) return constant(type, scalar->lane_bits(0));
  return scalar->is(Op::Undef) ? undef(type) : emit(Op::Splat, type, {scalar});
}

Value* Builder::compose(std::span<Value* const> parts) {
  if (parts.size() == 1) return parts[0];
  unsigned lanes = 0;
  for (const Value* part : parts) lanes += part->type.lanes;
  return emit(Op::Compose, parts[0]->type.with_lanes(lanes), parts);
}

Value* Builder::extract(Value* vector, unsigned lane) {
  if (!vector->type.is_vector()) return vector;
  return emit(Op::Extract, vector->type.element(), {vector, constant(i32, lane)});
}

Value* Builder::swizzle(Value* vector, std::vector<uint64_t> lanes) {
  if (!vector->type.is_vector()) return splat(vector, lanes.size());
  if (lanes.size() == 1) return extract(vector, lanes[0]);
  bool unchanged = lanes.size() == vector->type.lanes;
  for (size_t lane = 0; unchanged && lane < lanes.size(); ++lane) unchanged = lanes[lane] == lane;
  return unchanged ? vector : shuffle(vector, undef(vector->type), std::move(lanes));
}

Value* Builder::slice(Value* vector, unsigned first, unsigned count) {
  std::vector<uint64_t> lanes(count);
  std::iota(lanes.begin(), lanes.end(), first);
  return swizzle(vector, std::move(lanes));
}

Value* Builder::shuffle(Value* a, Value* b, std::vector<uint64_t> lanes) {
  Value* value = emit(Op::Shuffle, a->type.with_lanes(lanes.size()), {a, b});
  value->literals = std::move(lanes);
  return value;
}

Value* Builder::alloca_bytes(uint64_t size, uint32_t align) {
  Value* value = function_->create(Op::Alloca, Type::pointer(Space::Private));
  value->attributes = {.size = size, .align = align};
  value->move_to(function_->entry(), function_->entry()->first());
  return value;
}

Value* Builder::ptr_offset(Value* pointer, uint64_t bytes) {
  return bytes == 0 ? pointer : ptr_add(pointer, constant(pointer->type.as_int(), bytes));
}

Value* Builder::load(Type type, Value* pointer, uint32_t align) {
  return emit(Op::Load, type, {pointer}, {.align = align != 0 ? align : type.element_size()});
}

Value* Builder::load_invariant(Type type, Value* pointer, uint32_t align) {
  Value* value = load(type, pointer, align);
  value->attributes.invariant = true;
  return value;
}

Value* Builder::store(Value* pointer, Value* value, uint32_t align) {
  return emit(Op::Store, void_type, {pointer, value},
              {.align = align != 0 ? align : value->type.element_size()});
}

Value* Builder::load_launch(Type type, uint64_t offset) {
  Value* block = emit(Op::LaunchBlock, Type::pointer(Space::Constant));
  return load_invariant(type, ptr_offset(block, offset));
}

Value* Builder::query(Op op, unsigned axis) {
  return emit(op, i64, {}, {.axis = static_cast<uint8_t>(axis)});
}

Value* Builder::call(Function* callee, std::span<Value* const> arguments) {
  Value* value = emit(Op::Call, callee->result, arguments);
  value->callee = callee;
  return value;
}

Value* Builder::phi(Type type) {
  Value* value = function_->create(Op::Phi, type);
  value->move_to(block_, block_->first());
  return value;
}

void Builder::jump(Block* target) { emit(Op::Jump, void_type)->add_block(target); }

void Builder::branch(Value* condition, Block* if_true, Block* if_false) {
  if (if_true == if_false) return jump(if_true);
  Value* branch = emit(Op::Branch, void_type, {condition});
  branch->add_block(if_true);
  branch->add_block(if_false);
}

void Builder::ret(Value* value) {
  Value* exit = emit(Op::Return, void_type);
  if (value != nullptr) exit->add_operand(value);
}

Block* Builder::split() {
  Block* rest = function_->add_block();
  for (Value* value = position_; value != nullptr;) {
    Value* next = value->next();
    if (value->is(Op::Alloca))
      value->move_to(function_->entry(), function_->entry()->first());
    else
      value->move_to(rest);
    value = next;
  }
  for (Block* successor : rest->successors())
    for (Value* phi : successor->phis()) phi->replace_block(block_, rest);
  position_ = nullptr;
  return rest;
}

Value* Builder::if_else(Value* condition, const Arm& if_true, const Arm& if_false) {
  Block* join = split();
  Value* resume = join->first();
  Block* arms[] = {function_->add_block(), function_->add_block()};
  branch(condition, arms[0], arms[1]);
  Value* merged = nullptr;
  for (Block* arm : arms) {
    move_to_end(arm);
    if (Value* result = arm == arms[0] ? if_true() : if_false()) {
      if (merged == nullptr) merged = Builder(join).phi(result->type);
      merged->add_incoming(result, block_);
    }
    jump(join);
  }
  block_ = join;
  position_ = resume;
  return merged;
}

void Builder::if_then(Value* condition, const std::function<void()>& body) {
  if_else(
      condition,
      [&] {
        body();
        return nullptr;
      },
      [] { return nullptr; });
}

Value* Builder::for_range(Value* first, Value* end, Value* step,
                          const std::function<void(Value*)>& body) {
  Block* exit = split();
  Value* resume = exit->first();
  Block* before = block_;
  Block* header = function_->add_block();
  Block* inside = function_->add_block();
  jump(header);
  move_to_end(header);
  Value* counter = phi(first->type);
  counter->add_incoming(first, before);
  branch(compare(Op::ULt, counter, end), inside, exit);
  move_to_end(inside);
  body(counter);
  counter->add_incoming(add(counter, step), block_);
  jump(header);
  block_ = exit;
  position_ = resume;
  return counter;
}

}  // namespace indium::nir
