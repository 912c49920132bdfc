#include "tests/sim/amdgpu/syntax.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdlib>

#include "tests/sim/amdgpu/chip.hpp"
#include "tests/sim/amdgpu/half.hpp"
#include "tests/sim/core/report.hpp"

namespace indium::sim::amdgpu {
namespace {

using Kind = Operand::Kind;

template <typename Function>
Function* llvm_function(const char* name) {
  static void* const library = [] {
    const std::string chosen = setting("LLVM");
    return dlopen(chosen.empty() ? INDIUM_LLVM_LIBRARY : chosen.c_str(), RTLD_LAZY | RTLD_LOCAL);
  }();
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) fail("cannot load LLVM's ", name);
  return reinterpret_cast<Function*>(function);
}

void* create_disassembler(unsigned lanes) {
  for (const char* name : {"LLVMInitializeAMDGPUTargetInfo", "LLVMInitializeAMDGPUTargetMC",
                           "LLVMInitializeAMDGPUDisassembler"})
    llvm_function<void()>(name)();
  using Create = void*(const char*, const char*, const char*, void*, int, void*, void*);
  return llvm_function<Create>("LLVMCreateDisasmCPUFeatures")(
      "amdgcn-amd-amdhsa", chip().name,
      lanes == 32 ? "+wavefrontsize32,-wavefrontsize64" : "-wavefrontsize32,+wavefrontsize64",
      nullptr, 0, nullptr, nullptr);
}

// Splits at commas and spaces outside brackets.
std::vector<std::string> tokens_of(std::string_view text) {
  std::vector<std::string> tokens(1);
  int depth = 0;
  for (char c : text) {
    depth += (c == '(' || c == '[') - (c == ')' || c == ']');
    if (depth > 0 || (c != ',' && c != ' ' && c != '\t'))
      tokens.back() += c;
    else if (!tokens.back().empty())
      tokens.emplace_back();
  }
  if (tokens.back().empty()) tokens.pop_back();
  return tokens;
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool unwrap(std::string& text, std::string_view opening, std::string_view closing) {
  return text.size() > 2 && text.ends_with(closing) && remove_prefix(text, opening) &&
         remove_suffix(text, closing);
}

bool read_special(std::string name, Operand& operand) {
  remove_prefix(name, "src_");
  for (const auto& [known, value] : {std::pair{"shared_base", shared_aperture},
                                     {"shared_limit", shared_aperture + UINT32_MAX},
                                     {"private_base", private_aperture},
                                     {"private_limit", private_aperture + UINT32_MAX}}) {
    if (name != known) continue;
    operand.kind = Kind::Constant;
    operand.value = value;
    return true;
  }
  if (name == "scc") operand.kind = Kind::Scc;
  if (name == "scc" || name == "off" || name == "null") return true;

  const bool high = remove_suffix(name, "_hi"), low = remove_suffix(name, "_lo");
  for (const auto& [known, index] : {std::pair{"vcc", vcc_register},
                                     {"exec", exec_register},
                                     {"flat_scratch", flat_scratch_register},
                                     {"m0", m0_register}}) {
    if (name != known) continue;
    operand.kind = Kind::Scalar;
    operand.index = index + high;
    operand.count = high || low || index == m0_register ? 1 : 2;
    return true;
  }
  return false;
}

bool read_register(std::string name, Operand& operand) {
  if (name.size() < 2 || (name[0] != 'v' && name[0] != 's')) return false;
  operand.high_half = remove_suffix(name, ".h");
  remove_suffix(name, ".l");
  const bool is_range = name[1] == '[';
  if (!is_range && !std::all_of(name.begin() + 1, name.end(), is_digit)) return false;
  operand.kind = name[0] == 'v' ? Kind::Vector : Kind::Scalar;
  operand.index = atoi(&name[is_range ? 2 : 1]);
  if (is_range) operand.count = atoi(&name[name.find(':') + 1]) - operand.index + 1;
  return true;
}

bool read_number(const std::string& text, Operand& operand) {
  if (!is_digit(text[text[0] == '-'])) return false;
  operand.kind = Kind::Constant;
  if (text.starts_with("0.159"))
    operand.real = std::bit_cast<double>(uint64_t{0x3fc45f306dc9c882});  // 1 / (2 pi)
  else if (text.find('.') != std::string::npos)
    std::from_chars(text.data(), text.data() + text.size(), operand.real.emplace());
  else
    operand.value = strtoull(text.c_str(), nullptr, 0);
  return true;
}

std::optional<Operand> operand_of(std::string text) {
  Operand operand;
  operand.sign_extend = unwrap(text, "sext(", ")");
  operand.negate = unwrap(text, "neg(", ")") || (!is_digit(text[1]) && remove_prefix(text, "-"));
  operand.absolute = unwrap(text, "|", "|");
  unwrap(text, "lit(", ")");
  if (read_register(text, operand) || read_number(text, operand) || read_special(text, operand))
    return operand;
  return std::nullopt;
}

Syntax parse(std::string_view text, std::span<const uint32_t> words) {
  const std::vector<std::string> tokens = tokens_of(text);
  Syntax syntax{.name = tokens.at(0), .size = static_cast<unsigned>(words.size_bytes())};
  std::ranges::copy(words, syntax.words.begin());
  for (const char* suffix : {"_dpp", "_sdwa", "_e32", "_e64"})
    if (remove_suffix(syntax.name, suffix)) syntax.encoding.insert(0, suffix);
  for (const std::string& token : std::span(tokens).subspan(1)) {
    if (const std::optional<Operand> operand = operand_of(token)) {
      syntax.operands.push_back(*operand);
    } else {
      const size_t end = token.find_first_of(":(");
      syntax.modifiers[token.substr(0, end)] =
          end == std::string::npos ? "" : token.substr(end + 1);
    }
  }
  return syntax;
}

}  // namespace

Operand Operand::as(Type type) const {
  Operand typed = *this;
  if (is_literal)
    typed.value = type == Type::F64   ? value << 32
                  : type == Type::I64 ? static_cast<int32_t>(value)
                                      : value;
  else if (real)
    typed.value = bits_of(type) == 64 ? std::bit_cast<uint64_t>(*real)
                  : type == Type::F16 ? Half(*real).bits
                                      : std::bit_cast<uint32_t>(static_cast<float>(*real));
  return typed;
}

std::optional<std::string> Syntax::take(std::string_view modifier) {
  const auto found = modifiers.find(modifier);
  if (found == modifiers.end()) return std::nullopt;
  return std::move(modifiers.extract(found).mapped());
}

int64_t Syntax::take_number(std::string_view modifier, int64_t otherwise) {
  const std::optional<std::string> text = take(modifier);
  return text ? strtoll(text->c_str(), nullptr, 0) : otherwise;
}

unsigned Syntax::take_bits(std::string_view modifier, unsigned otherwise) {
  const std::optional<std::string> text = take(modifier);
  if (!text) return otherwise;
  unsigned bits = 0;
  for (size_t i = 1; i < text->size(); i += 2) bits |= ((*text)[i] == '1') << (i / 2);
  return bits;
}

void Syntax::expect_operands(size_t count) const {
  if (operands.size() != count) fail("unknown instruction: it should have ", count, " operands");
}

uint16_t Syntax::take_immediate() {
  modifiers.clear();
  return words[0];
}

Disassembly disassemble(std::span<const uint32_t> words, unsigned lanes) {
  static void* disassemblers[2];
  void*& disassembler = disassemblers[lanes == 64];
  if (disassembler == nullptr) disassembler = create_disassembler(lanes);
  static const auto decode =
      llvm_function<size_t(void*, const void*, uint64_t, uint64_t, char*, size_t)>(
          "LLVMDisasmInstruction");

  // RADV loads into rows of registers that end with vcc. LLVM has no names for those, so it gets
  // s0.
  constexpr uint32_t smem = 0x3d, past_vcc = 108;
  const uint32_t first = words[0] >> 6 & 0x7f, log2_count = words[0] >> 18 & 7;
  const bool ends_with_vcc =
      words[0] >> 26 == smem && log2_count >= 2 && first + (1U << log2_count) == past_vcc;
  std::vector<uint32_t> shown(words.begin(), words.end());
  if (ends_with_vcc) shown[0] -= first << 6;
  // RADV also extends the sign of a selection's source, which newer LLVMs refuse to show.
  constexpr uint32_t selection_sdwa = 0x020000f9, sign_extensions[] = {1U << 19, 1U << 27};
  const bool is_selection = words.size() > 1 && (words[0] & 0xfe0001ff) == selection_sdwa;
  if (is_selection) shown[1] &= ~(sign_extensions[0] | sign_extensions[1]);

  char printed[256];
  const size_t size =
      decode(disassembler, shown.data(), words.size_bytes(), 0, printed, sizeof printed);
  if (size == 0) fail("unknown instruction ", hex(words[0]));
  Disassembly result{.text = printed + (printed[0] == '\t')};
  // A decoding that LLVM tried and gave up can leave a comment behind.
  result.text.erase(std::min(result.text.find(" ;"), result.text.size()));
  // LLVM 19 remarks on a register that the encoding cannot reach, which the decoder refuses too.
  for (size_t start; (start = result.text.find("/*")) != std::string::npos;)
    result.text.erase(start, result.text.find("*/", start) + 2 - start);
  const std::string_view text = result.text;
  const size_t joint = text.find("::");
  result.parts.push_back(parse(text.substr(0, joint), words.first(size / 4)));
  if (ends_with_vcc) result.parts[0].operands.at(0).index = first;
  for (size_t source = 0; is_selection && source < 2; ++source)
    result.parts[0].operands.at(1 + source).sign_extend = (words[1] & sign_extensions[source]) != 0;
  if (joint != std::string_view::npos)
    result.parts.push_back(parse(text.substr(joint + 2), words.first(size / 4)));
  return result;
}

bool remove_prefix(std::string& text, std::string_view prefix) {
  return text.starts_with(prefix) && replace(text, prefix, "");
}

bool remove_suffix(std::string& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.resize(text.size() - suffix.size());
  return true;
}

bool replace(std::string& text, std::string_view part, std::string_view replacement) {
  const size_t at = text.find(part);
  if (at != std::string::npos) text.replace(at, part.size(), replacement);
  return at != std::string::npos;
}

}  // namespace indium::sim::amdgpu
