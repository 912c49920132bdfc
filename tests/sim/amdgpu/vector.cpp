// Runs a vector ALU instruction: gathers each source into an array, computes, and writes back.
#include "tests/sim/amdgpu/vector.hpp"

#include <cfenv>
#include <cstring>

namespace indium::sim::amdgpu {
namespace {

using Kind = Operand::Kind;
using Words = u32[2][most_lanes];

constexpr unsigned destination_slot = 3;

constexpr auto lane_bits = [] {
  std::array<u32, 32> bits{};
  for (unsigned lane = 0; lane < 32; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

// In blocks of 32, which the host's compiler turns into vector code.
template <typename Visit>
void for_all_lanes(unsigned count, const Visit& visit) {
  for (size_t block = 0; block < count; block += 32) {
#pragma GCC ivdep
    for (size_t lane = 0; lane < 32; ++lane) visit(block + lane);
  }
}

void expand_mask(u64 mask, unsigned count, u32* words) {
  for (unsigned block = 0; block < count; block += 32, words += 32, mask >>= 32)
    for (unsigned lane = 0; lane < 32; ++lane)
      words[lane] = (static_cast<u32>(mask) & lane_bits[lane]) != 0;
}

u64 gather_mask(const u32* words, unsigned count) {
  u64 mask = 0;
  for (unsigned block = 0; block < count; block += 32, words += 32) {
    u32 half = 0;
    for (unsigned lane = 0; lane < 32; ++lane) half |= -words[lane] & lane_bits[lane];
    mask |= u64{half} << block;
  }
  return mask;
}

// The MODE register has a pair of bits for floats, then a pair for halves and doubles.
u32 mode_for(const Wave& wave, unsigned first, Type type) {
  return field(wave.mode, first + (type == Type::F32 ? 0 : 2), 2);
}

enum Side { Input = 1, Output = 2 };

bool flushes(const Wave& wave, const Operation& operation, Type type, Side side) {
  if (!is_float(type) || operation.denormals == Denormals::Kept) return false;
  return operation.denormals == Denormals::Flushed || (mode_for(wave, 4, type) & side) == 0;
}

u32 sign_bit(Type type) { return bits_of(type) == 16 ? 0x8000 : 0x80000000; }

void flush_denormals(Words& words, unsigned count, Type type) {
  const u32 exponent = type == Type::F16 ? 0x7c00 : type == Type::F32 ? 0x7f800000 : 0x7ff00000;
  const u32 sign = sign_bit(type);
  u32* top = words[type == Type::F64];
  if (type == Type::F64)
    for_all_lanes(count, [&](size_t i) { words[0][i] &= (top[i] & exponent) != 0 ? ~0U : 0; });
  for_all_lanes(count, [=](size_t i) { top[i] &= (top[i] & exponent) != 0 ? ~0U : sign; });
}

// Null if gfx9's indexing puts it out of range.
u32* indexed_vgpr(Wave& wave, const Operand& operand, unsigned slot) {
  if (!field(wave.indexed_operands, slot)) return wave.vgpr(operand.index);
  const unsigned index = operand.index + field(wave.sgprs[m0_register], 0, 8);
  return index + operand.count <= wave.vgpr_count ? wave.vgpr(index) : nullptr;
}

// See check_mask_hazard(). Any other scalar source of the VALU ends the danger.
void note_scalar_sources(Wave& wave, const VectorInstruction& instruction) {
  for (const Source& source : instruction.sources) {
    const Operand& operand = source.operand;
    if (operand.kind != Kind::Scalar && !operand.is_literal) continue;
    wave.read_as_mask.reset();
    wave.overwritten_masks.reset();
    if (source.type == Type::Flag && operand.index != exec_register)
      wave.read_as_mask.set(operand.index).set(operand.index + 1);
  }
}

class Execution {
 public:
  Execution(Wave& wave, const VectorInstruction& instruction)
      : wave_(wave),
        instruction_(instruction),
        operation_(*instruction.operation),
        count_(wave.lanes),
        written_(wave.exec()) {
    if (count_ == 64 && chip().generation == 11) note_scalar_sources(wave, instruction);
    lanes_.count = count_;
    lanes_.clamp = instruction.clamp;
    for (unsigned slot = 0; slot < operation_.source_count; ++slot) read_source(slot);
    compute();
  }

  void write_back() {
    if (operation_.result != Type::None) write_result();
    if (!operation_.has_flag) return;
    const u64 flags = gather_mask(lanes_.flags, count_) & written_;
    if (instruction_.flag_destination.kind == Kind::Scalar)
      wave_.set_mask(instruction_.flag_destination.index, flags);
    if (instruction_.sets_exec) wave_.set_mask(exec_register, flags);
  }

 private:
  void read_source(unsigned slot) {
    const Source& source = instruction_.sources[slot];
    const Operand& operand = source.operand;
    Words& copy = copies_[slot];
    const u32** words = lanes_.sources[slot];
    words[0] = copy[0];
    words[1] = copy[1];
    if (source.type == Type::Flag) return expand_mask(wave_.scalar(operand), count_, copy[0]);

    const bool is_wide = bits_of(source.type) == 64;
    const bool is_shuffled = instruction_.shuffle && instruction_.shuffle->slot == slot;
    const bool is_flushed = flushes(wave_, operation_, source.type, Input);
    const bool is_modified =
        operand.negate || operand.absolute || source.part.count != 32 || source.is_rearranged();
    if (operand.kind == Kind::Vector) {
      const u32* registers = indexed_vgpr(wave_, operand, slot);
      if (registers == nullptr) registers = wave_.vgpr(0);
      if (!is_shuffled && !is_flushed && !is_modified) {
        words[0] = registers;
        words[1] = registers + count_;
        return;
      }
      for (unsigned word = 0; word <= is_wide; ++word, registers += count_)
        memcpy(copy[word], registers, count_ * sizeof(u32));
      if (is_shuffled) shuffle(copy[0]);
    } else {
      const u64 value = wave_.scalar(operand);
      for (unsigned word = 0; word <= is_wide; ++word)
        for_all_lanes(count_, [&](size_t i) { copy[word][i] = value >> (word * 32); });
    }
    if (is_modified) modify(source, copy);
    if (is_flushed) flush_denormals(copy, count_, source.type);
  }

  void shuffle(u32* words) {
    const LaneShuffle& shuffle = *instruction_.shuffle;
    const u64 readable = shuffle.reads_inactive ? wave_.all_lanes() : wave_.exec();
    u32 original[most_lanes];
    std::copy_n(words, count_, original);
    written_ &= shuffle.enabled;
    for (unsigned lane = 0; lane < count_; ++lane) {
      const int from = shuffle.from[lane];
      const bool exists = from != LaneShuffle::no_lane && field(readable, from);
      words[lane] = exists ? original[from] : 0;
      if (!exists && !shuffle.fills_with_zero) written_ &= ~(u64{1} << lane);
    }
  }

  void modify(const Source& source, Words& words) const {
    const Operand& operand = source.operand;
    const unsigned above = 32 - source.part.first - source.part.count,
                   spare = 32 - source.part.count;
    u32* low = words[0];
    if (operand.sign_extend)
      for_all_lanes(count_, [=](size_t i) { low[i] = static_cast<i32>(low[i] << above) >> spare; });
    else if (spare != 0)
      for_all_lanes(count_, [=](size_t i) { low[i] = low[i] << above >> spare; });
    if (source.is_rearranged())
      for (unsigned lane = 0; lane < count_; ++lane)
        low[lane] =
            (field(low[lane], source.pair[0], 16) | field(low[lane], source.pair[1], 16) << 16) ^
            source.pair_signs;
    if (source.is_widened_half)
      for (unsigned lane = 0; lane < count_; ++lane)
        low[lane] = std::bit_cast<u32, float>(lanewise::load<Half>(low, low, lane));
    const u32 cleared = operand.absolute ? sign_bit(source.type) : 0;
    const u32 flipped = operand.negate ? sign_bit(source.type) : 0;
    u32* top = words[bits_of(source.type) == 64];
    for_all_lanes(count_, [=](size_t i) { top[i] = (top[i] & ~cleared) ^ flipped; });
  }

  void compute() {
    constexpr int roundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    const Type type = operation_.result;
    const u32 rounding = is_float(type) ? mode_for(wave_, 0, type) : 0;
    if (rounding != 0) std::fesetround(roundings[rounding]);
    operation_.run(lanes_);
    if (rounding != 0) std::fesetround(FE_TONEAREST);
    if (instruction_.clamp || instruction_.scale != 1) {
      if (type == Type::F16) scale_and_clamp<Half>();
      if (type == Type::F32) scale_and_clamp<float>();
      if (type == Type::F64) scale_and_clamp<double>();
    }
    if (flushes(wave_, operation_, type, Output)) flush_denormals(lanes_.results, count_, type);
  }

  template <typename F>
  void scale_and_clamp() {
    const bool clamps_nan = field(wave_.mode, 8);
    for (unsigned lane = 0; lane < count_; ++lane) {
      double value =
          lanewise::load<F>(lanes_.results[0], lanes_.results[1], lane) * instruction_.scale;
      if (instruction_.clamp && (clamps_nan || !std::isnan(value)))
        value = value > 0 ? std::min(value, 1.0) : 0;
      lanewise::store(lanes_, lane, static_cast<F>(value));
    }
  }

  void place_part(const u32* old) {
    using Rest = VectorInstruction::Rest;
    const unsigned spare = 32 - instruction_.part.count, above = spare - instruction_.part.first;
    const u32 part = ~0U << spare >> above;
    const u32 kept = instruction_.rest == Rest::Preserved ? ~part : 0;
    u32* result = lanes_.results[0];
    if (instruction_.rest == Rest::SignExtended)
      for_all_lanes(count_,
                    [=](size_t i) { result[i] = static_cast<i32>(result[i] << spare) >> above; });
    else
      for_all_lanes(count_,
                    [=](size_t i) { result[i] = result[i] << spare >> above | (old[i] & kept); });
  }

  void write_result() {
    u32* registers = indexed_vgpr(wave_, instruction_.destination, destination_slot);
    if (registers == nullptr) return;
    if (instruction_.part.count != 32) place_part(registers);
    for (unsigned word = 0; word < instruction_.destination.count; ++word, registers += count_) {
      const u32* result = lanes_.results[word];
      if (written_ == wave_.all_lanes())
        for_all_lanes(count_, [=](size_t i) { registers[i] = result[i]; });
      else
        for_each_lane(written_, [=](unsigned i) { registers[i] = result[i]; });
      wave_.share(instruction_.destination.index + word, written_);
    }
  }

  Wave& wave_;
  const VectorInstruction& instruction_;
  const Operation& operation_;
  const unsigned count_;
  u64 written_;
  Lanes lanes_;
  Words copies_[most_sources];
};

}  // namespace

void execute(Wave& wave, const VectorInstruction& instruction) {
  Execution(wave, instruction).write_back();
}

void execute(Wave& wave, const VectorInstruction& first, const VectorInstruction& second) {
  Execution one(wave, first), other(wave, second);
  one.write_back();
  other.write_back();
}

}  // namespace indium::sim::amdgpu
