// Clean-up that every driver wants. Each pass returns whether it changed the function.
#pragma once

#include "nir-lite/passes/runner.hpp"

namespace indium::nir {

// In `*p = a; for (...) *p += b;`, keeps the last value in a phi instead of loading it again. The
// stores stay, since other loads may see them.
bool carry_stored_values(Function& function);
NIR_CONTRACT(carry_stored_values, .needs = Reducible, .keeps = AllButLoopForm, .optional = true);

// Where both arms of a branch end by storing to one address, stores once after they meet.
bool merge_stores(Function& function);
NIR_CONTRACT(merge_stores, .keeps = AllButLoopForm, .optional = true);

// SROA and mem2reg: turns allocas that are only accessed at constant offsets into SSA values,
// through aggregate copies and accesses of mixed types. What was never written reads as zero.
bool promote_allocas(Function& function);
NIR_CONTRACT(promote_allocas, .keeps = AllButLoopForm, .optional = true);

// Folds constants and applies local identities. Keeps the control flow.
bool fold(Function& function);
NIR_CONTRACT(fold, .keeps = AllButLoopForm, .optional = true);

// Global value numbering (GVN): merges equal pure values, and loads with no write between them.
bool number_values(Function& function);
NIR_CONTRACT(number_values, .keeps = AllButLoopForm, .optional = true);

bool remove_dead_code(Function& function);
NIR_CONTRACT(remove_dead_code, .keeps = Everything, .optional = true);

// Drops unreachable blocks, constant branches and empty blocks, merges chains, and turns small
// speculatable diamonds into selects (if-conversion).
bool simplify_control_flow(Function& function);
NIR_CONTRACT(simplify_control_flow, .keeps = AllButLoopForm, .optional = true);

// Loop-invariant code motion (LICM): moves speculatable loop-invariant values out of loops.
bool hoist_invariants(Function& function);
NIR_CONTRACT(hoist_invariants, .keeps = AllButLoopForm, .optional = true);

// Whether an operation on a vector stays one instruction, or becomes one for each lane.
enum class Vectors : uint8_t { Whole, Split };

// Fully unrolls loops of a known, small trip count; larger ones when that frees an alloca.
bool unroll_loops(Function& function, Vectors vectors);
NIR_CONTRACT(unroll_loops, .needs = Reducible, .keeps = AllButLoopForm, .optional = true);

// Gives every cycle a single entry.
bool make_reducible(Function& function);
NIR_CONTRACT(make_reducible, .keeps = Everything, .gives = Reducible);

// Gives each loop a preheader, one latch and exits of its own, and puts it in loop-closed SSA form
// (LCSSA). The function gets one return. An endless loop gains an exit that is never taken.
bool canonicalize_loops(Function& function);
NIR_CONTRACT(canonicalize_loops, .needs = Reducible, .keeps = Everything, .gives = CanonicalLoops);

// Replaces copy_memory and fill_memory by loads and stores, in loops when they are long.
bool lower_memory_copies(Function& function);
NIR_CONTRACT(lower_memory_copies, .keeps = AllButLoopForm, .gives = NoMemoryCopies);

// Repeats the passes from promote_allocas to unroll_loops until little is left to gain.
void optimize(Function& function, PassRunner& passes, Vectors vectors = Vectors::Whole);

// The cheap part of optimize: fold, number_values, simplify_control_flow and remove_dead_code.
void clean_up(Function& function, PassRunner& passes);

}  // namespace indium::nir
