// Runs a program without the host process seeing a child of its own.
#pragma once

#include <spawn.h>

namespace indium::util {

// The arguments of posix_spawn.
struct ChildProgram {
  const char* path;
  const posix_spawn_file_actions_t* files;
  const posix_spawnattr_t* attributes;
  char* const* arguments;
  char* const* environment;
};

struct ChildOutcome {
  int start_error = 0;  // An errno value.
  bool failed = false;  // It started, but did not exit with 0.
};

// Returns when the program has ended. That must be soon: this thread takes no signal meanwhile.
// The host gets no SIGCHLD, and its own calls of wait() find nothing.
ChildOutcome run_unnoticed(const ChildProgram& program);

// A process that adopts orphans, as process 1 of a container does, becomes the parent of what such
// a program leaves running. A thread then waits for `orphan`, so that it leaves no zombie.
void reap_if_adopted(pid_t orphan);

}  // namespace indium::util
