// The steps of `instrument`, in their order, and what they share.
#pragma once

#include <unordered_set>

#include "nir-lite/check/pointers.hpp"

namespace indium::nir::check {

// One side of an instruction that accesses memory.
struct Access {
  Value* pointer;
  Value* size;
  uint32_t align;
  bool writes;
};

// A copy's source comes first.
std::vector<Access> accesses_of(const Value& instruction);

struct Checking {
  bool has(abi::Check check) const { return (checks & check) != 0; }
  abi::Site site_of(abi::SiteKind kind, const Value& instruction, const Access& access) const;
  // Adds code that runs only if the instruction's accesses are made. It gives 0 otherwise.
  Value* if_allowed(Builder& b, const Value& instruction, const Builder::Arm& body,
                    const std::function<void()>& otherwise = {}) const;

  Function& kernel;
  const uint32_t checks;
  const std::vector<Value*> instructions;               // The kernel's own, in reverse postorder.
  const std::unordered_set<const Value*> asynchronous;  // The accesses of work-group copies.
  Sites sites{kernel, checks};
  Pointers pointers{kernel, instructions, sites};
  ValueTable<Value*> allowed = {};  // Null where an instruction's accesses are always good.
};

void find_good_accesses(Checking& checking);
void check_unset_values(Checking& checking);
void check_barriers(Checking& checking);
// Tells the host of the accesses that may race, and of what orders them.
void report_accesses(Checking& checking);
// Reports them too.
void skip_bad_accesses(Checking& checking);

// Turns each work_group_copy into loads and stores, which it returns. A copy of no elements stays
// in its place, with a digest of the operands for a stride.
std::unordered_set<const Value*> expand_work_group_copies(Function& kernel);

// Where an image's texel is, for a coordinate that names one.
struct Texel {
  Expr is_outside;
  std::array<Expr, 3> position;
  Expr place;
  Expr size;
};
Texel find_texel(Builder& b, const Value& instruction);

}  // namespace indium::nir::check
