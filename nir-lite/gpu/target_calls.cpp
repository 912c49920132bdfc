#include "nir-lite/gpu/target_calls.hpp"

#include "util/text.hpp"

namespace indium::nir {
namespace {

// Names have the form "asm CONSTRAINTS TEXT".
constexpr std::string_view assembly_prefix = "asm ";

}  // namespace

Value* call_intrinsic(Builder& b, const std::string& name, Type result,
                      std::span<Value* const> arguments) {
  Module& module = b.function().module();
  Function* callee = module.find_function(name);
  if (callee == nullptr) {
    callee = module.add_function(name, result);
    callee->linkage = Linkage::Import;
    for (const Value* argument : arguments) callee->add_param(argument->type);
  }
  return b.call(callee, arguments);
}

Value* call_assembly(Builder& b, const Assembly& assembly, Type result,
                     std::span<Value* const> arguments) {
  return call_intrinsic(b, util::concat(assembly_prefix, assembly.constraints, ' ', assembly.text),
                        result, arguments);
}

std::optional<Assembly> assembly_of(const Function& callee) {
  if (!callee.name.starts_with(assembly_prefix)) return std::nullopt;
  const std::string rest = callee.name.substr(assembly_prefix.size());
  const size_t space = rest.find(' ');
  return Assembly{.text = rest.substr(space + 1), .constraints = rest.substr(0, space)};
}

}  // namespace indium::nir
