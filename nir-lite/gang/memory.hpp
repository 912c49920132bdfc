// A gang's loads, stores and atomics. The shape of the address and the mask decide their form:
//
//   %v = load i32 %consecutive  =>  %v = load i32x4 %first
//   %w = load f32 %varying          %w = gather f32x4 %pointers, boolx4 true
//   store %consecutive, i32 1       masked_store %first, i32x4 1, %active
#pragma once

#include "nir-lite/gang/addresses.hpp"
#include "nir-lite/gang/lane_loop.hpp"
#include "nir-lite/gang/lanes.hpp"

namespace indium::nir {

// No inactive lane faults or changes memory. The exception is local and private memory, which only
// this thread uses: there a partial access may read and rewrite up to 16 KiB beside an active lane.
class GangMemory {
 public:
  GangMemory(Lanes& lanes, const GangTarget& target)
      : lanes_(lanes), b(lanes.b), target_(target), lane_loop_(lanes.b) {}

  // Some lane of `mask` is active. Adds at the end of the builder's block.
  void emit(const Value* access, Value* mask);

 private:
  // One row's part of a strided access.
  struct Row {
    const Value* access;
    Type type;       // Of one lane's data.
    int64_t stride;  // In bytes.
    Value* start;    // The address of column 0.
    Value* mask;
    Value* data;  // To store; null for a load.

    // Whether one vector can cover the row without being mostly gaps.
    bool is_dense() const;
    unsigned columns() const { return mask->type.lanes; }
    // The elements from the lowest address to the highest, and a column's first among them.
    unsigned span() const;
    unsigned position(unsigned column) const;
  };

  void emit_shared_load(const Value* load, Value* mask);
  void emit_prefetch(const Value* pointer);
  Value* load_or_store(const Value* access, Value* mask);
  Value* strided(const Value* access, Value* mask);
  Value* clamped(const Value* access, Value* mask);
  Value* scattered(const Value* access, Value* mask);
  Value* gather_or_scatter(const Value* access, const Addresses& addresses, Value* data,
                           Value* mask);
  Value* scattered_by_lane(const Value* access, const Addresses& addresses, Value* data,
                           Value* mask);
  Value* call_host(const Value* call, Value* mask);
  Value* atomic(const Value* access, Value* mask);

  using RowStart = std::function<Value*(unsigned row, Value* row_mask)>;
  Value* by_rows(const Value* access, Value* mask, const RowStart& start_of);
  Value* row_start(const Value* access, unsigned row, Value* row_mask);
  Value* harmless_if_idle(Value* start, Value* row_mask);
  Value* row_access(const Row& row);
  Value* same_address(const Row& row);
  Value* dense(const Row& row);
  Value* partial_dense(const Row& row);
  Value* lane_by_lane(const Row& row);
  Value* lowest_address(const Row& row);
  Value* to_memory_order(const Row& row, Value* per_lane, Value* gap);
  Value* to_lane_order(const Row& row, Value* in_memory);

  Value* plain(const Value* access, Type type, Value* pointer, Value* data);
  Value* row_of(Value* wide, unsigned row);

  Lanes& lanes_;
  Builder& b;
  const GangTarget& target_;
  LaneLoop lane_loop_;
  Value* harmless_ = nullptr;  // Stack memory for a row with no active lane to access.
};

}  // namespace indium::nir
