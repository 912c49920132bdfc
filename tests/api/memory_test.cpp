// Buffers, images and samplers.
#include <cmath>

#include "tests/api/fixture.hpp"

namespace indium::test {
namespace {

using Bytes = std::vector<uint8_t>;

constexpr cl_image_format one_int{CL_R, CL_SIGNED_INT32};
constexpr Size3 zero{};

cl_int buffer_error(cl_mem_flags flags, size_t size, void* host = nullptr) {
  return creation_error(clCreateBuffer, context(), flags, size, host);
}

cl_int sub_buffer_error(cl_mem parent, cl_buffer_region region, cl_mem_flags flags = 0) {
  return creation_error(clCreateSubBuffer, parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

cl_int image_error(cl_image_desc desc, cl_image_format format = one_int, cl_mem_flags flags = 0,
                   void* host = nullptr) {
  return creation_error(clCreateImage, context(), flags, &format, &desc, host);
}

cl_image_desc view_of(cl_mem parent, cl_image_desc desc) {
  desc.buffer = parent;
  return desc;
}

int* map(cl_mem buffer, cl_map_flags flags, size_t first, size_t count) {
  cl_int code = CL_SUCCESS;
  void* pointer = clEnqueueMapBuffer(queue(), buffer, CL_TRUE, flags, first * sizeof(int),
                                     count * sizeof(int), NO_EVENTS, &code);
  check(code);
  return static_cast<int*>(pointer);
}

cl_int map_error(cl_mem buffer, cl_map_flags flags, size_t size) {
  cl_int code = CL_SUCCESS;
  clEnqueueMapBuffer(queue(), buffer, CL_TRUE, flags, 0, size, NO_EVENTS, &code);
  return code;
}

template <typename T>
Bytes filled_texel(cl_image_format format, std::array<T, 4> color) {
  const Image image(CL_MEM_OBJECT_IMAGE2D, format, {1, 1});
  check(clEnqueueFillImage(queue(), image, color.data(), zero.data(), Size3{1, 1, 1}.data(),
                           NO_EVENTS));
  return image.read<uint8_t>();
}

}  // namespace

TEST_CASE("a buffer's flags come back as they were given") {
  const cl_mem_flags flags = GENERATE(0, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE);
  const auto buffer = create(clCreateBuffer, context(), flags, 64, nullptr);
  CHECK(info<cl_mem_flags>(clGetMemObjectInfo, buffer, CL_MEM_FLAGS) == flags);
  CHECK(info<cl_mem_flags>(clGetMemObjectInfo, sub_buffer(buffer, 0, 8, CL_MEM_READ_ONLY),
                           CL_MEM_FLAGS) == (CL_MEM_READ_ONLY | (flags & CL_MEM_ALLOC_HOST_PTR)));
}

TEST_CASE("buffer creation checks flags, size and host pointer") {
  int host = 0;
  const auto largest = info<cl_ulong>(clGetDeviceInfo, device(), CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  CHECK(buffer_error(0, 0) == CL_INVALID_BUFFER_SIZE);
  CHECK(buffer_error(0, largest + 1) == CL_INVALID_BUFFER_SIZE);
  CHECK(buffer_error(1 << 20, 4) == CL_INVALID_VALUE);
  CHECK(buffer_error(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4) == CL_INVALID_VALUE);
  CHECK(buffer_error(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 4) == CL_INVALID_VALUE);
  CHECK(buffer_error(CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, 4, &host) == CL_INVALID_VALUE);
  CHECK(buffer_error(CL_MEM_COPY_HOST_PTR, 4) == CL_INVALID_HOST_PTR);
  CHECK(buffer_error(0, 4, &host) == CL_INVALID_HOST_PTR);
  CHECK(buffer_error(CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, 4, &host) == CL_SUCCESS);
  const cl_mem_properties unknown[] = {0x7fff, 1, 0};
  CHECK(creation_error(clCreateBufferWithProperties, context(), unknown, 0, 4, nullptr) ==
        CL_INVALID_PROPERTY);
}

TEST_CASE("a buffer copies or uses its host pointer, however it is aligned") {
  Ints host = counting(101);
  const auto copied = create(clCreateBuffer, context(), CL_MEM_COPY_HOST_PTR, 400, &host[1]);
  const auto used = create(clCreateBuffer, context(), CL_MEM_USE_HOST_PTR, 400, &host[1]);
  add_kernel().run({{100}}, used, 5);
  CHECK(read_ints(queue(), copied) == counting(100, 1));
  CHECK(info<void*>(clGetMemObjectInfo, copied, CL_MEM_HOST_PTR) == nullptr);

  int* mapped = map(used, CL_MAP_READ, 10, 90);
  CHECK(mapped == &host[11]);
  CHECK(Ints(mapped, mapped + 90) == counting(90, 16));
  check(clEnqueueUnmapMemObject(queue(), used, mapped, NO_EVENTS));

  add_kernel().run({{100}}, used, 1);
  check(clEnqueueReadBuffer(queue(), used, CL_TRUE, 0, 400, &host[1], NO_EVENTS));
  CHECK(Ints(host.begin() + 1, host.end()) == counting(100, 7));
}

TEST_CASE("mapping shows the device's writes, and unmapping the host's") {
  const Buffer<int> data(counting(8));
  add_kernel().run({{8}}, data, 10);
  int* part = map(data, CL_MAP_READ | CL_MAP_WRITE, 2, 2);
  int* fresh = map(data, CL_MAP_WRITE_INVALIDATE_REGION, 6, 1);
  CHECK(info<cl_uint>(clGetMemObjectInfo, data, CL_MEM_MAP_COUNT) == 2);
  part[0] = -part[0];
  *fresh = 99;
  CHECK(clEnqueueUnmapMemObject(queue(), data, part + 1, NO_EVENTS) == CL_INVALID_VALUE);
  for (int* mapped : {part, fresh})
    check(clEnqueueUnmapMemObject(queue(), data, mapped, NO_EVENTS));
  CHECK(clEnqueueUnmapMemObject(queue(), data, part, NO_EVENTS) == CL_INVALID_VALUE);
  CHECK(data.read() == Ints{10, 11, -12, 13, 14, 15, 99, 17});

  CHECK(map_error(data, CL_MAP_READ, 0) == CL_INVALID_VALUE);
  CHECK(map_error(data, CL_MAP_READ, 33) == CL_INVALID_VALUE);
  CHECK(map_error(data, CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION, 4) == CL_INVALID_VALUE);
}

TEST_CASE("host access flags are enforced") {
  int value = 0;
  const auto read_only = create(clCreateBuffer, context(), CL_MEM_HOST_READ_ONLY, 4, nullptr);
  const auto write_only = create(clCreateBuffer, context(), CL_MEM_HOST_WRITE_ONLY, 4, nullptr);
  CHECK(clEnqueueWriteBuffer(queue(), read_only, CL_TRUE, 0, 4, &value, NO_EVENTS) ==
        CL_INVALID_OPERATION);
  CHECK(clEnqueueReadBuffer(queue(), write_only, CL_TRUE, 0, 4, &value, NO_EVENTS) ==
        CL_INVALID_OPERATION);
  CHECK(map_error(read_only, CL_MAP_WRITE, 4) == CL_INVALID_OPERATION);
  CHECK(map_error(write_only, CL_MAP_READ, 4) == CL_INVALID_OPERATION);
  CHECK(sub_buffer_error(read_only, {0, 4}, CL_MEM_HOST_WRITE_ONLY) == CL_INVALID_VALUE);
  CHECK(sub_buffer_error(read_only, {0, 4}, CL_MEM_HOST_NO_ACCESS) == CL_SUCCESS);
}

TEST_CASE("a sub-buffer is a view of its parent") {
  const Buffer<int> parent(96);
  const auto middle = sub_buffer(parent, 128, 128, CL_MEM_HOST_READ_ONLY);
  add_kernel().run({{32}}, middle, 1);
  Ints expected(96);
  std::fill_n(&expected[32], 32, 1);
  CHECK(parent.read() == expected);
  CHECK(info<size_t>(clGetMemObjectInfo, middle, CL_MEM_OFFSET) == 128);
  CHECK(info<cl_mem>(clGetMemObjectInfo, middle, CL_MEM_ASSOCIATED_MEMOBJECT) == parent.get());
  CHECK(info<cl_mem_flags>(clGetMemObjectInfo, middle, CL_MEM_FLAGS) ==
        (CL_MEM_READ_WRITE | CL_MEM_HOST_READ_ONLY));

  CHECK(sub_buffer_error(middle, {0, 4}) == CL_INVALID_MEM_OBJECT);
  CHECK(sub_buffer_error(parent, {0, 0}) == CL_INVALID_BUFFER_SIZE);
  CHECK(sub_buffer_error(parent, {4, 4}) == CL_MISALIGNED_SUB_BUFFER_OFFSET);
  CHECK(sub_buffer_error(parent, {128, SIZE_MAX - 100}) == CL_INVALID_VALUE);
  CHECK(sub_buffer_error(parent, {0, 4}, CL_MEM_ALLOC_HOST_PTR) == CL_INVALID_VALUE);
  CHECK(clEnqueueCopyBuffer(queue(), parent, middle, 130, 0, 4, NO_EVENTS) == CL_MEM_COPY_OVERLAP);
}

TEST_CASE("destructor callbacks wait for sub-buffers and commands") {
  int calls = 0;
  Owned<cl_mem> view;
  const auto gate = user_event();
  {
    const Buffer<int> parent(64);
    check(clSetMemObjectDestructorCallback(
        parent, [](cl_mem, void* count) { ++*static_cast<int*>(count); }, &calls));
    view = sub_buffer(parent, 0, 4);
  }
  const cl_event wait = gate;
  check(clEnqueueFillBuffer(queue(), view, &calls, 4, 0, 4, 1, &wait, nullptr));
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(queue()));
  CHECK(calls == 0);
  view = {};
  CHECK(calls == 1);
}

TEST_CASE("linear transfers check their bounds") {
  const Buffer<int> data(counting(6));
  const auto elsewhere = new_context();
  const auto foreign = create(clCreateBuffer, elsewhere.get(), 0, 4, nullptr);
  const int pattern[2] = {7, 8};
  int value = 0;
  CHECK(clEnqueueReadBuffer(queue(), data, CL_TRUE, 21, 4, &value, NO_EVENTS) == CL_INVALID_VALUE);
  CHECK(clEnqueueReadBuffer(queue(), data, CL_TRUE, SIZE_MAX, 4, &value, NO_EVENTS) ==
        CL_INVALID_VALUE);
  CHECK(clEnqueueReadBuffer(queue(), data, CL_TRUE, 0, 4, nullptr, NO_EVENTS) == CL_INVALID_VALUE);
  CHECK(clEnqueueCopyBuffer(queue(), data, foreign, 0, 0, 4, NO_EVENTS) == CL_INVALID_CONTEXT);
  CHECK(clEnqueueCopyBuffer(queue(), data, data, 0, 4, 8, NO_EVENTS) == CL_MEM_COPY_OVERLAP);
  CHECK(clEnqueueFillBuffer(queue(), data, pattern, 3, 0, 6, NO_EVENTS) == CL_INVALID_VALUE);
  CHECK(clEnqueueFillBuffer(queue(), data, pattern, 8, 4, 8, NO_EVENTS) == CL_INVALID_VALUE);
  CHECK(clEnqueueMigrateMemObjects(queue(), 0, nullptr, 0, NO_EVENTS) == CL_INVALID_VALUE);

  check(clEnqueueCopyBuffer(queue(), data, data, 0, 8, 8, NO_EVENTS));
  check(clEnqueueFillBuffer(queue(), data, pattern, 8, 16, 8, NO_EVENTS));
  CHECK(data.read() == Ints{0, 1, 0, 1, 7, 8});
}

TEST_CASE("offsets may pass 4 GiB") {
  constexpr size_t far = size_t{1} << 32;
  SKIP_UNLESS(has_svm(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM));
  SKIP_UNLESS(info<cl_ulong>(clGetDeviceInfo, device(), CL_DEVICE_MAX_MEM_ALLOC_SIZE) > far + 128);
  const auto huge = create(clCreateBuffer, context(), 0, far + 128, nullptr);
  for (const int value : {1, 2})
    check(clEnqueueFillBuffer(queue(), huge, &value, 4, (value - 1) * far, 4, NO_EVENTS));
  add_kernel().run({.global = {1}, .offset = {far / 4}}, huge, 10);
  CHECK(read_ints(queue(), sub_buffer(huge, 0, 4)) == Ints{1});
  CHECK(read_ints(queue(), sub_buffer(huge, far, 4)) == Ints{12});
}

TEST_CASE("rectangles move with their own pitches") {
  const Buffer<int> grid(counting(16));
  const Size3 square{8, 2, 1};
  Ints host(6, -1);
  check(clEnqueueReadBufferRect(queue(), grid, CL_TRUE, Size3{4, 1, 0}.data(),
                                Size3{4, 0, 0}.data(), square.data(), 16, 0, 12, 0, host.data(),
                                NO_EVENTS));
  CHECK(host == Ints{-1, 5, 6, -1, 9, 10});
  check(clEnqueueWriteBufferRect(queue(), grid, CL_TRUE, Size3{0, 0, 1}.data(), zero.data(),
                                 square.data(), 16, 32, 0, 0, host.data(), NO_EVENTS));

  auto copy = [&](Size3 to, size_t row_pitch = 16, size_t slice_pitch = 0) {
    return clEnqueueCopyBufferRect(queue(), grid, grid, zero.data(), to.data(), square.data(), 16,
                                   0, row_pitch, slice_pitch, NO_EVENTS);
  };
  CHECK(copy({4, 1, 0}) == CL_MEM_COPY_OVERLAP);
  CHECK(copy({8, 3, 0}) == CL_INVALID_VALUE);
  CHECK(copy({0, SIZE_MAX / 16 + 1, 0}) == CL_INVALID_VALUE);
  CHECK(copy({8, 0, 0}, 4) == CL_INVALID_VALUE);
  CHECK(copy({8, 0, 0}, 16, 40) == CL_INVALID_VALUE);
  // The rows interleave without touching.
  CHECK(copy({8, 0, 0}) == CL_SUCCESS);
  CHECK(grid.read() == Ints{0, 1, 0, 1, 4, 5, 4, 5, -1, 5, 10, 11, 6, -1, 14, 15});
}

TEST_CASE("image creation checks the format and the descriptor") {
  const cl_image_desc plane{CL_MEM_OBJECT_IMAGE2D, 2, 2};
  const auto widest = info<size_t>(clGetDeviceInfo, device(), CL_DEVICE_IMAGE2D_MAX_WIDTH);
  int host[8] = {};
  CHECK(image_error(plane, {CL_RGBA, 0}) == CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  CHECK(image_error(plane, {CL_RGB, CL_FLOAT}) == CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  CHECK(image_error(plane, {CL_RGBx, CL_UNORM_SHORT_555}) == CL_IMAGE_FORMAT_NOT_SUPPORTED);
  CHECK(image_error({CL_MEM_OBJECT_IMAGE1D, 2}, {CL_DEPTH, CL_FLOAT}) ==
        CL_IMAGE_FORMAT_NOT_SUPPORTED);
  CHECK(image_error({CL_MEM_OBJECT_BUFFER, 2, 2}) == CL_INVALID_IMAGE_DESCRIPTOR);
  CHECK(image_error({CL_MEM_OBJECT_IMAGE1D_BUFFER, 2}) == CL_INVALID_IMAGE_DESCRIPTOR);
  CHECK(image_error({CL_MEM_OBJECT_IMAGE2D, widest + 1, 2}) == CL_INVALID_IMAGE_SIZE);
  CHECK(image_error({CL_MEM_OBJECT_IMAGE2D, 2, 2, 0, 0, 16}) == CL_INVALID_IMAGE_DESCRIPTOR);
  CHECK(image_error({CL_MEM_OBJECT_IMAGE2D, 2, 2, 0, 0, 10}, one_int, CL_MEM_USE_HOST_PTR, host) ==
        CL_INVALID_IMAGE_DESCRIPTOR);
  CHECK(image_error(plane, one_int, CL_MEM_USE_HOST_PTR) == CL_INVALID_HOST_PTR);
  CHECK(creation_error(clCreateImage2D, context(), 0, &one_int, 0, 2, 0, nullptr) ==
        CL_INVALID_IMAGE_SIZE);
}

TEST_CASE("every listed image format can be created") {
  const cl_mem_object_type type =
      GENERATE(CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE2D,
               CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D);
  std::vector<cl_image_format> formats(256);
  cl_uint count = 0;
  check(clGetSupportedImageFormats(context(), 0, type, formats.size(), formats.data(), &count));
  formats.resize(count);
  CHECK(count >= 36);
  for (const cl_image_format& format : formats)
    CHECK(image_error({type, 2, 2, 2, 2}, format) == CL_SUCCESS);
}

TEST_CASE("an image takes the pitches of its host pointer") {
  const cl_mem_flags flags = GENERATE(CL_MEM_USE_HOST_PTR, CL_MEM_COPY_HOST_PTR);
  Ints host = counting(18);
  const cl_image_desc desc{CL_MEM_OBJECT_IMAGE3D, 2, 2, 2, 0, 12, 36};
  const auto image = create(clCreateImage, context(), flags, &one_int, &desc, host.data());
  CHECK(info<size_t>(clGetImageInfo, image, CL_IMAGE_DEPTH) == 2);
  CHECK(info<size_t>(clGetImageInfo, image, CL_IMAGE_ARRAY_SIZE) == 0);

  size_t row_pitch = 0, slice_pitch = 0;
  cl_int code = CL_SUCCESS;
  auto* column = static_cast<int*>(
      clEnqueueMapImage(queue(), image, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, Size3{1, 0, 0}.data(),
                        Size3{1, 2, 2}.data(), &row_pitch, &slice_pitch, NO_EVENTS, &code));
  check(code);
  CHECK((column == &host[1]) == (flags == CL_MEM_USE_HOST_PTR));
  column[(row_pitch + slice_pitch) / sizeof(int)] *= -1;
  check(clEnqueueUnmapMemObject(queue(), image, column, NO_EVENTS));

  Ints texels(8);
  check(clEnqueueReadImage(queue(), image, CL_TRUE, zero.data(), Size3{2, 2, 2}.data(), 0, 0,
                           texels.data(), NO_EVENTS));
  CHECK(texels == Ints{0, 1, 3, 4, 9, 10, 12, -13});
}

TEST_CASE("images copy between types, and to and from buffers") {
  const Image layers(CL_MEM_OBJECT_IMAGE1D_ARRAY, one_int, {3, 2}, counting(6).data());
  const Image plane(CL_MEM_OBJECT_IMAGE2D, one_int, {2, 3});
  const Buffer<int> buffer({-1, -2, -3});
  const Size3 square{2, 2, 1};
  const Size3 column{1, 2, 1};
  check(clEnqueueCopyImage(queue(), layers, plane, Size3{1, 0, 0}.data(), Size3{0, 1, 0}.data(),
                           square.data(), NO_EVENTS));
  CHECK(plane.read<int>() == Ints{0, 0, 1, 2, 4, 5});
  check(clEnqueueCopyBufferToImage(queue(), buffer, layers, 4, zero.data(), column.data(),
                                   NO_EVENTS));
  CHECK(layers.read<int>() == Ints{-2, 1, 2, -3, 4, 5});
  check(clEnqueueCopyImageToBuffer(queue(), plane, buffer, Size3{1, 1, 0}.data(), column.data(), 0,
                                   NO_EVENTS));
  CHECK(buffer.read() == Ints{2, 5, -3});

  auto copy = [&](cl_mem to, Size3 origin) {
    return clEnqueueCopyImage(queue(), plane, to, zero.data(), origin.data(), square.data(),
                              NO_EVENTS);
  };
  CHECK(copy(plane, {0, 1, 0}) == CL_MEM_COPY_OVERLAP);
  CHECK(copy(layers, {0, 1, 0}) == CL_INVALID_VALUE);
  CHECK(copy(layers, {0, 0, 1}) == CL_INVALID_VALUE);
  CHECK(copy(buffer, zero) == CL_INVALID_MEM_OBJECT);
  CHECK(copy(Image(CL_MEM_OBJECT_IMAGE2D, {CL_R, CL_FLOAT}, {2, 2}), zero) ==
        CL_IMAGE_FORMAT_MISMATCH);
}

TEST_CASE("a fill colour is converted to the image's format") {
  CHECK(filled_texel<float>({CL_RGBA, CL_UNORM_INT8}, {0.5F, -1, 2, NAN}) == Bytes{128, 0, 255, 0});
  CHECK(filled_texel<float>({CL_BGRA, CL_UNORM_INT8}, {1, 0.2F, 0, 0.4F}) ==
        Bytes{0, 51, 255, 102});
  CHECK(filled_texel<float>({CL_RG, CL_SNORM_INT8}, {-2, 0.5F}) == Bytes{129, 64});
  CHECK(filled_texel<float>({CL_sRGBA, CL_UNORM_INT8}, {0.5F, 0, 1, 0.5F}) ==
        Bytes{188, 0, 255, 128});
  CHECK(filled_texel<float>({CL_R, CL_HALF_FLOAT}, {1.5F}) == Bytes{0x00, 0x3e});
  CHECK(filled_texel<float>({CL_DEPTH, CL_UNORM_INT16}, {1}) == Bytes{255, 255});
  CHECK(filled_texel<int>({CL_RG, CL_SIGNED_INT8}, {-300, 300}) == Bytes{128, 127});
  CHECK(filled_texel<unsigned>({CL_ARGB, CL_UNSIGNED_INT8}, {1, 2, 3, 400}) == Bytes{255, 1, 2, 3});
}

TEST_CASE("images may be views of buffers and of each other") {
  const Buffer<int> buffer(counting(8));
  const cl_image_desc pitched = view_of(buffer, {CL_MEM_OBJECT_IMAGE2D, 3, 2, 0, 0, 16});
  const auto plane = create(clCreateImage, context(), 0, &one_int, &pitched, nullptr);
  Program(R"(kernel void negate(read_write image2d_t image) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagei(image, at, -read_imagei(image, at));
  })",
          "-cl-std=CL3.0")
      .run("negate", {{3, 2}}, plane);
  CHECK(buffer.read() == Ints{0, -1, -2, 3, -4, -5, -6, 7});
  CHECK(info<cl_mem>(clGetImageInfo, plane, CL_IMAGE_BUFFER) == buffer.get());
  CHECK(image_error(view_of(buffer, {CL_MEM_OBJECT_IMAGE1D_BUFFER, 8})) == CL_SUCCESS);
  CHECK(image_error(view_of(buffer, {CL_MEM_OBJECT_IMAGE1D_BUFFER, 9})) == CL_INVALID_IMAGE_SIZE);
  CHECK(image_error(view_of(buffer, {CL_MEM_OBJECT_IMAGE3D, 2, 2, 2})) ==
        CL_INVALID_IMAGE_DESCRIPTOR);

  const Image linear(CL_MEM_OBJECT_IMAGE2D, {CL_RGBA, CL_UNORM_INT8}, {2, 2});
  const cl_image_desc same = view_of(linear, {CL_MEM_OBJECT_IMAGE2D, 2, 2});
  CHECK(image_error(same, {CL_sRGBA, CL_UNORM_INT8}) == CL_SUCCESS);
  CHECK(image_error(same, {CL_BGRA, CL_UNORM_INT8}) == CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
}

TEST_CASE("a sampler reaches the kernel") {
  const cl_sampler_properties list[] = {CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_REPEAT, 0};
  const auto repeat = create(clCreateSamplerWithProperties, context(), list);
  CHECK(info<cl_bool>(clGetSamplerInfo, repeat, CL_SAMPLER_NORMALIZED_COORDS) == CL_TRUE);
  CHECK(info_list<cl_sampler_properties>(clGetSamplerInfo, repeat, CL_SAMPLER_PROPERTIES).size() ==
        3);
  CHECK(creation_error(clCreateSampler, context(), CL_TRUE, 0, CL_FILTER_LINEAR) ==
        CL_INVALID_VALUE);
  CHECK(creation_error(clCreateSampler, context(), CL_TRUE, CL_ADDRESS_NONE, 0) ==
        CL_INVALID_VALUE);

  const Image line(CL_MEM_OBJECT_IMAGE1D, one_int, {4}, counting(4, 10).data());
  const Buffer<int> out(1);
  const Kernel sample =
      Program(R"(kernel void sample(image1d_t line, sampler_t s, global int* out) {
    *out = read_imagei(line, s, 1.6f).x;
  })")
          .kernel("sample");
  sample.run({{1}}, line, repeat, out);
  CHECK(out.read() == Ints{12});
  sample.run({{1}}, line, sampler(false, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST), out);
  CHECK(out.read() == Ints{11});
}

}  // namespace indium::test
