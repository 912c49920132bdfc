// The client with real compilers, and with ones that are missing or fail.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <thread>

#include "compiler/ahead.hpp"
#include "compiler/client.hpp"
#include "compiler/connection.hpp"
#include "tests/compiler/scratch.hpp"
#include "tests/support/catch.hpp"

namespace indium::compiler {
namespace {

using test::contains;
using test::in_child;
using Compiled = Result<pipe::SpirvModule>;

const std::string kernel = "kernel void k(global int* p) { p[0] = 1; }\n";

Compiled compile(const std::string& text, std::vector<std::string> arguments = {},
                 std::vector<Header> headers = {}) {
  return compile_source(
      {text, std::move(headers), std::move(arguments), {}, {.device_version = 300}});
}

std::string outcome(const Compiled& result) { return result.ok ? "ok" + result.log : result.log; }

// Each test has an empty cache.
struct Fixture : test::Scratch {
  Fixture() { setenv("INDIUM_CACHE_DIR", path("cache").c_str(), 1); }

  // What `action` gives with `script` in the compiler's place.
  std::string with_compiler(const std::string& script, const std::function<std::string()>& action) {
    const std::string program = write("compiler", "#!/bin/sh\n" + script);
    return in_child([&] {
      setenv("INDIUM_COMPILER", program.c_str(), 1);
      return action();
    });
  }

  bool is_cached(const std::string& text, const std::vector<std::string>& arguments = {}) {
    return with_compiler("exit 1", [&] { return outcome(compile(text, arguments)); }) == "ok";
  }
};

TEST_CASE_METHOD(Fixture, "a clean build has an empty log, and warnings are kept in the cache") {
  CHECK(outcome(compile(kernel)) == "ok");
  const std::string warns = "#warning careful\n" + kernel;
  const std::string first = outcome(compile(warns));
  CHECK(first.starts_with("okinput.cl:1:2: warning: careful"));
  CHECK(with_compiler("exit 1", [&] { return outcome(compile(warns)); }) == first);
  CHECK(outcome(compile(warns, {"-w"})) == "ok");
  CHECK_FALSE(compile(warns, {"-Werror"}).ok);
}

TEST_CASE_METHOD(Fixture, "a warm start needs no compiler") {
  auto build = [] {
    const auto program = link({compile(kernel).value}, LinkKind::Executable);
    const auto code = compile_kernel(program.value, {"k", DRIVER, ""});
    return code.ok ? std::string(util::text_of(code.value)) : code.log;
  };
  const auto program = link({compile(kernel).value}, LinkKind::Executable).value;
  CHECK_FALSE(compile_kernel(program, {"k", DRIVER, ""}, Urgency::CacheOnly).ok);
  const std::string cold = build();
  CHECK(compile_kernel(program, {"k", DRIVER, ""}, Urgency::CacheOnly).ok);
  CHECK(with_compiler("exit 1", build) == cold);
  CHECK_FALSE(is_cached(kernel, {"-DOTHER"}));
  CHECK(contains(compile_kernel(program, {"k", "absent", ""}).log, "no driver 'absent'"));
}

TEST_CASE_METHOD(Fixture, "the cache notices what becomes of included files") {
  const std::string source = "#include <n.h>\nkernel void k(global int* p) { p[0] = N; }";
  const std::vector<std::string> search = {"-I" + path("new"), "-I" + path("a b"),
                                           "-I" + path("z")};
  write("a b/other.h", "");
  write("z/n.h", "#define N 1\n");
  const Compiled first = compile(source, search);
  REQUIRE(first.ok);
  CHECK(is_cached(source, search));

  SECTION("a change") { write("z/n.h", "#define N 2\n"); }
  SECTION("a file that hides it") { write("a b/n.h", "#define N 2\n"); }
  SECTION("a directory that appears") { write("new/n.h", "#define N 2\n"); }
  CHECK_FALSE(is_cached(source, search));
  const Compiled second = compile(source, search);
  REQUIRE(second.ok);
  CHECK(second.value.words != first.value.words);
}

TEST_CASE_METHOD(Fixture, "includes are sought from the application's present directory") {
  write("one/n.h", "#warning one\n");
  write("two/n.h", "#warning two\n");
  CHECK(in_child([&] {
          std::string seen;
          for (const char* name : {"one", "two", "one"})
            if (chdir(path(name).c_str()) == 0 && contains(compile("#include \"n.h\"").log, name))
              seen += name;
          return seen;
        }) == "onetwoone");
}

TEST_CASE_METHOD(Fixture, "a request's headers come before files, and the first of a name wins") {
  write("sub/n.h", "#error from the disk\n");
  CHECK(outcome(compile("#include <sub/n.h>\nconstant int n = N;", {"-I" + path()},
                        {{"sub/n.h", "#include \"m.h\"\n"},
                         {"sub/n.h", "#error second\n"},
                         {"sub/m.h", "#define N 1\n"}})) == "ok");
}

TEST_CASE_METHOD(Fixture, "a whole program holds only what its kernels call") {
  SourceRequest request{"void a() {} void b() { a(); } void unused() { b(); }" + kernel};
  auto has_unused = [&] {
    const std::vector<uint32_t> words = compile_source(request).value.words;
    REQUIRE_FALSE(words.empty());
    return util::text_of(std::as_bytes(std::span(words))).find("unused") != std::string::npos;
  };
  CHECK(has_unused());
  request.whole_program = true;
  CHECK_FALSE(has_unused());
}

TEST_CASE_METHOD(Fixture, "source that asks for the time is not cached") {
  const std::string source = "constant char when[] = WHEN;";
  for (const std::string macro : {"__TIME__", "__DATE__", "__TIMESTAMP__", "__FILE__"}) {
    REQUIRE(compile(source, {"-DWHEN=" + macro}).ok);
    CHECK(is_cached(source, {"-DWHEN=" + macro}) == (macro == "__FILE__"));
  }
}

TEST_CASE_METHOD(Fixture, "bad programs fail with a reason") {
  CHECK(compile("kernel void k() {\n  oops;\n}").log.starts_with("input.cl:2:3: error:"));
  CHECK(contains(compile("#include \"/dev/zero\"").log, "file not found"));
  CHECK(contains(compile("int f() { return " + std::string(5000, '(') + "; }").log, "nesting"));
  CHECK(contains(compile("double d(void);").log, "cl_khr_fp64"));

  auto link_log = [](pipe::SpirvModule module) {
    return link({std::move(module)}, LinkKind::Executable).log;
  };
  CHECK(contains(link_log(compile("void gone(void); kernel void k() { gone(); }").value), "gone"));
  CHECK(contains(link_log(compile("void again() { again(); } kernel void k() { again(); }").value),
                 "again"));
  pipe::SpirvModule cut = compile(kernel).value;
  cut.words.pop_back();
  for (const pipe::SpirvModule& module : {cut, {}, {{1, 2, 3, 4, 5, 6}}})
    CHECK(contains(link_log(module), "invalid SPIR-V"));
}

TEST_CASE_METHOD(Fixture, "a compiler that is missing or broken fails the build") {
  SKIP_UNLESS(!test::is_emulated());
  auto build = [] { return outcome(compile(kernel)); };
  CHECK(in_child([&] {
          setenv("INDIUM_COMPILER", "/absent", 1);
          return build();
        }) == "error: cannot start /absent: No such file or directory\n");
  CHECK(contains(with_compiler("echo no libLLVM >&2; exit 127", build), "no libLLVM"));
  CHECK(contains(with_compiler("exit 0", build), "ended before"));
  CHECK(contains(with_compiler("echo this is not the protocol >&0", build), "ended before"));
  CHECK(contains(Connection().ask(util::encode(Request{"other"})).log, "different builds"));
}

// The compiler stays in the process group that its first process led.
const std::string recording_compiler = "echo $$ > \"$0.group\"; exec \"" COMPILER "\" \"$@\"";

TEST_CASE_METHOD(Fixture, "a compiler that was killed is replaced") {
  CHECK(with_compiler(recording_compiler, [&] {
          const std::string first = outcome(compile(kernel));
          const int killed = kill(-std::stoi(read("compiler.group")), SIGKILL);
          return first + std::to_string(killed) + outcome(compile(kernel + "// again"));
        }) == "ok0ok");
}

TEST_CASE_METHOD(Fixture, "a runaway compile is stopped, and the next one works") {
  for (const char* limit : {"INDIUM_COMPILE_TIME", "INDIUM_COMPILE_MEMORY"}) {
    const std::string logs = in_child([&] {
      setenv(limit, "0", 1);
      const std::string stopped = outcome(compile(test::runaway_source()));
      unsetenv(limit);
      return stopped + outcome(compile(kernel + "//" + limit));
    });
    CHECK(logs.ends_with(limit + std::string("\nok")));
  }
}

TEST_CASE_METHOD(Fixture, "a crash is reported in the log") {
  CHECK(contains(compile("#pragma clang __debug crash\n").log, "it crashed"));
  CHECK(outcome(compile(kernel)) == "ok");
}

TEST_CASE_METHOD(Fixture, "the compiler is invisible to the application") {
  SECTION("no child is left") {
    CHECK(in_child([] {
            const std::string result = outcome(compile(kernel));
            return result + std::to_string(waitpid(-1, nullptr, WNOHANG));
          }) == "ok-1");
  }
  SECTION("SIGCHLD is ignored") {
    CHECK(in_child([] {
            std::signal(SIGCHLD, SIG_IGN);
            return outcome(compile(kernel));
          }) == "ok");
  }
  SECTION("no descriptor is inherited") {
    CHECK(in_child([] {
            int ends[2];
            if (pipe2(ends, O_NONBLOCK) != 0) return std::string("no pipe");
            const std::string result = outcome(compile(kernel));
            close(ends[1]);
            char byte;
            return result + std::to_string(::read(ends[0], &byte, 1));
          }) == "ok0");
  }
  SECTION("standard streams stay closed") {
    CHECK(in_child([] {
            for (int stream : {0, 1, 2}) close(stream);
            const std::string result = outcome(compile(kernel));
            return result + std::to_string(open("/dev/null", O_RDONLY));
          }) == "ok0");
  }
  SECTION("the application reuses the socket's number") {
    CHECK(in_child([&] {
            const int number = dup(0);
            close(number);
            const std::string first = outcome(compile(kernel));
            dup2(open(write("mine", "").c_str(), O_WRONLY), number);
            const std::string second = outcome(compile(kernel + "// again"));
            const std::string written = std::to_string(::write(number, "x", 1));
            return first + second + written + read("mine");
          }) == "okok1x");
  }
  SECTION("files may not grow") {
    CHECK(in_child([] {
            const rlimit nothing{0, 0};
            setrlimit(RLIMIT_FSIZE, &nothing);
            return outcome(compile(kernel));
          }) == "ok");
  }
}

std::string this_program() {
  return '"' + std::filesystem::read_symlink("/proc/self/exe").string() + '"';
}

TEST_CASE_METHOD(Fixture, "dumps reach the application's standard error, cached or not") {
  const std::string script = "INDIUM_DEBUG=spirv " + this_program() + " 'build a kernel' 2>" +
                             path("dump") + " >/dev/null";
  for (int run = 0; run < 2; ++run) {
    REQUIRE(std::system(script.c_str()) == 0);
    CHECK(contains(read("dump"), "OpEntryPoint"));
  }
}

TEST_CASE_METHOD(Fixture, "a kernel keeps its machine code when the rest of its program changes") {
  const std::string script = "INDIUM_DEBUG=cache " + this_program() + " 'build three programs' 2>" +
                             path("log") + " >/dev/null";
  REQUIRE(std::system(script.c_str()) == 0);
  const std::string log = read("log");
  CHECK(contains(log, "cache hit: the LLVM module"));
  CHECK(log.find("cache hit") == log.rfind("cache hit"));
}

TEST_CASE_METHOD(Fixture, "a kernel that is compiled ahead is compiled once") {
  const std::string script = "INDIUM_DEBUG=time " + this_program() + " 'build a kernel ahead' 2>" +
                             path("log") + " >/dev/null";
  REQUIRE(std::system(script.c_str()) == 0);
  const std::string log = read("log");
  CHECK(contains(log, "kernel k took"));
  CHECK(log.find("kernel k took") == log.rfind("kernel k took"));
}

// Hidden: the tests above run these with their own environment.
TEST_CASE("build a kernel ahead", "[.]") {
  const auto program = std::make_shared<const pipe::Program>(
      link({compile(kernel).value}, LinkKind::Executable).value);
  const KernelRequest request{"k", DRIVER};
  compile_ahead(program, request);
  CHECK(compile_kernel(*program, request).ok);
  CHECK(compile_kernel(*program, request, Urgency::CacheOnly).ok);
}

TEST_CASE("build three programs", "[.]") {
  auto code_of = [](const std::string& source) {
    const auto program = link({compile(source).value}, LinkKind::Executable).value;
    const auto code = compile_kernel(program, {"k", DRIVER, ""});
    INFO(code.log);
    REQUIRE(code.ok);
    return code.value;
  };
  const std::string reads = "kernel void k(global int* p) { p[0] = table[p[1]]; }";
  const util::Bytes first = code_of("constant int table[] = {4, 1, 9};" + reads);
  CHECK(code_of("constant int table[] = {4, 1, 9}; kernel void other() {}" + reads) == first);
  CHECK(code_of("kernel void k(global int* p) { p[0] = 2; }") != first);
}

TEST_CASE("build a kernel", "[.]") {
  CHECK(link({compile(kernel).value}, LinkKind::Executable).ok);
}

TEST_CASE_METHOD(Fixture, "threads share the compilers and the cache") {
  std::atomic<int> right = 0;
  std::vector<std::jthread> threads;
  for (int i = 0; i < 12; ++i)
    threads.emplace_back([&right, name = "k" + std::to_string(i / 2), odd = i % 2 != 0] {
      const auto program =
          link({compile("kernel void " + name + "() {}").value}, LinkKind::Executable);
      const Urgency urgency = odd ? Urgency::Background : Urgency::Foreground;
      right += compile_kernel(program.value, {name, DRIVER, ""}, urgency).ok;
    });
  threads.clear();
  CHECK(right == 12);
}

}  // namespace
}  // namespace indium::compiler
