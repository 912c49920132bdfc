#include "drivers/common/variant_cache.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace indium::common {
namespace {

abi::KnownWord read_word(const std::byte* block, size_t offset, size_t size) {
  abi::KnownWord word{static_cast<uint32_t>(offset), static_cast<uint32_t>(size), 0};
  std::memcpy(&word.value, block + offset, size);
  return word;
}

}  // namespace

void LaunchKind::learn_words(const abi::KernelInfo& info, const std::byte* block) {
  const auto add = [&](size_t offset, size_t size, size_t count = 1) {
    for (size_t index = 0; index < count; ++index)
      words.push_back(read_word(block, offset + index * size, size));
  };
  for (const abi::KernelArg& arg : info.args) {
    if (arg.kind == abi::ArgKind::LocalPointer) add(arg.offset, sizeof(uint64_t));
    if (arg.kind == abi::ArgKind::Sampler) add(arg.offset, sizeof(uint32_t));
    if (arg.kind == abi::ArgKind::Image) {
      add(arg.offset + offsetof(abi::ImageDescriptor, texel_size), sizeof(uint32_t));
      add(arg.offset + offsetof(abi::ImageDescriptor, format), sizeof(uint32_t), 2);
      add(arg.offset + offsetof(abi::ImageDescriptor, textures), sizeof(abi::Textures));
    }
  }
  if (zero_offsets)
    add(info.hidden_offset + offsetof(abi::HiddenFields, global_offset), sizeof(uint64_t), 3);
  if (local_size[0] != 0)
    add(info.hidden_offset + offsetof(abi::HiddenFields, enqueued_local_size), sizeof(uint64_t), 3);
}

bool LaunchKind::includes(const LaunchKind& shape, const std::byte* block) const {
  return local_size == shape.local_size && memory_traits == shape.memory_traits &&
         zero_offsets == shape.zero_offsets &&
         std::ranges::all_of(words, [&](const abi::KnownWord& word) {
           return read_word(block, word.offset, word.size) == word;
         });
}

Specializing specializing_for(const pipe::Program& program, std::string_view setting) {
  for (const pipe::SpirvModule& module : program.modules)
    if (!module.options.optimize) return Specializing::Never;
  if (setting == "never") return Specializing::Never;
  // Compilers keep the subnormals that they fold, so such code must not be replaced once it has
  // run.
  const bool may_flush = std::ranges::all_of(program.modules, [](const pipe::SpirvModule& module) {
    return module.options.denormals_may_flush;
  });
  return may_flush || setting == "always" ? Specializing::Always : Specializing::WhenHot;
}

void compile_in_background(std::atomic<bool>& requested, ThreadStarter start,
                           std::function<void()> compile) {
  // It holds a process ID, so that a forked child does not wait for its parent's thread.
  static std::atomic<pid_t> compiling = 0;
  std::function<void()> body = [compile = std::move(compile)] {
    compile();
    compiling = 0;
  };
  const pid_t self = getpid();
  if (compiling.exchange(self) == self) return;
  const bool started = !requested.exchange(true) && start("indium-compile", std::move(body));
  if (!started) compiling = 0;
}

}  // namespace indium::common
