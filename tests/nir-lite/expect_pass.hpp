// For tests that generate their input, or run what has no name on the command line. Any other test
// of a pass is a file in tests/passes.
#pragma once

#include <functional>

#include "nir-lite/ir/text.hpp"
#include "nir-lite/ir/validate.hpp"
#include "tests/support/catch.hpp"

namespace indium::nir {

inline std::unique_ptr<Module> parse_valid(std::string_view text) {
  std::unique_ptr<Module> module = parse(text);
  validate(*module);
  return module;
}

// Runs `pass` on the last function of `before`, which must then be valid and equal the last
// function of `after` but for names. The pass must also tell truly whether it changed anything.
inline void expect_pass(const std::function<bool(Function&)>& pass, std::string_view before,
                        std::string_view after) {
  const std::unique_ptr<Module> module = parse_valid(before);
  Function& function = *module->functions.back();
  const std::string original = print(function);
  INFO("the pass was given\n" << original);
  const bool changed = pass(function);
  const std::string result = print(function);
  INFO("and made\n" << result);
  validate(*module);
  CHECK(result == print(*parse_valid(after)->functions.back()));
  CHECK(changed == (result != original));
}

inline void expect_unchanged(const std::function<bool(Function&)>& pass, std::string_view text) {
  expect_pass(pass, text, text);
}

}  // namespace indium::nir
