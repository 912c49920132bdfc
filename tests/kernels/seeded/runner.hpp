// Tries each seed in a process of its own, so that a crash or a hang costs one program and not the
// run. The calling process must make no OpenCL call.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "tests/kernels/seeded/variant.hpp"

namespace indium::test {

struct Attempt {
  uint64_t seed;
  Variant variant;
  std::filesystem::path folder;  // For any files. It is empty at first, and is removed afterwards.

  // Call it before anything that may fail. The last source is kept if the attempt does fail.
  void record_source(const std::string& source, const std::string& options) const;
};

struct Verdict {
  enum Kind : char { Agrees, Fails, PassedOver };
  Kind kind = Agrees;
  std::string reason;
};

// Fails the current test case for each seed that fails or throws, and skips it if none was
// compared. Prints a closing count.
void try_seeds(const std::string& name, const std::function<Verdict(const Attempt&)>& compare);

}  // namespace indium::test
