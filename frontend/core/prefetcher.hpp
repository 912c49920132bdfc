#pragma once

#include <atomic>
#include <functional>
#include <vector>

namespace indium::core {

// Guesses which of a program's kernels will be launched next, so that they can be compiled ahead.
// Some applications create hundreds of kernels and use a few, so wrong guesses are rationed.
// Thread-safe, with no lock that a fork could leave held.
class Prefetcher {
 public:
  Prefetcher(size_t kernels, std::function<void(size_t kernel)> expect)
      : states_(kernels), expect_(std::move(expect)) {}
  ~Prefetcher();
  Prefetcher(const Prefetcher&) = delete;
  Prefetcher& operator=(const Prefetcher&) = delete;

  // The application has asked for the kernel by name.
  void created(size_t kernel);
  // Its machine code is needed now, for the first time.
  void needed(size_t kernel);

 private:
  enum class State : uint8_t { Unknown, Created, OnCredit, Done };

  bool advance(size_t kernel, State from, State to) {
    return states_[kernel].compare_exchange_strong(from, to);
  }

  std::vector<std::atomic<State>> states_;
  std::function<void(size_t)> expect_;
};

}  // namespace indium::core
