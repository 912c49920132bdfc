// Operations and their attributes.
#pragma once

#include <cstdint>
#include <string_view>

#include "nir-lite/abi/image.hpp"
#include "nir-lite/ir/type.hpp"

namespace indium::nir {

enum class Op : uint8_t {
#define OP(name, ...) name,
#include "nir-lite/ir/ops.def"
#undef OP
};

enum Trait : unsigned {
  Pure = 1,  // A function of its operands: it may be moved, merged, dropped or speculated.
  Lanewise = 2 | Pure,  // Each result lane depends only on that lane of the operands.
  Commutative = 4,
  Reads = 8,
  Writes = 16,
  Convergent = 32,  // Involves other work-items, so its control dependence must not change.
  Terminator = 1 << 6,
  Divides = 1 << 7,  // Integers, for the quotient or the remainder.
  Bitwise = 1 << 8,
  Compares = 1 << 9,
  Slow = 1 << 10,      // It takes as long as many simple operations.
  MakesNan = 1 << 11,  // If its result is a NaN, the sign and the payload are unspecified.
  Accesses = 1 << 12,  // Its first operand is an address, and it accesses the memory there.
  AtomicAccess = 1 << 13 | Accesses | Reads | Writes,
  Query = 1 << 14 | Pure,  // It asks about the work-item or the launch.
  OnImage = 1 << 15,
};

// The members of Attributes that an operation may set.
enum AttributeGroup : unsigned {
  WrapFlags = 1 << 0,
  RelaxedFlag = 1 << 1,
  SignedResult = 1 << 2,
  ConversionFields = 1 << 3,
  SizeField = 1 << 4,
  ElementField = 1 << 5,
  AlignField = 1 << 6,
  VolatileFlag = 1 << 7,
  LoadFlags = 1 << 8,
  OrderFields = 1 << 9,
  CombineField = 1 << 10,
  ScanFields = 1 << 11,
  AxisField = 1 << 12,
  BoundField = 1 << 13,
  SpaceField = 1 << 14,
  ImageField = 1 << 15,
  MathField = 1 << 16,
  BuiltinField = 1 << 17,
  ObjectField = 1 << 18,
  VariablesField = 1 << 19,
  BarrierFlags = 1 << 20,
  AccessFields = AlignField | VolatileFlag | ObjectField,
};

struct OpInfo {
  std::string_view name;
  unsigned traits;
  unsigned attributes;
};

inline constexpr OpInfo op_table[] = {
#define OP(name, text, kind, result, operands, traits, attributes) {text, traits, attributes},
#include "nir-lite/ir/ops.def"
#undef OP
};

constexpr std::string_view name_of(Op op) { return op_table[static_cast<unsigned>(op)].name; }
constexpr bool has_trait(Op op, Trait trait) {
  return (op_table[static_cast<unsigned>(op)].traits & trait) == trait;
}
constexpr bool takes(Op op, AttributeGroup group) {
  return (op_table[static_cast<unsigned>(op)].attributes & group) == group;
}

enum class Rounding : uint8_t { NearestEven, Zero, Up, Down };
enum class Order : uint8_t { Relaxed, Acquire, Release, AcquireRelease, Sequential };
enum class Scope : uint8_t { WorkItem, SubGroup, WorkGroup, Device, System };
enum class Scan : uint8_t { Reduce, Inclusive, Exclusive };
enum class Combine : uint8_t {
  Exchange,
  Add,
  Mul,
  And,
  Or,
  Xor,
  SMin,
  SMax,
  UMin,
  UMax,
  FAdd,
  FMul,
  FMin,
  FMax
};

enum class MathFunction : uint8_t {
#define MATH(name, text) name,
#include "nir-lite/ir/math.def"
#undef MATH
};

// ops.def says which operations use which. The rest keep their defaults.
struct Attributes {
  uint64_t size = 0;          // Of an alloca, in bytes.
  uint32_t element_size = 0;  // Of a work-group copy, in bytes.
  uint32_t bound = 0;         // A local ID is below this, unless it is 0.
  uint32_t cluster = 0;       // Lanes that a reduction combines; 0 for all.
  uint32_t align = 0;
  uint32_t object = 0;     // Accesses to different objects never overlap. 0 stands for any.
  uint32_t variables = 0;  // Its number in Module::variables, from 1.
  uint16_t builtin = 0;
  MathFunction math{};
  uint8_t axis = 0;
  bool no_signed_wrap = false;
  bool no_unsigned_wrap = false;
  bool is_volatile = false;
  bool invariant = false;  // A load that never faults, from memory that no kernel changes.
  // Work-items of a group that make this load from one address all get the same value.
  bool group_uniform = false;
  bool read_only = false;  // A load from memory that does not change while the kernel runs.
  bool relaxed = false;    // A builtin or math function may use the relaxed-math accuracy.
  // Only checks read these three: every barrier and fence is made to order all memory.
  bool skips_local = false;
  bool skips_global = false;
  bool awaits_copies = false;
  bool source_signed = false;
  bool result_signed = false;
  bool saturate = false;
  Rounding rounding{};
  Combine combine{};
  Scan scan{};
  Order order{};
  Scope scope{};
  Space space{};
  abi::ImageKind image{};

  bool operator==(const Attributes&) const = default;
};

}  // namespace indium::nir
