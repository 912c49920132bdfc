#include "tests/kernels/generator/statements.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace indium::generator {
namespace {

constexpr unsigned max_jumps_taken = 4;

Statement increment(const Variable* counter) {
  return essential(assign(read(counter), exact(Op::Add, read(counter), 1)));
}

}  // namespace

Context Context::divergent() const {
  Context inner = *this;
  if (!is_uniform) return inner;
  inner.is_uniform = inner.can_break = inner.can_continue = inner.can_return = false;
  inner.labels.clear();
  std::erase_if(inner.scope.writable,
                [](const Variable* variable) { return variable->is_uniform; });
  std::erase_if(inner.callable, [](const Function* function) { return function->body.is_uniform; });
  return inner;
}

Statement assign(Expression target, Expression value) {
  return {.kind = Statement::Assign, .target = std::move(target), .value = std::move(value)};
}

Statement guarded(Expression condition, std::vector<Statement> body) {
  return {.kind = Statement::If,
          .value = std::move(condition),
          .body = {{.body = std::move(body)}, {}}};
}

Statement essential(Statement statement) {
  statement.is_essential = true;
  return statement;
}

Variable* add_variable(Program& program, Variable variable) {
  for (const Variable& other : program.variables)
    if (other.storage == variable.storage) variable.slot += std::max(other.length, 1U);
  return &program.variables.emplace_back(std::move(variable));
}

// Divergent code gets its share of uniform values, which a compiler treats apart.
Expressions Statements::any_expressions(const Context& context) {
  return expressions(context, random_.one_in(4));
}

Context Statements::nested(const Context& context) {
  Context inner = random_.one_in(2) ? context : context.divergent();
  ++inner.depth;
  return inner;
}

// A long kernel's loops share counters, unless one is inside the other. Hundreds of them, all live
// to the end, would make it slow to compile.
const Variable* Statements::add_counter(Type type, bool uniform, unsigned depth) {
  const Variable*& shared = shared_counters_[{depth, type.kind, type.bits, uniform}];
  if (features_.is_long && shared != nullptr) return shared;
  const Variable* counter = add_variable(
      program_, {.name = util::concat("i", counters_.size()), .type = type, .is_uniform = uniform});
  function_.locals.push_back(counter);
  shared = counter;
  return counters_.emplace_back(counter);
}

Statement Statements::block_of_size(const Context& context, unsigned size) {
  Statement result{.is_uniform = context.is_uniform};
  for (budget_ = static_cast<int>(size); budget_ > 0;) result.body.push_back(statement(context));
  return result;
}

Statement Statements::block(const Context& context) {
  Statement result{.is_uniform = context.is_uniform};
  for (unsigned count = random_.between(1, 3); count > 0; --count)
    result.body.push_back(statement(context));
  return result;
}

Statement Statements::statement(const Context& context) {
  const bool nests = --budget_ > 0 && context.depth < max_depth;
  const bool repeats = nests && context.repeats * 5 <= max_repeats;
  const bool jumps = context.can_break || context.can_continue || !context.labels.empty();
  if (std::optional<Statement> chosen = special(context, repeats)) return std::move(*chosen);
  const unsigned kind = random_.below(20);
  if (kind < 3 && nests) return branch(nested(context));
  if (kind >= 3 && kind < 6 && repeats) return loop(nested(context));
  if (kind == 6 && nests) return selection(nested(context));
  if (kind == 7 && repeats) return labelled(nested(context));
  if ((kind == 8 || kind == 9) && (jumps || (context.can_return && kind == 8)))
    return jump(context);
  if (context.sum) return simple(context);
  if (kind == 10 && !context.callable.empty() && context.repeats <= 10 && !features_.call_trees)
    return call(context, random_.pick(context.callable));
  if (kind >= 11 && kind < 15 && context.is_uniform && !program_.tiles.empty())
    return exchange(context);
  if (kind == 15 && (!features_.is_long || random_.one_in(4)))
    return repeats && random_.one_in(2) ? row_walk(context) : neighbours(context);
  return simple(context);
}

Statement Statements::simple(const Context& context) {
  if (context.sum) return random_.one_in(6) ? add_to_sum(context) : assignment(context);
  Expressions values = any_expressions(context);
  auto store = [&](Statement::Kind kind, const Expression& target, Op op = Op::Add) {
    return Statement{.kind = kind,
                     .target = target,
                     .value = values.any(target.type, expression_depth),
                     .op = op};
  };
  const unsigned kind = random_.below(12);
  if (context.written_tile != nullptr && kind >= 6)
    return store(Statement::Assign, read(context.written_tile, read(context.scope.local_id)));
  if (kind < 2)
    return store(Statement::Assign,
                 expressions(context, false).own_element(random_.pick(context.scope.outputs)));
  if (kind == 2) {
    const auto [buffer, op] = random_.pick(context.accumulators);
    return store(Statement::Atomic, any_expressions(context).element_of(buffer, 1), op);
  }
  if (kind != 3) return assignment(context);
  const std::deque<Record>& records = function_.records;
  const unsigned to = random_.below(records.size());
  return {.kind = Statement::CopyRecord,
          .records = {&records[to], &records[(to + 1) % records.size()]}};
}

Statement Statements::assignment(const Context& context) {
  const Variable* variable = random_.pick(context.scope.writable);
  Expressions values = expressions(context, variable->is_uniform || random_.one_in(5));
  Expression target = values.element_of(variable, 1);
  if (target.type.lanes > 1 && random_.one_in(2)) {
    const unsigned lane = random_.below(target.type.lanes);
    std::vector<uint64_t> lanes{lane, (lane + 1) % target.type.lanes};
    lanes.resize(random_.between(1, 2));
    target = {Op::Swizzle, target.type.with_lanes(lanes.size()), {target}, lanes};
  }
  Expression value = values.any(target.type, expression_depth);
  // Building on the old value keeps earlier statements visible in the result.
  if (!random_.one_in(3))
    value = binary(random_.pick({Op::Add, Op::Sub}), target, std::move(value));
  return assign(std::move(target), std::move(value));
}

Statement Statements::accumulate(const Context& context, const Expression& value) {
  Expressions values = expressions(context, false);
  const Expression sum = values.element_of(random_.pick(context.divergent().scope.writable), 0);
  return assign(sum, binary(Op::Sub, values.adapt(value, sum.type), sum));
}

// Accesses side by side, as to the fields of a struct, which a compiler may join.
Statement Statements::neighbours(const Context& context) {
  Expressions values = expressions(context, false);
  const Variable* input = random_.pick(context.scope.inputs);
  const Output output = random_.pick(context.scope.outputs);
  const Expression start = values.row_start();
  const Expression id = read(random_.pick(context.scope.global_ids));
  const bool loads = random_.one_in(2);
  const unsigned count = random_.between(2, 8);
  const unsigned first = random_.below(count);
  Statement result;
  for (unsigned step = 0; step < count; ++step) {
    const unsigned place = (first + step) % count;
    const Expression own = values.own_element(output, id, constant(id.type, place % output.share));
    if (loads || random_.one_in(8))
      result.body.push_back(
          accumulate(context, loads ? read(input, exact(Op::Add, start, place)) : own));
    else
      result.body.push_back(assign(own, values.adapt(exact(Op::Add, id, step), own.type)));
  }
  return result;
}

// Each work-item sums a row of its own.
Statement Statements::row_walk(const Context& context) {
  const Variable* input = random_.pick(context.scope.inputs);
  const Expression start = expressions(context, false).row_start();
  const Variable* counter = add_counter(start.type, false, context.depth + 1);
  const Expression length = expressions(context, true).below(constant(uint_type, row_length), 0);
  return {
      .kind = Statement::For,
      .value = binary(Op::Less, read(counter), cast(start.type, length)),
      .body = {assign(read(counter), constant(start.type, random_.below(2))), increment(counter),
               accumulate(context, read(input, exact(Op::Add, start, read(counter))))}};
}

Statement Statements::call(const Context& context, const Function* callee) {
  function_.calls_run += context.repeats * callee->calls_run;
  const unsigned record = random_.below(function_.records.size());
  Statement result{.kind = Statement::Call,
                   .callee = callee,
                   .records = {&function_.records[record], &function_.records[random_.below(2)]},
                   .is_uniform = callee->body.is_uniform};
  // The first local of every function has the helpers' result type.
  result.target = read(function_.locals[0]);
  for (const Variable* param : callee->params) {
    Expressions values = expressions(context, param->is_uniform || random_.one_in(3));
    result.body.push_back(essential(assign(read(param), values.any(param->type, 1))));
  }
  if (!features_.call_trees) return result;
  result.records.push_back(&function_.records[random_.below(2)]);
  if (random_.one_in(2)) {
    result.records.push_back(&function_.records[1 - record]);
    result.value = expressions(context, false).condition(0);
  }
  return result;
}

Statement Statements::branch(const Context& context) {
  return {.kind = Statement::If,
          .value = expressions(context, context.is_uniform || random_.one_in(4)).condition(1),
          .body = {block(context), random_.one_in(2) ? block(context) : Statement{}},
          .is_uniform = context.is_uniform};
}

Statement Statements::final_return(const Context& context) {
  if (function_.result == nullptr) return {.kind = Statement::Return};
  return {.kind = Statement::Return,
          .target = read(function_.result),
          .value = any_expressions(context).any(function_.result->type, expression_depth)};
}

Statement Statements::jump(const Context& context) {
  if (!context.labels.empty() && random_.one_in(2))
    return jump_to_label(context, random_.pick(context.labels));
  std::vector<Statement::Kind> kinds;
  if (context.can_break) kinds.insert(kinds.end(), 3, Statement::Break);
  if (context.can_continue) kinds.insert(kinds.end(), 3, Statement::Continue);
  // A group that leaves the kernel early shows little.
  if (context.can_return &&
      (function_.result != nullptr || !context.is_uniform || random_.one_in(4)))
    kinds.push_back(Statement::Return);
  if (kinds.empty()) return simple(context);
  const Statement::Kind kind = random_.pick(kinds);
  Expression condition = expressions(context, context.is_uniform || random_.one_in(4)).condition(1);
  return guarded(
      std::move(condition),
      {simple(context), kind == Statement::Return ? final_return(context) : Statement{kind}});
}

Statement Statements::jump_to_label(const Context& context, const Context::Label& label) {
  Expression wanted = expressions(context, context.is_uniform || random_.one_in(4)).condition(1);
  Expression allowed = binary(Op::Less, read(label.jumps_taken), max_jumps_taken);
  return guarded(binary(Op::Both, std::move(wanted), std::move(allowed)),
                 {increment(label.jumps_taken), {.kind = Statement::Goto, .label = label.number}});
}

Statement Statements::loop(const Context& context) {
  return loop(context,
              random_.pick({Statement::For, Statement::For, Statement::While, Statement::DoWhile}));
}

Statement Statements::loop(const Context& context, Statement::Kind kind) {
  const Variable* counter = add_counter(random_.pick({int_type, uint_type, ulong_type}),
                                        context.is_uniform, context.depth);
  const unsigned trips = random_.between(2, 5);
  Expressions bounds = expressions(context, context.is_uniform || random_.one_in(3));
  const Expression bound =
      random_.one_in(3) ? constant(counter->type, trips)
                        : cast(counter->type, bounds.below(constant(uint_type, trips + 1), 1));
  Expression condition = binary(Op::Less, read(counter), bound);
  if (random_.one_in(6)) condition = binary(Op::Both, condition, bounds.condition(1));
  const Expression start =
      random_.one_in(4) ? bounds.below(constant(uint_type, trips), 0) : constant(counter->type, 0);

  Context inner = context;
  inner.can_break = inner.can_continue = true;
  inner.repeats *= trips;
  inner.scope.readable.insert(inner.scope.readable.end(), 3, counter);
  inner.scope.counter = counter;
  inner.scope.counter_limit = kind == Statement::For ? trips : trips + 1;
  return {
      .kind = kind,
      .value = std::move(condition),
      .body = {assign(read(counter), cast(counter->type, start)), increment(counter), block(inner)},
      .is_uniform = context.is_uniform};
}

Statement Statements::selection(const Context& context) {
  const unsigned cases = random_.between(2, 5);
  Expressions values = expressions(context, context.is_uniform || random_.one_in(4));
  Statement result{.kind = Statement::Switch,
                   .value = values.below(constant(uint_type, cases + 1), 1),
                   .is_uniform = context.is_uniform};
  Context inner = context;
  inner.can_break = true;
  while (result.body.size() < cases) {
    Statement& part = result.body.emplace_back(block(inner));
    if (!random_.one_in(3)) part.body.push_back({Statement::Break});
  }
  return result;
}

// The first block may leap into the middle of a cycle, which makes it irreducible.
Statement Statements::labelled(const Context& context) {
  const Variable* jumps_taken = add_counter(int_type, context.is_uniform, context.depth);
  Statement region{
      .kind = Statement::Labelled, .label = label_count_, .is_uniform = context.is_uniform};
  Context inner = context;
  inner.repeats *= max_jumps_taken + 1;
  std::vector<Context::Label> own;
  for (unsigned count = random_.between(3, 4); count > 0; --count)
    own.push_back({label_count_++, jumps_taken});
  inner.labels.insert(inner.labels.end(), own.begin(), own.end());
  while (region.body.size() < own.size()) {
    Statement part = block(inner);
    const Context::Label target =
        region.body.empty() ? own[2] : own[random_.between(1, own.size() - 1)];
    part.body.push_back(jump_to_label(inner, target));
    region.body.push_back(std::move(part));
  }
  return {.body = {essential(assign(read(jumps_taken), constant(int_type, 0))), std::move(region)},
          .is_uniform = context.is_uniform};
}

// No work-item reads a tile between the barriers that enclose its writes.
Statement Statements::exchange(const Context& context) {
  const Variable* tile = random_.pick(program_.tiles);
  Context inner = context.divergent();
  std::erase(inner.scope.tiles, tile);
  inner.callable.clear();
  inner.depth = std::max(inner.depth, max_depth - 1);
  Expressions values = expressions(inner, false);
  const Expression own = read(tile, read(inner.scope.local_id));
  Statement writes;
  if (tile->type == uint_type && random_.one_in(2)) {
    writes.body = {{.kind = Statement::Atomic,
                    .target = any_expressions(inner).tile_element(tile, 1),
                    .value = values.any(uint_type, expression_depth),
                    .op = random_.pick({Op::Add, Op::Xor, Op::Max})}};
  } else {
    inner.written_tile = tile;
    if (random_.one_in(2)) writes = block(inner);
    writes.body.push_back(assign(own, values.any(tile->type, expression_depth)));
  }
  if (random_.one_in(4)) writes.body = {guarded(values.condition(1), writes.body)};

  const Expression seen = expressions(context, false).tile_element(tile, 1);
  return {.body = {{.kind = Statement::Barriers, .body = {std::move(writes)}, .is_uniform = true},
                   accumulate(context, seen)},
          .is_uniform = true};
}

}  // namespace indium::generator
