// Short integer expressions, each stored by itself and given values at the edges of their types.
// Code generators have patterns for these, which whole generated programs seldom reach.
#include <functional>

#include "tests/kernels/generator/arithmetic.hpp"
#include "tests/kernels/seeded/seeds.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/opencl.hpp"
#include "tests/support/random.hpp"
#include "util/text.hpp"

namespace indium::generator {
namespace {

using test::Random;
using util::concat;
using Inputs = std::array<uint64_t, 3>;

// In the text, A and B are the operands, T is their type, and U is one in which arithmetic wraps.
struct Operation {
  std::string_view text;
  Wide (*compute)(Type type, Wide a, Wide b);
};

template <Op op>
Wide plain(Type type, Wide a, Wide b) {
  return apply(op, type, a & type.mask(), b & type.mask());
}

template <Op op>
Wide divide(Type type, Wide a, Wide b) {
  return plain<op>(type, a, b == 0 || (b & type.mask()) == type.mask() ? 3 : b);
}

template <Op op>
Wide shift(Type type, Wide a, Wide b) {
  const Type promoted = type.bits < 32 ? int_type : type;
  return plain<op>(promoted, a, b);
}

Wide multiply_add_saturating(Type type, Wide a, Wide b) {
  Wide result = 0;
  if (__builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, 5, &result))
    return type.mask();
  return saturate(type, result);
}

constexpr Operation operations[] = {
    {"(U)A + (U)B", plain<Op::Add>},
    {"(U)A - (U)B", plain<Op::Sub>},
    {"(U)A * (U)B", plain<Op::Mul>},
    {"A / divisor(B)", divide<Op::Div>},
    {"A % divisor(B)", divide<Op::Rem>},
    {"A & B", plain<Op::And>},
    {"A | B", plain<Op::Or>},
    {"A ^ B", plain<Op::Xor>},
    {"(U)A << B", shift<Op::Shl>},
    {"A >> B", shift<Op::Shr>},
    {"min(A, B)", plain<Op::Min>},
    {"max(A, B)", plain<Op::Max>},
    {"mul_hi(A, B)", plain<Op::MulHigh>},
    {"rotate(A, B)", plain<Op::Rotate>},
    {"add_sat(A, B)", plain<Op::AddSat>},
    {"clz(A)", plain<Op::Clz>},
    {"popcount(A)", plain<Op::Popcount>},
    {"mad_sat(A, B, (T)5)", multiply_add_saturating},
    {"-(U)A", [](Type, Wide a, Wide) { return -a; }},
    {"abs(A)", [](Type, Wide a, Wide) { return std::max(a, -a); }},
    {"A & ~B", [](Type, Wide a, Wide b) { return a & ~b; }},
    {"bitselect(A, B, (T)0xf00f0ff0)",
     [](Type type, Wide a, Wide b) { return a ^ ((a ^ b) & (0xf00f0ff0 & type.mask())); }},
    {"-(A < B)", [](Type, Wide a, Wide b) { return -Wide{a < b}; }},
    {"hadd(A, B)", [](Type, Wide a, Wide b) { return (a + b) >> 1; }},
    {"rhadd(A, B)", [](Type, Wide a, Wide b) { return (a + b + 1) >> 1; }},
    {"abs_diff(A, B)", [](Type, Wide a, Wide b) { return std::max(a - b, b - a); }},
    {"sub_sat(A, B)", [](Type type, Wide a, Wide b) { return saturate(type, a - b); }},
};

struct Idiom {
  std::string text;
  std::function<Wide(const Inputs&)> compute;
};

Idiom cast(Type type, const Idiom& idiom) {
  return {concat("(", name_of(type), ")(", idiom.text, ")"),
          [=](const Inputs& in) { return to_wide(type, idiom.compute(in) & type.mask()); }};
}

uint64_t edge_value(Random& random) {
  const uint64_t bit = uint64_t{1}
                       << random.pick({0, 1, 2, 3, 4, 7, 8, 15, 16, 23, 24, 31, 32, 63});
  return random.pick<uint64_t>({bit, bit - 1, -bit, random.below(66), random.next() % bit});
}

Type random_integer_type(Random& random) {
  return {random.pick({Type::Signed, Type::Unsigned}), random.pick({8U, 16U, 32U, 32U, 64U, 64U})};
}

Idiom literal(Random& random) {
  const uint64_t value = edge_value(random);
  return {concat(value, "ul"), [=](const Inputs&) { return value; }};
}

Idiom leaf(Random& random) {
  if (random.one_in(5)) return literal(random);
  const unsigned index = random.below(3);
  return {concat("xyz"[index]), [=](const Inputs& in) { return in[index]; }};
}

// Code generators fold a choice between a result and its operand into the instruction.
Idiom choice(Random& random, Type type, const Idiom& first, const Idiom& second) {
  const Idiom left = cast(type, leaf(random)), right = cast(type, leaf(random));
  return cast(type, {concat(left.text, " < ", right.text, " ? ", first.text, " : ", second.text),
                     [=](const Inputs& in) {
                       return left.compute(in) < right.compute(in) ? first.compute(in)
                                                                   : second.compute(in);
                     }});
}

Idiom random_idiom(Random& random, Type type, unsigned depth) {
  if (depth == 0 || random.one_in(12)) return cast(type, leaf(random));
  if (random.one_in(4)) {
    const Idiom operand = random_idiom(random, random_integer_type(random), depth - 1);
    if (!random.one_in(5)) return cast(type, operand);
    return {concat("convert_", name_of(type), "_sat(", operand.text, ")"),
            [=](const Inputs& in) { return saturate(type, operand.compute(in)); }};
  }
  const Operation operation = operations[random.below(std::size(operations))];
  const Idiom a = random_idiom(random, type, depth - 1);
  const Idiom b =
      random.one_in(3) ? cast(type, literal(random)) : random_idiom(random, type, depth - 1);
  std::string text;
  for (const char letter : operation.text) {
    switch (letter) {
      case 'A': text += a.text; break;
      case 'B': text += b.text; break;
      case 'T': text += name_of(type); break;
      case 'U': text += type.bits == 64 ? "ulong" : "uint"; break;
      default: text += letter;
    }
  }
  Idiom result = cast(type, {text, [=](const Inputs& in) {
                               return operation.compute(type, a.compute(in), b.compute(in));
                             }});
  if (!random.one_in(4)) return result;
  const Idiom& operand = random.one_in(2) ? a : b;
  return random.one_in(2) ? choice(random, type, result, operand)
                          : choice(random, type, operand, result);
}

// The loads are volatile, so that the idioms share nothing.
std::string source_of(const std::vector<Idiom>& idioms) {
  std::string source = concat(R"(
    #define divisor(b) ({ __auto_type d = b; d == 0 || d == (__typeof__(d))-1 ? 3 : d; })
    kernel void idioms(global const volatile ulong* in, global ulong* out) {
      ulong x, y, z;
      in += 3 * get_global_id(0);
      out += get_global_id(0) * )",
                              idioms.size(), ";\n");
  for (const Idiom& idiom : idioms)
    source += concat("x = in[0], y = in[1], z = in[2], *out++ = ", idiom.text, ";\n");
  return source + "}";
}

TEST_CASE("generated integer idioms give what the host computes") {
  for (const uint64_t seed : test::chosen_seeds()) {
    Random random(seed);
    std::vector<Idiom> idioms(48);
    for (Idiom& idiom : idioms) {
      const Type type = random_integer_type(random);
      idiom = random_idiom(random, type, random.between(2, 3));
    }
    std::vector<Inputs> inputs(128);
    for (Inputs& each : inputs)
      for (uint64_t& value : each)
        value = random.pick({edge_value(random), random.next(), random.below(600) - uint64_t{300}});

    const test::Buffer<uint64_t> out(inputs.size() * idioms.size());
    test::Program(source_of(idioms), "-w")
        .run("idioms", {{inputs.size()}}, test::Buffer<Inputs>(inputs), out);
    const std::vector<uint64_t> found = out.read();
    std::string faults;
    for (size_t index = 0; index < idioms.size(); ++index) {
      for (size_t item = 0; item < inputs.size(); ++item) {
        const auto [x, y, z] = inputs[item];
        const auto wanted = static_cast<uint64_t>(idioms[index].compute(inputs[item]));
        const uint64_t got = found[item * idioms.size() + index];
        if (got == wanted) continue;
        faults += concat(idioms[index].text, " of ", x, ", ", y, ", ", z, " is ", got, ", not ",
                         wanted, "\n");
        break;
      }
    }
    INFO("seed " << seed << "\n" << faults);
    CHECK(faults.empty());
  }
}

}  // namespace
}  // namespace indium::generator
