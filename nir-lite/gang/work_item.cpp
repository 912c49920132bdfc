#include "nir-lite/gang/work_item.hpp"

#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {

namespace {

Type type_of_item_param(unsigned index) {
  const bool is_number =
      index < first_group_param || index == static_cast<unsigned>(ItemParam::Slots);
  return is_number ? i64 : Type::pointer(Space::Private);
}

void bind_function(Function& function) {
  add_item_params(function);
  rewrite(function, [&](Builder& b, Value* value) -> Value* {
    switch (value->op) {
      case Op::LocalId: return function.params()[value->attributes.axis];
      case Op::LocalLinearId: return param(function, ItemParam::LinearId);
      case Op::SubGroupLocalId: return param(function, ItemParam::Lane);
      case Op::SubGroupId: return param(function, ItemParam::SubGroupId);
      case Op::Call: {
        std::vector<Value*> arguments;
        for (unsigned index = 0; index < item_param_count; ++index)
          arguments.push_back(b.undef(type_of_item_param(index)));
        arguments.insert(arguments.end(), value->operands().begin(), value->operands().end());
        value->set_operands(arguments);
        return value;
      }
      default: return nullptr;
    }
  });
}

}  // namespace

void add_item_params(Function& function) {
  std::vector<Value*> params;
  for (unsigned index = 0; index < item_param_count; ++index)
    params.push_back(function.create(Op::Param, type_of_item_param(index)));
  params.insert(params.end(), function.params().begin(), function.params().end());
  function.set_params(std::move(params));
}

bool has_item_params(const Function& function) {
  for (unsigned index = 0; index < item_param_count; ++index)
    if (index >= function.params().size() ||
        function.params()[index]->type != type_of_item_param(index))
      return false;
  return true;
}

bool bind_work_item(Function& kernel) {
  for (Function* function : defined_functions(kernel)) {
    function->kernel.reset();
    bind_function(*function);
  }
  forward_item_params(kernel);
  return true;
}

void forward_item_params(Function& kernel) {
  for (const Function* function : defined_functions(kernel))
    for (const Block* block : function->blocks())
      for (Value* call : *block)
        for (unsigned index = 0; call->is(Op::Call) && index < item_param_count; ++index)
          if (call->operand(index)->is(Op::Undef) && !call->callee->params()[index]->uses().empty())
            call->set_operand(index, function->params()[index]);
}

Divergence group_divergence(const Function& function, bool gangs_run_apart) {
  std::vector<Shape> params(first_group_param, Shape::varying());
  params.resize(item_param_count, Shape::uniform());
  params.resize(function.params().size(), Shape::varying());
  return {function,
          {.params = std::move(params), .whole_group = true, .gangs_run_apart = gangs_run_apart}};
}

Divergence row_divergence(const Function& function, const GangTarget& target, unsigned columns,
                          unsigned axis) {
  std::vector<Shape> params(item_param_count, Shape::uniform());
  for (ItemParam moving : {static_cast<ItemParam>(axis), ItemParam::LinearId, ItemParam::Lane})
    params[static_cast<unsigned>(moving)] = Shape::strided(1);
  params.resize(function.params().size(), Shape::varying());
  return {function,
          {.gang = {columns != 0 ? columns : target.native_width()},
           .params = std::move(params),
           .aligned_ids = true,
           .small_objects = target.small_objects,
           .may_speculate = true}};
}

}  // namespace indium::nir
