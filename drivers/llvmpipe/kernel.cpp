#include "drivers/llvmpipe/kernel.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <utility>

#include "drivers/llvmpipe/imports.hpp"
#include "drivers/llvmpipe/thread.hpp"
#include "pipe/error.hpp"
#include "util/debug.hpp"
#include "util/file.hpp"

namespace indium::llvmpipe {
namespace {

// perf looks for the names of generated code in this file, and nowhere else.
void add_to_perf_map(const util::LoadedObject& object, std::string_view entry,
                     const std::string& label) {
  const std::string path = util::concat("/tmp/perf-", getpid(), ".map");
  const util::File file = util::File::open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW);
  if (!file) return util::print_line(util::concat("cannot write ", path));
  for (const auto& [name, address, size] : object.functions()) {
    const std::string full_name = name == entry ? label : util::concat(label, ": ", name);
    dprintf(file.descriptor(), "%" PRIxPTR " %" PRIx64 " %s\n",
            reinterpret_cast<uintptr_t>(address), size, full_name.c_str());
  }
}

}  // namespace

Kernel::Kernel(util::ByteView compiled, const std::string& label) {
  try {
    code_ = deserialize_kernel_code(compiled);
    const util::Bytes object = std::exchange(code_.object, {});
    object_size_ = object.size();
    object_ = std::make_unique<util::LoadedObject>(object, find_import);
    entry_ = reinterpret_cast<EntryPoint>(object_->function(code_.entry));
  } catch (const std::runtime_error& error) {
    throw pipe::Error(pipe::Status::CompileFailed,
                      util::concat("cannot load ", label, ": ", error.what()));
  }
  if (code_.stack_size > worker_stack_size / 2) {
    throw pipe::Error(pipe::Status::OutOfResources,
                      util::concat(label, " needs ", code_.stack_size, " bytes of stack"));
  }
  if (util::debugging(util::Debug::Perf)) add_to_perf_map(*object_, code_.entry, label);
}

Kernel::~Kernel() {
  // A perf map gives an address one name for the whole run, so no other code may reuse it.
  if (util::debugging(util::Debug::Perf)) [[maybe_unused]]
    const auto* kept = object_.release();
}

}  // namespace indium::llvmpipe
