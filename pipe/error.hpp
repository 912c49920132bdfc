#pragma once

#include <stdexcept>
#include <string>

namespace indium::pipe {

enum class Status {
  Ok,
  OutOfMemory,
  OutOfResources,
  CompileFailed,
  DeviceLost,
  DependencyFailed,
  BadHandle,  // A descriptor from another API is not what it is said to be.
};

// The one exception that drivers throw, std::bad_alloc aside.
class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& reason) : std::runtime_error(reason), status_(status) {}
  Status status() const { return status_; }

 private:
  Status status_;
};

}  // namespace indium::pipe
