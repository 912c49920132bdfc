#include <algorithm>

#include "tests/api/fixture.hpp"

namespace indium::test {
namespace {

Owned<cl_mem> new_pipe(cl_uint packet_size, cl_uint packets) {
  return create(clCreatePipe, context(), 0, packet_size, packets, nullptr);
}

Ints sorted(Ints values) {
  std::ranges::sort(values);
  return values;
}

TEST_CASE("a pipe takes as many packets as it has room for, time after time") {
  const Program program(R"(
    kernel void put(write_only pipe int to, global int* failures) {
      int value = get_global_id(0);
      if (write_pipe(to, &value) != 0) atomic_inc(failures);
    }
    kernel void take(read_only pipe int from, global int* out) {
      if (read_pipe(from, out + get_global_id(0)) != 0) out[get_global_id(0)] = -1;
    }
    kernel void measure(read_only pipe int from, global int* out) {
      out[0] = get_pipe_num_packets(from);
      out[1] = get_pipe_max_packets(from);
    })",
                        "-cl-std=CL3.0");
  const Owned<cl_mem> pipe = new_pipe(sizeof(int), 100);
  const Buffer<int> sizes(2), out(150);
  for (const int items : {70, 130, 100}) {
    const int kept = std::min(items, 100);
    const Buffer<int> failures(1);
    program.run("put", {{static_cast<size_t>(items)}}, pipe, failures);
    CHECK(failures.read()[0] == items - kept);
    program.run("measure", {{1}}, pipe, sizes);
    CHECK(sizes.read() == Ints{kept, 100});

    program.run("take", {{out.size()}}, pipe, out);
    Ints taken = sorted(out.read());
    CHECK(std::ranges::count(taken, -1) == 150 - kept);
    std::erase(taken, -1);
    CHECK(std::ranges::adjacent_find(taken) == taken.end());
    CHECK(taken.back() < items);
  }
}

TEST_CASE("a reservation keeps its packets together and in order") {
  const std::string by = GENERATE("", "work_group_", "sub_group_");
  SKIP_UNLESS(by != "sub_group_" || supports("__opencl_c_subgroups"));
  const std::string team = by.empty() ? "-DSIZE=1 -DPLACE=0"
                           : by == "work_group_"
                               ? "-DSIZE=get_local_size(0) -DPLACE=get_local_id(0)"
                               : "-DSIZE=get_sub_group_size() -DPLACE=get_sub_group_local_id()";
  const Program program(R"(
    typedef struct { char tag; long3 words; } Packet;
    kernel void put(write_only pipe Packet to) {
      reserve_id_t room = )" +
                            by + R"(reserve_write_pipe(to, 2 * SIZE);
      if (!is_valid_reserve_id(room)) return;
      for (int half_ = 0; half_ < 2; ++half_) {
        Packet packet = {half_, (long3)(PLACE, 0, get_global_id(0))};
        write_pipe(to, room, 2 * PLACE + half_, &packet);
      }
      )" + by + R"(commit_write_pipe(to, room);
    }
    kernel void take(read_only pipe Packet from, global int* out) {
      reserve_id_t some = )" +
                            by + R"(reserve_read_pipe(from, 2 * SIZE);
      Packet first, second;
      int status = read_pipe(from, some, 2 * PLACE, &first) | read_pipe(from, some, 2 * PLACE + 1, &second);
      )" + by + R"(commit_read_pipe(from, some);
      bool is_right = status == 0 && first.tag == 0 && second.tag == 1 && first.words.x == PLACE &&
                      first.words.z == second.words.z;
      out[get_global_id(0)] = is_right ? first.words.z : -1;
    })",
                        "-cl-std=CL3.0 " + team);
  const Owned<cl_mem> pipe = new_pipe(64, 2 * 192);
  const Buffer<int> out(192);
  for (int round = 0; round < 2; ++round) {
    program.run("put", {{256}, {64}}, pipe);
    program.run("take", {{192}, {64}}, pipe, out);
    const Ints taken = sorted(out.read());
    CHECK(taken.front() >= 0);
    CHECK(std::ranges::adjacent_find(taken) == taken.end());
  }
}

TEST_CASE("a reservation that fails is invalid, and nothing can be done with it") {
  const Buffer<int> out(4);
  Program(R"(kernel void run(write_only pipe int to, global int* out) {
    reserve_id_t room = reserve_write_pipe(to, 5);
    out[0] = is_valid_reserve_id(room) || is_valid_reserve_id(CLK_NULL_RESERVE_ID);
    out[1] = write_pipe(to, room, 0, out) < 0;
    out[2] = is_valid_reserve_id(reserve_write_pipe(to, -1));
    out[3] = is_valid_reserve_id(reserve_write_pipe(to, 4));
  })",
          "-cl-std=CL3.0")
      .run("run", {{1}}, new_pipe(sizeof(int), 4), out);
  CHECK(out.read() == Ints{0, 1, 0, 1});
}

TEST_CASE("a pipe is no buffer") {
  // Always from source, since another producer's SPIR-V may not describe the arguments.
  const auto program =
      unbuilt_program("kernel void run(read_only pipe int from, global int* out) {}");
  check(clBuildProgram(program, 0, nullptr, "-cl-std=CL3.0", nullptr, nullptr));
  const Kernel kernel(clCreateKernel(program, "run", nullptr));
  Owned<cl_mem> pipe = new_pipe(4, 3);
  Buffer<int> buffer(1);
  CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), buffer.address()) == CL_INVALID_MEM_OBJECT);
  CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), pipe.address()) == CL_INVALID_MEM_OBJECT);
  CHECK(info<cl_bitfield>(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER) ==
        CL_KERNEL_ARG_TYPE_PIPE);
  CHECK(info<cl_uint>(clGetPipeInfo, pipe, CL_PIPE_MAX_PACKETS) == 3);
  CHECK(creation_error(clCreatePipe, context(), 0, 0, 1, nullptr) == CL_INVALID_PIPE_SIZE);
  CHECK(creation_error(clCreatePipe, context(), 0, 4, UINT32_MAX, nullptr) ==
        CL_MEM_OBJECT_ALLOCATION_FAILURE);
}

}  // namespace
}  // namespace indium::test
