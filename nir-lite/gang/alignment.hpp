// Known-bits analysis. A gang's first ID is a multiple of its width, so some arithmetic on IDs
// needs no vector:
//
//   %row = lshr i64 %x, 4     =>  %row = lshr i64 %first, 4     (uniform)
//   %column = and i64 %x, 15      %column = and i64 %first, 15  (plus <0, 1, 2, 3>)
#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// How many low bits of each integer are known to be zero in the first lane of a row. Work-items
// whose IDs share all higher bits then get the same from `id / 16` and from `id < 64`. An address
// in an alloca counts as its offset there.
class Alignment {
 public:
  // `params` has an entry for each of the first parameters.
  Alignment(const Function& function, std::span<const unsigned> params = {});

  unsigned zeros(const Value* value) const;

 private:
  unsigned compute(const Value* value) const;

  ValueTable<std::optional<uint8_t>> zeros_;
};

}  // namespace indium::nir
