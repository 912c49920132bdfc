// The tests of IDs with which many kernels start, as bounds for the loops over a group:
//
//   for (x = 0; x < size; ++x)          for (x = 0; x < min(size, n - start); ++x)
//     if (start + x < n) work(x);  =>     work(x);
#pragma once

#include <array>

#include "nir-lite/ir/builder.hpp"

namespace indium::nir {

// Along one axis, the work-items outside [begin, end) would do nothing.
struct IdRange {
  Value* begin;
  Value* end;
};

struct GuardedRanges {
  std::array<IdRange, 3> ranges;
  Value* are_exact;  // All others pass every guard. It is false only where an ID wraps around.
};

class Guards {
 public:
  // The function takes the ItemParams.
  explicit Guards(const Function& region);

  bool empty() const { return guards_.empty(); }
  // Computes the ranges in the function that calls the region, which has the group's `shared`
  // parameters.
  GuardedRanges bound(Builder& b, const std::array<Value*, 3>& sizes,
                      std::span<Value* const> shared) const;
  // Makes the region take it for granted that they hold.
  void assume() const;

 private:
  // What a work-item that has work to do finds: `moving` is below, above or equal to `limit`.
  struct Guard {
    enum class Kind : uint8_t { Below, Above, Equal };

    Use use;
    bool outcome;  // Of the comparison.
    Value* moving;
    Value* limit;
    unsigned axis;
    Kind kind;
    bool is_signed;
    bool is_strict;
  };

  void add(Use use, bool outcome, unsigned depth);
  bool is_uniform(const Value* value, unsigned depth) const;
  std::optional<unsigned> axis_of(const Value* value, unsigned depth) const;
  Value* at_first_item(Builder& b, const Value* value, std::span<Value* const> shared) const;

  const Function& region_;
  std::vector<Guard> guards_;
};

}  // namespace indium::nir
