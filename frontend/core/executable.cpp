#include "frontend/core/executable.hpp"

#include <algorithm>
#include <cstring>

#include "pipe/error.hpp"

namespace indium::core {
namespace {

ProgramVariables make_globals(pipe::Screen& screen, const abi::ProgramGlobals& globals) {
  const uint64_t slack = globals.alignment > abi::max_alignment ? globals.alignment : 0;
  std::shared_ptr<pipe::Resource> resource = screen.create_resource({globals.size + slack});
  const uint64_t address = util::align_up(resource->address(), globals.alignment);
  const uint64_t start = address - resource->address();
  std::byte* block = resource->map() + start;
  std::fill(std::ranges::copy(globals.initial, block).out, block + globals.size, std::byte{});
  for (const uint64_t offset : globals.relocations) {
    uint64_t pointer = 0;
    std::memcpy(&pointer, block + offset, sizeof pointer);
    pointer += address;
    std::memcpy(block + offset, &pointer, sizeof pointer);
  }
  resource->flush(start, globals.size);
  return {std::move(resource), address};
}

}  // namespace

Executable::Executable(const Device& device, std::shared_ptr<const pipe::Program> program,
                       bool uniform_groups)
    : root_(device.root()),
      program_(std::move(program)),
      uniform_groups_(uniform_groups),
      shaders_(info().kernels.size()) {}

const std::shared_ptr<pipe::Shader>& Executable::shader(size_t kernel) {
  LazyShader& lazy = shaders_[kernel];
  const std::lock_guard lock(lazy.mutex);
  try {
    if (!lazy.shader) lazy.shader = root_.screen().create_shader(program_, kernel);
  } catch (const pipe::Error& error) {
    const std::lock_guard log_lock(globals_mutex_);
    late_log_ = "kernel " + info().kernels[kernel].name + ": " + error.what();
    throw;
  }
  return lazy.shader;
}

std::string Executable::late_log() {
  const std::lock_guard lock(globals_mutex_);
  return late_log_;
}

ProgramVariables Executable::globals() {
  if (info().globals.size == 0) return {};
  const std::lock_guard lock(globals_mutex_);
  if (!globals_.resource) globals_ = make_globals(root_.screen(), info().globals);
  return globals_;
}

}  // namespace indium::core
