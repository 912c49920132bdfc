// Families of generated kernels, each of which stresses one part of the compiler.
#include "tests/kernels/generator/comparison.hpp"
#include "tests/kernels/seeded/runner.hpp"
#include "tests/kernels/seeded/seeds.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/random.hpp"

namespace indium::generator {
namespace {

using test::Verdict;
using Trait = bool Features::*;

// A GPU's work-items may run in lockstep, and then wait for ever on a lock that one of them holds.
bool can_wait_for_locks() { return test::is_cpu(); }

// Each program has the trait `always`, and one in three has each of `sometimes`.
Verdict compare(const test::Attempt& attempt, Trait always, const std::vector<Trait>& sometimes) {
  Features features = device_features();
  test::Random random(attempt.seed << 32);
  for (const Trait trait : sometimes) features.*trait = random.one_in(3);
  features.*always = true;
  if (features.is_long) features.mixed_widths = !random.one_in(4);
  if (features.locks && !can_wait_for_locks()) return {Verdict::PassedOver, "locks need a CPU"};

  Program program = generate(attempt.seed, features);
  program.options += attempt.variant.build_options();
  attempt.record_source(describe(program), program.options);
  const std::string fault = fault_of(program, attempt.variant);
  if (fault.empty()) return {};
  if (test::setting("GENERATOR_SHRINK", 0) == 0) return {Verdict::Fails, fault};
  shrink(program, attempt.variant);
  attempt.record_source(describe(program), program.options);
  return {Verdict::Fails, "shrunk, " + fault_of(program, attempt.variant)};
}

void try_family(const char* name, Trait always, const std::vector<Trait>& sometimes) {
  test::try_seeds(
      name, [&](const test::Attempt& attempt) { return compare(attempt, always, sometimes); });
}

TEST_CASE("long kernels") {
  try_family("long kernels", &Features::is_long, {&Features::side_entries, &Features::call_trees});
}

TEST_CASE("mixed widths") {
  try_family("mixed widths", &Features::mixed_widths, {&Features::side_entries});
}

TEST_CASE("irreducible flow") {
  try_family("irreducible flow", &Features::side_entries, {&Features::mixed_widths});
}

TEST_CASE("calls") {
  try_family("calls", &Features::call_trees, {&Features::side_entries, &Features::mixed_widths});
}

TEST_CASE("locks") {
  try_family("locks", &Features::locks, {&Features::call_trees, &Features::side_entries});
}

TEST_CASE("aggregates") {
  try_family("aggregates", &Features::aggregates, {&Features::call_trees, &Features::mixed_widths});
}

}  // namespace
}  // namespace indium::generator
