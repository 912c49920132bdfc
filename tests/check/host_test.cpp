// Faults that involve the host's objects and commands, under INDIUM_CHECK=all.
#include "tests/api/fixture.hpp"
#include "tests/check/reports.hpp"
#include "tests/support/spirv.hpp"
#include "util/text.hpp"

namespace indium::test {
namespace {

constexpr size_t count = 64;
constexpr size_t bytes = count * sizeof(int);

// A fault is reported once in a process, so each test names its own kernel.
Kernel kernel_of(const std::string& name, const std::string& parameters, const std::string& body) {
  return Program("kernel void " + name + "(" + parameters + ") {\n  int i = get_global_id(0);\n  " +
                     body + "\n}",
                 "-cl-std=CL3.0")
      .kernel(name);
}

Kernel writer(const std::string& name) {
  return kernel_of(name, "global int* p, int first", "p[first + i] = i;");
}

void run_and_finish(cl_kernel kernel, size_t items = count) {
  check(launch(queue(), kernel, items));
  check(clFinish(queue()));
}

void* map(cl_mem buffer, cl_map_flags flags, size_t offset, size_t size) {
  cl_int code = CL_SUCCESS;
  void* pointer =
      clEnqueueMapBuffer(queue(), buffer, CL_TRUE, flags, offset, size, NO_EVENTS, &code);
  check(code);
  return pointer;
}

TEST_CASE("a bad access is skipped, and the good ones are made") {
  const Buffer<int> whole(Ints(3 * count, 7));
  const Owned<cl_mem> middle = sub_buffer(whole, bytes, bytes);
  const Kernel kernel = kernel_of("skips", "global int* p", "p[2 * i - 32] = p[i + 100] + 1;");
  const std::string reports = reports_of([&] { kernel.run({{count}}, middle); });
  CHECK(has(reports, "32 times, in kernel skips: a write out of bounds"));
  CHECK(has(reports, "at offset -128 of 'p', a sub-buffer of 256 bytes"));
  Ints expected(3 * count, 7);
  for (size_t index = 0; index < count; index += 2) expected[count + index] = 1;
  CHECK(whole.read() == expected);
  CHECK(reports_of([&] { kernel.run({{count}}, middle); }).empty());
}

TEST_CASE("a report names the work-item in a grid with an offset and smaller last groups") {
  const Kernel kernel =
      kernel_of("places", "global int* p", "if (i == 11 && get_global_id(1) == 25) p[99] = 1;");
  const std::string reports = reports_of([&] {
    kernel.run({{10, 7}, {4, 3}, {2, 19}}, Buffer<int>(count));
  });
  CHECK(has(reports, "input.cl:3:48: work-item (11, 25), which is (1, 0) of group (2, 2),"));
}

TEST_CASE("the flags of a buffer and a null argument are respected") {
  const Kernel reader = kernel_of("reads", "global int* p, global int* out", "out[i] = p[i];");
  const Buffer<int> out(count);
  CHECK(has(reports_of([&] { reader.run({{count}}, make_buffer(CL_MEM_WRITE_ONLY, bytes), out); }),
            "a read of write-only memory"));
  CHECK(
      has(reports_of([&] { reader.run({{count}}, Owned<cl_mem>(), out); }), "'p', a null pointer"));
}

TEST_CASE("two arguments that are one buffer race") {
  const Buffer<int> data(count);
  const Kernel kernel =
      kernel_of("shifts", "global const int* in, global int* out", "out[i] = in[i ^ 1] + i;");
  CHECK(reports_of([&] { kernel.run({{count}}, data, Buffer<int>(count)); }).empty());
  CHECK(has(reports_of([&] { kernel.run({{count}}, data, data); }), "a data race"));
}

TEST_CASE("shared allocations have bounds, and an end") {
  auto* outer = static_cast<int**>(
      clSVMAlloc(context(), CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof(int*), 0));
  auto* inner = static_cast<int*>(clSVMAlloc(context(), CL_MEM_READ_WRITE, bytes, 0));
  const Kernel direct = writer("direct");
  const Kernel indirect =
      kernel_of("indirect", "global int* global* p, int first", "(*p)[first + i] = i;");
  const auto run = [&](const Kernel& kernel, void* pointer, int first) {
    check(clSetKernelArgSVMPointer(kernel, 0, pointer));
    kernel.set_arg(1, first);
    return reports_of([&] { run_and_finish(kernel); });
  };
  *outer = inner + 8;
  CHECK(run(direct, inner + 8, -8).empty());
  CHECK(run(indirect, outer, -8).empty());
  CHECK(has(run(direct, inner + 8, -9), "at offset -4 of 'p', an SVM allocation of 256 bytes"));
  CHECK(has(run(indirect, outer, -7), "at offset 256 of an SVM allocation of 256 bytes"));
  clSVMFree(context(), inner);
  CHECK(has(run(direct, inner, 0), "a use after free"));
  CHECK(has(run(indirect, outer, -8), "a use after free"));

  Ints own(count);
  *outer = own.data();
  CHECK(run(indirect, outer, 0).empty());
  CHECK(own == counting(count));
  clSVMFree(context(), outer);
}

TEST_CASE("unified shared memory has bounds") {
  void* memory = EXTENSION(clDeviceMemAllocINTEL)(context(), device(), nullptr, bytes, 0, nullptr);
  const Kernel kernel = writer("unified");
  check(EXTENSION(clSetKernelArgMemPointerINTEL)(kernel, 0, memory));
  kernel.set_arg(1, 1);
  CHECK(has(reports_of([&] { run_and_finish(kernel); }), "a USM allocation of 256 bytes"));
  check(EXTENSION(clMemFreeINTEL)(context(), memory));
  CHECK(has(reports_of([&] { run_and_finish(kernel); }), "which has been freed"));
}

TEST_CASE("a program-scope variable has bounds") {
  const Program program(
      "global int first[4], second[4];\nkernel void globals() { first[get_global_id(0)] = "
      "second[0]; }",
      "-cl-std=CL3.0");
  CHECK(has(reports_of([&] { program.run("globals", {{5}}); }),
            "'first', a program-scope variable of 16 bytes"));
}

TEST_CASE("a stored pointer leads to a variable that the kernel does not name") {
  const Program program(R"(int factor = 2, table[4] = {1, 2, 3, 4};
    struct View { int* first = table; } view;
    kernel void through_view(global int* out) {
      out[get_global_id(0)] = factor * view.first[get_global_id(0)];
    })",
                        "-cl-std=CLC++2021");
  const Buffer<int> out(5);
  CHECK(reports_of([&] { program.run("through_view", {{4}}, out); }).empty());
  CHECK(out.read()[3] == 8);
  CHECK(has(reports_of([&] { program.run("through_view", {{5}}, out); }),
            "offset 16 of 'table', a program-scope variable"));
}

TEST_CASE("a report names a class's functions, and passes over its empty members") {
  const Program program(R"(struct Empty {};
    struct Cell { int value; Empty tag; Cell(global int* from) : value(*from) {} };
    kernel void cells(global Cell* out, global int* in) {
      out[get_global_id(0)] = Cell(in + get_global_id(0));
    })",
                        "-cl-std=CLC++2021");
  const Buffer<int> out(4), in(1);
  CHECK(reports_of([&] { program.run("cells", {{1}}, out, in); }).empty());
  CHECK(has(reports_of([&] { program.run("cells", {{2}}, out, in); }), "in Cell::Cell("));
}

TEST_CASE("a command may use only the bytes that are not mapped") {
  const Buffer<int> data(2 * count);
  const Kernel kernel = writer("mapped");
  const Kernel reader =
      kernel_of("mapped_reader", "global int* p, global int* out", "out[i] = p[i];");
  void* pointer = map(data, CL_MAP_READ, 0, bytes);
  CHECK(reports_of([&] { kernel.run({{count}}, data, int{count}); }).empty());
  CHECK(reports_of([&] { reader.run({{count}}, data, Buffer<int>(count)); }).empty());
  const std::string reports = reports_of([&] { kernel.run({{count}}, data, int{count - 2}); });
  CHECK(has(reports, "kernel mapped writes 8 bytes at offset 248 of 'p'"));
  CHECK(has(reports, "input.cl:3:"));
  CHECK(has(reports_of([&] { data.write(Ints(2 * count)); }),
            "in clEnqueueWriteBuffer: a use of mapped memory"));
  check(clEnqueueUnmapMemObject(queue(), data, pointer, NO_EVENTS));
  CHECK(reports_of([&] { writer("unmapped").run({{count}}, data, 0); }).empty());
}

TEST_CASE("commands on the same bytes need an order") {
  const Owned<cl_command_queue> one = new_queue(), other = new_queue();
  const Owned<cl_command_queue> any_order = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Buffer<int> data(2 * count);
  Ints host(count);
  int trial = 0;
  // Writes the first half, does what is given, and reads a half.
  const auto reports_with = [&](cl_command_queue first, cl_command_queue second, size_t offset,
                                const std::function<cl_event(cl_event)>& between) {
    const Kernel kernel = writer("ordered" + std::to_string(++trial));
    kernel.set_args(data, 0);
    return reports_of([&] {
      Owned<cl_event> written;
      check(clEnqueueNDRangeKernel(first, kernel, 1, nullptr, &count, nullptr, 0, nullptr,
                                   written.address()));
      cl_event wait = between(written);
      check(clEnqueueReadBuffer(second, data, CL_TRUE, offset, bytes, host.data(),
                                wait != nullptr ? 1 : 0, wait != nullptr ? &wait : nullptr,
                                nullptr));
      check(clFinish(first));
    });
  };
  const auto nothing = [](cl_event) { return nullptr; };
  CHECK(has(reports_with(one, other, 0, nothing),
            "in clEnqueueReadBuffer: no ordering with kernel ordered1"));
  CHECK(has(reports_with(any_order, any_order, 4, nothing), "reads 252 bytes at offset 4"));
  CHECK(reports_with(one, other, bytes, nothing).empty());
  CHECK(reports_with(one, one, 0, nothing).empty());
  CHECK(reports_with(one, other, 0, [](cl_event written) { return written; }).empty());
  CHECK(
      reports_with(one, other, 0, [&](cl_event) { return check(clFinish(one)), nullptr; }).empty());
  CHECK(reports_with(one, other, 0, [](cl_event written) {
          while (status(written) != CL_COMPLETE) {
          }
          return nullptr;
        }).empty());
  CHECK(reports_with(any_order, any_order, 0, [&](cl_event) {
          return check(clEnqueueBarrierWithWaitList(any_order, NO_EVENTS)), nullptr;
        }).empty());
  const Owned<cl_event> gate = user_event();
  CHECK(reports_with(one, other, 0, [&](cl_event written) {
          const auto open = [](cl_event, cl_int, void* user) {
            clSetUserEventStatus(static_cast<cl_event>(user), CL_COMPLETE);
          };
          check(clSetEventCallback(written, CL_COMPLETE, open, gate.get()));
          return gate.get();
        }).empty());
}

TEST_CASE("too little memory for the checks fails the command, and says so") {
  const Buffer<int> data(size_t{1} << 20);
  const Kernel kernel = writer("large");
  kernel.set_args(data, 0);
  setenv("INDIUM_CHECK_MEMORY", "2M", 1);
  const std::string reports = reports_of([&] {
    check(launch(queue(), kernel, data.size()));
    CHECK(clFinish(queue()) == CL_OUT_OF_RESOURCES);
  });
  unsetenv("INDIUM_CHECK_MEMORY");
  CHECK(has(reports, "the 2 MiB of INDIUM_CHECK_MEMORY"));
  CHECK(reports_of([&] { run_and_finish(kernel, data.size()); }).empty());
}

TEST_CASE("a group goes on when some of it returns before a barrier") {
  const Buffer<int> out(8);
  const std::string reports = reports_of([&] {
    Program(R"(kernel void early(global int* out) {
      local int tile[3];
      int i = get_local_id(0);
      if (i >= 3) return;
      tile[i] = i + 1;
      barrier(CLK_LOCAL_MEM_FENCE);
      out[i] = tile[2 - i];
    })")
        .run("early", {{8}, {8}}, out);
  });
  CHECK(has(reports, "a divergent barrier"));
  CHECK(out.read() == std::vector{3, 2, 1, 0, 0, 0, 0, 0});
}

TEST_CASE("a kernel that is too large to check runs, and says so") {
  std::string source = "uint f0(uint x) { return x + 1; }";
  for (int level = 1; level <= 20; ++level)
    source += util::concat("uint f", level, "(uint x) { return x > 99 ? f", level - 1,
                           "(x * 3) : f", level - 1, "(x + 1); }");
  const Program program(source + "kernel void vast(global uint* out) { *out = f20(*out); }");
  const Buffer<int> out(1);
  CHECK(has(reports_of([&] { program.run("vast", {{1}}, out); }), "vast is not checked"));
  CHECK(out.read()[0] == 21);
}

TEST_CASE("commands on a buffer and on its sub-buffer need an order") {
  const Buffer<int> whole(count);
  const Owned<cl_mem> part = sub_buffer(whole, 0, 16);
  const std::string reports = reports_of([&] {
    const Owned<cl_command_queue> first = new_queue(), second = new_queue();
    const int seven = 7;
    check(clEnqueueFillBuffer(first, part, &seven, sizeof seven, 0, 16, NO_EVENTS));
    read_ints(second, whole);
    check(clFinish(first));
  });
  CHECK(has(reports, "no ordering with"));
}

TEST_CASE("the layers of an array image do not race") {
  const Image image(CL_MEM_OBJECT_IMAGE1D_ARRAY, {CL_R, CL_FLOAT}, {1, 4});
  const Program program(R"(kernel void layers(read_write image1d_array_t image) {
    int2 at = (int2)(0, get_global_id(0));
    write_imagef(image, at, 1 + read_imagef(image, at));
  })",
                        "-cl-std=CL3.0");
  CHECK(reports_of([&] { program.run("layers", {{4}}, image); }).empty());
}

TEST_CASE("SPIR-V has the lines that its producer gave it") {
  const Program program(assemble({.header = R"(
    OpEntryPoint Kernel %kernel "foreign"
    %file = OpString "foreign.cpp"
    OpName %out "out")",
                                  .declarations = R"(
    %pointer = OpTypePointer CrossWorkgroup %long
    %signature = OpTypeFunction %void %pointer
    %far = OpConstant %long 32)",
                                  .functions = R"(
    %kernel = OpFunction %void None %signature
    %out = OpFunctionParameter %pointer
    %entry = OpLabel
    %place = OpPtrAccessChain %pointer %out %far
    OpLine %file 12 7
    OpStore %place %far
    OpReturn
    OpFunctionEnd)"}));
  const std::string reports =
      reports_of([&] { program.run("foreign", {{1}}, Buffer<int>(count)); });
  CHECK(has(reports, "foreign.cpp:12:7: "));
  CHECK(has(reports, "at offset 256 of 'out'"));
}

}  // namespace
}  // namespace indium::test
