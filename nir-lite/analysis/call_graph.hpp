#pragma once

#include <unordered_map>

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// What a function may run and use, by itself or through calls.
struct Reach {
  std::vector<Function*> functions;  // Each after those it calls, so the root comes last.
  std::vector<Global*> globals;      // With those that their initialisers point to.
  bool uses_printf = false;
  bool uses_work_group_collectives = false;
};

// Scans each function once. Valid until a function changes.
class CallGraph {
 public:
  // The order depends on the code alone. Throws Error for recursion.
  Reach reach_of(Function& root);

 private:
  const Reach& direct_uses(const Function& function);

  std::unordered_map<const Function*, Reach> direct_;
};

// The functions with a body that the root reaches, each after those that it calls.
std::vector<Function*> defined_functions(Function& root);

// The functions with a body in the longest chain of calls, the root included.
size_t call_depth(const Function& root);

// The calls in some functions, by callee.
using CallSites = std::unordered_map<const Function*, std::vector<Value*>>;
CallSites find_call_sites(std::span<Function* const> functions);

// A symbol as the source spelled it, for messages.
std::string source_name(const std::string& symbol);

// "FILE:LINE:COLUMN: " for a use of the symbol by `user`, or nothing if it has none with a line.
std::string place_of_use(const Function& user, const std::string& symbol);

}  // namespace indium::nir
