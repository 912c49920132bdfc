// Most are inline assembly, because PTX changes less than the names of LLVM's intrinsics do.
#include "drivers/nvidia/compiler/instructions.hpp"

#include "drivers/nvidia/abi.hpp"
#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/gpu/target_calls.hpp"
#include "nir-lite/ir/edit.hpp"
#include "util/text.hpp"

namespace indium::nvidia {
namespace {

using namespace nir;
using builtins::Expr;

char register_class(Type type) {
  if (type.is_bool()) return 'b';
  if (type == f32) return 'f';
  if (type == f64) return 'd';
  if (type == i16) return 'h';
  return type.bits == 64 ? 'l' : 'r';
}

enum class Effect : uint8_t { None, Ordered };

Value* ptx(Builder& b, std::string text, Type result, std::vector<Value*> operands,
           Effect effect = Effect::None) {
  std::string constraints;
  for (unsigned lane = 0; !result.is_void() && lane < result.lanes; ++lane)
    constraints += {'=', register_class(result.element()), ','};
  for (const Value* operand : operands) constraints += {register_class(operand->type), ','};
  if (effect == Effect::Ordered)
    constraints += "~{memory}";
  else
    constraints.pop_back();
  return call_assembly(b, {std::move(text) + ';', constraints}, result, operands);
}

Expr approximate(std::string_view name, Expr x, std::string_view modifier = "") {
  return x.with(
      ptx(x.builder(),
          util::concat(name, ".approx", modifier, ".f", unsigned{x.type().bits}, " $0, $1"),
          x.type(), {x.value()}));
}

Value* relaxed_division(Builder& b, const Value& division) {
  Value* divisor = division.operand(1);
  const bool inverts = division.operand(0)->constant_bits() == float_to_bits(1, f32.bits);
  if (!inverts) return ptx(b, "div.full.f32 $0, $1, $2", f32, {division.operand(0), divisor});
  return approximate("rcp", {b, divisor}).value();
}

Value* special_register(Builder& b, const std::string& name) {
  return b.resize(call_intrinsic(b, "llvm.nvvm.read.ptx.sreg." + name, i32), i64);
}

Value* group_id(Builder& b, const std::string& name, unsigned axis) {
  return b.add(load_driver_field(b, offsetof(GridPart, first_group), axis),
               special_register(b, name));
}

Value* fence(Builder& b, const Attributes& how) {
  if (how.scope == Scope::WorkItem) return nothing(b);
  constexpr const char* scopes[] = {"", "cta", "cta", "gpu", "sys"};
  const std::string text =
      util::concat("fence.", how.order == Order::Sequential ? "sc." : "acq_rel.",
                   scopes[static_cast<unsigned>(how.scope)]);
  return ptx(b, text, void_type, {}, Effect::Ordered);
}

Value* is_space(Builder& b, const Value& test) {
  const Space space = test.attributes.space;
  const char* name = space == Space::Local     ? "shared"
                     : space == Space::Private ? "local"
                                               : "global";
  return ptx(b, util::concat("isspacep.", name, " $0, $1"), boolean, {test.operand(0)});
}

// LLVM 15 folds this into a vector load, and then forgets to convert.
Value* widen_halves(Builder& b, const Value& resize) {
  Value* halves = resize.operand(0);
  if (halves->type.bits != 16 || !halves->type.is_vector()) return nullptr;
  std::vector<Value*> lanes;
  for (unsigned lane = 0; lane < halves->type.lanes; ++lane)
    lanes.push_back(ptx(b, "cvt.f32.f16 $0, $1", f32, {b.bitcast(b.extract(halves, lane), i16)}));
  return Expr(b, b.compose(lanes)).to(resize.type).value();
}

const char* reduction_name(Combine combine) {
  switch (combine) {
    case Combine::Add: return "add.u";
    case Combine::FAdd: return "add.f";
    case Combine::And: return "and.b";
    case Combine::Or: return "or.b";
    case Combine::Xor: return "xor.b";
    case Combine::SMin: return "min.s";
    case Combine::SMax: return "max.s";
    case Combine::UMin: return "min.u";
    case Combine::UMax: return "max.u";
    default: return nullptr;
  }
}

Value* reduction(Builder& b, const Value& update) {
  const char* name = reduction_name(update.attributes.combine);
  if (name == nullptr || !update.uses().empty() || update.type.bits < 32 ||
      update.operand(0)->type.space != Space::Global)
    return nullptr;
  ptx(b, util::concat("red.global.", name, unsigned{update.type.bits}, " [$0], $1"), void_type,
      {update.operand(0), update.operand(1)}, Effect::Ordered);
  return b.undef(update.type);
}

Value* members(Builder& b, const Value& operation, size_t index) {
  if (index >= operation.operands().size())
    throw InternalError("a sub-group operation does not name its members");
  return b.resize(operation.operand(index), i32);
}

Value* barrier(Builder& b, const Value& value) {
  if (is_group_barrier(value)) return ptx(b, "bar.sync 0", void_type, {}, Effect::Ordered);
  return ptx(b, "bar.warp.sync $0", void_type, {members(b, value, 0)}, Effect::Ordered);
}

Value* select_instruction(Builder& b, Value* instruction) {
  const Value& value = *instruction;
  const Attributes& how = value.attributes;
  const char axis = "xyz"[how.axis];
  switch (value.op) {
    case Op::LocalId: return special_register(b, util::concat("tid.", axis));
    case Op::LocalSize: return special_register(b, util::concat("ntid.", axis));
    case Op::GroupId: return group_id(b, util::concat("ctaid.", axis), how.axis);
    case Op::SubGroupLocalId: return special_register(b, "laneid");
    case Op::SubGroupBallot:
      return b.resize(ptx(b, "vote.sync.ballot.b32 $0, $1, $2", i32,
                          {value.operand(0), members(b, value, 1)}, Effect::Ordered),
                      i64);
    case Op::SubGroupShuffle:
      return ptx(b, "shfl.sync.idx.b32 $0, $1, $2, 31, $3", i32,
                 {value.operand(0), value.operand(1), members(b, value, 2)}, Effect::Ordered);
    case Op::Barrier: return barrier(b, value);
    case Op::FResize: return widen_halves(b, value);
    case Op::Clock: return ptx(b, "mov.u64 $0, %globaltimer", i64, {}, Effect::Ordered);
    case Op::Fence: return fence(b, how);
    case Op::IsSpace: return is_space(b, value);
    case Op::FDiv: return how.relaxed ? relaxed_division(b, value) : nullptr;
    case Op::InverseSqrt: return approximate("rsqrt", {b, value.operand(0)}).value();
    case Op::Sqrt:
      return how.relaxed ? approximate("sqrt", {b, value.operand(0)}).value() : nullptr;
    default: return nullptr;
  }
}

}  // namespace

std::optional<Expr> special_function(const Attributes& how, Expr x) {
  if (how.math == MathFunction::Exp2) return approximate("ex2", x);  // 2 ulps, of 3 allowed.
  if (!how.relaxed) return std::nullopt;
  switch (how.math) {
    case MathFunction::Log2: return approximate("lg2", x);
    case MathFunction::Sin: return approximate("sin", x);
    case MathFunction::Cos: return approximate("cos", x);
    default: return std::nullopt;
  }
}

Expr estimate(Estimated function, Expr x) {
  constexpr const char* names[] = {"rcp", "rsqrt", "ex2"};
  return approximate(names[static_cast<unsigned>(function)], x, ".ftz");
}

Expr fetch_texel(Expr texture, Expr place) {
  const std::string text = util::concat("tex.2d.v4.f32.", place.type().is_float() ? "f32" : "s32",
                                        " {$0, $1, $2, $3}, [$4, {$5, $6}]");
  return place.with(ptx(place.builder(), text, f32.with_lanes(4),
                        {texture.value(), place[0].value(), place[1].value()}));
}

// The assembler would do this itself, but not for code that goes through CUDA's linker.
bool use_reductions(Function& kernel) {
  // A later fence acquires what an atomic has read, and a reduction does not count as reading.
  const std::vector<Function*> functions = defined_functions(kernel);
  if (any_instruction(functions, [](const Value& value) { return value.is(Op::Fence); }))
    return false;
  bool changed = false;
  for (Function* function : functions)
    changed |= rewrite(*function, [](Builder& b, Value* value) {
      return value->is(Op::AtomicUpdate) ? reduction(b, *value) : nullptr;
    });
  return changed;
}

bool select_instructions(Function& function) { return rewrite(function, select_instruction); }

}  // namespace indium::nvidia
