// Builds a kernel as an application does, for the entries that this leaves in the cache.
#include "tests/support/opencl.hpp"

int main() {  // NOLINT(bugprone-exception-escape)
  using namespace indium::test;
  const Program program(R"(
    #warning for the log
    #if __has_include("absent.h")
    #endif
    global int total = 3;
    global int* global pointer = &total;
    kernel void k(global int* p, local float* scratch) { printf("%d", *pointer += *p); })",
                        "-cl-std=CL3.0");
  program.kernel("k");
}
