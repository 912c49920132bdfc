// The checks that the user asks for with INDIUM_CHECK.
#pragma once

#include <string_view>

#include "nir-lite/abi/checks.hpp"

namespace indium::util {

constexpr std::string_view check_names =
    "bounds, races, barriers, uninitialized, arithmetic, api and all";

// A sum of abi::Check, or 0 if there is no check of this name.
uint32_t check_named(std::string_view name);

// All that are on in this process.
uint32_t checks();

// The file that INDIUM_CHECK_LOG names gets one of these, each time that it is so.
enum class CheckOutcome : char { Ran = 'r', Found = 'f' };
void log_check(CheckOutcome outcome);

}  // namespace indium::util
