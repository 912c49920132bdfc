#include <malloc.h>
#include <pthread.h>

#include <cstdlib>
#include <string_view>

#include "compiler/program/command_line.hpp"
#include "compiler/program/server.hpp"
#include "compiler/protocol.hpp"

namespace {

using Arguments = std::vector<std::string>;

// Clang and the translator recurse as deeply as the source nests.
constexpr size_t stack_size = size_t{512} << 20;

// Returning memory to the system only to fault it in again costs a tenth of a short compile.
void keep_freed_memory() {
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_TOP_PAD, 4 << 20);
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

void* run(void* data) {
  using namespace indium::compiler;
  const Arguments& arguments = *static_cast<Arguments*>(data);
  if (arguments == Arguments{serve_option}) serve();
  std::exit(run_command_line(arguments));
}

}  // namespace

int main(int argc, char** argv) {
  keep_freed_memory();
  Arguments arguments(argv + 1, argv + argc);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_size);
  pthread_t thread;
  // Where address space is limited, the stack that there is must do.
  if (pthread_create(&thread, &attributes, run, &arguments) != 0) run(&arguments);
  pthread_join(thread, nullptr);
}
