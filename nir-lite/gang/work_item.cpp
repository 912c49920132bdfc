#include "nir-lite/gang/work_item.hpp"

#include "nir-lite/ir/edit.hpp"

namespace indium::nir {

void add_item_params(Function& function) {
  for (unsigned index = 0; index < item_param_count; ++index) {
    const bool is_number =
        index < first_group_param || index == static_cast<unsigned>(ItemParam::Slots);
    function.add_param(is_number ? i64 : Type::pointer(Space::Private));
  }
}

bool bind_work_item(Function& kernel) {
  kernel.kernel.reset();
  add_item_params(kernel);
  rewrite(kernel, [&](Builder&, Value* value) -> Value* {
    switch (value->op) {
      case Op::LocalId: return kernel.params()[value->attributes.axis];
      case Op::LocalLinearId: return param(kernel, ItemParam::LinearId);
      case Op::SubGroupLocalId: return param(kernel, ItemParam::Lane);
      case Op::SubGroupId: return param(kernel, ItemParam::SubGroupId);
      default: return nullptr;
    }
  });
  return true;
}

Divergence group_divergence(const Function& function) {
  std::vector<Shape> params(first_group_param, Shape::varying());
  params.resize(item_param_count, Shape::uniform());
  return {function, {.params = std::move(params), .whole_group = true}};
}

Divergence row_divergence(const Function& function, const GangTarget& target, unsigned columns,
                          unsigned axis) {
  std::vector<Shape> params(item_param_count, Shape::uniform());
  for (ItemParam moving : {static_cast<ItemParam>(axis), ItemParam::LinearId, ItemParam::Lane})
    params[static_cast<unsigned>(moving)] = Shape::strided(1);
  return {function,
          {.gang = {columns != 0 ? columns : target.native_width()},
           .params = std::move(params),
           .aligned_ids = true,
           .small_objects = target.small_objects,
           .may_bet = true}};
}

}  // namespace indium::nir
