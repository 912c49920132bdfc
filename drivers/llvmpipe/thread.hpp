// Threads, waiting and time, straight from the operating system.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "drivers/llvmpipe/machine.hpp"
#include "util/thread.hpp"

namespace indium::llvmpipe {

constexpr uint64_t worker_stack_size = 16 << 20;

using util::now_ns;

// Starts a detached thread that takes none of the host's signals and may run on any of the
// process's cores, even if the caller is pinned to one. False when the system refuses.
bool start_thread(const char* name, std::function<void()> body);

// Gives this thread the cores that the process has now.
void follow_process_affinity();
// From now on, only those of them that are among these, which must outlive the thread.
void keep_to_node(const AffinityMask& cpus);

// Bytes left on this thread's stack; 0 on a stack that is not the thread's own.
uint64_t stack_room();

// Unlike a condition variable, a futex keeps no state that a fork could leave inconsistent.
using Futex = std::atomic<uint32_t>;
void sleep_while_equal(Futex& futex, uint32_t value);
void wake_sleepers(Futex& futex);

// One step of a spinning wait.
inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  asm volatile("isb");
#endif
}

}  // namespace indium::llvmpipe
