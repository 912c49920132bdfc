#include "compiler/program/named_passes.hpp"

#include <algorithm>
#include <bit>
#include <unordered_set>

#include "compiler/program/command.hpp"
#include "compiler/program/jobs.hpp"
#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/ir/text.hpp"
#include "nir-lite/passes/layout.hpp"
#include "nir-lite/passes/link.hpp"
#include "nir-lite/passes/pass_list.hpp"
#include "util/text.hpp"

namespace indium::compiler {
namespace {

using nir::Function;
using util::concat;

unsigned needs_of(const nir::Contract& contract) {
  return contract.needs | (contract.optional ? +nir::NotFinal : 0);
}

std::string contract_line(std::string_view verb, unsigned properties) {
  if (properties == 0) return {};
  const unsigned others = nir::Everything & ~properties;
  if (others == 0) return concat("  ", verb, " everything\n");
  if (std::popcount(others) < std::popcount(properties))
    return concat("  ", verb, " everything but ", nir::describe_properties(others), '\n');
  return concat("  ", verb, ' ', nir::describe_properties(properties), '\n');
}

const nir::NamedPass& find_pass(const nir::PassList& list, std::string_view name,
                                std::string_view driver) {
  const auto found = std::ranges::find(list, name, &nir::NamedPass::name);
  if (found == list.end())
    throw UsageError(concat(driver, " has no pass '", name, "'; '--pass list' names those it has"));
  return *found;
}

// Null if the module has none.
Function* choose_kernel(const nir::Module& module, std::string_view name) {
  std::vector<Function*> fitting;
  std::string known;
  for (const auto& function : module.functions) {
    if (!function->kernel || function->blocks().empty()) continue;
    if (name.empty() || function->kernel->name == name) fitting.push_back(function.get());
    known += ' ' + function->kernel->name;
  }
  if (known.empty() && name.empty()) return nullptr;
  if (known.empty()) throw nir::Error("the program has no kernel");
  if (fitting.size() != 1) throw UsageError("--kernel must name one of:" + known);
  return fitting[0];
}

// A layout that the text spells out is left alone.
void lay_out(nir::Module& module, const Function& kernel) {
  if (kernel.kernel->hidden_offset != 0 || kernel.kernel->local_size != 0 ||
      std::ranges::any_of(module.globals,
                          [](const auto& global) { return global->offset.has_value(); }))
    return;
  const KernelLayout layout = layout_for(nir::describe(module), kernel.kernel->name);
  nir::apply_layout(module, layout.kernel, layout.printf_strings);
}

// Each after those that it calls, as in a real compile. Throws Error for recursion.
std::vector<Function*> functions_with_bodies(const nir::Module& module) {
  std::vector<Function*> order;
  std::unordered_set<const Function*> seen;
  for (const auto& root : module.functions) {
    if (seen.contains(root.get())) continue;
    for (Function* function : nir::defined_functions(*root))
      if (seen.insert(function).second) order.push_back(function);
  }
  return order;
}

// The runner would take this for a fault of the compiler's.
void require_needs(const nir::NamedPass& pass, const Function& function) {
  const unsigned needs = needs_of(pass.contract);
  if (const unsigned lacking = needs & ~nir::holding(function, needs))
    throw nir::Error(concat("@", function.name, " lacks what ", pass.name,
                            " needs: ", nir::describe_properties(lacking)));
}

}  // namespace

std::string describe_passes(const KernelRequest& request) {
  nir::PassList list = find_backend(request.driver).passes(request);
  std::ranges::sort(list, {}, &nir::NamedPass::name);
  std::string text;
  for (const nir::NamedPass& pass : list)
    text += concat(pass.name, pass.contract.optional ? " (optional)\n" : "\n",
                   contract_line("needs", needs_of(pass.contract)),
                   contract_line("keeps", pass.contract.keeps),
                   contract_line("gives", pass.contract.gives));
  return text;
}

std::string run_named_passes(nir::Module& module, std::span<const std::string> names,
                             const KernelRequest& request, const pipe::CodeOptions& options) {
  const nir::PassList list = find_backend(request.driver).passes(request);
  const Function* kernel = choose_kernel(module, request.kernel);
  module.printf_strings = nir::collect_printf_strings(module);
  if (kernel != nullptr) lay_out(module, *kernel);
  // A pass may take the kernel's information from it, or replace the function.
  const abi::KernelInfo info = kernel != nullptr ? *kernel->kernel : abi::KernelInfo();
  const std::string kernel_function = kernel != nullptr ? kernel->name : "";

  nir::PassRunner passes;
  passes.validating = true;
  passes.optimizing = options.optimize;
  std::string notes;
  for (const std::string& name : names) {
    const nir::NamedPass& pass = find_pass(list, name, request.driver);
    std::vector<Function*> functions = functions_with_bodies(module);
    if (functions.empty()) throw nir::Error("no function has a body");
    Function* root = module.find_function(kernel_function);
    if (root != nullptr && !request.kernel.empty()) functions = nir::defined_functions(*root);
    if (root == nullptr) root = functions.back();
    if (pass.takes_root) functions = {root};

    bool changed = false;
    for (Function* function : functions) {
      require_needs(pass, *function);
      changed |= pass.run({*function, *root, info, passes});
    }
    if (!changed) notes += concat("// ", name, " changed nothing\n");
  }
  return notes + nir::print(module);
}

}  // namespace indium::compiler
