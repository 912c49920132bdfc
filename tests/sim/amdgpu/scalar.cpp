// The scalar ALU.
#include <algorithm>
#include <string_view>

#include "tests/sim/amdgpu/bits.hpp"
#include "tests/sim/amdgpu/wave.hpp"

namespace indium::sim::amdgpu {
namespace {

// Sources come extended to 64 bits as the name's last type says. The result is cut to the
// destination's size.
struct Inputs {
  u64 a, b;
  u64 old;  // the destination's
  unsigned width;
  bool& scc;

  unsigned shift() const { return b & (width - 1); }
  u64 flagged(u64 result, bool flag) const {
    scc = flag;
    return result;
  }
  u64 tested(u64 result) const { return flagged(result, result << (64 - width) != 0); }
  u64 carried(u64 result) const { return flagged(result, result >> 32 != 0); }
  u64 overflowed(i64 result) const { return flagged(result, result != static_cast<i32>(result)); }
  bool is_less() const { return static_cast<i64>(a) < static_cast<i64>(b); }
  u64 top_aligned() const { return a << (64 - width); }
};

struct ScalarOperation {
  std::string_view name;
  u64 (*run)(const Inputs&);
};

using In = const Inputs&;

u64 doubled_bits(u32 bits) {
  u64 result = 0;
  for (unsigned bit = 0; bit < 32; ++bit) result |= u64{field(bits, bit)} * 3 << 2 * bit;
  return result;
}

// A name without a type stands for all of its types.
constexpr ScalarOperation operations[] = {
    {"mov", [](In x) { return x.a; }},
    {"cmov", [](In x) { return x.scc ? x.a : x.old; }},
    {"cselect", [](In x) { return x.scc ? x.a : x.b; }},
    {"add_u32", [](In x) { return x.carried(x.a + x.b); }},
    {"sub_u32", [](In x) { return x.carried(x.a - x.b); }},
    {"addc", [](In x) { return x.carried(x.a + x.b + x.scc); }},
    {"subb", [](In x) { return x.carried(x.a - x.b - x.scc); }},
    {"add_i32", [](In x) { return x.overflowed(x.a + x.b); }},
    {"sub_i32", [](In x) { return x.overflowed(x.a - x.b); }},
    {"lshl1_add", [](In x) { return x.carried((x.a << 1) + x.b); }},
    {"lshl2_add", [](In x) { return x.carried((x.a << 2) + x.b); }},
    {"lshl3_add", [](In x) { return x.carried((x.a << 3) + x.b); }},
    {"lshl4_add", [](In x) { return x.carried((x.a << 4) + x.b); }},
    {"mul", [](In x) { return x.a * x.b; }},
    {"mul_hi", [](In x) { return x.a * x.b >> 32; }},
    {"min", [](In x) { return x.flagged(x.is_less() ? x.a : x.b, x.is_less()); }},
    {"max", [](In x) { return x.flagged(x.is_less() ? x.b : x.a, !x.is_less() && x.a != x.b); }},
    {"abs", [](In x) { return x.tested(std::abs(static_cast<i64>(x.a))); }},
    {"absdiff", [](In x) { return x.tested(std::abs(i64{static_cast<i32>(x.a - x.b)})); }},
    {"not", [](In x) { return x.tested(~x.a); }},
    {"and", [](In x) { return x.tested(x.a & x.b); }},
    {"or", [](In x) { return x.tested(x.a | x.b); }},
    {"xor", [](In x) { return x.tested(x.a ^ x.b); }},
    {"nand", [](In x) { return x.tested(~(x.a & x.b)); }},
    {"nor", [](In x) { return x.tested(~(x.a | x.b)); }},
    {"xnor", [](In x) { return x.tested(~(x.a ^ x.b)); }},
    {"andn1", [](In x) { return x.tested(~x.a & x.b); }},
    {"andn2", [](In x) { return x.tested(x.a & ~x.b); }},
    {"orn1", [](In x) { return x.tested(~x.a | x.b); }},
    {"orn2", [](In x) { return x.tested(x.a | ~x.b); }},
    {"lshl", [](In x) { return x.tested(x.a << x.shift()); }},
    {"lshr", [](In x) { return x.tested(x.a >> x.shift()); }},
    {"ashr", [](In x) { return x.tested(static_cast<i64>(x.a) >> x.shift()); }},
    {"bfm", [](In x) { return ((u64{1} << (x.a & (x.width - 1))) - 1) << x.shift(); }},
    {"bfe_u32", [](In x) { return x.tested(extract<u64>(x.a, x.shift(), field(x.b, 16, 7))); }},
    {"bfe_u64", [](In x) { return x.tested(extract<u64>(x.a, x.shift(), field(x.b, 16, 7))); }},
    {"bfe", [](In x) { return x.tested(extract<i64>(x.a, x.shift(), field(x.b, 16, 7))); }},
    {"brev", [](In x) { return reversed(x.top_aligned()); }},
    {"bcnt0_i32", [](In x) { return x.tested(x.width - std::popcount(x.a)); }},
    {"bcnt1_i32", [](In x) { return x.tested(std::popcount(x.a)); }},
    {"ff0_i32", [](In x) -> u64 { return trailing_zeros(~x.a & UINT64_MAX >> (64 - x.width)); }},
    {"ff1_i32", [](In x) -> u64 { return trailing_zeros(x.a); }},
    {"flbit_i32_i64", [](In x) -> u64 { return leading_signs<i64>(x.a); }},
    {"flbit_i32_b32", [](In x) -> u64 { return leading_zeros<u32>(x.a); }},
    {"flbit_i32_b64", [](In x) -> u64 { return leading_zeros<u64>(x.a); }},
    {"flbit_i32", [](In x) -> u64 { return leading_signs<i32>(x.a); }},
    {"sext_i32_i8", [](In x) -> u64 { return static_cast<int8_t>(x.a); }},
    {"sext_i32_i16", [](In x) -> u64 { return static_cast<i16>(x.a); }},
    {"bitreplicate_b64", [](In x) { return doubled_bits(x.a); }},
    {"bitset0", [](In x) { return x.old & ~(u64{1} << (x.a & (x.width - 1))); }},
    {"bitset1", [](In x) { return x.old | u64{1} << (x.a & (x.width - 1)); }},
    {"bitcmp0", [](In x) { return x.flagged(0, !field(x.a, x.shift())); }},
    {"bitcmp1", [](In x) { return x.flagged(0, field(x.a, x.shift())); }},
    {"pack_ll_b32", [](In x) { return field(x.a, 0, 16) | x.b << 16; }},
    {"pack_hl_b32", [](In x) { return field(x.a, 16, 16) | x.b << 16; }},
    {"pack_lh_b32", [](In x) { return field(x.a, 0, 16) | x.b >> 16 << 16; }},
    {"pack_hh_b32", [](In x) { return field(x.a, 16, 16) | x.b >> 16 << 16; }},
    {"cmp_eq", [](In x) { return x.flagged(0, x.a == x.b); }},
    {"cmp_lg", [](In x) { return x.flagged(0, x.a != x.b); }},
    {"cmp_lt", [](In x) { return x.flagged(0, x.is_less()); }},
    {"cmp_ge", [](In x) { return x.flagged(0, !x.is_less()); }},
    {"cmp_le", [](In x) { return x.flagged(0, x.is_less() || x.a == x.b); }},
    {"cmp_gt", [](In x) { return x.flagged(0, !x.is_less() && x.a != x.b); }},
};

// gfx11 renamed these.
constexpr std::pair<std::string_view, std::string_view> old_names[] = {
    {"_not0", "n1"},          {"_not1", "n2"}, {"ctz_i32", "ff1_i32"}, {"clz_i32_u", "flbit_i32_b"},
    {"cls_i32", "flbit_i32"},
};

const ScalarOperation* find_operation(std::string_view name) {
  for (std::string_view wanted : {name, name.substr(0, name.rfind('_'))})
    for (const ScalarOperation& operation : operations)
      if (operation.name == wanted) return &operation;
  return nullptr;
}

Type type_of(std::string_view name) {
  return name.ends_with("_i32")   ? Type::I32
         : name.ends_with("_i64") ? Type::I64
         : name.ends_with("64")   ? Type::U64
                                  : Type::U32;
}

// In gfx11's wave64 the VALU reads a lane mask in two halves, and a scalar write that follows it
// goes astray unless s_waitcnt_depctr comes before the next read.
void check_mask_hazard(Wave& wave, std::span<const Operand> sources, const Operand& destination) {
  for (const Operand& source : sources)
    if (source.kind == Operand::Kind::Scalar && wave.overwritten_masks[source.index])
      fail("gfx11's mask-write hazard: s", source.index, " is read without s_waitcnt_depctr");
  if (destination.kind == Operand::Kind::Scalar && wave.read_as_mask[destination.index]) {
    wave.overwritten_masks.set(destination.index);
    wave.read_as_mask.reset(destination.index);
  }
}

struct ScalarInstruction {
  u64 (*run)(const Inputs&);
  Type type;
  Operand destination = {};
  Operand sources[2] = {};
  Operand saved_exec = {};
  bool saves_new_exec = false;

  u64 read(const Wave& wave, const Operand& source) const {
    const u64 value = wave.scalar(source);
    if (type == Type::I32) return static_cast<i32>(value);
    return type == Type::U32 ? static_cast<u32>(value) : value;
  }

  void operator()(Wave& wave) const {
    if (wave.read_as_mask.any() || wave.overwritten_masks.any())
      check_mask_hazard(wave, sources, destination);
    const u64 old = wave.scalar(destination);
    const u64 result =
        run({read(wave, sources[0]), read(wave, sources[1]), old, bits_of(type), wave.scc});
    wave.set_scalar(saved_exec, saves_new_exec ? result : old);
    wave.set_scalar(destination, result);
  }
};

// Gives the short forms, with a 16-bit constant, the name and operands of the long ones.
void expand_constant_form(std::string& name, Syntax& syntax, std::vector<Operand>& operands) {
  const bool accumulates = replace(name, "addk_", "add_") || replace(name, "mulk_", "mul_");
  if (!accumulates && !replace(name, "movk_", "mov_") && !replace(name, "cmpk_", "cmp_")) return;
  const u16 constant = syntax.take_immediate();
  operands.back() = {.kind = Operand::Kind::Constant, .value = constant};
  if (name.ends_with("_i32")) operands.back().value = static_cast<i16>(constant);
  if (accumulates) operands.insert(operands.begin(), Operand(operands[0]));
}

// A register that M0 puts out of range reads as s0, and is not written.
Action decode_relative_move(const Syntax& syntax) {
  const bool moves_source = syntax.name.starts_with("s_movrels_b");
  if (!moves_source && !syntax.name.starts_with("s_movreld_b")) return {};
  return [moves_source, to = syntax.operands[0],
          from = syntax.operands[1].as(type_of(syntax.name))](Wave& wave) {
    Operand moved = moves_source ? from : to;
    const u64 index = u64{moved.index} + wave.sgprs[m0_register];
    const bool exists = index + moved.count <= general_sgpr_count;
    moved.index = exists ? index : 0;
    if (moves_source)
      wave.set_scalar(to, wave.scalar(moved));
    else if (exists)
      wave.set_scalar(moved, wave.scalar(from));
  };
}

}  // namespace

Action decode_scalar(Syntax& syntax) {
  std::string name = syntax.name;
  if (!remove_prefix(name, "s_")) return {};
  if (Action action = decode_relative_move(syntax)) return action;
  for (const auto& [renamed, old] : old_names) replace(name, renamed, old);
  const bool writes_exec = replace(name, "_wrexec", "");
  const bool saves_exec = writes_exec || replace(name, "_saveexec", "");
  std::vector<Operand> operands = syntax.operands;
  expand_constant_form(name, syntax, operands);
  const ScalarOperation* operation = find_operation(name);
  if (operation == nullptr) return {};

  ScalarInstruction instruction{operation->run, type_of(name)};
  if (name.find("cmp") != std::string::npos) operands.insert(operands.begin(), Operand{});
  instruction.destination = operands.at(0);
  for (size_t i = 1; i < operands.size(); ++i) {
    // Only the encoding tells a literal from a constant that is printed alike.
    if (syntax.size == 8 && field(syntax.words[0], (i - 1) * 8, 8) == 255)
      operands[i] = {.kind = Operand::Kind::Constant, .value = syntax.words[1], .is_literal = true};
    instruction.sources[i - 1] = operands[i].as(instruction.type);
  }
  if (saves_exec) {
    instruction.saves_new_exec = writes_exec;
    instruction.saved_exec = instruction.destination;
    instruction.destination =
        instruction.sources[1] = {.kind = Operand::Kind::Scalar,
                                  .index = exec_register,
                                  .count = static_cast<u16>(bits_of(instruction.type) / 32)};
  }
  return instruction;
}

}  // namespace indium::sim::amdgpu
