#include "nir-lite/passes/link.hpp"

#include <algorithm>
#include <functional>
#include <unordered_set>

#include "nir-lite/builtins/builtins.hpp"
#include "nir-lite/passes/layout.hpp"
#include "nir-lite/passes/missing_symbols.hpp"
#include "util/text.hpp"

namespace indium::nir {
namespace {

template <typename Symbol>
using Symbols = std::vector<std::unique_ptr<Symbol>>;
// From each declaration that gives way to the one that stays.
template <typename Symbol>
using Bindings = std::unordered_map<const Symbol*, Symbol*>;

[[noreturn]] void fail(const std::string& symbol, std::string_view problem,
                       std::string_view place = "") {
  throw Error(util::concat(place, "'", source_name(symbol), "' ", problem));
}

bool agree(const Function& a, const Function& b) {
  const auto type_of = [](const Value* parameter) { return parameter->type; };
  return a.result == b.result && std::ranges::equal(a.params(), b.params(), {}, type_of, type_of);
}

// Sizes may differ: an imported array need not give its length.
bool agree(const Global& a, const Global& b) { return a.space == b.space; }

// A kernel without linkage still answers to its name, if nothing else does.
bool is_candidate(const Function& function) {
  return function.linkage != Linkage::Internal || function.kernel;
}
bool is_candidate(const Global& global) { return global.linkage != Linkage::Internal; }

int precedence(Linkage linkage) {
  switch (linkage) {
    case Linkage::Export: return 3;
    case Linkage::Mergeable: return 2;
    case Linkage::Internal: return 1;
    default: return 0;
  }
}

template <typename Symbol>
Bindings<Symbol> choose_definitions(const Symbols<Symbol>& symbols) {
  std::unordered_map<std::string_view, Symbol*> chosen;
  for (const auto& symbol : symbols) {
    if (!is_candidate(*symbol)) continue;
    Symbol*& best = chosen[symbol->name];
    if (best != nullptr && best->linkage == Linkage::Export && symbol->linkage == Linkage::Export)
      fail(symbol->name, "is defined twice");
    if (best == nullptr || precedence(symbol->linkage) > precedence(best->linkage))
      best = symbol.get();
  }
  Bindings<Symbol> bindings;
  for (const auto& symbol : symbols) {
    if (symbol->linkage == Linkage::Internal) continue;
    Symbol* best = chosen[symbol->name];
    if (best == symbol.get()) continue;
    if (agree(*symbol, *best))
      bindings[symbol.get()] = best;
    else if (symbol->linkage != Linkage::Mergeable)  // Such a one has a body to fall back on.
      fail(symbol->name, "is declared with two different types");
  }
  return bindings;
}

template <typename Symbol>
Symbol* bound(const Bindings<Symbol>& bindings, Symbol* symbol) {
  const auto found = bindings.find(symbol);
  return found != bindings.end() ? found->second : symbol;
}

void redirect(Function& function, const Bindings<Function>& functions,
              const Bindings<Global>& globals) {
  for (const Block* block : function.blocks()) {
    for (Value* value : *block) {
      if (value->is(Op::Call)) value->callee = bound(functions, value->callee);
      for (Value* operand : value->operands())
        if (operand->is(Op::GlobalAddress) && globals.contains(operand->global))
          operand->replace_uses_with(function.address_of(bound(globals, operand->global)));
    }
  }
}

void bind_symbols(Module& module) {
  const Bindings<Function> functions = choose_definitions(module.functions);
  const Bindings<Global> globals = choose_definitions(module.globals);
  if (functions.empty() && globals.empty()) return;
  for (const auto& function : module.functions) redirect(*function, functions, globals);
  for (const auto& global : module.globals)
    for (Global::Relocation& relocation : global->relocations)
      relocation.target = bound(globals, relocation.target);
  std::erase_if(module.functions, [&](const auto& held) { return functions.contains(held.get()); });
  std::erase_if(module.globals, [&](const auto& held) { return globals.contains(held.get()); });
}

template <typename Symbol>
void require_definition(const Symbol& symbol, std::span<Function* const> users = {}) {
  if (!symbol.refusal.empty()) throw Error(symbol.refusal);
  if (symbol.linkage != Linkage::Import) return;
  std::string place;
  for (const Function* user : users)
    if (place.empty()) place = place_of_use(*user, symbol.name);
  fail(symbol.name, "is used but never defined", place);
}

// A function that reaches a barrier or a collective is always inlined. That can make a kernel
// exponentially large, so what is hopeless is refused before any of it is done.
class InliningLimits {
 public:
  // Callees come first.
  void check(const Function& function) {
    if (costs_.contains(&function)) return;
    Cost cost;
    for (const Block* block : function.blocks()) {
      for (const Value* value : *block) {
        ++cost.instructions;
        cost.is_convergent |= value->is(Convergent);
        if (!value->is(Op::Call)) continue;
        const Cost& callee = costs_.at(value->callee);
        if (callee.is_convergent) cost.instructions += callee.instructions;
        cost.is_convergent |= callee.is_convergent;
        cost.depth = std::max(cost.depth, callee.depth + 1);
      }
    }
    if (cost.depth > deepest_calls)
      fail(function.name, util::concat("nests calls more than ", deepest_calls, " deep"));
    if (cost.instructions > most_instructions)
      fail(function.name,
           util::concat(
               "has more than ", most_instructions,
               " instructions once the functions with barriers or collectives are inlined"));
    costs_[&function] = cost;
  }

 private:
  struct Cost {
    uint64_t instructions = 0;
    unsigned depth = 0;
    bool is_convergent = false;
  };

  static constexpr unsigned deepest_calls = 1000;
  // Unoptimised, and so far above the limit that inline_functions has for what remains of them.
  static constexpr uint64_t most_instructions = 100'000'000;

  std::unordered_map<const Function*, Cost> costs_;
};

void check_complete(const Module& module) {
  CallGraph graph;
  InliningLimits limits;
  std::unordered_set<std::string_view> kernels;
  for (const auto& function : module.functions) {
    if (!function->kernel) continue;
    if (!kernels.insert(function->kernel->name).second)
      fail(function->kernel->name, "is defined twice");
    const Reach reach = graph.reach_of(*function);
    for (const Function* callee : reach.functions) {
      require_definition(*callee, reach.functions);
      limits.check(*callee);
    }
    for (const Global* global : reach.globals) require_definition(*global, reach.functions);
  }
  for (const auto& global : module.globals)
    for (const Global::Relocation& relocation : global->relocations)
      if (relocation.target->linkage == Linkage::Import) require_definition(*relocation.target);
}

// Those that `keeps_name` picks choose first.
template <typename Symbol, typename Predicate>
void make_names_unique(const Symbols<Symbol>& symbols, Predicate keeps_name) {
  std::unordered_map<std::string, unsigned> claims;
  for (const bool turn : {true, false}) {
    for (const auto& symbol : symbols) {
      if (keeps_name(*symbol) != turn) continue;
      const std::string wanted = symbol->name;
      while (!claims.try_emplace(symbol->name).second)
        symbol->name = util::concat(wanted, ".", ++claims[wanted]);
    }
  }
}

}  // namespace

void link(Module& module, bool complete) {
  bind_symbols(module);
  if (complete) {
    drop_dead_uses_of_missing(module);
    check_complete(module);
  }
  make_names_unique(module.functions, [&](const Function& function) {
    return complete ? function.kernel.has_value() : function.linkage != Linkage::Internal;
  });
  make_names_unique(module.globals,
                    [](const Global& global) { return global.linkage != Linkage::Internal; });
}

abi::ProgramInfo describe(Module& module) {
  ProgramLayout program = lay_out_program_variables(module);
  abi::ProgramInfo info{.globals = std::move(program.block),
                        .printf_strings = collect_printf_strings(module)};
  CallGraph graph;
  for (const auto& function : module.functions) {
    if (!function->kernel) continue;
    lay_out_kernel(*function->kernel, module, graph.reach_of(*function), program);
    info.kernels.push_back(*function->kernel);
  }
  std::ranges::stable_sort(info.kernels, {}, &abi::KernelInfo::is_initializer);
  return info;
}

}  // namespace indium::nir
