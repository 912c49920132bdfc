// A program's launch, memory and functions.
#include <algorithm>

#include "tests/kernels/generator/records.hpp"
#include "tests/kernels/generator/statements.hpp"
#include "util/text.hpp"

namespace indium::generator {
namespace {

using util::concat;

constexpr unsigned lock_count = 3;

// As Clang makes them, but without those that expressions need.
unsigned count_blocks(const Statement& statement) {
  unsigned count = 0;
  for (const Statement& inner : statement.body) count += count_blocks(inner);
  switch (statement.kind) {
    case Statement::If: return count + (statement.body[1].body.empty() ? 2 : 3);
    case Statement::For: return count + 4;
    case Statement::While:
    case Statement::DoWhile:
    case Statement::Locked: return count + 3;
    case Statement::Switch:
    case Statement::Labelled: return count + statement.body.size();
    default: return count;
  }
}

class Generator {
 public:
  Generator(uint64_t seed, const Features& features) : random_(seed), features_(features) {}

  Program run() {
    features_.all_types = random_.one_in(3);
    features_.hidden_uniformity = random_.one_in(3);
    choose_launch();
    add_memory();
    if (features_.locks) add_locks();
    if (features_.side_entries) program_.restricts_buffers = random_.one_in(2);
    record_type_ = features_.aggregates ? nested_record_type(random_, features_)
                                        : flat_record_type(random_, features_);
    program_.record_definition = record_type_.definition;
    result_type_ = random_type(random_, features_);
    const unsigned helpers = features_.call_trees ? random_.between(4, 10) : random_.below(3);
    for (unsigned index = 0; index < helpers; ++index) add_helper();
    add_kernel();
    return std::move(program_);
  }

 private:
  uint64_t items() const {
    return program_.global_size[0] * program_.global_size[1] * program_.global_size[2];
  }

  void choose_launch() {
    program_.uses_groups = !random_.one_in(4) || features_.locks;
    program_.dimensions = random_.pick({1, 1, 2, 2, 3});
    const bool modern = features_.partial_groups && random_.one_in(2);
    if (modern) program_.options = "-cl-std=CL3.0";
    const bool partial = modern && random_.one_in(2);
    program_.requires_local_size = !partial && random_.one_in(4);
    const bool has_offset = random_.one_in(3);
    // These have much more for the host to evaluate.
    const unsigned most_items = features_.is_long || features_.call_trees ? 80 : max_items;
    do {
      for (unsigned axis = 0; axis < program_.dimensions; ++axis) {
        const uint64_t local = random_.pick({1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 32, 33, 64, 100});
        program_.local_size[axis] = local;
        program_.global_size[axis] = local * random_.between(1, 3);
        if (partial) program_.global_size[axis] += random_.below(local);
        if (has_offset) program_.offset[axis] = random_.below(40);
      }
    } while (items() > most_items || items() < 6);
  }

  const Variable* add_buffer(const char* prefix, Type type, unsigned length) {
    const std::string name = concat(prefix, program_.buffers.size());
    for (unsigned index = 0; index < length; ++index) {
      Value& value = program_.global_memory.emplace_back();
      for (unsigned lane = 0; lane < type.lanes; ++lane) value[lane] = random_bits(random_, type);
    }
    return program_.buffers.emplace_back(
        add_variable(program_, {name, type, length, Storage::Global}));
  }

  Output add_output(Type type, unsigned share) {
    const Output::Layout layout = random_.pick({Output::Together, Output::Apart, Output::Reversed});
    const unsigned offset = random_.below(4);
    // The spare elements show stores by lanes that should be off.
    return {add_buffer("out", type, items() * share + offset + 32), share, layout, offset};
  }

  void add_memory() {
    Scope& scope = shared_.scope;
    for (Type type : {uint_type, random_type(random_, features_), random_type(random_, features_)})
      scope.inputs.push_back(add_buffer("in", type, input_length));
    for (Type type : {int_type, random_type(random_, features_)})
      scope.outputs.push_back(add_output(type, random_.pick({1, 2, 3, 4, 8})));
    for (Op op : {Op::Add, random_.pick({Op::Xor, Op::Min, Op::Max})}) {
      const Type type = random_.pick({int_type, uint_type});
      shared_.accumulators.push_back({add_buffer("total", type, 6), op});
    }
    if (features_.mixed_widths) {
      for (Type type : scalar_types(random_, features_)) {
        scope.inputs.push_back(add_buffer("in", type, input_length));
        scope.outputs.push_back(add_output(type, random_.pick({1, 2, 8})));
      }
    }
    digests_ = add_output(ulong_type, 1);
    if (!features_.locks && (!program_.uses_groups || random_.one_in(5))) return;
    const auto [x, y, z] = program_.local_size;
    for (Type type : {uint_type, random_type(random_, features_)}) {
      const Variable tile{concat("tile", program_.tiles.size()), type,
                          static_cast<unsigned>(x * y * z), Storage::Local};
      program_.tiles.push_back(add_variable(program_, tile));
    }
  }

  void add_locks() {
    auto add_local_array = [&](const char* prefix, Type type, unsigned length) {
      const std::string name = concat(prefix, program_.lock_memory.size());
      return program_.lock_memory.emplace_back(
          add_variable(program_, {name, type, length, Storage::Local}));
    };
    for (const bool is_local : {false, false, true, true}) {
      const Type type{Type::Unsigned, random_.pick({8U, 16U, 32U, 64U}),
                      random_.pick({1U, 1U, 2U})};
      Locks locks{.protocol = random_.pick({Protocol::Exchange, Protocol::CompareExchange,
                                            Protocol::ReadThenExchange, Protocol::Ticket}),
                  .op = random_.pick({Op::Add, Op::Add, Op::Xor})};
      if (is_local) {
        locks.words = add_local_array("group_locks", uint_type, 2 * lock_count);
        locks.data = add_local_array("group_guarded", type, lock_count);
      } else {
        locks.words = add_buffer("locks", uint_type, 2 * lock_count);
        std::fill_n(&program_.global_memory[locks.words->slot], 2 * lock_count, Value{});
        locks.data = add_buffer("guarded", type, lock_count);
      }
      shared_.locks.push_back(locks);
    }
  }

  const Variable* add_local(Function& function, Variable variable) {
    return function.locals.emplace_back(add_variable(program_, std::move(variable)));
  }

  static void make_usable(Scope& scope, const Variable* variable) {
    scope.readable.push_back(variable);
    scope.writable.push_back(variable);
  }

  const Record& add_record(Function& function, const std::string& name) {
    Record& record = function.records.emplace_back(Record{name});
    add_members(program_, record, record_type_);
    return record;
  }

  // The row-major index of `id` in `size`.
  Expression linear(Type type, Op id, Op size) const {
    Expression index;
    for (unsigned axis = program_.dimensions; axis-- > 0;) {
      Expression along = cast(type, query(id, axis));
      if (id == Op::GlobalId && program_.offset[axis] != 0)
        along = exact(Op::Sub, along, cast(type, query(Op::GlobalOffset, axis)));
      const bool outermost = axis + 1 == program_.dimensions;
      index = outermost
                  ? along
                  : exact(Op::Add, exact(Op::Mul, index, cast(type, query(size, axis))), along);
    }
    return index;
  }

  void define_ids(Function& function, Scope& scope) {
    auto define = [&](const std::string& name, const Expression& value, bool uniform = false) {
      const Variable* variable =
          add_local(function, {.name = name, .type = value.type, .is_uniform = uniform});
      function.body.body.push_back(essential(assign(read(variable), value)));
      return variable;
    };
    for (Type type : {int_type, uint_type, ulong_type})
      scope.global_ids.push_back(define(concat("id", scope.global_ids.size()),
                                        linear(type, Op::GlobalId, Op::GlobalSize)));
    if (!program_.uses_groups) return;
    scope.local_id = define("lid", linear(uint_type, Op::LocalId, Op::LocalSize));
    Expression size = query(Op::LocalSize, 0);
    for (unsigned axis = 1; axis < program_.dimensions; ++axis)
      size = binary(Op::Mul, size, query(Op::LocalSize, axis));
    scope.group_size = define("size", cast(uint_type, size), true);
  }

  void initialise(Function& function, Statements& statements, Context& context,
                  const Variable* variable) {
    if (variable->overlaid != nullptr) return make_usable(context.scope, variable);
    Expressions values = statements.expressions(context, variable->is_uniform || random_.one_in(3));
    for (unsigned index = 0; index < std::max(variable->length, 1U); ++index) {
      const Expression target =
          variable->length == 0 ? read(variable) : read(variable, constant(int_type, index));
      function.body.body.push_back(essential(assign(target, values.any(variable->type, 0))));
    }
    make_usable(context.scope, variable);
  }

  // As many kernels begin. With no barrier to come, the rest can run one work-item at a time.
  static void leave_if_out_of_bounds(Function& kernel, Statements& statements,
                                     const Context& context) {
    kernel.body.body.push_back(
        guarded(statements.expressions(context, false).bounds_check(), {{Statement::Return}}));
    kernel.body.is_uniform = false;
  }

  // Defines the IDs and gives every variable a value.
  Context begin(Function& function, Statements& statements, unsigned variable_count) {
    Context context = shared_;
    context.is_uniform = function.body.is_uniform;
    context.can_return = true;
    std::vector<const Variable*> fresh{
        add_local(function, {.name = "answer", .type = result_type_})};
    define_ids(function, context.scope);
    if (function.result == nullptr && program_.tiles.empty() && !features_.is_long &&
        random_.one_in(2))
      leave_if_out_of_bounds(function, statements, context);
    for (const Variable* param : function.params) make_usable(context.scope, param);
    for (const Record& record : function.records)
      for (const Variable* member : record.members) make_usable(context.scope, member);
    while (fresh.size() < variable_count) {
      Variable variable = random_shape(random_, features_);
      variable.is_uniform = context.is_uniform && random_.one_in(3);
      variable.name = concat(variable.is_uniform ? "u" : "v", fresh.size());
      fresh.push_back(add_local(function, variable));
    }
    while (function.records.size() < 2)
      for (const Variable* member :
           add_record(function, concat("s", function.records.size())).members)
        fresh.push_back(member);
    for (const Variable* variable : fresh) initialise(function, statements, context, variable);
    return context;
  }

  // A loop's counter is read after the loop too, where work-items left it at different times.
  static void expose_counters(Function& function, const Statements& statements, Context& context) {
    for (const Variable* counter : statements.counters()) {
      if (std::ranges::count(context.scope.readable, counter) != 0) continue;
      function.body.body.insert(function.body.body.begin(),
                                essential(assign(read(counter), constant(counter->type, 0))));
      context.scope.readable.push_back(counter);
    }
  }

  void add_helper() {
    Function& function =
        program_.functions.emplace_back(Function{concat("helper", program_.functions.size())});
    function.body.is_uniform = random_.one_in(2);
    if (features_.call_trees) {
      // Only uniform functions can call those with barriers, so these come late.
      function.body.is_uniform &= program_.functions.size() > 3;
      function.is_noinline = !random_.one_in(3);
      function.returns_record = random_.one_in(3);
    }
    function.result = add_variable(program_, {.type = result_type_});
    for (bool uniform : {false, function.body.is_uniform})
      function.params.push_back(add_variable(program_, {.name = concat("p", function.params.size()),
                                                        .type = random_type(random_, features_),
                                                        .is_uniform = uniform}));
    add_record(function, "(*shared)");
    add_record(function, "copy");
    Statements statements(random_, program_, features_, function);
    Context context = begin(function, statements, 2);
    context.scope.tiles = program_.tiles;
    context.repeats = features_.call_trees ? 1 : 4;
    if (!context.is_uniform)
      std::erase_if(context.callable, [](const Function* other) { return other->body.is_uniform; });
    // Each calls the latest that it can, which makes the tree deep.
    if (features_.call_trees && !context.callable.empty())
      function.body.body.push_back(statements.call(context, context.callable.back()));
    function.body.body.push_back(statements.block_of_size(context, random_.between(2, 8)));
    expose_counters(function, statements, context);
    function.body.body.push_back(essential(statements.final_return(context)));
    shared_.callable.push_back(&function);
  }

  Statement fill_tiles(Statements& statements, const Context& context) {
    Statement writes;
    for (const Variable* tile : program_.tiles)
      writes.body.push_back(
          essential(assign(read(tile, read(context.scope.local_id)),
                           statements.expressions(context, false).any(tile->type, 1))));
    return between_barriers(std::move(writes));
  }

  Statement clear_local_locks(const Context& context) const {
    std::vector<Statement> writes;
    for (const Variable* array : program_.lock_memory)
      for (unsigned index = 0; index < array->length; ++index)
        writes.push_back(
            essential(assign(read(array, constant(int_type, index)), constant(array->type, 0))));
    return between_barriers(
        guarded(binary(Op::Equal, read(context.scope.local_id), 0), std::move(writes)));
  }

  // Adds them to the digest, at a time when no lock is held.
  Statement read_local_locks(Statements& statements, const Context& context) const {
    const Expression target = statements.expressions(context, false).own_element(digests_);
    Statement reads;
    for (const Variable* array : program_.lock_memory)
      for (unsigned index = 0; index < array->length; ++index)
        reads.body.push_back(mix_into(target, read(array, constant(int_type, index))));
    return between_barriers(std::move(reads));
  }

  static Statement between_barriers(Statement statement) {
    return essential(
        {.kind = Statement::Barriers, .body = {std::move(statement)}, .is_uniform = true});
  }

  static Statement mix_into(const Expression& sum, const Expression& part) {
    return assign(sum, binary(Op::Add, binary(Op::Mul, sum, 33), {Op::Digest, ulong_type, {part}}));
  }

  // Digests on the way keep more of it alive. No work-item returns, so all of it runs.
  void add_long_part(Function& kernel, Statements& statements, Context context) {
    context.can_return = false;
    const unsigned wanted = random_.between(2000, 2500);
    for (unsigned blocks = 0; blocks < wanted;) {
      Statement part = statements.block_of_size(context, 20);
      blocks += count_blocks(part);
      kernel.body.body.push_back(std::move(part));
      const Expression target = statements.expressions(context, false).own_element(digests_);
      const Variable* variable = random_.pick(context.scope.readable);
      kernel.body.body.push_back(
          mix_into(target, statements.expressions(context, false).element_of(variable, 0)));
    }
  }

  // Makes most variables count towards the output, and so live to this point.
  Statement record_digest(Statements& statements, const Context& context, const Variable* sum) {
    Statement result{.body = {essential(assign(read(sum), constant(ulong_type, 0)))}};
    const Expression target = statements.expressions(context, false).own_element(digests_);
    for (const Variable* variable : context.scope.readable) {
      if (random_.one_in(6)) continue;
      for (unsigned index = 0; index < std::max(variable->length, 1U); ++index) {
        const Expression part =
            variable->length == 0 ? read(variable) : read(variable, constant(int_type, index));
        result.body.push_back(mix_into(read(sum), part));
      }
    }
    result.body.push_back(assign(target, binary(Op::Add, target, read(sum))));
    return result;
  }

  // Work-items return on their own only in the second part, which has no barrier.
  void add_kernel() {
    Function& function = program_.functions.emplace_back(Function{"generated"});
    function.body.is_uniform = true;
    Statements statements(random_, program_, features_, function);
    Context context = begin(function, statements, random_.between(3, 7));
    const Variable* sum = add_local(function, {.name = "sum", .type = ulong_type});
    std::vector<Statement>& body = function.body.body;
    if (!program_.tiles.empty()) body.push_back(fill_tiles(statements, context));
    context.scope.tiles = program_.tiles;
    if (features_.locks) body.push_back(clear_local_locks(context));
    if (features_.call_trees) body.push_back(statements.call(context, context.callable.back()));
    if (features_.is_long) add_long_part(function, statements, context);
    body.push_back(statements.block_of_size(context, random_.between(5, 30)));
    if (features_.locks) body.push_back(read_local_locks(statements, context));
    expose_counters(function, statements, context);
    const bool digests_early = random_.one_in(2);
    if (digests_early) body.push_back(record_digest(statements, context, sum));

    Context alone = context.divergent();
    alone.can_return = true;
    Statement rest = statements.block_of_size(alone, random_.between(2, 12));
    expose_counters(function, statements, alone);
    rest.body.push_back(record_digest(statements, alone, sum));
    body.push_back(std::move(rest));
  }

  test::Random random_;
  Features features_;
  Program program_;
  Context shared_;  // What every function starts with.
  Output digests_{};
  RecordType record_type_;
  Type result_type_;
};

}  // namespace

Program generate(uint64_t seed, const Features& features) {
  return Generator(seed, features).run();
}

}  // namespace indium::generator
