#include "nir-lite/passes/runner.hpp"

#include <ctime>

#include "nir-lite/analysis/call_graph.hpp"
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

void check(const Function& function, unsigned properties, std::string_view pass,
           std::string_view verb) {
  if (const unsigned lacking = properties & ~holding(function, properties))
    throw InternalError(
        util::concat(pass, verb, describe_properties(lacking), ", in @", function.name));
}

}  // namespace

PassRunner::PassRunner() : validating(util::debugging(util::Debug::Validate)) {}

PassRunner::~PassRunner() {
  for (const auto& [pass, time] : microseconds_)
    util::debug(util::Debug::Time, "  ", pass, ": ", time, " us");
}

bool PassRunner::run_erased(std::string_view name, const Contract& contract, Function& function,
                            const std::function<bool()>& pass) {
  if (contract.optional && !optimizing) return false;
  const uint64_t start = now_in_microseconds();
  const unsigned needs = contract.needs | (contract.optional ? +NotFinal : 0);
  require(name, function, needs);
  const unsigned promised = validating ? holding(function, contract.keeps) | contract.gives : 0;
  const bool changed = pass();
  if (util::debugging(util::Debug::Time))
    microseconds_[std::string(name)] += now_in_microseconds() - start;
  if (!observer && !validating && !util::debugging(util::Debug::Passes)) return changed;

  for (const Function* each :
       contract.edits_callees ? defined_functions(function) : std::vector{&function})
    inspect(name, *each, changed);
  if (validating) check(function, promised, name, " promises ");
  return changed;
}

void PassRunner::derive(std::string_view name, const Contract& contract, const Function& source,
                        const std::function<Function&()>& pass) {
  require(name, source, contract.needs);
  const Function& result = pass();
  inspect(name, result, true);
  if (validating) check(result, contract.gives, name, " promises ");
}

void PassRunner::require(std::string_view step, const Function& function, unsigned properties) {
  check(function, properties, step, " needs ");
}

void PassRunner::inspect(std::string_view name, const Function& result, bool changed) const {
  if (changed && util::debugging(util::Debug::Passes))
    util::print_line(util::concat("after ", name, ":\n", print(result)));
  if (observer) observer(name, result);
  if (validating) verify(result, util::concat("after ", name));
}

}  // namespace indium::nir
