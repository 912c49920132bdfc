// A GPU driver's way to its compiler half.
#pragma once

#include <memory>

#include "compiler/client.hpp"
#include "drivers/common/variant.hpp"
#include "pipe/error.hpp"
#include "pipe/shader.hpp"

namespace indium::common {

// Throws pipe::Error with the log of a failure.
template <typename T>
T compiled(compiler::Result<T> result) {
  if (!result.ok) throw pipe::Error(pipe::Status::CompileFailed, result.log);
  return std::move(result.value);
}

// What a driver does before and after the compiler. It is thread-safe, and lives as long as the
// process.
class ShaderLoader {
 public:
  virtual ~ShaderLoader() = default;
  virtual compiler::KernelRequest request(std::string kernel, const Variant& variant) const = 0;
  // Takes the compiler's answer. Throws pipe::Error.
  virtual std::unique_ptr<pipe::Shader> load(const abi::KernelInfo& kernel, util::Bytes code) = 0;
  // Whether its code may flush subnormals although the program has not allowed that.
  virtual bool flushes_subnormals() const { return false; }
};

}  // namespace indium::common
