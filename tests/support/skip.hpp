// Catch2 2 cannot skip a test case, so the tests' main function keeps the account for both
// versions.
#pragma once

// Ends the test case, and reports it as skipped, if the device or the machine lacks something. Use
// it in the case's own body: it returns.
#define SKIP_UNLESS(...)                       \
  do {                                         \
    if (__VA_ARGS__) break;                    \
    ::indium::test::record_skip(#__VA_ARGS__); \
    return;                                    \
  } while (false)

namespace indium::test {

// For a case that leaves out one of its parts and goes on.
void record_skip(const char* need);

}  // namespace indium::test
