// Finds data races by keeping, for each byte, its last write and two other accesses since.
#pragma once

#include <mutex>
#include <optional>

#include "frontend/check/signals.hpp"
#include "frontend/check/work_items.hpp"
#include "nir-lite/abi/checks.hpp"

namespace indium::check {

struct Access {
  const abi::Site* site;
  uint64_t item;
  uint64_t clock;
  uint64_t place;
  uint32_t size;
  uint32_t digest;  // Of what it writes.
};

struct Race {
  uint32_t site;  // The offset of the earlier access's.
  uint64_t item;
  uint64_t place;
};

// The history of global memory during a launch, for any threads; or of one thread's local memory.
class RaceFinder {
 public:
  static constexpr unsigned item_bits = 32;

  RaceFinder(const WorkItems& items, Budget& budget, bool is_local);
  ~RaceFinder();
  RaceFinder(const RaceFinder&) = delete;
  RaceFinder& operator=(const RaceFinder&) = delete;

  std::optional<Race> add(const Access& access);
  // An atomic, in any memory, which may order the accesses to this one.
  void signal(const Access& atomic);
  void start_group();

 private:
  struct Cell;
  struct Page;
  struct Stamp;
  struct Table;

  Page& page_of(uint64_t place);
  void refine(Page& page, unsigned shift);
  std::optional<Stamp> add_to(Cell& cell, const Access& access, Stamp stamp);
  bool is_ordered(Stamp earlier, const Access& later);
  Standpoint standpoint(const abi::Site& site, uint64_t item, uint64_t clock) const;

  const WorkItems& items_;
  Budget& budget_;
  const bool is_local_;
  std::unique_ptr<Table> table_;
  std::mutex signals_mutex_;
  std::optional<Signals> signals_;
};

}  // namespace indium::check
