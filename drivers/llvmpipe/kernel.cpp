#include "drivers/llvmpipe/kernel.hpp"

#include <utility>

#include "drivers/llvmpipe/imports.hpp"
#include "drivers/llvmpipe/thread.hpp"
#include "pipe/error.hpp"
#include "util/debug.hpp"
#include "util/debug_files.hpp"
#include "util/elf_file.hpp"

namespace indium::llvmpipe {
namespace {

std::string file_name(std::string_view label) {
  constexpr size_t longest = 160;
  std::string name;
  for (const char letter : label.substr(0, longest))
    if (letter != '(' && letter != ')') name += letter == ' ' || letter == '/' ? '-' : letter;
  return name + ".so";
}

std::unique_ptr<util::LoadedObject> load(util::ByteView object, const std::string& label,
                                         bool has_variables) {
  if (util::debugging(util::Debug::Perf) || (has_variables && util::is_traced())) {
    try {
      return std::make_unique<util::LoadedObject>(object, find_import,
                                                  util::new_debug_file(file_name(label)));
    } catch (const util::ElfError& error) {
      util::print_line(util::concat(label, " will have no symbols: ", error.what()));
    }
  }
  return std::make_unique<util::LoadedObject>(object, find_import);
}

}  // namespace

Kernel::Kernel(util::ByteView compiled, const std::string& label, std::string remarks)
    : remarks_(std::move(remarks)) {
  try {
    code_ = deserialize_kernel_code(compiled);
    const util::Bytes object = std::exchange(code_.object, {});
    if (object.empty()) return;
    object_size_ = object.size();
    object_ = load(object, label, code_.has_variables);
    entry_ = reinterpret_cast<EntryPoint>(object_->function(code_.entry));
  } catch (const std::runtime_error& error) {
    throw pipe::Error(pipe::Status::CompileFailed,
                      util::concat("cannot load ", label, ": ", error.what()));
  }
  if (code_.stack_size > worker_stack_size / 2) {
    throw pipe::Error(pipe::Status::OutOfResources,
                      util::concat(label, " needs ", code_.stack_size, " bytes of stack"));
  }
}

}  // namespace indium::llvmpipe
