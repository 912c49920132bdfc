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

}  // namespace indium::common
