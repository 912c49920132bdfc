// Small programs in which each work-item computes one int, which the host can compute too.
#pragma once

#include "tests/support/catch.hpp"
#include "tests/support/opencl.hpp"

namespace indium::test {

// Neither is a power of two, so that groups end in the middle of a vector.
constexpr int item_count = 150;
constexpr int group_size = 50;

struct ItemCase {
  const char* name;
  // Has a kernel `test(global int* out)`. `I` is the global ID and `L` the local one, as ints.
  const char* source;
  std::function<int(int)> expected;
};

inline std::vector<int> run_each_item(const std::string& source, const std::string& options) {
  const Buffer<int> out(item_count);
  Program("#define I ((int)get_global_id(0))\n#define L ((int)get_local_id(0))\n" + source, options)
      .run("test", {{item_count}, {group_size}}, out);
  return out.read();
}

inline void check_each_item(std::initializer_list<ItemCase> cases,
                            const std::string& options = "") {
  for (const ItemCase& item_case : cases) {
    DYNAMIC_SECTION(item_case.name) {
      std::vector<int> expected;
      for (int item = 0; item < item_count; ++item) expected.push_back(item_case.expected(item));
      CHECK(run_each_item(item_case.source, options) == expected);
    }
  }
}

}  // namespace indium::test
