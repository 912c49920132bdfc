#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "nir-lite/analysis/dominance.hpp"
#include "nir-lite/ir/syntax.hpp"
#include "nir-lite/ir/text.hpp"
#include "util/text.hpp"

namespace indium::nir {
namespace {

using namespace syntax;
using util::concat;

std::string join(const std::vector<std::string>& parts) {
  std::string text;
  for (const std::string& part : parts) text += text.empty() ? part : ", " + part;
  return text;
}

// The fields that differ from those of `defaults`, and the one named `always`.
template <typename Record>
std::string fields_text(Record record, Record defaults = {}, std::string_view always = {}) {
  const Fields fields = fields_of(record);
  const Fields default_fields = fields_of(defaults);
  std::string text;
  for (size_t index = 0; index < fields.size(); ++index) {
    const std::string_view name = fields[index].name;
    const std::string value = fields[index].get();
    if (name != always && value == default_fields[index].get()) continue;
    text += value == "true" ? concat(" ", name) : concat(" ", name, "=", value);
  }
  return text;
}

// The attribute without which an instruction would be hard to read.
std::string_view essential_attribute(Op op) {
  switch (op) {
    case Op::Math: return "function";
    case Op::Builtin: return "builtin";
    case Op::IsSpace: return "space";
    case Op::AtomicUpdate: return "combine";
    default: return {};
  }
}

std::string attributes_text(const Value& value) {
  std::string text;
  const Attributes& attributes = value.attributes;
  if (takes(value.op, AxisField) || attributes.axis != 0)
    text = concat(" ", "xyz?"[std::min(+attributes.axis, 3)]);
  const Attributes defaults{.align = default_alignment(value), .axis = attributes.axis};
  const std::string_view always = essential_attribute(value.op);
  if (attributes != defaults || !always.empty()) text += fields_text(attributes, defaults, always);
  return value.line.line != 0 ? text + fields_text(value.line) : text;
}

std::string symbol_text(std::string_view name) {
  const bool plain = !name.empty() && std::ranges::all_of(name, is_word_character);
  return plain ? concat("@", name) : "@" + quote(name);
}

std::string constant_text(const Value& constant) {
  if (constant.is(Op::Undef)) return "undef";
  std::vector<std::string> lanes;
  for (uint64_t bits : constant.literals) lanes.push_back(literal_text(constant.type, bits));
  return lanes.size() == 1 ? lanes[0] : concat("<", join(lanes), ">");
}

// Copes with invalid functions too, since the validator quotes them.
class Printer {
 public:
  explicit Printer(const Module& module) {
    std::unordered_map<std::string_view, unsigned> counts;
    for (const auto& global : module.globals) {
      const unsigned earlier = counts[global->name]++;
      globals_[global.get()] = symbol_text(global->name) + (earlier ? concat("#", earlier) : "");
    }
  }

  std::string global_text(const Global& global) {
    std::string text = concat("global ", globals_[&global], fields_text(global), "\n");
    for (const auto& [offset, target] : global.relocations)
      text += concat("  relocation ", offset, " ", globals_[target], "\n");
    return text;
  }

  std::string function_text(const Function& function) {
    const std::vector<Block*> blocks = assign_names(function);
    std::string text = signature_text(function);
    if (blocks.empty() && !function.kernel) return text + "\n";
    text += " {\n";
    if (function.kernel) {
      text += concat("  kernel", fields_text(*function.kernel), "\n");
      for (const abi::KernelArg& arg : function.kernel->args)
        text += concat("  arg", fields_text(arg), "\n");
    }
    for (const Block* block : blocks) {
      if (blocks.size() > 1) text += label(block) + ":\n";
      for (const Value* value : *block) text += concat("  ", instruction_text(*value), "\n");
    }
    return text + "}\n";
  }

  // Returns the blocks in the order of their numbers.
  std::vector<Block*> assign_names(const Function& function) {
    values_.clear();
    blocks_.clear();
    std::vector<Block*> order;
    for (const std::vector<Block*>& blocks : {reverse_postorder(function), function.blocks()})
      for (Block* block : blocks)
        if (blocks_.try_emplace(block, blocks_.size()).second) order.push_back(block);
    for (const Value* param : function.params()) values_.try_emplace(param, values_.size());
    for (const Block* block : order)
      for (const Value* value : *block)
        if (!value->type.is_void()) values_.try_emplace(value, values_.size());
    return order;
  }

  std::string instruction_text(const Value& value) {
    std::string text(name_of(value.op));
    if (!value.type.is_void()) text = concat(name(&value), " = ", text, " ", type_text(value.type));
    const std::string operands = value.is(Op::Phi) ? incoming_text(value) : operands_text(value);
    if (value.callee != nullptr)
      text += concat(" ", symbol_text(value.callee->name), "(", operands, ")");
    else if (!operands.empty())
      text += " " + operands;
    if (!value.literals.empty()) {
      std::vector<std::string> lanes;
      for (uint64_t lane : value.literals) lanes.push_back(concat(lane));
      text += concat(" [", join(lanes), "]");
    }
    return text + attributes_text(value);
  }

 private:
  std::string name(const Value* value) const {
    return values_.contains(value) ? concat("%", values_.at(value)) : "%?";
  }
  size_t number(const Block* block) const {
    return blocks_.contains(block) ? blocks_.at(block) : blocks_.size();
  }
  std::string label(const Block* block) const { return concat("b", number(block)); }

  std::string signature_text(const Function& function) const {
    std::vector<std::string> params;
    for (const Value* param : function.params())
      params.push_back(concat(name(param), ": ", type_text(param->type)));
    const std::string result = function.result.is_void() ? "" : " -> " + type_text(function.result);
    return concat("func ", symbol_text(function.name), "(", join(params), ")", result,
                  fields_text<FunctionFlags>(function));
  }

  std::string operand_text(const Value& user, const Value& operand) {
    if (operand.is(Op::GlobalAddress)) return globals_[operand.global];
    if (!operand.is(Op::Constant) && !operand.is(Op::Undef)) return name(&operand);
    std::string text = constant_text(operand);
    if (operand.type == implied_type(user, text == "true" || text == "false")) return text;
    return concat(type_text(operand.type), " ", text);
  }

  std::string operands_text(const Value& value) {
    std::vector<std::string> parts;
    for (const Value* operand : value.operands()) parts.push_back(operand_text(value, *operand));
    for (const Block* block : value.blocks()) parts.push_back(label(block));
    return join(parts);
  }

  std::string incoming_text(const Value& phi) {
    std::vector<size_t> order(std::min(phi.operands().size(), phi.blocks().size()));
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](size_t index) { return number(phi.blocks()[index]); });
    std::vector<std::string> parts;
    for (size_t index : order)
      parts.push_back(label(phi.blocks()[index]) + ": " + operand_text(phi, *phi.operand(index)));
    return join(parts);
  }

  std::unordered_map<const Global*, std::string> globals_;
  std::unordered_map<const Value*, size_t> values_;
  std::unordered_map<const Block*, size_t> blocks_;
};

}  // namespace

std::string print(const Function& function) {
  return Printer(function.module()).function_text(function);
}

std::string print(std::span<Function* const> functions) {
  std::string text;
  for (const Function* function : functions) text += (text.empty() ? "" : "\n") + print(*function);
  return text;
}

std::string print(const Module& module) {
  Printer printer(module);
  std::string text;
  for (const SourceFile& file : module.files) text += concat("file ", quote(file.name), "\n");
  for (const std::vector<SourceVariable>& variables : module.variables) {
    text += "variables\n";
    for (const SourceVariable& each : variables)
      text += concat("  variable", fields_text(each), "\n");
  }
  for (const auto& global : module.globals) text += printer.global_text(*global);
  for (const auto& function : module.functions)
    text += (text.empty() ? "" : "\n") + printer.function_text(*function);
  return text;
}

std::string print(const Value& instruction) {
  const Function& function = instruction.block()->function();
  Printer printer(function.module());
  printer.assign_names(function);
  return printer.instruction_text(instruction);
}

}  // namespace indium::nir
