#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {
namespace {

// Bounds on compile time; real kernels settle well before.
constexpr unsigned max_clean_up_rounds = 4;
constexpr unsigned max_rounds = 12;

// Promoting a variable that holds a pointer exposes the variable that it points to.
bool promote_all(Function& function, PassRunner& passes) {
  unsigned rounds = 0;
  for (; rounds < max_rounds && NIR_PASS(passes, promote_allocas, function); ++rounds)
    NIR_PASS(passes, fold, function);
  return rounds != 0;
}

}  // namespace

void clean_up(Function& function, PassRunner& passes) {
  for (unsigned round = 0; round < max_clean_up_rounds; ++round) {
    NIR_PASS(passes, fold, function);
    bool progress = NIR_PASS(passes, number_values, function);
    progress |= NIR_PASS(passes, remove_dead_code, function);
    progress |= NIR_PASS(passes, simplify_control_flow, function);
    if (!progress) break;
  }
}

void optimize(Function& function, PassRunner& passes, Vectors vectors) {
  if (!passes.optimizing) return;
  NIR_PASS(passes, make_reducible, function);
  promote_all(function, passes);
  for (unsigned round = 0; round < max_rounds; ++round) {
    clean_up(function, passes);
    if (promote_all(function, passes)) continue;
    if (!NIR_PASS(passes, unroll_loops, function, vectors)) break;
    promote_all(function, passes);
  }
  for (unsigned round = 0; round < max_rounds && NIR_PASS(passes, merge_stores, function); ++round)
    clean_up(function, passes);
  if (NIR_PASS(passes, hoist_invariants, function)) clean_up(function, passes);
  NIR_PASS(passes, carry_stored_values, function);
}

}  // namespace indium::nir
