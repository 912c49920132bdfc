// Random expressions, and the helpers that build given ones.
#pragma once

#include "tests/kernels/generator/ast.hpp"
#include "tests/support/random.hpp"

namespace indium::generator {

Expression constant(Type type, uint64_t bits);
Expression read(const Variable* variable);
Expression read(const Variable* array, Expression index);
Expression query(Op op, unsigned axis);
Expression cast(Type type, Expression operand);
Expression binary(Op op, Expression a, Expression b);
Expression binary(Op op, Expression a, uint64_t b);
// Plain C arithmetic, for operands that are known to be small.
Expression exact(Op op, Expression a, Expression b);
Expression exact(Op op, Expression a, uint64_t b);

// A buffer in which each work-item has `share` elements to itself.
struct Output {
  enum Layout : uint8_t { Together, Apart, Reversed };
  const Variable* buffer;
  unsigned share;
  Layout layout;
  unsigned offset;
};

// What the code at some place in a function can use.
struct Scope {
  std::vector<const Variable*> readable;
  std::vector<const Variable*> writable;
  std::vector<const Variable*> global_ids;  // The linear ID from 0, as int, uint and size_t.
  const Variable* local_id = nullptr;       // Linear too; null where groups do not matter.
  const Variable* group_size = nullptr;
  const Variable* counter = nullptr;  // Of the innermost `for`; it stays below `counter_limit`.
  unsigned counter_limit = 0;
  std::vector<const Variable*> inputs;
  std::vector<Output> outputs;
  std::vector<const Variable*> tiles;  // Those that no work-item is writing.
};

constexpr unsigned max_items = 250;
constexpr unsigned input_length = 1024;
constexpr unsigned row_length = 12;

// One of each width that integers and floats have.
std::vector<Type> scalar_types(test::Random& random, const Features& features);
Type random_type(test::Random& random, const Features& features);
uint64_t random_bits(test::Random& random, Type type);

class Expressions {
 public:
  // With `uniform`, each expression has one value in a whole group.
  Expressions(test::Random& random, const Program& program, const Features& features,
              const Scope& scope, bool uniform)
      : random_(random), program_(program), features_(features), scope_(scope), uniform_(uniform) {}

  Expression any(Type type, unsigned depth);
  Expression condition(unsigned depth);
  Expression bounds_check();
  Expression below(Expression limit, unsigned depth);  // A uint.

  Expression element_of(const Variable* variable, unsigned depth);
  Expression own_element(const Output& output);
  Expression own_element(const Output& output, const Expression& id, const Expression& part) const;
  // An index into an input that at least `row_length` elements follow.
  Expression row_start();
  Expression adapt(Expression value, Type type);
  Expression tile_element(const Variable* tile, unsigned depth);

 private:
  Expression leaf(Type type, unsigned depth);
  Expression position();
  Expression input_element(unsigned depth);
  Expression guarded_input(const Variable* input);
  Expression integer(Type type, unsigned depth);
  Expression division(Type type, unsigned depth);
  Expression real(Type type, unsigned depth);
  Expression choice(Type type, unsigned depth);
  Expression comparison(Type type, unsigned depth);
  Expression call(Op op, Type type, unsigned arity, unsigned depth);

  test::Random& random_;
  const Program& program_;
  const Features& features_;
  const Scope& scope_;
  bool uniform_;
};

}  // namespace indium::generator
