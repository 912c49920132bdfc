#include "frontend/core/fork.hpp"

#include <pthread.h>

#include <new>

#include "frontend/core/error.hpp"

namespace indium::core {

void ForkWatch::start_counting() {
  pthread_atfork(nullptr, nullptr, [] {
    ++forks_;
    new (&recovering_) std::mutex;
  });
}

void Mutex::lock() {
  require(!is_lost(), CL_OUT_OF_RESOURCES, "the process forked while the object was in use");
  mutex_.lock();
}

bool Mutex::is_lost() {
  watch_.check([&] { is_lost_ = !std::unique_lock(mutex_, std::try_to_lock); });
  return is_lost_;
}

}  // namespace indium::core
