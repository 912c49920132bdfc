// Work that goes on beside other work: out-of-order queues, and builds with a callback.
#include <filesystem>
#include <future>

#include "tests/api/fixture.hpp"

namespace indium::test {
namespace {

TEST_CASE("a command of an out-of-order queue passes one that waits for it") {
  SKIP_UNLESS(is_cpu() &&
              info<cl_uint>(clGetDeviceInfo, device(), CL_DEVICE_MAX_COMPUTE_UNITS) > 1);
  const Program program(R"(
    kernel void consume(global int* flag) { while (atomic_add(flag, 0) == 0) {} flag[1] = 5; }
    kernel void produce(global int* flag) { atomic_xchg(flag, 1); })");
  const Owned<cl_command_queue> loose = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Buffer<int> flag(2);
  for (const char* name : {"consume", "produce"}) {
    const Kernel kernel = program.kernel(name);
    kernel.set_args(flag);
    check(launch(loose, kernel, 1));
  }
  check(clFinish(loose));
  CHECK(flag.read() == Ints{1, 5});
}

TEST_CASE("a barrier orders commands that were spread over an out-of-order queue") {
  constexpr int rounds = 40;
  const Owned<cl_command_queue> loose = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Kernel add = add_kernel();
  std::vector<Buffer<int>> buffers;
  while (buffers.size() < 11) buffers.emplace_back(size_t{512});
  for (int round = 0; round < rounds; ++round) {
    std::rotate(buffers.begin(), buffers.begin() + 3, buffers.end());
    for (const Buffer<int>& buffer : buffers) {
      add.set_args(buffer, 1);
      check(launch(loose, add, buffer.size()));
    }
    check(clEnqueueBarrierWithWaitList(loose, NO_EVENTS));
  }
  for (const Buffer<int>& buffer : buffers) CHECK(read_ints(loose, buffer) == Ints(512, rounds));
}

// Holds its callback up until the test has gone on.
struct Notice {
  static void CL_CALLBACK take(cl_program program, void* data) {
    auto& notice = *static_cast<Notice*>(data);
    notice.has_returned.get_future().wait();
    std::promise<cl_build_status> status = std::move(notice.status);
    status.set_value(
        info<cl_build_status>(clGetProgramBuildInfo, program, device(), CL_PROGRAM_BUILD_STATUS));
  }
  cl_build_status await() {
    std::future<cl_build_status> told = status.get_future();
    has_returned.set_value();
    return told.get();
  }

  std::promise<void> has_returned;
  std::promise<cl_build_status> status;
};

TEST_CASE("a build with a callback returns before the callback, which tells of failure") {
  const bool is_right = GENERATE(true, false);
  Notice notice;
  // The program lives until its callback has run.
  CHECK(clBuildProgram(unbuilt_program(is_right ? add_source : "kernel void"), 0, nullptr, "",
                       Notice::take, &notice) == CL_SUCCESS);
  CHECK(notice.await() == (is_right ? CL_BUILD_SUCCESS : CL_BUILD_ERROR));
}

TEST_CASE("a build with a callback finds headers from the folder in which it was asked for") {
  const std::filesystem::path before = std::filesystem::current_path();
  const Owned<cl_program> program = unbuilt_program("#include <stdc-predef.h>");
  Notice notice;
  std::filesystem::current_path("/usr");
  const cl_int code = clBuildProgram(program, 0, nullptr, "-I include", Notice::take, &notice);
  std::filesystem::current_path(before);
  REQUIRE(code == CL_SUCCESS);
  CHECK(notice.await() == CL_BUILD_SUCCESS);
}

TEST_CASE("a kernel can be asked for before the callback of its compile and link") {
  Owned<cl_program> object = unbuilt_program(add_source);
  Notice compiled, linked;
  check(clCompileProgram(object, 0, nullptr, "", 0, nullptr, nullptr, Notice::take, &compiled));
  CHECK(compiled.await() == CL_BUILD_SUCCESS);
  const Owned<cl_program> program =
      create(clLinkProgram, context(), 0, nullptr, "", 1, object.address(), Notice::take, &linked);
  CHECK(creation_error(clCreateKernel, program, "add") == CL_SUCCESS);
  CHECK(linked.await() == CL_BUILD_SUCCESS);
}

}  // namespace
}  // namespace indium::test
