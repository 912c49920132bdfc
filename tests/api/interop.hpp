// What the tests of external memory and of semaphores share.
#pragma once

#include <fcntl.h>

#include <algorithm>

#include "tests/api/fixture.hpp"

namespace indium::test {

inline bool is_open(int descriptor) { return fcntl(descriptor, F_GETFD) >= 0; }

inline bool device_lists(cl_device_info query, cl_uint type) {
  return std::ranges::count(info_list<cl_uint>(clGetDeviceInfo, device(), query), type) != 0;
}

class Semaphore {
 public:
  // The properties that follow the type.
  explicit Semaphore(std::vector<cl_properties> more = {}) {
    more.insert(more.begin(), {CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR});
    more.push_back(0);
    handle = EXTENSION(clCreateSemaphoreWithPropertiesKHR)(context(), more.data(), &code);
  }
  ~Semaphore() {
    if (handle) EXTENSION(clReleaseSemaphoreKHR)(handle);
  }
  Semaphore(const Semaphore&) = delete;

  Owned<cl_event> wait(cl_command_queue on, cl_event after = nullptr) const {
    Owned<cl_event> event;
    check(EXTENSION(clEnqueueWaitSemaphoresKHR)(on, 1, &handle, nullptr, after ? 1 : 0,
                                                after ? &after : nullptr, event.address()));
    return event;
  }
  Owned<cl_event> signal(cl_command_queue on, cl_event after = nullptr) const {
    Owned<cl_event> event;
    check(EXTENSION(clEnqueueSignalSemaphoresKHR)(on, 1, &handle, nullptr, after ? 1 : 0,
                                                  after ? &after : nullptr, event.address()));
    return event;
  }
  bool is_signalled() const {
    return info<cl_ulong>(EXTENSION(clGetSemaphoreInfoKHR), handle, CL_SEMAPHORE_PAYLOAD_KHR) != 0;
  }

  cl_semaphore_khr handle = nullptr;
  cl_int code = CL_SUCCESS;
};

}  // namespace indium::test
