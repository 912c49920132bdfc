// What only a GPU can show. A plain run hides these: ask for [gpu] or [fault].
#include <dlfcn.h>

#include <ctime>

#include "tests/api/fixture.hpp"

namespace indium::test {
namespace {

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace

// This one works on fake_cuda.cpp too.
TEST_CASE("memory runs out with an error, and can be used again") {
  const auto largest = info<cl_ulong>(clGetDeviceInfo, device(), CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  std::vector<Owned<cl_mem>> buffers;
  cl_int code = CL_SUCCESS;
  while (code == CL_SUCCESS && buffers.size() < 3)
    buffers.emplace_back(clCreateBuffer(context(), 0, largest, nullptr, &code));
  CHECK(code == CL_MEM_OBJECT_ALLOCATION_FAILURE);
  buffers.clear();
  CHECK(Buffer<int>({1, 2}).read() == Ints{1, 2});
}

// This one works only there.
TEST_CASE("PTX is assembled once") {
  void* cuda = dlopen("libcuda.so.1", RTLD_NOW);
  const auto* links = static_cast<const int*>(dlsym(cuda, "fake_cuda_links"));
  const bool is_fake_cuda = links != nullptr;
  SKIP_UNLESS(is_fake_cuda);
  // No earlier run can have cached it.
  const auto now = static_cast<uint64_t>(1e6 * seconds_on(CLOCK_REALTIME));
  const std::string source = "kernel void k(global long* p) { *p = " + std::to_string(now) + "; }";
  const int before = *links;
  for (const char* options : {"", "-DOTHER"}) {
    const Program program(source, options);
    CHECK(info<size_t>(clGetKernelWorkGroupInfo, program.kernel("k"), device(),
                       CL_KERNEL_WORK_GROUP_SIZE) == 256);
    CHECK(*links == before + 1);
  }
}

TEST_CASE("a grid past CUDA's limits runs every work-item once", "[.gpu]") {
  const Program program(R"(kernel void count(global int* seen) {
    seen[get_global_linear_id()] += 1 + (get_group_id(1) != get_global_id(1) / 2);
  })",
                        "-cl-std=CL3.0");
  const Size3 size = GENERATE(Size3{3, 140'001, 3}, Size3{3, 3, 140'001});
  const Buffer<int> seen(size[0] * size[1] * size[2]);
  program.run("count", {{size[0], size[1], size[2]}, {2, 2, 2}}, seen);
  CHECK((seen.read() == Ints(seen.size(), 1)));
}

TEST_CASE("kernels follow pointers in coarse SVM", "[.gpu]") {
  auto** table = static_cast<int**>(clSVMAlloc(context(), CL_MEM_READ_WRITE, 8, 0));
  auto* target = static_cast<int*>(clSVMAlloc(context(), CL_MEM_READ_WRITE, 4, 0));
  check(clEnqueueSVMMemcpy(queue(), CL_TRUE, table, &target, 8, NO_EVENTS));
  check(clEnqueueSVMMap(queue(), CL_TRUE, CL_MAP_WRITE, target, 4, NO_EVENTS));
  *target = 41;
  check(clEnqueueSVMUnmap(queue(), target, NO_EVENTS));
  const Kernel follow =
      Program("kernel void follow(global ulong* p) { *(global int*)*p += 1; }").kernel("follow");
  check(clSetKernelArgSVMPointer(follow, 0, table));
  check(clSetKernelExecInfo(follow, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof target, &target));
  follow.run({{1}});
  check(clEnqueueSVMMap(queue(), CL_TRUE, CL_MAP_READ, target, 4, NO_EVENTS));
  CHECK(*target == 42);
  clSVMFree(context(), table);
  clSVMFree(context(), target);
}

TEST_CASE("a long kernel is timed by the GPU, while the host sleeps", "[.gpu]") {
  const Kernel spin = Program(R"(kernel void spin(global float* x, int turns) {
    float y = *x;
    while (turns-- > 0) y = y * y - 1.5f;
    *x = y;
  })")
                          .kernel("spin");
  const Buffer<float> x(1);
  spin.run({{1}}, x, 1);
  spin.set_arg(1, 1 << 29);
  const auto timed = new_queue(CL_QUEUE_PROFILING_ENABLE);
  const double start = seconds_on(CLOCK_MONOTONIC);
  const double busy_start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
  const size_t one = 1;
  Owned<cl_event> done;
  check(clEnqueueNDRangeKernel(timed, spin, 1, nullptr, &one, nullptr, 0, nullptr, done.address()));
  check(clFinish(timed));
  const double waited = seconds_on(CLOCK_MONOTONIC) - start;
  const auto time = [&](cl_profiling_info name) {
    return info<cl_ulong>(clGetEventProfilingInfo, done, name);
  };
  CHECK(seconds_on(CLOCK_PROCESS_CPUTIME_ID) - busy_start < 0.1 * waited);
  const double ran =
      1e-9 * static_cast<double>(time(CL_PROFILING_COMMAND_END) - time(CL_PROFILING_COMMAND_START));
  CHECK(ran <= waited);
  CHECK(ran > 0.9 * waited);
}

TEST_CASE("the GPU and the next device take turns on an image", "[.gpu]") {
  std::array<cl_device_id, 2> devices{};
  check(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 2, devices.data(), nullptr));
  REQUIRE(devices[1] != nullptr);
  const auto shared = new_context({devices[0], devices[1]});
  const auto program =
      unbuilt_program(R"(kernel void triple(read_write image2d_t image, global int* last) {
    int2 at = (int2)(get_global_id(0), 0);
    write_imagei(image, at, last[at.x] = read_imagei(image, at).x * 2 + last[at.x]);
  })",
                      shared);
  check(clBuildProgram(program, 0, nullptr, "-cl-std=CL3.0", nullptr, nullptr));
  Ints values = counting(8);
  const cl_image_format format{CL_R, CL_SIGNED_INT32};
  const auto image =
      create(clCreateImage2D, shared.get(), CL_MEM_COPY_HOST_PTR, &format, 8, 1, 0, values.data());
  const auto last = create(clCreateBuffer, shared.get(), CL_MEM_COPY_HOST_PTR, 32, values.data());
  const Kernel step(clCreateKernel(program, "triple", nullptr));
  step.set_args(image, last);
  const Owned<cl_command_queue> queues[] = {
      create(clCreateCommandQueue, shared.get(), devices[0], 0),
      create(clCreateCommandQueue, shared.get(), devices[1], 0)};
  std::array<Owned<cl_event>, 6> events;
  const size_t width = values.size();
  for (size_t turn = 0; turn < events.size(); ++turn) {
    check(clEnqueueNDRangeKernel(queues[turn % 2], step, 1, nullptr, &width, nullptr, turn != 0,
                                 turn != 0 ? events[turn - 1].address() : nullptr,
                                 events[turn].address()));
    for (int& value : values) value *= 3;
  }
  check(clFinish(queues[1]));
  CHECK(read_ints(queues[0], last) == values);
}

TEST_CASE("atomic sums keep subnormals, and halves survive a vector load", "[.gpu]") {
  const Buffer<uint32_t> sum(1);
  const Buffer<cl_half> halves({0x3c00, 0x4000, 0x4200, 0x4400});
  const Buffer<float> floats(4);
  Program(R"(#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void mixed(global atomic_float* sum, global half4* halves, global float4* floats) {
      atomic_fetch_add(sum, as_float(1));
      *floats = convert_float4(*halves);
    })",
          "-cl-std=CL3.0")
      .run("mixed", {{100}}, sum, halves, floats);
  CHECK(sum.read()[0] == 100);
  CHECK(floats.read() == std::vector<float>{1, 2, 3, 4});
}

// The GPU is of no more use to the process afterwards.
TEST_CASE("the application's own CUDA works beside the driver, and may be reset", "[.gpu]") {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  REQUIRE(library != nullptr);
  const auto cuda = [&]<typename... Args>(const char* name, Args... args) {
    INFO(name);
    REQUIRE(reinterpret_cast<int (*)(Args...)>(dlsym(library, name))(args...) == 0);
  };
  const char* ptx = R"(.version 7.1 .target sm_70 .address_size 64
    .visible .entry store(.param .u64 place) {
      .reg .u64 p;
      ld.param.u64 p, [place];
      st.u32 [p], 77;
    })";
  const Buffer<int> data(counting(64));
  for (int round = 1; round <= 2; ++round) {
    void *primary = nullptr, *module = nullptr, *function = nullptr, *current = nullptr;
    uint64_t place = 0;
    void* arguments[] = {&place};
    cuda("cuDevicePrimaryCtxRetain", &primary, 0);
    cuda("cuCtxSetCurrent", primary);
    cuda("cuMemAlloc_v2", &place, sizeof(int));
    cuda("cuModuleLoadData", &module, ptx);
    cuda("cuModuleGetFunction", &function, module, "store");
    cuda("cuLaunchKernel", function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
    add_kernel().run({{64}}, data, 1);
    cuda("cuCtxGetCurrent", &current);
    CHECK(current == primary);
    int stored = 0;
    cuda("cuMemcpyDtoH_v2", &stored, place, sizeof stored);
    CHECK(stored == 77);
    cuda("cuDevicePrimaryCtxReset_v2", 0);
    CHECK(data.read() == counting(64, round));
  }
}

TEST_CASE("a kernel's fault becomes its event's error", "[.fault]") {
  const Kernel stray =
      Program("kernel void stray(ulong address) { *(global int*)address = 1; }").kernel("stray");
  stray.set_arg(0, cl_ulong{16});
  const size_t one = 1;
  Owned<cl_event> done;
  check(clEnqueueNDRangeKernel(queue(), stray, 1, nullptr, &one, nullptr, 0, nullptr,
                               done.address()));
  CHECK(clFinish(queue()) == CL_OUT_OF_RESOURCES);
  CHECK(status(done) == CL_OUT_OF_RESOURCES);
  CHECK(creation_error(clCreateBuffer, context(), 0, 4, nullptr) != CL_SUCCESS);
}

}  // namespace indium::test
