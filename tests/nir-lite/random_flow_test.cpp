// Analyses and passes on arbitrary control flow, against their definitions and an interpreter.
#include <algorithm>
#include <utility>

#include "nir-lite/analysis/evaluate.hpp"
#include "nir-lite/analysis/loops.hpp"
#include "nir-lite/gpu/runtime_unrolling.hpp"
#include "nir-lite/gpu/structurize.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/optimize.hpp"
#include "tests/nir-lite/expect_pass.hpp"
#include "tests/support/random.hpp"

namespace indium::nir {
namespace {

using test::Random;
using Trace = std::vector<uint64_t>;

constexpr unsigned seed_count = 150;
constexpr unsigned variable_count = 4;

// Variables live in an alloca. What is stored through the second parameter is the output.
class Generator {
 public:
  Generator(Module& module, uint64_t seed, unsigned block_count)
      : random_(seed), function_(*module.add_function("f", void_type)), b_(function_.add_block()) {
    Value* input = function_.add_param(i32);
    output_ = function_.add_param(Type::pointer(Space::Global));
    variables_ = b_.alloca_bytes(uint64_t{4} * variable_count, 4);
    for (unsigned index = 0; index < variable_count; ++index)
      b_.store(variable(index), index < 2 ? input : b_.constant(i32, 0));
    for (unsigned index = 0; index < block_count; ++index) function_.add_block();
    b_.jump(function_.blocks()[1]);
    for (unsigned index = 1; index <= block_count; ++index) fill_block(index);
  }

  Function& function() const { return function_; }

 private:
  Value* variable(unsigned index) { return b_.ptr_offset(variables_, uint64_t{4} * index); }

  Value* operand() {
    if (random_.one_in(3)) return b_.constant(i32, random_.pick({0, 1, 2, 3, 4, 31, -1}));
    return b_.load(i32, variable(random_.below(variable_count)));
  }

  Value* condition() {
    Value* left = operand();
    return b_.compare(random_.pick({Op::IEq, Op::INe, Op::SLt, Op::ULe}), left, operand());
  }

  Value* expression() {
    if (random_.one_in(4)) return operand();
    if (random_.one_in(8)) return b_.convert(Op::ZExt, condition(), i32);
    Value* left = operand();
    if (random_.one_in(8)) return b_.binary_with(random_.pick({Op::SDiv, Op::SRem}), left, 4);
    return b_.binary(random_.pick({Op::Add, Op::Add, Op::Sub, Op::Mul, Op::And, Op::Or, Op::Xor}),
                     left, operand());
  }

  // Mostly one of the next few blocks. Every cycle has a backward edge, and that writes output.
  Block* target(unsigned from) {
    const auto last = static_cast<unsigned>(function_.blocks().size() - 1);
    if (!random_.one_in(5)) return function_.blocks()[std::min(from + random_.between(1, 3), last)];
    b_.store(output_, operand());
    return function_.blocks()[from - random_.below(std::min(from, 6U))];
  }

  void fill_block(unsigned index) {
    b_.move_to_end(function_.blocks()[index]);
    for (unsigned count = random_.below(3); count > 0; --count) {
      Value* value = expression();
      b_.store(random_.one_in(5) ? output_ : variable(random_.below(variable_count)), value);
    }
    if (index + 1 == function_.blocks().size() || random_.one_in(30)) {
      for (unsigned last = 0; last < variable_count; ++last)
        b_.store(output_, b_.load(i32, variable(last)));
      return b_.ret();
    }
    Block* first =
        index + 2 < function_.blocks().size() ? function_.blocks()[index + 1] : target(index);
    Block* second = target(index);
    if (random_.one_in(4)) return b_.jump(second);
    b_.branch(condition(), first, second);
  }

  Random random_;
  Function& function_;
  Builder b_;
  Value* output_;
  Value* variables_;
};

// The first outputs of such a function.
Trace interpret(const Function& function, uint64_t input) {
  ValueTable<uint64_t> values;
  values[function.params()[0]] = input;
  auto get = [&](const Value* value) { return value->constant_bits().value_or(values[value]); };
  std::map<uint64_t, uint64_t> memory;
  Trace trace;
  const Block* from = nullptr;
  for (const Block* block = function.entry(); trace.size() < 40;) {
    std::vector<std::pair<const Value*, uint64_t>> incoming;
    for (const Value* phi : block->phis()) incoming.emplace_back(phi, get(phi->incoming(from)));
    for (const auto& [phi, bits] : incoming) values[phi] = bits;
    for (const Value* value : *block) {
      std::vector<uint64_t> operands;
      for (const Value* operand : value->operands()) operands.push_back(get(operand));
      if (value->is(Op::Return)) return trace;
      if (value->is(Terminator))
        from = std::exchange(block, value->blocks()[value->is(Op::Jump) ? 0 : 1 - operands[0]]);
      else if (value->is(Op::Load))
        values[value] = memory[operands[0]];
      else if (value->is(Op::Store) && value->operand(0) != function.params()[1])
        memory[operands[0]] = operands[1];
      else if (value->is(Op::Store))
        trace.push_back(operands[1]);
      else if (value->is(Lanewise))
        values[value] = evaluate_lane(*value, operands).value();
      if (trace.size() == 40) break;
    }
  }
  return trace;
}

std::vector<Trace> behaviour(const Function& function) {
  return {interpret(function, 0), interpret(function, 3), interpret(function, 0xfffffff9)};
}

// The blocks that paths from `start` reach without passing `avoided`.
std::vector<const Block*> reach(const Block* start, const Block* avoided) {
  std::vector<const Block*> reached;
  if (start != avoided) reached.push_back(start);
  for (size_t next = 0; next < reached.size(); ++next)
    for (const Block* block : reached[next]->successors())
      if (block != avoided && std::ranges::count(reached, block) == 0) reached.push_back(block);
  return reached;
}

bool reaches(const Block* start, const Block* end, const Block* avoided) {
  return std::ranges::count(reach(start, avoided), end) != 0;
}

bool reaches_return(const Block* start, const Block* avoided) {
  return std::ranges::any_of(reach(start, avoided),
                             [](const Block* block) { return block->successors().empty(); });
}

bool is_reducible(const Function& function) {
  const Dominance dominance(function);
  const std::vector<Block*> order = reverse_postorder(function);
  for (auto block = order.begin(); block != order.end(); ++block)
    for (const Block* successor : (*block)->successors())
      if (std::count(order.begin(), block, successor) != 0 &&
          !dominance.dominates(successor, *block))
        return false;
  return true;
}

bool is_canonical(const Function& function) {
  const Loops loops(function, Dominance(function));
  bool holds = true;
  for (const auto& loop : loops.all()) {
    for (const Block* block : {loop->preheader, loop->latch})
      holds &= block != nullptr && block->terminator()->is(Op::Jump);
    for (const Block* exit : loop->exits)
      for (const Block* from : exit->predecessors()) holds &= loops.contains(loop.get(), from);
    for (const Block* block : loop->blocks)
      for (const Value* value : *block)
        for (const auto& [user, index] : value->uses())
          holds &=
              loops.contains(loop.get(), user->is(Op::Phi) ? user->blocks()[index] : user->block());
  }
  auto returns = [](const Block* block) { return block->successors().empty(); };
  return holds && std::ranges::count_if(function.blocks(), returns) == 1;
}

TEST_CASE("dominance and loops agree with their definitions") {
  for (unsigned seed = 0; seed < seed_count / 3; ++seed) {
    Module module;
    const Function& function = Generator(module, seed, 2 + seed % 16).function();
    INFO(print(function));
    const Dominance forward(function);
    const Dominance backward(function, Dominance::Direction::Backward);
    const Loops loops(function, forward);
    bool agrees = true;
    for (const Block* below : reverse_postorder(function)) {
      for (const Block* above : function.blocks()) {
        agrees &= forward.dominates(above, below) == !reaches(function.entry(), below, above);
        agrees &= backward.dominates(above, below) ==
                  (reaches_return(below, nullptr) && !reaches_return(below, above));
      }
      for (const auto& loop : loops.all()) {
        const bool inside =
            std::ranges::any_of(loop->header->predecessors(), [&](const Block* latch) {
              return forward.dominates(loop->header, latch) &&
                     (below == loop->header || reaches(below, latch, loop->header));
            });
        agrees &= loops.contains(loop.get(), below) == inside;
        agrees &= std::ranges::count(loop->blocks, below) == (inside ? 1 : 0);
      }
    }
    REQUIRE(agrees);
  }
}

TEST_CASE("every pass keeps the behaviour of arbitrary control flow") {
  for (unsigned seed = 0; seed < seed_count; ++seed) {
    Module module;
    Function& function = Generator(module, seed, 2 + seed % 30).function();
    INFO("seed " << seed);
    const std::vector<Trace> expected = behaviour(function);
    PassRunner passes;
    passes.validating = true;
    passes.observer = [&](std::string_view pass, const Function& changed) {
      if (behaviour(changed) != expected) FAIL(std::string(pass) + " made\n" + print(changed));
    };
    if (seed % 2 == 0)
      optimize(function, passes);
    else
      NIR_PASS(passes, promote_allocas, function);
    NIR_PASS(passes, make_reducible, function);
    REQUIRE(is_reducible(function));
    NIR_PASS(passes, canonicalize_loops, function);
    REQUIRE(is_canonical(function));
    REQUIRE(!canonicalize_loops(function));
    optimize(function, passes);
    REQUIRE(is_reducible(function));
    REQUIRE(print(*parse(print(module))) == print(module));
  }
}

TEST_CASE("structured control flow behaves as the arbitrary one did") {
  for (unsigned seed = 0; seed < seed_count; ++seed) {
    Module module;
    Function& function = Generator(module, seed, 2 + seed % 30).function();
    INFO("seed " << seed);
    const std::vector<Trace> expected = behaviour(function);
    PassRunner passes;
    passes.validating = true;
    const auto shape_loops = [&] {
      NIR_PASS(passes, make_reducible, function);
      NIR_PASS(passes, canonicalize_loops, function);
    };
    optimize(function, passes);
    shape_loops();
    NIR_PASS(passes, unroll_at_run_time, function);
    shape_loops();
    Structure structure;
    NIR_PASS(passes, structurize, function, &structure);
    REQUIRE(behaviour(function) == expected);

    const Dominance dominance(function);
    for (const Block* block : reverse_postorder(function)) {
      const Block* merge = structure.merge[block];
      if (block->successors().size() > 1) REQUIRE(merge != nullptr);
      if (merge != nullptr && reaches(function.entry(), merge, nullptr))
        REQUIRE(dominance.dominates(block, merge));
    }
  }
}

TEST_CASE("SsaBuilder leaves no phis in an irreducible cycle that passes one value round") {
  const std::string start = R"(func @f(%c: bool, %x: i32) -> i32 {
    top:
      branch %c, a, b
    a:
      jump b
    b:
      branch %c, a, done
    done:
      return )";
  auto copy_round = [](Function& function) {
    SsaBuilder ssa(function);
    const SsaBuilder::Variable variable = ssa.add_variable(i32, function.params()[1]);
    Block* done = function.blocks().back();
    done->terminator()->set_operand(0, ssa.read(variable, done));
    for (Block* block : function.blocks()) ssa.write(variable, block, ssa.read(variable, block));
    ssa.finish();
    return true;
  };
  expect_pass(copy_round, start + "i32 0\n}", start + "%x\n}");
}

TEST_CASE("the passes cope with 100,000 instructions in one chain of blocks") {
  Module module;
  Function& function = *module.add_function("f", void_type);
  Value* input = function.add_param(i32);
  Value* output = function.add_param(Type::pointer(Space::Global));
  Builder b(function.add_block());
  Value* previous = b.alloca_bytes(4, 4);
  b.store(previous, input);
  for (unsigned step = 0; step < 10000; ++step) {
    Value* variable = b.alloca_bytes(4, 4);
    b.store(variable, b.load(i32, previous));
    b.if_then(b.compare(Op::ULt, b.load(i32, variable), b.constant(i32, step)), [&] {
      b.store(variable, b.binary_with(Op::Mul, b.load(i32, variable), 3));
      if (step % 2 == 0) b.store(output, input);
    });
    previous = variable;
  }
  b.store(output, b.load(i32, previous));
  b.ret();
  PassRunner passes;
  optimize(function, passes);
  validate(function);
  CHECK(function.blocks().size() == 10001 - 2);
}

}  // namespace
}  // namespace indium::nir
