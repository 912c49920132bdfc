#pragma once

#include <optional>
#include <span>

#include "frontend/core/device.hpp"
#include "frontend/core/prefetcher.hpp"

namespace indium::core {

// The block of program-scope variables. Both members are null if there are none.
struct ProgramVariables {
  std::shared_ptr<pipe::Resource> resource;
  uint64_t address = 0;
};

// A linked program on one device. Its machine code and its variables are made on first use.
class Executable {
 public:
  Executable(const Device& device, std::shared_ptr<const pipe::Program> program,
             bool uniform_groups);

  const pipe::Caps& caps() const { return root_.caps(); }
  const std::shared_ptr<const pipe::Program>& program() const { return program_; }
  const abi::ProgramInfo& info() const { return program_->info; }
  // Those that the application sees: all but the initialisers.
  std::span<const abi::KernelInfo> kernels() const;
  bool needs_uniform_groups() const { return uniform_groups_; }

  Prefetcher& prefetcher() { return prefetcher_; }
  const std::shared_ptr<pipe::Shader>& shader(size_t kernel);
  // Null if the program has no variables. The first call runs the initialisers, and waits for them.
  ProgramVariables globals();
  // For the build log: why the last kernel that could not get its machine code did not.
  std::string late_log();

 private:
  // Each has its own lock, so that compiling one kernel never delays another's launch.
  struct LazyShader {
    Mutex mutex;
    std::shared_ptr<pipe::Shader> shader;
  };

  void run_initializer(size_t kernel, const ProgramVariables& variables);

  const Device& root_;
  const std::shared_ptr<const pipe::Program> program_;
  const bool uniform_groups_;
  std::vector<LazyShader> shaders_;
  Prefetcher prefetcher_;
  Mutex globals_mutex_;
  std::optional<ProgramVariables> globals_;
  Mutex log_mutex_;
  std::string late_log_;
};

}  // namespace indium::core
