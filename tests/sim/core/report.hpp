// How a simulator says that something is wrong, and what it is asked to show.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "util/text.hpp"

namespace indium::sim {

// A mistake of the simulated driver. Throw it from an ioctl or a job, and the core reports it.
struct Error {
  std::string message;
};

// An answer that the real kernel gives too: the ioctl fails with this errno.
struct Refusal {
  int code;
  std::string reason;
};

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  throw Error{util::concat(parts...)};
}

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(int code, const Parts&... parts) {
  throw Refusal{code, util::concat(parts...)};
}

std::string hex(uint64_t value);

// The value of INDIUM_SIM_<name>, or "".
std::string setting(std::string_view name);
uint64_t numeric_setting(std::string_view name, uint64_t otherwise);

// Whether INDIUM_SIM_TRACE lists the topic.
bool is_traced(std::string_view topic);
void trace(const std::string& line);

// Prints the error, leaves it for scripts/sim and ends the process. It returns only with
// INDIUM_SIM_ON_ERROR=reset.
void report(const Error& error);

}  // namespace indium::sim
