// Memory on GPUs. These enqueue no kernels, so they work on tests/nvidia/fake_cuda.cpp too.
#include <cstring>

#include "tests/api/fixture.hpp"

namespace indium::test {
namespace {

using Bytes = std::vector<uint8_t>;

Bytes noise(size_t size) {
  Bytes bytes(size);
  uint32_t state = 1;
  for (size_t index = 0; index < size; ++index) bytes[index] = (state = state * 1664525 + 1) >> 24;
  return bytes;
}

template <typename Visit>
void for_each_row(const Size3& region, const Visit& visit) {
  for (size_t z = 0; z < region[2]; ++z)
    for (size_t y = 0; y < region[1]; ++y) visit(y, z);
}

}  // namespace

TEST_CASE("transfers of any size arrive, with and without pinned memory", "[large]") {
  const size_t size = GENERATE(1, 32 << 10, (2 << 20) + 1, (21 << 20) + 3);
  const Bytes data = noise(size);
  const Buffer<uint8_t> buffer(data);
  CHECK((buffer.read() == data));

  const auto pinned = create(clCreateBuffer, context(), CL_MEM_ALLOC_HOST_PTR, size, nullptr);
  auto* view = static_cast<uint8_t*>(
      clEnqueueMapBuffer(queue(), pinned, CL_TRUE, CL_MAP_WRITE, 0, size, NO_EVENTS, nullptr));
  check(clEnqueueReadBuffer(queue(), buffer, CL_FALSE, 0, size, view, NO_EVENTS));
  check(clEnqueueUnmapMemObject(queue(), pinned, view, NO_EVENTS));
  const Buffer<uint8_t> second(size);
  check(clEnqueueCopyBuffer(queue(), pinned, second, 0, 0, size, NO_EVENTS));
  CHECK((second.read() == data));
}

TEST_CASE("rectangles are cut into pieces and put together", "[large]") {
  struct Shape {
    Size3 region;
    size_t row_pitch;
    size_t slice_pitch;
  };
  const auto [region, row_pitch, slice_pitch] =
      GENERATE(Shape{{1000, 5000, 2}, 1001, 1001 * 5001}, Shape{{3 << 20, 2, 1}, 4 << 20, 8 << 20},
               Shape{{7, 1, 9}, 8, 16}, Shape{{8, 3, 4}, 8, 32}, Shape{{5, 3, 4}, 8, 24});
  const Bytes packed = noise(region[0] * region[1] * region[2]);
  Bytes expected(slice_pitch * region[2]);
  const Buffer<uint8_t> buffer(expected);
  for_each_row(region, [&, shape = Shape{region, row_pitch, slice_pitch}](size_t y, size_t z) {
    std::memcpy(&expected[z * shape.slice_pitch + y * shape.row_pitch],
                &packed[(z * shape.region[1] + y) * shape.region[0]], shape.region[0]);
  });
  const Size3 origin{};
  check(clEnqueueWriteBufferRect(queue(), buffer, CL_FALSE, origin.data(), origin.data(),
                                 region.data(), row_pitch, slice_pitch, 0, 0, packed.data(),
                                 NO_EVENTS));
  CHECK((buffer.read() == expected));
  Bytes back(packed.size());
  check(clEnqueueReadBufferRect(queue(), buffer, CL_TRUE, origin.data(), origin.data(),
                                region.data(), row_pitch, slice_pitch, 0, 0, back.data(),
                                NO_EVENTS));
  CHECK((back == packed));
}

TEST_CASE("a fill repeats a pattern of any size") {
  const size_t size = GENERATE(1, 2, 4, 8, 128);
  const size_t count = GENERATE(1, 8, 37);
  const Bytes pattern = noise(size);
  Bytes expected(size * (count + 5));
  const Buffer<uint8_t> buffer(expected);
  check(clEnqueueFillBuffer(queue(), buffer, pattern.data(), size, 4 * size, count * size,
                            NO_EVENTS));
  for (size_t index = 0; index < count * size; ++index)
    expected[4 * size + index] = pattern[index % size];
  CHECK(buffer.read() == expected);
}

TEST_CASE("coarse SVM moves on mapping, and a buffer on it is the same memory") {
  auto* shared = static_cast<int*>(clSVMAlloc(context(), CL_MEM_READ_WRITE, 1024, 0));
  REQUIRE(shared != nullptr);
  check(clEnqueueSVMMap(queue(), CL_TRUE, CL_MAP_WRITE, shared, 1024, NO_EVENTS));
  std::iota(shared, shared + 256, 0);
  check(clEnqueueSVMUnmap(queue(), shared, NO_EVENTS));
  const auto alias = create(clCreateBuffer, context(), CL_MEM_USE_HOST_PTR, 16, shared + 32);
  CHECK(read_ints(queue(), alias) == counting(4, 32));
  const int seven = 7;
  check(clEnqueueFillBuffer(queue(), alias, &seven, 4, 4, 4, NO_EVENTS));
  check(clEnqueueSVMMap(queue(), CL_TRUE, CL_MAP_READ, shared, 1024, NO_EVENTS));
  CHECK(Ints(shared + 32, shared + 35) == Ints{32, 7, 34});
  check(clEnqueueSVMUnmap(queue(), shared, NO_EVENTS));
  clSVMFree(context(), shared);
}

TEST_CASE("work passes between queues and devices in the order of its events") {
  cl_uint count = 0;
  std::array<cl_device_id, 3> devices{};
  check(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), &count));
  const auto shared = new_context({devices.begin(), devices.begin() + std::min(count, 3U)});
  std::vector<Owned<cl_command_queue>> queues;
  for (const unsigned index : {0, 0, 1, 2})
    queues.push_back(create(clCreateCommandQueue, shared.get(), devices[index % count],
                            CL_QUEUE_PROFILING_ENABLE));

  Ints expected = counting(64);
  const auto buffer =
      create(clCreateBuffer, shared.get(), CL_MEM_COPY_HOST_PTR, 256, expected.data());
  std::vector<Owned<cl_event>> events(300);
  unsigned seed = 1;
  for (size_t step = 0; step < events.size(); ++step) {
    const size_t from = rand_r(&seed) % 28 + step % 2 * 32;
    const size_t to = rand_r(&seed) % 28 + (1 - step % 2) * 32;
    check(clEnqueueCopyBuffer(
        queues[rand_r(&seed) % queues.size()], buffer, buffer, 4 * from, 4 * to, 12, step != 0,
        step != 0 ? events[step - 1].address() : nullptr, events[step].address()));
    std::copy_n(&expected[from], 3, &expected[to]);
  }
  check(clWaitForEvents(1, events.back().address()));
  CHECK(read_ints(queues[0], buffer) == expected);
}

TEST_CASE("the largest buffer can be used to its end") {
  const auto largest = info<cl_ulong>(clGetDeviceInfo, device(), CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  const auto buffer = create(clCreateBuffer, context(), 0, largest, nullptr);
  const int seven = 7;
  check(clEnqueueFillBuffer(queue(), buffer, &seven, 4, largest - 128, 4, NO_EVENTS));
  CHECK(read_ints(queue(), sub_buffer(buffer, largest - 128, 4)) == Ints{7});
}

}  // namespace indium::test
