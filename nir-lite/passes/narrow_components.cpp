// Clang reaches a component of a vector in memory through the whole vector:
//
//   %old = load f32x4 %p
//   %new = insert %old, %y, 1      =>      %place = ptr_add %p, 4
//   store %p, %new                         store %place, %y
//
// The whole store would undo what another work-item has written to another component meanwhile.
#include <algorithm>

#include "nir-lite/analysis/alias.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/lower_passes.hpp"

namespace indium::nir {
namespace {

const Value* without_subscripts(const Value* pointer) {
  while (pointer->is(Op::InArray)) pointer = pointer->operand(0);
  return pointer;
}

// A constant expression is computed anew for each use.
bool is_same_address(const Value* a, const Value* b) {
  for (;; a = a->operand(0), b = b->operand(0)) {
    a = without_subscripts(a);
    b = without_subscripts(b);
    if (a == b) return true;
    if (a->op != b->op || a->type != b->type) return false;
    if (!a->is(Op::SpaceCast) && !(a->is(Op::PtrAdd) && a->operand(1) == b->operand(1)))
      return false;
  }
}

// Whether `load` has just read what `store` overwrites, for no other use.
bool is_read_back(const Value& load, const Value& store) {
  constexpr unsigned furthest = 32;
  if (!load.is(Op::Load) || load.uses().size() != 1 || load.type != store.operand(1)->type ||
      !is_same_address(load.operand(0), store.operand(0)))
    return false;
  const Value* between = load.next();
  for (unsigned step = 0; step < furthest && between != nullptr && !between->is(Writes); ++step)
    between = between->next();
  return between == &store;
}

class Components {
 public:
  Components(Builder& b, const Value& access, Type vector, bool for_checks)
      : b_(b), access_(access), vector_(vector), for_checks_(for_checks) {}

  Value* load(Value* index) {
    return b_.emit(Op::Load, vector_.element(), {place(index)}, attributes(index));
  }
  void store(Value* index, Value* data) {
    b_.emit(Op::Store, void_type, {place(index), data}, attributes(index));
  }

 private:
  Value* place(Value* index) {
    Value* pointer = access_.operand(0);
    if (const auto lane = index->constant_bits(); lane && *lane < vector_.lanes)
      return b_.ptr_offset(pointer, *lane * vector_.element_size());
    Value* lane = b_.resize(b_.binary_with(Op::URem, index, vector_.lanes), i64);
    pointer = b_.ptr_add(pointer, b_.binary_with(Op::Mul, lane, vector_.element_size()));
    if (!for_checks_) return pointer;
    return b_.emit(Op::InArray, pointer->type,
                   {pointer, b_.resize(index, i64, true), b_.constant(i64, vector_.lanes)});
  }

  Attributes attributes(const Value* index) const {
    Attributes how = access_.attributes;
    const uint64_t offset = index->constant_bits().value_or(1) * vector_.element_size();
    how.align = 1U << std::countr_zero(how.align | offset);
    return how;
  }

  Builder& b_;
  const Value& access_;
  Type vector_;
  bool for_checks_;
};

bool narrow_store(Value* store, bool for_checks) {
  Value* data = store->operand(1);
  if ((!data->is(Op::Insert) && !data->is(Op::Shuffle)) || data->uses().size() != 1) return false;
  Value* old = data->operand(0);
  if (!is_read_back(*old, *store)) return false;
  const unsigned lanes = data->type.lanes;
  for (unsigned lane = 0; lane < data->literals.size(); ++lane)
    if (data->literals[lane] < lanes && data->literals[lane] != lane) return false;

  Builder b(store);
  Components components(b, *store, data->type, for_checks);
  if (data->is(Op::Insert)) components.store(data->operand(2), data->operand(1));
  for (unsigned lane = 0; lane < data->literals.size(); ++lane)
    if (const uint64_t source = data->literals[lane]; source >= lanes)
      components.store(b.constant(i32, lane), b.extract(data->operand(1), source - lanes));
  for (Value* each : {store, data, old}) each->erase();
  return true;
}

bool narrow_load(Value* load) {
  if (load->uses().size() != 1) return false;
  Value* part = load->uses()[0].user;
  const bool is_swizzle = part->is(Op::Shuffle) && part->operand(0) == load &&
                          part->type.lanes < load->type.lanes &&
                          std::ranges::max(part->literals) < load->type.lanes;
  if (!part->is(Op::Extract) && !is_swizzle) return false;
  const Value* between = load->next();
  while (between != nullptr && between != part && !between->is(Writes)) between = between->next();
  if (between != part) return false;

  Builder b(part);
  b.line = load->line;
  Components components(b, *load, load->type, true);
  std::vector<Value*> lanes;
  if (!is_swizzle) lanes.push_back(components.load(part->operand(1)));
  for (const uint64_t lane : part->literals)
    lanes.push_back(components.load(b.constant(i32, lane)));
  part->replace_and_erase(b.compose(lanes));
  load->erase();
  return true;
}

std::vector<Value*> vector_accesses(const Function& function, Op op, bool for_checks) {
  std::vector<Value*> found;
  for (const Block* block : function.blocks())
    for (Value* value : *block)
      if (value->is(op) && accessed_type(value).is_vector() && !accessed_type(value).is_bool() &&
          (for_checks || value->operand(0)->type.space != Space::Private))
        found.push_back(value);
  return found;
}

}  // namespace

bool narrow_components(Function& function, bool for_checks) {
  bool changed = false;
  for (Value* store : vector_accesses(function, Op::Store, for_checks))
    changed |= narrow_store(store, for_checks);
  if (for_checks)
    for (Value* load : vector_accesses(function, Op::Load, true)) changed |= narrow_load(load);
  return changed;
}

}  // namespace indium::nir
