#include "drivers/llvmpipe/thread.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>

#include "drivers/llvmpipe/machine.hpp"

namespace indium::llvmpipe {
namespace {

struct Stack {
  uintptr_t bottom = 0;
  size_t size = 0;
};

Stack find_own_stack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* bottom = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &bottom, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<uintptr_t>(bottom), size};
}

}  // namespace

bool start_thread(const char* name, std::function<void()> body) {
  try {
    return util::start_thread(name, worker_stack_size, [body = std::move(body)] {
      sched_setaffinity(0, sizeof(AffinityMask), machine().affinity.sets);
      body();
    });
  } catch (const std::bad_alloc&) {
    return false;
  }
}

uint64_t stack_room() {
  thread_local const Stack stack = find_own_stack();
  const uint64_t room = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - stack.bottom;
  return room < stack.size ? room : 0;
}

void sleep_while_equal(Futex& futex, uint32_t value) {
  while (futex.load(std::memory_order_acquire) == value)
    syscall(SYS_futex, &futex, FUTEX_WAIT_PRIVATE, value, nullptr, nullptr, 0);
}

void wake_sleepers(Futex& futex) {
  syscall(SYS_futex, &futex, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

#if defined(__x86_64__)

KernelFloatMode::KernelFloatMode(bool flush_denormals) : control_(__builtin_ia32_stmxcsr()) {
  constexpr uint32_t exception_flags = 0x003f;
  constexpr uint32_t nearest_without_traps = 0x1f80;
  constexpr uint32_t flush_inputs_and_results = 0x8040;
  const uint32_t wanted = nearest_without_traps | (flush_denormals ? flush_inputs_and_results : 0);
  // Writing the register stalls the pipeline, so it is done only when needed.
  if ((control_ & ~exception_flags) != wanted) __builtin_ia32_ldmxcsr(wanted);
}

KernelFloatMode::~KernelFloatMode() {
  if (__builtin_ia32_stmxcsr() != control_) __builtin_ia32_ldmxcsr(control_);
}

#else

KernelFloatMode::KernelFloatMode(bool flush_denormals) {
  constexpr uint64_t flush_to_zero = 1 << 24;
  const uint64_t wanted = flush_denormals ? flush_to_zero : 0;
  asm volatile("mrs %0, fpcr\n mrs %1, fpsr" : "=r"(control_), "=r"(status_));
  asm volatile("msr fpcr, %0" : : "r"(wanted));
}

KernelFloatMode::~KernelFloatMode() {
  asm volatile("msr fpcr, %0\n msr fpsr, %1" : : "r"(control_), "r"(status_));
}

#endif

}  // namespace indium::llvmpipe
