#pragma once

#include <cfenv>

namespace indium::util {

// Rounds to nearest, keeps subnormals and never traps, whatever the application has chosen. Then it
// gives this thread its own mode and exception flags back. Too slow for a launch.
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

}  // namespace indium::util
