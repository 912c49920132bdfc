// One piece of work that RADV and our driver both do: 3 x 2 groups of 64 x 2 threads, with 1 KiB of
// scratch for each thread, 2 KiB of LDS and a barrier. It runs twice, and the second run reads what
// the first wrote.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace indium::test::twin {

constexpr unsigned group_x = 64, group_y = 2, groups_x = 3, groups_y = 2;
constexpr unsigned group_size = group_x * group_y, count = group_size * groups_x * groups_y;

// It is both GLSL and OpenCL C, given `data`, `tile`, `thread`, `group` and SYNCHRONIZE.
inline const std::string body = R"(
  uint seed = data[group * 128u + thread];
  uint own[256];
  for (uint i = 0u; i < 256u; ++i) own[(i + seed) % 256u] = seed * i;
  tile[thread * 4u + 3u] = own[thread];
  SYNCHRONIZE;
  data[group * 128u + thread] = tile[(127u - thread) * 4u + 3u] + group;
)";

inline std::vector<uint32_t> input() {
  std::vector<uint32_t> data;
  for (uint32_t i = 0; i < count; ++i) data.push_back(i * 2654435761U);
  return data;
}

inline std::vector<uint32_t> after_one_run(const std::vector<uint32_t>& data) {
  std::vector<uint32_t> result;
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t group = i / group_size, other = group_size - 1 - i % group_size;
    const uint32_t seed = data[group * group_size + other];
    result.push_back(seed * ((other - seed) % 256) + group);
  }
  return result;
}

inline std::vector<uint32_t> output() { return after_one_run(after_one_run(input())); }

}  // namespace indium::test::twin
