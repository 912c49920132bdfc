#pragma once

#include "nir-lite/spirv/output.hpp"

namespace indium::nir::spirv {

// Writes one lane of a Lanewise instruction, given that lane of each operand, for OpenCL.
Id write_lane(Output& out, const Value& instruction, Words operands);
// The same for any dialect, if the instruction needs no library and is not on pointers. A divisor
// is used as it is.
Id write_core_lane(Output& out, const Value& instruction, Words operands);

[[noreturn]] inline void cannot_write(const Value& value) {
  throw Error(util::concat("cannot write ", name_of(value.op), " as SPIR-V"));
}

template <typename Key, typename T, size_t Size>
std::optional<T> look_up(const std::pair<Key, T> (&table)[Size], Key key) {
  for (const auto& [candidate, found] : table)
    if (candidate == key) return found;
  return std::nullopt;
}

}  // namespace indium::nir::spirv
