#pragma once

#include <stdexcept>
#include <string>

#include "frontend/opencl.hpp"
#include "pipe/error.hpp"

namespace indium::core {

// Why a call fails. INDIUM_DEBUG=errors shows the reason.
class Error : public std::runtime_error {
 public:
  Error(cl_int code, const std::string& reason) : std::runtime_error(reason), code_(code) {}
  cl_int code() const { return code_; }

 private:
  cl_int code_;
};

[[noreturn]] void fail(cl_int code, const char* reason);

inline void require(bool condition, cl_int code, const char* reason) {
  if (!condition) fail(code, reason);
}

cl_int error_code(pipe::Status status);

// Logs the exception being handled as a failure of `what`, and returns its code.
cl_int report_exception(const char* what) noexcept;

}  // namespace indium::core
