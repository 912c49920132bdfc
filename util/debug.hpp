// Diagnostics that the user asks for with INDIUM_DEBUG.
#pragma once

#include <string_view>

#include "util/text.hpp"

namespace indium::util {

enum class Debug { Errors, Drivers, Cache, Time, Spirv, Nir, Passes, Llvm, Asm, Validate, Perf };

bool debugging(Debug topic);

// Writes "indium: TEXT" and a newline to standard error.
void print_line(std::string_view text);

// The same, unless it has been given this text before.
void print_line_once(std::string_view text);

// Programs poll with calls that fail, so an error is told only the first time.
template <typename... Parts>
void debug(Debug topic, const Parts&... parts) {
  if (debugging(topic)) (topic == Debug::Errors ? print_line_once : print_line)(concat(parts...));
}

}  // namespace indium::util
