// Source in every form that editors save, and source that passes a limit.
#include "tests/compiler/scratch.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/opencl.hpp"
#include "util/text.hpp"

namespace indium::test {
namespace {

using namespace std::string_literals;
using util::concat;

const std::string mark = "\xEF\xBB\xBF";

// p[1] is 1.
std::string kernel(const std::string& expression, const std::string& statements = "") {
  return concat("kernel void k(global int* p) {", statements, " p[0] = ", expression, "; }\n");
}

int answer_of(const std::string& source, const std::string& options = "") {
  const Buffer<int> buffer({0, 1});
  const Program program(source, options);
  program.run("k", {{1}}, buffer);
  CHECK(program.log().empty());
  return buffer.read()[0];
}

std::string repeat(const std::string& text, size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

std::string nest(const std::string& open, const std::string& inside, const std::string& close,
                 size_t depth) {
  return repeat(open, depth) + inside + repeat(close, depth);
}

// Each link is `pattern` with its own number for @ and the one before for $.
std::string chain(std::string text, const std::string& pattern, int length) {
  for (int link = 1; link <= length; ++link)
    for (const char c : pattern)
      text += c == '@' ? concat(link) : c == '$' ? concat(link - 1) : concat(c);
  return text;
}

// Of a program of several strings, each with its length.
std::string binary_of(const std::vector<std::string>& parts, const std::string& options = "") {
  std::vector<const char*> texts;
  std::vector<size_t> lengths;
  for (const std::string& part : parts) {
    texts.push_back(part.data());
    lengths.push_back(part.size());
  }
  const auto program =
      create(clCreateProgramWithSource, context(), parts.size(), texts.data(), lengths.data());
  check(clBuildProgram(program, 0, nullptr, ("-Werror " + options).c_str(), nullptr, nullptr));
  std::string binary(info<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), '\0');
  char* place = binary.data();
  check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof place, &place, nullptr));
  return binary;
}

TEST_CASE("text from any editor builds to the binary of clean source") {
  const std::string code = kernel("N + __LINE__");
  const std::string clean = binary_of({"#define N \\\n 7\nvoid f() {}\n" + code});
  const std::vector<std::string> forms[] = {
      {mark + "#define N \\\n 7\n" + mark + "void f() {}\n" + code},
      {mark + "#define N \\\n 7\nvoid f() {}", mark + "\n" + code},
      {"#define N \\\r\n 7\r\nvoid f() {}\r\n" + code + "\r\n"},
      {"#define N \\\r 7\rvoid f() {}\r" + code},
      {"#define N \\\n 7 // caf\xE9\nvoid f() {} /* \xFC\xFF */\n" + code},
      {"#define N \\\n 7\nvoid f() {}\n"s + '\0', code + '\0'},
      {"#define N \\\n 7\nvoid f() {}\n"s + '\0' + mark + code + '\0' + '\0'},
  };
  for (const std::vector<std::string>& form : forms) {
    CAPTURE(form);
    CHECK((binary_of(form) == clean));
  }
  const Scratch folder;
  folder.write("n.h", mark + "// caf\xE9\r\n#define N \\\r\n 7\r\nvoid f() {}");
  CHECK((binary_of({"#include <n.h>\n\n\n" + code}, "-I" + folder.path()) == clean));
}

TEST_CASE("a header may have the name that logs give the source") {
  const Scratch folder;
  folder.write("input.cl", "#define N 5\n");
  CHECK(answer_of("#include \"input.cl\"\n" + kernel("N + sizeof __FILE__"),
                  "-I" + folder.path()) == 14);
}

TEST_CASE("__FILE_NAME__ is the name that logs give the source") {
  CHECK(answer_of(kernel("sizeof __FILE_NAME__")) == sizeof "input.cl");
}

TEST_CASE("a string keeps the bytes of a byte order mark") {
  CHECK(answer_of(kernel("sizeof \"" + mark + '"')) == 4);
}

TEST_CASE("source far beyond real programs builds") {
  const std::pair<std::string, int> cases[] = {
      {kernel(nest("(", "p[1]", ")", 4000)), 1},
      {kernel("p[1]", nest("{", "", "}", 4000)), 1},
      {kernel("x" + repeat(" + x", 10'000), "int x = p[1];"), 10'001},
      {"#define F(x) x\n" + kernel(nest("F(", "2", ")", 500)), 2},
      {chain("#define M0 3\n", "#define M@ M$\n", 10'000) + kernel("M10000"), 3},
      {nest("#if 1\n", kernel("4"), "#endif\n", 10'000), 4},
      {chain("int f0(int x) { return x; }", "int f@(int x) { return f$(x); }", 990) +
           kernel("f990(p[1])"),
       1},
      {chain("typedef int S0;", "typedef struct { S$ s; } S@;", 255) +
           kernel("*(int*)&s", "S255 s; *(int*)&s = 5;"),
       5},
  };
  for (const auto& [source, answer] : cases) {
    INFO(source.substr(0, 80));
    CHECK(answer_of(source) == answer);
  }
}

TEST_CASE("source past a limit fails the build, and the log names the limit") {
  const Scratch folder;
  folder.write("self.h", "#include \"self.h\"\n#include \"self.h\"\n");
  const char* brackets = "bracket nesting level exceeded maximum of 4096";
  const char* macros = "macros expand to more than";
  const std::pair<std::string, const char*> cases[] = {
      {kernel(nest("(", "1", ")", 4097)), brackets},
      {kernel(nest("p[", "1", "]", 4097)), brackets},
      {kernel("1", nest("{", "", "}", 4097)), brackets},
      {"#define F(x) x\n" + kernel(nest("F(", "1", ")", 100'000)),
       "brackets nest more than 4096 deep in the arguments of 'F'"},
      {"#include <self.h>\n", "#include nested too deeply"},
      {kernel(repeat("~", 2'000'000) + "p[1]"), "nests too deeply"},
      {chain("typedef int S0;", "typedef struct { S$ s; } S@;", 1001) +
           "kernel void k(global S1001* p, S1001 s) { p[1] = s; }",
       "nested more than 1000 deep"},
      {chain("#define M0\n", "#define M@ M$ M$\n", 60) + "M60", macros},
      {"#define TWICE(x) x x\n" + kernel("1", nest("TWICE(", ";", ")", 60)), macros},
      {"#define QUOTE(x) #x\n#define TWICE(x) QUOTE(x)\n" +
           kernel("sizeof " + nest("TWICE(", "a", ")", 60)),
       macros},
      {"#define JOIN(x) x##x\n#define TWICE(x) JOIN(x)\n" + kernel(nest("TWICE(", "a", ")", 60)),
       macros},
      {chain("void f0() {}", "void f@() { f$(); }", 1000) + kernel("1", "f1000();"),
       "nests calls more than 1000 deep"},
      {chain("int f0(int x) { barrier(0); return x * x + 1; }",
             "int f@(int x) { return f$(f$(x)); }", 80) +
           kernel("f80(p[1])"),
       "more than 100000000 instructions once the functions with barriers"},
  };
  for (const auto& [source, reason] : cases) {
    INFO(source.substr(0, 80) << " should say " << reason);
    CHECK(contains(build_error(source, "-I" + folder.path()), reason));
  }
  CHECK(build_error(std::string((size_t{256} << 20) + 1, ' ')) ==
        "error: the source is longer than 256 MiB\n");
  // The time keeps this out of the cache, so a compiler must still be there.
  CHECK(answer_of(kernel("__TIME__[2]")) == ':');
}

TEST_CASE("a kernel that stays too large when optimised fails its launch, and the log says so") {
  const Program program(concat("int f(int x) { barrier(0);", repeat("x = x * x + 1;", 2000),
                               "return x; }",
                               kernel("x", "int x = p[1];" + repeat("x = f(x);", 2000))));
  CHECK_THROWS(program.run("k", {{1}}, Buffer<int>(2)));
  CHECK(contains(program.log(), "more than 4000000 instructions once its calls are inlined"));
}

}  // namespace
}  // namespace indium::test
