// The fake library takes a memfd for Vulkan's memory, and an eventfd for its semaphore.
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>
#include <thread>

#include "tests/api/interop.hpp"
#include "util/file.hpp"

namespace indium::test {
namespace {

TEST_CASE("commands on opaque memory go between its two semaphores") {
  const util::File memory(memfd_create("opaque", 0));
  const util::File ready(eventfd(0, EFD_NONBLOCK)), done(eventfd(0, EFD_NONBLOCK));
  const auto copy_of = [](const util::File& file) {
    return static_cast<cl_properties>(dup(file.descriptor()));
  };
  const cl_mem_properties properties[] = {CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, copy_of(memory),
                                          0};
  constexpr size_t size = 64 * sizeof(int);
  CHECK(creation_error(clCreateBufferWithProperties, context(), properties, 0, size, nullptr) ==
        CL_INVALID_PROPERTY);
  REQUIRE(ftruncate(memory.descriptor(), size) == 0);
  Owned<cl_mem> buffer =
      create(clCreateBufferWithProperties, context(), properties, 0, size, nullptr);
  const Semaphore before({CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, copy_of(ready)});
  const Semaphore after({CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, copy_of(done)});

  Ints values = counting(64);
  const std::jthread producer([&] {
    if (pwrite(memory.descriptor(), values.data(), size, 0) == size)
      eventfd_write(ready.descriptor(), 1);
  });
  before.wait(queue());
  check(EXTENSION(clEnqueueAcquireExternalMemObjectsKHR)(queue(), 1, buffer.address(), NO_EVENTS));
  check(clEnqueueCopyBuffer(queue(), buffer, buffer, 0, size / 2, size / 2, NO_EVENTS));
  check(EXTENSION(clEnqueueReleaseExternalMemObjectsKHR)(queue(), 1, buffer.address(), NO_EVENTS));
  after.signal(queue());
  eventfd_t signals = 0;
  CHECK(eventfd_read(done.descriptor(), &signals) == 0);
  REQUIRE(pread(memory.descriptor(), values.data(), size, 0) == size);
  CHECK(values.back() == 31);
}

}  // namespace
}  // namespace indium::test
