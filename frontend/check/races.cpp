#include "frontend/check/races.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <thread>

#include "frontend/check/report.hpp"

namespace indium::check {
namespace {

using abi::Clock;

constexpr unsigned page_shift = 10;
constexpr unsigned clock_bits = Clock::barriers.shift + Clock::barriers.bits;
constexpr unsigned coarsest_shift = 6;

// A thread holds it for a few instructions.
class PageLock {
 public:
  explicit PageLock(uint8_t* flag) : flag_(flag) {
    for (unsigned tries = 1;
         flag_ != nullptr && std::atomic_ref(*flag_).exchange(1, std::memory_order_acquire) != 0;
         ++tries)
      if (tries % 64 == 0) std::this_thread::yield();
  }
  ~PageLock() {
    if (flag_ != nullptr) std::atomic_ref(*flag_).store(0, std::memory_order_release);
  }
  PageLock(const PageLock&) = delete;
  PageLock& operator=(const PageLock&) = delete;

 private:
  uint8_t* flag_;
};

uint64_t count_of(Clock::Field field, uint64_t clock) {
  return field.of(clock) == field.largest() ? Standpoint::countless : field.of(clock);
}

bool differ(Clock::Field field, uint64_t a, uint64_t b) {
  return field.of(a) != field.of(b) || field.of(a) == field.largest();
}

}  // namespace

// An access in 12 bytes: its site's number and two of its flags above its clock. Zero is none.
struct RaceFinder::Stamp {
  static constexpr unsigned flags_shift = 62;

  static Stamp of(const Access& access) {
    const uint64_t flags = access.site->flags & (abi::Site::Writes | abi::Site::IsAtomic);
    return {
        access.clock | access.site->offset / sizeof(abi::Site) << clock_bits | flags << flags_shift,
        static_cast<uint32_t>(access.item)};
  }

  unsigned flags() const { return word >> flags_shift; }
  uint32_t site() const { return (word << 2 >> 2 >> clock_bits) * sizeof(abi::Site); }
  bool conflicts_with(Stamp other) const {
    return word != 0 && item != other.item &&
           ((flags() | other.flags()) & abi::Site::Writes) != 0 &&
           (flags() & other.flags() & abi::Site::IsAtomic) == 0;
  }

  uint64_t word;
  uint32_t item;
};

// Slot 0 has the last plain write, slot 1 the last other access, and slot 2 one before that.
struct RaceFinder::Cell {
  Stamp get(size_t slot) const { return {words[slot], items[slot]}; }
  void set(size_t slot, Stamp stamp) {
    words[slot] = stamp.word;
    items[slot] = stamp.item;
  }

  std::array<uint64_t, 3> words;
  std::array<uint32_t, 3> items;
  uint32_t digest;
};

// Its cells each stand for as many bytes as its narrowest access has had.
struct RaceFinder::Page {
  Cell* cells;
  uint8_t shift;
  uint8_t is_locked;
};

// Three levels of arrays over 48 bits of address, which are made on demand and without a lock.
struct RaceFinder::Table {
  static constexpr unsigned bits = 13;
  static constexpr size_t size = size_t{1} << bits;
  static constexpr size_t leaf_size = size / 8;

  template <typename T>
  T* child(T*& slot, size_t count, Budget& budget) {
    if (T* known = std::atomic_ref(slot).load(std::memory_order_acquire)) return known;
    const std::lock_guard lock(mutex);
    if (slot != nullptr) return slot;
    Budget::Zeroed<T> made = budget.zeroed<T>(count);
    if constexpr (std::is_same_v<T, Page>)
      leaves.push_back(std::move(made));
    else
      middles.push_back(std::move(made));
    T* added = std::get<std::vector<Budget::Zeroed<T>>&>(std::tie(leaves, middles)).back().get();
    std::atomic_ref(slot).store(added, std::memory_order_release);
    return added;
  }

  std::mutex mutex;
  std::vector<Budget::Zeroed<Page>> leaves;
  std::vector<Budget::Zeroed<Page*>> middles;
  Budget::Zeroed<Page**> top;
};

RaceFinder::RaceFinder(const WorkItems& items, Budget& budget, bool is_local)
    : items_(items), budget_(budget), is_local_(is_local), table_(std::make_unique<Table>()) {
  table_->top = budget.zeroed<Page**>(is_local ? 1 : 4 * Table::size);
}

RaceFinder::~RaceFinder() {
  for (const Budget::Zeroed<Page>& leaf : table_->leaves)
    for (const Page& page : std::span(leaf.get(), Table::leaf_size)) std::free(page.cells);
}

RaceFinder::Page& RaceFinder::page_of(uint64_t place) {
  const uint64_t page = place >> page_shift, leaf = page / Table::leaf_size;
  Page**& middle = table_->top[is_local_ ? 0 : leaf / Table::size % (4 * Table::size)];
  Page*& pages = table_->child(middle, Table::size, budget_)[leaf % Table::size];
  return table_->child(pages, Table::leaf_size, budget_)[page % Table::leaf_size];
}

void RaceFinder::refine(Page& page, unsigned shift) {
  const size_t count = size_t{1} << (page_shift - shift);
  Budget::Zeroed<Cell> finer = budget_.zeroed<Cell>(count);
  if (page.cells != nullptr) {
    for (size_t index = 0; index < count; ++index)
      finer[index] = page.cells[index >> (page.shift - shift)];
    budget_.give_back(sizeof(Cell) << (page_shift - page.shift));
    std::free(page.cells);
  }
  page.cells = finer.release();
  page.shift = shift;
}

Standpoint RaceFinder::standpoint(const abi::Site& site, uint64_t item, uint64_t clock) const {
  const uint64_t group = count_of(Clock::barriers, clock),
                 inner = count_of(Clock::sub_group_barriers, clock);
  const uint64_t first_of_sub_group =
      item - items_.place_in_group(item) % table_entry<abi::SiteTable>(site, 0).sub_group_size;
  const bool is_countless = group == Standpoint::countless || inner == Standpoint::countless;
  return {{{{item, count_of(Clock::fences, clock)},
            {first_of_sub_group, is_countless ? Standpoint::countless
                                              : group << Clock::sub_group_barriers.bits | inner},
            {items_.group_of(item), group}}}};
}

bool RaceFinder::is_ordered(Stamp earlier, const Access& later) {
  const bool shares_group = items_.group_of(earlier.item) == items_.group_of(later.item);
  if (shares_group ? differ(Clock::barriers, earlier.word, later.clock) : is_local_) return true;
  Standpoint before = standpoint(*later.site, earlier.item, earlier.word);
  const Standpoint after = standpoint(*later.site, later.item, later.clock);
  if (before.levels[1].party == after.levels[1].party &&
      differ(Clock::sub_group_barriers, earlier.word, later.clock))
    return true;
  // An atomic write publishes itself, along with what came before its fence.
  if (earlier.flags() == (abi::Site::Writes | abi::Site::IsAtomic))
    for (Standpoint::Level& level : before.levels)
      if (level.count != 0 && level.count != Standpoint::countless) --level.count;
  const std::lock_guard lock(signals_mutex_);
  return signals_ && signals_->orders(before, after);
}

// Work-items that all write one value do no harm, and programs rely on that.
std::optional<RaceFinder::Stamp> RaceFinder::add_to(Cell& cell, const Access& access, Stamp stamp) {
  const bool is_plain_write = stamp.flags() == abi::Site::Writes;
  std::optional<Stamp> conflict;
  bool repeats = false;
  for (size_t slot = 0; slot < cell.words.size(); ++slot) {
    const Stamp earlier = cell.get(slot);
    if (!earlier.conflicts_with(stamp) || is_ordered(earlier, access)) continue;
    if (slot == 0 && is_plain_write && cell.digest == access.digest)
      repeats = true;
    else if (!conflict)
      conflict = earlier;
  }
  if (is_plain_write) {
    if (!repeats) cell = {{stamp.word}, {stamp.item}, access.digest};
    return conflict;
  }
  // An access of another group races with the most, so that one is kept.
  const Stamp last = cell.get(1), other = cell.get(2);
  const uint64_t group = items_.group_of(stamp.item);
  const bool keeps_other = !is_local_ && other.word != 0 && items_.group_of(other.item) != group &&
                           items_.group_of(last.item) == group && other.flags() == last.flags();
  if (!keeps_other && (last.item != stamp.item || last.flags() != stamp.flags())) cell.set(2, last);
  cell.set(1, stamp);
  return conflict;
}

std::optional<Race> RaceFinder::add(const Access& access) {
  constexpr uint64_t page_mask = (1 << page_shift) - 1;
  const Stamp stamp = Stamp::of(access);
  const unsigned shift = std::countr_zero(access.place | access.size | 1U << coarsest_shift);
  std::optional<Race> race;
  for (uint64_t place = access.place, end = place + access.size; place < end;) {
    Page& page = page_of(place);
    const PageLock lock(is_local_ ? nullptr : &page.is_locked);
    if (page.cells == nullptr || page.shift > shift) refine(page, shift);
    for (const uint64_t stop = std::min(end, (place | page_mask) + 1); place < stop;
         place += 1U << page.shift)
      if (const std::optional<Stamp> conflict =
              add_to(page.cells[(place & page_mask) >> page.shift], access, stamp);
          conflict && !race)
        race = {conflict->site(), conflict->item, place};
  }
  return race;
}

void RaceFinder::signal(const Access& atomic) {
  constexpr unsigned local_bits = 24;
  // Each group has its own local memory.
  const uint64_t place = atomic.place + (abi::is_near(atomic.place, abi::local_origin)
                                             ? items_.group_of(atomic.item) << local_bits
                                             : 0);
  const Standpoint own = standpoint(*atomic.site, atomic.item, atomic.clock);
  const std::lock_guard lock(signals_mutex_);
  if (!signals_) signals_.emplace(budget_);
  if ((atomic.site->flags & abi::Site::Writes) != 0)
    signals_->publish(own, place);
  else
    signals_->learn(own, place);
}

void RaceFinder::start_group() { signals_.reset(); }

}  // namespace indium::check
