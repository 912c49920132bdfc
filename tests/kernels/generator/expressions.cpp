// No call here has two arguments that draw random numbers: C++ leaves their order open, and a seed
// must give the same program with every compiler. Braced lists are evaluated in order.
#include "tests/kernels/generator/expressions.hpp"

#include <algorithm>

#include "tests/kernels/generator/arithmetic.hpp"

namespace indium::generator {
namespace {

uint64_t item_count(const Program& program) {
  return program.global_size[0] * program.global_size[1] * program.global_size[2];
}

}  // namespace

Expression constant(Type type, uint64_t bits) {
  return {.type = type, .lanes = std::vector<uint64_t>(type.lanes, bits & type.mask())};
}

Expression read(const Variable* variable) {
  return {.op = Op::Read, .type = variable->type, .variable = variable};
}

Expression read(const Variable* array, Expression index) {
  return {.op = Op::Read, .type = array->type, .operands = {std::move(index)}, .variable = array};
}

Expression query(Op op, unsigned axis) { return {.op = op, .type = ulong_type, .lanes = {axis}}; }

Expression cast(Type type, Expression operand) {
  return operand.type == type ? operand : Expression{Op::Convert, type, {std::move(operand)}};
}

Expression binary(Op op, Expression a, Expression b) {
  Type type = a.type;
  if (op >= Op::Equal && op <= Op::Either)
    type = type.lanes == 1 ? int_type : type.with_kind(Type::Signed);
  return {op, type, {std::move(a), std::move(b)}};
}

Expression binary(Op op, Expression a, uint64_t b) {
  Expression right = constant(a.type, b);
  return binary(op, std::move(a), std::move(right));
}

Expression exact(Op op, Expression a, Expression b) {
  Expression result = binary(op, std::move(a), std::move(b));
  result.never_overflows = true;
  return result;
}

Expression exact(Op op, Expression a, uint64_t b) {
  Expression right = constant(a.type, b);
  return exact(op, std::move(a), std::move(right));
}

std::vector<Type> scalar_types(test::Random& random, const Features& features) {
  std::vector<Type> types{{Type::Float, 32}};
  if (features.doubles) types.push_back({Type::Float, 64});
  for (unsigned bits : {8, 16, 32, 64})
    types.push_back({random.pick({Type::Signed, Type::Unsigned}), bits});
  return types;
}

Type random_type(test::Random& random, const Features& features) {
  if (features.mixed_widths) return random.pick(scalar_types(random, features));
  if (!features.all_types) return random.pick({int_type, uint_type});
  const unsigned lanes = random.one_in(4) ? random.pick({2, 2, 3, 3, 4, 4, 4, 8, 16}) : 1;
  if (random.one_in(4))
    return {Type::Float, features.doubles && random.one_in(3) ? 64U : 32U, lanes};
  return {random.pick({Type::Signed, Type::Unsigned}), random.pick({8U, 16U, 32U, 32U, 32U, 64U}),
          lanes};
}

uint64_t random_bits(test::Random& random, Type type) {
  if (type.kind == Type::Float) return from_real(type, random.below(81) / 4.0 - 10);
  const uint64_t top = type.mask();
  if (random.one_in(4)) return random.pick<uint64_t>({0, 1, top, top - 1, top / 2, top / 2 + 1});
  return random.one_in(2) ? random.below(20) : random.next() & top;
}

Expression Expressions::any(Type type, unsigned depth) {
  if (features_.is_long) depth = std::min(depth, 1U);
  if (depth == 0 || random_.one_in(5)) return leaf(type, depth);
  switch (random_.below(10)) {
    case 0: return choice(type, depth - 1);
    case 1: return adapt(any(random_type(random_, features_), depth - 1), type);
    case 2:
      if (type.lanes == 1) return cast(type, condition(depth - 1));
      return {Op::Compose,
              type,
              {any(type.with_lanes(type.lanes / 2), depth - 1),
               any(type.with_lanes(type.lanes - type.lanes / 2), depth - 1)}};
    default: return type.kind == Type::Float ? real(type, depth - 1) : integer(type, depth - 1);
  }
}

Expression Expressions::condition(unsigned depth) {
  if (features_.is_long && !random_.one_in(8)) depth = 0;
  if (features_.mixed_widths && random_.one_in(2))
    return comparison(random_type(random_, features_), depth);
  if (depth != 0 && uniform_ && features_.hidden_uniformity && scope_.local_id != nullptr &&
      random_.one_in(2))
    return binary(Op::Either, binary(Op::Equal, read(scope_.local_id), read(scope_.group_size)),
                  condition(depth - 1));
  if (depth != 0 && random_.one_in(4))
    return {random_.pick({Op::Both, Op::Either}),
            int_type,
            {condition(depth - 1), condition(depth - 1)}};
  switch (random_.below(5)) {
    case 0: {
      const Expression bit = constant(uint_type, 1U << random_.below(4));
      return binary(Op::NotEqual, binary(Op::And, any(uint_type, depth), bit), 0);
    }
    case 1: {
      const Type type = random_.pick({int_type, uint_type, ulong_type});
      const Op op = random_.pick({Op::Less, Op::Less, Op::Equal, Op::NotEqual});
      return {op,
              int_type,
              {cast(type, position()), constant(type, random_.below(random_.pick({3, 40})))}};
    }
    case 2: return bounds_check();
    default: return comparison(random_type(random_, features_).with_lanes(1), depth);
  }
}

Expression Expressions::bounds_check() {
  Expressions uniform(random_, program_, features_, scope_, true);
  const Type type = random_.pick({int_type, uint_type, ulong_type});
  const Expression limit = cast(type, uniform.below(constant(uint_type, item_count(program_)), 0));
  return binary(Op::LessEqual, limit, cast(type, position()));
}

Expression Expressions::comparison(Type type, unsigned depth) {
  const Op op = random_.pick({Op::Less, Op::Less, Op::LessEqual, Op::Equal, Op::NotEqual});
  Expression left = any(type, depth);
  return binary(op, std::move(left), any(type, depth));
}

Expression Expressions::below(Expression limit, unsigned depth) {
  return binary(Op::Rem, any(uint_type, depth), std::move(limit));
}

Expression Expressions::call(Op op, Type type, unsigned arity, unsigned depth) {
  Expression result{op, type};
  while (result.operands.size() < arity) result.operands.push_back(any(type, depth));
  return result;
}

Expression Expressions::choice(Type type, unsigned depth) {
  const bool by_lane = type.lanes > 1 && random_.one_in(2);
  return {
      Op::Conditional,
      type,
      {by_lane ? comparison(type, depth) : condition(depth), any(type, depth), any(type, depth)}};
}

Expression Expressions::integer(Type type, unsigned depth) {
  switch (random_.below(12)) {
    case 0: return division(type, depth);
    case 1:
      return call(random_.pick({Op::Min, Op::Max, Op::Rotate, Op::MulHigh, Op::AddSat}), type, 2,
                  depth);
    case 2: {
      // C promotes a small scalar, and so its shift count has a wider range.
      Expression shift = call(random_.pick({Op::Shl, Op::Shr}), type, 2, depth);
      if (type.bits < 32) shift.operands[1] = binary(Op::And, shift.operands[1], type.bits - 1);
      return shift;
    }
    case 3: {
      const unsigned bits = random_.pick({8, 16, 32, 64});
      const unsigned lanes = type.bits * type.lanes / bits;
      if (type.lanes == 3 || lanes == 0 || lanes > 16)
        return call(random_.pick({Op::Popcount, Op::Clz}), type, 1, depth);
      return {Op::Reinterpret, type, {any({Type::Unsigned, bits, lanes}, depth)}};
    }
    default:
      return call(
          random_.pick({Op::Add, Op::Add, Op::Sub, Op::Mul, Op::Xor, Op::Xor, Op::And, Op::Or}),
          type, 2, depth);
  }
}

Expression Expressions::division(Type type, unsigned depth) {
  Expression result = call(random_.pick({Op::Div, Op::Rem}), type, 2, depth);
  Expression& divisor = result.operands[1];
  if (type.kind == Type::Unsigned && type.lanes == 1 && random_.one_in(2)) {
    divisor = binary(Op::And, divisor, 3);
    return {Op::Conditional, type, {binary(Op::NotEqual, divisor, 0), result, constant(type, 7)}};
  }
  divisor = random_.one_in(2) ? constant(type, random_.pick({1, 2, 3, 4, 7, 8, 64}))
                              : exact(Op::Add, binary(Op::And, divisor, 15), 1);
  return result;
}

// Only operations that OpenCL rounds correctly.
Expression Expressions::real(Type type, unsigned depth) {
  if (random_.one_in(8)) return call(Op::Fma, type, 3, depth);
  if (random_.one_in(8)) return call(random_.pick({Op::FAbs, Op::Floor}), type, 1, depth);
  return call(random_.pick({Op::Add, Op::Add, Op::Sub, Op::Mul, Op::Mul, Op::FMin, Op::FMax}), type,
              2, depth);
}

Expression Expressions::adapt(Expression value, Type type) {
  const Type from = value.type;
  if (from.lanes == type.lanes) return cast(type, std::move(value));
  if (from.lanes == 1) {
    Expression splat{Op::Compose, type};
    splat.operands.assign(type.lanes, cast(type.with_lanes(1), std::move(value)));
    return splat;
  }
  Expression swizzle{Op::Swizzle, from.with_lanes(type.lanes), {std::move(value)}};
  while (swizzle.lanes.size() < type.lanes) swizzle.lanes.push_back(random_.below(from.lanes));
  return cast(type, std::move(swizzle));
}

Expression Expressions::leaf(Type type, unsigned depth) {
  const unsigned kind = random_.below(12);
  const unsigned inner = depth == 0 ? 0 : depth - 1;
  if (kind == 0) return adapt(position(), type);
  if (kind <= 2) return adapt(input_element(inner), type);
  if (kind == 3 && !scope_.tiles.empty())
    return adapt(tile_element(random_.pick(scope_.tiles), inner), type);
  if (kind == 4 && !uniform_) return adapt(own_element(random_.pick(scope_.outputs)), type);
  std::vector<const Variable*> usable;
  for (const Variable* variable : scope_.readable)
    if (variable->is_uniform || !uniform_)
      usable.insert(usable.end(), variable->type == type ? 4 : 1, variable);
  if (kind < 10 && !usable.empty()) return adapt(element_of(random_.pick(usable), inner), type);
  Expression literal{Op::Constant, type};
  while (literal.lanes.size() < type.lanes) literal.lanes.push_back(random_bits(random_, type));
  return literal;
}

// A small number that tells where the work-item or its group is.
Expression Expressions::position() {
  const unsigned axis = random_.one_in(2) ? 0 : random_.below(3);
  const bool in_group = scope_.local_id != nullptr && random_.one_in(2);
  if (!uniform_) {
    if (random_.one_in(2)) return query(in_group ? Op::LocalId : Op::GlobalId, axis);
    return read(in_group ? scope_.local_id : random_.pick(scope_.global_ids));
  }
  if (!in_group) return query(random_.pick({Op::GlobalSize, Op::GlobalOffset}), axis);
  // Uniform, though a compiler can hardly know it.
  if (random_.one_in(3))
    return binary(
        Op::Add, query(Op::GroupId, axis),
        cast(ulong_type, binary(Op::Div, read(scope_.local_id), read(scope_.group_size))));
  return query(random_.pick({Op::GroupId, Op::GroupId, Op::LocalSize, Op::GroupCount}), axis);
}

Expression Expressions::element_of(const Variable* variable, unsigned depth) {
  const unsigned length = variable->length;
  if (length == 0) return read(variable);
  if (scope_.counter != nullptr && scope_.counter_limit <= length &&
      (scope_.counter->is_uniform || !uniform_) && !random_.one_in(4))
    return read(variable, read(scope_.counter));
  if (random_.one_in(2)) return read(variable, constant(int_type, random_.below(length)));
  Expressions indices(random_, program_, features_, scope_, uniform_ || random_.one_in(2));
  return read(variable, indices.below(constant(uint_type, length), depth));
}

Expression Expressions::own_element(const Output& output) {
  const Expression id = read(random_.pick(scope_.global_ids));
  const Expression part = random_.one_in(4)
                              ? cast(id.type, below(constant(uint_type, output.share), 0))
                              : constant(id.type, random_.below(output.share));
  return own_element(output, id, part);
}

Expression Expressions::own_element(const Output& output, const Expression& id,
                                    const Expression& part) const {
  const uint64_t items = item_count(program_);
  const Expression row =
      output.layout == Output::Reversed ? exact(Op::Sub, constant(id.type, items - 1), id) : id;
  const Expression index = output.layout == Output::Together
                               ? exact(Op::Add, exact(Op::Mul, row, output.share), part)
                               : exact(Op::Add, exact(Op::Mul, part, items), row);
  return read(output.buffer, exact(Op::Add, index, output.offset));
}

Expression Expressions::tile_element(const Variable* tile, unsigned depth) {
  const Expression size = read(scope_.group_size);
  const Expression id = read(scope_.local_id);
  switch (uniform_ ? 3 : random_.below(4)) {
    case 0: return read(tile, id);
    case 1: return read(tile, exact(Op::Sub, exact(Op::Sub, size, 1), id));
    case 2: return read(tile, binary(Op::Rem, exact(Op::Add, id, random_.between(1, 9)), size));
    default: return read(tile, below(size, depth));
  }
}

Expression Expressions::row_start() {
  const Expression id = read(random_.pick(scope_.global_ids));
  switch (random_.below(4)) {
    case 0: return cast(id.type, below(constant(uint_type, input_length - row_length), 0));
    case 1: return exact(Op::Mul, binary(Op::Rem, id, 60), 16);
    default: return exact(Op::Mul, id, random_.between(2, 4));
  }
}

// Where the guard fails, the address is far outside the buffer.
Expression Expressions::guarded_input(const Variable* input) {
  const Expression id = read(random_.pick(scope_.global_ids));
  const unsigned edge = random_.between(1, 20);
  const Expression distance = exact(Op::Sub, id, edge);
  if (random_.one_in(2))
    return {Op::Conditional,
            input->type,
            {binary(Op::LessEqual, constant(id.type, edge), id), read(input, distance),
             constant(input->type, 0)}};
  return {Op::Conditional,
          input->type,
          {binary(Op::Equal, id, edge), read(input, exact(Op::Mul, distance, 1 << 22)),
           constant(input->type, 0)}};
}

Expression Expressions::input_element(unsigned depth) {
  const Variable* input = random_.pick(scope_.inputs);
  if (uniform_) return element_of(input, depth);
  const Expression id = read(random_.pick(scope_.global_ids));
  const unsigned step = random_.between(1, 4);
  switch (random_.below(11)) {
    case 0: return element_of(input, depth);
    case 1: return guarded_input(input);
    case 2: return read(input, exact(Op::Add, exact(Op::Mul, id, step), random_.below(step)));
    case 3: return read(input, exact(Op::Sub, constant(id.type, input_length - step), id));
    case 4:
      return read(input, binary(random_.pick({Op::Div, Op::Rem, Op::Xor, Op::Shr}), id, step));
    case 5:  // These two look consecutive, but wrap in the middle of a gang.
      return read(input, cast({Type::Unsigned, 8}, exact(Op::Add, id, 250 + step)));
    case 6: {
      const Expression wrapped = binary(Op::Sub, cast(uint_type, id), step);
      return read(input, binary(Op::Rem, cast(ulong_type, wrapped), 1001));
    }
    case 7:
      return read(input, exact(Op::Add, id, cast(id.type, below(constant(uint_type, 64), 0))));
    case 8: return read(input, binary(Op::And, exact(Op::Add, id, step), 63));
    case 9: return read(input, binary(random_.pick({Op::Min, Op::Max}), id, 11 * step));
    default: return read(input, exact(Op::Add, id, step - 1));
  }
}

}  // namespace indium::generator
