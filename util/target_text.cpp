#include "util/target_text.hpp"

#include <algorithm>
#include <stdexcept>

#include "util/system.hpp"
#include "util/text.hpp"

namespace indium::util {
namespace {

using Triple = std::array<uint64_t, 3>;
using Names = std::vector<std::string>;

std::string joined(const auto& items, std::string_view separator) {
  std::string text;
  for (const auto& item : items) text += concat(text.empty() ? "" : separator, item);
  return text;
}

std::string print_value(const TargetSetting& setting) {
  const auto print = []<typename Value>(const Value* value) {
    if constexpr (std::is_same_v<Value, Triple> || std::is_same_v<Value, Names>)
      return joined(*value, ",");
    else
      return concat(*value);
  };
  return std::visit(print, setting.value);
}

// Each of these returns what it expected instead of `text`, or nothing if it has set `value`.
std::string_view parse_value(std::string_view text, bool& value) {
  if (text != "0" && text != "1") return "0 or 1";
  value = text == "1";
  return {};
}

std::string_view parse_value(std::string_view text, uint32_t& value) {
  const std::optional<uint64_t> number = parse_count(text);
  if (!number || *number > UINT32_MAX) return "a 32-bit number";
  value = static_cast<uint32_t>(*number);
  return {};
}

std::string_view parse_value(std::string_view text, Triple& value) {
  constexpr std::string_view expected = "three 32-bit numbers";
  const std::vector<std::string_view> items = split(text, ',');
  if (items.size() != value.size()) return expected;
  for (size_t index = 0; index < value.size(); ++index) {
    uint32_t number = 0;
    if (!parse_value(items[index], number).empty()) return expected;
    value[index] = number;
  }
  return {};
}

std::string_view parse_value(std::string_view text, std::string& value) {
  value = text;
  return {};
}

std::string_view parse_value(std::string_view text, Names& value) {
  const std::vector<std::string_view> items = split(text, ',');
  value.assign(items.begin(), items.end());
  return {};
}

std::string list_keys(const TargetFields& fields) {
  if (fields.settings.empty()) return "there are none";
  std::string text = "there are:";
  for (const TargetSetting& setting : fields.settings) text += concat(' ', setting.key, '=');
  return text;
}

}  // namespace

std::string print_fields(const TargetFields& fields, const TargetFields& defaults) {
  Names words;
  if (fields.chip != nullptr) words.push_back(*fields.chip);
  for (size_t index = 0; index < fields.settings.size(); ++index) {
    const std::string value = print_value(fields.settings[index]);
    if (value != print_value(defaults.settings[index]))
      words.push_back(concat(fields.settings[index].key, '=', value));
  }
  return joined(words, " ");
}

void parse_fields(std::string_view text, const TargetFields& fields) {
  std::vector<std::string_view> words = split(text, ' ');
  if (fields.chip != nullptr && !words.empty() && words[0].find('=') == std::string_view::npos) {
    *fields.chip = words[0];
    words.erase(words.begin());
  }
  for (const std::string_view word : words) {
    const std::string_view key = word.substr(0, word.find('='));
    const auto setting = std::ranges::find(fields.settings, key, &TargetSetting::key);
    if (setting == fields.settings.end() || key == word)
      refuse_target(fields.driver, text,
                    concat("'", word, "' is not a setting; ", list_keys(fields)));
    const std::string_view expected =
        std::visit([&](auto* value) { return parse_value(word.substr(key.size() + 1), *value); },
                   setting->value);
    if (!expected.empty()) refuse_target(fields.driver, text, concat(key, " takes ", expected));
  }
}

void refuse_target(std::string_view driver, std::string_view text, std::string_view reason) {
  throw std::invalid_argument(concat("invalid ", driver, " target '", text, "': ", reason));
}

}  // namespace indium::util
