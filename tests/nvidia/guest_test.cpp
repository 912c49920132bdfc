// The driver keeps libcuda's manners from the host. These need no kernel, so fake_cuda.cpp serves.
#include <fcntl.h>
#include <unistd.h>

#include <cfenv>

#include "tests/api/fixture.hpp"
#include "tests/api/process.hpp"

namespace indium::test {
namespace {

void fill(cl_command_queue on, const Buffer<int>& data, int value, cl_event* event = nullptr) {
  check(clEnqueueFillBuffer(on, data, &value, sizeof value, 0, data.size() * sizeof value, 0,
                            nullptr, event));
}

}  // namespace

TEST_CASE("libcuda neither traps, nor sets flags, nor reopens a standard stream") {
  const bool traps = GENERATE(false, true);
  CHECK(passes_in_child([&] {
    close(STDIN_FILENO);
    std::feclearexcept(FE_ALL_EXCEPT);
    if (traps) feenableexcept(FE_ALL_EXCEPT);
    const Buffer<int> data(1 << 12);
    const auto timed = new_queue(CL_QUEUE_PROFILING_ENABLE);
    fill(timed, data, 3);
    EXPECT(read_ints(timed, data) == Ints(data.size(), 3));
    EXPECT(std::fetestexcept(FE_ALL_EXCEPT) == 0);
    EXPECT(fcntl(STDIN_FILENO, F_GETFD) == -1);
  }));
}

TEST_CASE("a child that is forked while a stream is busy never waits for it") {
  CHECK(passes_in_child([] {
    const Buffer<int> data(1 << 20);
    for (int round = 0; round < 20; ++round) {
      Owned<cl_event> last;
      for (int i = 0; i < 20; ++i) fill(queue(), data, i);
      fill(queue(), data, round, last.address());
      EXPECT(passes_in_child([&] {
        works_or_is_refused(false, [&] {
          if (round % 2 == 0) wait_until([&] { return status(last) <= CL_COMPLETE; });
          check(clFinish(queue()));
        });
      }));
      EXPECT(data.read() == Ints(data.size(), round));
    }
  }));
}

}  // namespace indium::test
