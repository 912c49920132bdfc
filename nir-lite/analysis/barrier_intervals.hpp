#pragma once

#include <vector>

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// Work-group barriers divide a kernel into intervals: the parts that stay connected when it is cut
// at each barrier. Work-items of one group are never in different intervals at the same time.
class BarrierIntervals {
 public:
  explicit BarrierIntervals(const Function& function);

  // A number below limit(). A barrier belongs to the interval that it ends.
  unsigned interval_of(const Value* instruction) const { return intervals_[instruction]; }
  unsigned limit() const { return limit_; }

 private:
  ValueTable<unsigned> intervals_;
  unsigned limit_ = 0;
};

}  // namespace indium::nir
