#include "tests/sim/intel/thread.hpp"

#include <algorithm>

#include "tests/sim/core/report.hpp"

namespace indium::sim::intel {
namespace {

unsigned flag_place(const Instruction& instruction) {
  return place::flags + instruction.flag / 2 * 4;
}

// Where the instruction's first lane is in its flag register.
unsigned flag_shift(const Instruction& instruction) {
  return (instruction.flag % 2 * 16 + instruction.first_channel) % 32;
}

// Sets each group of bits that has a bit set.
uint32_t spread(uint32_t bits, unsigned group) {
  uint32_t result = 0;
  for (uint64_t mask = (uint64_t{1} << group) - 1; mask <= UINT32_MAX; mask <<= group)
    if (bits & mask) result |= mask;
  return result;
}

}  // namespace

void poison(std::byte* bytes, size_t size) {
  for (size_t i = 0; i + 4 <= size; i += 4) store(bytes + i, poison_word);
}

void Thread::start(uint32_t entry, uint32_t dispatch_mask) {
  poison(registers, sizeof registers);
  std::fill(registers + place::state, registers + place::null, std::byte{});
  set_dword(place::state + 8, dispatch_mask);
  set_dword(place::state + 12, dispatch_mask);
  state = State::running;
  ip = entry;
  active = call_mask = dispatch_mask;
  parked = barriers_signalled = barriers_awaited = 0;
  await(0xffff);
}

uint32_t Thread::evaluate_predicate(const Instruction& instruction) const {
  const Predicate& predicate = instruction.predicate;
  uint32_t bits = dword(flag_place(instruction));
  switch (predicate.kind) {
    using enum Predicate::Kind;
    case any: bits = spread(bits, predicate.group); break;
    case all: bits = ~spread(~bits, predicate.group); break;
    case any_vertical: bits = dword(place::flags) | dword(place::flags + 4); break;
    case all_vertical: bits = dword(place::flags) & dword(place::flags + 4); break;
    default: break;
  }
  return (predicate.invert ? ~bits : bits) >> flag_shift(instruction);
}

void Thread::set_flags(const Instruction& instruction, uint32_t lanes, uint32_t values) {
  const unsigned at = flag_place(instruction), shift = flag_shift(instruction);
  set_dword(at, (dword(at) & ~(lanes << shift)) | (values & lanes) << shift);
}

void Thread::check_arrived(const Instruction& instruction, RegisterSet used) const {
  if (!(used & in_flight_)) return;
  for (const Result& result : results_)
    if ((used & result.registers) && (channels(instruction) & result.channels))
      fail("a register is used before the result for it was awaited");
}

void Thread::expect_result(const Instruction& instruction, RegisterSet written) {
  if (instruction.token < 0) return;
  results_[instruction.token] = {written, channels(instruction)};
  in_flight_ |= written;
}

void Thread::await(uint16_t tokens) {
  if (tokens == 0) return;
  for_each_bit(tokens, [&](unsigned token) { results_[token] = {}; });
  in_flight_ = 0;
  for (const Result& result : results_) in_flight_ |= result.registers;
}

void Thread::update_status() {
  set_dword(place::channel_enables, active);
  set_dword(place::ip, ip);
  store(registers + place::timestamp, ++clock_);
}

unsigned Thread::run(const Chip& chip, unsigned limit) {
  InstructionCache& code = environment->code;
  unsigned count = 0;
  for (; count < limit && state == State::running; ++count) {
    const uint32_t at = ip;
    const Instruction& instruction = code.fetch(at);
    try {
      if (in_flight_) {
        await(instruction.awaited_tokens);
        check_arrived(instruction, instruction.used);
      }
      expect_result(instruction, instruction.written);
      if (instruction.reads_status) update_status();
      ip += instruction.size;
      instruction.execute(*this, instruction);
    } catch (const Error& error) {
      fail(error.message, "\n  in thread ", id, " at ", hex(at), ": ",
           disassemble(chip, instruction.bits));
    }
  }
  return count;
}

}  // namespace indium::sim::intel
