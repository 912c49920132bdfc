// A gang is the work-items that run together as the lanes of vector code, as in ISPC. The examples
// in this folder are trimmed nir-lite or C, mostly for gangs of 4. %x is the local ID.
//
//   %v = load i32 %own  =>  %v = load i32x4 %own
//   %w = add i32 %v, 1      %w = add i32x4 %v, 1
#pragma once

#include <cstdint>

namespace indium::nir {

// Lanes are numbered row by row.
struct Gang {
  unsigned columns = 1;
  unsigned rows = 1;

  bool operator==(const Gang&) const = default;
  unsigned width() const { return columns * rows; }
};

constexpr unsigned max_gang_width = 64;  // Of code that may have masks.
constexpr unsigned max_unmasked_width = 128;

// What the vectoriser needs to know about the machine and the launch.
struct GangTarget {
  unsigned register_bits = 128;
  unsigned registers = 16;
  unsigned narrowest_masked_access = 128;  // In bits per element; 128 where there is none.
  bool cheap_masked_stores = false;
  bool has_gather = false;  // Of 32- and 64-bit elements, as is has_scatter.
  bool has_scatter = false;
  // No object spans 4 GiB, so a 32-bit index cannot wrap between two accesses to one.
  bool small_objects = false;

  unsigned native_width() const { return register_bits / 32; }
};

// How a value differs between the active lanes of a gang.
struct Shape {
  enum class Kind : uint8_t { Unknown, Strided, Varying };
  enum class Trust : uint8_t {
    Exact,
    InBounds,  // Wrong only by multiples of 2^32, so right as the address of a small object.
    Likely,    // Needs a test at run time.
  };

  Kind kind = Kind::Unknown;
  Trust trust = Trust::Exact;
  bool per_row = false;  // Each row starts from a value of its own.
  uint8_t depth = 0;     // Operations back to exact values.
  int64_t stride = 0;    // From one column to the next.

  bool operator==(const Shape&) const = default;

  static constexpr Shape uniform() { return {Kind::Strided}; }
  static constexpr Shape varying() { return {Kind::Varying}; }
  static constexpr Shape strided(int64_t stride, bool per_row = false) {
    return {.kind = Kind::Strided, .per_row = per_row, .stride = stride};
  }

  bool is_strided() const { return kind == Kind::Strided; }
  // One scalar for each row describes it fully.
  bool is_exact() const { return is_strided() && trust == Trust::Exact; }
  bool is_flat() const { return is_strided() && stride == 0; }
  bool is_uniform() const { return *this == uniform(); }
};

}  // namespace indium::nir
