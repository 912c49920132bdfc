#include "nir-lite/ir/signature.hpp"

#include <algorithm>
#include <bit>

namespace indium::nir {
namespace {

bool is_number(Type type) { return type.is_int() || type.is_float(); }
bool is_address(Type type) { return type.is_pointer() && !type.is_vector(); }
bool is_storable(Type type) { return is_number(type) || type.is_pointer(); }
bool is_image(Type type) { return type == Type::pointer(Space::Image); }
bool is_between(Op op, Op first, Op last) { return op >= first && op <= last; }

// Checks one instruction, by the groups of ops.def.
class Signature {
 public:
  explicit Signature(const Value& value)
      : value_(value), result_(value.type), a_(operand(0)), b_(operand(1)) {}

  bool holds() const {
    const Op op = value_.op;
    if (op == Op::Phi) return !result_.is_void() && all_are(result_, count());
    if (is_between(op, Op::Add, Op::BitReverse)) return integer_holds();
    if (is_between(op, Op::FAdd, Op::CopySign))
      return result_.is_float() && all_are(result_, arity());
    if (is_between(op, Op::IEq, Op::FLe)) return comparison_holds();
    if (is_between(op, Op::Trunc, Op::Convert)) return count() == 1 && conversion_holds();
    if (is_between(op, Op::Select, Op::MaskBits)) return vector_holds();
    if (is_between(op, Op::Alloca, Op::FillMemory)) return memory_holds();
    if (is_between(op, Op::AtomicLoad, Op::Barrier)) return atomic_holds();
    if (is_between(op, Op::GlobalId, Op::MaxSubGroupSize))
      return is(i64, {}) && value_.attributes.axis < 3;
    if (is_between(op, Op::LaunchBlock, Op::WorkGroupCopy)) return group_holds();
    if (is_between(op, Op::ImageRead, Op::ImageType)) return is_image(a_) && image_holds();
    return other_holds();
  }

 private:
  size_t count() const { return value_.operands().size(); }
  Type operand(size_t index) const {
    return index < count() ? value_.operand(index)->type : Type();
  }

  bool is(Type result, std::initializer_list<Type> operands) const {
    return result_ == result && std::ranges::equal(value_.operands(), operands, {}, &Value::type);
  }
  bool all_are(Type type, size_t expected) const {
    return count() == expected && std::ranges::count(value_.operands(), type, &Value::type) ==
                                      std::ssize(value_.operands());
  }

  size_t arity() const {
    const Op op = value_.op;
    if (op == Op::Fma || op == Op::Mad) return 3;
    const bool unary = op == Op::Abs || is_between(op, Op::Clz, Op::BitReverse) || op == Op::FNeg ||
                       op == Op::FAbs || is_between(op, Op::Sqrt, Op::RoundToEven);
    return unary ? 1 : 2;
  }

  bool integer_holds() const {
    const bool takes_booleans = is_between(value_.op, Op::And, Op::Xor);
    return (result_.is_int() || (takes_booleans && result_.is_bool())) && all_are(result_, arity());
  }

  bool comparison_holds() const {
    const bool on_floats = value_.op >= Op::FEq;
    return is(a_.as_bool(), {a_, a_}) &&
           (on_floats ? a_.is_float() : a_.is_int() || a_.is_pointer());
  }

  bool conversion_holds() const {
    if (value_.is(Op::Bitcast))
      return is_number(a_) && is_number(result_) && a_.size() == result_.size();
    if (a_.lanes != result_.lanes) return false;
    switch (value_.op) {
      case Op::Trunc: return a_.is_int() && result_.is_int() && result_.bits < a_.bits;
      case Op::ZExt:
      case Op::SExt:
        return (a_.is_int() || a_.is_bool()) && result_.is_int() && result_.bits > a_.bits;
      case Op::FResize: return a_.is_float() && result_.is_float() && result_ != a_;
      case Op::FToS:
      case Op::FToU: return a_.is_float() && result_.is_int();
      case Op::SToF:
      case Op::UToF: return a_.is_int() && result_.is_float();
      case Op::PtrToInt: return a_.is_pointer() && result_.element() == i64;
      case Op::IntToPtr: return a_.element() == i64 && result_.is_pointer();
      case Op::SpaceCast: return a_.is_pointer() && result_.is_pointer();
      default: return is_number(a_) && is_number(result_);
    }
  }

  bool compose_holds() const {
    unsigned lanes = 0;
    for (const Value* part : value_.operands()) {
      if (part->type.element() != result_.element()) return false;
      lanes += part->type.lanes;
    }
    return lanes == result_.lanes && result_.is_vector();
  }

  bool shuffle_holds() const {
    return a_.is_vector() && is(a_.with_lanes(value_.literals.size()), {a_, a_}) &&
           std::ranges::all_of(value_.literals,
                               [&](uint64_t lane) { return lane < 2U * a_.lanes; });
  }

  bool vector_holds() const {
    switch (value_.op) {
      case Op::Select: return is(b_, {a_, b_, b_}) && (a_ == boolean || a_ == b_.as_bool());
      case Op::Splat: return result_.is_vector() && is(result_, {result_.element()});
      case Op::Compose: return compose_holds();
      case Op::Extract: return a_.is_vector() && is(a_.element(), {a_, i32});
      case Op::Insert: return a_.is_vector() && is(a_, {a_, a_.element(), i32});
      case Op::Shuffle: return shuffle_holds();
      case Op::MaskBits: return is(i64, {a_.as_bool()}) && a_.lanes <= 64;
      default: return is(boolean, {a_.as_bool()});
    }
  }

  bool memory_holds() const {
    const bool aligned = std::has_single_bit(value_.attributes.align);
    const bool loads = aligned && is_storable(result_);
    const bool stores = aligned && is_storable(b_);
    if (value_.is(Op::Alloca)) return is(Type::pointer(Space::Private), {}) && aligned;
    if (!a_.is_pointer()) return false;
    switch (value_.op) {
      case Op::PtrAdd: return is(a_, {a_, a_.as_int()});
      case Op::IsSpace: return is(a_.as_bool(), {a_});
      case Op::Load: return loads && is(result_, {a_.element()});
      case Op::Store: return stores && is(void_type, {a_.element(), b_});
      case Op::MaskedLoad: return loads && is(result_, {a_.element(), result_.as_bool()});
      case Op::MaskedStore: return stores && is(void_type, {a_.element(), b_, b_.as_bool()});
      case Op::Gather: return loads && is(a_.with_element(result_), {a_, a_.as_bool()});
      case Op::Scatter: return stores && is(void_type, {a_, a_.with_element(b_), a_.as_bool()});
      case Op::CopyMemory: return is_address(b_) && is(void_type, {a_.element(), b_, i64});
      default: return is(void_type, {a_.element(), i8, i64});
    }
  }

  bool atomic_holds() const {
    const bool returns = is_address(a_) && is_storable(result_);
    switch (value_.op) {
      case Op::AtomicLoad: return returns && is(result_, {a_});
      case Op::AtomicStore: return is_address(a_) && is_storable(b_) && is(void_type, {a_, b_});
      case Op::AtomicUpdate: return returns && is(b_, {a_, b_});
      case Op::AtomicCompareSwap: return returns && is(b_, {a_, b_, b_});
      default: return is(void_type, {});
    }
  }

  bool group_holds() const {
    switch (value_.op) {
      case Op::LaunchBlock: return is(Type::pointer(Space::Constant), {});
      case Op::LocalMemory: return is(Type::pointer(Space::Local), {});
      case Op::SubGroupBallot: return is(i64, {boolean});
      case Op::SubGroupShuffle: return is(a_, {a_, i32});
      case Op::WorkGroupBroadcast: return is(a_, {a_, i64});
      case Op::WorkGroupCopy:
        return is_address(a_) && is_address(b_) && is(void_type, {a_, b_, i64, i64, i64});
      default: return is(a_, {a_});
    }
  }

  bool image_holds() const {
    switch (value_.op) {
      case Op::ImageRead:
        return is_number(result_) && is_number(b_) &&
               (is(result_, {a_, b_}) || is(result_, {a_, b_, i32}));
      case Op::ImageWrite: return b_.is_int() && is(void_type, {a_, b_, operand(2)});
      default: return is(i32, {a_});
    }
  }

  bool other_holds() const {
    const Type returned = value_.block()->function().result;
    switch (value_.op) {
      case Op::Math: return result_.is_float() && count() != 0 && all_are(result_, count());
      case Op::Likely: return is(boolean, {boolean});
      case Op::Opaque: return result_.is_int() && result_.size() % 16 == 0 && all_are(result_, 1);
      case Op::Builtin: return true;
      case Op::Call:
        return value_.callee != nullptr && result_ == value_.callee->result &&
               std::ranges::equal(value_.operands(), value_.callee->params(), {}, &Value::type,
                                  &Value::type);
      case Op::Jump: return is(void_type, {});
      case Op::Branch: return is(void_type, {boolean});
      case Op::Return: return returned.is_void() ? is(void_type, {}) : is(void_type, {returned});
      default: return false;  // Constants and parameters sit in no block.
    }
  }

  const Value& value_;
  Type result_;
  Type a_;  // The first two operands; void where absent.
  Type b_;
};

}  // namespace

bool is_well_typed(const Value& instruction) { return Signature(instruction).holds(); }

}  // namespace indium::nir
