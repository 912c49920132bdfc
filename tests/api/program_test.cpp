// Programs, kernels, arguments and grids.
#include "tests/api/fixture.hpp"
#include "tests/support/spirv.hpp"

namespace indium::test {
namespace {

using Binary = std::vector<unsigned char>;
using Sizes = std::vector<size_t>;

cl_int build(cl_program program, const char* options = nullptr) {
  return clBuildProgram(program, 0, nullptr, options, nullptr, nullptr);
}

Owned<cl_program> compiled(const std::string& source) {
  Owned<cl_program> program = unbuilt_program(source);
  check(clCompileProgram(program, 0, nullptr, nullptr, 0, nullptr, nullptr, nullptr, nullptr));
  return program;
}

Owned<cl_program> linked(const std::vector<cl_program>& inputs, const char* options = nullptr) {
  return create(clLinkProgram, context(), 0, nullptr, options, inputs.size(), inputs.data(),
                nullptr, nullptr);
}

template <typename T>
T build_info(cl_program program, cl_program_build_info name) {
  return info<T>(clGetProgramBuildInfo, program, device(), name);
}

std::string log_of(cl_program program) {
  return info_string(clGetProgramBuildInfo, program, device(), CL_PROGRAM_BUILD_LOG);
}

Binary binary_of(cl_program program) {
  Binary binary(info<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES));
  unsigned char* data = binary.data();
  check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof data, &data, nullptr));
  return binary;
}

cl_program from_binary(const Binary& binary, cl_int* status, cl_int* code) {
  const cl_device_id only = device();
  const size_t size = binary.size();
  const unsigned char* data = binary.data();
  return clCreateProgramWithBinary(context(), 1, &only, &size, &data, status, code);
}

// Runs the kernel `k(global int*)` once.
int result_of(cl_program program) {
  const Buffer<int> out(1);
  cl_int code = CL_SUCCESS;
  const Kernel kernel(clCreateKernel(program, "k", &code));
  check(code);
  kernel.run({{1}}, out);
  return out.read()[0];
}

cl_int grid_error(cl_kernel kernel, const Sizes& global, const Sizes& local,
                  const Sizes& offset = {}) {
  return clEnqueueNDRangeKernel(queue(), kernel, global.size(),
                                offset.empty() ? nullptr : offset.data(), global.data(),
                                local.empty() ? nullptr : local.data(), NO_EVENTS);
}

template <typename T>
T group_info(cl_kernel kernel, cl_kernel_work_group_info name) {
  return info<T>(clGetKernelWorkGroupInfo, kernel, device(), name);
}

constexpr char shape_source[] = R"(
  kernel void shape(global int* out) {
    if (get_global_id(0) == get_global_size(0) - 1 && get_global_id(1) + get_global_id(2) == 0)
      for (int i = 0; i < 3; ++i) out[i] = get_local_size(i);
  }
  kernel __attribute__((reqd_work_group_size(4, 2, 1))) void fixed(global int* out) {
    *out = get_local_size(0) * 10 + get_local_size(1);
  })";

}  // namespace

TEST_CASE("source is joined from its strings") {
  const char* parts[] = {"kernel void k(global int* p) {\0", "*p = N; } and more"};
  const size_t lengths[] = {31, 9};
  const auto program = create(clCreateProgramWithSource, context(), 2, parts, lengths);
  CHECK(info_string(clGetProgramInfo, program, CL_PROGRAM_SOURCE) ==
        "kernel void k(global int* p) {*p = N; }");
  CHECK(build_info<cl_build_status>(program, CL_PROGRAM_BUILD_STATUS) == CL_BUILD_NONE);
  CHECK(creation_error(clCreateKernel, program.get(), "k") == CL_INVALID_PROGRAM_EXECUTABLE);

  CHECK(clBuildProgram(program, 0, nullptr, "-DN=4", nullptr, nullptr) == CL_SUCCESS);
  CHECK(log_of(program).empty());
  CHECK(info_string(clGetProgramBuildInfo, program, device(), CL_PROGRAM_BUILD_OPTIONS) == "-DN=4");
  CHECK(result_of(program) == 4);
  CHECK(build(program, "-DN=5") == CL_SUCCESS);
  CHECK(result_of(program) == 5);

  const auto kernel = create(clCreateKernel, program.get(), "k");
  CHECK(build(program, "-DN=6") == CL_INVALID_OPERATION);
  CHECK(creation_error(clCreateKernel, program.get(), "other") == CL_INVALID_KERNEL_NAME);
  CHECK(creation_error(clCreateProgramWithSource, context(), 0, parts, nullptr) ==
        CL_INVALID_VALUE);
}

TEST_CASE("a failed build says why") {
  const auto program = unbuilt_program("kernel void k() { undeclared = 1; }");
  CHECK(build(program, "-no-such-option") == CL_INVALID_BUILD_OPTIONS);
  CHECK(log_of(program).find("-no-such-option") != std::string::npos);
  CHECK(build(program) == CL_BUILD_PROGRAM_FAILURE);
  CHECK(log_of(program).find("undeclared") != std::string::npos);
  CHECK(build_info<cl_build_status>(program, CL_PROGRAM_BUILD_STATUS) == CL_BUILD_ERROR);
  CHECK(binary_of(program).empty());
  CHECK(clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, 0, nullptr, nullptr) ==
        CL_INVALID_PROGRAM_EXECUTABLE);
  CHECK(clBuildProgram(program, 1, nullptr, nullptr, nullptr, nullptr) == CL_INVALID_VALUE);
}

TEST_CASE("objects, headers and libraries link, also through binaries") {
  auto header = unbuilt_program("int twice(int);");
  const char* name = "dir/twice.h";
  const auto user =
      unbuilt_program("#include \"dir/twice.h\"\nkernel void k(global int* p) { *p = twice(21); }");
  check(clCompileProgram(user, 0, nullptr, nullptr, 1, header.address(), &name, nullptr, nullptr));
  CHECK(build_info<cl_uint>(user, CL_PROGRAM_BINARY_TYPE) ==
        CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);

  const auto library = linked({compiled("int twice(int x) { return 2 * x; }")}, "-create-library");
  const auto reloaded = create(from_binary, binary_of(library), nullptr);
  CHECK(build_info<cl_uint>(reloaded, CL_PROGRAM_BINARY_TYPE) == CL_PROGRAM_BINARY_TYPE_LIBRARY);
  const auto whole = linked({user, reloaded});
  CHECK(result_of(whole) == 42);
  CHECK(build(whole) == CL_INVALID_OPERATION);

  auto link_error = [](cl_program input, const char* options) {
    return creation_error(clLinkProgram, context(), 0, nullptr, options, 1, &input, nullptr,
                          nullptr);
  };
  CHECK(link_error(header, nullptr) == CL_INVALID_OPERATION);
  CHECK(link_error(user, "-no-such-option") == CL_INVALID_LINKER_OPTIONS);
  const cl_program alone = user;
  cl_int code = CL_SUCCESS;
  const Owned failed(
      clLinkProgram(context(), 0, nullptr, nullptr, 1, &alone, nullptr, nullptr, &code));
  CHECK(code == CL_LINK_PROGRAM_FAILURE);
  CHECK(log_of(failed).find("twice") != std::string::npos);
}

TEST_CASE("a binary builds again, unless it is damaged") {
  Binary binary = binary_of(Program("kernel void k(global int* p) { *p = 7; }"));
  cl_int status = 1;
  const auto program = create(from_binary, binary, &status);
  CHECK(status == CL_SUCCESS);
  CHECK(binary_of(program) == binary);
  CHECK(build(program, "-no-such-option") == CL_INVALID_BUILD_OPTIONS);
  CHECK(build(program) == CL_SUCCESS);
  CHECK(result_of(program) == 7);
  CHECK(clCompileProgram(program, 0, nullptr, nullptr, 0, nullptr, nullptr, nullptr, nullptr) ==
        CL_INVALID_OPERATION);

  binary[binary.size() / 2] ^= 1;
  CHECK(creation_error(from_binary, binary, &status) == CL_INVALID_BINARY);
  CHECK(status == CL_INVALID_BINARY);
}

TEST_CASE("SPIR-V builds with its specialisation constants") {
  std::vector<uint32_t> words =
      assemble({.header = "OpEntryPoint Kernel %k \"k\" OpDecorate %value SpecId 9",
                .declarations =
                    "%signature = OpTypeFunction %void %global_int %value = OpSpecConstant %int 1",
                .functions = R"(
        %k = OpFunction %void None %signature
        %out = OpFunctionParameter %global_int
        %entry = OpLabel
        OpStore %out %value
        OpReturn
        OpFunctionEnd)"});
  const Program program(words);
  CHECK(info_list<uint32_t>(clGetProgramInfo, program, CL_PROGRAM_IL) == words);
  CHECK(result_of(program) == 1);
  const int value = 77;
  CHECK(clSetProgramSpecializationConstant(program, 8, 4, &value) == CL_INVALID_SPEC_ID);
  CHECK(clSetProgramSpecializationConstant(program, 9, 2, &value) == CL_INVALID_VALUE);
  CHECK(clSetProgramSpecializationConstant(unbuilt_program(" "), 9, 4, &value) ==
        CL_INVALID_PROGRAM);
  check(clSetProgramSpecializationConstant(program, 9, 4, &value));
  check(build(program));
  const auto reloaded = create(from_binary, binary_of(program), nullptr);
  check(build(reloaded));
  CHECK(result_of(reloaded) == 77);

  CHECK(creation_error(clCreateProgramWithIL, context(), add_source, 32) == CL_INVALID_VALUE);
  CHECK(creation_error(clCreateProgramWithIL, context(), words.data(), 24) == CL_INVALID_VALUE);
  words.pop_back();
  CHECK(build(create(clCreateProgramWithIL, context(), words.data(), words.size() * 4)) ==
        CL_BUILD_PROGRAM_FAILURE);
}

TEST_CASE("program-scope variables last as long as their build") {
  const Program program(R"(
    global int counter = 40;
    global int* global pointer = &counter;
    kernel void k(global int* out) { *out = ++*pointer; })",
                        "-cl-std=CL3.0");
  CHECK(result_of(program) == 41);
  CHECK(result_of(program) == 42);
  CHECK(build_info<size_t>(program, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE) >= 12);
  check(build(program, "-cl-std=CL3.0"));
  CHECK(result_of(program) == 41);
}

TEST_CASE("kernels describe themselves and their arguments") {
  const char* source = R"(
    kernel __attribute__((work_group_size_hint(8, 1, 1))) __attribute__((vec_type_hint(uint4)))
    void first(global const float* restrict in, local uint2* scratch, write_only image2d_t out) {}
    kernel void second() {})";
  const Program program(source, "-cl-kernel-arg-info");
  CHECK(info_string(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES) == "first;second");
  cl_kernel both[2];
  CHECK(clCreateKernelsInProgram(program, 1, both, nullptr) == CL_INVALID_VALUE);
  check(clCreateKernelsInProgram(program, 2, both, nullptr));
  const Kernel first(both[0]), second(both[1]);
  CHECK(info<cl_uint>(clGetKernelInfo, second, CL_KERNEL_NUM_ARGS) == 0);
  CHECK(info_string(clGetKernelInfo, first, CL_KERNEL_ATTRIBUTES) ==
        "work_group_size_hint(8,1,1) vec_type_hint(uint4)");
  CHECK(info_string(clGetKernelArgInfo, first, 0, CL_KERNEL_ARG_NAME) == "in");
  CHECK(info_string(clGetKernelArgInfo, first, 1, CL_KERNEL_ARG_TYPE_NAME) == "uint2*");
  CHECK(info<cl_bitfield>(clGetKernelArgInfo, first, 0, CL_KERNEL_ARG_TYPE_QUALIFIER) ==
        (CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT));
  CHECK(info<cl_uint>(clGetKernelArgInfo, first, 1, CL_KERNEL_ARG_ADDRESS_QUALIFIER) ==
        CL_KERNEL_ARG_ADDRESS_LOCAL);
  CHECK(info<cl_uint>(clGetKernelArgInfo, first, 2, CL_KERNEL_ARG_ACCESS_QUALIFIER) ==
        CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
  CHECK(clGetKernelArgInfo(first, 3, CL_KERNEL_ARG_NAME, 0, nullptr, nullptr) ==
        CL_INVALID_ARG_INDEX);
  // No option asked for this one.
  CHECK(info_string(clGetKernelArgInfo, add_kernel(), 1, CL_KERNEL_ARG_NAME) == "n");
}

TEST_CASE("arguments are checked by kind, even if the kernel ignores them") {
  const Kernel kernel =
      Program(R"(kernel void k(float3 value, global int* buffer, local int* scratch,
      read_only image2d_t image, sampler_t sampler) {})")
          .kernel("k");
  auto set = [&](cl_uint index, auto value) {
    return clSetKernelArg(kernel, index, sizeof value, &value);
  };
  const cl_image_format format{CL_R, CL_FLOAT};
  const Buffer<int> buffer(1);
  const Image image(CL_MEM_OBJECT_IMAGE2D, format, {1, 1});
  const auto elsewhere = new_context();

  CHECK(set(5, 0) == CL_INVALID_ARG_INDEX);
  CHECK(set(0, std::array<float, 3>{}) == CL_INVALID_ARG_SIZE);
  CHECK(clSetKernelArg(kernel, 0, 16, nullptr) == CL_INVALID_ARG_VALUE);
  CHECK(set(1, 0) == CL_INVALID_ARG_SIZE);
  CHECK(set(1, image.get()) == CL_INVALID_MEM_OBJECT);
  CHECK(set(1, create(clCreateBuffer, elsewhere.get(), 0, 4, nullptr).get()) == CL_INVALID_CONTEXT);
  CHECK(set(2, 0) == CL_INVALID_ARG_VALUE);
  CHECK(set(3, buffer.get()) == CL_INVALID_MEM_OBJECT);
  CHECK(set(3, nullptr) == CL_INVALID_MEM_OBJECT);
  CHECK(set(3, Image(CL_MEM_OBJECT_IMAGE1D, format, {1}).get()) == CL_INVALID_MEM_OBJECT);
  CHECK(set(3, Image(CL_MEM_OBJECT_IMAGE2D, format, {1, 1}, nullptr, CL_MEM_WRITE_ONLY).get()) ==
        CL_INVALID_ARG_VALUE);
  CHECK(set(4, buffer.get()) == CL_INVALID_SAMPLER);
  CHECK(set(4, 0) == CL_INVALID_ARG_SIZE);

  kernel.set_args(cl_float3{}, nullptr, Local{0}, image);
  CHECK(launch(queue(), kernel, 1) == CL_INVALID_KERNEL_ARGS);
  kernel.set_arg(4, sampler(false, CL_ADDRESS_NONE, CL_FILTER_NEAREST));
  CHECK(launch(queue(), kernel, 1) == CL_SUCCESS);
  kernel.set_arg(1, Buffer<int>(1));
  CHECK(launch(queue(), kernel, 1) == CL_INVALID_KERNEL_ARGS);
}

TEST_CASE("a refused argument keeps the old one, and a clone has its own") {
  const Buffer<int> data(1);
  const Kernel original = add_kernel();
  original.set_args(data, 1);
  CHECK(clSetKernelArg(original, 1, 8, &data) == CL_INVALID_ARG_SIZE);
  const Kernel clone(clCloneKernel(original, nullptr));
  clone.set_arg(1, 10);
  original.run({{1}});
  clone.run({{1}});
  CHECK(data.read() == Ints{11});
}

TEST_CASE("local arguments lie apart, aligned, after the kernel's variables") {
  const Kernel kernel = Program(R"(kernel void k(global int* out, local char* a, local long16* b) {
    local char own[3];
    own[get_local_id(0)] = 1; a[get_local_id(0)] = 2; ((local char*)b)[get_local_id(0)] = 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_local_id(0)] = own[2] * 100 + a[2] * 10 + ((local char*)b)[2] + (size_t)b % 128;
  })")
                            .kernel("k");
  const Buffer<int> out(3);
  kernel.run({{3}, {3}}, out, Local{3}, Local{256});
  CHECK(out.read() == Ints(3, 123));
  CHECK(group_info<cl_ulong>(kernel, CL_KERNEL_LOCAL_MEM_SIZE) >= 262);
  for (const size_t size :
       {info<size_t>(clGetDeviceInfo, device(), CL_DEVICE_LOCAL_MEM_SIZE), SIZE_MAX}) {
    kernel.set_arg(1, Local{size});
    CHECK(grid_error(kernel, {3}, {3}) == CL_OUT_OF_RESOURCES);
  }
}

TEST_CASE("a local argument may take all that the kernel leaves") {
  const Kernel kernel = Program(R"(kernel void k(global int* out, local char* rest, uint last) {
    local char own[3];
    own[get_local_id(0)] = 1; rest[last - get_local_id(0)] = 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_local_id(0)] = own[2] * 10 + rest[last];
  })")
                            .kernel("k");
  const cl_ulong left = info<cl_ulong>(clGetDeviceInfo, device(), CL_DEVICE_LOCAL_MEM_SIZE) -
                        group_info<cl_ulong>(kernel, CL_KERNEL_LOCAL_MEM_SIZE);
  const Buffer<int> out(3);
  kernel.run({{3}, {3}}, out, Local{left}, static_cast<cl_uint>(left - 1));
  CHECK(out.read() == Ints(3, 12));
}

TEST_CASE("grids are checked") {
  const Buffer<int> out(3);
  const Program program(shape_source);
  const Kernel shape = program.kernel("shape");
  const Kernel fixed = program.kernel("fixed");
  shape.set_args(out);
  const auto largest = group_info<size_t>(shape, CL_KERNEL_WORK_GROUP_SIZE);
  const size_t side = info<Size3>(clGetDeviceInfo, device(), CL_DEVICE_MAX_WORK_ITEM_SIZES)[0];
  CHECK(grid_error(shape, {}, {}) == CL_INVALID_WORK_DIMENSION);
  CHECK(grid_error(shape, {1, 1, 1, 1}, {}) == CL_INVALID_WORK_DIMENSION);
  CHECK(grid_error(shape, {4}, {0}) == CL_INVALID_WORK_GROUP_SIZE);
  CHECK(grid_error(shape, {4}, {3}) == CL_INVALID_WORK_GROUP_SIZE);
  CHECK(grid_error(shape, {largest, 2}, {largest, 2}) == CL_INVALID_WORK_GROUP_SIZE);
  CHECK(grid_error(shape, {side + 1}, {side + 1}) == CL_INVALID_WORK_ITEM_SIZE);
  CHECK(grid_error(shape, {4}, {}, {SIZE_MAX - 2}) == CL_INVALID_GLOBAL_OFFSET);
  CHECK(grid_error(shape, {4, 0}, {}) == CL_SUCCESS);
  CHECK(clEnqueueNDRangeKernel(queue(), shape, 1, nullptr, nullptr, nullptr, NO_EVENTS) ==
        CL_SUCCESS);
  CHECK(out.read() == Ints{0, 0, 0});
  check(clEnqueueTask(queue(), shape, NO_EVENTS));
  CHECK(out.read() == Ints{1, 1, 1});

  fixed.run({{8, 8}}, out);
  CHECK(out.read()[0] == 42);
  CHECK(group_info<Size3>(fixed, CL_KERNEL_COMPILE_WORK_GROUP_SIZE) == Size3{4, 2, 1});
  CHECK(grid_error(fixed, {8, 8}, {2, 4}) == CL_INVALID_WORK_GROUP_SIZE);

  Program(shape_source, "-cl-std=CL3.0").run("shape", {{7}, {4}}, out);
  CHECK(out.read() == Ints{3, 1, 1});
}

TEST_CASE("the suggested local size is the one that a launch picks") {
  const Size3 global = GENERATE(Size3{1 << 16, 1, 1}, Size3{7919, 1, 1}, Size3{6, 1000, 3});
  const Buffer<int> out(3);
  const Kernel shape = Program(shape_source).kernel("shape");
  Size3 local{};
  auto suggest = [&](Size3 size) {
    return EXTENSION(clGetKernelSuggestedLocalWorkSizeKHR)(queue(), shape, 3, nullptr, size.data(),
                                                           local.data());
  };
  CHECK(suggest(global) == CL_INVALID_KERNEL_ARGS);
  shape.run({{global.begin(), global.end()}}, out);
  CHECK(suggest({}) == CL_INVALID_GLOBAL_WORK_SIZE);
  check(suggest(global));
  CHECK(out.read() == Ints(local.begin(), local.end()));
  for (size_t axis = 0; axis < 3; ++axis) CHECK(global[axis] % local[axis] == 0);
  if (global[0] == 1 << 16)
    CHECK(local[0] % group_info<size_t>(shape, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE) == 0);
}

TEST_CASE("sub-group queries agree with the kernel") {
  const Kernel kernel = Program(R"(kernel void k(global int* out) {
    out[0] = get_max_sub_group_size(); out[1] = get_num_sub_groups();
  })",
                                "-cl-std=CL3.0")
                            .kernel("k");
  auto query = [&](cl_kernel_sub_group_info name, size_t input) {
    return info<size_t>(clGetKernelSubGroupInfo, kernel, device(), name, sizeof input, &input);
  };
  const size_t local = query(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 3);
  const Buffer<int> out(2);
  kernel.run({{local}, {local}}, out);
  CHECK(out.read() ==
        Ints{static_cast<int>(query(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, local)), 3});
  CHECK(query(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, local + 1) == 4);
  CHECK(query(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT,
              query(CL_KERNEL_MAX_NUM_SUB_GROUPS, 0) + 1) == 0);
  CHECK(clGetKernelSubGroupInfo(kernel, device(), CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 0, nullptr,
                                0, nullptr, nullptr) == CL_INVALID_VALUE);
}

TEST_CASE("printf output appears in the order of the launches") {
  const Kernel say = Program("kernel void say(int n) { printf(\"%d;\", n); }").kernel("say");
  std::string expected;
  const std::string output = capture_output([&] {
    for (int i = 0; i < 100; ++i) {
      say.set_args(i);
      check(launch(queue(), say, 1));
      expected += std::to_string(i) + ";";
    }
    check(clFinish(queue()));
  });
  CHECK(output == expected);
}

TEST_CASE("a launch prints nothing of earlier ones, on any queue") {
  const Kernel say =
      Program("kernel void say(int n) { for (int i = 0; i < n % 5; ++i) printf(\"%d;\", n); }")
          .kernel("say");
  const Owned<cl_command_queue> queues[] = {new_queue(), new_queue()};
  std::string expected;
  const std::string output = capture_output([&] {
    for (int n = 60; n > 0; --n) {
      say.set_args(n);
      check(launch(queues[n / 3 % 2], say, 1));
      if (n % 3 == 0) check(clFinish(queues[n / 3 % 2]));
      for (int i = 0; i < n % 5; ++i) expected += std::to_string(n) + ";";
    }
    check(clFinish(queues[0]));
  });
  CHECK(output == expected);
}

}  // namespace indium::test
