// Threads that are no trouble to the host process, and the clock that they share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace indium::util {

uint64_t now_ns();

// Starts a detached thread that takes none of the host's signals. False when the system refuses.
bool start_thread(const char* name, size_t stack_size, std::function<void()> body);

}  // namespace indium::util
