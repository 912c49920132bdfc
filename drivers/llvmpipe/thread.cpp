#include "drivers/llvmpipe/thread.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <utility>

#include "drivers/llvmpipe/machine.hpp"

namespace indium::llvmpipe {
namespace {

struct Stack {
  uintptr_t bottom = 0;
  size_t size = 0;
};

thread_local const AffinityMask* node_cpus = nullptr;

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

void follow_process_affinity() {
  // Until the process's mask changes, a thread keeps any that was set for it alone.
  thread_local AffinityMask followed{};
  AffinityMask mask = process_affinity();
  AffinityMask on_node{};
  if (node_cpus != nullptr) CPU_AND_S(sizeof mask, on_node.sets, mask.sets, node_cpus->sets);
  if (on_node.count() != 0) mask = on_node;
  if (CPU_EQUAL_S(sizeof mask, mask.sets, followed.sets)) return;
  followed = mask;
  sched_setaffinity(0, sizeof mask, mask.sets);
}

void keep_to_node(const AffinityMask& cpus) {
  if (std::exchange(node_cpus, &cpus) != &cpus) follow_process_affinity();
}

bool start_thread(const char* name, std::function<void()> body) {
  try {
    return util::start_thread(name, worker_stack_size, [body = std::move(body)] {
      follow_process_affinity();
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

}  // namespace indium::llvmpipe
