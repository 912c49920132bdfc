// Memory that is named by address, and command buffers.
#include "tests/api/fixture.hpp"

namespace indium::test {
namespace {

// The last parameters of a clCommand function, for a command that has no sync points.
#define NO_POINTS 0, nullptr, nullptr, nullptr

Kernel follow_kernel() {
  static const Program program(
      "kernel void follow(global ulong* address) { *(global int*)*address += 1; }");
  return program.kernel("follow");
}

class CommandBuffer {
 public:
  explicit CommandBuffer(cl_bitfield flags = 0) {
    const cl_command_queue only = queue();
    const cl_properties properties[] = {CL_COMMAND_BUFFER_FLAGS_KHR, flags, 0};
    cl_int code = CL_SUCCESS;
    handle_ = EXTENSION(clCreateCommandBufferKHR)(1, &only, properties, &code);
    check(code);
  }
  CommandBuffer(const CommandBuffer&) = delete;
  ~CommandBuffer() { EXTENSION(clReleaseCommandBufferKHR)(handle_); }
  operator cl_command_buffer_khr() const { return handle_; }

  cl_mutable_command_khr launch(cl_kernel kernel, size_t global,
                                const cl_properties* properties = nullptr) const {
    cl_mutable_command_khr command = nullptr;
    check(NEW_EXTENSION(clCommandNDRangeKernelKHR)(handle_, nullptr, properties, kernel, 1, nullptr,
                                                   &global, nullptr, 0, nullptr, nullptr,
                                                   &command));
    return command;
  }
  cl_int finalize() const { return EXTENSION(clFinalizeCommandBufferKHR)(handle_); }
  cl_int enqueue(cl_event after = nullptr) const {
    return EXTENSION(clEnqueueCommandBufferKHR)(0, nullptr, handle_, after != nullptr,
                                                after ? &after : nullptr, nullptr);
  }
  cl_int update(const std::vector<cl_mutable_dispatch_config_khr>& configs) const {
    const std::vector<cl_uint> types(configs.size(), CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR);
    std::vector<const void*> pointers;
    for (const cl_mutable_dispatch_config_khr& config : configs) pointers.push_back(&config);
    return NEW_EXTENSION(clUpdateMutableCommandsKHR)(handle_, configs.size(), types.data(),
                                                     pointers.data());
  }
  cl_uint state() const {
    return info<cl_uint>(EXTENSION(clGetCommandBufferInfoKHR), handle_,
                         CL_COMMAND_BUFFER_STATE_KHR);
  }

 private:
  cl_command_buffer_khr handle_;
};

}  // namespace

TEST_CASE("SVM is filled, copied, mapped and given to kernels") {
  auto* shared = static_cast<int*>(clSVMAlloc(context(), CL_MEM_READ_WRITE, 16, 4096));
  const int five = 5;
  if (!has_svm()) {
    CHECK(shared == nullptr);
    CHECK(clSetKernelArgSVMPointer(add_kernel(), 0, &five) == CL_INVALID_OPERATION);
    CHECK(clEnqueueSVMUnmap(queue(), &shared, NO_EVENTS) == CL_INVALID_OPERATION);
  }
  SKIP_UNLESS(has_svm());
  CHECK(reinterpret_cast<uintptr_t>(shared) % 4096 == 0);
  check(clEnqueueSVMMemFill(queue(), shared, &five, 4, 16, NO_EVENTS));
  const Kernel add = add_kernel();
  check(clSetKernelArgSVMPointer(add, 0, shared + 1));
  add.set_arg(1, 2);
  check(launch(queue(), add, 1));
  check(clEnqueueSVMMemcpy(queue(), CL_FALSE, shared + 3, shared + 1, 4, NO_EVENTS));
  check(clEnqueueSVMMap(queue(), CL_TRUE, CL_MAP_READ, shared, 16, NO_EVENTS));
  CHECK(Ints(shared, shared + 4) == Ints{5, 7, 5, 7});
  check(clEnqueueSVMUnmap(queue(), shared, NO_EVENTS));
  {
    const auto wrapper = create(clCreateBuffer, context(), CL_MEM_USE_HOST_PTR, 16, shared);
    CHECK(info<cl_bool>(clGetMemObjectInfo, wrapper, CL_MEM_USES_SVM_POINTER) == CL_TRUE);
    check(launch(queue(), add, 1));
    CHECK(read_ints(queue(), wrapper) == Ints{5, 9, 5, 7});
  }

  CHECK(creation_error(clCreateBuffer, context(), CL_MEM_USE_HOST_PTR, 20, shared) ==
        CL_INVALID_BUFFER_SIZE);
  CHECK(clEnqueueSVMMemcpy(queue(), CL_TRUE, shared + 1, shared, 8, NO_EVENTS) ==
        CL_MEM_COPY_OVERLAP);
  CHECK(clEnqueueSVMMemFill(queue(), shared + 1, &five, 4, 16, NO_EVENTS) == CL_INVALID_VALUE);
  CHECK(clSetKernelArgSVMPointer(add, 1, shared) == CL_INVALID_ARG_VALUE);
  const void* all = shared;
  CHECK(clEnqueueSVMMigrateMem(queue(), 1, &all, nullptr, 0, NO_EVENTS) == CL_SUCCESS);
  CHECK(clEnqueueSVMMigrateMem(queue(), 1, &all, nullptr, 64, NO_EVENTS) == CL_INVALID_VALUE);
  CHECK(clSVMAlloc(context(), CL_MEM_SVM_ATOMICS, 4, 0) == nullptr);
  CHECK(clSVMAlloc(context(), 0, 4, 3) == nullptr);
  CHECK(clSVMAlloc(context(), 0, 0, 0) == nullptr);
  check(clFinish(queue()));
  clSVMFree(context(), shared);
}

TEST_CASE("kernels follow pointers into the allocations that exec info names") {
  SKIP_UNLESS(has_svm());
  auto* target = static_cast<int*>(clSVMAlloc(context(), 0, 4, 0));
  check(clEnqueueSVMMap(queue(), CL_TRUE, CL_MAP_WRITE, target, 4, NO_EVENTS));
  *target = 41;
  check(clEnqueueSVMUnmap(queue(), target, NO_EVENTS));
  const Kernel follow = follow_kernel();
  check(clSetKernelExecInfo(follow, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof target, &target));
  follow.run({{1}}, Buffer<int*>({target}));
  check(clEnqueueSVMMap(queue(), CL_TRUE, CL_MAP_READ, target, 4, NO_EVENTS));
  CHECK(*target == 42);

  void* hidden = EXTENSION(clDeviceMemAllocINTEL)(context(), device(), nullptr, 4, 0, nullptr);
  const cl_bool yes = CL_TRUE;
  int value = 0;
  check(EXTENSION(clEnqueueMemcpyINTEL)(queue(), CL_FALSE, hidden, target, 4, NO_EVENTS));
  check(clSetKernelExecInfo(follow, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL, sizeof yes,
                            &yes));
  follow.run({{1}}, Buffer<void*>({hidden}));
  check(EXTENSION(clEnqueueMemcpyINTEL)(queue(), CL_TRUE, &value, hidden, 4, NO_EVENTS));
  CHECK(value == 43);
  check(EXTENSION(clMemFreeINTEL)(context(), hidden));
  check(clEnqueueSVMUnmap(queue(), target, NO_EVENTS));
  check(
      clEnqueueSVMFree(queue(), 1, reinterpret_cast<void**>(&target), nullptr, nullptr, NO_EVENTS));
  check(clFinish(queue()));
}

TEST_CASE("kernels follow pointers into any host memory") {
  SKIP_UNLESS(has_svm(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM));
  int target = 1;
  const int* pointer = &target;
  const cl_bool yes = CL_TRUE;
  const Kernel follow = follow_kernel();
  check(clSetKernelArgSVMPointer(follow, 0, &pointer));
  check(clSetKernelExecInfo(follow, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, sizeof yes, &yes));
  follow.run({{1}});
  CHECK(target == 2);
  CHECK(clSetKernelExecInfo(follow, CL_KERNEL_EXEC_INFO_SVM_PTRS, 0, nullptr) == CL_SUCCESS);
  CHECK(clSetKernelExecInfo(follow, CL_KERNEL_EXEC_INFO_SVM_PTRS, 7, &pointer) == CL_INVALID_VALUE);
  CHECK(clSetKernelExecInfo(follow, 0x7fff, sizeof yes, &yes) == CL_INVALID_VALUE);
}

TEST_CASE("an enqueued free calls back between its neighbours") {
  SKIP_UNLESS(has_svm(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM));
  void* shared = clSVMAlloc(context(), CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0);
  const int seven = 7;
  int at_free = 0;
  int after_free = 0;
  auto free = [](cl_command_queue, cl_uint, void** pointers, void* seen) {
    *static_cast<int*>(seen) = *static_cast<int*>(pointers[0]);
    clSVMFree(context(), pointers[0]);
  };
  check(clEnqueueSVMMemFill(queue(), shared, &seven, 4, 4, NO_EVENTS));
  check(clEnqueueSVMFree(queue(), 1, &shared, free, &at_free, NO_EVENTS));
  check(clEnqueueSVMMemcpy(queue(), CL_TRUE, &after_free, &at_free, 4, NO_EVENTS));
  CHECK(after_free == 7);
  CHECK(clEnqueueSVMFree(queue(), 1, nullptr, nullptr, nullptr, NO_EVENTS) == CL_INVALID_VALUE);
}

TEST_CASE("USM allocations know their kind") {
  cl_int code = CL_SUCCESS;
  auto* on_host =
      static_cast<int*>(EXTENSION(clHostMemAllocINTEL)(context(), nullptr, 8, 0, &code));
  CHECK(code == (supports("host USM") ? CL_SUCCESS : CL_INVALID_OPERATION));
  SKIP_UNLESS(supports("host USM"));
  REQUIRE(on_host != nullptr);
  const auto allocate = EXTENSION(clDeviceMemAllocINTEL);
  const auto query = EXTENSION(clGetMemAllocInfoINTEL);
  auto* on_device = static_cast<int*>(allocate(context(), device(), nullptr, 8, 0, nullptr));
  void* shared = EXTENSION(clSharedMemAllocINTEL)(context(), nullptr, nullptr, 8, 0, nullptr);
  auto type = [&](const void* at) {
    return info<cl_uint>(query, context(), at, CL_MEM_ALLOC_TYPE_INTEL);
  };
  CHECK(type(on_host) == CL_MEM_TYPE_HOST_INTEL);
  CHECK(type(on_device + 1) == CL_MEM_TYPE_DEVICE_INTEL);
  CHECK(type(shared) == CL_MEM_TYPE_SHARED_INTEL);
  CHECK(type(on_device + 2) == CL_MEM_TYPE_UNKNOWN_INTEL);
  CHECK(info<void*>(query, context(), on_device + 1, CL_MEM_ALLOC_BASE_PTR_INTEL) == on_device);
  CHECK(info<size_t>(query, context(), on_device, CL_MEM_ALLOC_SIZE_INTEL) == 8);
  CHECK(info<cl_device_id>(query, context(), on_device, CL_MEM_ALLOC_DEVICE_INTEL) == device());

  const int three = 3;
  const Kernel add = add_kernel();
  check(EXTENSION(clEnqueueMemFillINTEL)(queue(), on_device, &three, 4, 8, NO_EVENTS));
  check(EXTENSION(clSetKernelArgMemPointerINTEL)(add, 0, on_device));
  add.set_arg(1, 4);
  check(launch(queue(), add, 1));
  check(EXTENSION(clEnqueueMigrateMemINTEL)(queue(), shared, 8, 0, NO_EVENTS));
  check(EXTENSION(clEnqueueMemcpyINTEL)(queue(), CL_FALSE, on_host, on_device, 8, NO_EVENTS));
  check(EXTENSION(clMemBlockingFreeINTEL)(context(), on_device));
  CHECK(Ints(on_host, on_host + 2) == Ints{7, 3});

  const cl_mem_properties_intel placed[] = {CL_MEM_ALLOC_FLAGS_INTEL,
                                            CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL, 0};
  auto error = [&](cl_device_id on, const cl_properties* properties, size_t size,
                   cl_uint alignment) {
    return allocate(context(), on, properties, size, alignment, &code) ? CL_SUCCESS : code;
  };
  CHECK(error(nullptr, nullptr, 8, 0) == CL_INVALID_DEVICE);
  CHECK(error(device(), placed, 8, 0) == CL_INVALID_PROPERTY);
  CHECK(error(device(), nullptr, 0, 0) == CL_INVALID_BUFFER_SIZE);
  CHECK(error(device(), nullptr, 8, 3) == CL_INVALID_VALUE);
  const auto free = EXTENSION(clMemFreeINTEL);
  CHECK(free(context(), on_host + 1) == CL_INVALID_VALUE);
  CHECK(free(context(), on_device) == CL_INVALID_VALUE);
  CHECK(free(context(), on_host) == CL_SUCCESS);
  CHECK(free(context(), shared) == CL_SUCCESS);
}

TEST_CASE("a buffer's device address works as an argument and in memory") {
  const cl_mem_properties addressed[] = {CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE, 0};
  Ints initial = {10, 20};
  const auto target = create(clCreateBufferWithProperties, context(), addressed,
                             CL_MEM_COPY_HOST_PTR, 8, initial.data());
  const auto address = info<cl_ulong>(clGetMemObjectInfo, target, CL_MEM_DEVICE_ADDRESS_EXT);
  const Buffer<cl_ulong> holder({address});
  const Kernel follow = follow_kernel();
  check(clSetKernelExecInfo(follow, CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, sizeof address, &address));
  follow.run({{1}}, holder);

  const auto set = NEW_EXTENSION(clSetKernelArgDevicePointerEXT);
  const Kernel add = add_kernel();
  check(set(add, 0, address + 4));
  add.set_arg(1, 5);
  add.run({{1}});
  CHECK(read_ints(queue(), target) == Ints{11, 25});
  CHECK(set(add, 1, address) == CL_INVALID_ARG_INDEX);
  CHECK(clGetMemObjectInfo(holder, CL_MEM_DEVICE_ADDRESS_EXT, 0, nullptr, nullptr) ==
        CL_INVALID_OPERATION);
}

TEST_CASE("a command buffer replays what it captured") {
  const Buffer<int> data(4);
  const Image image(CL_MEM_OBJECT_IMAGE1D, {CL_R, CL_SIGNED_INT32}, {1});
  const Kernel add = add_kernel();
  const Size3 zero{};
  const Size3 one{1, 1, 1};
  const int nine = 9;
  const CommandBuffer commands;
  add.set_args(data, 1);
  commands.launch(add, 1);
  add.set_arg(1, 100);
  check(NEW_EXTENSION(clCommandCopyBufferKHR)(commands, nullptr, nullptr, data, data, 0, 4, 4,
                                              NO_POINTS));
  check(NEW_EXTENSION(clCommandFillBufferKHR)(commands, nullptr, nullptr, data, &nine, 4, 8, 4,
                                              NO_POINTS));
  check(NEW_EXTENSION(clCommandCopyBufferToImageKHR)(commands, nullptr, nullptr, data, image, 4,
                                                     zero.data(), one.data(), NO_POINTS));
  check(NEW_EXTENSION(clCommandCopyImageToBufferKHR)(commands, nullptr, nullptr, image, data,
                                                     zero.data(), one.data(), 12, NO_POINTS));
  CHECK(commands.enqueue() == CL_INVALID_OPERATION);
  check(commands.finalize());
  CHECK(commands.finalize() == CL_INVALID_OPERATION);
  CHECK(data.read() == Ints{0, 0, 0, 0});
  for (int i = 0; i < 3; ++i) check(commands.enqueue());
  CHECK(data.read() == Ints{3, 3, 9, 3});
}

TEST_CASE("recording is checked as enqueueing is") {
  const Buffer<int> data(4);
  const CommandBuffer commands;
  const auto barrier = NEW_EXTENSION(clCommandBarrierWithWaitListKHR);
  cl_sync_point_khr point = 0;
  cl_mutable_command_khr handle = nullptr;
  check(barrier(commands, nullptr, nullptr, 0, nullptr, &point, nullptr));
  CHECK(barrier(commands, nullptr, nullptr, 1, &point, nullptr, nullptr) == CL_SUCCESS);
  point += 5;
  CHECK(barrier(commands, nullptr, nullptr, 1, &point, nullptr, nullptr) ==
        CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
  CHECK(barrier(commands, queue(), nullptr, NO_POINTS) == CL_INVALID_COMMAND_QUEUE);
  CHECK(barrier(commands, nullptr, nullptr, 0, nullptr, nullptr, &handle) == CL_INVALID_VALUE);
  CHECK(barrier(nullptr, nullptr, nullptr, NO_POINTS) == CL_INVALID_COMMAND_BUFFER_KHR);
  CHECK(NEW_EXTENSION(clCommandCopyBufferKHR)(commands, nullptr, nullptr, data, data, 0, 4, 8,
                                              NO_POINTS) == CL_MEM_COPY_OVERLAP);
  const size_t global = 1;
  CHECK(NEW_EXTENSION(clCommandNDRangeKernelKHR)(commands, nullptr, nullptr, add_kernel(), 1,
                                                 nullptr, &global, nullptr,
                                                 NO_POINTS) == CL_INVALID_KERNEL_ARGS);
  check(commands.finalize());
  CHECK(barrier(commands, nullptr, nullptr, NO_POINTS) == CL_INVALID_OPERATION);
  CHECK(commands.update({}) == CL_INVALID_OPERATION);
}

TEST_CASE("each replay prints") {
  const CommandBuffer commands;
  const Kernel say = Program("kernel void say(int n) { printf(\"%d;\", n); }").kernel("say");
  for (const int n : {1, 2}) {
    say.set_args(n);
    commands.launch(say, 1);
  }
  check(commands.finalize());
  CHECK(capture_output([&] {
          check(commands.enqueue());
          check(commands.enqueue());
          check(clFinish(queue()));
        }) == "1;2;1;2;");
}

TEST_CASE("an update changes later replays only") {
  Buffer<int> data(4);
  const CommandBuffer commands(CL_COMMAND_BUFFER_MUTABLE_KHR |
                               CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR);
  const cl_mutable_command_khr command = commands.launch(add_kernel(), 1);
  check(commands.finalize());
  CHECK(commands.state() == CL_COMMAND_BUFFER_STATE_FINALIZED_KHR);
  CHECK(commands.enqueue() == CL_INVALID_OPERATION);

  int amount = 1;
  const cl_mutable_dispatch_arg_khr args[] = {{1, 4, &amount}, {0, sizeof(cl_mem), data.address()}};
  check(commands.update({{.command = command, .num_args = 2, .arg_list = args}}));
  CHECK(commands.state() == CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR);
  const auto gate = user_event();
  check(commands.enqueue(gate));

  amount = 10;
  const size_t two = 2;
  check(commands.update({{.command = command, .num_args = 1, .arg_list = args},
                         {.command = command,
                          .global_work_offset = &two,
                          .global_work_size = &two,
                          .local_work_size = &two}}));
  check(commands.enqueue());
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(data.read() == Ints{1, 0, 10, 10});
  CHECK(info<size_t>(EXTENSION(clGetMutableCommandInfoKHR), command,
                     CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR) == 2);
}

TEST_CASE("a refused update changes nothing") {
  const Buffer<int> data(4);
  const Kernel add = add_kernel();
  add.set_args(data, 1);
  const cl_properties only_arguments[] = {CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR,
                                          CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, 0};
  const CommandBuffer commands(CL_COMMAND_BUFFER_MUTABLE_KHR);
  const CommandBuffer other(CL_COMMAND_BUFFER_MUTABLE_KHR);
  const cl_mutable_command_khr limited = commands.launch(add, 4, only_arguments);
  const cl_mutable_command_khr open = commands.launch(add, 4);
  check(commands.finalize());

  const int amount = 50;
  const size_t three = 3;
  const cl_mutable_dispatch_arg_khr good{1, 4, &amount};
  const cl_mutable_dispatch_arg_khr bad{1, 2, &amount};
  auto with = [&](const cl_mutable_dispatch_config_khr& config) {
    return commands.update({{.command = limited, .num_args = 1, .arg_list = &good}, config});
  };
  CHECK(with({.command = open, .num_args = 1, .arg_list = &bad}) == CL_INVALID_ARG_SIZE);
  CHECK(with({.command = open, .num_args = 1}) == CL_INVALID_VALUE);
  CHECK(with({.command = open, .local_work_size = &three}) == CL_INVALID_WORK_GROUP_SIZE);
  CHECK(with({.command = open, .work_dim = 2}) == CL_INVALID_OPERATION);
  CHECK(with({.command = limited, .global_work_size = &three}) == CL_INVALID_OPERATION);
  CHECK(with({.command = other.launch(add, 1)}) == CL_INVALID_MUTABLE_COMMAND_KHR);
  check(commands.enqueue());
  CHECK(data.read() == Ints(4, 2));
}

TEST_CASE("an update replaces SVM arguments and exec info") {
  SKIP_UNLESS(has_svm(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM));
  int targets[2] = {};
  const int* pointers[2] = {&targets[0], &targets[1]};
  const Kernel follow = follow_kernel();
  check(clSetKernelArgSVMPointer(follow, 0, &pointers[0]));
  const CommandBuffer commands(CL_COMMAND_BUFFER_MUTABLE_KHR);
  const cl_mutable_command_khr command = commands.launch(follow, 1);
  check(commands.finalize());

  const cl_mutable_dispatch_arg_khr arg{0, 0, &pointers[1]};
  const cl_mutable_dispatch_exec_info_khr reach{CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof pointers,
                                                pointers};
  check(commands.update({{.command = command,
                          .num_svm_args = 1,
                          .num_exec_infos = 1,
                          .arg_svm_list = &arg,
                          .exec_info_list = &reach}}));
  check(commands.enqueue());
  check(clFinish(queue()));
  CHECK(Ints(targets, targets + 2) == Ints{0, 1});
}

}  // namespace indium::test
