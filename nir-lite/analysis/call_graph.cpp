#include "nir-lite/analysis/call_graph.hpp"

#include <cxxabi.h>
#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>
#include <cstdlib>
#include <unordered_set>

#include "nir-lite/abi/symbols.hpp"
#include "util/text.hpp"

namespace indium::nir {
namespace {

void note(Reach& uses, const Value& value) {
  if (value.is(Op::Call)) uses.functions.push_back(value.callee);
  uses.uses_printf |= value.is(Op::Builtin) && value.attributes.builtin == OpenCLLIB::Printf;
  uses.uses_work_group_collectives |=
      value.is(Op::WorkGroupReduce) || value.is(Op::WorkGroupBroadcast);
  for (const Value* operand : value.operands())
    if (operand->is(Op::GlobalAddress)) uses.globals.push_back(operand->global);
}

// Drops repeats, and adds what initialisers point to.
std::vector<Global*> closure_of(std::vector<Global*> pending) {
  std::vector<Global*> globals;
  std::unordered_set<const Global*> seen;
  for (size_t next = 0; next < pending.size(); ++next) {
    Global* global = pending[next];
    if (!seen.insert(global).second) continue;
    globals.push_back(global);
    for (const Global::Relocation& relocation : global->relocations)
      pending.push_back(relocation.target);
  }
  return globals;
}

size_t depth_of(const Function& function, std::unordered_map<const Function*, size_t>& known) {
  if (function.blocks().empty() || known.contains(&function)) return known[&function];
  size_t below = 0;
  for (const Block* block : function.blocks())
    for (const Value* value : *block)
      if (value->is(Op::Call)) below = std::max(below, depth_of(*value->callee, known));
  return known[&function] = below + 1;
}

}  // namespace

const Reach& CallGraph::direct_uses(const Function& function) {
  const auto [entry, is_new] = direct_.try_emplace(&function);
  if (is_new)
    for (const Block* block : function.blocks())
      for (const Value* value : *block) note(entry->second, *value);
  return entry->second;
}

Reach CallGraph::reach_of(Function& root) {
  struct Visit {
    Function* function;
    size_t next_call = 0;
  };
  Reach reach;
  std::vector<Visit> path = {{&root}};
  std::unordered_map<const Function*, bool> is_on_path = {{&root, true}};
  while (!path.empty()) {
    Visit& visit = path.back();
    const Reach& uses = direct_uses(*visit.function);
    if (visit.next_call < uses.functions.size()) {
      Function* callee = uses.functions[visit.next_call++];
      const auto [entry, is_new] = is_on_path.try_emplace(callee, true);
      if (is_new)
        path.push_back({callee});
      else if (entry->second)
        throw Error(util::concat(place_of_use(*visit.function, callee->name),
                                 "recursion is not allowed: '", source_name(callee->name),
                                 "' calls itself"));
      continue;
    }
    reach.functions.push_back(visit.function);
    reach.globals.insert(reach.globals.end(), uses.globals.begin(), uses.globals.end());
    reach.uses_printf |= uses.uses_printf;
    reach.uses_work_group_collectives |= uses.uses_work_group_collectives;
    is_on_path[visit.function] = false;
    path.pop_back();
  }
  reach.globals = closure_of(std::move(reach.globals));
  return reach;
}

std::vector<Function*> defined_functions(Function& root) {
  std::vector<Function*> functions = CallGraph().reach_of(root).functions;
  std::erase_if(functions, [](const Function* each) { return each->blocks().empty(); });
  return functions;
}

size_t call_depth(const Function& root) {
  std::unordered_map<const Function*, size_t> known;
  return depth_of(root, known);
}

CallSites find_call_sites(std::span<Function* const> functions) {
  CallSites sites;
  for (const Function* function : functions)
    for (const Block* block : function->blocks())
      for (Value* value : *block)
        if (value->is(Op::Call)) sites[value->callee].push_back(value);
  return sites;
}

std::string source_name(const std::string& symbol) {
  std::string mangled =
      symbol.substr(symbol.starts_with(abi::overload_prefix) ? abi::overload_prefix.size() : 0);
  if (!mangled.starts_with("_Z")) return symbol;
  // The demangler knows neither our suffixes nor the address space of `this`.
  mangled.resize(std::min(mangled.find('.'), mangled.size()));
  if (const size_t at = mangled.find("ZNU3AS"); at != mangled.npos)
    mangled.erase(at + 2, std::string_view("U3AS4").size());
  const std::unique_ptr<char, void (*)(void*)> text(
      __cxxabiv1::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : symbol;
}

std::string place_of_use(const Function& user, const std::string& symbol) {
  const std::vector<SourceFile>& files = user.module().files;
  const auto is_its_address = [&](const Value* operand) {
    return operand->is(Op::GlobalAddress) && operand->global->name == symbol;
  };
  for (const Block* block : user.blocks()) {
    for (const Value* value : *block) {
      const SourceLine& place = value->line;
      if (place.line == 0 || place.file >= files.size()) continue;
      if ((value->is(Op::Call) && value->callee->name == symbol) ||
          std::ranges::any_of(value->operands(), is_its_address))
        return util::concat(files[place.file].name, ':', place.line, ':', place.column, ": ");
    }
  }
  return "";
}

}  // namespace indium::nir
