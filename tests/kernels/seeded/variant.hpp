// One source can become several kinds of machine code. Each seed tries one way to get there.
#pragma once

#include <cstdint>
#include <string>

#include "tests/support/opencl.hpp"

namespace indium::test {

class Variant {
 public:
  // Changes nothing, and launches once.
  Variant() = default;
  // Sets those of llvmpipe's environment variables that the user has not, so it must come before
  // the process's first OpenCL call.
  static Variant choose(uint64_t seed);

  std::string build_options() const { return optimises_ ? "" : " -cl-opt-disable"; }
  void prepare(const Kernel& kernel) const;
  // Each must give the right result.
  unsigned launches() const { return launches_; }
  std::string description() const { return description_; }

 private:
  bool optimises_ = true;
  bool reaches_host_memory_ = false;
  unsigned launches_ = 1;
  std::string description_;
};

}  // namespace indium::test
