#include "util/thread.hpp"

#include <pthread.h>

#include <cfenv>
#include <ctime>
#include <memory>

namespace indium::util {
namespace {

struct ThreadStart {
  const char* name;
  std::function<void()> body;
};

void* thread_main(void* argument) {
  const std::unique_ptr<ThreadStart> start(static_cast<ThreadStart*>(argument));
  pthread_setname_np(pthread_self(), start->name);
  // The creator may have asked for traps, or for another rounding.
  std::fesetenv(FE_DFL_ENV);
  start->body();
  return nullptr;
}

}  // namespace

uint64_t now_ns() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * uint64_t{1'000'000'000} + time.tv_nsec;
}

SignalsBlocked::SignalsBlocked() {
  sigset_t all;
  sigfillset(&all);
  // Blocked, one of these would end the process without a word from its crash handler.
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS}) sigdelset(&all, fault);
  pthread_sigmask(SIG_SETMASK, &all, &own_);
}

SignalsBlocked::~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &own_, nullptr); }

bool start_thread(const char* name, size_t stack_size, std::function<void()> body) {
  auto* start = new (std::nothrow) ThreadStart{name, std::move(body)};
  if (start == nullptr) return false;

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, stack_size);
  const SignalsBlocked blocked;
  pthread_t thread{};
  const bool started = pthread_create(&thread, &attributes, thread_main, start) == 0;
  pthread_attr_destroy(&attributes);

  if (!started) delete start;
  return started;
}

}  // namespace indium::util
