// cl_intel_subgroups and its relatives, at each size that the device offers.
#include <CL/cl_ext.h>

#include <algorithm>
#include <numeric>

#include "tests/support/catch.hpp"
#include "tests/support/opencl.hpp"
#include "util/text.hpp"

namespace indium::test {
namespace {

using util::concat;

constexpr int items = 128;

std::vector<size_t> offered_sizes() {
  return info_list<size_t>(clGetDeviceInfo, device(), CL_DEVICE_SUB_GROUP_SIZES_INTEL);
}

// In OpenCL C 1.2, which the extension is for. `first` is the global ID of the sub-group's lane 0.
Kernel kernel_of(size_t size, const std::string& parameters, const std::string& body) {
  return Program(concat("__attribute__((intel_reqd_sub_group_size(", size, "))) kernel void k(",
                        parameters, R"() {
    int i = get_global_id(0), lane = get_sub_group_local_id(), first = i - lane;)",
                        body, "}"))
      .kernel("k");
}

TEST_CASE("Intel's shuffles reach into the next and the previous sub-group's values") {
  SKIP_UNLESS(supports("cl_intel_subgroups"));
  for (const size_t offered : offered_sizes()) {
    const Kernel kernel = kernel_of(offered, "global int* out", R"(
      out += 6 * i;
      out[0] = get_max_sub_group_size();
      out[1] = intel_sub_group_shuffle((float3)(0, 0, i), get_max_sub_group_size() - 1 - lane).z;
      out[2] = intel_sub_group_shuffle_xor((uchar2)(i), 3).y;
      out[3] = intel_sub_group_shuffle_down((long)i, i + 1000L, lane % 3 + 1);
      out[4] = intel_sub_group_shuffle_up((short)-i, (short)i, 2);
      out[5] = intel_sub_group_scan_inclusive_add((char)1) + intel_sub_group_broadcast((ushort)i, 1);)");
    const Buffer<int> out(6 * items);
    kernel.run({{items}, {64}}, out);
    const int size = static_cast<int>(offered);
    std::vector<int> expected;
    for (int i = 0; i < items; ++i) {
      const int lane = i % size, first = i - lane, down = lane + lane % 3 + 1;
      expected.insert(expected.end(), {size, first + size - 1 - lane, i ^ 3,
                                       first + down % size + (down >= size ? 1000 : 0),
                                       lane >= 2 ? i - 2 : -(i - 2 + size), lane + 1 + first + 1});
    }
    CHECK(out.read() == expected);
    CHECK(info<size_t>(clGetKernelSubGroupInfo, kernel, device(),
                       CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, 0, nullptr) == offered);
  }
}

TEST_CASE("sub-groups of each size go their own ways") {
  SKIP_UNLESS(supports("cl_intel_subgroups"));
  for (const size_t offered : offered_sizes()) {
    const Kernel kernel = kernel_of(offered, "global int* out", R"(
      int sum = 0;
      for (int round = 0; round <= get_sub_group_id(); ++round) {
        out[i] = round + lane;
        sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
        sum += sub_group_reduce_add(out[i ^ 1]) + sub_group_any(i == 9);
        sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
      }
      out[i] = sum + 100000 * get_num_sub_groups();)");
    const Buffer<int> out(items);
    kernel.run({{items}, {64}}, out);
    const int size = static_cast<int>(offered);
    std::vector<int> expected(items, 100000 * (64 / size));
    for (int i = 0; i < items; ++i)
      for (int round = 0; round <= i % 64 / size; ++round)
        expected[i] += size * round + size * (size - 1) / 2 + (i / size == 9 / size ? 1 : 0);
    CHECK(out.read() == expected);
  }
}

TEST_CASE("a kernel with Intel's shuffles has sub-groups no longer than its required rows") {
  SKIP_UNLESS(supports("cl_intel_subgroups") && supports("cl_khr_fp16"));
  const Kernel kernel = Program(R"(#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    __attribute__((reqd_work_group_size(8, 8, 1))) kernel void k(global int* out) {
      int i = get_local_id(0) + 8 * get_local_id(1);
      out[i] = intel_sub_group_shuffle((half4)(0, 0, i, 0), 3).z;
    })")
                            .kernel("k");
  const Buffer<int> out(64);
  kernel.run({{8, 8}, {8, 8}}, out);
  const std::array<size_t, 2> local = {8, 8};
  const auto size =
      info<size_t>(clGetKernelSubGroupInfo, kernel, device(),
                   CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, sizeof local, local.data());
  CHECK(size <= 8);
  std::vector<int> expected;
  for (size_t i = 0; i < 64; ++i) expected.push_back(static_cast<int>(i / size * size + 3));
  CHECK(out.read() == expected);
}

TEST_CASE("a block of a buffer has a row for each component") {
  SKIP_UNLESS(supports("cl_intel_subgroups"));
  const auto [type, suffix] = GENERATE(table<std::string, std::string>(
      {{"uchar", "_uc"}, {"ushort", "_us"}, {"uint", ""}, {"ulong", "_ul"}}));
  const size_t size = offered_sizes().back();
  const Buffer<int> out(2 * items);
  kernel_of(size, concat("global ", type, "* data, global int* out"),
            concat(R"(
      data += 2 * first;
      intel_sub_group_block_write)",
                   suffix, "2(data, (", type, R"(2)(i, 200));
      sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
      out[2 * i] = data[lane ^ 1] + data[get_max_sub_group_size() + lane];
      out[2 * i + 1] = intel_sub_group_block_read)",
                   suffix, "2(data).x;"))
      .run({{items}, {64}}, Buffer<cl_ulong>(2 * items), out);
  std::vector<int> expected;
  for (int i = 0; i < items; ++i) expected.insert(expected.end(), {(i ^ 1) + 200, i});
  CHECK(out.read() == expected);
}

TEST_CASE("a block of an image is its bytes, and stays inside it") {
  SKIP_UNLESS(supports("cl_intel_subgroups") && supports("__opencl_c_images"));
  const size_t size = offered_sizes().front(), width = size - 1;
  std::vector<cl_uint> texels(3 * width);
  std::iota(texels.begin(), texels.end(), 0x01020300);
  const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
  const Image from(CL_MEM_OBJECT_IMAGE2D, format, {width, 3}, texels.data());
  const Image to(CL_MEM_OBJECT_IMAGE2D, format, {width, 3});
  const Buffer<cl_uint> out(3 * size);
  kernel_of(size, "read_only image2d_t from, write_only image2d_t to, global uint* out", R"(
      uint2 rows = intel_sub_group_block_read2(from, (int2)(-4, 2));
      vstore3((uint3)(rows, intel_sub_group_block_read_us(from, (int2)(1, 0))), i, out);
      intel_sub_group_block_write2(to, (int2)(4, -1), (uint2)(7, i));)")
      .run({{size}, {size}}, from, to, out);
  const auto* bytes = reinterpret_cast<const uint8_t*>(texels.data());
  std::vector<cl_uint> read, written(3 * width);
  for (size_t i = 0; i < size; ++i) {
    const cl_uint texel = texels[2 * width + std::max<size_t>(i, 1) - 1];
    read.insert(read.end(), {texel, texel, cl_uint(bytes[2 * i + 1] | bytes[2 * i + 2] << 8)});
    if (i + 1 < width) written[i + 1] = i;
  }
  CHECK(out.read() == read);
  CHECK(to.read<cl_uint>() == written);
}

}  // namespace
}  // namespace indium::test
