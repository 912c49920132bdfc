// The stages from a linked module to code that a back end can take. Each back end lists those that
// it wants, in this order, with passes of its own between them.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "nir-lite/builtins/builtins.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {

struct LowerOptions {
  BuiltinOptions builtins;
  std::vector<abi::KnownWord> known_words;
  abi::Extent3 local_size{};    // Of every group; zeros when unknown.
  uint32_t sub_group_size = 1;  // Unless the kernel requires another.
  Vectors vectors = Vectors::Whole;
  bool disjoint_arguments = false;  // No two global pointers among them point into one object.
};

// One kernel on its way through the stages. The module must have had apply_layout for it.
struct Compilation {
  Compilation(Module& module, std::string_view kernel_name, const LowerOptions& options,
              PassRunner& passes);

  // The functions with a body that the kernel reaches, each after those that it calls.
  std::vector<Function*> functions() const;
  uint32_t sub_group_size() const;

  Function& kernel;
  const abi::KernelInfo info;
  LowerOptions options;
  PassRunner& passes;
  bool is_optimized = false;  // No stage has added code since optimize_functions.
};

// The kernel's parameters become invariant loads from launch_block. Afterwards every variable and
// call is still as the source had it, so this is where a back end looks at those.
void read_arguments(Compilation& compilation);

// Turns private variables into SSA values, one function at a time.
void promote_variables(Compilation& compilation);

enum class Calls : uint8_t {
  Allowed,  // plan_inlining decides. No function that stays has a barrier, collective or wait.
  None,
};
void inline_functions(Compilation& compilation, Calls calls);
// Inlines every call, and does nothing else.
void inline_unchanged(Compilation& compilation);

// Expands work-group collectives, builtins other than printf, and converts. Of the work-item
// queries it leaves local_id, local_size, group_id, local_linear_id, sub_group_id and
// sub_group_local_id: the rest come from the launch block or are constants.
void expand_builtins(Compilation& compilation);

// Does nothing if no stage has added code since its last run.
void optimize_functions(Compilation& compilation);

// These three make better code once the optimiser has shown where their pointers come from.
void expand_printf(Compilation& compilation);
void expand_images(Compilation& compilation);
void expand_memory_copies(Compilation& compilation);

// Notes which object each access is in. A local argument shows only before optimize_functions, and
// other objects may show only afterwards, so it pays to do this twice.
void find_objects(Compilation& compilation);

// Keeps in registers what loops would load or store on every trip. It goes by find_objects.
void promote_memory(Compilation& compilation);

// Leaves no global address but those of the constants that are part of the kernel's code, and no
// alloca aligned beyond abi::max_alignment. It comes last, because the optimiser knows that
// distinct variables do not overlap.
void place_variables(Compilation& compilation);

// Whether the code asks for a sub-group's ID or lane, or has one of its collectives or barriers.
bool uses_sub_groups(const Compilation& compilation);

// Whether it asks for a local or group ID or size, or has local memory, a barrier or a collective.
// Only before expand_builtins, which makes global IDs out of local ones.
bool observes_groups(const Compilation& compilation);

}  // namespace indium::nir
