// A compiler that knows an operand computes the exact result, where the GPU would have given a near
// one, or another NaN. It knows more operands in a specialised variant, and a kernel's results must
// not change when that arrives. So an operand that it might come to know is mixed with a zero that
// it cannot:
//
//   %r = fdiv f32 %x, %size relaxed    =>    %r = fdiv f32 %x, (%size ^ zero) relaxed
#include <algorithm>
#include <cstddef>

#include "nir-lite/analysis/alias.hpp"
#include "nir-lite/analysis/dominance.hpp"
#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

// The values that are sure to be unknown until the kernel runs. It starts from all of them, so that
// a loop does not hide where its values come from.
class UnknownValues {
 public:
  explicit UnknownValues(const Function& function) {
    const std::vector<Block*> order = reverse_postorder(function);
    for (bool changed = true; changed;) {
      changed = false;
      for (const Block* block : order) {
        for (const Value* value : *block) {
          if (may_be_known_[value] || stays_unknown(*value)) continue;
          may_be_known_[value] = changed = true;
          if (value->is(Op::Store)) note_known_store(value);
        }
      }
    }
  }

  bool contains(const Value* value) const {
    return value->block() != nullptr && !may_be_known_[value];
  }

 private:
  bool stays_unknown(const Value& value) const {
    const auto is_unknown = [&](const Value* operand) { return contains(operand); };
    switch (value.op) {
      case Op::Store: return contains(value.operand(1));
      case Op::Load: return loads_unknown(value);
      case Op::Extract: return contains(value.operand(0));
      case Op::Insert: return std::ranges::all_of(value.operands().first(2), is_unknown);
      case Op::Select: return std::ranges::all_of(value.operands().subspan(1), is_unknown);
      case Op::Phi:
      case Op::Compose:
      case Op::Shuffle: return std::ranges::all_of(value.operands(), is_unknown);
      case Op::GroupId:
      case Op::LaunchBlock: return true;
      default: return value.is(Pure) && std::ranges::any_of(value.operands(), is_unknown);
    }
  }

  bool loads_unknown(const Value& load) const {
    const Value* pointer = load.operand(0);
    // A table that is part of the code is known at a known place.
    if (pointer->type.space == Space::Constant) return contains(pointer);
    return std::ranges::none_of(known_stores_,
                                [&](const Value* store) { return may_share_object(store, &load); });
  }

  // One for each object is enough, and keeps the time linear.
  void note_known_store(const Value* store) {
    if (std::ranges::none_of(known_stores_, [&](const Value* other) {
          return other->attributes.object == store->attributes.object &&
                 other->operand(0)->type == store->operand(0)->type;
        }))
      known_stores_.push_back(store);
  }

  ValueTable<uint8_t> may_be_known_;
  std::vector<const Value*> known_stores_;
};

// The first operand that matters. A dividend is only multiplied.
std::optional<size_t> first_approximated(const Value& value) {
  switch (value.op) {
    case Op::FDiv: return value.attributes.relaxed ? std::optional<size_t>(1) : std::nullopt;
    case Op::Sqrt: return value.attributes.relaxed ? std::optional<size_t>(0) : std::nullopt;
    case Op::InverseSqrt:
    case Op::Math:
    case Op::FToS:  // Of a float that does not fit.
    case Op::FToU: return 0;
    default: return std::nullopt;
  }
}

// Whether a specialised variant may know the value, if it knows those that are marked.
bool follows_from_sizes(const Value& value, const ValueTable<uint8_t>& marked) {
  constexpr Op sizes[] = {Op::LocalSize, Op::EnqueuedLocalSize, Op::LocalId, Op::GlobalOffset};
  const auto is_marked = [&](const Value* operand) { return marked[operand] != 0; };
  if (std::ranges::count(sizes, value.op) != 0) return true;
  if (value.is(Op::Phi)) return std::ranges::any_of(value.operands(), is_marked);
  return value.is(Pure) && !value.type.is_float() &&
         std::ranges::any_of(value.operands(), is_marked);
}

}  // namespace

void hide_operand(Value* user, size_t index, const abi::KernelInfo& kernel) {
  // The upper half of a number from 1 to 3.
  const size_t zero = kernel.hidden_offset + offsetof(abi::HiddenFields, work_dim) + i32.size();
  Builder b(user->is(Op::Phi) ? user->blocks()[index]->terminator() : user);
  const builtins::Expr operand(b, user->operand(index)), bits = operand.bits();
  const builtins::Expr hidden =
      bits ^ bits.with(b.load_launch(i32, zero)).to(bits.type().element());
  user->set_operand(index, (operand.type().is_float() ? hidden.as_float() : hidden).value());
}

bool hide_converted_sizes(Function& function, const abi::KernelInfo& kernel) {
  ValueTable<uint8_t> marked;
  const std::vector<Block*> order = reverse_postorder(function);
  for (bool changed = true; changed;) {
    changed = false;
    for (const Block* block : order)
      for (const Value* value : *block)
        if (marked[value] == 0 && follows_from_sizes(*value, marked))
          marked[value] = changed = true;
  }
  return rewrite(function, [&](Builder&, Value* value) -> Value* {
    const bool converts = value->is(Op::SToF) || value->is(Op::UToF) || value->is(Op::Convert);
    if (!converts || !value->type.is_float() || marked[value->operand(0)] == 0 ||
        value->operand(0)->type.is_bool())
      return nullptr;
    hide_operand(value, 0, kernel);
    return value;
  });
}

bool hide_approximated_operands(Function& function, const abi::KernelInfo& kernel) {
  const UnknownValues unknown(function);
  std::vector<Use> exposed;
  for (const Block* block : function.blocks())
    for (Value* value : *block)
      for (size_t index = first_approximated(*value).value_or(SIZE_MAX);
           index < value->operands().size(); ++index)
        if (!unknown.contains(value->operand(index)))
          exposed.push_back({value, static_cast<uint32_t>(index)});
  for (const auto [user, index] : exposed) hide_operand(user, index, kernel);
  return !exposed.empty();
}

}  // namespace indium::nir
