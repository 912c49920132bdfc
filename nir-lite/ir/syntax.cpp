#include "nir-lite/ir/syntax.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "nir-lite/ir/builder.hpp"
#include "util/text.hpp"

namespace indium::nir::syntax {
namespace {

using util::concat;

// An enumeration's words, in its order.
constexpr std::string_view space_words = "private global constant local generic image";
constexpr std::string_view linkage_words = "internal export import mergeable";
constexpr std::string_view image_words = "none buffer 1d 1d_array 2d 2d_array 3d";
constexpr std::string_view math_words =
#define MATH(name, text) text " "
#include "nir-lite/ir/math.def"
#undef MATH
    ;

template <typename Number, typename... Format>
std::string number_text(Number number, Format... format) {
  char buffer[40];
  return {buffer, std::to_chars(buffer, std::end(buffer), number, format...).ptr};
}

template <typename Number, typename... Format>
Number parse_as(std::string_view word, Format... format) {
  Number number{};
  const char* end = word.data() + word.size();
  const auto result = std::from_chars(word.data(), end, number, format...);
  if (result.ec != std::errc() || result.ptr != end)
    throw Error(concat("'", word, "' is not a number of this type"));
  return number;
}

Field choice(std::string_view name, uint8_t& member, std::string_view words) {
  return {name, [&member, words] { return std::string(util::split(words, ' ').at(member)); },
          [&member, words](std::string_view word) {
            const std::vector<std::string_view> all = util::split(words, ' ');
            const auto found = std::ranges::find(all, word);
            if (found == all.end()) throw Error(concat("'", word, "' is not one of: ", words));
            member = static_cast<uint8_t>(found - all.begin());
          }};
}

template <typename Enum>
Field field(std::string_view name, Enum& member, std::string_view words) {
  static_assert(sizeof(Enum) == 1);
  return choice(name, reinterpret_cast<uint8_t&>(member), words);
}

Field field(std::string_view name, bool& member) { return field(name, member, "false true"); }

template <std::unsigned_integral Number>
Field field(std::string_view name, Number& member) {
  return {name, [&member] { return number_text(member); },
          [&member](std::string_view word) { member = parse_as<Number>(word); }};
}

Field field(std::string_view name, std::optional<uint64_t>& member) {
  return {name, [&member] { return member ? number_text(*member) : "none"; },
          [&member](std::string_view word) { member = parse_number(word); }};
}

Field field(std::string_view name, std::string& member) {
  return {name, [&member] { return quote(member); },
          [&member](std::string_view token) { member = unquote(token); }};
}

Field field(std::string_view name, util::Bytes& member) {
  return {name,
          [&member] {
            return quote({reinterpret_cast<const char*>(member.data()), member.size()});
          },
          [&member](std::string_view token) {
            const std::string text = unquote(token);
            const util::ByteView bytes = std::as_bytes(std::span(text));
            member.assign(bytes.begin(), bytes.end());
          }};
}

Field field(std::string_view name, abi::Extent3& member) {
  return {name, [&member] { return concat(member[0], "x", member[1], "x", member[2]); },
          [&member](std::string_view word) {
            const std::vector<std::string_view> sizes = util::split(word, 'x');
            if (sizes.size() != 3) throw Error(concat("'", word, "' is not a size like 8x4x1"));
            for (size_t axis = 0; axis < 3; ++axis) member[axis] = parse_number(sizes[axis]);
          }};
}

std::string element_text(Type type) {
  switch (type.kind) {
    case Type::Kind::Void: return "void";
    case Type::Kind::Bool: return "bool";
    case Type::Kind::Int: return concat("i", type.bits);
    case Type::Kind::Float: return concat("f", type.bits);
    default: return concat(util::split(space_words, ' ').at(static_cast<size_t>(type.space)), "*");
  }
}

}  // namespace

std::string type_text(Type type) {
  return type.lanes != 1 ? concat(element_text(type), "x", type.lanes) : element_text(type);
}

std::optional<Type> find_type(std::string_view word) {
  std::vector<Type> elements{void_type, boolean, i8, i16, i32, i64, f16, f32, f64};
  for (uint8_t space = 0; space <= static_cast<uint8_t>(Space::Image); ++space)
    elements.push_back(Type::pointer(static_cast<Space>(space)));
  const size_t times = word.find('x');
  for (Type element : elements) {
    if (element_text(element) != word.substr(0, times)) continue;
    if (times == std::string_view::npos) return element;
    return element.with_lanes(parse_as<uint16_t>(word.substr(times + 1)));
  }
  return std::nullopt;
}

std::string literal_text(Type type, uint64_t bits) {
  if (type.is_bool()) return bits != 0 ? "true" : "false";
  if (!type.is_float()) return number_text(sign_extend(bits, type.bits));
  const double value = bits_to_float(bits, type.bits);
  if (std::isnan(value)) return "0x" + number_text(bits, 16);
  return type.bits == 64 ? number_text(value) : number_text(static_cast<float>(value));
}

uint64_t parse_literal(Type type, std::string_view word) {
  if (type.is_void()) throw Error(concat("'", word, "' needs a type"));
  if (type.is_bool()) {
    bool truth = false;
    field("", truth).set(word);
    return truth ? 1 : 0;
  }
  if (word.starts_with("0x")) return parse_number(word.substr(2), 16);
  if (type.is_float())
    return float_to_bits(type.bits == 64 ? parse_as<double>(word) : parse_as<float>(word),
                         type.bits);
  return word.starts_with('-') ? parse_as<int64_t>(word) : parse_number(word);
}

Type implied_type(const Value& user, bool is_true_or_false) {
  return is_true_or_false && !user.type.is_bool() ? boolean : user.type;
}

uint64_t parse_number(std::string_view word, int base) { return parse_as<uint64_t>(word, base); }

std::string quote(std::string_view bytes) {
  std::string text = "\"";
  for (const uint8_t byte : bytes) {
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\')
      text += static_cast<char>(byte);
    else
      text += concat("\\", byte < 16 ? "0" : "", number_text(byte, 16));
  }
  return text + '"';
}

std::string unquote(std::string_view token) {
  if (token.size() < 2 || !token.starts_with('"') || !token.ends_with('"'))
    throw Error(concat("'", token, "' is not a string in quotes"));
  std::string bytes;
  for (size_t at = 1; at + 1 < token.size(); ++at) {
    if (token[at] != '\\') {
      bytes += token[at];
    } else {
      bytes += static_cast<char>(parse_number(token.substr(at + 1, 2), 16));
      at += 2;
    }
  }
  return bytes;
}

bool is_word_character(char character) {
  return character > ' ' && character <= '~' &&
         std::string_view("(){}[]<>,:=\"/#@").find(character) == std::string_view::npos;
}

Fields fields_of(Attributes& attributes) {
  return {
      field("function", attributes.math, math_words),
      field("builtin", attributes.builtin),
      field("combine", attributes.combine,
            "exchange add mul and or xor smin smax umin umax fadd fmul fmin fmax"),
      field("scan", attributes.scan, "reduce inclusive exclusive"),
      field("size", attributes.size),
      field("element_size", attributes.element_size),
      field("bound", attributes.bound),
      field("cluster", attributes.cluster),
      field("align", attributes.align),
      field("object", attributes.object),
      field("variables", attributes.variables),
      field("skips_local", attributes.skips_local),
      field("skips_global", attributes.skips_global),
      field("awaits_copies", attributes.awaits_copies),
      field("nsw", attributes.no_signed_wrap),
      field("nuw", attributes.no_unsigned_wrap),
      field("volatile", attributes.is_volatile),
      field("invariant", attributes.invariant),
      field("group_uniform", attributes.group_uniform),
      field("read_only", attributes.read_only),
      field("relaxed", attributes.relaxed),
      field("source_signed", attributes.source_signed),
      field("result_signed", attributes.result_signed),
      field("saturate", attributes.saturate),
      field("rounding", attributes.rounding, "even zero up down"),
      field("order", attributes.order, "relaxed acquire release acquire_release sequential"),
      field("scope", attributes.scope, "work_item sub_group work_group device system"),
      field("space", attributes.space, space_words),
      field("image", attributes.image, image_words),
  };
}

Fields fields_of(SourceLine& line) {
  return {field("file", line.file), field("line", line.line), field("column", line.column)};
}

Fields fields_of(SourceVariable& variable) {
  return {field("name", variable.name), field("type", variable.type),
          field("argument", variable.argument), field("offset", variable.offset)};
}

Fields fields_of(FunctionFlags& flags) {
  return {field("linkage", flags.linkage, linkage_words), field("noinline", flags.no_inline),
          field("final", flags.is_final)};
}

Fields fields_of(Global& global) {
  return {field("space", global.space, space_words),
          field("linkage", global.linkage, linkage_words),
          field("size", global.size),
          field("align", global.align),
          field("offset", global.offset),
          field("initial", global.initial)};
}

Fields fields_of(abi::KernelInfo& kernel) {
  return {
      field("name", kernel.name),
      field("hidden_offset", kernel.hidden_offset),
      field("local_size", kernel.local_size),
      field("required_group_size", kernel.required_group_size),
      field("group_size_hint", kernel.group_size_hint),
      field("required_sub_group_size", kernel.required_sub_group_size),
      field("required_sub_group_count", kernel.required_sub_group_count),
      field("assumed_sub_group_size", kernel.assumed_sub_group_size),
      field("vector_type_hint", kernel.vector_type_hint),
      field("uses_printf", kernel.uses_printf),
      field("is_initializer", kernel.is_initializer),
  };
}

Fields fields_of(abi::KernelArg& arg) {
  return {
      field("name", arg.name),
      field("type", arg.type_name),
      field("kind", arg.kind, "value global constant local image sampler"),
      field("offset", arg.offset),
      field("size", arg.size),
      field("access", arg.access, "none read_only write_only read_write"),
      field("image", arg.image_kind, image_words),
      field("depth", arg.is_depth_image),
      field("const", arg.is_const),
      field("restrict", arg.is_restrict),
      field("volatile", arg.is_volatile),
      field("pipe", arg.is_pipe),
  };
}

uint32_t default_alignment(const Value& instruction) {
  switch (instruction.op) {
    case Op::Load:
    case Op::MaskedLoad:
    case Op::Gather: return instruction.type.element_size();
    case Op::Store:
    case Op::MaskedStore:
    case Op::Scatter:
      return instruction.operands().size() > 1 ? instruction.operand(1)->type.element_size() : 0;
    default: return 0;
  }
}

}  // namespace indium::nir::syntax
