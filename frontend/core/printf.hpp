// The host's half of printf.
#pragma once

#include <string>
#include <vector>

#include "util/bytes.hpp"

namespace indium::core {

// The text of a printf buffer. `records` is what follows its abi::PrintfHeader, up to the smaller
// of `used` and `capacity`; `strings` is ProgramInfo::printf_strings. A conversion that is
// malformed or has no fitting argument is printed as written, and a damaged record ends the text.
std::string format_printf(util::ByteView records, const std::vector<std::string>& strings);

}  // namespace indium::core
