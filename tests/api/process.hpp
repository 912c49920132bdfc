// For tests of a whole process. Each case runs in a fresh child, so their programs make no OpenCL
// call themselves.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "tests/support/opencl.hpp"

namespace indium::test {

// Whether a child gets through `body` in time, throws nothing, and then leaves by exit().
bool passes_in_child(const std::function<void()>& body);

// Asks a child, so that this process makes no OpenCL call. Throws if the child does not answer.
bool holds_in_child(const std::function<bool()>& condition);

// Catch2's own assertions would be lost with the child.
#define EXPECT(condition) expect(condition, #condition, __LINE__)
void expect(bool condition, const char* text, int line);

// Lets `body` fail with the error for a lost device or context, unless it must work. A forked child
// may be refused a GPU, and a context that another thread was changing.
void works_or_is_refused(bool must_work, const std::function<void()>& body);

// For what another thread does. A child that waits in vain runs out of time.
void wait_until(const std::function<bool()>& condition);

std::vector<std::string> list_folder(const std::string& path);
std::vector<std::string> read_lines(const std::string& path);

// Callbacks that count in the std::atomic<int> that is their user data.
template <typename Handle>
void count_destruction(Handle /*object*/, void* counter) {
  ++*static_cast<std::atomic<int>*>(counter);
}
inline void count_event(cl_event event, cl_int /*status*/, void* counter) {
  count_destruction(event, counter);
}

}  // namespace indium::test
