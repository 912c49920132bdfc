// What an ICD loader of either generation needs of the library, which this opens as one would.
#include <dlfcn.h>

#include "tests/api/fixture.hpp"

namespace indium::test {
namespace {

struct Handle {
  const intptr_t* dispatch;
  void* data;
};

const Handle& header_of(const void* handle) { return *static_cast<const Handle*>(handle); }

TEST_CASE("a loader with cl_khr_icd 2.0 finds every function, and its data in every object") {
  void* library = dlopen(INDIUM_LIBRARY, RTLD_NOW);
  REQUIRE(library != nullptr);
  const auto find =
      reinterpret_cast<void* (*)(const char*)>(dlsym(library, "clGetExtensionFunctionAddress"));
  const auto function_for = reinterpret_cast<void* (*)(cl_platform_id, const char*)>(
      find("clIcdGetFunctionAddressForPlatformKHR"));
  const auto set_data =
      reinterpret_cast<cl_int (*)(cl_platform_id, void*)>(find("clIcdSetPlatformDispatchDataKHR"));
  REQUIRE((function_for && set_data));

  CHECK(header_of(platform()).dispatch[0] == CL_ICD2_TAG_KHR);
  for (const char* name : {"clGetPlatformInfo", "clCreateBuffer", "clSetProgramReleaseCallback",
                           "clGetKernelSuggestedLocalWorkSize", "clEnqueueWaitSemaphoresKHR"})
    CHECK(function_for(platform(), name) != nullptr);
  CHECK(function_for(platform(), "clNoSuchThing") == nullptr);

  // A newer loader has put its own table there, and goes on using it.
  int mark = 0;
  void* const before = header_of(platform()).data;
  void* const data = before ? before : &mark;
  check(set_data(platform(), data));
  CHECK(header_of(device()).data == data);
  CHECK(header_of(Buffer<int>(1).get()).data == data);
  CHECK(header_of(user_event().get()).data == data);
  check(set_data(platform(), before));
  CHECK(set_data(nullptr, data) == CL_INVALID_PLATFORM);
}

TEST_CASE("an older loader does not call the entries that hold the tag") {
  platform();
  CHECK(clUnloadCompiler() == CL_SUCCESS);
  cl_uint count = 0;
  CHECK(clGetPlatformIDs(0, nullptr, &count) == CL_SUCCESS);
}

}  // namespace
}  // namespace indium::test
