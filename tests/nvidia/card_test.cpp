// Cards and set-ups that differ from a server's, as fake_cuda.cpp plays them.
#include <dlfcn.h>

#include <cstdlib>

#include "tests/api/fixture.hpp"
#include "tests/api/process.hpp"

namespace indium::test {
namespace {

bool passes_with(const char* setting, const std::function<void()>& test) {
  return passes_in_child([&] {
    setenv("FAKE_CUDA", setting, 1);
    test();
  });
}

template <typename Count>
Count fake_counter(const char* name) {
  return *static_cast<Count*>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name));
}

cl_int run_groups(size_t count) {
  const Buffer<int> data(1);
  const Kernel add = add_kernel();
  add.set_args(data, 1);
  const size_t one = 1;
  check(clEnqueueNDRangeKernel(queue(), add, 1, nullptr, &count, &one, NO_EVENTS));
  return clFinish(queue());
}

}  // namespace

TEST_CASE("with a display, a launch of half a minute runs each group once") {
  CHECK(passes_with("display", [] {
    EXPECT(run_groups(3'000'000) == CL_SUCCESS);
    EXPECT(fake_counter<uint64_t>("fake_cuda_groups") == 3'000'000);
    EXPECT(info<cl_bool>(clGetDeviceInfo, device(), CL_DEVICE_AVAILABLE));
  }));
}

TEST_CASE("after a time-out the device is no longer available") {
  CHECK(passes_with("", [] {
    EXPECT(run_groups(1) == CL_SUCCESS);
    setenv("FAKE_CUDA", "display", 1);  // The driver does not ask again.
    EXPECT(run_groups(3'000'000) == CL_OUT_OF_RESOURCES);
    EXPECT(!info<cl_bool>(clGetDeviceInfo, device(), CL_DEVICE_AVAILABLE));
  }));
}

TEST_CASE("a GPU that allows one context is shared with the application's CUDA") {
  CHECK(passes_with("exclusive", [] { EXPECT(Buffer<int>(counting(9)).read() == counting(9)); }));
}

TEST_CASE("without virtual memory management there is no SVM") {
  CHECK(passes_with("no-vmm", [] { EXPECT(!has_svm()); }));
  CHECK(passes_with("", [] { EXPECT(has_svm()); }));
}

TEST_CASE("too old a CUDA gives no device") {
  CHECK(passes_with("old", [] {
    setenv("INDIUM_ENABLE", "nvidia", 1);
    cl_uint count = 0;
    EXPECT(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count) ==
           CL_DEVICE_NOT_FOUND);
  }));
}

TEST_CASE("buffers that come and go do not make CUDA wait to free them") {
  CHECK(passes_with("", [] {
    for (int round = 0; round < 100; ++round)
      EXPECT(Buffer<int>(counting(999, round)).read() == counting(999, round));
    EXPECT(fake_counter<int>("fake_cuda_frees") == 0);
  }));
}

TEST_CASE("an image has textures once a kernel reads it, and until it is released") {
  CHECK(passes_with("", [] {
    const Kernel kernel = Program("kernel void f(read_only image2d_t a) {}").kernel("f");
    const auto textures_of = [&](cl_channel_type type, size_t width) {
      const Image image(CL_MEM_OBJECT_IMAGE2D, {CL_RGBA, type}, {width, 4});
      EXPECT(fake_counter<int>("fake_cuda_textures") == 0);
      for (int launch = 0; launch < 2; ++launch) kernel.run({{1}}, image);
      return fake_counter<int>("fake_cuda_textures");
    };
    EXPECT(textures_of(CL_UNORM_INT8, 64) == 2);
    EXPECT(textures_of(CL_UNORM_INT16, 64) == 1);
    EXPECT(textures_of(CL_UNORM_INT8, 63) == 0);
    EXPECT(textures_of(CL_FLOAT, 64) == 0);
  }));
}

TEST_CASE("a hot kernel is specialised in the background, and a process may leave meanwhile") {
  const bool waits = GENERATE(false, true);
  CHECK(passes_with("lazy-assembler", [&] {
    setenv("INDIUM_CACHE_SIZE", "0", 1);
    const Buffer<int> data(1);
    const Kernel add = add_kernel();
    for (int launch = 0; launch < 3; ++launch) add.run({{1 << 22}, {256}}, data, 1);
    EXPECT(fake_counter<int>("fake_cuda_links") == 1);
    add.run({{1 << 22}, {256}}, data, 1);
    if (waits) wait_until([] { return fake_counter<int>("fake_cuda_links") == 2; });
  }));
}

}  // namespace indium::test
