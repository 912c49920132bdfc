// How a test makes the `discrete` driver fail: by a fill with one of these patterns.
#pragma once

#include <cstdint>

namespace indium::test {

constexpr uint32_t refused_pattern = 0xbad0'0001;  // Submitting throws.
constexpr uint32_t fatal_pattern = 0xbad0'0002;    // The batch ends with the device lost.
constexpr char fault_reason[] = "the test asked for a fault";

}  // namespace indium::test
