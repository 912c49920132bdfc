// IGA turns an instruction's bits into text, and this reads the text. So the encodings, their
// compaction tables and the differences between generations are Intel's own.
#include <iga/iga.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

#include "tests/sim/core/report.hpp"
#include "tests/sim/intel/instruction.hpp"

namespace indium::sim::intel {
namespace {

template <typename T>
using Named = std::pair<std::string_view, T>;

constexpr Named<Type> types[] = {
    {"ub", Type::ub}, {"b", Type::b},   {"uw", Type::uw}, {"w", Type::w},   {"ud", Type::ud},
    {"d", Type::d},   {"uq", Type::uq}, {"q", Type::q},   {"hf", Type::hf}, {"f", Type::f},
    {"df", Type::df}, {"v", Type::w},   {"uv", Type::uw}, {"vf", Type::f},
};
constexpr Named<Condition> conditions[] = {
    {"eq", Condition::eq},        {"ne", Condition::ne},        {"gt", Condition::gt},
    {"ge", Condition::ge},        {"lt", Condition::lt},        {"le", Condition::le},
    {"un", Condition::unordered}, {"eo", Condition::early_out},
};
constexpr Named<unsigned> register_files[] = {
    {"r", 0},
    {"acc", place::accumulator},
    {"a", place::address},
    {"f", place::flags},
    {"sr", place::state},
    {"cr", place::control},
    {"n", place::notification},
    {"ce", place::channel_enables},
    {"ip", place::ip},
    {"tm", place::timestamp},
    {"null", place::null},
};
constexpr Named<uint8_t> shared_functions[] = {
    {"gtwy", 3}, {"ts", 7}, {"dcro", 9}, {"dc0", 10}, {"dc1", 12},
};

template <typename T, size_t count>
T look_up(const Named<T> (&table)[count], std::string_view name, const char* kind) {
  for (const auto& [key, value] : table)
    if (key == name) return value;
  fail("unknown ", kind, " '", name, "'");
}

// A position in text that ends with a NUL.
class Scanner {
 public:
  explicit Scanner(const char* text) : at_(text) {}

  char peek(size_t ahead = 0) const { return at_[ahead]; }
  bool is_at(std::string_view text) const { return !std::strncmp(at_, text.data(), text.size()); }
  bool is_at_number() const { return is_digit(peek()) || (peek() == '-' && is_digit(peek(1))); }
  bool take(std::string_view text) { return is_at(text) && (at_ += text.size()); }
  void expect(std::string_view text) {
    if (!take(text)) fail("expected '", text, "' before '", at_, "'");
  }
  void skip_spaces() { span(" "); }
  std::string_view letters() { return span("abcdefghijklmnopqrstuvwxyz"); }
  std::string_view until(const char* stops) { return advance(std::strcspn(at_, stops)); }
  uint64_t number() {
    if (!is_at_number()) fail("expected a number before '", at_, "'");
    char* end = nullptr;
    const uint64_t value = std::strtoull(at_, &end, 0);
    at_ = end;
    return value;
  }

 private:
  static bool is_digit(char c) { return c >= '0' && c <= '9'; }
  std::string_view span(const char* characters) { return advance(std::strspn(at_, characters)); }
  std::string_view advance(size_t count) { return {std::exchange(at_, at_ + count), count}; }

  const char* at_;
};

// Strides are in elements.
struct Region {
  unsigned vertical = 1, width = 1, horizontal = 0;
  bool has_address_per_row = false;
};

Region parse_region(Scanner& text) {
  if (!text.take("<")) return {};
  Region region{.vertical = static_cast<unsigned>(text.number())};
  if (text.take(",")) {
    region = {0, region.vertical, static_cast<unsigned>(text.number()), true};
  } else if (text.take(";")) {
    region.horizontal = text.number();
    if (text.take(","))
      region.width = std::exchange(region.horizontal, text.number());
    else if (region.horizontal != 0)  // three-source instructions leave the width out
      region.width = region.vertical == 0 ? max_lanes : region.vertical / region.horizontal;
  }
  text.expect(">");
  if (region.width == 0) fail("a region has no width");
  return region;
}

void lay_out(Operand& operand, unsigned start, const Region& region, unsigned lanes) {
  const unsigned size = size_of(operand.type);
  operand.is_packed = operand.kind == Operand::Kind::direct;
  for (unsigned lane = 0; lane < lanes; ++lane) {
    const unsigned element =
        lane / region.width * region.vertical + lane % region.width * region.horizontal;
    operand.offsets[lane] = start + element * size;
    operand.is_packed &= element == lane;
  }
}

// A sign, three bits of exponent and four of fraction.
float restricted_float(uint8_t bits) {
  const float size = bits & 0x7f ? std::ldexp(16.f + (bits & 15), (bits >> 4 & 7) - 7) : 0;
  return bits & 0x80 ? -size : size;
}

Operand parse_immediate(Scanner& text, unsigned lanes) {
  Operand operand{.kind = Operand::Kind::immediate};
  const uint64_t value = operand.immediate[0] = text.number();
  const std::string_view type = text.take(":") ? text.letters() : "ud";
  operand.type = look_up(types, type, "type");
  if (type == "v" || type == "uv") {
    int16_t words[8];
    for (unsigned i = 0; i < 8; ++i) {
      const int nibble = static_cast<int>(value >> 4 * i & 15);
      words[i] = static_cast<int16_t>(type == "v" && nibble > 7 ? nibble - 16 : nibble);
    }
    std::memcpy(operand.immediate, words, sizeof words);
    lay_out(operand, 0, {0, 8, 1}, lanes);
  } else if (type == "vf") {
    float floats[4];
    for (unsigned i = 0; i < 4; ++i) floats[i] = restricted_float(value >> 8 * i);
    std::memcpy(operand.immediate, floats, sizeof floats);
    lay_out(operand, 0, {0, 4, 1}, lanes);
  }
  return operand;
}

Operand parse_register(Scanner& text, unsigned lanes) {
  Operand operand;
  operand.negate = text.take("-");
  operand.invert = text.take("~");
  operand.absolute = text.take("(abs)");
  unsigned start = 0, element = 0;
  if (text.take("r[a0.")) {
    operand.kind = Operand::Kind::indirect;
    operand.address_register = text.number();
    if (text.take(",")) {
      text.skip_spaces();
      operand.displacement = static_cast<int16_t>(text.number());
    }
    text.expect("]");
  } else {
    start = look_up(register_files, text.letters(), "register file");
    if (text.is_at_number()) start += text.number() * (start == place::flags ? 4 : register_size);
    if (text.take(".mme"))
      operand.macro_register = static_cast<int8_t>(text.number());
    else if (!text.take(".nomme") && text.take("."))
      element = text.number();
  }
  const Region region = parse_region(text);
  if (text.take(":")) operand.type = look_up(types, text.letters(), "type");
  if (region.has_address_per_row) operand.lanes_per_address = region.width;
  // Whatever the type, a flag's subregisters are words.
  const bool is_flag = start >= place::flags && start < place::state;
  lay_out(operand, start + element * (is_flag ? 2 : size_of(operand.type)), region, lanes);
  return operand;
}

Operand parse_operand(Scanner& text, unsigned lanes) {
  return text.is_at_number() ? parse_immediate(text, lanes) : parse_register(text, lanes);
}

void parse_flag(Scanner& text, Instruction& instruction) {
  text.expect("f");
  instruction.flag = text.number() * 2;
  text.expect(".");
  instruction.flag += text.number();
}

// (W), (~f0.1) or (W&f1.0.any16h)
void parse_predicate(Scanner& text, Instruction& instruction) {
  if (!text.take("(")) return;
  instruction.ignores_mask = text.take("W");
  text.take("&");
  if (text.take(")")) return;
  using enum Predicate::Kind;
  Predicate& predicate = instruction.predicate = {.kind = each, .invert = text.take("~")};
  parse_flag(text, instruction);
  if (text.take(".")) {
    constexpr Named<Predicate::Kind> kinds[] = {
        {"any", any}, {"all", all}, {"anyv", any_vertical}, {"allv", all_vertical}};
    predicate.kind = look_up(kinds, text.letters(), "predicate");
    if (text.is_at_number()) predicate.group = text.number();
    text.take("h");
  }
  text.expect(")");
}

// (16|M16) (lt)f0.0 (sat)
void parse_controls(Scanner& text, Instruction& instruction) {
  text.skip_spaces();
  if (text.peek() == '(' && Scanner(text).until("| ").size() <= 3 && text.peek(1) != '$') {
    text.expect("(");
    instruction.lanes = text.number();
    text.expect("|M");
    instruction.first_channel = text.number();
    text.expect(")");
    text.skip_spaces();
  }
  instruction.lane_mask = ~0u >> (max_lanes - instruction.lanes);
  if (text.peek() == '(' && text.peek(1) != '$' && text.peek(3) == ')') {
    text.expect("(");
    instruction.condition = look_up(conditions, text.letters(), "condition");
    text.expect(")");
    parse_flag(text, instruction);
    text.skip_spaces();
  }
  instruction.saturates = text.take("(sat)");
}

// ($1,$2)
uint16_t parse_token_list(Scanner& text) {
  uint16_t tokens = 0;
  text.expect("(");
  while (text.take("$")) {
    tokens |= 1u << text.number();
    text.take(",");
  }
  text.expect(")");
  return tokens;
}

void parse_options(Scanner& text, Instruction& instruction) {
  if (!text.take("{")) return;
  do {
    text.skip_spaces();
    if (text.take("$")) {
      const unsigned token = text.number();
      if (text.take(".src")) continue;
      // Taking a token waits for its last holder, too.
      instruction.awaited_tokens |= 1u << token;
      if (!text.take(".dst")) instruction.token = static_cast<int8_t>(token);
      continue;
    }
    // The others are about timing and encoding.
    const std::string_view option = text.until(",}");
    instruction.writes_accumulator |= option == "AccWrEn";
    instruction.ends_thread |= option == "EOT";
  } while (text.take(","));
  text.expect("}");
}

std::vector<Operand> parse_operands(Scanner& text, std::string_view mnemonic,
                                    Instruction& instruction) {
  std::vector<Operand> operands;
  uint16_t tokens = 0xffff;
  for (; text.peek() != '\0' && text.peek() != '{' && text.peek() != '/'; text.skip_spaces()) {
    if (mnemonic.starts_with("sync.") && text.peek() == '(')
      tokens = parse_token_list(text);
    else
      operands.push_back(parse_operand(text, instruction.lanes));
  }
  if (mnemonic == "sync.allwr") instruction.awaited_tokens = tokens;
  return operands;
}

// Gen9 names the shared function in the extended descriptor, and has a send with one payload.
void prepare_send(std::string_view mnemonic, Instruction& instruction) {
  Operand* sources = instruction.sources;
  if (instruction.source_count == 3) {
    std::rotate(sources + 1, sources + 3, sources + 4);
    sources[1].offsets[0] = place::null;
  }
  const size_t dot = mnemonic.find('.');
  if (dot != std::string_view::npos)
    instruction.shared_function =
        look_up(shared_functions, mnemonic.substr(dot + 1), "shared function");
  else if (sources[2].kind == Operand::Kind::immediate)
    instruction.shared_function = sources[2].immediate[0] & 15;
  else
    fail("bindless surfaces are not simulated");
  instruction.execute = send;
}

RegisterSet registers_of(const Operand& operand, unsigned lanes) {
  if (!operand.is_in(0, place::accumulator)) return 0;
  RegisterSet set = 0;
  for (unsigned lane = 0; lane < lanes; ++lane) {
    if (operand.offsets[lane] >= place::accumulator) fail("a region passes the last register");
    set |= RegisterSet{1} << operand.offsets[lane] / register_size;
  }
  return set;
}

void note_registers(Instruction& instruction) {
  const Operand& result = instruction.destination;
  instruction.used = registers_of(result, instruction.lanes);
  // A result for part of a register leaves the rest free, so it is not tracked.
  if (result.is_packed && result.offsets[0] % register_size == 0 &&
      instruction.lanes * size_of(result.type) % register_size == 0)
    instruction.written = instruction.used;
  for (unsigned i = 0; i < instruction.source_count; ++i) {
    instruction.used |= registers_of(instruction.sources[i], instruction.lanes);
    instruction.reads_status |= instruction.sources[i].is_in(place::channel_enables, place::null);
  }
  // tm0.4 pauses the thread for a while, which changes no result.
  constexpr unsigned pause_counter = place::timestamp + 16;
  if (result.is_in(place::channel_enables, pause_counter))
    fail("writing to this register is not simulated");
}

// A packed vector of words lies over the destination's words, so dwords take every other element.
void align_packed_vectors(Instruction& instruction) {
  const LaneOffsets& written = instruction.destination.offsets;
  if (instruction.lanes == 1 || written[1] - written[0] != 4) return;
  for (Operand& source : instruction.sources) {
    if (source.kind != Operand::Kind::immediate || source.offsets[1] != 2) continue;
    if (instruction.lanes > 4) fail("a packed vector is too short for its destination");
    lay_out(source, 0, {0, 4, 2}, instruction.lanes);
  }
}

void parse(const Chip& chip, Scanner text, Instruction& instruction) {
  parse_predicate(text, instruction);
  text.skip_spaces();
  const std::string_view mnemonic = text.until(" ");
  parse_controls(text, instruction);
  const std::vector<Operand> operands = parse_operands(text, mnemonic, instruction);
  parse_options(text, instruction);
  if (operands.size() > 1 + std::size(instruction.sources)) fail("too many operands");
  if (!operands.empty()) {
    instruction.destination = operands[0];
    instruction.source_count = operands.size() - 1;
    std::copy(operands.begin() + 1, operands.end(), instruction.sources);
  }

  if (mnemonic.starts_with("send")) return prepare_send(mnemonic, instruction);
  if ((instruction.execute = select_flow(mnemonic, instruction, chip))) return;
  align_packed_vectors(instruction);
  note_registers(instruction);
  if ((instruction.execute = select_math_macro(mnemonic))) return;
  if ((instruction.execute = select_arithmetic(mnemonic, instruction))) return;
  fail("unknown instruction");
}

iga_context_t create_context(const Chip& chip) {
  const iga_context_options_t options = {sizeof options, chip.generation == 9    ? IGA_GEN9
                                                         : chip.generation == 11 ? IGA_GEN11
                                                                                 : IGA_XE};
  iga_context_t context = nullptr;
  if (iga_context_create(&options, &context) != IGA_SUCCESS) fail("IGA does not know ", chip.name);
  return context;
}

}  // namespace

std::string disassemble(const Chip& chip, const uint64_t (&bits)[2]) {
  static const iga_context_t context = create_context(chip);  // a process has one chip
  const iga_disassemble_options_t options = {
      .cb = sizeof options,
      .formatting_opts = IGA_FORMATTING_OPT_NUMERIC_LABELS | IGA_FORMATTING_OPT_PRINT_HEX_FLOATS,
  };
  char* text = nullptr;
  if (iga_context_disassemble_instruction(context, &options, bits, nullptr, nullptr, &text) !=
      IGA_SUCCESS)
    fail("IGA cannot decode the instruction ", hex(bits[0]), " ", hex(bits[1]));
  std::string line;
  for (const std::string_view word : util::split(text, ' '))
    line.append(line.empty() ? "" : " ").append(word);
  return line;
}

Instruction decode(const Chip& chip, const uint64_t (&bits)[2]) {
  Instruction instruction{.size = static_cast<uint8_t>(instruction_size(bits[0])),
                          .bits = {bits[0], bits[1]}};
  const std::string text = disassemble(chip, bits);
  try {
    parse(chip, Scanner(text.c_str()), instruction);
  } catch (const Error& error) {
    fail(error.message, ": ", text);
  }
  return instruction;
}

}  // namespace indium::sim::intel
