#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// Disjoint sets of values. Each value starts in a set of its own.
class Webs {
 public:
  const Value* leader(const Value* value) {
    while (parents_[value] != nullptr) {
      if (const Value* above = parents_[parents_[value]]) parents_[value] = above;
      value = parents_[value];
    }
    return value;
  }

  void unite(const Value* a, const Value* b) {
    if (leader(a) != leader(b)) parents_[leader(a)] = leader(b);
  }

 private:
  ValueTable<const Value*> parents_;
};

}  // namespace indium::nir
