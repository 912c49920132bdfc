#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

struct AllocaUses {
  struct Access {
    Value* instruction;  // A load, store, copy_memory or fill_memory.
    uint32_t operand;    // Which of its operands points into the alloca.
    int64_t offset;      // The constant part.
  };

  std::vector<Value*> pointers;  // The alloca and what derives from it, each after its base.
  std::vector<Access> accesses;
  std::vector<Value*> variable_offsets;
};

// Gives nothing if the address has any other use, or a volatile one.
std::optional<AllocaUses> find_alloca_uses(Value* alloca);

std::vector<Value*> allocas_of(const Function& function);

}  // namespace indium::nir
