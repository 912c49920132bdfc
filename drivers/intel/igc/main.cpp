// indium-igc DEVICE OPTION...: compiles the SPIR-V on standard input with IGC, to a binary on
// standard output. The options are those of `ocloc compile`.
//
// It is a program of its own because IGC loads another LLVM than indium-compiler's, and ends its
// process on some inputs.
#include <dlfcn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <stdexcept>

#include "drivers/intel/igc/installation.hpp"
#include "util/file.hpp"
#include "util/system.hpp"

namespace indium::intel {
namespace {

// Named byte strings, which stand for files.
struct Files {
  uint32_t count = 0;
  uint8_t** contents = nullptr;
  uint64_t* sizes = nullptr;
  char** names = nullptr;
};

// The arguments, the sources, the headers and the outputs.
using Invoke = int (*)(unsigned, const char**, uint32_t, const void* const*, const uint64_t*,
                       const char* const*, uint32_t, const void*, const void*, const void*,
                       uint32_t*, uint8_t***, uint64_t**, char***);

void limit_self() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlim_t bytes = util::count_setting("INDIUM_COMPILE_MEMORY").value_or(8192) << 20;
  const rlimit memory{bytes, bytes};
  const rlimit none{0, 0};
  setrlimit(RLIMIT_DATA, &memory);
  setrlimit(RLIMIT_CORE, &none);
}

void* load(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  return library;
}

Invoke load_ocloc(const char* device) {
  const IgcInstallation installation = find_igc(device);
  void* function = dlsym(load(installation.ocloc), "oclocInvoke");
  if (function == nullptr) throw std::runtime_error(dlerror());
  load(installation.igc);  // libocloc asks for it by name, and then gets this one.
  return reinterpret_cast<Invoke>(function);
}

int compile(const char* device, std::span<char*> options) {
  // What IGC prints must stay out of the result.
  const util::File result(dup(STDOUT_FILENO));
  dup2(STDERR_FILENO, STDOUT_FILENO);
  const util::Bytes spirv = util::File(dup(STDIN_FILENO)).read_to_end().value_or(util::Bytes());
  const void* data = spirv.data();
  const uint64_t size = spirv.size();
  const char* name = "kernel.spv";
  std::vector<const char*> arguments = {"ocloc", "compile", "-spirv_input", "-file",
                                        name,    "-device", device};
  arguments.insert(arguments.end(), options.begin(), options.end());
  Files made;
  const int status =
      load_ocloc(device)(arguments.size(), arguments.data(), 1, &data, &size, &name, 0, nullptr,
                         nullptr, nullptr, &made.count, &made.contents, &made.sizes, &made.names);
  bool has_code = false;
  for (uint32_t index = 0; index < made.count; ++index) {
    const util::ByteView file = std::as_bytes(std::span(made.contents[index], made.sizes[index]));
    const std::string_view file_name = made.names[index];
    if (file_name.ends_with(".bin"))
      has_code = result.write(file);
    else if (file_name == "stdout.log")
      std::fwrite(file.data(), 1, file.size(), stderr);
  }
  return status == 0 && has_code ? 0 : 1;
}

}  // namespace
}  // namespace indium::intel

int main(int argc, char** argv) {
  try {
    if (argc < 2) throw std::runtime_error("usage: indium-igc DEVICE OPTION... < SPIRV > BINARY");
    indium::intel::limit_self();
    const int status = indium::intel::compile(argv[1], {argv + 2, argv + argc});
    std::fflush(stdout);
    _exit(status);  // IGC's destructors only take time.
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
