// Random statements.
#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "tests/kernels/generator/expressions.hpp"

namespace indium::generator {

// A buffer that only one kind of atomic changes, so that the order does not matter.
struct Accumulator {
  const Variable* buffer;
  Op op;
};

// Lock i guards element i of `data`, which only `op` changes.
struct Locks {
  const Variable* words;
  const Variable* data;
  Protocol protocol;
  Op op;
};

// A place in a function.
struct Context {
  Scope scope;
  std::vector<Accumulator> accumulators;
  std::vector<Locks> locks;
  std::vector<const Function*> callable;
  std::optional<Expression> sum;  // If it is set, nothing else in global memory is written.
  const Variable* written_tile = nullptr;  // Each work-item may write its own element.

  bool is_uniform = true;  // A group arrives here all together, or not at all.
  bool can_break = false;
  bool can_continue = false;
  bool can_return = false;
  struct Label {
    unsigned number;
    const Variable* jumps_taken;
  };
  std::vector<Label> labels;

  unsigned depth = 0;
  unsigned repeats = 1;  // How often it may run.

  // Inside something that only some work-items enter. They must not leave uniform code alone.
  Context divergent() const;
};

constexpr unsigned max_depth = 5;
constexpr unsigned max_repeats = 60;
constexpr unsigned expression_depth = 2;

Statement assign(Expression target, Expression value);
Statement guarded(Expression condition, std::vector<Statement> body);
Statement essential(Statement statement);

Variable* add_variable(Program& program, Variable variable);

class Statements {
 public:
  Statements(test::Random& random, Program& program, const Features& features, Function& function)
      : random_(random), program_(program), features_(features), function_(function) {}

  // Stops adding control flow after about `size` statements.
  Statement block_of_size(const Context& context, unsigned size);
  Statement call(const Context& context, const Function* callee);
  Statement final_return(const Context& context);
  Expressions expressions(const Context& context, bool uniform) {
    return {random_, program_, features_, context.scope, uniform};
  }
  // These must be zero when the function starts.
  const std::vector<const Variable*>& counters() const { return counters_; }

 private:
  Expressions any_expressions(const Context& context);
  Context nested(const Context& context);
  const Variable* add_counter(Type type, bool uniform, unsigned depth);

  Statement block(const Context& context);
  Statement statement(const Context& context);
  Statement simple(const Context& context);
  Statement assignment(const Context& context);
  Statement accumulate(const Context& context, const Expression& value);
  Statement neighbours(const Context& context);
  Statement row_walk(const Context& context);
  Statement branch(const Context& context);
  Statement jump(const Context& context);
  Statement jump_to_label(const Context& context, const Context::Label& label);
  Statement loop(const Context& context);
  Statement loop(const Context& context, Statement::Kind kind);
  Statement selection(const Context& context);
  Statement labelled(const Context& context);
  Statement exchange(const Context& context);

  // These are in special_statements.cpp.
  std::optional<Statement> special(const Context& context, bool can_loop);
  std::optional<Statement> affordable_call(const Context& context);
  Statement light_branch(const Context& context, unsigned levels);
  Statement light_assignment(const Context& context);
  Expression any_element(const Variable* variable);
  Statement side_entry(const Context& context);
  Statement summing_loops(const Context& context);
  Statement add_to_sum(const Context& context);
  Statement locked(const Context& context);
  Statement initialise_record(const Context& context);
  Statement copy_part(const Context& context);

  test::Random& random_;
  Program& program_;
  const Features& features_;
  Function& function_;
  std::vector<const Variable*> counters_;
  std::map<std::tuple<unsigned, Type::Kind, unsigned, bool>, const Variable*> shared_counters_;
  int budget_ = 0;
  unsigned label_count_ = 0;
};

}  // namespace indium::generator
