#include "compiler/connection.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "compiler/build_info.hpp"
#include "util/child.hpp"
#include "util/debug.hpp"
#include "util/location.hpp"
#include "util/system.hpp"

namespace indium::compiler {
namespace {

using util::concat;
using util::File;

std::string find_program() {
  if (const auto chosen = util::setting("INDIUM_COMPILER"); !chosen.empty())
    return std::string(chosen);
  return util::locate_program("compiler/program/indium-compiler", build_info::installed_program);
}

// Libraries that were preloaded into the application have no business in the compiler.
std::vector<char*> compiler_environment() {
  std::vector<char*> variables;
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable)
    if (!std::string_view(*variable).starts_with("LD_PRELOAD=")) variables.push_back(*variable);
  variables.push_back(nullptr);
  return variables;
}

// The child has nothing of the application's but its environment.
util::ChildOutcome run_to_end(std::string program, int socket, int error_pipe) {
  std::string option = serve_option;
  char* const arguments[] = {program.data(), option.data(), nullptr};
  const std::vector<char*> environment = compiler_environment();

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, served_socket);
  posix_spawn_file_actions_adddup2(&files, error_pipe, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, error_pipe, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  // In a group of its own, it is spared an interrupt that the application survives.
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  const util::ChildOutcome outcome =
      util::run_unnoticed({program.c_str(), &files, &attributes, arguments, environment.data()});
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return outcome;
}

ino_t inode_of(const File& file) {
  struct stat status;
  return file && fstat(file.descriptor(), &status) == 0 ? status.st_ino : 0;
}

// What is waiting in a non-blocking pipe.
std::string pending_text(const File& pipe) {
  char text[1024];
  const ssize_t count = read(pipe.descriptor(), text, sizeof text);
  return count > 0 ? std::string(text, count) : std::string();
}

bool wants_compiler_output() {
  using enum util::Debug;
  for (util::Debug topic : {Cache, Time, Spirv, Nir, Passes, Llvm, Asm, Validate})
    if (util::debugging(topic)) return true;
  return false;
}

Reply crash_report(std::string_view output) {
  constexpr size_t longest = 4000;
  Reply reply = failure("the compiler ended before it had finished");
  reply.log += output.substr(output.size() - std::min(output.size(), longest));
  return reply;
}

}  // namespace

// An application may close descriptors that it does not own, and then reuse their numbers.
bool Connection::is_open() const { return socket_ && inode_of(socket_) == socket_inode_; }

void Connection::close() {
  if (!is_open()) socket_.release();
  socket_ = {};
}

// Returns the reason for a failure.
std::optional<std::string> Connection::start() {
  close();
  const std::string program = find_program();
  util::debug(util::Debug::Cache, "starting ", program);
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return concat(program, ": ", util::last_error());
  socket_ = File::adopt(ends[0]);
  socket_inode_ = inode_of(socket_);
  const File far_socket = File::adopt(ends[1]);
  // For what the dynamic loader has to say about missing libraries.
  if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) return concat(program, ": ", util::last_error());
  const File complaints = File::adopt(ends[0]);
  const File far_complaints = File::adopt(ends[1]);

  // The child forks and ends at once, so the compiler is never the application's to wait for.
  const util::ChildOutcome outcome =
      run_to_end(program, far_socket.descriptor(), far_complaints.descriptor());
  errno = outcome.start_error;
  if (errno != 0) return concat(program, ": ", util::last_error());
  if (outcome.failed) return concat(program, ": it ended at once\n", pending_text(complaints));
  return std::nullopt;
}

Connection::Answer Connection::exchange(util::ByteView request) const {
  Answer answer;
  send_frame(socket_.descriptor(), FrameKind::Request, request);
  while (const auto frame = receive_frame(socket_.descriptor())) {
    if (frame->kind == FrameKind::Reply) {
      answer.reply = util::decode<Reply>(frame->payload);
      break;
    }
    if (frame->kind == FrameKind::Started)
      util::reap_if_adopted(util::decode<pid_t>(frame->payload));
    else
      answer.output += util::text_of(frame->payload);
  }
  if (wants_compiler_output()) std::fwrite(answer.output.data(), 1, answer.output.size(), stderr);
  return answer;
}

Reply Connection::ask(util::ByteView request) {
  Answer answer;
  if (is_open()) answer = exchange(request);
  // Silence from an old compiler means that it had gone idle or was killed.
  if (!answer.reply && answer.output.empty()) {
    if (const auto reason = start()) {
      close();
      return failure("cannot start " + *reason);
    }
    answer = exchange(request);
  }
  if (answer.reply) return std::move(*answer.reply);
  close();
  return crash_report(answer.output);
}

}  // namespace indium::compiler
