// Applications whose compiler or cache lets them down. Each is a child, so that it has a library,
// an environment and limits of its own, and so that a signal would show.
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "tests/compiler/scratch.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/opencl.hpp"
#include "util/text.hpp"

namespace indium::test {
namespace {

using util::concat;

std::string source_of(int answer) {
  return concat("kernel void k(global int* p) { p[0] = ", answer, "; }");
}

// What the kernel stored, or why it could not.
std::string answer_of(const Program& program) {
  try {
    const Buffer<int> result(1);
    program.run("k", {{1}}, result);
    return concat(result.read()[0]);
  } catch (const std::runtime_error& error) {
    return concat(error.what(), '\n', program.log());
  }
}

std::string run(int answer) { return answer_of(Program(source_of(answer))); }

void lose_compiler() { setenv("INDIUM_COMPILER", "/absent", 1); }

// Modes then bind root too, here and in the programs that this process starts.
bool drop_capabilities() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3};
  __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && syscall(SYS_capset, &header, none) == 0;
}

struct Application : Scratch {
  Application() { setenv("INDIUM_CACHE_DIR", cache.c_str(), 1); }

  bool is_cached(int answer) const {
    return concat(answer) == in_child([&] {
             lose_compiler();
             return run(answer);
           });
  }

  struct stat status_of(const std::string& name) const {
    struct stat status {};
    lstat(path(name).c_str(), &status);
    return status;
  }

  // The compiler stays in the process group that its first process led.
  void watch_compiler() const {
    const std::string script =
        "#!/bin/sh\necho $$ > \"$0.new\"; mv \"$0.new\" \"$0.group\"; exec \"" COMPILER "\" \"$@\"";
    setenv("INDIUM_COMPILER", write("compiler", script).c_str(), 1);
  }
  void kill_compiler() const {
    while (access(path("compiler.group").c_str(), F_OK) != 0) usleep(1000);
    kill(-std::stoi(read("compiler.group")), SIGKILL);
  }

  const std::string cache = path("cache");
};

TEST_CASE_METHOD(Application, "without a compiler a build fails, and works once it is back") {
  SKIP_UNLESS(!is_emulated());
  CHECK(in_child([] {
          lose_compiler();
          const std::string log = build_error(source_of(1));
          unsetenv("INDIUM_COMPILER");
          return log + run(1);
        }) == "error: cannot start /absent: No such file or directory\n1");
}

TEST_CASE_METHOD(Application, "a compiler that is killed at work fails only that build") {
  const std::string logs = in_child([&] {
    watch_compiler();
    std::jthread killer([&] { kill_compiler(); });
    const std::string log = build_error(runaway_source());
    killer.join();
    return log + run(2);
  });
  CHECK(contains(logs, "ended"));
  CHECK(logs.ends_with("\n2"));
}

TEST_CASE_METHOD(Application, "a kernel that cannot get its machine code says why in the log") {
  SKIP_UNLESS(!is_emulated());
  const std::string outcomes = in_child([&] {
    watch_compiler();
    const Program program(source_of(3));
    kill_compiler();
    lose_compiler();
    const std::string failure = answer_of(program);
    unsetenv("INDIUM_COMPILER");
    return failure + answer_of(program);
  });
  CHECK(outcomes.starts_with(concat("OpenCL error ", CL_OUT_OF_RESOURCES)));
  CHECK(outcomes.ends_with("kernel k: error: cannot start /absent: No such file or directory\n3"));
}

TEST_CASE_METHOD(Application, "a runaway build names the limit that stopped it") {
  const char* limit = GENERATE("INDIUM_COMPILE_TIME", "INDIUM_COMPILE_MEMORY");
  CHECK(in_child([&] {
          setenv(limit, "1", 1);
          return build_error(runaway_source());
        }).ends_with(concat("the limit in ", limit, '\n')));
}

TEST_CASE_METHOD(Application, "a limit on the size of files raises no signal") {
  SKIP_UNLESS(!is_emulated());
  const rlim_t bytes = GENERATE(0, 1000);
  setenv("INDIUM_CACHE_SIZE", "256K", 1);
  const auto limit_files = [&] {
    const rlimit limit{bytes, bytes};
    setrlimit(RLIMIT_FSIZE, &limit);
  };
  CHECK(in_child([&] {
          limit_files();
          return run(4);
        }) == "4");
  unsetenv("INDIUM_CACHE_SIZE");
  // The compiler's last words go to a file, and so do a profiler's copies of source and code.
  CHECK(in_child([&] {
          limit_files();
          return build_error("#pragma clang __debug llvm_fatal_error");
        }).ends_with("\n"));
  CHECK(in_child([&] {
          close(STDERR_FILENO);  // It hears that there are no symbols, and may itself be a file.
          setenv("TMPDIR", path().c_str(), 1);
          setenv("INDIUM_DEBUG", "perf", 1);
          limit_files();
          return run(4);
        }) == "4");
}

TEST_CASE_METHOD(Application, "a full disk leaves no part of an entry") {
  const std::string outcome = in_child([&]() -> std::string {
    mkdir(cache.c_str(), 0700);
    if (unshare(CLONE_NEWNS) != 0 || mount("", "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
        mount("small", cache.c_str(), "tmpfs", 0, "size=4k") != 0)
      return "no disk";
    write("cache/filler", std::string(4096, 'x'));
    const std::string answer = run(5);
    return concat(answer, ' ', list("cache").size());
  });
  const bool may_mount_file_systems = outcome != "no disk";
  SKIP_UNLESS(may_mount_file_systems);
  CHECK(outcome == "5 1");
}

TEST_CASE_METHOD(Application, "a read-only cache is still read") {
  REQUIRE(in_child([] { return run(6); }) == "6");
  const std::vector<std::string> names = list("cache");
  for (const std::string& name : names) chmod(path(name).c_str(), 0400);
  chmod(cache.c_str(), 0500);
  CHECK(in_child([] {
          if (!drop_capabilities()) return std::string("still privileged");
          lose_compiler();
          const std::string old = run(6);
          unsetenv("INDIUM_COMPILER");
          return old + run(7);
        }) == "67");
  CHECK(list("cache") == names);
  chmod(cache.c_str(), 0700);
}

TEST_CASE_METHOD(Application, "a damaged cache mends itself") {
  REQUIRE(in_child([] { return run(8); }) == "8");
  const int damage = GENERATE(range(0, 4));
  CAPTURE(damage);
  for (const std::string& name : list("cache")) {
    std::string bytes = read(name);
    bytes.back() ^= 1;
    unlink(path(name).c_str());
    if (damage == 0) write(name, bytes);
    if (damage == 1) write(name, bytes.substr(0, bytes.size() / 2));
    if (damage == 2) mkfifo(path(name).c_str(), 0600);
    if (damage == 3) REQUIRE(symlink(write("other", "mine").c_str(), path(name).c_str()) == 0);
  }
  CHECK_FALSE(is_cached(8));
  CHECK(in_child([] { return run(8); }) == "8");
  CHECK(is_cached(8));
  if (damage == 3) CHECK(read("other") == "mine");
}

TEST_CASE_METHOD(Application, "the cache is its user's alone, whatever the umask") {
  REQUIRE(in_child([] {
            umask(0);
            return run(9);
          }) == "9");
  CHECK((status_of("cache").st_mode & 0777) == 0700);
  for (const std::string& name : list("cache")) CHECK((status_of(name).st_mode & 0777) == 0600);
  REQUIRE(is_cached(9));
  // Only root can give a file away.
  bool is_foreign = true;
  for (const std::string& name : list("cache"))
    is_foreign &= chown(path(name).c_str(), geteuid() + 1, -1) == 0;
  CHECK(is_cached(9) != is_foreign);
}

TEST_CASE_METHOD(Application, "a process without a home runs kernels, and writes nothing") {
  const char* home = GENERATE(as<const char*>(), nullptr, "", "relative", "/dev/null");
  CHECK(in_child([&] {
          for (const char* name : {"INDIUM_CACHE_DIR", "XDG_CACHE_HOME", "HOME"}) unsetenv(name);
          if (home != nullptr) setenv("HOME", home, 1);
          return chdir(path().c_str()) == 0 ? run(10) : "";
        }) == "10");
  CHECK(list(".").empty());
}

TEST_CASE_METHOD(Application, "no option or path reaches a shell") {
  const std::string odd = "a b;touch x;$(touch x)`touch x`|touch x&*>x";
  write(odd + "/n.h", "#define N sizeof TEXT\n");
  REQUIRE(symlink(COMPILER, path(odd + "/compiler").c_str()) == 0);
  CHECK(in_child([&] {
          setenv("INDIUM_COMPILER", path(odd + "/compiler").c_str(), 1);
          setenv("INDIUM_CACHE_DIR", path(odd + "/cache").c_str(), 1);
          if (chdir(path().c_str()) != 0) return std::string();
          return answer_of(Program("#include <n.h>\nkernel void k(global int* p) { p[0] = N; }",
                                   concat("-I '", odd, "' '-DTEXT=\"", odd, "$HOME\"'")));
        }) == concat(odd.size() + sizeof "$HOME"));
  CHECK(list(".") == std::vector{"./" + odd});
  CHECK_FALSE(list(odd + "/cache").empty());
}

TEST_CASE_METHOD(Application, "many processes share a cache that keeps overflowing") {
  constexpr int processes = 8;
  constexpr off_t limit = 64 << 10;
  for (int number = 0; number < processes; ++number) {
    if (fork() != 0) continue;
    setenv("INDIUM_CACHE_SIZE", concat(limit).c_str(), 1);
    bool is_right = true;
    for (const int answer : {0, 1 + number % 3, 4 + number})
      is_right &= run(answer) == concat(answer);
    _exit(is_right ? 0 : 1);
  }
  for (int left = processes, status = 0; left > 0; --left)
    CHECK((wait(&status) > 0 && status == 0));
  off_t used = 0;
  for (const std::string& name : list("cache")) {
    CHECK((name.ends_with(".indium") || name.ends_with("tally")));
    used += status_of(name).st_size;
  }
  CHECK((used > 0 && used <= limit));
}

}  // namespace
}  // namespace indium::test
