#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace indium::util {

// Joins strings and integers. Unlike a stream, it ignores the host's locale.
template <typename... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  [[maybe_unused]] auto append = [&text]<typename Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>)
      text += std::to_string(part);
    else
      text += part;
  };
  (append(parts), ...);
  return text;
}

// The non-empty pieces between separators.
inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const size_t end = text.find(separator);
    if (end != 0) pieces.push_back(text.substr(0, end));
    text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  }
  return pieces;
}

// With a space for each control character, so that a user's text cannot steer a terminal.
inline std::string printable(std::string_view text) {
  std::string result(text);
  for (char& letter : result)
    if (static_cast<unsigned char>(letter) < ' ' || letter == '\x7f') letter = ' ';
  return result;
}

}  // namespace indium::util
