// A GPU driver's way to its compiler half.
#pragma once

#include "compiler/client.hpp"
#include "pipe/error.hpp"

namespace indium::common {

// Throws pipe::Error with the log of a failure.
template <typename T>
T compiled(compiler::Result<T> result) {
  if (!result.ok) throw pipe::Error(pipe::Status::CompileFailed, result.log);
  return std::move(result.value);
}

inline util::Bytes compile_kernel(const pipe::Program& program, size_t kernel, std::string driver,
                                  std::string target) {
  return compiled(compiler::compile_kernel(
      program, {program.info.kernels.at(kernel).name, std::move(driver), std::move(target)}));
}

// Whether float division and square roots must be correctly rounded.
inline bool wants_exact_division(const pipe::Program& program) {
  for (const pipe::SpirvModule& module : program.modules)
    if (module.options.exact_division) return true;
  return false;
}

inline bool may_flush_subnormals(const pipe::Program& program) {
  for (const pipe::SpirvModule& module : program.modules)
    if (!module.options.denormals_may_flush) return false;
  return true;
}

}  // namespace indium::common
