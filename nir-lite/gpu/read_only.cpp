#include <set>

#include "nir-lite/analysis/alias.hpp"
#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

bool may_be_global(const Value& access) {
  const Space space = access.operand(0)->type.space;
  return space == Space::Global || space == Space::Generic;
}

// Nothing if the kernel may write to any object, or may learn of another kernel's writes.
std::optional<std::set<uint32_t>> written_objects(std::span<Function* const> functions) {
  std::set<uint32_t> written;
  const bool is_unbounded = any_instruction(functions, [&](const Value& value) {
    if (value.is(Op::Fence) || value.is(Op::Barrier))
      return value.attributes.scope > Scope::WorkGroup;
    if (!value.is(Accesses) || !may_be_global(value)) return false;
    if (!is_plain_access(&value)) return true;
    if (value.is(Op::Store)) written.insert(value.attributes.object);
    return written.contains(0);
  });
  return is_unbounded ? std::nullopt : std::optional(written);
}

}  // namespace

bool mark_read_only(Function& kernel) {
  const std::vector<Function*> functions = defined_functions(kernel);
  const std::optional<std::set<uint32_t>> written = written_objects(functions);
  if (!written) return false;
  bool changed = false;
  for (Function* function : functions)
    changed |= rewrite(*function, [&](Builder&, Value* load) -> Value* {
      if (!load->is(Op::Load) || load->operand(0)->type.space != Space::Global) return nullptr;
      Attributes& how = load->attributes;
      if (how.object == 0 || how.read_only || written->contains(how.object)) return nullptr;
      how.read_only = true;
      return load;
    });
  return changed;
}

}  // namespace indium::nir
