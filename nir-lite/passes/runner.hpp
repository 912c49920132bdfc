#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "nir-lite/ir/remarks.hpp"
#include "nir-lite/passes/contract.hpp"

namespace indium::nir {

// Runs passes. It always checks what a pass needs. It prints and times them, and checks what they
// leave behind, as INDIUM_DEBUG asks.
class PassRunner {
 public:
  PassRunner();
  PassRunner(const PassRunner&) = delete;
  PassRunner& operator=(const PassRunner&) = delete;
  ~PassRunner();

  bool validating = false;
  bool optimizing = true;  // Otherwise optional passes are left out.
  Remarks remarks;
  // Called after every pass.
  std::function<void(std::string_view pass, const Function&)> observer;

  // A pass is a function that takes the Function first and returns whether it changed it.
  template <typename Pass, typename... Arguments>
  bool run(std::string_view name, const Contract& contract, Pass pass, Function& function,
           const Arguments&... arguments) {
    return run_erased(name, contract, function, [&] { return pass(function, arguments...); });
  }

  template <typename Pass, typename... Arguments>
  bool run(std::string_view name, const Contract& contract, Pass pass,
           std::span<Function* const> functions, const Arguments&... arguments) {
    bool changed = false;
    for (Function* function : functions)
      changed |= run(name, contract, pass, *function, arguments...);
    return changed;
  }

  // For a pass that leaves its function as it is, and returns a new one.
  void derive(std::string_view name, const Contract& contract, const Function& source,
              const std::function<Function&()>& pass);

  // For a step that is no pass, such as an analysis. Throws InternalError.
  static void require(std::string_view step, const Function& function, unsigned properties);

  // For code that is only right, or only compiles, once the optimiser has been over it.
  void always_optimizing(const std::function<void()>& steps) {
    const bool before = std::exchange(optimizing, true);
    steps();
    optimizing = before;
  }

 private:
  bool run_erased(std::string_view name, const Contract& contract, Function& function,
                  const std::function<bool()>& pass);
  void inspect(std::string_view name, const Function& result, bool changed) const;

  std::map<std::string, uint64_t> microseconds_;  // By pass.
};

constexpr std::string_view unqualified(std::string_view name) {
  return name.substr(name.rfind(':') + 1);
}

// Runs a pass under its own name and contract, on a function or on each of several.
#define NIR_PASS(runner, pass, ...) \
  (runner).run(::indium::nir::unqualified(#pass), pass##_contract, pass, __VA_ARGS__)

}  // namespace indium::nir
