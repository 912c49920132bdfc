#pragma once

#include <functional>
#include <string_view>

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// Runs passes, and prints, checks and times them as INDIUM_DEBUG asks.
class PassRunner {
 public:
  PassRunner();
  PassRunner(const PassRunner&) = delete;
  PassRunner& operator=(const PassRunner&) = delete;
  ~PassRunner();

  bool validating = false;
  // Called after every pass.
  std::function<void(std::string_view pass, const Function&)> observer;

  // A pass is a function that takes the Function first and returns whether it changed it.
  template <typename Pass, typename... Arguments>
  bool run(std::string_view name, Pass pass, Function& function, const Arguments&... arguments) {
    return run_erased(name, function, [&] { return pass(function, arguments...); });
  }

 private:
  bool run_erased(std::string_view name, Function& function, const std::function<bool()>& pass);

  std::map<std::string, uint64_t> microseconds_;  // By pass.
};

}  // namespace indium::nir

// Runs a pass under its own name.
#define NIR_PASS(runner, pass, ...) (runner).run(#pass, pass, __VA_ARGS__)
