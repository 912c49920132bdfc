#include "nir-lite/passes/runner.hpp"

#include <ctime>

#include "nir-lite/ir/text.hpp"
#include "nir-lite/ir/validate.hpp"
#include "util/debug.hpp"

namespace indium::nir {
namespace {

uint64_t now_in_microseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * uint64_t{1000000} + now.tv_nsec / 1000;
}

}  // namespace

PassRunner::PassRunner() : validating(util::debugging(util::Debug::Validate)) {}

PassRunner::~PassRunner() {
  for (const auto& [pass, time] : microseconds_)
    util::debug(util::Debug::Time, "  ", pass, ": ", time, " us");
}

bool PassRunner::run_erased(std::string_view name, Function& function,
                            const std::function<bool()>& pass) {
  const uint64_t start = now_in_microseconds();
  const bool changed = pass();
  if (util::debugging(util::Debug::Time))
    microseconds_[std::string(name)] += now_in_microseconds() - start;
  if (changed && util::debugging(util::Debug::Passes))
    util::print_line(util::concat("after ", name, ":\n", print(function)));
  if (observer) observer(name, function);
  try {
    if (validating) validate(function);
  } catch (const Error& error) {
    throw Error(util::concat("invalid nir-lite after ", name, ": ", error.what()));
  }
  return changed;
}

}  // namespace indium::nir
