#include "nir-lite/spirv/selection.hpp"

#include <unordered_set>

namespace indium::nir::spirv {

void keep_functions_of(std::string_view kernel, const Source& source, Code declarations,
                       std::vector<Code>& functions) {
  std::vector<Id> pending;
  for (const Instruction& in : declarations)
    if (in.opcode == spv::OpEntryPoint && in.string(2) == kernel) pending.push_back(in[1]);
  std::unordered_map<Id, Code> code;
  for (const Code function : functions) code[function[0].result] = function;
  std::unordered_set<Id> needed;
  while (!pending.empty()) {
    const Id function = pending.back();
    pending.pop_back();
    if (!needed.insert(function).second) continue;
    if (source.decorations(function).linkage == Linkage::Import) return;
    for (const Instruction& in : code[function])
      if (in.opcode == spv::OpFunctionCall) pending.push_back(in[0]);
  }
  std::erase_if(functions, [&](Code function) { return !needed.contains(function[0].result); });
}

}  // namespace indium::nir::spirv
