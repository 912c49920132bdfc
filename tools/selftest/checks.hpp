// What the self-test runs, on the first device that INDIUM_ENABLE selects.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace indium::selftest {

struct Check {
  std::string name;
  std::function<void()> run;  // Throws what went wrong.
  std::string needs = {};     // As test::supports takes it.
};

// Each leans on little more than those before it, so the first failure tells most.
std::vector<Check> all_checks();

}  // namespace indium::selftest
