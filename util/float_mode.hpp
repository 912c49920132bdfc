#pragma once

#include <cfenv>
#include <cstdint>

namespace indium::util {

// Rounds to nearest, keeps subnormals and never traps, whatever the application has chosen. Then it
// gives this thread its own mode and exception flags back.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    std::fegetenv(&own_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatMode() { std::fesetenv(&own_); }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
  std::fenv_t own_{};
};

// The same, but quick enough for a launch, since it leaves out x87's long double.
class QuickFloatMode {
 public:
  explicit QuickFloatMode(bool flush_denormals = false);
  ~QuickFloatMode();
  QuickFloatMode(const QuickFloatMode&) = delete;
  QuickFloatMode& operator=(const QuickFloatMode&) = delete;

 private:
  uint64_t control_ = 0;
#if defined(__aarch64__)
  uint64_t status_ = 0;
#endif
};

}  // namespace indium::util
