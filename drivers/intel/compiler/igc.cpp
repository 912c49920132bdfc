#include "drivers/intel/compiler/igc.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <spirv-tools/libspirv.hpp>

#include "nir-lite/ir/ir.hpp"
#include "util/file.hpp"
#include "util/location.hpp"
#include "util/text.hpp"

namespace indium::intel {
namespace {

using util::concat;

// Buffers that may be large need no binding table. Divisions that may be inexact are native_ ones.
constexpr const char* options =
    "-cl-std=CL2.0 -cl-intel-greater-than-4GB-buffer-required "
    "-cl-fp32-correctly-rounded-divide-sqrt";

// IGC answers some invalid modules with a crash, and others with success.
void validate(spvtools::SpirvTools& tools, std::span<const uint32_t> spirv) {
  std::string messages;
  tools.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&,
                               const char* message) { messages += message; });
  spvtools::ValidatorOptions options;
  options.SetFriendlyNames(false);
  const bool is_valid = tools.Validate(spirv.data(), spirv.size(), options);
  tools.SetMessageConsumer(nullptr);
  if (!is_valid) throw nir::Error("the SPIR-V for IGC is invalid: " + messages);
}

// A file in memory, which unlike a pipe takes any amount without a reader.
class Stream {
 public:
  explicit Stream(util::ByteView contents = {}) : file_(memfd_create("igc", MFD_CLOEXEC)) {
    if (!file_ || !file_.write(contents))
      throw nir::Error("cannot make a file for IGC: " + util::last_error());
    rewind();
  }

  int descriptor() const { return file_.descriptor(); }
  util::Bytes contents() const {
    rewind();
    return file_.read_to_end().value_or(util::Bytes());
  }

 private:
  void rewind() const { lseek(descriptor(), 0, SEEK_SET); }

  util::File file_;
};

// Returns the program's status, as waitpid gives it.
int run(std::vector<std::string> command, std::span<const Stream> standard_streams) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (int number = 0; const Stream& stream : standard_streams)
    posix_spawn_file_actions_adddup2(&files, stream.descriptor(), number++);
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments[0], &files, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  errno = error;
  if (error != 0) throw nir::Error(concat("cannot start ", command[0], ": ", util::last_error()));
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

}  // namespace

util::Bytes run_igc(std::span<const uint32_t> spirv, const Target& target,
                    bool flushes_subnormals) {
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_3);
  validate(tools, spirv);
  const Stream streams[] = {Stream(std::as_bytes(spirv)), Stream(), Stream()};
  const int status =
      run({util::locate_program("drivers/intel/indium-igc", INDIUM_INSTALLED_IGC), target.device,
           "-revision_id", concat(target.revision), "--format", "zebin", "-exclude_ir", "-options",
           concat(options, flushes_subnormals ? " -cl-denorms-are-zero" : "")},
          streams);
  if (status == 0) return streams[STDOUT_FILENO].contents();
  const std::string how =
      WIFSIGNALED(status) ? concat("was ended by signal ", WTERMSIG(status)) : "failed";
  throw nir::Error(concat("Intel's graphics compiler ", how, '\n',
                          util::text_of(streams[STDERR_FILENO].contents())));
}

std::string disassemble(std::span<const uint32_t> spirv) {
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_3);
  validate(tools, spirv);
  std::string text;
  tools.Disassemble(spirv.data(), spirv.size(), &text,
                    SPV_BINARY_TO_TEXT_OPTION_INDENT | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES);
  return text;
}

}  // namespace indium::intel
