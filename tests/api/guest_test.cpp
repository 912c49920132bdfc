// The library's manners in its host process. Each case runs in a fresh child, so this program makes
// no OpenCL call itself.
#include <dirent.h>
#include <dlfcn.h>
#include <link.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "tests/api/fixture.hpp"

namespace indium::test {
namespace {

constexpr unsigned patience_seconds = 120;

// Whether a child gets true from `body` and then leaves by exit().
bool passes_in_child(const std::function<bool()>& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(patience_seconds);
    try {
      std::exit(body() ? 0 : 1);
    } catch (const std::exception&) {
      _exit(2);
    }
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

size_t thread_count() {
  size_t entries = 0;
  DIR* tasks = opendir("/proc/self/task");
  while (const dirent* entry = readdir(tasks)) entries += entry->d_name[0] != '.';
  closedir(tasks);
  return entries;
}

bool has_loaded(const std::string& name) {
  auto matches = [](dl_phdr_info* object, size_t, void* wanted) -> int {
    return std::string(object->dlpi_name).find(*static_cast<std::string*>(wanted)) !=
           std::string::npos;
  };
  return dl_iterate_phdr(matches, const_cast<std::string*>(&name)) != 0;
}

}  // namespace

TEST_CASE("listing devices starts no thread or process") {
  CHECK(passes_in_child([] {
    info_string(clGetDeviceInfo, device(), CL_DRIVER_VERSION);
    return thread_count() == 1 && waitpid(-1, nullptr, WNOHANG | __WALL) == -1 && errno == ECHILD;
  }));
}

TEST_CASE("running a kernel loads no LLVM") {
  CHECK(passes_in_child([] {
    add_kernel().run({{1}}, Buffer<int>(1), 1);
    return has_loaded("IndiumOpenCL") && !has_loaded("LLVM") && !has_loaded("clang");
  }));
}

TEST_CASE("the library exports its ICD entry points only, and survives dlclose") {
  CHECK(passes_in_child([] {
    void* library = dlopen(INDIUM_LIBRARY, RTLD_NOW);
    const auto list =
        reinterpret_cast<decltype(&clGetPlatformIDs)>(dlsym(library, "clIcdGetPlatformIDsKHR"));
    cl_platform_id found = nullptr;
    const bool hides_the_rest = !dlsym(library, "clCreateBuffer");
    check(list(1, &found, nullptr));
    dlclose(library);
    return hides_the_rest && info_string(clGetPlatformInfo, found, CL_PLATFORM_NAME) == "Indium";
  }));
}

TEST_CASE("a process may exit with work in flight, and release from static destructors") {
  CHECK(passes_in_child([] {
    static const Buffer<int> data(1 << 20);
    static const Kernel add = add_kernel();
    static const auto never = user_event();
    add.set_args(data, 1);
    for (int i = 0; i < 500; ++i) {
      Owned<cl_event> marker;
      check(launch(queue(), add, data.size()));
      check(clEnqueueMarker(queue(), marker.address()));
      check(clSetEventCallback(
          marker, CL_COMPLETE, [](cl_event, cl_int, void*) {}, nullptr));
    }
    const cl_event wait = never;
    return clEnqueueBarrierWithWaitList(queue(), 1, &wait, nullptr) == CL_SUCCESS;
  }));
}

TEST_CASE("a forked child goes on with its parent's idle queue") {
  CHECK(passes_in_child([] {
    const Buffer<int> data(1 << 16);
    add_kernel().run({{data.size()}}, data, 1);
    return passes_in_child([&] {
      add_kernel().run({{data.size()}}, data, 2);
      return data.read() == Ints(data.size(), 3);
    });
  }));
}

TEST_CASE("a child that is forked from a busy parent never hangs") {
  CHECK(passes_in_child([] {
    const Buffer<int> data(64);
    const Kernel add = add_kernel();
    add.set_args(data, 1);
    for (int round = 0; round < 40; ++round) {
      for (int i = 0; i < 2000; ++i) check(launch(queue(), add, data.size()));
      const bool ends = passes_in_child([] {
        const cl_int code = clFinish(queue());
        return code == CL_SUCCESS || code == CL_OUT_OF_RESOURCES;
      });
      if (!ends) return false;
    }
    return data.read() == Ints(data.size(), 40 * 2000);
  }));
}

}  // namespace indium::test
