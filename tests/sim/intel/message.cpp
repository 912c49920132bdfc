// The send instruction: messages to the data ports, the barrier gateway and the thread spawner.
#include <algorithm>
#include <cmath>

#include "tests/sim/core/report.hpp"
#include "tests/sim/intel/operands.hpp"
#include "tests/sim/intel/surface.hpp"
#include "util/bytes.hpp"

namespace indium::sim::intel {
namespace {

// What each lane of a scattered message moves.
struct Shape {
  unsigned lanes;
  unsigned element_size = 4;
  uint32_t elements = 1;  // a bit for each of the consecutive elements at the lane's address
  unsigned alignment = 4;
  unsigned address_unit = 1;

  // Registers hold the first element of every lane, then the second. None takes less than a dword.
  unsigned slot_size() const { return std::max(element_size, 4u); }
  unsigned row_size() const { return lanes * slot_size(); }
};

enum class Addresses { offsets = 4, flat = 8 };

uint64_t integer_atomic(unsigned operation, unsigned size, uint64_t old, uint64_t a, uint64_t b) {
  const unsigned unused = 64 - 8 * size;
  const bool is_less = static_cast<int64_t>(old << unused) < static_cast<int64_t>(a << unused);
  switch (operation) {
    case 1: return old & a;
    case 2: return old | a;
    case 3: return old ^ a;
    case 4: return a;
    case 5: return old + 1;
    case 6: return old - 1;
    case 7: return old + a;
    case 8: return old - a;
    case 9: return a - old;
    case 10: return is_less ? a : old;
    case 11: return is_less ? old : a;
    case 12: return std::max(old, a);
    case 13: return std::min(old, a);
    case 14: return old == a ? b : old;
    default: fail("unknown atomic operation");
  }
}

uint64_t float_atomic(unsigned operation, unsigned size, uint64_t old, uint64_t a, uint64_t b) {
  const auto value = [size](uint32_t bits) -> double {
    return size == 2 ? half_to_double(bits) : std::bit_cast<float>(bits);
  };
  switch (operation) {
    case 1: return value(a) > value(old) || std::isnan(value(old)) ? a : old;
    case 2: return value(a) < value(old) || std::isnan(value(old)) ? a : old;
    case 3: return value(a) == value(old) ? b : old;
    default: fail("unknown atomic operation");
  }
}

// With sizes that the compiler can see.
void copy_element(void* to, const void* from, unsigned size) {
  switch (size) {
    case 1: std::memcpy(to, from, 1); break;
    case 2: std::memcpy(to, from, 2); break;
    case 4: std::memcpy(to, from, 4); break;
    default: std::memcpy(to, from, 8); break;
  }
}

// Beyond a bound buffer, `memory` is null.
void move_element(std::byte* memory, std::byte* slot, unsigned size, Access access) {
  constexpr uint64_t zero = 0;
  if (access == Access::read)
    copy_element(slot, memory ? static_cast<const void*>(memory) : &zero, size);
  else if (memory)
    copy_element(memory, slot, size);
}

class Message {
 public:
  Message(Thread& thread, const Instruction& instruction);
  void deliver();

 private:
  unsigned field(unsigned high, unsigned low) const {
    return descriptor_ >> low & ((2u << (high - low)) - 1);
  }
  bool bit(unsigned index) const { return field(index, index); }
  unsigned header_size() const { return bit(19) ? register_size : 0; }
  uint32_t payload_dword(unsigned index) const { return load<uint32_t>(payload_ + 4 * index); }

  void append_payload(const Operand& source, unsigned registers);
  void expect_sizes(unsigned payload, unsigned response) const;
  Surface surface(Addresses addresses) const;
  uint64_t header_base(const Surface& surface) const;
  uint64_t lane_address(const Surface& surface, Addresses addresses, unsigned lane,
                        uint64_t unit = 1) const;

  void scattered(Addresses addresses, const Shape& shape, Access access);
  void atomic(Addresses addresses, const Shape& shape, bool is_float);
  void block(const Surface& surface, uint64_t offset, unsigned size, unsigned alignment,
             Access access, bool obeys_mask);
  void oword_block(unsigned unit, Access access);
  void flat_block(Access access);
  void scratch_block();
  Shape untyped_shape() const;
  Shape flat_scattered_shape() const;

  void data_port_0();
  void data_port_1();
  void gateway();
  void spawner();

  Thread& thread_;
  const Instruction& instruction_;
  uint32_t descriptor_, lanes_;
  unsigned payload_size_ = 0, response_size_;
  std::byte* response_;
  std::byte payload_[48 * register_size];
};

Message::Message(Thread& thread, const Instruction& instruction)
    : thread_(thread), instruction_(instruction), lanes_(thread.enabled(instruction)) {
  const auto descriptor = [&](const Operand& operand) -> uint32_t {
    if (operand.kind == Operand::Kind::immediate) return operand.immediate[0];
    return thread.dword(operand.offsets[0]);
  };
  descriptor_ = descriptor(instruction.sources[3]);
  append_payload(instruction.sources[0], field(28, 25));
  if (!instruction.sources[1].is_null())
    append_payload(instruction.sources[1], descriptor(instruction.sources[2]) >> 6 & 31);

  const unsigned first = instruction.destination.offsets[0];
  response_ = thread.registers + first;
  response_size_ = field(24, 20) * register_size;
  if (instruction.destination.is_null()) return;
  if (first + response_size_ > place::accumulator) fail("the response passes the last register");
  const RegisterSet written = register_range(first / register_size, field(24, 20));
  thread.check_arrived(instruction, written);
  thread.expect_result(instruction, written);
}

void Message::append_payload(const Operand& source, unsigned registers) {
  const unsigned first = source.offsets[0], size = registers * register_size;
  if (source.kind != Operand::Kind::direct || first + size > place::accumulator)
    fail("the payload is not in the registers");
  thread_.check_arrived(instruction_, register_range(first / register_size, registers));
  std::memcpy(payload_ + payload_size_, thread_.registers + first, size);
  payload_size_ += size;
}

void Message::expect_sizes(unsigned payload, unsigned response) const {
  payload = util::align_up(payload, register_size);
  response = util::align_up(response, register_size);
  if (payload != payload_size_ || response != response_size_)
    fail("the message should send ", payload, " bytes and get ", response);
}

Surface Message::surface(Addresses addresses) const {
  return (addresses == Addresses::flat ? Surface::flat : Surface::indexed)(thread_, field(7, 0));
}

// A header is a copy of r0, which has the offset of the thread's scratch space.
uint64_t Message::header_base(const Surface& surface) const {
  return header_size() != 0 && surface.is_general_state() ? payload_dword(5) & ~0x3ffu : 0;
}

uint64_t Message::lane_address(const Surface& surface, Addresses addresses, unsigned lane,
                               uint64_t unit) const {
  if (addresses == Addresses::flat)
    return load<uint64_t>(payload_ + header_size() + 8 * lane) * unit;
  return header_base(surface) + load<uint32_t>(payload_ + header_size() + 4 * lane) * unit;
}

void Message::scattered(Addresses addresses, const Shape& shape, Access access) {
  const unsigned data_start = header_size() + shape.lanes * static_cast<unsigned>(addresses);
  const unsigned data_size = std::popcount(shape.elements) * shape.row_size();
  const bool is_read = access == Access::read;
  expect_sizes(data_start + (is_read ? 0 : data_size), is_read ? data_size : 0);
  const Surface target = surface(addresses);
  for_each_bit(lanes_ & ((1u << shape.lanes) - 1), [&](unsigned lane) {
    const uint64_t address = lane_address(target, addresses, lane, shape.address_unit);
    std::byte* slot = (is_read ? response_ : payload_ + data_start) + lane * shape.slot_size();
    for_each_bit(shape.elements, [&](unsigned element) {
      if (is_read) store(slot, poison_word);  // the rest of a small element's dword is undefined
      move_element(target.at(address + element * shape.element_size, shape.element_size,
                             shape.alignment, access),
                   slot, shape.element_size, access);
      slot += shape.row_size();
    });
  });
}

void Message::atomic(Addresses addresses, const Shape& shape, bool is_float) {
  const unsigned operation = field(is_float ? 10 : 11, 8), size = shape.element_size;
  const bool compares = operation == (is_float ? 3 : 14), counts = operation == 5 || operation == 6;
  const unsigned operand_count = compares ? 2 : counts ? 0 : 1;
  const unsigned data_start = header_size() + shape.lanes * static_cast<unsigned>(addresses);
  const bool returns = bit(13);
  expect_sizes(data_start + operand_count * shape.row_size(), returns ? shape.row_size() : 0);
  const Surface target = surface(addresses);
  for_each_bit(lanes_ & ((1u << shape.lanes) - 1), [&](unsigned lane) {
    const unsigned slot = lane * shape.slot_size();
    uint64_t old = 0, operands[2] = {};
    for (unsigned i = 0; i < operand_count; ++i)
      copy_element(&operands[i], payload_ + data_start + i * shape.row_size() + slot, size);
    if (std::byte* memory =
            target.at(lane_address(target, addresses, lane), size, size, Access::atomic)) {
      copy_element(&old, memory, size);
      const uint64_t result = (is_float ? float_atomic : integer_atomic)(operation, size, old,
                                                                         operands[0], operands[1]);
      copy_element(memory, &result, size);
    }
    if (returns) copy_element(response_ + slot, &old, shape.slot_size());
  });
}

void Message::block(const Surface& surface, uint64_t offset, unsigned size, unsigned alignment,
                    Access access, bool obeys_mask) {
  const bool is_read = access == Access::read;
  expect_sizes(register_size + (is_read ? 0 : size), is_read ? size : 0);
  if (lanes_ == 0) return;
  if (offset % alignment != 0) fail("the block at ", hex(offset), " is not aligned to ", alignment);
  std::byte* data = is_read ? response_ : payload_ + register_size;
  for (unsigned i = 0; i < size; i += 4)
    if (!obeys_mask || lanes_ >> (i / 4 % instruction_.lanes) & 1)
      move_element(surface.at(offset + i, 4, 4, access), data + i, 4, access);
}

unsigned oword_block_size(unsigned code) {
  if (code == 1 || code > 4) fail("unknown block size");
  return code == 0 ? 16 : 8 << code;
}

void Message::oword_block(unsigned unit, Access access) {
  const Surface target = surface(Addresses::offsets);
  const uint32_t offset = payload_dword(2) * unit;
  block(target, header_base(target) + offset, oword_block_size(field(10, 8)), 4, access, false);
}

void Message::flat_block(Access access) {
  const unsigned kind = field(12, 11), size = field(10, 8);
  constexpr unsigned aligned_owords = 0, unaligned_owords = 1, hwords = 3;
  if (kind != aligned_owords && kind != unaligned_owords && kind != hwords) fail("unknown message");
  block(surface(Addresses::flat), load<uint64_t>(payload_),
        kind == hwords ? 16 << size : oword_block_size(size), kind == aligned_owords ? 16 : 4,
        access, false);
}

void Message::scratch_block() {
  block(Surface::scratch(thread_, payload_dword(5) & ~0x3ffu), field(11, 0) * register_size,
        register_size << field(13, 12), 4, bit(17) ? Access::write : Access::read, bit(16));
}

Shape Message::untyped_shape() const {
  if (field(13, 12) != 1 && field(13, 12) != 2) fail("unknown message");
  return {.lanes = bit(12) ? 16u : 8u, .elements = ~field(11, 8) & 15};
}

Shape Message::flat_scattered_shape() const {
  const unsigned lanes = bit(12) ? 16 : 8, count = 1 << field(11, 10);
  switch (field(9, 8)) {
    case 0: return {.lanes = lanes, .element_size = count, .alignment = 1};
    case 1: return {.lanes = lanes, .element_size = 4, .elements = (1u << count) - 1};
    case 2: return {.lanes = lanes, .element_size = 8, .elements = (1u << count) - 1};
    default: fail("unknown message");
  }
}

void Message::data_port_0() {
  if (bit(18)) return scratch_block();
  const unsigned lanes = bit(8) ? 16 : 8;
  const Access access = bit(17) ? Access::write : Access::read;
  switch (field(17, 14)) {
    case 0:
    case 8: return oword_block(16, access);
    case 1: return oword_block(1, access);
    case 3:
    case 11: return scattered(Addresses::offsets, {.lanes = lanes, .address_unit = 4}, access);
    case 4:
    case 12:
      return scattered(Addresses::offsets,
                       {.lanes = lanes, .element_size = 1u << field(11, 10), .alignment = 1},
                       access);
    case 7:  // a fence has nothing to wait for
      return expect_sizes(register_size, bit(13) ? register_size : 0);
    default: fail("unknown message");
  }
}

void Message::data_port_1() {
  using enum Addresses;
  const unsigned atomic_lanes = bit(12) ? 8 : 16;
  switch (field(18, 14)) {
    case 0x01: return scattered(offsets, untyped_shape(), Access::read);
    case 0x09: return scattered(offsets, untyped_shape(), Access::write);
    case 0x11: return scattered(flat, untyped_shape(), Access::read);
    case 0x19: return scattered(flat, untyped_shape(), Access::write);
    case 0x10: return scattered(flat, flat_scattered_shape(), Access::read);
    case 0x1a: return scattered(flat, flat_scattered_shape(), Access::write);
    case 0x14: return flat_block(Access::read);
    case 0x15: return flat_block(Access::write);
    case 0x02: return atomic(offsets, {atomic_lanes, 4}, false);
    case 0x03: return atomic(offsets, {atomic_lanes, 2}, false);
    case 0x1b: return atomic(offsets, {atomic_lanes, 4}, true);
    case 0x1c: return atomic(offsets, {atomic_lanes, 2}, true);
    case 0x12: return atomic(flat, {8, bit(12) ? 8u : 4u}, false);
    case 0x13: return atomic(flat, {8, 2}, false);
    case 0x1d: return atomic(flat, {8, 4}, true);
    case 0x1e: return atomic(flat, {8, 2}, true);
    default: fail("unknown message");
  }
}

void Message::gateway() {
  constexpr unsigned barrier = 4;
  if (field(2, 0) != barrier) fail("unknown message");
  if (lanes_ == 0) return;
  if (!thread_.environment->has_barrier)
    fail("the kernel has a barrier, and its interface descriptor does not enable one");
  if (payload_dword(2) >> 24 != thread_.group->barrier_id) fail("the barrier is another group's");
  ++thread_.barriers_signalled;
  ++thread_.group->arrivals;
}

void Message::spawner() {
  if (!instruction_.ends_thread) fail("unknown message");
}

void Message::deliver() {
  switch (instruction_.shared_function) {
    case 3: gateway(); break;
    case 7: spawner(); break;
    case 9:  // the constant cache has the first data port's reads
      if (field(18, 16) != 0) fail("unknown message");
      [[fallthrough]];
    case 10: data_port_0(); break;
    case 12: data_port_1(); break;
    default: fail("unknown shared function");
  }
  if (instruction_.ends_thread) thread_.state = Thread::State::ended;
}

}  // namespace

void send(Thread& thread, const Instruction& instruction) {
  Message(thread, instruction).deliver();
}

}  // namespace indium::sim::intel
