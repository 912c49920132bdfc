#include "nir-lite/check/check.hpp"

#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>

#include "nir-lite/analysis/dominance.hpp"
#include "nir-lite/builtins/families.hpp"
#include "nir-lite/check/checking.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/layout.hpp"
#include "nir-lite/passes/lower_passes.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {
namespace check {
namespace {

bool hides_accesses(const Value& builtin) {
  using namespace OpenCLLIB;
  constexpr Entrypoints movers[] = {Select, Bitselect, Shuffle, Shuffle2, Cross};
  return builtin.attributes.builtin != Printf &&
         (std::ranges::count(movers, builtin.attributes.builtin) != 0 ||
          std::ranges::any_of(builtin.operands(), &Type::is_pointer, &Value::type));
}

std::vector<Value*> instructions_of(const Function& kernel) {
  std::vector<Value*> instructions;
  for (const Block* block : reverse_postorder(kernel))
    for (Value* value : *block) instructions.push_back(value);
  return instructions;
}

// Last first, here and elsewhere, since splitting a block moves all that follows.
void check_divisions(Checking& c) {
  for (auto at = c.instructions.rbegin(); at != c.instructions.rend(); ++at) {
    Value* division = *at;
    if (!division->is(Divides)) continue;
    Builder b(division);
    const Expr dividend(b, division->operand(0)), divisor(b, division->operand(1));
    if (const int64_t known =
            sign_extend(divisor.value()->constant_bits().value_or(0), divisor.type().bits);
        known != 0 && known != -1)
      continue;
    c.sites.call_if(divisor == 0, {.kind = abi::SiteKind::ZeroDivisor});
    // Narrower operands are promoted in C, but not in a vector.
    if (division->is(Op::SDiv) || division->is(Op::SRem))
      c.sites.call_if(divisor == -1 && dividend == uint64_t{1} << (dividend.type().bits - 1),
                      {.kind = abi::SiteKind::DivisionOverflow});
  }
}

// A check comes before each return. Where paths shared that, a work-item that returns before a
// barrier would take its whole group along.
void separate_returns(Function& kernel) {
  std::vector<Block*> returns = kernel.blocks();
  std::erase_if(returns, [](const Block* block) { return !block->first()->is(Op::Return); });
  while (!returns.empty()) {
    Block* shared = returns.back();
    returns.pop_back();
    for (Block* from : std::vector(shared->predecessors().begin(), shared->predecessors().end())) {
      Value* way = from->terminator();
      Builder b(way);
      if (way->is(Op::Branch)) {
        b.move_to_end(kernel.add_block());
        way->set_block(way->blocks()[0] == shared ? 0 : 1, b.block());
      }
      b.ret();
      if (way->is(Op::Jump)) way->erase();
      if (from->first()->is(Op::Return)) returns.push_back(from);
    }
  }
}

// With its checks, a larger kernel would take many minutes to compile.
bool is_too_large_to_inline(const Compilation& c) {
  constexpr uint64_t most_instructions = 500'000;
  std::unordered_map<const Function*, uint64_t> sizes;
  for (const Function* function : c.functions()) {
    uint64_t size = 0;
    for (const Block* block : function->blocks())
      for (const Value* value : *block) size += value->is(Op::Call) ? 1 + sizes[value->callee] : 1;
    if ((sizes[function] = size) > most_instructions) return true;
  }
  return false;
}

bool drop_marks(Function& function) {
  return rewrite(function, [](Builder&, Value* value) -> Value* {
    if (value->is(Op::CopyMemory)) value->literals.clear();
    return value->is(Op::InArray) ? value->operand(0) : nullptr;
  });
}

// What describes the roots of pointers must come before all else.
void add_empty_entry(Function& kernel) {
  Builder b(kernel.entry()->first());
  b.jump(b.split());
}

void leave_unchecked(Compilation& c) {
  for (Function* function : c.functions()) drop_marks(*function);
}

// A kernel's layout has only the variables that it names, but a stored pointer may lead to any.
void place_all_variables(Module& module) {
  const ProgramLayout layout = lay_out_program_variables(module);
  for (const auto& global : module.globals)
    if (layout.offsets.contains(global.get())) global->offset = layout.offsets.at(global.get());
}

void announce_unchecked(Compilation& c) {
  leave_unchecked(c);
  add_empty_entry(c.kernel);
  Sites sites(c.kernel, 0);
  Builder b(c.kernel.entry()->successors()[0]->first());
  sites.call_if(Expr(b, b.query(Op::LocalLinearId)) == 0, {.kind = abi::SiteKind::Unchecked});
  sites.finish(c.sub_group_size());
}

}  // namespace
}  // namespace check

bool expose_accesses(Function& function, const BuiltinOptions& options) {
  return rewrite(function, [&](Builder& b, Value* value) {
    return value->is(Op::Builtin) && check::hides_accesses(*value)
               ? builtins::expand_builtin({b, *value, options})
               : nullptr;
  });
}

bool instrument(Function& kernel, uint32_t checks, uint32_t sub_group_size) {
  using namespace check;
  if ((checks & abi::CheckBarriers) != 0) separate_returns(kernel);
  remove_unreachable_blocks(kernel);
  add_empty_entry(kernel);
  std::unordered_set<const Value*> asynchronous = expand_work_group_copies(kernel);
  Checking c{kernel, checks, instructions_of(kernel), std::move(asynchronous)};
  if (c.has(abi::CheckBounds)) find_good_accesses(c);
  if (c.has(abi::CheckArithmetic)) check_divisions(c);
  if (c.has(abi::CheckUninitialized)) check_unset_values(c);
  if (c.has(abi::CheckBarriers)) check_barriers(c);
  if (c.has(abi::CheckRaces) || c.has(abi::CheckApi)) report_accesses(c);
  skip_bad_accesses(c);
  c.pointers.move_to_arena();
  c.sites.finish(sub_group_size);
  rewrite(kernel, [](Builder& b, Value* value) {
    return value->is(Op::WorkGroupCopy) ? nothing(b) : nullptr;
  });
  drop_marks(kernel);
  remove_dead_code(kernel);
  return true;
}

void add_checks(Compilation& c, uint32_t checks) {
  // Constructors run outside any queue, where nothing receives a check's calls.
  if (c.info.is_initializer) return check::leave_unchecked(c);
  if (check::is_too_large_to_inline(c)) return check::announce_unchecked(c);
  check::place_all_variables(c.kernel.module());
  NIR_PASS(c.passes, narrow_components, c.functions(), true);
  NIR_PASS(c.passes, expose_accesses, c.functions(), c.options.builtins);
  inline_unchanged(c);
  NIR_PASS(c.passes, instrument, c.kernel, checks, c.sub_group_size());
}

void list_check_passes(PassList& list, const LowerOptions& options, uint32_t checks) {
  list.push_back(NIR_NAMED_PASS(expose_accesses, options.builtins));
  list.push_back(NIR_NAMED_PASS(instrument, checks, sub_group_size_for(input, options)));
}

}  // namespace indium::nir
