// Linking, layout and the stages.
#include <cstring>

#include "nir-lite/passes/layout.hpp"
#include "nir-lite/passes/link.hpp"
#include "tests/nir-lite/all_stages.hpp"
#include "tests/nir-lite/expect_pass.hpp"

namespace indium::nir {
namespace {

// The text form wants distinct names, so "f.2" stands for another module's "f".
std::unique_ptr<Module> unlinked(std::string_view text) {
  std::unique_ptr<Module> module = parse_valid(text);
  for (const auto& function : module->functions)
    function->name = function->name.substr(0, function->name.find('.'));
  return module;
}

std::string link_error(std::string_view text, bool complete = true) {
  try {
    link(*unlinked(text), complete);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST_CASE("link binds imports, prefers exports and keeps internal symbols apart") {
  const std::unique_ptr<Module> module = unlinked(R"(
    global @g linkage=import
    global @g#1 linkage=export size=4
    global @p size=8
      relocation 0 @g
    func @f.0() {
      return
    }
    func @f.1() linkage=import
    func @f.2() linkage=mergeable {
      return
    }
    func @f.3() linkage=export {
      store @g, i32 1
      return
    }
    func @user() {
      call @f.0()
      call @f.1()
      call @f.2()
      return
    })");
  link(*module, false);
  CHECK(print(*module) == print(*parse_valid(R"(
    global @g linkage=export size=4
    global @p size=8
      relocation 0 @g
    func @f.1() {
      return
    }
    func @f() linkage=export {
      store @g, i32 1
      return
    }
    func @user() {
      call @f.1()
      call @f()
      call @f()
      return
    })")));
}

TEST_CASE("link names the symbol at fault") {
  const std::string kernel = "func @k() {\nkernel name=\"k\"\ncall @_Z1fi()\nreturn\n}\n";
  const std::string undefined = "func @_Z1fi() linkage=import\n";
  CHECK(link_error(undefined + kernel) == "'f(int)' is used but never defined");
  CHECK(link_error(undefined + kernel, false).empty());
  CHECK(link_error(undefined).empty());
  CHECK(link_error("func @_Z1fi() {\ncall @_Z1fi()\nreturn\n}\n" + kernel) ==
        "recursion is not allowed: 'f(int)' calls itself");
  CHECK(link_error("global @g linkage=export\nglobal @g#1 linkage=export") ==
        "'g' is defined twice");
  CHECK(link_error("func @f(%x: i32) linkage=import\nfunc @f.1() linkage=export {\nreturn\n}") ==
        "'f' is declared with two different types");
  CHECK(link_error("func @f(%x: i32) linkage=mergeable {\nreturn\n}\n"
                   "func @f.1() linkage=mergeable {\nreturn\n}")
            .empty());
}

TEST_CASE("describe lays out arguments and the local variables that a kernel reaches") {
  const abi::KernelInfo kernel = describe(*parse_valid(R"(
    global @bytes space=local size=3 align=1
    global @unused space=local size=1000 align=1
    global @words space=local size=32 align=16
    func @helper() {
      store @bytes, i8 0
      return
    }
    func @k(%c: i8, %v: f32x3, %s: i16) {
      kernel name="k"
      arg size=1
      arg size=16
      arg size=2
      call @helper()
      store @words, i32 0
      return
    })"))
                                     .kernels.at(0);
  CHECK(kernel.args.at(1).offset == 16);
  CHECK(kernel.args.at(2).offset == 32);
  CHECK(kernel.hidden_offset == 40);
  CHECK(kernel.local_size == 48);
  CHECK(!kernel.uses_printf);
}

TEST_CASE("the program's block has the constants that pointers tie to global variables") {
  const abi::ProgramGlobals block = describe(*parse_valid(R"(
    global @zeros size=100 align=4
    global @apart space=constant size=64 align=4 initial="x"
    global @pointee space=constant size=4 align=4 initial="abcd"
    global @pointer size=8 align=8 initial="\02"
      relocation 0 @pointee
    global @back space=constant size=8 align=8
      relocation 0 @zeros
  )"))
                                        .globals;
  CHECK(block.size == 124);
  CHECK(block.relocations == std::vector<uint64_t>{8, 16});
  uint64_t words[3];
  REQUIRE(block.initial.size() == sizeof words);
  std::memcpy(words, block.initial.data(), sizeof words);
  CHECK(words[0] == 0x64636261);
  CHECK(words[1] == 2);
  CHECK(words[2] == 24);
}

struct Facts {
  uint32_t sub_group_size;
  bool uses_sub_groups;
  bool ignores_groups;
};

// Returns the code of kernel "k" without its description.
std::string lowered(std::string_view text, const LowerOptions& options = {},
                    Facts* facts = nullptr) {
  const std::unique_ptr<Module> module = parse_valid(text);
  PassRunner passes;
  passes.validating = true;
  const abi::ProgramInfo program = describe(*module);
  apply_layout(*module, program.kernels[0], program.printf_strings);
  Compilation compilation(*module, "k", options, passes);
  const bool observes = run_all_stages(compilation);
  if (facts != nullptr)
    *facts = {compilation.sub_group_size(), uses_sub_groups(compilation), !observes};
  compilation.kernel.kernel.reset();
  return print(compilation.kernel);
}

std::string code(const std::string& instructions) {
  return print(*parse_valid("func @k() {\n" + instructions + "\nreturn\n}")->functions.back());
}

TEST_CASE("the stages read arguments and the global ID from the launch block") {
  Facts facts{};
  CHECK(lowered(R"(func @k(%out: global*) {
      kernel name="k"
      arg kind=global size=8
      %id = global_id i64 x
      store %out, %id
      return
    })",
                {}, &facts) == code(R"(
      %block = launch_block constant*
      %out = load global* %block invariant
      %group = group_id i64 x
      %size_at = ptr_add constant* %block, i64 56
      %size = load i64 %size_at invariant
      %start = mul i64 %group, %size
      %offset_at = ptr_add constant* %block, i64 8
      %offset = load i64 %offset_at invariant
      %first = add i64 %start, %offset
      %local = local_id i64 x
      %id = add i64 %first, %local
      store %out, %id)"));
  CHECK(facts.ignores_groups);
  CHECK(!facts.uses_sub_groups);
}

TEST_CASE("the stages fold what the options make known") {
  const std::vector<abi::KnownWord> words = {{.offset = 0, .size = 8, .value = 0x500000000}};
  Facts facts{};
  CHECK(lowered(R"(global @shared space=local size=8 align=8
    func @k(%s: private*) {
      kernel name="k" required_sub_group_size=16
      arg size=8
      %high = ptr_add private* %s, i64 4
      %n = load i32 %high
      %wide = zext i64 %n
      %size = local_size i64 y
      %id = local_id i64 z
      %width = max_sub_group_size i64
      %a = mul i64 %wide, %size
      %b = add i64 %a, %id
      %c = add i64 %b, %width
      store @shared, %c
      return
    })",
                {.known_words = words, .local_size = {8, 4, 1}},
                &facts) == code("%shared = local_memory local*\nstore %shared, i64 36"));
  CHECK(!facts.ignores_groups);
  CHECK(facts.sub_group_size == 16);
}

}  // namespace
}  // namespace indium::nir
