#include "tools/wrapped_command.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "tools/child.hpp"
#include "util/file.hpp"
#include "util/text.hpp"

namespace indium::tools {
namespace {

using util::concat;

constexpr int not_found = 127;
constexpr int first_signal = 128;

class CannotStart : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::atomic<pid_t> running = 0;

// A terminal sends its signals to the command too. Any other is passed on.
void outlast_signals() {
  struct sigaction action {};
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  action.sa_sigaction = [](int signal, siginfo_t* info, void*) {
    if (info->si_code <= 0 && running != 0) kill(running, signal);
  };
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM}) sigaction(signal, &action, nullptr);
}

}  // namespace

bool Words::has_option() { return !rest_.empty() && rest_[0][0] == '-' && !take_flag("--"); }

bool Words::take_flag(std::string_view name) {
  if (rest_[0] != name) return false;
  rest_ = rest_.subspan(1);
  return true;
}

bool Words::take_value(std::string_view name, std::string& value) {
  const std::string_view word = rest_[0];
  const bool is_joined = word.starts_with(concat(name, '='));
  if (!is_joined && !take_flag(name)) return false;
  if (rest_.empty()) throw UsageError(concat("'", name, "' needs a value"));
  value = is_joined ? word.substr(name.size() + 1) : rest_[0];
  rest_ = rest_.subspan(1);
  return true;
}

void Words::refuse_option() const { throw UsageError(concat("unknown option '", rest_[0], "'")); }

char* const* Words::command() const {
  if (rest_.empty()) throw UsageError("there is no command to run");
  return rest_.data();
}

WrappedRun run_with_file(char* const* command, const char* variable) {
  std::string path =
      std::filesystem::absolute(std::filesystem::temp_directory_path()) / "indium-XXXXXX";
  const util::File file(mkostemp(path.data(), O_CLOEXEC));
  if (!file) throw std::runtime_error(concat("cannot make ", path, ": ", util::last_error()));
  setenv(variable, path.c_str(), 1);
  outlast_signals();
  pid_t child = 0;
  const int error = posix_spawnp(&child, command[0], nullptr, nullptr, command, environ);
  running = child;
  int status = 0;
  if (error == 0) waitpid(child, &status, 0);
  running = 0;
  unlink(path.c_str());
  if (error != 0) throw CannotStart(concat("cannot run ", command[0], ": ", std::strerror(error)));
  return {WIFEXITED(status) ? WEXITSTATUS(status) : first_signal + WTERMSIG(status),
          file.read_to_end().value()};
}

int run_tool(const char* name, int (*body)(Words), Words words) {
  const auto fail = [&](const std::exception& error, const char* more, int status) {
    std::fprintf(stderr, "%s: %s%s\n", name, error.what(), more);
    return status;
  };
  try {
    return body(words);
  } catch (const UsageError& error) {
    return fail(error, " (see --help)", Misused);
  } catch (const CannotStart& error) {
    return fail(error, "", not_found);
  } catch (const std::exception& error) {
    return fail(error, "", Failed);
  }
}

}  // namespace indium::tools
