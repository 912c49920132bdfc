// What the benchmark programs share: a clock, and the lines that run.py reads.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace indium::bench {

inline double now_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// The shortest of at least three runs that together fill `budget` seconds. Other activity on the
// machine can only lengthen a run.
template <typename Action>
double best_seconds(double budget, const Action& action) {
  const double deadline = now_seconds() + budget;
  double best = 1e30;
  for (int run = 0; run < 3 || now_seconds() < deadline; ++run) {
    const double start = now_seconds();
    action();
    best = std::min(best, now_seconds() - start);
  }
  return best;
}

inline void print_figure(const char* name, double value, const char* unit) {
  std::printf("%s\t%.6g\t%s\n", name, value, unit);
  std::fflush(stdout);
}

}  // namespace indium::bench
