#pragma once

#include <cstdio>

// check_clients.py judges these lines, and wants a launch before each.
inline void report_case(const char* name, double error, double tolerance) {
  std::fprintf(stderr, "case: %s: off by %g of %g\n", name, error, tolerance);
}
