#pragma once

#include <unistd.h>

#include "tests/support/opencl.hpp"

namespace indium::test {

// What `action` writes to standard error.
inline std::string reports_of(const std::function<void()>& action) {
  return capture_output(action, STDERR_FILENO);
}

inline bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

inline Owned<cl_mem> make_buffer(cl_mem_flags flags, size_t size, void* data = nullptr) {
  return create(clCreateBuffer, context(), flags, size, data);
}

}  // namespace indium::test
