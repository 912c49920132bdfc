// The vector forms of the functions that a kernel still calls. Where %by is uniform in every call:
//
//   func @scale(%v: i64, %by: i64) -> i64
//   =>
//   func @scale.masked(%v: i64x4, %by: i64, %active: boolx4) -> i64x4
#pragma once

#include <deque>
#include <unordered_map>

#include "nir-lite/gang/vectorize.hpp"
#include "nir-lite/passes/runner.hpp"

namespace indium::nir {

// A gang calls a masked function of its own width. That takes an argument as a scalar where every
// call has it uniform or strided, so each function usually needs one form for the whole kernel.
class GangCallees {
 public:
  GangCallees(const GangTarget& target, PassRunner& passes) : target_(target), passes_(passes) {}

  // As nir::vectorize, for a function that may have calls. The result has been cleaned up.
  Vectorized vectorize(Function& scalar, VectorizeOptions options);

 private:
  using Shapes = std::vector<Shape>;
  struct Form {
    Gang gang;
    GangCallee callee;
  };

  void plan_shapes(Function& root, const VectorizeOptions& options);
  const GangCallee& form_of(Function& scalar, Gang gang, Shapes shapes);
  VectorizeOptions callee_options(Gang gang, Shapes shapes) const;
  Vectorized make(Function& scalar, VectorizeOptions options);

  const GangTarget target_;
  PassRunner& passes_;
  std::unordered_map<const Function*, Shapes> planned_;  // What suits all calls seen so far.
  std::unordered_map<const Function*, std::deque<Form>> forms_;
};

}  // namespace indium::nir
