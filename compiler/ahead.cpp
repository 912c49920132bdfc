#include "compiler/ahead.hpp"

#include <pthread.h>

#include <deque>
#include <mutex>
#include <new>

#include "compiler/cache.hpp"
#include "compiler/pool.hpp"
#include "util/thread.hpp"

namespace indium::compiler {
namespace {

constexpr size_t thread_stack_size = 1 << 20;

class Backlog {
 public:
  // Never destroyed, since its threads may outlive main().
  static Backlog& instance() {
    static Backlog* const backlog = [] {
      auto* created = new Backlog;
      pthread_atfork(nullptr, nullptr, [] { new (&instance()) Backlog; });
      return created;
    }();
    return *backlog;
  }

  void add(std::weak_ptr<const pipe::Program> program, KernelRequest request) {
    const std::lock_guard lock(mutex_);
    if (threads_ < spare_compilers() &&
        util::start_thread("indium-compile", thread_stack_size, [this] { work(); }))
      ++threads_;
    if (threads_ != 0) orders_.push_back({std::move(program), std::move(request)});
  }

 private:
  struct Order {
    std::weak_ptr<const pipe::Program> program;
    KernelRequest request;
  };

  void work() {
    std::unique_lock lock(mutex_);
    while (!orders_.empty()) {
      const Order order = std::move(orders_.front());
      orders_.pop_front();
      lock.unlock();
      try {
        if (const auto program = order.program.lock()) compile_kernel(*program, order.request);
      } catch (const std::exception&) {
        // Whoever needs the kernel will try again, and report the failure.
      }
      lock.lock();
    }
    --threads_;
  }

  std::mutex mutex_;
  std::deque<Order> orders_;
  int threads_ = 0;
};

}  // namespace

void compile_ahead(std::weak_ptr<const pipe::Program> program, KernelRequest request) {
  if (spare_compilers() != 0 && DiskCache::from_environment().enabled())
    Backlog::instance().add(std::move(program), std::move(request));
}

}  // namespace indium::compiler
