#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// For each integer instruction, how many of its lowest bits are sure to be zero, up to `most`.
class TrailingZeros {
 public:
  TrailingZeros(const Function& function, unsigned most);
  unsigned of(const Value* value) const;

 private:
  unsigned derive(const Value& value) const;

  const unsigned most_;
  ValueTable<uint8_t> lost_;  // What each lacks of `most_`.
};

}  // namespace indium::nir
