#include "tests/api/process.hpp"

#include <dirent.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

namespace {

int generation = 0;

}  // namespace

// The child of a process that uses the library lacks the threads whose stacks held some memory.
extern "C" int ignores_leaks() asm("__lsan_is_turned_off");
int ignores_leaks() { return generation > 1 ? 1 : 0; }

namespace indium::test {
namespace {

constexpr unsigned patience_seconds = 900;

[[noreturn]] void run_and_exit(const std::function<void()>& body) {
  // Catch2's handlers would report a crash as if this were the parent.
  for (const int number : {SIGINT, SIGILL, SIGFPE, SIGSEGV, SIGTERM, SIGABRT})
    std::signal(number, SIG_DFL);
  ++generation;
  alarm(patience_seconds);
  try {
    body();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "in a child: %s\n", error.what());
    _exit(1);
  }
  std::exit(0);
}

// As waitpid gives it.
int status_of_child(const std::function<void()>& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) run_and_exit(body);
  int status = -1;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) std::fprintf(stderr, "a child died: %s\n", strsignal(WTERMSIG(status)));
  return status;
}

}  // namespace

bool passes_in_child(const std::function<void()>& body) { return status_of_child(body) == 0; }

bool holds_in_child(const std::function<bool()>& condition) {
  constexpr int does_not_hold = 2;
  const int status = status_of_child([&] {
    if (!condition()) std::exit(does_not_hold);
  });
  if (status != 0 && status != W_EXITCODE(does_not_hold, 0))
    throw std::runtime_error("a child gave no answer");
  return status == 0;
}

void expect(bool condition, const char* text, int line) {
  if (!condition) throw std::runtime_error("line " + std::to_string(line) + " expected " + text);
}

void works_or_is_refused(bool must_work, const std::function<void()>& body) {
  try {
    body();
  } catch (const std::runtime_error& error) {
    const std::string text = error.what();
    if (must_work ||
        !(text.starts_with("OpenCL error -5 ") || text.starts_with("OpenCL error -14 ")))
      throw;
  }
}

void wait_until(const std::function<bool()>& condition) {
  while (!condition()) usleep(50);
}

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names;
  DIR* folder = opendir(path.c_str());
  while (const dirent* entry = folder ? readdir(folder) : nullptr)
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  if (folder) closedir(folder);
  return names;
}

std::vector<std::string> read_lines(const std::string& path) {
  std::vector<std::string> lines;
  FILE* file = std::fopen(path.c_str(), "re");
  for (char line[4096]; file && std::fgets(line, sizeof line, file);) lines.emplace_back(line);
  if (file) std::fclose(file);
  return lines;
}

}  // namespace indium::test
