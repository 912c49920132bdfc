#include "nir-lite/ir/builder.hpp"
#include "nir-lite/passes/lower_passes.hpp"

namespace indium::nir {
namespace {

constexpr Type generic_pointer = Type::pointer(Space::Generic);

bool is_generic(const Value* value) { return value->type == generic_pointer; }

// It points where its generic operands do.
bool passes_on(const Value* value) {
  return is_generic(value) &&
         (value->is(Op::PtrAdd) || value->is(Op::Phi) || value->is(Op::Select));
}

// Null and undefined pointers fit any space.
bool fits_anywhere(const Value* value) {
  return value->is(Op::Undef) || value->constant_bits() == 0U;
}

// Whether the operand is an address that is accessed, so that any space will do.
bool is_accessed(const Use& use) {
  return use.user->is(Op::CopyMemory) || (use.user->is(Accesses) && use.index == 0);
}

class Resolver {
 public:
  explicit Resolver(Function& function) : function_(function) {}

  bool run() {
    find_origins();
    std::vector<Value*> resolved;
    for (Value* pointer : pointers_)
      if (space_of(pointer) != Space::Generic) resolved.push_back(pointer);
    for (Value* pointer : resolved)
      if (passes_on(pointer)) push_cast_down(pointer);
    for (Value* cast : casts_) bypass(cast);
    return changed_;
  }

 private:
  Space space_of(const Value* pointer) { return origins_[pointer].value_or(Space::Generic); }

  // Optimistic, so that a pointer that walks through a loop keeps its space.
  void find_origins() {
    for (const Block* block : function_.blocks()) {
      for (Value* value : *block) {
        if (!is_generic(value)) continue;
        pointers_.push_back(value);
        if (value->is(Op::SpaceCast)) {
          merge(value, value->operand(0)->type.space);
          if (space_of(value) != Space::Generic) casts_.push_back(value);
        } else if (!passes_on(value) || has_foreign_operand(value)) {
          merge(value, Space::Generic);
        }
      }
    }
    while (!pending_.empty()) {
      const Value* pointer = pending_.back();
      pending_.pop_back();
      for (const Use& use : pointer->uses())
        if (passes_on(use.user)) merge(use.user, space_of(pointer));
    }
  }

  // A parameter or a fixed address.
  static bool has_foreign_operand(const Value* value) {
    for (const Value* operand : value->operands())
      if (is_generic(operand) && operand->block() == nullptr && !fits_anywhere(operand))
        return true;
    return false;
  }

  void merge(Value* pointer, Space space) {
    std::optional<Space>& origin = origins_[pointer];
    if (origin == space || origin == Space::Generic) return;
    origin = origin ? Space::Generic : space;
    pending_.push_back(pointer);
  }

  // Afterwards `pointer` has its own space, and its users see it through a new cast. Its operands
  // get casts back to that space, which bypass() then removes.
  void push_cast_down(Value* pointer) {
    const Type type = Type::pointer(space_of(pointer));
    for (size_t index = 0; index < pointer->operands().size(); ++index) {
      Value* operand = pointer->operand(index);
      if (!is_generic(operand)) continue;
      Builder b(pointer->is(Op::Phi) ? pointer->blocks()[index]->terminator() : pointer);
      pointer->set_operand(index, fits_anywhere(operand) ? b.constant(type, 0)
                                                         : b.convert(Op::SpaceCast, operand, type));
    }
    Builder b(pointer->is(Op::Phi) ? pointer->block()->first_non_phi() : pointer->next());
    Value* cast = b.emit(Op::SpaceCast, generic_pointer);
    pointer->replace_uses_with(cast);
    pointer->type = type;
    cast->add_operand(pointer);
    casts_.push_back(cast);
    changed_ = true;
  }

  // Gives the operand of a cast to generic to the users that can take it.
  void bypass(Value* cast) {
    for (const Use& use : std::vector(cast->uses())) {
      Value* user = use.user;
      Value* specific = cast->operand(0);
      if (is_accessed(use))
        user->set_operand(use.index, specific);
      else if (user->is(Op::SpaceCast) && user->type == specific->type)
        user->replace_and_erase(specific);
      else if (user->is(Op::IsSpace))
        user->replace_and_erase(
            function_.constant(boolean, user->attributes.space == specific->type.space));
      else if (!bypass_in_comparison(user))
        continue;
      changed_ = true;
    }
    if (cast->uses().empty()) cast->erase();
  }

  static bool bypass_in_comparison(Value* user) {
    if (!user->type.is_bool() || user->operands().size() != 2) return false;
    const Value* left = user->operand(0);
    const Value* right = user->operand(1);
    if (!is_generic(left) || !left->is(Op::SpaceCast) || !right->is(Op::SpaceCast) ||
        left->operand(0)->type != right->operand(0)->type)
      return false;
    user->set_operand(0, left->operand(0));
    user->set_operand(1, right->operand(0));
    return true;
  }

  Function& function_;
  std::vector<Value*> pointers_;
  // Nothing: only null reaches it so far. Generic: it may point into several spaces.
  ValueTable<std::optional<Space>> origins_;
  std::vector<Value*> pending_;
  std::vector<Value*> casts_;
  bool changed_ = false;
};

}  // namespace

bool resolve_generic_pointers(Function& function) { return Resolver(function).run(); }

}  // namespace indium::nir
