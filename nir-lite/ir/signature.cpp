// The patterns in which ops.def gives each operation's types.
#include "nir-lite/ir/signature.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace indium::nir {
namespace {

// What T may be. Each but Address includes vectors.
enum class Kind : uint8_t {
  None,
  Any,
  Int,
  Bits,  // Integers or booleans.
  Float,
  Number,
  Pointer,
  IntOrPointer,
  Address,
  Storable,
  Vector,
  Booleans,
  FewBooleans,     // Up to 64.
  WholeRegisters,  // Integers that fill a multiple of 16 bytes.
};

enum Pattern : uint8_t {
  End,
  T,
  Each,     // Any number of further operands of type T.
  Special,  // Checked by special_rule_holds.
  // Derived from T.
  Element,
  Mask,
  Offsets,
  Condition,  // A mask, or one boolean for all lanes.
  SameSize,   // Numbers with as many bytes in all.
  // With as many lanes as T.
  Ints,
  WiderInts,
  OtherFloats,
  Numbers,
  Pointers,
  // Whatever T is.
  Void,
  Bool,
  I8,
  I32,
  I64,
  AnyInt,
  AnyNumber,
  AnyAddress,
  PrivateAddress,
  ConstantAddress,
  LocalAddress,
  Image,
  // Last operands that may be absent.
  Sampler,
  Members,
};

struct Signature {
  Kind kind;
  Pattern result;
  std::array<Pattern, 6> operands;
};

constexpr Signature signatures[] = {
#define LIST(...) __VA_ARGS__
#define OP(name, text, kind, result, operands, ...) {Kind::kind, result, {LIST operands}},
#include "nir-lite/ir/ops.def"
#undef OP
#undef LIST
};

bool is_number(Type type) { return type.is_int() || type.is_float(); }
bool is_address(Type type) { return type.is_pointer() && !type.is_vector(); }

bool is_of_kind(Type type, Kind kind) {
  switch (kind) {
    case Kind::None: return true;
    case Kind::Any: return !type.is_void();
    case Kind::Int: return type.is_int();
    case Kind::Bits: return type.is_int() || type.is_bool();
    case Kind::Float: return type.is_float();
    case Kind::Number: return is_number(type);
    case Kind::Pointer: return type.is_pointer();
    case Kind::IntOrPointer: return type.is_int() || type.is_pointer();
    case Kind::Address: return is_address(type);
    case Kind::Storable: return is_number(type) || type.is_pointer();
    case Kind::Vector: return type.is_vector();
    case Kind::Booleans: return type.is_bool();
    case Kind::FewBooleans: return type.is_bool() && type.lanes <= 64;
    case Kind::WholeRegisters: return type.is_int() && type.size() % 16 == 0;
  }
  return false;
}

bool matches(Type type, Pattern pattern, Type t) {
  const bool same_lanes = type.lanes == t.lanes;
  switch (pattern) {
    case End: return false;
    case T:
    case Each: return type == t;
    case Special: return true;
    case Element: return type == t.element();
    case Mask: return type == t.as_bool();
    case Offsets: return type == t.with_element(i64);
    case Condition: return type == boolean || type == t.as_bool();
    case SameSize: return is_number(type) && type.size() == t.size();
    case Ints: return same_lanes && type.is_int();
    case WiderInts: return same_lanes && type.is_int() && type.bits > t.bits;
    case OtherFloats: return same_lanes && type.is_float() && type != t;
    case Numbers: return same_lanes && is_number(type);
    case Pointers: return same_lanes && type.is_pointer();
    case Void: return type.is_void();
    case Bool: return type == boolean;
    case I8: return type == i8;
    case I32:
    case Sampler: return type == i32;
    case I64:
    case Members: return type == i64;
    case AnyInt: return type.is_int();
    case AnyNumber: return is_number(type);
    case AnyAddress: return is_address(type);
    case PrivateAddress: return type == Type::pointer(Space::Private);
    case ConstantAddress: return type == Type::pointer(Space::Constant);
    case LocalAddress: return type == Type::pointer(Space::Local);
    case Image: return type == Type::pointer(Space::Image);
  }
  return false;
}

Type bind_t(const Value& instruction, const Signature& signature) {
  if (signature.result == T) return instruction.type;
  const size_t index = std::ranges::find(signature.operands, T) - signature.operands.begin();
  return index < instruction.operands().size() ? instruction.operand(index)->type : void_type;
}

bool operands_match(const Value& instruction, const Signature& signature, Type t) {
  const auto repeats = [](Pattern pattern) { return pattern == Each || pattern == Special; };
  const Pattern* pattern = signature.operands.data();
  for (const Value* operand : instruction.operands()) {
    if (!matches(operand->type, *pattern, t)) return false;
    if (!repeats(*pattern)) ++pattern;
  }
  return *pattern == End || *pattern == Sampler || *pattern == Members || repeats(*pattern);
}

bool special_rule_holds(const Value& instruction) {
  const Type result = instruction.type;
  const std::span<Value* const> operands = instruction.operands();
  switch (instruction.op) {
    case Op::Compose: {
      unsigned lanes = 0;
      for (const Value* part : operands) {
        if (part->type.element() != result.element()) return false;
        lanes += part->type.lanes;
      }
      return lanes == result.lanes;
    }
    case Op::Shuffle: {
      const Type source = operands[0]->type;
      const auto exists = [&](uint64_t lane) { return lane < 2U * source.lanes; };
      return result == source.with_lanes(instruction.literals.size()) &&
             std::ranges::all_of(instruction.literals, exists);
    }
    case Op::Call: {
      const Function* callee = instruction.callee;
      return callee != nullptr && result == callee->result &&
             std::ranges::equal(operands, callee->params(), {}, &Value::type, &Value::type);
    }
    case Op::Return: {
      const Type returned = instruction.block()->function().result;
      if (returned.is_void()) return operands.empty();
      return operands.size() == 1 && operands[0]->type == returned;
    }
    case Op::Constant:
    case Op::Undef:
    case Op::Param:
    case Op::GlobalAddress: return false;  // They sit in no block.
    default: return true;
  }
}

}  // namespace

bool is_well_typed(const Value& instruction) {
  const Signature& signature = signatures[static_cast<unsigned>(instruction.op)];
  const Type t = bind_t(instruction, signature);
  return is_of_kind(t, signature.kind) && matches(instruction.type, signature.result, t) &&
         operands_match(instruction, signature, t) && special_rule_holds(instruction);
}

Attributes attributes_for(Op op, const Attributes& all) {
  Attributes kept;
  const auto keep = [&](AttributeGroup group, auto... members) {
    if (takes(op, group)) ((kept.*members = all.*members), ...);
  };
  using A = Attributes;
  keep(WrapFlags, &A::no_signed_wrap, &A::no_unsigned_wrap);
  keep(RelaxedFlag, &A::relaxed);
  keep(SignedResult, &A::result_signed);
  keep(ConversionFields, &A::source_signed, &A::saturate, &A::rounding);
  keep(SizeField, &A::size);
  keep(ElementField, &A::element_size);
  keep(AlignField, &A::align);
  keep(ObjectField, &A::object);
  keep(VolatileFlag, &A::is_volatile);
  keep(LoadFlags, &A::invariant, &A::group_uniform, &A::read_only);
  keep(OrderFields, &A::order, &A::scope);
  keep(VariablesField, &A::variables);
  keep(BarrierFlags, &A::skips_local, &A::skips_global, &A::awaits_copies);
  keep(CombineField, &A::combine);
  keep(ScanFields, &A::scan, &A::cluster);
  keep(AxisField, &A::axis);
  keep(BoundField, &A::bound);
  keep(SpaceField, &A::space);
  keep(ImageField, &A::image);
  keep(MathField, &A::math);
  keep(BuiltinField, &A::builtin);
  return kept;
}

bool has_valid_attributes(const Value& instruction) {
  const Attributes& attributes = instruction.attributes;
  const bool must_align = takes(instruction.op, AlignField) && !instruction.is(AtomicAccess) &&
                          !instruction.is(Op::WorkGroupCopy) && !instruction.is(Op::CopyMemory) &&
                          !instruction.is(Op::FillMemory);
  if (must_align && !std::has_single_bit(attributes.align)) return false;
  return attributes.axis < 3 && attributes == attributes_for(instruction.op, attributes);
}

}  // namespace indium::nir
