#include "nir-lite/gang/callees.hpp"

#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/gang/remarks.hpp"
#include "nir-lite/gang/shape_rules.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {
namespace {

// Makes `shapes` general enough for `others` too, and returns whether they were not yet.
bool generalize(std::vector<Shape>& shapes, std::span<const Shape> others) {
  const std::vector<Shape> before = shapes;
  shapes.resize(others.size());
  for (size_t index = 0; index < others.size(); ++index)
    shapes[index] = join(shapes[index], others[index]);
  return shapes != before;
}

}  // namespace

Vectorized GangCallees::vectorize(Function& scalar, VectorizeOptions options) {
  options.target = target_;
  plan_shapes(scalar, options);
  return make(scalar, std::move(options));
}

// Callers come first, so that all calls of a function are known before it is looked into.
void GangCallees::plan_shapes(Function& root, const VectorizeOptions& options) {
  const std::vector<Function*> functions = defined_functions(root);
  if (functions.size() == 1) return;
  planned_.clear();
  for (auto at = functions.rbegin(); at != functions.rend(); ++at) {
    const Function& function = **at;
    const Divergence divergence = divergence_for(
        function, &function == &root ? options : callee_options(options.gang, planned_[&function]));
    for (const Block* block : function.blocks())
      for (const Value* value : *block)
        if (value->is(Op::Call))
          generalize(planned_[value->callee], argument_shapes(*value, divergence));
  }
}

// A new form covers the last one as well, so that there are never many.
const GangCallee& GangCallees::form_of(Function& scalar, Gang gang, Shapes shapes) {
  generalize(shapes, planned_[&scalar]);
  std::deque<Form>& forms = forms_[&scalar];
  for (const Form& form : forms) {
    if (form.gang != gang) continue;
    generalize(shapes, form.callee.params);
    if (shapes == form.callee.params) return form.callee;
  }
  Function* function = make(scalar, callee_options(gang, shapes)).function;
  function->no_inline = true;
  return forms.emplace_back(Form{gang, {function, std::move(shapes)}}).callee;
}

VectorizeOptions GangCallees::callee_options(Gang gang, Shapes shapes) const {
  return {.gang = gang,
          .target = target_,
          .params = std::move(shapes),
          .masked = true,
          .is_callee = true};
}

Vectorized GangCallees::make(Function& scalar, VectorizeOptions options) {
  options.find_callee = [this, gang = options.gang](Function& callee,
                                                    Shapes shapes) -> const GangCallee& {
    return form_of(callee, gang, std::move(shapes));
  };
  if (passes_.remarks.wanted && !options.is_fallback)
    remark_on_lanes(scalar, options, passes_.remarks);
  Vectorized result{};
  passes_.derive("vectorize", vectorize_contract, scalar, [&]() -> Function& {
    return *(result = nir::vectorize(scalar, options)).function;
  });
  clean_up(*result.function, passes_);
  return result;
}

}  // namespace indium::nir
