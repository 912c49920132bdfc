// Clean-up that every driver wants. Each pass returns whether it changed the function.
#pragma once

#include "nir-lite/passes/runner.hpp"

namespace indium::nir {

// Inlines every call of a function that has a body. Needs a call graph without cycles.
bool inline_calls(Function& function);
bool inline_short_calls(Function& function, size_t most_blocks);

// In `*p = a; for (...) *p += b;`, keeps the last value in a phi instead of loading it again. The
// stores stay, since other loads may see them.
bool carry_stored_values(Function& function);

// Where both arms of a branch end by storing to one address, stores once after they meet.
bool merge_stores(Function& function);

// Turns allocas that are only accessed at constant offsets into SSA values, through aggregate
// copies and accesses of mixed types.
bool promote_allocas(Function& function);

// Folds constants and applies local identities. Keeps the control flow.
bool fold(Function& function);

// Merges equal pure values, and loads with no write between them.
bool number_values(Function& function);

bool remove_dead_code(Function& function);

// Drops unreachable blocks, constant branches and empty blocks, merges chains, and turns small
// speculatable diamonds into selects. Keeps reducible control flow reducible.
bool simplify_control_flow(Function& function);

// Moves speculatable loop-invariant values out of loops.
bool hoist_invariants(Function& function);

// Whether an operation on a vector stays one instruction, or becomes one for each lane.
enum class Vectors : uint8_t { Whole, Split };

// Fully unrolls loops of a known, small trip count; larger ones when that frees an alloca.
bool unroll_loops(Function& function, Vectors vectors);

// Gives every cycle a single entry.
bool make_reducible(Function& function);

// Needs reducible control flow. Afterwards the function has one return, and no unreachable block.
// Each loop has a preheader and a latch that only jump to its header, and exits whose predecessors
// are all inside it. A value leaves a loop only through a phi in an exit. An endless loop gains an
// exit that is never taken, so every block reaches the return.
bool canonicalize_loops(Function& function);

// Replaces copy_memory and fill_memory by loads and stores, in loops when they are long.
bool lower_memory_copies(Function& function);

// Repeats the passes from promote_allocas to unroll_loops until little is left to gain.
void optimize(Function& function, PassRunner& passes, Vectors vectors = Vectors::Whole);

// The cheap part of optimize: fold, number_values, simplify_control_flow and remove_dead_code.
void clean_up(Function& function, PassRunner& passes);

}  // namespace indium::nir
