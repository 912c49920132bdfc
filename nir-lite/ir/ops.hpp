// Operations and their attributes.
#pragma once

#include <cstdint>
#include <string_view>

#include "nir-lite/abi/image.hpp"
#include "nir-lite/ir/type.hpp"

namespace indium::nir {

enum class Op : uint8_t {
#define OP(name, text, traits) name,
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
  Terminator = 64,
};

struct OpInfo {
  std::string_view name;
  unsigned traits;
};

inline constexpr OpInfo op_table[] = {
#define OP(name, text, traits) {text, traits},
#include "nir-lite/ir/ops.def"
#undef OP
};

constexpr std::string_view name_of(Op op) { return op_table[static_cast<unsigned>(op)].name; }
constexpr bool has_trait(Op op, Trait trait) {
  return (op_table[static_cast<unsigned>(op)].traits & trait) == trait;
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
  uint64_t size = 0;
  uint32_t align = 0;
  uint16_t builtin = 0;
  MathFunction math{};
  uint8_t axis = 0;
  bool no_signed_wrap = false;
  bool no_unsigned_wrap = false;
  bool is_volatile = false;
  bool invariant = false;  // A load that never faults, from memory that no kernel changes.
  bool relaxed = false;    // A builtin or math function may use the relaxed-math accuracy.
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
