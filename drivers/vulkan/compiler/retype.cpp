#include "drivers/vulkan/compiler/retype.hpp"

namespace indium::vulkan {

using namespace nir;

bool retype_as_integers(Function& function, const std::function<bool(Type)>& matches) {
  bool changed = false;
  for (const Block* block : function.blocks()) {
    for (Value* value : *block) {
      for (size_t index = 0; index < value->operands().size(); ++index) {
        const Value& operand = *value->operand(index);
        if (operand.block() != nullptr || !matches(operand.type)) continue;
        const Type type = operand.type.as_int();
        value->set_operand(index, operand.is(Op::Constant)
                                      ? function.constant_lanes(type, operand.literals)
                                      : function.undef(type));
        changed = true;
      }
      if (!matches(value->type)) continue;
      value->type = value->type.as_int();
      changed = true;
    }
  }
  return changed;
}

}  // namespace indium::vulkan
