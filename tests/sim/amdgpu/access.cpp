// Loads, stores and atomics: scalar, LDS, flat, global, scratch and buffer.
#include <algorithm>
#include <cmath>
#include <optional>

#include "tests/sim/amdgpu/bits.hpp"
#include "tests/sim/amdgpu/spaces.hpp"

namespace indium::sim::amdgpu {
namespace {

using Space = Location::Space;

enum class Unit { Lds, Flat, Global, Scratch, Buffer };

constexpr std::pair<std::string_view, Unit> units[] = {
    {"ds_", Unit::Lds},          {"flat_", Unit::Flat},     {"global_", Unit::Global},
    {"scratch_", Unit::Scratch}, {"buffer_", Unit::Buffer},
};

struct Width {
  std::string_view old_name, name;
  unsigned size;
  char kind = 'u';
};

constexpr Width widths[] = {
    {"byte", "b8", 1},       {"ubyte", "u8", 1},      {"sbyte", "i8", 1, 'i'},
    {"short", "b16", 2},     {"ushort", "u16", 2},    {"sshort", "i16", 2, 'i'},
    {"dword", "b32", 4},     {"dwordx2", "b64", 8},   {"dwordx3", "b96", 12},
    {"dwordx4", "b128", 16}, {"dwordx8", "b256", 32}, {"dwordx16", "b512", 64},
    {"", "u32", 4},          {"", "i32", 4, 'i'},     {"", "f32", 4, 'f'},
    {"x2", "u64", 8},        {"", "i64", 8, 'i'},     {"", "f64", 8, 'f'},
};

const Width* find_width(std::string_view name) {
  for (const Width& width : widths)
    if (width.name == name || width.old_name == name) return &width;
  return nullptr;
}

// The operands of an atomic, extended to 64 bits as their type says.
struct Update {
  u64 old, value, other;
  unsigned size;
  char kind;

  double real(u64 bits) const {
    return size == 4 ? std::bit_cast<float>(static_cast<u32>(bits)) : std::bit_cast<double>(bits);
  }
  bool is_below(u64 a, u64 b) const {
    return kind == 'f'   ? real(a) < real(b)
           : kind == 'i' ? static_cast<i64>(a) < static_cast<i64>(b)
                         : a < b;
  }
  // A float NaN loses to any number.
  u64 chosen(bool takes_value) const {
    return takes_value || (kind == 'f' && std::isnan(real(old))) ? value : old;
  }
  u64 sum() const {
    return kind == 'f' ? std::bit_cast<u32, float>(real(old) + real(value)) : old + value;
  }
};

using Atomic = u64 (*)(const Update&);
using U = const Update&;

constexpr std::pair<std::string_view, Atomic> atomics[] = {
    {"add", [](U x) { return x.sum(); }},
    {"sub", [](U x) { return x.old - x.value; }},
    {"rsub", [](U x) { return x.value - x.old; }},
    {"min", [](U x) { return x.chosen(x.is_below(x.value, x.old)); }},
    {"max", [](U x) { return x.chosen(x.is_below(x.old, x.value)); }},
    {"and", [](U x) { return x.old & x.value; }},
    {"or", [](U x) { return x.old | x.value; }},
    {"xor", [](U x) { return x.old ^ x.value; }},
    {"mskor", [](U x) { return (x.old & ~x.value) | x.other; }},
    {"inc", [](U x) { return x.old >= x.value ? 0 : x.old + 1; }},
    {"dec", [](U x) { return x.old == 0 || x.old > x.value ? x.value : x.old - 1; }},
    {"swap", [](U x) { return x.value; }},
    {"cmpswap", [](U x) { return x.old == x.other ? x.value : x.old; }},
    // Before gfx11, LDS has the operands the other way round.
    {"cmpst", [](U x) { return x.old == x.value ? x.other : x.old; }},
};

// Brings the names of all generations and units to one set of words.
constexpr std::pair<std::string_view, std::string_view> spellings[] = {
    {"wrxchg", "swap"},      {"storexchg", "swap"},   {"cmpstore", "cmpswap"},
    {"2st64", "2_stride64"}, {"read2", "load_2addr"}, {"write2", "store_2addr"},
    {"read", "load"},        {"write", "store"},      {"smin", "min_i32"},
    {"smax", "max_i32"},     {"umin", "min"},         {"umax", "max"},
    {"fmin", "min_f32"},     {"fmax", "max_f32"},     {"i32_x2", "i64"},
    {"f32_x2", "f64"},       {"atomic_", ""},
};

class Access {
 public:
  static std::optional<Access> decode(Syntax& syntax, Unit unit, std::string name) {
    Access access(unit);
    for (const auto& [other, spelling] : spellings) replace(name, other, spelling);
    for (std::string_view word : util::split(name, '_'))
      if (!access.read_word(word)) return std::nullopt;
    if (!access.loads_ && !access.stores_ && access.atomic_ == nullptr) return std::nullopt;
    access.read_modifiers(syntax);
    access.read_operands(syntax);
    return access;
  }

  void operator()(Wave& wave) const {
    std::optional<BufferDescriptor> buffer;
    if (unit_ == Unit::Buffer && wave.exec() != 0)
      buffer.emplace(wave, descriptor_).check_for_vector_access(wave.lanes);
    for_each_lane(wave.exec(), [&](unsigned lane) { run_lane(wave, lane, buffer); });

    const bool counts_as_vector = result_.kind != Operand::Kind::None || chip().generation == 9;
    if (unit_ != Unit::Lds && counts_as_vector)
      wave.loads.issue(PendingLoads::Vector, result_, wave.exec());
    if (unit_ == Unit::Lds || unit_ == Unit::Flat)
      wave.loads.issue(PendingLoads::Lds, result_, wave.exec());
  }

 private:
  explicit Access(Unit unit) : unit_(unit) {}

  bool read_word(std::string_view word) {
    const std::pair<std::string_view, bool&> flags[] = {
        {"load", loads_}, {"store", stores_},  {"rtn", returns_},         {"d16", is_half_},
        {"hi", is_high_}, {"2addr", is_pair_}, {"stride64", is_strided_},
    };
    for (const auto& [name, flag] : flags)
      if (word == name) return flag = true;
    for (const auto& [name, atomic] : atomics)
      if (word == name) return (atomic_ = atomic) != nullptr;
    const Width* width = find_width(word);
    if (width == nullptr) return false;
    size_ = width->size;
    kind_ = width->kind;
    return true;
  }

  void read_modifiers(Syntax& syntax) {
    const bool is_coherent = syntax.take_flag("glc");
    syntax.take("slc");
    syntax.take("dlc");
    returns_ |= loads_ || (atomic_ != nullptr && is_coherent);
    path_ = is_coherent || atomic_ != nullptr ? Path::Coherent : Path::Vector;
    has_index_ = syntax.take_flag("idxen");
    has_offset_ = syntax.take_flag("offen");
    const int64_t element = size_ * (is_strided_ ? int64_t{64} : 1);
    offsets_[0] = is_pair_ ? syntax.take_number("offset0") * element : syntax.take_number("offset");
    offsets_[1] = syntax.take_number("offset1") * element;
  }

  void read_operands(Syntax& syntax) {
    std::vector<Operand>& operands = syntax.operands;
    size_t next = 0;
    const auto take = [&] { return next < operands.size() ? operands[next++] : Operand{}; };
    operands.at(0).is_loaded = loads_ || (returns_ && unit_ != Unit::Buffer);
    if (unit_ == Unit::Buffer) {
      data_[0] = take();
      if (returns_) result_ = data_[0];
      address_ = take();
      descriptor_ = take();
    } else {
      if (returns_) result_ = take();
      address_ = take();
      if (!loads_) data_[0] = take();
    }
    (unit_ == Unit::Lds ? data_[1] : base_) = take();
    syntax.expect_operands(next);
    if (atomic_ != nullptr && unit_ != Unit::Lds) {
      // A comparison's second value follows the first in one operand.
      const u16 words = size_ / 4;
      if (data_[0].count > words)
        data_[1] = {data_[0].kind, static_cast<u16>(data_[0].index + words), words};
      data_[0].count = result_.count = words;
    }
  }

  Location locate(Wave& wave, unsigned lane, const std::optional<BufferDescriptor>& buffer,
                  int64_t offset, unsigned size) const {
    const u64 address = wave.in_lane(address_, lane), base = wave.scalar(base_);
    switch (unit_) {
      case Unit::Lds: return {Space::Lds, static_cast<u32>(address + offset)};
      case Unit::Global: return global_location(base + address + offset);
      case Unit::Scratch: return scratch_location(wave, lane, base + address + offset);
      case Unit::Flat: return flat_location(wave, lane, address, offset);
      default:
        return buffer->locate(lane, has_index_ ? address : 0,
                              (has_offset_ ? address >> (has_index_ ? 32 : 0) : 0) + offset, base,
                              size);
    }
  }

  void run_lane(Wave& wave, unsigned lane, const std::optional<BufferDescriptor>& buffer) const {
    u32 words[4] = {};
    if (stores_) read_data(wave, lane, words);
    const unsigned piece = buffer && atomic_ == nullptr ? std::min(size_, 4U) : size_;
    for (unsigned done = 0; done < (is_pair_ ? 2 * size_ : size_); done += piece) {
      const int64_t offset = is_pair_ ? offsets_[done != 0] : offsets_[0] + done;
      const Location location = locate(wave, lane, buffer, offset, piece);
      if (atomic_ != nullptr)
        update(wave, lane, location, words);
      else if (loads_)
        load(wave, location, path_, &words[done / 4], piece);
      else
        store(wave, location, path_, &words[done / 4], piece);
    }
    if (returns_) write_result(wave, lane, words);
  }

  void read_data(Wave& wave, unsigned lane, u32* words) const {
    u32* next = words;
    for (const Operand& data : std::span(data_, is_pair_ ? 2 : 1))
      for (unsigned i = 0; i < data.count; ++i) *next++ = wave.vgpr(data.index + i)[lane];
    if (is_high_) words[0] >>= 16;
  }

  void write_result(Wave& wave, unsigned lane, u32* words) const {
    if (size_ < 4 && kind_ == 'i') words[0] = extract<i32>(words[0], 0, size_ * 8);
    if (is_half_) {
      const u32 old = wave.vgpr(result_.index)[lane];
      words[0] =
          is_high_ ? words[0] << 16 | (old & 0xffff) : (words[0] & 0xffff) | (old & ~0xffffU);
    }
    for (unsigned i = 0; i < result_.count; ++i) wave.vgpr(result_.index + i)[lane] = words[i];
  }

  void update(Wave& wave, unsigned lane, const Location& location, u32* words) const {
    if (location.address % size_ != 0) fail("an atomic at the unaligned ", hex(location.address));
    if (location.space == Space::Scratch) fail("an atomic on scratch memory");
    const auto extended = [&](u64 bits) -> u64 {
      return kind_ == 'i' && size_ == 4 ? static_cast<i32>(bits) : bits;
    };
    load(wave, location, path_, words, size_);
    const u64 value =
        atomic_({extended(words[0] | u64{words[1]} << 32), extended(wave.in_lane(data_[0], lane)),
                 extended(wave.in_lane(data_[1], lane)), size_, kind_});
    store(wave, location, path_, &value, size_);
  }

  Unit unit_;
  Path path_ = Path::Vector;
  Atomic atomic_ = nullptr;
  unsigned size_ = 4;
  char kind_ = 'u';
  bool loads_ = false, stores_ = false, returns_ = false;
  bool is_half_ = false, is_high_ = false, is_pair_ = false, is_strided_ = false;
  bool has_index_ = false, has_offset_ = false;
  int64_t offsets_[2] = {};
  Operand result_, address_, data_[2], base_, descriptor_;
};

Action decode_scalar_load(Syntax& syntax) {
  std::string name = syntax.name;
  const bool from_buffer = remove_prefix(name, "s_buffer_load_");
  if ((!from_buffer && !remove_prefix(name, "s_load_")) || find_width(name) == nullptr) return {};
  syntax.expect_operands(3);
  syntax.operands[0].is_loaded = true;
  const Path path = syntax.take_flag("glc") ? Path::Coherent : Path::Scalar;
  syntax.take("dlc");
  return [=, o = syntax.operands, constant = syntax.take_number("offset")](Wave& wave) {
    const u64 offset = wave.scalar(o[2]) + constant;
    u32 words[16];
    for (u64 i = 0; i < o[0].count; ++i) {
      const Location from = from_buffer ? BufferDescriptor(wave, o[1]).locate_scalar(offset + i * 4)
                                        : global_location(wave.scalar(o[1]) + offset + i * 4);
      if (from.address % 4 != 0) fail("a scalar load from the unaligned ", hex(from.address));
      load(wave, from, path, &words[i], 4);
    }
    if (o[0].kind != Operand::Kind::Scalar) return;
    std::copy_n(words, o[0].count, &wave.sgprs[o[0].index]);
    wave.loads.issue_scalar(o[0]);
  };
}

// Adds or subtracts the number of active lanes, which all get the old value.
Action decode_counter(Syntax& syntax) {
  const u32 step = syntax.name == "ds_append" ? 1 : -1;
  syntax.expect_operands(1);
  syntax.operands[0].is_loaded = true;
  return [=, result = syntax.operands[0], offset = syntax.take_number("offset")](Wave& wave) {
    const Location counter{Space::Lds, static_cast<u64>(offset)};
    u32 old = 0;
    load(wave, counter, Path::Coherent, &old, sizeof old);
    const u32 updated = old + step * std::popcount(wave.exec());
    store(wave, counter, Path::Coherent, &updated, sizeof updated);
    for_each_lane(wave.exec(), [&](unsigned lane) { wave.vgpr(result.index)[lane] = old; });
    wave.loads.issue(PendingLoads::Lds, result, wave.exec());
  };
}

}  // namespace

Action decode_access(Syntax& syntax) {
  if (syntax.name == "ds_append" || syntax.name == "ds_consume") return decode_counter(syntax);
  for (const auto& [prefix, unit] : units)
    if (syntax.name.starts_with(prefix))
      if (auto access = Access::decode(syntax, unit, syntax.name.substr(prefix.size())))
        return *access;
  return decode_scalar_load(syntax);
}

}  // namespace indium::sim::amdgpu
