// Follows each pointer back to the object that it was derived from, and keeps the distance:
//
//   %q = ptr_add %p, %n        =>    %q.offset = add %p.offset, %n
//   %r = phi %q, @table        =>    %r.object = phi %p.object, 3    and so on for each field
#pragma once

#include "nir-lite/check/sites.hpp"

namespace indium::nir::check {

enum SpaceSet : unsigned {
  InPrivate = 1,
  InLocal = 2,
  InGlobal = 4,
  InConstant = 8,
  InUnknownObject = 16
};

// All are of type i64.
struct Provenance {
  Value* object = nullptr;
  Value* start = nullptr;  // The place of the pointer that all others were derived from.
  Value* offset = nullptr;
  // As in abi::CheckedArgument. They are 0 for an unknown object, of which the host must judge.
  Value* before = nullptr;
  Value* readable = nullptr;
  Value* writable = nullptr;

  Value* root = nullptr;  // That pointer, if it is always the same one.
  unsigned spaces = 0;
  uint32_t name = 0;  // Of the root, in the table of sites.

  Expr place(Builder& b) const { return Expr(b, b.add(start, offset)).as_unsigned(); }
};

class Pointers {
 public:
  // `instructions` are the kernel's, in reverse postorder.
  Pointers(Function& kernel, std::span<Value* const> instructions, Sites& sites);

  const Provenance& of(const Value* pointer) const { return pointers_[pointer]; }

  // The allocas that a pointer without a known root may lead to lie in one, with gaps between them,
  // where places tell them apart. Null if there are none.
  Value* arena() const { return arena_; }
  bool is_in_arena(const Value* alloca) const { return in_arena_[alloca]; }
  // The last step, since it replaces those allocas.
  void move_to_arena();

 private:
  void find_roots(std::span<Value* const> instructions);
  void find_escapes(std::span<Value* const> instructions);
  void describe_root(Value* root);
  void describe_parameter(Builder& b, Value* parameter);
  void describe_alloca(Builder& b, Value* alloca);
  void describe_global(Builder& b, Value* address);
  void describe_unknown(Value* pointer);
  uint32_t number_of(Global& global);
  uint32_t add_variable(const abi::CheckedVariable& variable, Global* anchor = nullptr);
  void derive(Value* pointer);
  void connect(const Value* phi);

  Function& kernel_;
  Sites& sites_;
  Value* top_;  // What describes parameters and variables goes before it.
  ValueTable<Provenance> pointers_;
  ValueTable<bool> in_arena_;
  std::map<const Global*, uint32_t> globals_;
  std::vector<std::pair<Value*, uint64_t>> arena_offsets_;
  Value* arena_ = nullptr;
  bool has_unknown_roots_ = false;
};

}  // namespace indium::nir::check
