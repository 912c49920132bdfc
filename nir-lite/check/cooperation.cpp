// What the host needs to judge how work-items work together: their barriers, and their accesses to
// shared memory with the abi::Clock of each.
#include <algorithm>
#include <bit>
#include <utility>

#include "nir-lite/analysis/loops.hpp"
#include "nir-lite/builtins/texel.hpp"
#include "nir-lite/check/checking.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir::check {
namespace {

using abi::Clock;
using abi::SiteKind;
using builtins::constant;

// A number that starts at 0 in each work-item.
class Counter {
 public:
  explicit Counter(Function& kernel) {
    Builder b(kernel.entry()->terminator());
    address_ = b.alloca_bytes(i64.size(), i64.size());
    b.store(address_, b.constant(i64, 0));
  }

  Expr get(Builder& b) const { return Expr(b, b.load(i64, address_)).as_unsigned(); }
  void set(Expr number) const { number.builder().store(address_, number.value()); }

 private:
  Value* address_;
};

Expr mix(Expr digest, Expr word) { return (digest ^ word) * 0x9e3779b97f4a7c15; }

// 32 bits, which are the value's own if it has no more.
Expr digest_of(Expr value) {
  Builder& b = value.builder();
  if (value.type().is_pointer()) value = value.with(b.convert(Op::PtrToInt, value.value(), i64));
  const Expr bits = value.bits().as_unsigned();
  if (!bits.type().is_vector() && bits.type().bits <= 32) return bits.to(i32);
  Expr digest = constant(b, i64, 1).as_unsigned();
  for (unsigned lane = 0; lane < bits.type().lanes; ++lane)
    digest = mix(digest ^ digest >> 32, bits[lane].to(i64));
  return (digest >> 32).to(i32);
}

// Of a long copy it is the work-item's own, so that two of them never count as alike.
Expr written_digest(Builder& b, const Value& write) {
  constexpr uint64_t longest = 128;
  if (write.is(Op::ImageWrite)) return digest_of({b, write.operand(2)});
  if (!write.is(Op::CopyMemory)) return digest_of({b, write.operand(1)});
  const uint64_t size = write.operand(2)->constant_bits().value_or(UINT64_MAX);
  const unsigned word = 1U << std::countr_zero(size | 4);
  if (size <= longest)
    return digest_of(
        {b, b.load(Type::integer(8 * word).with_lanes(size / word), write.operand(1), 1)});
  Expr digest = constant(b, i64, 0);
  for (const unsigned axis : {0, 1, 2}) digest = mix(digest, {b, b.query(Op::GlobalId, axis)});
  return digest_of(digest);
}

bool is_collective(const Value& value) {
  return value.is(Op::Barrier) || (value.is(Convergent) && value.is(Writes));
}

class AccessReports {
 public:
  explicit AccessReports(Checking& c) : c_(c), local_clock_(c.kernel), global_clock_(c.kernel) {
    for (const Value* instruction : c.instructions) {
      // Only an atomic whose result is used can tell a work-item of another's progress.
      synchronizes_ |=
          c.has(abi::CheckRaces) && is_signal(*instruction) && !instruction->uses().empty();
      if (instruction->is(Op::ImageWrite)) note_write(instruction->operand(0));
      for (const Access& access : accesses_of(*instruction))
        if (access.writes) note_write(access.pointer);
    }
  }

  void add(Value* instruction) {
    Builder b(instruction);
    if (instruction->is(Op::Barrier) || instruction->is(Op::Fence)) return pass(b, *instruction);
    if (instruction->is(Op::ImageRead) || instruction->is(Op::ImageWrite))
      return report_texel(b, *instruction);
    const bool signals = synchronizes_ && is_signal(*instruction);
    const std::vector<Access> accesses = accesses_of(*instruction);
    if (signals && !instruction->uses().empty()) acquire(instruction, accesses[0]);
    if (signals && releases(instruction->attributes.order)) fence(b);
    for (const Access& access : accesses) {
      if ((c_.pointers.of(access.pointer).spaces & (InLocal | InGlobal)) == 0) continue;
      c_.if_allowed(b, *instruction, [&] {
        report(b, *instruction, access, c_.pointers.of(access.pointer).place(b));
        if (signals && access.writes) signal(b, *instruction, access);
        return nullptr;
      });
    }
  }

 private:
  static bool releases(Order order) { return order != Order::Relaxed && order != Order::Acquire; }
  static bool acquires(Order order) { return order != Order::Relaxed && order != Order::Release; }

  bool is_signal(const Value& value) const {
    return (value.is(AtomicAccess) || (value.is(Op::Load) && value.attributes.is_volatile)) &&
           (c_.pointers.of(value.operand(0)).spaces & (InLocal | InGlobal)) != 0;
  }

  void note_write(const Value* pointer) {
    const Provenance& from = c_.pointers.of(pointer);
    if (has_own_object(from))
      written_.insert(from.root);
    else if ((from.spaces & InGlobal) != 0)
      may_write_any_ = true;
  }

  static bool has_own_object(const Provenance& from) {
    return from.root != nullptr && (from.spaces & InUnknownObject) == 0;
  }

  static Expr tick(Expr clock, Clock::Field field) {
    const uint64_t mask = field.largest() << field.shift;
    return select((clock & mask) == mask, clock, clock + (uint64_t{1} << field.shift));
  }

  void pass(Builder& b, const Value& instruction) const {
    const Attributes& how = instruction.attributes;
    for (const Counter* counter : {&local_clock_, &global_clock_}) {
      if (counter == &local_clock_ ? how.skips_local : how.skips_global) continue;
      Expr clock = tick(counter->get(b), Clock::fences);
      constexpr Clock::Field inner = Clock::sub_group_barriers;
      if (is_group_barrier(instruction))
        clock = tick(clock, Clock::barriers) & ~(inner.largest() << inner.shift);
      else if (instruction.is(Op::Barrier))
        clock = tick(clock, inner);
      counter->set(clock);
    }
  }

  void fence(Builder& b) const {
    for (const Counter* counter : {&local_clock_, &global_clock_})
      counter->set(tick(counter->get(b), Clock::fences));
  }

  void signal(Builder& b, const Value& atomic, const Access& access) {
    c_.sites.call(
        b, c_.site_of(SiteKind::Atomic, atomic, access),
        {c_.pointers.of(access.pointer).place(b), local_clock_.get(b), global_clock_.get(b)});
  }

  void acquire(Value* atomic, Access access) {
    Builder b(atomic->next());
    b.line = atomic->line;
    access.writes = false;
    signal(b, *atomic, access);
    if (acquires(atomic->attributes.order)) fence(b);
  }

  void report_texel(Builder& b, const Value& instruction) {
    const Texel texel = find_texel(b, instruction);
    Expr is_inside = constant(b, boolean, 1);
    const builtins::ImageFields image(b, instruction.operand(0));
    for (unsigned axis = 0; axis < texel.position.size(); ++axis)
      is_inside = is_inside && texel.position[axis].as_unsigned() < image.extent(axis);
    b.if_then(is_inside.value(), [&] {
      report(b, instruction,
             {instruction.operand(0), texel.size.value(), 1, instruction.is(Op::ImageWrite)},
             texel.place);
    });
  }

  // Most reads are of what the kernel never writes.
  void report(Builder& b, const Value& instruction, const Access& access, Expr place) {
    const Provenance& from = c_.pointers.of(access.pointer);
    if (!c_.has(abi::CheckRaces) && (from.spaces & InGlobal) == 0) return;
    const auto call = [&] {
      const Expr clock = (from.spaces & InLocal) == 0 ? global_clock_.get(b)
                         : (from.spaces & InGlobal) == 0
                             ? local_clock_.get(b)
                             : select(place >> 56 != 0, local_clock_.get(b), global_clock_.get(b));
      const bool has_digest = access.writes && !instruction.is(AtomicAccess);
      const Expr digest = has_digest ? written_digest(b, instruction) : constant(b, i32, 0);
      const Expr size = min(Expr(b, access.size).as_unsigned(), UINT32_MAX);
      c_.sites.call(b, c_.site_of(SiteKind::Access, instruction, access),
                    {pair(size, digest), place, clock});
    };
    const bool may_race = may_write_any_ || !has_own_object(from) || written_.contains(from.root) ||
                          (from.spaces & InLocal) != 0;
    if (may_race && c_.has(abi::CheckRaces)) return call();
    const Expr wanted = c_.sites.field(b, offsetof(abi::CheckFields, reports_all_accesses)) != 0;
    b.if_then(wanted.value(), call);
  }

  Checking& c_;
  Counter local_clock_;
  Counter global_clock_;
  std::unordered_set<const Value*> written_;
  bool may_write_any_ = false;
  bool synchronizes_ = false;
};

// A work-item copies the elements of the next, so that one which uses its own too soon races.
void copy_share(Builder& b, const Value& copy, std::unordered_set<const Value*>& accesses) {
  const auto size_along = [&](unsigned axis) { return Expr(b, b.query(Op::LocalSize, axis)); };
  const Expr items = size_along(0) * size_along(1) * size_along(2);
  const Expr next = Expr(b, b.query(Op::LocalLinearId)) + 1;
  const uint64_t size = copy.attributes.element_size;
  b.for_range(
      select(next == items, 0, next).value(), copy.operand(2), items.value(), [&](Value* index) {
        const auto element = [&](size_t side) {
          return b.ptr_add(copy.operand(side),
                           (Expr(b, index) * Expr(b, copy.operand(3 + side)) * size).value());
        };
        accesses.insert(b.emit(Op::CopyMemory, void_type,
                               {element(0), element(1), b.constant(i64, size)},
                               {.align = copy.attributes.align}));
      });
}

// Those where the wait is the first after the copy, on every path, and comes once for it.
std::vector<std::pair<const Value*, Value*>> copies_and_their_waits(const Function& kernel) {
  std::vector<std::pair<const Value*, Value*>> pairs;
  std::vector<const Value*> pending;
  const Dominance dominance(kernel), post_dominance(kernel, Dominance::Direction::Backward);
  const Loops loops(kernel, dominance);
  for (const Block* block : reverse_postorder(kernel)) {
    for (Value* value : *block) {
      if (value->is(Op::WorkGroupCopy)) pending.push_back(value);
      if (!value->attributes.awaits_copies) continue;
      for (const Value* copy : std::exchange(pending, {}))
        if (dominance.dominates(copy->block(), block) &&
            post_dominance.dominates(block, copy->block()) &&
            loops.loop_of(block) == loops.loop_of(copy->block()))
          pairs.emplace_back(copy, value);
    }
  }
  return pairs;
}

}  // namespace

// A copy may happen at any time before it is waited for. So it is made at once, and again just
// before the next wait; what touches its memory in between then races with one of the two.
std::unordered_set<const Value*> expand_work_group_copies(Function& kernel) {
  std::unordered_set<const Value*> accesses;
  for (const auto& [copy, wait] : copies_and_their_waits(kernel)) {
    Builder b(wait);
    b.line = copy->line;
    copy_share(b, *copy, accesses);
  }
  rewrite(kernel, [&](Builder& b, Value* copy) -> Value* {
    if (!copy->is(Op::WorkGroupCopy)) return nullptr;
    const auto operand = [&](size_t index) { return Expr(b, copy->operand(index)); };
    copy_share(b, *copy, accesses);
    Expr digest = constant(b, i64, 0);
    for (size_t index = 0; index < copy->operands().size(); ++index)
      digest = mix(digest, digest_of(operand(index)).to(i64));
    copy->set_operand(2, b.constant(i64, 0));
    copy->set_operand(3, digest.value());
    return copy;
  });
  return accesses;
}

void check_barriers(Checking& c) {
  if (std::ranges::none_of(c.instructions,
                           [](const Value* value) { return is_collective(*value); }))
    return;
  const bool has_narrow = std::ranges::any_of(c.instructions, [](const Value* value) {
    return value->is(Op::Barrier) && !is_group_barrier(*value);
  });
  std::vector<std::pair<const Value*, Counter>> copies;  // Each is 1 while it is under way.
  for (const Value* value : c.instructions)
    if (value->is(Op::WorkGroupCopy)) copies.emplace_back(value, c.kernel);

  for (Value* value : c.instructions) {
    Builder b(value);
    for (const auto& [copy, is_pending] : copies) {
      if (copy == value || value->attributes.awaits_copies)
        is_pending.set(constant(b, i64, copy == value ? 1 : 0));
      if (!value->is(Op::Return)) continue;
      b.line = copy->line;
      c.sites.call_if(is_pending.get(b) != 0, {.kind = SiteKind::UnawaitedCopy});
    }
    if (value->is(Op::Return))
      c.sites.call(b, {.kind = SiteKind::End,
                       .flags = has_narrow ? abi::Site::OfSubGroup : abi::Site::Plain});
    if (!is_collective(*value)) continue;
    const bool is_narrow = is_sub_group_operation(*value);
    Value* shared = value->is(Op::WorkGroupCopy)        ? value->operand(3)
                    : value->is(Op::WorkGroupBroadcast) ? value->operand(1)
                                                        : b.constant(i64, 0);
    c.sites.call(
        b,
        {.kind = SiteKind::Barrier, .flags = is_narrow ? abi::Site::OfSubGroup : abi::Site::Plain},
        {{b, shared}});
  }
}

void report_accesses(Checking& c) {
  AccessReports reports(c);
  for (auto at = c.instructions.rbegin(); at != c.instructions.rend(); ++at) reports.add(*at);
}

}  // namespace indium::nir::check
