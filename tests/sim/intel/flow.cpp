// Branches, calls and waits.
#include <utility>

#include "tests/sim/core/report.hpp"
#include "tests/sim/intel/thread.hpp"

namespace indium::sim::intel {
namespace {

// A branch as it runs. Its masks have a bit for each channel of the thread.
class Branch {
 public:
  Branch(Thread& thread, const Instruction& instruction)
      : thread_(thread),
        instruction_(instruction),
        next(thread.ip),
        jip(next - instruction.size + instruction.jip),
        uip(next - instruction.size + instruction.uip) {}

  uint32_t active() const {
    if (instruction_.ignores_mask) return thread_.active;
    return thread_.active & instruction_.lane_mask << instruction_.first_channel;
  }
  uint32_t chosen() const {
    const uint32_t lanes = thread_.predicated(instruction_);
    if (instruction_.ignores_mask) return lanes & 1 ? active() : 0;
    return active() & lanes << instruction_.first_channel;
  }

  void park(uint32_t channels, uint32_t ip) const {
    thread_.active &= ~channels;
    thread_.parked |= channels;
    for_each_bit(channels, [&](unsigned channel) { thread_.channel_ips[channel] = ip; });
  }
  void wake(uint32_t ip) const {
    for_each_bit(thread_.parked & thread_.call_mask, [&](unsigned channel) {
      if (thread_.channel_ips[channel] != ip) return;
      thread_.active |= 1u << channel;
      thread_.parked &= ~(1u << channel);
    });
  }
  void go(uint32_t ip) const { wake(thread_.ip = ip); }
  // Skips to where channels may be waiting, if none is left to run what follows.
  void go_on() const {
    go(next);
    if (active() == 0 && instruction_.jip != 0) go(jip);
  }
  // Takes the chosen channels back to the head of a loop. The others wait after it.
  void repeat(uint32_t head) const {
    const uint32_t again = chosen();
    if (again == 0) return go(next);
    park(active() & ~again, next);
    go(head);
  }

 private:
  Thread& thread_;
  const Instruction& instruction_;

 public:
  const uint32_t next, jip, uip;
};

void do_if(Thread& thread, const Instruction& instruction) {
  const Branch branch(thread, instruction);
  branch.park(branch.active() & ~branch.chosen(), branch.jip);
  if (branch.active() == 0) branch.go(branch.jip);
}

void do_else(Thread& thread, const Instruction& instruction) {
  const Branch branch(thread, instruction);
  branch.park(branch.active(), branch.jip);
  branch.go_on();
}

void do_join(Thread& thread, const Instruction& instruction) {
  const Branch branch(thread, instruction);
  branch.wake(branch.next - instruction.size);
  branch.go_on();
}

void do_while(Thread& thread, const Instruction& instruction) {
  const Branch branch(thread, instruction);
  branch.wake(branch.next - instruction.size);
  branch.repeat(branch.jip);
}

// Its UIP is the loop's `while`, and channels wait behind that.
void do_break(Thread& thread, const Instruction& instruction) {
  const Branch branch(thread, instruction);
  branch.park(branch.chosen(), branch.uip + thread.environment->code.fetch(branch.uip).size);
  branch.go_on();
}

void go_forward(Thread& thread, const Instruction& instruction) {
  const Branch branch(thread, instruction);
  branch.park(branch.chosen(), branch.uip);
  branch.go_on();
}

void go_back(Thread& thread, const Instruction& instruction) {
  const Branch branch(thread, instruction);
  branch.repeat(branch.uip);
}

uint32_t scalar(const Thread& thread, const Operand& operand) {
  if (operand.kind == Operand::Kind::immediate) return operand.immediate[0];
  return thread.dword(operand.offsets[0]);
}

// The whole thread jumps. A distance in a register counts from the next instruction on Gen9.
template <bool from_next>
void jump(Thread& thread, const Instruction& instruction) {
  if (!(thread.predicated(instruction) & 1)) return;
  const uint32_t origin = thread.ip - (from_next ? 0 : instruction.size);
  Branch(thread, instruction).go(origin + scalar(thread, instruction.destination));
}

template <bool is_absolute>
void call(Thread& thread, const Instruction& instruction) {
  const Branch branch(thread, instruction);
  const uint32_t callers = branch.chosen();
  if (callers == 0) return;
  const uint32_t origin = is_absolute ? 0 : branch.next - instruction.size;
  thread.ip = origin + scalar(thread, instruction.sources[0]);
  branch.park(thread.active & ~callers, branch.next);
  const unsigned link = instruction.destination.offsets[0];
  thread.set_dword(link, branch.next);
  thread.set_dword(link + 4, std::exchange(thread.call_mask, callers));
}

void do_return(Thread& thread, const Instruction& instruction) {
  const Branch branch(thread, instruction);
  const unsigned link = instruction.destination.offsets[0];
  const uint32_t leaving = branch.chosen();
  branch.park(leaving, thread.dword(link));
  thread.call_mask &= ~leaving;
  if (thread.call_mask != 0) return branch.go(branch.next);
  thread.call_mask = thread.dword(link + 4);
  branch.go(thread.dword(link));
}

void wait_for_barrier(Thread& thread, const Instruction& instruction) {
  if (!(thread.predicated(instruction) & 1)) return;
  if (++thread.barriers_awaited != thread.barriers_signalled)
    fail("the thread waits for a barrier that it has not signalled");
  thread.state = Thread::State::waiting;
}

void do_nothing(Thread&, const Instruction&) {}

constexpr std::pair<std::string_view, Execute> operations[] = {
    {"if", do_if},
    {"else", do_else},
    {"endif", do_join},
    {"join", do_join},
    {"while", do_while},
    {"break", do_break},
    {"cont", go_forward},
    {"goto", go_forward},
    {"goto.b", go_forward},
    {"jmpi", jump<false>},
    {"call", call<false>},
    {"calla", call<true>},
    {"ret", do_return},
    {"wait", wait_for_barrier},
    {"sync.bar", wait_for_barrier},
    {"nop", do_nothing},
    {"sync.nop", do_nothing},
    {"sync.allrd", do_nothing},
    {"sync.allwr", do_nothing},
};

}  // namespace

Execute select_flow(std::string_view mnemonic, Instruction& instruction, const Chip& chip) {
  Execute execute = nullptr;
  for (const auto& [name, operation] : operations)
    if (name == mnemonic) execute = operation;
  instruction.jip = static_cast<int32_t>(instruction.destination.immediate[0]);
  instruction.uip = static_cast<int32_t>(instruction.sources[0].immediate[0]);

  if (mnemonic.starts_with("goto") && instruction.uip <= 0) return go_back;
  // On Gen9 a plain goto is like `if`: it is the channels that fail the predicate that leave.
  if (chip.generation == 9 && mnemonic == "goto") instruction.predicate.invert ^= true;
  if (chip.generation != 12 && mnemonic == "jmpi" &&
      instruction.destination.kind != Operand::Kind::immediate)
    return jump<true>;
  return execute;
}

}  // namespace indium::sim::intel
