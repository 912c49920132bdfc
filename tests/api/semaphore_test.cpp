// An eventfd stands in for a sync file, which only a GPU can make.
#include <sys/eventfd.h>
#include <unistd.h>

#include "tests/api/interop.hpp"
#include "util/file.hpp"

namespace indium::test {
namespace {

constexpr cl_properties sync_file = CL_SEMAPHORE_HANDLE_SYNC_FD_KHR;

cl_properties as_property(int descriptor) { return static_cast<cl_properties>(descriptor); }

TEST_CASE("a semaphore orders two queues, whichever is told first") {
  const bool waits_first = GENERATE(false, true);
  const Semaphore semaphore;
  const Owned<cl_command_queue> producer = new_queue(), consumer = new_queue();
  const Buffer<int> data(64);
  const Kernel add = add_kernel();
  add.set_args(data, 1);
  for (int round = 1; round <= 3; ++round) {
    const Owned<cl_event> gate = user_event();
    Owned<cl_event> wait = waits_first ? semaphore.wait(consumer) : Owned<cl_event>();
    check(launch(producer, add, data.size()));
    semaphore.signal(producer, gate);
    if (!waits_first) wait = semaphore.wait(consumer);
    CHECK(status(wait) > CL_COMPLETE);
    check(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(read_ints(consumer, data) == Ints(data.size(), round));
  }
}

TEST_CASE("a semaphore is signalled from its signal to its wait") {
  const Semaphore semaphore;
  CHECK_FALSE(semaphore.is_signalled());
  check(clWaitForEvents(1, semaphore.signal(queue()).address()));
  CHECK(semaphore.is_signalled());
  check(clWaitForEvents(1, semaphore.wait(queue()).address()));
  CHECK_FALSE(semaphore.is_signalled());
}

TEST_CASE("a wait whose event fails needs no signal, and takes none") {
  const Semaphore semaphore;
  const Owned<cl_event> gate = user_event();
  Owned<cl_event> wait = semaphore.wait(new_queue(), gate);
  check(clSetUserEventStatus(gate, -1));
  CHECK(clWaitForEvents(1, wait.address()) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  semaphore.signal(queue());
  CHECK(clWaitForEvents(1, semaphore.wait(queue()).address()) == CL_SUCCESS);
}

TEST_CASE("a signal that fails takes its wait along") {
  const Semaphore semaphore;
  const Owned<cl_event> gate = user_event();
  Owned<cl_event> wait = semaphore.wait(new_queue());
  semaphore.signal(new_queue(), gate);
  check(clSetUserEventStatus(gate, -1));
  CHECK(clWaitForEvents(1, wait.address()) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

TEST_CASE("a wait for a sync file holds up no other queue") {
  const util::File signaller(eventfd(0, 0));
  const Semaphore semaphore({sync_file, as_property(dup(signaller.descriptor()))});
  const Owned<cl_command_queue> waiting = new_queue();
  const Owned<cl_event> wait = semaphore.wait(waiting);
  const Buffer<int> data(4);
  add_kernel().run({{4}}, data, 2);
  CHECK(data.read() == Ints(4, 2));
  CHECK(status(wait) > CL_COMPLETE);
  eventfd_write(signaller.descriptor(), 1);
  check(clFinish(waiting));
  CHECK(status(wait) == CL_COMPLETE);

  CHECK_FALSE(semaphore.is_signalled());
  check(NEW_EXTENSION(clReImportSemaphoreSyncFdKHR)(semaphore.handle, nullptr, -1));
  CHECK(semaphore.is_signalled());
  check(clWaitForEvents(1, semaphore.wait(waiting).address()));
}

TEST_CASE("exporting a sync file takes the signal") {
  const Semaphore semaphore({CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, sync_file, 0});
  int descriptor = 0;
  const auto export_file = [&] {
    return EXTENSION(clGetSemaphoreHandleForTypeKHR)(semaphore.handle, device(), sync_file,
                                                     sizeof descriptor, &descriptor, nullptr);
  };
  const Owned<cl_event> signal = semaphore.signal(queue());
  check(export_file());
  CHECK(descriptor == -1);
  CHECK(status(signal) == CL_COMPLETE);
  CHECK_FALSE(semaphore.is_signalled());
  CHECK(export_file() == CL_INVALID_OPERATION);
}

TEST_CASE("a semaphore owns a good descriptor, and leaves a bad one to the caller") {
  const int good = eventfd(0, 0);
  CHECK(Semaphore({sync_file, as_property(good)}).code == CL_SUCCESS);
  CHECK_FALSE(is_open(good));
  CHECK(Semaphore({sync_file, as_property(good)}).code == CL_INVALID_PROPERTY);

  const util::File foreign = util::File::open("/dev/null", O_RDONLY);
  const cl_properties number = as_property(foreign.descriptor());
  CHECK(Semaphore({sync_file, number}).code == CL_INVALID_PROPERTY);
  CHECK(Semaphore({sync_file, number, CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, sync_file, 0}).code ==
        CL_INVALID_OPERATION);
  if (!device_lists(CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR, CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR))
    CHECK(Semaphore({CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, number}).code == CL_INVALID_DEVICE);
  CHECK(is_open(foreign.descriptor()));
}

TEST_CASE("an opaque semaphore is one with its import") {
  constexpr cl_uint opaque = CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR;
  SKIP_UNLESS(device_lists(CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, opaque));
  const Semaphore exported({CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, opaque, 0});
  int descriptor = -1;
  check(EXTENSION(clGetSemaphoreHandleForTypeKHR)(exported.handle, device(), opaque,
                                                  sizeof descriptor, &descriptor, nullptr));
  const Semaphore imported({opaque, as_property(descriptor)});
  const Buffer<int> data(64);
  const Kernel add = add_kernel();
  add.set_args(data, 1);
  const Owned<cl_command_queue> producer = new_queue(), consumer = new_queue();
  for (int round = 1; round <= 4; ++round) {
    check(launch(producer, add, data.size()));
    (round % 2 == 0 ? exported : imported).signal(producer);
    (round % 2 == 0 ? imported : exported).wait(consumer);
    CHECK(read_ints(consumer, data) == Ints(data.size(), round));
  }
}

}  // namespace
}  // namespace indium::test
