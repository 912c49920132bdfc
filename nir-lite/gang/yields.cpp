// The code between barriers that has a wait becomes a coroutine, which the group runs in rounds:
//
//   while (atomic_xchg(lock, 1)) {}       state = start;
//   work();                               do {
//   barrier();                              busy = false;  barrier();
//                                           switch (state) {
//                                             case start: case retry:
//                                               if (atomic_xchg(lock, 1)) { state = retry; break; }
//                                               work();
//                                               state = at_barrier;
//                                           }
//                                           if (state != at_barrier) busy = true;
//                                           barrier();
//                                         } while (busy);
//                                         barrier();
//
// Lanes of a sub-group now reach a sub-group operation in different rounds. So they stop before it,
// and at the end of each loop around it, and only those that are furthest behind go on from there.
#include "nir-lite/gang/yields.hpp"

#include <map>
#include <utility>

#include "nir-lite/analysis/alloca_uses.hpp"
#include "nir-lite/analysis/barrier_intervals.hpp"
#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/analysis/schedule.hpp"
#include "nir-lite/analysis/waits.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

// A place where a work-item stops, before an instruction.
struct Stop {
  enum class Kind : uint8_t {
    Entry,     // It has just come into the interval.
    Wait,      // It goes on in the next round.
    SubGroup,  // It goes on when no lane of its sub-group is behind it.
    Barrier,   // It goes on when all of the group are at barriers.
  };
  Kind kind;
  Value* before;
};

// A state is a stop's number in program order, times two, plus these.
constexpr uint32_t free_to_go = 1;
constexpr uint32_t at_barrier = 1U << 30;

struct Case {
  uint32_t state;
  Block* code;
};

// The kernel's arguments and IDs stay ahead of all rounds, and so keep their shapes.
Value* first_instruction_with_effect(Function& kernel) {
  Block* entry = kernel.entry();
  for (Value* alloca : allocas_of(kernel)) alloca->move_to(entry, entry->first());
  Value* value = entry->first();
  while (value->is(Op::Alloca) || value->is_speculatable()) value = value->next();
  return value;
}

// The stops of each interval that has a wait, in program order.
std::map<unsigned, std::vector<Stop>> find_stops(Function& kernel) {
  const auto waits = WaitFinder(defined_functions(kernel)).find(kernel).back_edges;
  if (waits.empty()) return {};
  const Value* first = first_instruction_with_effect(kernel);
  const BarrierIntervals intervals(kernel);
  const Schedule schedule(kernel);
  std::map<unsigned, std::vector<Stop>> stops;
  BlockTable<std::optional<Stop::Kind>> latches;
  for (const auto& [latch, header] : waits) {
    latches[latch] = Stop::Kind::Wait;
    stops[intervals.interval_of(latch->terminator())];
  }
  for (const Block* block : schedule.blocks())
    for (const Value* value : *block)
      if (is_sub_group_operation(*value))
        for (const Loop* loop = schedule.loops.loop_of(block); loop != nullptr; loop = loop->parent)
          latches[loop->latch] = Stop::Kind::SubGroup;

  for (const Block* block : schedule.blocks()) {
    bool are_lanes_together = false;
    for (Value* value : *block) {
      const auto found = stops.find(intervals.interval_of(value));
      if (found == stops.end()) continue;
      std::vector<Stop>& list = found->second;
      if (value == first ||
          (value->previous() != nullptr && is_group_barrier(*value->previous()))) {
        list.push_back({Stop::Kind::Entry, value});
        are_lanes_together = false;
      }
      if (is_group_barrier(*value))
        list.push_back({Stop::Kind::Barrier, value});
      else if (is_sub_group_operation(*value) && !std::exchange(are_lanes_together, true))
        list.push_back({Stop::Kind::SubGroup, value});
      else if (value->is(Terminator) && latches[block])
        list.push_back({*latches[block], value});
    }
  }
  return stops;
}

void dispatch(Builder& b, Value* state, std::span<const Case> cases) {
  if (cases.size() == 1) return b.jump(cases[0].code);
  const size_t half = cases.size() / 2;
  Block* lower = b.function().add_block();
  Block* upper = b.function().add_block();
  b.branch(b.compare(Op::ULt, state, b.constant(i32, cases[half].state)), lower, upper);
  b.move_to_end(lower);
  dispatch(b, state, cases.first(half));
  b.move_to_end(upper);
  dispatch(b, state, cases.subspan(half));
}

class Rounds {
 public:
  Rounds(Function& kernel, uint64_t flag_place)
      : kernel_(kernel),
        flag_place_(flag_place),
        head_(kernel.add_block()),
        tail_(kernel.add_block()),
        state_(Builder(head_).phi(i32)),
        next_state_(Builder(tail_).phi(i32)) {}

  void add(std::span<const Stop> stops) {
    for (uint32_t number = 0; number < stops.size(); ++number) cut(stops[number], 2 * number);
    add_head();
    add_tail();
  }

 private:
  void cut(const Stop& stop, uint32_t state) {
    using enum Stop::Kind;
    has_sub_groups_ |= stop.kind == SubGroup;
    state |= stop.kind == Barrier ? at_barrier : stop.kind == SubGroup ? 0 : free_to_go;
    Builder b(stop.before);
    (stop.kind == Barrier ? exits_ : resumptions_).push_back({state, b.split()});
    b.jump(stop.kind == Entry ? head_ : tail_);
    (stop.kind == Entry ? state_ : next_state_)->add_incoming(b.constant(i32, state), b.block());
  }

  static void barrier(Builder& b) {
    b.emit(Op::Barrier, void_type, {}, {.scope = Scope::WorkGroup});
  }
  Value* flag(Builder& b) const { return PrivateMemory::shared_address(b, flag_place_); }
  static Value* is_inside(Builder& b, Value* state) {
    return b.compare(Op::ULt, state, b.constant(i32, at_barrier));
  }

  void add_head() {
    Builder b(head_);
    b.store(flag(b), b.constant(i32, 0));
    barrier(b);
    Value* runs = is_inside(b, state_);
    if (has_sub_groups_) {
      Value* hindmost = b.emit(Op::SubGroupReduce, i32, {state_}, {.combine = Combine::UMin});
      Value* is_free =
          b.compare(Op::INe, b.binary_with(Op::And, state_, free_to_go), b.constant(i32, 0));
      runs =
          b.binary(Op::And, runs, b.binary(Op::Or, is_free, b.compare(Op::IEq, state_, hindmost)));
    }
    Block* resume = kernel_.add_block();
    b.branch(runs, resume, tail_);
    next_state_->add_incoming(state_, head_);
    b.move_to_end(resume);
    dispatch(b, state_, resumptions_);
  }

  // A work-item that returns is excused from the barriers, so rounds end when all have returned.
  void add_tail() {
    Builder b(tail_);
    b.if_then(is_inside(b, next_state_), [&] { b.store(flag(b), b.constant(i32, 1)); });
    barrier(b);
    state_->add_incoming(next_state_, b.block());
    if (exits_.empty()) return b.jump(head_);
    Value* busy = b.load(i32, flag(b));
    busy->attributes.group_uniform = true;
    barrier(b);
    Block* leave = kernel_.add_block();
    b.branch(b.compare(Op::INe, busy, b.constant(i32, 0)), head_, leave);
    b.move_to_end(leave);
    dispatch(b, next_state_, exits_);
  }

  Function& kernel_;
  uint64_t flag_place_;
  Block* head_;
  Block* tail_;
  Value* state_;       // At the start of a round.
  Value* next_state_;  // At its end.
  std::vector<Case> resumptions_;
  std::vector<Case> exits_;
  bool has_sub_groups_ = false;
};

}  // namespace

bool yield_in_waits(Function& kernel, PrivateMemory* memory) {
  const std::map<unsigned, std::vector<Stop>> stops = find_stops(kernel);
  if (stops.empty()) return false;
  const uint64_t flag_place = memory->reserve(i32.size(), i32.size());
  for (const auto& [interval, list] : stops) Rounds(kernel, flag_place).add(list);
  repair_ssa(kernel);
  return true;
}

}  // namespace indium::nir
