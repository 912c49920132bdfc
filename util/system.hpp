// Settings that come from the environment and from the kernel's small text files.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace indium::util {

// Decimal digits and nothing else.
std::optional<uint64_t> parse_count(std::string_view text);

// Empty when the variable is unset.
std::string_view setting(const char* variable);

// Empty when the variable is unset or holds no count.
std::optional<uint64_t> count_setting(const char* variable);

// The same for a count of bytes, or of K, M or G of them.
std::optional<uint64_t> size_setting(const char* variable);

// The start of a file under /proc or /sys, without its last newline. Empty when unreadable.
std::string read_system_file(const std::string& path);

}  // namespace indium::util
