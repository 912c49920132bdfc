#include "frontend/core/printf.hpp"

#include <algorithm>
#include <cstring>

#include "tests/support/catch.hpp"
#include "tests/support/opencl.hpp"

namespace indium::test {
namespace {

std::string output_of(const std::string& body) {
  const Program program("kernel void run(int one, global const char* text) {" + body + "}");
  const Buffer<char> text({'d', 'a', 't', 'a', '\0'});
  return capture_output([&] { program.run("run", {{1}}, 1, text); });
}

std::string format_words(const std::vector<uint32_t>& words, const std::string& format) {
  return core::format_printf(std::as_bytes(std::span(words)), {format});
}

// Item headers: one known string, and one 32-bit integer.
constexpr uint32_t known_string = 0x00010402;
constexpr uint32_t integer = 0x00010400;

}  // namespace

TEST_CASE("printf formats scalars, vectors and strings") {
  CHECK(output_of(R"(
    printf("%d %5i|%-5d|%+05d|% d|%.3u %#o %#X %c%%\n", -one, 2, 3, 4, 5, 6, 8, 255, 'A' + one);
    printf("%hhd %hx %ld %lu\n", 200, -1, -5000000000L, ULONG_MAX);
    printf("%f %.2e %g %G %.1a %8.3f|\n", 1.5f, 1234.5f, 0.25f, -INFINITY, 3.0f, one / 8.0f);
    printf("%.1v3hlf %#v2hhx %v4hd %v2ld\n", (float3)(1, 2, 3), (uchar2)(250, 1),
           (short4)(-1, 2, -3, 4), (long2)(one, -1));
    printf("%s|%6s|%.2s|%s|%s\n", "", "abc", "abc", "100%d", "one\0two");
    printf("%s %s %s\n", one ? "yes" : "no", text, "abc" + one);
    printf(one ? "chosen %d %s\n" : "%d\n", 7, "late");
    printf("%p\n", (global void*)0);
  )") == "-1     2|3    |+0004| 5|006 010 0XFF B%\n"
         "-56 ffff -5000000000 18446744073709551615\n"
         "1.500000 1.23e+03 0.25 -INF 0x1.8p+1    0.125|\n"
         "1.0,2.0,3.0 0xfa,0x1 -1,2,-3,4 1,-1\n"
         "|   abc|ab|100%d|one\n"
         "yes data bc\n"
         "chosen 7 late\n"
         "0x0\n");
}

TEST_CASE("printf formats half") {
  SKIP_UNLESS(supports("cl_khr_fp16"));
  CHECK(output_of("\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                  R"(printf("%g %v2hg", (half)one, (half2)(-0.5h, 0x1p-24h));)") ==
        "1 -0.5,5.96046e-08");
}

TEST_CASE(
    "printf loses nothing on a CPU, and elsewhere returns -1 for exactly the calls that it loses") {
  const size_t calls = info<size_t>(clGetDeviceInfo, device(), CL_DEVICE_PRINTF_BUFFER_SIZE) / 128;
  const Program program(R"(kernel void run(global int* results) {
                             results[get_global_id(0)] = printf("%v16ld\n", (long16)7);
                           })");
  const Buffer<int> buffer(calls);
  const std::string text = capture_output([&] { program.run("run", {{calls}}, buffer); });
  const std::vector<int> results = buffer.read();
  const size_t printed = std::ranges::count(results, 0);
  CHECK(printed > calls / 2);
  CHECK((printed == calls) == is_cpu());
  CHECK(printed + std::ranges::count(results, -1) == calls);
  CHECK(text.size() == printed * std::strlen("7,7,7,7,7,7,7,7,7,7,7,7,7,7,7,7\n"));
  CHECK(output_of(R"(printf("room for %d more", one);)") == "room for 1 more");
}

TEST_CASE("a conversion without a fitting argument is printed as written") {
  const std::vector<uint32_t> record = {20, known_string, 0, integer, 42};
  CHECK(format_words(record, "%d %d") == "42 %d");
  CHECK(format_words(record, "%s") == "%s");
  CHECK(format_words(record, "%f") == "%f");
  CHECK(format_words(record, "%n %*d") == "%n %*d");
  CHECK(format_words(record, "%d %") == "42 %");
  CHECK(format_words(record, "%99999999999d").size() == 65535);
}

TEST_CASE("a damaged printf record ends the text") {
  const std::vector<uint32_t> good = {20, known_string, 0, integer, 42};
  for (size_t word = 0; word < good.size(); ++word)
    for (const uint32_t damage : {0U, 3U, 0x00ff0403U, 0x00010002U, 0x00011000U, 0xffffffffU}) {
      std::vector<uint32_t> words = good;
      words.insert(words.end(), good.begin(), good.end());
      words[good.size() + word] = damage;
      CHECK(format_words(words, "%d;").starts_with("42;"));
    }
}

}  // namespace indium::test
