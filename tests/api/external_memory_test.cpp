// A memfd stands in for a dma-buf, which only a GPU or /dev/udmabuf can make. Real GPUs refuse it.
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/api/interop.hpp"
#include "util/file.hpp"
#include "util/text.hpp"

namespace indium::test {
namespace {

constexpr cl_uint dma_buf = CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR;
constexpr size_t count = 2048;
constexpr size_t size = count * sizeof(int);

class Shared {
 public:
  Shared() { write(counting(count)); }

  int copy() const { return dup(file_.descriptor()); }
  int read_only_copy() const {
    return open(util::concat("/proc/self/fd/", file_.descriptor()).c_str(), O_RDONLY);
  }
  void write(const Ints& values) const {
    REQUIRE(pwrite(file_.descriptor(), values.data(), size, 0) == size);
  }
  Ints read() const {
    Ints values(count);
    REQUIRE(pread(file_.descriptor(), values.data(), size, 0) == size);
    return values;
  }

 private:
  util::File file_{memfd_create("dma-buf", 0)};
};

std::array<cl_mem_properties, 3> naming(int descriptor) {
  return {dma_buf, static_cast<cl_mem_properties>(descriptor), 0};
}

cl_int import_error(int descriptor, size_t bytes = size, cl_mem_flags flags = 0) {
  return creation_error(clCreateBufferWithProperties, context(), naming(descriptor).data(), flags,
                        bytes, nullptr);
}

Owned<cl_mem> import(int descriptor, cl_mem_flags flags = 0) {
  return create(clCreateBufferWithProperties, context(), naming(descriptor).data(), flags, size,
                nullptr);
}

bool takes_memfds() {
  static const bool takes =
      device_lists(CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR, dma_buf) &&
      import_error(Shared().copy()) == CL_SUCCESS;
  return takes || is_cpu();
}

void while_acquired(std::vector<cl_mem> objects, const std::function<void()>& work) {
  check(EXTENSION(clEnqueueAcquireExternalMemObjectsKHR)(queue(), objects.size(), objects.data(),
                                                         NO_EVENTS));
  work();
  check(EXTENSION(clEnqueueReleaseExternalMemObjectsKHR)(queue(), objects.size(), objects.data(),
                                                         NO_EVENTS));
  check(clFinish(queue()));
}

TEST_CASE("kernels and maps see what another API writes, and it sees theirs") {
  SKIP_UNLESS(takes_memfds());
  const Shared shared;
  const int descriptor = shared.copy();
  const Owned<cl_mem> buffer = import(descriptor);
  for (const int first : {0, 500}) {
    shared.write(counting(count, first));
    while_acquired({buffer}, [&] {
      add_kernel().run({{count}}, buffer, 7);
      cl_int code = CL_SUCCESS;
      auto* view = static_cast<int*>(clEnqueueMapBuffer(
          queue(), buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size, NO_EVENTS, &code));
      check(code);
      std::for_each(view, view + count, [](int& value) { value += 3; });
      check(clEnqueueUnmapMemObject(queue(), buffer, view, NO_EVENTS));
    });
    CHECK(shared.read() == counting(count, first + 10));
  }
}

TEST_CASE("one dma-buf can be imported twice, and either import outlives the other") {
  SKIP_UNLESS(takes_memfds());
  const Shared shared;
  Owned<cl_mem> first = import(shared.copy());
  const Owned<cl_mem> second = import(shared.copy());
  while_acquired({first, second}, [&] {
    check(clEnqueueCopyBuffer(queue(), first, second, 0, size / 2, size / 2, NO_EVENTS));
  });
  first = {};
  while_acquired({second}, [&] { add_kernel().run({{count}}, second, 1); });
  CHECK(shared.read().back() == count / 2);
}

TEST_CASE("an imported image is linear, with the row pitch that is given") {
  SKIP_UNLESS(takes_memfds());
  const Shared shared;
  const cl_image_format format{CL_R, CL_SIGNED_INT32};
  const cl_image_desc desc{CL_MEM_OBJECT_IMAGE2D, 3, 2, 1, 1, 64 * sizeof(int)};
  const Owned<cl_mem> image = create(clCreateImageWithProperties, context(),
                                     naming(shared.copy()).data(), 0, &format, &desc, nullptr);
  while_acquired({image}, [&] {
    Program(R"(kernel void run(read_write image2d_t image) {
      write_imagei(image, (int2)(1, 1), -read_imagei(image, (int2)(2, 1)));
    })",
            "-cl-std=CL3.0")
        .run("run", {{1}}, image);
  });
  CHECK(shared.read()[65] == -66);
}

TEST_CASE("a read-only descriptor serves for reading, and nothing writes to it") {
  SKIP_UNLESS(is_cpu());
  const Shared shared;
  const int descriptor = shared.read_only_copy();
  CHECK(import_error(descriptor) == CL_INVALID_PROPERTY);
  const Owned<cl_mem> buffer = import(descriptor, CL_MEM_READ_ONLY);
  while_acquired({buffer}, [&] {
    const int zero = 0;
    CHECK(clEnqueueFillBuffer(queue(), buffer, &zero, sizeof zero, 0, size, NO_EVENTS) ==
          CL_INVALID_OPERATION);
    cl_int code = CL_SUCCESS;
    clEnqueueMapBuffer(queue(), buffer, CL_TRUE, CL_MAP_WRITE, 0, size, NO_EVENTS, &code);
    CHECK(code == CL_INVALID_OPERATION);
    CHECK(read_ints(queue(), buffer) == counting(count));
  });
}

TEST_CASE("a bad, short or foreign descriptor is refused, and stays the caller's") {
  SKIP_UNLESS(takes_memfds());
  const util::File good(Shared().copy());
  const util::File foreign = util::File::open("/dev/null", O_RDWR);
  CHECK(import_error(util::File(eventfd(0, 0)).descriptor()) == CL_INVALID_PROPERTY);
  CHECK(import_error(-1) == CL_INVALID_PROPERTY);
  CHECK(import_error(foreign.descriptor()) == CL_INVALID_PROPERTY);
  CHECK(import_error(good.descriptor(), size + 1) == CL_INVALID_BUFFER_SIZE);
  CHECK(import_error(good.descriptor(), size, CL_MEM_ALLOC_HOST_PTR) == CL_INVALID_VALUE);
  const cl_mem_properties as_opaque[] = {CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR,
                                         naming(foreign.descriptor())[1], 0};
  CHECK(creation_error(clCreateBufferWithProperties, context(), as_opaque, 0, size, nullptr) ==
        (device_lists(CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR, as_opaque[0])
             ? CL_INVALID_PROPERTY
             : CL_INVALID_DEVICE));
  CHECK(is_open(good.descriptor()));
  CHECK(is_open(foreign.descriptor()));

  const int given = dup(good.descriptor());
  CHECK(import_error(given) == CL_SUCCESS);
  CHECK_FALSE(is_open(given));
}

TEST_CASE("only imported objects can be acquired") {
  Buffer<int> plain(1);
  const auto acquire = EXTENSION(clEnqueueAcquireExternalMemObjectsKHR);
  CHECK(acquire(queue(), 1, plain.address(), NO_EVENTS) == CL_INVALID_MEM_OBJECT);
  CHECK(acquire(queue(), 0, plain.address(), NO_EVENTS) == CL_INVALID_VALUE);
  CHECK(acquire(queue(), 0, nullptr, NO_EVENTS) == CL_SUCCESS);
}

}  // namespace
}  // namespace indium::test
