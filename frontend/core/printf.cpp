#include "frontend/core/printf.hpp"

#include <algorithm>
#include <bit>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <optional>
#include <string_view>

#include "nir-lite/abi/printf_record.hpp"
#include "util/text.hpp"

namespace indium::core {
namespace {

using abi::PrintfKind;

// Bounds the text that a field width or a precision can ask for.
constexpr unsigned max_field = 65535;

// Gives this thread the C locale for a while.
class PlainLocale {
 public:
  PlainLocale() : plain_(newlocale(LC_ALL_MASK, "C", nullptr)), previous_(uselocale(plain_)) {}
  PlainLocale(const PlainLocale&) = delete;
  PlainLocale& operator=(const PlainLocale&) = delete;
  ~PlainLocale() {
    uselocale(previous_);
    if (plain_ != nullptr) freelocale(plain_);
  }

 private:
  locale_t plain_;
  locale_t previous_;
};

struct Argument {
  abi::PrintfItem item;
  util::ByteView data;

  uint64_t element(unsigned index) const {
    uint64_t bits = 0;
    std::memcpy(&bits, data.data() + size_t{index} * item.element_size, item.element_size);
    return bits;
  }

  std::optional<std::string> text(const std::vector<std::string>& strings) const {
    if (item.kind == PrintfKind::String)
      return std::string(reinterpret_cast<const char*>(data.data()), data.size());
    if (item.kind == PrintfKind::KnownString && item.count == 1 && element(0) < strings.size())
      return strings[element(0)];
    return std::nullopt;
  }
};

std::optional<Argument> take_argument(util::ByteView& record) {
  abi::PrintfItem item;
  if (record.size() < sizeof item) return std::nullopt;
  std::memcpy(&item, record.data(), sizeof item);
  const size_t size = size_t{item.element_size} * item.count;
  const size_t end = sizeof item + util::align_up(size, abi::printf_alignment);
  if (!std::has_single_bit(item.element_size) || item.element_size > 8 || end > record.size())
    return std::nullopt;
  const Argument argument{item, record.subspan(sizeof item, size)};
  record = record.subspan(end);
  return argument;
}

// %[flags][width][.precision][vN][length]letter
struct Conversion {
  std::string prefix;     // Up to the precision, in the C library's syntax.
  unsigned int_bits = 0;  // As the length modifier says.
  char letter = 0;
};

bool take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

unsigned take_number(std::string_view& text) {
  unsigned number = 0;
  for (; !text.empty() && text[0] >= '0' && text[0] <= '9'; text.remove_prefix(1))
    number = std::min(number * 10 + (text[0] - '0'), max_field);
  return number;
}

unsigned take_length(std::string_view& text) {
  if (take(text, "hh")) return 8;
  if (take(text, "hl")) return 32;
  if (take(text, "h")) return 16;
  for (const char* modifier : {"ll", "l", "z", "t", "j"})
    if (take(text, modifier)) return 64;
  return 32;
}

// `text` runs from the percent sign to the letter.
std::optional<Conversion> parse_conversion(std::string_view text) {
  Conversion conversion{.prefix = std::string(text.substr(0, text.find_first_not_of("-+ #0", 1)))};
  text.remove_prefix(conversion.prefix.size());
  if (const unsigned width = take_number(text); width != 0)
    conversion.prefix += std::to_string(width);
  if (take(text, ".")) conversion.prefix += util::concat('.', take_number(text));
  // The argument knows its own lanes.
  if (take(text, "v")) take_number(text);
  conversion.int_bits = take_length(text);
  if (text.size() != 1) return std::nullopt;
  conversion.letter = text[0];
  return conversion;
}

template <typename T>
std::string print(const std::string& format, T value) {
  std::string text(std::max(std::snprintf(nullptr, 0, format.c_str(), value), 0), '\0');
  std::snprintf(text.data(), text.size() + 1, format.c_str(), value);
  return text;
}

double float_value(uint64_t bits, unsigned size) {
  if (size == 8) return std::bit_cast<double>(bits);
  if (size == 4) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  const int exponent = static_cast<int>((bits >> 10) & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  double magnitude = std::ldexp(fraction + (exponent != 0 ? 1024 : 0), std::max(exponent, 1) - 25);
  if (exponent == 31) magnitude = fraction == 0 ? HUGE_VAL : std::nan("");
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

std::string print_integer(const Conversion& conversion, uint64_t bits, unsigned width) {
  if (conversion.letter == 'c') return print(conversion.prefix + 'c', static_cast<int>(bits & 255));
  if (conversion.letter == 'p')
    return print(conversion.prefix + 's', print("0x%llx", bits + 0ULL).c_str());
  const std::string format = util::concat(conversion.prefix, "ll", conversion.letter);
  const unsigned long long at_top = bits << (64 - width);
  if (conversion.letter == 'd' || conversion.letter == 'i')
    return print(format, static_cast<long long>(at_top) >> (64 - width));
  return print(format, at_top >> (64 - width));
}

std::optional<std::string> print_argument(const Conversion& conversion, const Argument& argument,
                                          const std::vector<std::string>& strings) {
  if (conversion.letter == 's') {
    const std::optional<std::string> text = argument.text(strings);
    return text ? std::optional(print(conversion.prefix + 's', text->c_str())) : std::nullopt;
  }
  const bool is_float = std::strchr("fFeEgGaA", conversion.letter) != nullptr;
  if (argument.item.kind != (is_float ? PrintfKind::Float : PrintfKind::Integer))
    return std::nullopt;
  const unsigned size = argument.item.element_size;
  const unsigned width =
      argument.item.count > 1 ? size * 8 : std::min(size * 8, conversion.int_bits);
  std::string text;
  for (unsigned lane = 0; lane < argument.item.count; ++lane) {
    const uint64_t bits = argument.element(lane);
    if (lane != 0) text += ',';
    text += is_float ? print(conversion.prefix + conversion.letter, float_value(bits, size))
                     : print_integer(conversion, bits, width);
  }
  return text;
}

std::string print_record(std::string_view format, util::ByteView arguments,
                         const std::vector<std::string>& strings) {
  std::string text;
  while (true) {
    const size_t start = format.find('%');
    const size_t end = format.find_first_of(abi::printf_conversions, start + 1);
    if (start == std::string_view::npos || end == std::string_view::npos) break;
    const std::string_view written = format.substr(start, end + 1 - start);
    text += format.substr(0, start);
    // A second percent sign that does not follow the first at once starts a conversion anew.
    format.remove_prefix(written.back() == '%' && written.size() > 2 ? end : end + 1);
    if (written.back() == '%') {
      text += written.substr(0, written.size() - 1);
      continue;
    }
    const std::optional<Conversion> conversion = parse_conversion(written);
    const std::optional<Argument> argument = take_argument(arguments);
    std::optional<std::string> printed;
    if (conversion && argument) printed = print_argument(*conversion, *argument, strings);
    text += printed ? *printed : written;
  }
  return text += format;
}

}  // namespace

std::string format_printf(util::ByteView records, const std::vector<std::string>& strings) {
  const PlainLocale locale;
  std::string text;
  for (uint32_t size = 0; records.size() >= sizeof size; records = records.subspan(size)) {
    std::memcpy(&size, records.data(), sizeof size);
    if (size < sizeof size || size > records.size()) break;
    util::ByteView items = records.subspan(sizeof size, size - sizeof size);
    const std::optional<Argument> first = take_argument(items);
    const std::optional<std::string> format = first ? first->text(strings) : std::nullopt;
    if (!format) break;
    text += print_record(*format, items, strings);
  }
  return text;
}

}  // namespace indium::core
