// Gives each value that may come from private or local memory a shadow, with a bit set for each of
// its own that was never written, as MemorySanitizer does:
//
//   %x = load %p            =>    %x.unset = ~load shadow(%p)
//   %y = and %x, 255        =>    %y.unset = and %x.unset, 255
//   store %out, %y          =>    if (%y.unset) report
//
// In memory the bits are the other way round, so that all of it starts unset by being cleared.
#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>

#include "nir-lite/check/checking.hpp"

namespace indium::nir::check {
namespace {

using abi::SiteKind;
using builtins::constant;

constexpr unsigned shadowed_spaces = InPrivate | InLocal;

Type shadow_type(Type type) { return type.is_bool() ? type : type.as_int(); }

Expr is_nonzero(Expr shadow) { return shadow.type().is_bool() ? shadow : shadow != 0; }

// All bits of the lanes for which the condition holds, or of all if it has another number of them.
Expr spread(Expr condition, Type type) {
  Builder& b = condition.builder();
  if (condition.type().lanes != type.lanes) condition = any(condition).splat(type.lanes);
  return type.is_bool() ? condition : condition.with(b.convert(Op::SExt, condition.value(), type));
}

class Shadows {
 public:
  explicit Shadows(Checking& c) : c_(c) {}

  void run() {
    find_tainted();
    for (Value* value : c_.instructions) {
      Builder b(value);
      check_uses(b, *value);
      if (value->is(Accesses))
        follow_access(b, *value);
      else if (states_[value].is_tainted)
        states_[value].shadow = propagate(b, *value).value();
    }
    for (const Value* phi : c_.instructions) {
      if (!phi->is(Op::Phi) || !states_[phi].is_tainted) continue;
      for (size_t index = 0; index < phi->operands().size(); ++index)
        states_[phi].shadow->add_incoming(shadow_value(phi->operand(index)), phi->blocks()[index]);
    }
  }

 private:
  struct State {
    bool is_tainted = false;
    uint32_t variable = 0;  // The name of the only one that it may come from.
    Value* shadow = nullptr;
  };
  using ShadowAccess = std::function<Value*(Value* address)>;

  bool has_shadow(const Value* pointer) const {
    return (c_.pointers.of(pointer).spaces & shadowed_spaces) != 0;
  }

  void find_tainted() {
    std::vector<const Value*> pending;
    for (const Value* value : c_.instructions) {
      if (!value->is(Accesses) || value->type.is_void() || !has_shadow(value->operand(0))) continue;
      states_[value] = {true, c_.pointers.of(value->operand(0)).name};
      pending.push_back(value);
    }
    ValueTable<bool> is_original;
    for (const Value* value : c_.instructions) is_original[value] = true;
    while (!pending.empty()) {
      const Value* source = pending.back();
      pending.pop_back();
      for (const auto [user, index] : source->uses()) {
        if (!is_original[user] || user->type.is_void() || user->is(Accesses) || user->is(OnImage))
          continue;
        const uint32_t variable = states_[source].variable;
        State& state = states_[user];
        if (state.is_tainted && (state.variable == variable || state.variable == 0)) continue;
        state = {true, state.is_tainted ? 0 : variable};
        pending.push_back(user);
      }
    }
  }

  Value* shadow_value(const Value* value) const {
    Value* shadow = states_[value].shadow;
    return shadow != nullptr ? shadow : c_.kernel.constant(shadow_type(value->type), 0);
  }
  Expr shadow_of(Builder& b, const Value* value) const { return {b, shadow_value(value)}; }

  void require_set(Builder& b, const Value* value, SiteKind use) {
    if (states_[value].is_tainted)
      c_.sites.call_if(is_nonzero(shadow_of(b, value)),
                       {.variable = states_[value].variable, .kind = use});
  }

  void check_uses(Builder& b, const Value& user) {
    if (user.is(Op::Branch)) require_set(b, user.operand(0), SiteKind::UnsetBranch);
    for (const Access& access : accesses_of(user)) {
      require_set(b, access.pointer, SiteKind::UnsetAddress);
      require_set(b, access.size, SiteKind::UnsetAddress);
    }
    if (user.is(OnImage) && !user.is(Pure)) {
      // Its last lane is unused, or there for vectors of three.
      const Expr unset = is_nonzero(shadow_of(b, user.operand(1)));
      if (states_[user.operand(1)].is_tainted)
        c_.sites.call_if(
            unset.type().lanes > 3 ? unset.slice(0, 3) : unset,
            {.variable = states_[user.operand(1)].variable, .kind = SiteKind::UnsetAddress});
      // Programs leave the channels unset that their image lacks.
      if (user.is(Writes) && states_[user.operand(2)].is_tainted)
        c_.sites.call_if(
            is_nonzero(shadow_of(b, user.operand(2)))[0],
            {.variable = states_[user.operand(2)].variable, .kind = SiteKind::UnsetStore});
    }
    if (user.is(Op::Builtin) && user.attributes.builtin == OpenCLLIB::Printf)
      for (const Value* operand : user.operands()) require_set(b, operand, SiteKind::UnsetPrint);
  }

  // Where any bit of an operand's lane is unset.
  Expr any_unset(Builder& b, const Value& value, std::span<Value* const> operands) const {
    Expr all = constant(b, shadow_type(value.type), 0);
    for (const Value* operand : operands)
      if (states_[operand].is_tainted)
        all = all | spread(is_nonzero(shadow_of(b, operand)), all.type());
    return all;
  }

  // The same operation on the shadows of the `count` operands from `first`, which it only moves.
  Expr moved(Builder& b, const Value& value, size_t first, size_t count) const {
    std::vector<Value*> operands(value.operands().begin(), value.operands().end());
    std::vector<Value*> steering;
    for (size_t index = 0; index < operands.size(); ++index) {
      if (index - first < count)
        operands[index] = shadow_value(operands[index]);
      else
        steering.push_back(operands[index]);
    }
    Value* shadow = b.emit(value.op, shadow_type(value.type), operands);
    shadow->literals = value.literals;
    return Expr(b, shadow) | any_unset(b, value, steering);
  }

  Expr propagate(Builder& b, const Value& value) const {
    const auto own = [&](size_t index) { return Expr(b, value.operand(index)); };
    const auto unset = [&](size_t index) { return shadow_of(b, value.operand(index)); };
    const Type type = shadow_type(value.type);
    switch (value.op) {
      case Op::Phi: return {b, b.phi(type)};
      case Op::And: return (unset(0) & (unset(1) | own(1))) | (unset(1) & own(0));
      case Op::Or: return (unset(0) & (unset(1) | ~own(1))) | (unset(1) & ~own(0));
      case Op::Xor: return unset(0) | unset(1);
      case Op::Add:
      case Op::Sub:
      case Op::Mul: return unset(0) | unset(1) | -(unset(0) | unset(1));  // Carries go upwards.
      case Op::Bitcast: return {b, b.bitcast(unset(0).value(), type)};
      case Op::PtrToInt:
      case Op::IntToPtr:
      case Op::SpaceCast:
      case Op::InArray: return unset(0);
      case Op::Select: return moved(b, value, 1, 2);
      case Op::Compose:
      case Op::Shuffle: return moved(b, value, 0, value.operands().size());
      case Op::Insert: return moved(b, value, 0, 2);
      case Op::Shl:
      case Op::LShr:
      case Op::AShr:
      case Op::RotateLeft:
      case Op::Trunc:
      case Op::ZExt:
      case Op::SExt:
      case Op::Splat:
      case Op::Extract:
      case Op::SubGroupBallot:
      case Op::SubGroupShuffle:
      case Op::WorkGroupBroadcast: return moved(b, value, 0, 1);
      case Op::SubGroupReduce:
      case Op::WorkGroupReduce: {
        Attributes how = value.attributes;
        how.combine = Combine::UMax;
        const Expr is_unset = any(is_nonzero(unset(0))).as_unsigned().to(i32);
        return spread(is_unset.with(b.emit(value.op, i32, {is_unset.value()}, how)) != 0, type);
      }
      default: return any_unset(b, value, value.operands());
    }
  }

  Value* shadow_of_alloca(const Value* alloca) {
    Value*& shadow = allocas_[alloca];
    if (shadow != nullptr) return shadow;
    Builder b(c_.kernel.entry()->terminator());
    const Attributes& how = alloca->attributes;
    shadow = b.alloca_bytes(how.size, std::min(how.align, abi::max_alignment));
    b.emit(Op::FillMemory, void_type, {shadow, b.constant(i8, 0), b.constant(i64, how.size)},
           {.align = shadow->attributes.align});
    return shadow;
  }

  // Runs the first that applies to where the pointer leads. Each returns a value of one type, or
  // null.
  Value* by_space(Builder& b, const Value* pointer, const ShadowAccess& in_private,
                  const ShadowAccess& in_local, const Builder::Arm& elsewhere) {
    const Provenance& from = c_.pointers.of(pointer);
    if (from.root != nullptr && from.root->is(Op::Alloca) && !c_.pointers.is_in_arena(from.root))
      return in_private(b.ptr_add(shadow_of_alloca(from.root), from.offset));
    const auto choose = [&](unsigned space, uint64_t origin, const ShadowAccess& inside,
                            const Builder::Arm& otherwise) {
      if ((from.spaces & space) == 0 || (space == InPrivate && c_.pointers.arena() == nullptr))
        return otherwise();
      const Expr offset = from.place(b) - origin;
      const auto access = [&] {
        if (space == InPrivate)
          return inside(b.ptr_add(shadow_of_alloca(c_.pointers.arena()), offset.value()));
        const Expr start = c_.sites.field(b, offsetof(abi::CheckFields, local_shadow));
        return inside(b.ptr_add(b.emit(Op::LocalMemory, Type::pointer(Space::Local)),
                                (start + offset).value()));
      };
      return from.spaces == space ? access()
                                  : b.if_else((offset >> 56 == 0).value(), access, otherwise);
    };
    return choose(InPrivate, abi::private_origin, in_private,
                  [&] { return choose(InLocal, abi::local_origin, in_local, elsewhere); });
  }

  Value* read(Builder& b, const Access& access, Type type) {
    const auto load = [&](Value* address) { return b.invert(b.load(type, address, access.align)); };
    return by_space(b, access.pointer, load, load, [&] { return b.constant(type, 0); });
  }

  static Value* mark_set(Builder& b, Value* address, const Access& access) {
    b.emit(Op::FillMemory, void_type, {address, b.constant(i8, 0xff), access.size},
           {.align = access.align});
    return nullptr;
  }

  // Private memory takes any value. What reaches other memory is reported, and then counts as set.
  void write(Builder& b, const Access& access, const ShadowAccess& to_private,
             const std::function<void()>& require) {
    const auto leaves = [&](Value* address) {
      require();
      return address != nullptr ? mark_set(b, address, access) : nullptr;
    };
    by_space(b, access.pointer, to_private, leaves, [&] { return leaves(nullptr); });
  }

  void store(Builder& b, const Value& instruction, const Access& access) {
    const Value* data = instruction.operands().back();
    if (instruction.is(Op::FillMemory)) data = instruction.operand(1);
    const auto to_private = [&](Value* address) -> Value* {
      Value* bits = b.invert(shadow_value(data));
      if (instruction.is(Op::FillMemory))
        b.emit(Op::FillMemory, void_type, {address, bits, access.size}, {.align = access.align});
      else
        b.store(address, bits, access.align);
      return nullptr;
    };
    write(b, access, to_private, [&] { require_set(b, data, SiteKind::UnsetStore); });
  }

  // Padding may stay unset.
  void require_set_bytes(Builder& b, const Value& copy, Value* address) {
    constexpr size_t most_gaps = 64;
    if (copy.literals.size() > 2 * most_gaps) return;
    Value* all = b.alloca_bytes(1, 1);
    b.store(all, b.constant(i8, 0xff));
    for (size_t gap = 0; gap <= copy.literals.size(); gap += 2) {
      Value* end =
          gap < copy.literals.size() ? b.constant(i64, copy.literals[gap]) : copy.operand(2);
      b.for_range(b.constant(i64, gap != 0 ? copy.literals[gap - 1] : 0), end, b.constant(i64, 1),
                  [&](Value* at) {
                    b.store(all,
                            b.binary(Op::And, b.load(i8, all), b.load(i8, b.ptr_add(address, at))));
                  });
    }
    c_.sites.call_if(
        Expr(b, b.load(i8, all)) != 0xff,
        {.variable = c_.pointers.of(copy.operand(1)).name, .kind = SiteKind::UnsetStore});
  }

  void copy(Builder& b, const Value& instruction, const Access& from, const Access& to) {
    const auto to_private = [&](Value* target) {
      const auto move = [&](Value* source) -> Value* {
        b.emit(Op::CopyMemory, void_type, {target, source, to.size}, {.align = to.align});
        return nullptr;
      };
      return by_space(b, from.pointer, move, move, [&] { return mark_set(b, target, to); });
    };
    const auto require = [&](Value* source) -> Value* {
      require_set_bytes(b, instruction, source);
      return nullptr;
    };
    write(b, to, to_private,
          [&] { by_space(b, from.pointer, require, require, [] { return nullptr; }); });
  }

  void follow_access(Builder& b, const Value& instruction) {
    const std::vector<Access> accesses = accesses_of(instruction);
    const auto involves_shadow = [&](const Value* operand) {
      return states_[operand].is_tainted || has_shadow(operand);
    };
    if (std::ranges::none_of(instruction.operands(), involves_shadow)) return;
    State& state = states_[&instruction];
    state.shadow = c_.if_allowed(b, instruction, [&]() -> Value* {
      Value* old = state.is_tainted ? read(b, accesses[0], shadow_type(instruction.type)) : nullptr;
      const bool updates =
          instruction.is(Op::AtomicCompareSwap) ||
          (instruction.is(Op::AtomicUpdate) && instruction.attributes.combine != Combine::Exchange);
      if (updates && old != nullptr) {
        c_.sites.call_if(Expr(b, old) != 0,
                         {.variable = state.variable, .kind = SiteKind::UnsetStore});
        old = b.constant(old->type, 0);
      }
      if (instruction.is(Op::CopyMemory))
        copy(b, instruction, accesses[0], accesses[1]);
      else if (accesses[0].writes)
        store(b, instruction, accesses[0]);
      return old;
    });
  }

  Checking& c_;
  ValueTable<State> states_;
  ValueTable<Value*> allocas_;
};

}  // namespace

void check_unset_values(Checking& c) { Shadows(c).run(); }

}  // namespace indium::nir::check
