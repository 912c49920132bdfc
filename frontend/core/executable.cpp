#include "frontend/core/executable.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

#include "frontend/core/printer.hpp"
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

struct Outcome final : pipe::BatchObserver {
  bool starting() override { return true; }
  void finished(const pipe::BatchResult& result) override { status = result.status; }

  pipe::Status status = pipe::Status::Ok;
};

}  // namespace

Executable::Executable(const Device& device, std::shared_ptr<const pipe::Program> program,
                       bool uniform_groups)
    : root_(device.root()),
      program_(std::move(program)),
      uniform_groups_(uniform_groups),
      shaders_(info().kernels.size()),
      prefetcher_(info().kernels.size(),
                  [this](size_t kernel) { root_.screen().expect_shader(program_, kernel); }) {}

const std::shared_ptr<pipe::Shader>& Executable::shader(size_t kernel) {
  LazyShader& lazy = shaders_[kernel];
  const std::lock_guard lock(lazy.mutex);
  if (lazy.shader) return lazy.shader;
  prefetcher_.needed(kernel);
  try {
    lazy.shader = root_.screen().create_shader(program_, kernel);
  } catch (const pipe::Error& error) {
    const std::lock_guard log_lock(log_mutex_);
    late_log_ = "kernel " + info().kernels[kernel].name + ": " + error.what();
    throw;
  }
  return lazy.shader;
}

std::string Executable::late_log() {
  const std::lock_guard lock(log_mutex_);
  return late_log_;
}

std::span<const abi::KernelInfo> Executable::kernels() const {
  const std::vector<abi::KernelInfo>& all = info().kernels;
  return {all.begin(),
          std::ranges::partition_point(all, std::not_fn(&abi::KernelInfo::is_initializer))};
}

ProgramVariables Executable::globals() {
  if (info().globals.size == 0 && kernels().size() == info().kernels.size()) return {};
  const std::lock_guard lock(globals_mutex_);
  if (globals_) return *globals_;
  ProgramVariables variables;
  if (info().globals.size != 0) variables = make_globals(root_.screen(), info().globals);
  for (size_t kernel = kernels().size(); kernel < info().kernels.size(); ++kernel)
    run_initializer(kernel, variables);
  return globals_.emplace(std::move(variables));
}

// On a stream of its own, since every queue's launches must come after it.
void Executable::run_initializer(size_t kernel, const ProgramVariables& variables) {
  const abi::KernelInfo& initializer = info().kernels[kernel];
  pipe::Launch launch{.shader = shader(kernel),
                      .block = util::Bytes(initializer.launch_block_size()),
                      .local_size = initializer.local_size};
  const abi::HiddenFields hidden{.global_size = {1, 1, 1},
                                 .enqueued_local_size = {1, 1, 1},
                                 .group_count = {1, 1, 1},
                                 .program_globals = variables.address,
                                 .work_dim = 1};
  std::memcpy(&launch.block[initializer.hidden_offset], &hidden, sizeof hidden);
  if (variables.resource) launch.resources.push_back(variables.resource);
  PrintfBuffers buffers;
  std::optional<Printer> printer;
  if (initializer.uses_printf)
    printer.emplace(root_, buffers, launch, initializer.hidden_offset, program_);

  const auto outcome = std::make_shared<Outcome>();
  const std::shared_ptr<pipe::Context> stream = root_.screen().create_context();
  const pipe::FencePoint end =
      stream->submit({.commands = {std::move(launch)}, .observer = outcome});
  end.fence->wait(end.value);
  if (outcome->status != pipe::Status::Ok)
    throw pipe::Error(outcome->status, "the constructors of the program's variables did not run");
  if (printer) printer->finish();
}

}  // namespace indium::core
