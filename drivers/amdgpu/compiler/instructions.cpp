// The hardware's exp2, log2, reciprocal and roots of a float are 1 ulp off and flush subnormals, so
// the formulas scale their operands.
#include "drivers/amdgpu/compiler/instructions.hpp"

#include <numbers>

#include "drivers/amdgpu/abi.hpp"
#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/gpu/target_calls.hpp"
#include "nir-lite/ir/edit.hpp"
#include "util/text.hpp"

namespace indium::amdgpu {
namespace {

using namespace nir;
using namespace builtins;

Value* amdgcn(Builder& b, std::string_view name, Type result,
              std::initializer_list<Value*> operands = {}) {
  return call_intrinsic(b, util::concat("llvm.amdgcn.", name), result,
                        std::span(operands.begin(), operands.size()));
}

// An intrinsic from one float or double to another.
Expr unary(std::string_view name, Expr x) {
  return x.with(call_intrinsic(x.builder(), util::concat("llvm.", name, ".f", x.type().bits),
                               x.type(), std::array{x.value()}));
}

Expr fma(Expr a, Expr b, Expr c) { return apply(Op::Fma, {a, b, c}); }

// Computes `function` of x, or if that is small of x times 2^`up`, and then scales by 2^`down`.
Expr scaled(Expr x, double limit, int up, int down, const std::function<Expr(Expr)>& function) {
  const Expr is_small = x < limit;
  return function(x * select(is_small, x.like(two_to(up)), 1)) *
         select(is_small, x.like(two_to(down)), 1);
}

// The signs of two residues tell whether a neighbour of the estimate is nearer.
Expr exact_float_root(Expr x) {
  const Expr root = unary("amdgcn.sqrt", x);
  const Expr below = (root.bits() - 1).as_float();
  const Expr above = (root.bits() + 1).as_float();
  return select(fma(-above, root, x) > 0, above, select(fma(-below, root, x) <= 0, below, root));
}

// One step of Goldschmidt's iteration and two of Newton's, from an estimate with 23 good bits.
Expr exact_double_root(Expr x) {
  const Expr estimate = unary("amdgcn.rsq", x);
  const Expr error = fma(estimate * -0.5, x * estimate, 0.5);
  const Expr half_inverse = fma(estimate * 0.5, error, estimate * 0.5);
  Expr root = fma(x * estimate, error, x * estimate);
  for (int step = 0; step < 2; ++step) root = fma(fma(-root, root, x), half_inverse, root);
  return select(x == 0 || x == infinity, x, root);
}

Expr square_root(Expr x, bool is_relaxed) {
  if (x.type() == f16) return exact_float_root(x.to(f32)).to(f16);
  if (x.type() == f64) return scaled(x, 0x1p-767, 256, -128, exact_double_root);
  if (!is_relaxed) return scaled(x, 0x1p-96, 64, -32, exact_float_root);
  return scaled(x, 0x1p-126, 32, -16, [](Expr y) { return unary("amdgcn.sqrt", y); });
}

// The refined float is so near the quotient that it rounds to the same half.
Expr half_quotient(Expr dividend, Expr divisor) {
  const Expr a = dividend.to(f32);
  const Expr b = divisor.to(f32);
  const Expr inverse = unary("amdgcn.rcp", b);
  const Expr estimate = a * inverse;
  const Expr refined = fma(fma(-b, estimate, a), inverse, estimate);
  return select(is_nan(refined), estimate, copysign(refined, estimate)).to(f16);
}

Value* for_each_lane(Builder& b, const Value& value,
                     const std::function<Expr(Expr, Expr)>& function) {
  const Expr first(b, value.operand(0));
  const Expr last(b, value.operands().back());
  std::vector<Expr> lanes;
  for (unsigned lane = 0; lane < value.type.lanes; ++lane)
    lanes.push_back(function(first[lane], last[lane]));
  return compose(lanes).value();
}

Expr inverse_root(Expr x) {
  if (x.type() == f64) return 1 / square_root(x, false);
  return scaled(x, 0x1p-126, 32, 16, [](Expr y) { return unary("amdgcn.rsq", y); });
}

Value* hardware_id(Builder& b, std::string_view kind, unsigned axis) {
  return b.resize(amdgcn(b, util::concat(kind, ".id.", "xyz"[axis]), i32), i64);
}

Value* lane_id(Builder& b, unsigned wave_size) {
  Value* all = b.constant(i32, UINT32_MAX);
  Value* low = amdgcn(b, "mbcnt.lo", i32, {all, b.constant(i32, 0)});
  return b.resize(wave_size == 32 ? low : amdgcn(b, "mbcnt.hi", i32, {all, low}), i64);
}

// Before version 17, LLVM takes a ballot for a function of its vote alone, and reuses one that had
// other active lanes. So the vote passes through a statement that it cannot see into. No later
// version has been tried without that, so it is there for all.
Value* ballot(Builder& b, Value* vote, unsigned wave_size) {
  const Assembly nothing_visible{.text = "", .constraints = "=v,0,~{memory}"};
  Value* hidden = call_assembly(b, nothing_visible, i32, std::array{b.resize(vote, i32)});
  return b.resize(amdgcn(b, util::concat("ballot.i", wave_size), Type::integer(wave_size),
                         {b.compare(Op::INe, hidden, b.constant(i32, 0))}),
                  i64);
}

Value* barrier(Builder& b, Scope scope) {
  b.emit(Op::Fence, void_type, {}, {.order = Order::Release, .scope = scope});
  amdgcn(b, scope == Scope::SubGroup ? "wave.barrier" : "s.barrier", void_type);
  return b.emit(Op::Fence, void_type, {}, {.order = Order::Acquire, .scope = scope});
}

Value* is_space(Builder& b, Value* pointer, Space space) {
  const auto is_in = [&](std::string_view test) {
    return Expr(b, amdgcn(b, test, boolean, {pointer}));
  };
  if (space == Space::Local) return is_in("is.shared").value();
  if (space == Space::Private) return is_in("is.private").value();
  return (!(is_in("is.shared") || is_in("is.private"))).value();
}

}  // namespace

std::optional<Expr> special_function(const Attributes& how, Expr x) {
  constexpr double turns_per_radian = std::numbers::inv_pi / 2;
  if (how.math == MathFunction::Exp2) {
    const Expr is_tiny = x < -126;
    return unary("exp2", x + select(is_tiny, x.like(64), 0)) * select(is_tiny, x.like(0x1p-64), 1);
  }
  if (!how.relaxed) return std::nullopt;
  switch (how.math) {
    case MathFunction::Log2: {
      const Expr is_tiny = x < 0x1p-126;
      return unary("log2", x * select(is_tiny, x.like(0x1p32), 1)) - select(is_tiny, x.like(32), 0);
    }
    case MathFunction::Sin: return unary("amdgcn.sin", unary("amdgcn.fract", x * turns_per_radian));
    case MathFunction::Cos: return unary("amdgcn.cos", unary("amdgcn.fract", x * turns_per_radian));
    default: return std::nullopt;
  }
}

Expr estimate(Estimated function, Expr x) {
  constexpr const char* names[] = {"amdgcn.rcp", "amdgcn.rsq", "exp2"};
  return unary(names[static_cast<unsigned>(function)], x);
}

bool refine_roots_and_quotients(Function& function) {
  return rewrite(function, [](Builder& b, Value* value) -> Value* {
    if (value->is(Op::FDiv) && value->type.element() == f16)
      return for_each_lane(b, *value, half_quotient);
    if (value->is(Op::InverseSqrt))
      return for_each_lane(b, *value, [](Expr x, Expr) { return inverse_root(x); });
    if (!value->is(Op::Sqrt)) return nullptr;
    return for_each_lane(b, *value,
                         [&](Expr x, Expr) { return square_root(x, value->attributes.relaxed); });
  });
}

bool select_instructions(Function& function, Generation generation) {
  const unsigned wave_size = amdgpu::wave_size(generation);
  return rewrite(function, [&](Builder& b, Value* value) -> Value* {
    const Attributes& how = value->attributes;
    switch (value->op) {
      case Op::LocalId: return hardware_id(b, "workitem", how.axis);
      case Op::LocalSize: return load_driver_field(b, offsetof(GridPart, group_size), how.axis);
      case Op::GroupId: {
        Value* first = load_driver_field(b, offsetof(GridPart, first_group), how.axis);
        return b.add(first, hardware_id(b, "workgroup", how.axis));
      }
      case Op::SubGroupLocalId: return lane_id(b, wave_size);
      case Op::SubGroupBallot: return ballot(b, value->operand(0), wave_size);
      case Op::SubGroupShuffle:
        return amdgcn(b, "ds.bpermute", i32,
                      {b.binary_with(Op::Shl, value->operand(1), 2), value->operand(0)});
      case Op::Barrier: return barrier(b, how.scope);
      case Op::Clock: {
        constexpr unsigned get_realtime = 131;
        if (generation < Generation::Gfx11) return amdgcn(b, "s.memrealtime", i64);
        return amdgcn(b, "s.sendmsg.rtn.i64", i64, {b.constant(i32, get_realtime)});
      }
      case Op::IsSpace: return is_space(b, value->operand(0), how.space);
      default: return nullptr;
    }
  });
}

}  // namespace indium::amdgpu
