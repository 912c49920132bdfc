// The runner holds passes to their contracts. These passes break theirs on purpose.
#include "nir-lite/passes/runner.hpp"

#include "nir-lite/ir/builder.hpp"
#include "tests/nir-lite/expect_pass.hpp"

namespace indium::nir {
namespace {

constexpr std::string_view two_functions = R"(
  func @callee() {
    return
  }
  func @f(%c: bool) {
  top:
    call @callee()
    jump loop
  loop:
    branch %c, loop, done
  done:
    return
  })";

bool do_nothing(Function& /*function*/) { return false; }

bool add_alloca(Function& function) {
  Builder(function.entry()->first()).alloca_bytes(4, 4);
  return true;
}

bool break_callee(Function& function) {
  Builder(function.module().find_function("callee")->entry()).ret();
  return true;
}

// The runner's complaint, or nothing.
std::string complaint(bool (*pass)(Function&), const Contract& contract, bool validating = true) {
  const std::unique_ptr<Module> module = parse_valid(two_functions);
  PassRunner passes;
  passes.validating = validating;
  try {
    passes.run("culprit", contract, pass, *module->functions.back());
  } catch (const InternalError& error) {
    return error.what();
  }
  return "";
}

bool mentions(const std::string& text, std::string_view part) {
  UNSCOPED_INFO(text);
  return text.find(part) != text.npos;
}

TEST_CASE("the runner checks what a pass needs, also when it does not validate") {
  CHECK(mentions(complaint(do_nothing, {.needs = CanonicalLoops}, false),
                 "culprit needs canonical loops, in @f"));
  CHECK(complaint(do_nothing, {.needs = Reducible}).empty());
}

TEST_CASE("the runner catches a pass that loses what it promises to keep") {
  CHECK(mentions(complaint(add_alloca, {.keeps = Everything}), "culprit promises no allocas"));
  CHECK(complaint(add_alloca, {.keeps = Everything & ~NoAllocas}).empty());
}

TEST_CASE("the runner catches a pass that does not give what it promises") {
  CHECK(mentions(complaint(do_nothing, {.gives = CanonicalLoops}), "promises canonical loops"));
}

TEST_CASE("the runner validates the callees that a pass edits") {
  CHECK(mentions(complaint(break_callee, {.edits_callees = true}), "after culprit: @callee"));
}

TEST_CASE("the runner leaves out optional passes when it does not optimise") {
  const std::unique_ptr<Module> module = parse_valid(two_functions);
  Function& function = *module->functions.back();
  PassRunner passes;
  passes.optimizing = false;
  CHECK(!passes.run("optional", {.optional = true}, add_alloca, function));
  CHECK(holding(function, NoAllocas) == NoAllocas);
  CHECK(passes.run("required", {}, add_alloca, function));
}

}  // namespace
}  // namespace indium::nir
