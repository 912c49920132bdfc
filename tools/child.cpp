#include "tools/child.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "util/file.hpp"
#include "util/text.hpp"

namespace indium::tools {
namespace {

using util::concat;

constexpr unsigned patience_seconds = 120;

[[noreturn]] void be_child(const std::vector<Setting>& settings, const std::function<int()>& body) {
  for (const Setting& setting : settings) setenv(setting.variable, setting.value.c_str(), 1);
  alarm(patience_seconds);
  int status = Failed;
  try {
    status = body();
  } catch (const std::exception& error) {
    print(concat(error.what(), '\n'));
  }
  _exit(status);
}

}  // namespace

Outcome in_child(const std::vector<Setting>& settings, const std::function<int()>& body) {
  const util::File log(memfd_create("output", MFD_CLOEXEC));
  const pid_t child = log ? fork() : -1;
  if (child == 0) {
    dup2(log.descriptor(), STDOUT_FILENO);
    dup2(log.descriptor(), STDERR_FILENO);
    be_child(settings, body);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) return {Failed, util::last_error()};
  lseek(log.descriptor(), 0, SEEK_SET);
  const std::string output(util::text_of(log.read_to_end().value_or(util::Bytes())));
  if (WIFEXITED(status)) return {WEXITSTATUS(status), output};
  const int signal = WTERMSIG(status);
  return {Failed,
          output + (signal == SIGALRM ? concat("no end after ", patience_seconds, " seconds")
                                      : strsignal(signal))};
}

void print(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
  fdatasync(STDOUT_FILENO);
}

}  // namespace indium::tools
