// Tells the user of the faults that checks find.
#pragma once

#include <string>

#include "nir-lite/abi/checks.hpp"

namespace indium::check {

struct Fault {
  std::string title;     // "in kernel k: a write out of bounds"
  std::string identity;  // With the title, it tells this fault from others.
  std::string details;   // Whole lines, about its first occurrence.
  uint64_t count = 1;
};

// Prints a fault that the process has not had before. Those that recur get their totals at exit.
void report(const Fault& fault);

// For a check that could not be made, which must not pass for a clean run.
void report_failure(std::string_view reason);

// "1 byte", "2 bytes".
std::string counted(uint64_t count, std::string_view noun);

template <typename T>
const T& table_entry(const abi::Site& any, uint32_t offset) {
  return *reinterpret_cast<const T*>(reinterpret_cast<const char*>(&any) - any.offset + offset);
}

std::string table_string(const abi::Site& any, uint32_t offset);

// "FILE:LINE:COLUMN: EVENT", the source line, and the calls that led there.
std::string describe_site(const abi::Site& site, std::string_view event);

}  // namespace indium::check
