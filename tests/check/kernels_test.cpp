// Runs each kernel in kernels/ under INDIUM_CHECK=all. One whose name starts with "right" must get
// no report. Any other must get one at its line that has "// fault: TEXT", with
// that text in it.
#include <fstream>
#include <numeric>
#include <regex>
#include <sstream>
#include <utility>

#include "tests/check/reports.hpp"
#include "tests/support/catch.hpp"
#include "util/text.hpp"

namespace indium::test {
namespace {

constexpr int items = 256;
constexpr size_t group_items = 64;
constexpr const char* prelude = R"(
  #define ARGS global int* a, global const int* in, local int* shared, int n
  #define ID ((int)get_global_id(0))
  #define L ((int)get_local_id(0))
)";

struct Case {
  std::string kernel;
  bool has_image = false;
  int line = 0;
  std::string text = {};
};

// The line of a fault in a function comes before that of the kernel which calls it.
std::vector<Case> cases_in(const std::string& source) {
  std::vector<Case> cases;
  Case in_function;
  std::istringstream lines(source);
  bool is_in_kernel = false;
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    std::smatch found;
    if (line.starts_with("void ")) is_in_kernel = false;
    if (std::regex_search(line, found, std::regex(R"(^kernel void (\w+))"))) {
      is_in_kernel = true;
      cases.push_back(std::exchange(in_function, {}));
      cases.back().kernel = found[1];
      cases.back().has_image = line.find("image2d_t") != std::string::npos;
    } else if (std::regex_search(line, found, std::regex("// fault: (.*)"))) {
      Case& owner = is_in_kernel ? cases.back() : in_function;
      owner.line = number;
      owner.text = found[1];
    }
  }
  return cases;
}

std::string run(const Program& program, const Case& one) {
  std::vector<int> counting(items);
  std::iota(counting.begin(), counting.end(), 0);
  const Owned<cl_mem> in =
      make_buffer(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, items * sizeof(int), counting.data());
  const Image image(CL_MEM_OBJECT_IMAGE2D, {CL_R, CL_FLOAT}, {16, 16});
  const Kernel kernel = program.kernel(one.kernel);
  if (one.has_image) kernel.set_arg(4, image);
  return reports_of([&] {
    kernel.run({{items}, {group_items}}, Buffer<int>(items), in, Local{group_items * sizeof(int)},
               items);
  });
}

TEST_CASE("each fault is reported at its line, and a right kernel gets no report") {
  const std::string file = GENERATE("bounds", "races", "barriers", "uninitialized", "arithmetic");
  const std::string source =
      (std::ostringstream() << std::ifstream(util::concat(KERNELS, '/', file, ".cl")).rdbuf())
          .str();
  const char* more_options = std::getenv("TEST_OPTIONS");
  // The comments would be quoted in the reports.
  const Program program(
      util::concat(prelude, "#line 1 \"", file, ".cl\"\n",
                   std::regex_replace(source, std::regex("// fault.*"), "")),
      util::concat("-cl-std=CL3.0 -w ", more_options != nullptr ? more_options : ""));
  const std::vector<Case> cases = cases_in(source);
  REQUIRE(!cases.empty());
  for (const Case& one : cases) {
    CAPTURE(one.kernel);
    const std::string reports = run(program, one);
    CAPTURE(reports);
    if (one.kernel.starts_with("right")) {
      CHECK(reports.empty());
    } else {
      CHECK(has(reports, util::concat(file, ".cl:", one.line, ':')));
      CHECK(has(reports, one.text));
      CHECK(has(reports, "in kernel " + one.kernel));
    }
  }
}

}  // namespace
}  // namespace indium::test
