// The most that this machine can do on all its cores: multiply-adds, and reads from memory.
#include <sched.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

#include "bench/figure.hpp"

namespace indium::bench {
namespace {

constexpr double budget_seconds = 1;
constexpr int chains = 12;  // Hides the latency of two to four pipes, and fits in 16 registers.
constexpr int steps = 1 << 23;

// Keeps the compiler from knowing a value, or from dropping the work that made it.
template <typename T>
[[gnu::always_inline]] inline void hide(T& value) {
  asm volatile("" : "+m"(value));
}

// GCC drops the attribute from a plain alias when it deduces a type.
template <typename Scalar, int bytes>
struct Lanes {
  using Vector [[gnu::vector_size(bytes)]] = Scalar;
};

template <typename Scalar, int bytes>
[[gnu::always_inline]] inline void multiply_add() {
  using Vector = typename Lanes<Scalar, bytes>::Vector;
  Vector seeds[chains + 2] = {};
  hide(seeds);
  Vector sums[chains];
  const Vector factor = seeds[chains];
  const Vector term = seeds[chains + 1];
#pragma GCC unroll 16
  for (int chain = 0; chain < chains; ++chain) sums[chain] = seeds[chain];
  for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 16
    for (int chain = 0; chain < chains; ++chain) sums[chain] = sums[chain] * factor + term;
  }
#pragma GCC unroll 16
  for (int chain = 0; chain < chains; ++chain) seeds[chain] = sums[chain];
  hide(seeds);
}

// Reads `streams` parts of the memory side by side, since some prefetchers do better with several.
template <int bytes>
[[gnu::always_inline]] inline void read(const char* memory, size_t size, size_t streams) {
  using Vector = typename Lanes<uint64_t, bytes>::Vector;
  constexpr size_t block = 256;
  const size_t length = size / streams / block * block;
  Vector sum = {};
  for (size_t offset = 0; offset < length; offset += block) {
    for (size_t stream = 0; stream < streams; ++stream) {
      const auto* data = reinterpret_cast<const Vector*>(memory + stream * length + offset);
#pragma GCC unroll 16
      for (size_t index = 0; index < block / bytes; ++index) sum ^= data[index];
    }
  }
  Vector result = sum;
  hide(result);
}

struct Routines {
  int vector_bytes;
  void (*fp32)();
  void (*fp64)();
  void (*read)(const char* memory, size_t size, size_t streams);
};

// Each instruction set needs functions of its own, into which the loops above are inlined.
#define ROUTINES(bytes, attributes)                            \
  Routines {                                                   \
    bytes, []() attributes { multiply_add<float, bytes>(); },  \
        []() attributes { multiply_add<double, bytes>(); },    \
        [](const char* memory, size_t size, size_t streams)    \
            attributes { read<bytes>(memory, size, streams); } \
  }

Routines widest_routines() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f")) return ROUTINES(64, __attribute__((target("avx512f"))));
  if (__builtin_cpu_supports("fma")) return ROUTINES(32, __attribute__((target("fma"))));
  if (__builtin_cpu_supports("avx")) return ROUTINES(32, __attribute__((target("avx"))));
#endif
  return ROUTINES(16, );
}

std::vector<int> usable_cores() {
  cpu_set_t mask;
  sched_getaffinity(0, sizeof mask, &mask);
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core)
    if (CPU_ISSET(core, &mask)) cores.push_back(core);
  return cores;
}

// Calls action(index) on a thread pinned to each core.
template <typename Action>
void on_each(const std::vector<int>& cores, const Action& action) {
  std::vector<std::jthread> threads;
  for (size_t index = 0; index < cores.size(); ++index) {
    threads.emplace_back([&, index] {
      cpu_set_t mask;
      CPU_ZERO(&mask);
      CPU_SET(cores[index], &mask);
      sched_setaffinity(0, sizeof mask, &mask);
      action(index);
    });
  }
}

double gigaflops(const std::vector<int>& cores, void (*routine)(), int lanes) {
  const double seconds =
      best_seconds(budget_seconds, [&] { on_each(cores, [&](size_t) { routine(); }); });
  return 2e-9 * steps * chains * lanes * static_cast<double>(cores.size()) / seconds;
}

double gigabytes_per_second(const std::vector<int>& cores, const Routines& routines) {
  constexpr size_t huge_page = 2 << 20;
  const size_t share = std::max<size_t>(512 / cores.size(), 32) * huge_page;
  const size_t size = share * cores.size();
  char* memory = static_cast<char*>(std::aligned_alloc(huge_page, size));
  if (memory == nullptr) return 0;
  madvise(memory, size, MADV_HUGEPAGE);
  on_each(cores, [&](size_t index) { std::memset(memory + index * share, 1, share); });

  double seconds = 1e30;
  for (const size_t streams : {1, 2, 4, 8}) {
    const auto read_share = [&](size_t index) {
      routines.read(memory + index * share, share, streams);
    };
    seconds =
        std::min(seconds, best_seconds(budget_seconds / 4, [&] { on_each(cores, read_share); }));
  }
  std::free(memory);
  return 1e-9 * static_cast<double>(size) / seconds;
}

}  // namespace
}  // namespace indium::bench

int main() {
  using namespace indium::bench;
  const std::vector<int> cores = usable_cores();
  const Routines routines = widest_routines();
  print_figure("cores", static_cast<double>(cores.size()), "");
  print_figure("vector width", routines.vector_bytes * 8, "bits");
  print_figure("fp32 FMA", gigaflops(cores, routines.fp32, routines.vector_bytes / 4), "GFLOPS");
  print_figure("fp64 FMA", gigaflops(cores, routines.fp64, routines.vector_bytes / 8), "GFLOPS");
  print_figure("memory read", gigabytes_per_second(cores, routines), "GB/s");
}
