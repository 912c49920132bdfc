// Whole-function vectorisation. A divergent branch becomes a mask, and a test that skips a side
// which no lane takes:
//
//     %v = load i32 %own       =>    %v = load i32x4 %own
//     %c = slt bool i32 0, %v        %c = slt boolx4 i32x4 0, %v
//     branch %c, then, done          %some = any bool %c
//   then:                            branch %some, then, done
//     store %own, i32 1            then:
//                                    masked_store %own, i32x4 1, %c
#pragma once

#include <functional>

#include "nir-lite/gang/divergence.hpp"
#include "nir-lite/gang/gang.hpp"
#include "nir-lite/ir/ir.hpp"
#include "nir-lite/passes/contract.hpp"

namespace indium::nir {

// The vector form of a function that is called, and the shapes in which it takes its arguments.
struct GangCallee {
  Function* function;
  std::vector<Shape> params;
};

struct VectorizeOptions {
  Gang gang;  // At least two columns.
  GangTarget target;
  std::vector<Shape> params;  // Exact or varying.
  bool aligned_ids = false;   // As for Divergence.
  bool masked = false;        // The last parameter says which lanes run; at least one does.
  bool is_callee = false;     // It returns what the scalar function does, as a vector.
  // See DivergenceOptions. Only without `masked`.
  bool may_speculate = false;
  bool speculate_on_entry_branch = false;
  bool is_fallback = false;  // Other code does most of its work, so it gets no remarks.
  // Gives a form that takes arguments of these shapes, or of more general ones.
  std::function<const GangCallee&(Function& scalar, std::vector<Shape> arguments)> find_callee = {};
};

struct Vectorized {
  // Takes a varying parameter as a vector, and any other as its value in column 0: once, or for
  // each row if its shape says so. Unless it is a callee, it returns false, having done nothing,
  // if a speculation failed.
  Function* function;
  bool speculates;
};

// Adds to the module a function that does for a gang what `scalar` does for one work-item.
Vectorized vectorize(const Function& scalar, const VectorizeOptions& options);
NIR_CONTRACT(vectorize, .needs = CanonicalLoops | NoAllocas | NoGroupBarriers | Expanded,
             .gives = Reducible);

// The analysis that vectorize goes by.
Divergence divergence_for(const Function& scalar, const VectorizeOptions& options);
// Each is exact or varying.
std::vector<Shape> argument_shapes(const Value& call, const Divergence& divergence);

}  // namespace indium::nir
