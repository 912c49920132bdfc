#include "nir-lite/check/pointers.hpp"

#include <algorithm>

#include "nir-lite/analysis/call_graph.hpp"
#include "util/text.hpp"

namespace indium::nir::check {
namespace {

using Variable = abi::CheckedVariable;

constexpr uint64_t arena_gap = 32;
constexpr Value* Provenance::*fields[] = {&Provenance::offset,   &Provenance::object,
                                          &Provenance::start,    &Provenance::before,
                                          &Provenance::readable, &Provenance::writable};

bool is_address(const Value* value) { return value->type.is_pointer() && !value->type.is_vector(); }

// The operands whose object a pointer has.
std::span<Value* const> sources_of(const Value& pointer) {
  switch (pointer.op) {
    case Op::PtrAdd:
    case Op::SpaceCast:
    case Op::InArray: return pointer.operands().first(1);
    case Op::Select: return pointer.operands().subspan(1);
    case Op::Phi: return pointer.operands();
    default: return {};
  }
}

unsigned spaces_of(const Value& root) {
  switch (root.type.space) {
    case Space::Private:  // An argument's bytes are in the launch block.
      return root.is(Op::Param) ? InConstant : InPrivate;
    case Space::Local: return InLocal;
    case Space::Constant: return root.is(Op::GlobalAddress) ? InConstant : InGlobal;
    case Space::Generic: return root.is(Op::Param) ? InGlobal : InPrivate | InLocal | InGlobal;
    default: return InGlobal;
  }
}

// Clang calls a function's static variables "function.name", and numbers those that clash.
std::string variable_name(const Global& global) {
  const std::string name = source_name(global.name);
  const std::vector<std::string_view> parts = util::split(name, '.');
  const bool has_function = parts.size() > 1 && !std::isdigit(parts[1][0] & 0x7f);
  return parts.empty() ? "" : std::string(parts[has_function ? 1 : 0]);
}

Expr integer_of(Builder& b, Value* pointer) {
  return Expr(b, b.convert(Op::PtrToInt, pointer, i64)).as_unsigned();
}

Expr local_offset_of(Builder& b, Value* pointer) {
  return integer_of(b, pointer) -
         integer_of(b, b.emit(Op::LocalMemory, Type::pointer(Space::Local)));
}

}  // namespace

Pointers::Pointers(Function& kernel, std::span<Value* const> instructions, Sites& sites)
    : kernel_(kernel), sites_(sites), top_(kernel.entry()->terminator()) {
  find_roots(instructions);
  find_escapes(instructions);
  for (Value* value : instructions)
    if (value->is(Op::Alloca)) describe_root(value);
  for (Value* value : instructions) {
    for (Value* operand : value->operands())
      if (is_address(operand) && operand->block() == nullptr) describe_root(operand);
    if (!is_address(value)) continue;
    if (sources_of(*value).empty())
      describe_root(value);
    else
      derive(value);
  }
  for (const Value* value : instructions)
    if (is_address(value) && value->is(Op::Phi)) connect(value);
  if (!has_unknown_roots_) return;
  for (Global* global : CallGraph().reach_of(kernel).globals) number_of(*global);
  for (const auto& global : kernel.module().globals)
    if (global->offset) number_of(*global);
}

// A pointer starts without spaces. It takes the root of its first source that has any, and loses
// that for good once it has two.
void Pointers::find_roots(std::span<Value* const> instructions) {
  std::vector<Value*> pending;
  const auto start_at = [&](Value* value) {
    if (!is_address(value) || !sources_of(*value).empty() || pointers_[value].spaces != 0) return;
    const bool is_known = value->is(Op::Param) || value->is(Op::Alloca) ||
                          (value->is(Op::GlobalAddress) && value->global->size != 0);
    pointers_[value] = {.root = value,
                        .spaces = spaces_of(*value) | (is_known ? 0 : unsigned{InUnknownObject})};
    pending.push_back(value);
  };
  for (Value* value : instructions) {
    start_at(value);
    for (Value* operand : value->operands()) start_at(operand);
  }
  while (!pending.empty()) {
    const Value* source = pending.back();
    pending.pop_back();
    for (const auto [user, index] : source->uses()) {
      if (!is_address(user) || sources_of(*user).empty()) continue;
      const Provenance& from = pointers_[source];
      Provenance& to = pointers_[user];
      Value* root = to.spaces == 0 || to.root == from.root ? from.root : nullptr;
      if (root == to.root && (from.spaces & ~to.spaces) == 0) continue;
      to.root = root;
      to.spaces |= from.spaces;
      pending.push_back(user);
    }
  }
}

void Pointers::find_escapes(std::span<Value* const> instructions) {
  for (const Value* user : instructions) {
    const bool derives =
        is_address(user) && pointers_[user].root != nullptr && !sources_of(*user).empty();
    if (derives || user->is(Compares) || user->is(Op::IsSpace) || user->is(Op::Frame)) continue;
    const size_t addresses = user->is(Op::CopyMemory) ? 2 : user->is(Accesses) ? 1 : 0;
    for (const Value* operand : user->operands().subspan(addresses))
      if (const Value* root = pointers_[operand].root; root != nullptr && root->is(Op::Alloca))
        in_arena_[root] = true;
  }
}

void Pointers::describe_root(Value* root) {
  Provenance& own = pointers_[root];
  if (own.object != nullptr) return;
  Builder b(top_);
  own.offset = own.before = b.constant(i64, 0);
  if (root->is(Op::Param))
    describe_parameter(b, root);
  else if (root->is(Op::Alloca))
    describe_alloca(b, root);
  else if (root->is(Op::GlobalAddress))
    describe_global(b, root);
  else
    describe_unknown(root);
}

void Pointers::describe_parameter(Builder& b, Value* parameter) {
  const size_t index = std::ranges::find(kernel_.params(), parameter) - kernel_.params().begin();
  const abi::KernelArg& arg = kernel_.kernel->args[index];
  Provenance& own = pointers_[parameter];
  own.object = b.constant(i64, index);
  own.name = sites_.string(arg.name);
  if (arg.kind == abi::ArgKind::Value) {
    own.spaces = InConstant;
    own.start = b.constant(i64, 0);
    own.readable = own.writable = b.constant(i64, arg.size);
    return;
  }
  own.start = b.load_launch(i64, arg.offset);
  if (arg.kind == abi::ArgKind::LocalPointer)
    own.start = b.binary_with(Op::Add, own.start, abi::local_origin);
  const size_t limits = sizeof(abi::CheckFields) + index * sizeof(abi::CheckedArgument);
  own.before = sites_.field(b, limits + offsetof(abi::CheckedArgument, before)).value();
  own.readable = sites_.field(b, limits + offsetof(abi::CheckedArgument, readable)).value();
  own.writable = sites_.field(b, limits + offsetof(abi::CheckedArgument, writable)).value();
}

void Pointers::describe_alloca(Builder& b, Value* alloca) {
  const Attributes& how = alloca->attributes;
  const auto& described = kernel_.module().variables;
  Variable variable{
      .space = Variable::Space::Private, .size = how.size, .place = abi::private_origin};
  if (how.variables - 1 < described.size())
    variable.name = sites_.string(described[how.variables - 1].front().name);
  if (in_arena_[alloca]) {
    if (arena_ == nullptr) arena_ = b.alloca_bytes(arena_gap, abi::max_alignment);
    Attributes& whole = arena_->attributes;
    const uint64_t offset = util::align_up(whole.size, std::max<uint64_t>(how.align, arena_gap));
    whole.size = offset + how.size + arena_gap;
    whole.align = std::max(whole.align, how.align);
    arena_offsets_.emplace_back(alloca, offset);
    variable.position = Variable::Position::Place;
    variable.place += offset;
  }
  Provenance& own = pointers_[alloca];
  own.object = b.constant(i64, add_variable(variable));
  own.start = b.constant(i64, variable.place);
  own.readable = own.writable = b.constant(i64, how.size);
  own.name = variable.name;
}

uint32_t Pointers::add_variable(const Variable& variable, Global* anchor) {
  return static_cast<uint32_t>(kernel_.kernel->args.size()) + sites_.add_variable(variable, anchor);
}

uint32_t Pointers::number_of(Global& global) {
  if (const auto known = globals_.find(&global); known != globals_.end()) return known->second;
  if (global.size == 0) return abi::unknown_object;
  const bool is_local = global.space == Space::Local;
  const Variable variable{
      .name = sites_.string(variable_name(global)),
      .space = is_local                        ? Variable::Space::Local
               : global.space == Space::Global ? Variable::Space::Global
                                               : Variable::Space::Constant,
      .position = global.align > abi::max_alignment && is_local ? Variable::Position::Unknown
                  : global.offset && !is_local ? Variable::Position::InProgramGlobals
                                               : Variable::Position::Place,
      .size = global.size,
      .place = global.offset.value_or(0) + (is_local ? abi::local_origin : 0)};
  return globals_[&global] = add_variable(variable, global.offset ? nullptr : &global);
}

void Pointers::describe_global(Builder& b, Value* address) {
  Global& global = *address->global;
  Provenance& own = pointers_[address];
  own.object = b.constant(i64, number_of(global));
  own.name = sites_.string(variable_name(global));
  if (global.space != Space::Local)
    own.start = integer_of(b, address).value();
  else if (global.align > abi::max_alignment)
    own.start = (local_offset_of(b, address) + abi::local_origin).value();
  else
    own.start = b.constant(i64, abi::local_origin + global.offset.value_or(0));
  own.readable = b.constant(i64, global.size);
  own.writable = b.constant(i64, global.space == Space::Constant ? 0 : global.size);
}

// Its place is found by where it points, with some room for one that is just outside its object.
void Pointers::describe_unknown(Value* pointer) {
  constexpr uint64_t margin = 1024;
  Builder b(pointer->block() != nullptr ? pointer->next() : top_);
  Provenance& own = pointers_[pointer];
  has_unknown_roots_ = true;
  own.object = b.constant(i64, abi::unknown_object);
  own.readable = own.writable = own.offset;
  Expr place = integer_of(b, pointer);
  const auto consider = [&](Space space, Expr offset, Expr size, uint64_t origin) {
    const Expr is_inside = pointer->type.space == space ? integer_of(b, pointer) != 0
                                                        : offset + margin < size + margin + 1;
    place = select(is_inside, offset + origin, place);
  };
  if ((own.spaces & InPrivate) != 0 && arena_ != nullptr)
    consider(Space::Private, integer_of(b, pointer) - integer_of(b, arena_),
             place.like(arena_->attributes.size), abi::private_origin);
  if ((own.spaces & InLocal) != 0) {
    const Expr size = sites_.field(b, offsetof(abi::CheckFields, local_shadow));
    consider(Space::Local, local_offset_of(b, pointer), size, abi::local_origin);
  }
  own.start = place.value();
}

void Pointers::derive(Value* pointer) {
  Provenance& own = pointers_[pointer];
  Builder b(pointer);
  const std::span<Value* const> sources = sources_of(*pointer);
  if (!pointer->is(Op::Phi) && !pointer->is(Op::Select)) {
    own = pointers_[sources[0]];
    if (!pointer->is(Op::PtrAdd)) return;
    const std::optional<uint64_t> before = own.offset->constant_bits();
    const std::optional<uint64_t> step = pointer->operand(1)->constant_bits();
    own.offset =
        before && step ? b.constant(i64, *before + *step) : b.add(own.offset, pointer->operand(1));
    return;
  }
  if (own.root != nullptr) own = pointers_[own.root];
  for (const auto field : std::span(fields).first(own.root != nullptr ? 1 : std::size(fields)))
    own.*field = pointer->is(Op::Phi) ? b.phi(i64)
                                      : b.select(pointer->operand(0), pointers_[sources[0]].*field,
                                                 pointers_[sources[1]].*field);
}

void Pointers::connect(const Value* phi) {
  const Provenance& own = pointers_[phi];
  for (const auto field : std::span(fields).first(own.root != nullptr ? 1 : std::size(fields)))
    for (size_t index = 0; index < phi->operands().size(); ++index)
      (own.*field)->add_incoming(pointers_[phi->operand(index)].*field, phi->blocks()[index]);
}

void Pointers::move_to_arena() {
  if (arena_ == nullptr) return;
  Builder b(arena_->next());
  for (const auto& [alloca, offset] : arena_offsets_)
    alloca->replace_and_erase(b.ptr_offset(arena_, offset));
}

}  // namespace indium::nir::check
