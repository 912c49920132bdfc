// A kernel cut at its barriers. The whole group runs one region before any of it starts the next.
//
//   func @f() {                 =>  func @f.region0(...) {
//     %mine = load i8 %own            %mine = load i8 %own
//     barrier scope=work_group        store %saved, %mine
//     store %own, %mine             }
//   }                               func @f.region1(...) {
//                                     %mine = load i8 %saved
//                                     store %own, %mine
//                                   }
#pragma once

#include "nir-lite/gang/live_values.hpp"
#include "nir-lite/passes/runner.hpp"

namespace indium::nir {

struct Region {
  Function* function;  // What one work-item does. Takes the ItemParams.
  std::vector<unsigned> successors;
  bool may_finish = false;
  bool checks_alive = false;  // Its first branch skips work-items that have returned.
  std::vector<unsigned> written_uniforms;

  // Then a work-item that goes on to another region stores that region's number, an i32, at the
  // start of ItemParam::UniformsOut.
  bool chooses() const { return successors.size() + (may_finish ? 1 : 0) > 1; }
};

struct Regions {
  std::vector<Region> regions;  // The kernel starts in the first.
  std::vector<SavedUniform> uniforms;
  uint64_t uniform_bytes = 8;
};

// Where a phi shares its place with an operand, saving the phi writes back what was just loaded.
bool remove_redundant_copies(Function& function);
NIR_CONTRACT(remove_redundant_copies, .keeps = Everything, .optional = true);

// Consumes a kernel that has the ItemParams, canonical loops and no allocas.
Regions split_at_barriers(Function& kernel, PrivateMemory& memory, PassRunner& passes);

}  // namespace indium::nir
