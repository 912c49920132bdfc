// The statements that a program has only when its Features ask for them.
#include <algorithm>
#include <utility>

#include "tests/kernels/generator/statements.hpp"

namespace indium::generator {
namespace {

// Keeps a call tree quick to evaluate, and to inline where a back end has to.
constexpr unsigned max_calls_run = 40;

bool has_block_that_repeats(const Statement& statement) {
  return (statement.kind == Statement::For || statement.kind == Statement::While ||
          statement.kind == Statement::DoWhile) &&
         statement.body[2].kind == Statement::Block;
}

}  // namespace

// Draws no random number for a feature that is off, so that a seed's plain program stays the same.
std::optional<Statement> Statements::special(const Context& context, bool can_loop) {
  if (features_.is_long && !context.sum && !random_.one_in(3))
    return light_branch(context, random_.between(1, 5));
  const unsigned rarity = features_.is_long ? 8 : 4;
  if (features_.side_entries && can_loop && random_.one_in(rarity))
    return context.sum || random_.one_in(2) ? side_entry(nested(context)) : summing_loops(context);
  if (context.sum) return std::nullopt;
  if (features_.call_trees && !context.callable.empty() && random_.one_in(rarity))
    return affordable_call(context);
  if (features_.locks && random_.one_in(rarity)) return locked(context);
  if (features_.aggregates && random_.one_in(rarity))
    return random_.one_in(2) ? initialise_record(context) : copy_part(context);
  return std::nullopt;
}

std::optional<Statement> Statements::affordable_call(const Context& context) {
  const Function* callee = random_.pick(context.callable);
  const unsigned limit = function_.result != nullptr ? max_calls_run / 2 : max_calls_run * 2;
  if (function_.calls_run + context.repeats * callee->calls_run > limit) return std::nullopt;
  return call(context, callee);
}

// Nested branches with only a few instructions in each block, which keeps a long kernel quick to
// compile. Many conditions are uniform, since only those are sure to stay branches in vector code.
Statement Statements::light_branch(const Context& context, unsigned levels) {
  const Variable* variable = random_.pick(context.scope.readable);
  const bool is_uniform = random_.one_in(2) || variable->is_uniform;
  if (is_uniform && !variable->is_uniform) variable = random_.pick(context.scope.inputs);
  const Type type = variable->type.with_lanes(1);
  const Expression tested = expressions(context, true).adapt(any_element(variable), type);
  const Expression limit = constant(type, random_bits(random_, type));
  const bool is_below = random_.one_in(2);
  const Context inner = is_uniform ? context : context.divergent();

  Statement result = guarded(
      is_below ? binary(Op::LessEqual, tested, limit) : binary(Op::LessEqual, limit, tested),
      {light_assignment(inner)});
  if (levels > 1) result.body[random_.below(2)].body.push_back(light_branch(inner, levels - 1));
  result.is_uniform = result.body[0].is_uniform = result.body[1].is_uniform = inner.is_uniform;
  return result;
}

Statement Statements::light_assignment(const Context& context) {
  Expression target = any_element(random_.pick(context.scope.writable));
  if (random_.one_in(8)) {
    const Expression id = read(context.scope.global_ids[0]);
    const Output output = random_.pick(context.scope.outputs);
    const Expression own =
        expressions(context, false).own_element(output, id, constant(id.type, 0));
    return assign(own, expressions(context, false).adapt(std::move(target), own.type));
  }
  const Expression step = constant(target.type, random_bits(random_, target.type));
  const Op op = target.type.kind == Type::Float ? Op::Add : random_.pick({Op::Add, Op::Xor});
  return assign(target, binary(op, target, step));
}

Expression Statements::any_element(const Variable* variable) {
  if (variable->length == 0) return read(variable);
  return read(variable, constant(int_type, random_.below(variable->length)));
}

// A loop, and before it a goto into its block or into that of a loop within.
Statement Statements::side_entry(const Context& context) {
  // Every way through a do-while loop passes the end of its block, which invites more optimisation.
  const bool tests_last = context.sum && !random_.one_in(4);
  Statement entry{.kind = Statement::SideEntry,
                  .value = expressions(context, context.is_uniform).condition(1),
                  .body = {tests_last ? loop(context, Statement::DoWhile) : loop(context)},
                  .label = label_count_++,
                  .is_uniform = context.is_uniform};
  Statement result{.is_uniform = context.is_uniform};
  for (Statement* entered = entry.body.data();;) {
    // The goto passes over the loop's own set-up.
    const Expression& counter = entered->body[0].target;
    result.body.push_back(essential(assign(counter, constant(counter.type, 0))));
    entered->is_essential = true;
    std::vector<Statement>& block = entered->body[2].body;
    const auto inner = std::ranges::find_if(block, has_block_that_repeats);
    if (inner == block.end() || random_.one_in(3)) {
      block.insert(block.begin() + random_.between(1, block.size()),
                   essential({.kind = Statement::Label, .label = entry.label}));
      break;
    }
    entered = &*inner;
  }
  result.body.push_back(std::move(entry));
  return result;
}

// A loop around a cycle with two entries, whose only stores to global memory go to one address. A
// compiler would like to keep that value in a register.
Statement Statements::summing_loops(const Context& context) {
  const Output output = random_.pick(context.scope.outputs);
  const Expression id = read(random_.pick(context.scope.global_ids));
  Context outer = nested(context);
  outer.sum = expressions(context, false)
                  .own_element(output, id, constant(id.type, random_.below(output.share)));
  const int budget = std::exchange(budget_, 0);  // Keeps the loops' blocks simple.
  Statement repeated = loop(outer);

  Context inner = nested(outer);
  inner.repeats *= 3;
  if (random_.one_in(3)) budget_ = budget;
  Statement cycle = side_entry(inner);
  budget_ = budget - 3;
  cycle.body.back().body[0].body[2].body.push_back(add_to_sum(inner));
  std::vector<Statement>& block = repeated.body[2].body;
  if (random_.one_in(2)) block.clear();
  block.push_back(std::move(cycle));
  return {.body = {assign(*outer.sum, constant(outer.sum->type, 0)), std::move(repeated)},
          .is_uniform = context.is_uniform};
}

Statement Statements::add_to_sum(const Context& context) {
  Expression term = any_expressions(context).any(context.sum->type, 1);
  return assign(*context.sum, binary(Op::Add, *context.sum, std::move(term)));
}

// The updates commute, so the order in which work-items get the lock does not show.
Statement Statements::locked(const Context& context) {
  const Locks locks = random_.pick(context.locks);
  const Expression index =
      any_expressions(context).below(constant(uint_type, locks.data->length), 0);
  const Expression data = read(locks.data, index);
  Statement result{.kind = Statement::Locked,
                   .target = read(locks.words, exact(Op::Mul, index, 2)),
                   .protocol = locks.protocol};
  for (unsigned count = random_.between(1, 2); count > 0; --count) {
    Expressions values = any_expressions(context);
    Statement update = assign(data, binary(locks.op, data, values.any(data.type, 1)));
    result.body.push_back(random_.one_in(3) ? guarded(values.condition(0), {update}) : update);
  }
  return result;
}

// Each member is left out, constant or computed: compilers treat the three differently.
Statement Statements::initialise_record(const Context& context) {
  const Record& record = function_.records[random_.below(function_.records.size())];
  // Clang may build a compound literal in the place that it is assigned to.
  Context without = context;
  std::erase_if(without.scope.readable, [&](const Variable* variable) {
    return std::ranges::count(record.members, variable) != 0;
  });
  Statement result{.kind = Statement::InitialiseRecord, .records = {&record}};
  for (const Variable* member : record.members) {
    if (member->overlaid != nullptr || (!result.body.empty() && random_.one_in(4))) continue;
    const bool is_constant = random_.one_in(2);
    for (unsigned index = 0; index < std::max(member->length, 1U); ++index) {
      const Expression value = is_constant || index < member->columns
                                   ? constant(member->type, random_bits(random_, member->type))
                                   : any_expressions(without).any(member->type, 0);
      result.body.push_back(assign(
          member->length == 0 ? read(member) : read(member, constant(int_type, index)), value));
    }
  }
  return result;
}

Statement Statements::copy_part(const Context& context) {
  const Record& to = function_.records[random_.below(function_.records.size())];
  const Record& from = function_.records[random_.below(function_.records.size())];
  Statement result{.kind = Statement::CopyPart};
  std::vector<Expression> indices;
  for (size_t index = 0; index < to.members.size(); ++index) {
    const Variable* field = to.members[index];
    if (field->suffix.empty()) continue;
    while (indices.size() < 2)
      indices.push_back(any_expressions(context).element_of(field, 0).operands[0]);
    result.body.push_back(assign(read(field, indices[0]), read(from.members[index], indices[1])));
  }
  return result;
}

}  // namespace indium::generator
