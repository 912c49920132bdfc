#include "util/system.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "util/debug.hpp"
#include "util/file.hpp"

namespace indium::util {

std::optional<uint64_t> parse_count(std::string_view text) {
  uint64_t count = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, count);
  if (error != std::errc() || stop != end) return std::nullopt;
  return count;
}

std::string_view setting(const char* variable) {
  // Settings name programs to start and code to load, which a set-user-ID host must not obey.
  const char* value = secure_getenv(variable);
  return value != nullptr ? value : "";
}

std::optional<uint64_t> count_setting(const char* variable) {
  const std::string_view text = setting(variable);
  const std::optional<uint64_t> count = parse_count(text);
  if (!count && !text.empty())
    debug(Debug::Drivers, "ignoring ", variable, "=", text, ", which is not a number");
  return count;
}

std::optional<uint64_t> size_setting(const char* variable) {
  const std::string_view text = setting(variable);
  if (text.empty()) return std::nullopt;
  const size_t unit = std::string_view("KkMmGg").find(text.back());
  const unsigned shift = unit == std::string_view::npos ? 0 : 10 * (unit / 2 + 1);
  if (const auto count = parse_count(text.substr(0, text.size() - (shift != 0 ? 1 : 0))))
    return std::min(*count, UINT64_MAX >> shift) << shift;
  if (debugging(Debug::Cache) || debugging(Debug::Drivers))
    print_line(concat("ignoring ", variable, "=", text, ": not a size like 100M"));
  return std::nullopt;
}

std::string read_system_file(const std::string& path) {
  std::string text(4096, '\0');
  const File file = File::open(path, O_RDONLY);
  if (!file) return {};
  const ssize_t size = read(file.descriptor(), text.data(), text.size());
  text.resize(size > 0 ? size : 0);
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

}  // namespace indium::util
