// An EU instruction, decoded into the form in which it runs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "tests/sim/intel/chip.hpp"

namespace indium::sim::intel {

constexpr unsigned max_lanes = 32;
constexpr unsigned register_size = 32, register_count = 128;

// A thread keeps all its registers in one array of bytes. These are offsets into it.
namespace place {
constexpr unsigned accumulator = register_count * register_size;
constexpr unsigned address = accumulator + 256;
constexpr unsigned flags = address + 32;
constexpr unsigned state = flags + 32;
constexpr unsigned control = state + 32;
constexpr unsigned notification = control + 32;
// The next three are brought up to date when an instruction reads them.
constexpr unsigned channel_enables = notification + 32;
constexpr unsigned ip = channel_enables + 32;
constexpr unsigned timestamp = ip + 32;
constexpr unsigned null = timestamp + 32;
constexpr unsigned end = null + 1024;
}  // namespace place

enum class Type : uint8_t { ub, b, uw, w, ud, d, uq, q, hf, f, df };

constexpr unsigned size_of(Type type) {
  constexpr uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8};
  return sizes[static_cast<unsigned>(type)];
}
constexpr bool is_float(Type type) { return type >= Type::hf; }

using LaneOffsets = std::array<uint16_t, max_lanes>;
using RegisterSet = unsigned __int128;

constexpr RegisterSet register_range(unsigned first, unsigned count) {
  return count == 0 ? 0 : ~RegisterSet{0} >> (register_count - count) << first;
}

struct Operand {
  enum class Kind : uint8_t { direct, indirect, immediate };

  Kind kind = Kind::direct;
  Type type = Type::ud;
  bool negate = false, absolute = false, invert = false;
  bool is_packed = false;  // each lane's element follows that of the lane before
  int8_t macro_register = -1;
  // Indirect: the first address register, and how many lanes use each.
  uint8_t address_register = 0, lanes_per_address = max_lanes;
  int16_t displacement = 0;
  uint64_t immediate[2] = {};
  // Of each lane's element: in the registers, from its address, or in `immediate`.
  LaneOffsets offsets = {};

  bool is_modified() const { return negate || absolute || invert; }
  bool is_in(unsigned begin, unsigned end) const {
    return kind == Kind::direct && offsets[0] >= begin && offsets[0] < end;
  }
  bool is_accumulator() const { return is_in(place::accumulator, place::address); }
  bool is_null() const { return is_in(place::null, place::end); }
};

enum class Condition : uint8_t { none, eq, ne, gt, ge, lt, le, unordered, early_out };

struct Predicate {
  enum class Kind : uint8_t { none, each, any, all, any_vertical, all_vertical };

  Kind kind = Kind::none;
  uint8_t group = 1;  // of `any` and `all`
  bool invert = false;
};

struct Thread;
struct Instruction;
using Execute = void (*)(Thread&, const Instruction&);

struct Instruction {
  Execute execute = nullptr;
  uint8_t size = 16;
  uint8_t lanes = 1, first_channel = 0, source_count = 0;
  uint8_t flag = 0;  // f0.0, f0.1, f1.0 or f1.1
  Predicate predicate;
  Condition condition = Condition::none;
  bool ignores_mask = false, saturates = false, writes_accumulator = false, ends_thread = false;
  bool reads_status = false;
  uint32_t lane_mask = 1;

  // Gen12's software scoreboard.
  int8_t token = -1;
  uint16_t awaited_tokens = 0;
  RegisterSet used = 0, written = 0;

  int32_t jip = 0, uip = 0;  // from this instruction
  uint8_t shared_function = 0;
  // A send has two payloads, then its extended descriptor and its descriptor.
  Operand destination, sources[4];
  uint64_t bits[2] = {};
};

constexpr unsigned instruction_size(uint64_t first_bits) { return first_bits >> 29 & 1 ? 8 : 16; }

std::string disassemble(const Chip& chip, const uint64_t (&bits)[2]);
Instruction decode(const Chip& chip, const uint64_t (&bits)[2]);

// Each returns null for a mnemonic that is not its own, and may simplify the instruction.
Execute select_arithmetic(std::string_view mnemonic, Instruction& instruction);
Execute select_math_macro(std::string_view mnemonic);
Execute select_flow(std::string_view mnemonic, Instruction& instruction, const Chip& chip);
void send(Thread& thread, const Instruction& instruction);

}  // namespace indium::sim::intel
