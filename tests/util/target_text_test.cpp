#include "util/target_text.hpp"

#include "tests/support/catch.hpp"
#include "util/text.hpp"

#if INDIUM_CATCH2_VERSION >= 3
#include <catch2/matchers/catch_matchers_string.hpp>
#endif

namespace indium::util {
namespace {

struct Target {
  std::string chip = "first";
  bool flag = false;
  uint32_t count = 4;
  std::array<uint64_t, 3> size{};
  std::string stamp;
  std::vector<std::string> names = {"base"};
};

TargetFields fields_of(Target& target) {
  return {.driver = "toy",
          .chip = &target.chip,
          .settings = {{"flag", &target.flag},
                       {"count", &target.count},
                       {"size", &target.size},
                       {"stamp", &target.stamp},
                       {"names", &target.names}}};
}

std::string reprinted(std::string_view text) {
  return print_target(parse_target(text, fields_of), fields_of);
}

TEST_CASE("each kind of setting reaches its member and survives being text") {
  const std::string text = "second flag=1 count=0 size=1,2,3 stamp=1f2e names=a,b";
  const Target target = parse_target(text, fields_of);
  CHECK(target.chip == "second");
  CHECK(target.flag);
  CHECK(target.count == 0);
  CHECK(target.size == std::array<uint64_t, 3>{1, 2, 3});
  CHECK(target.stamp == "1f2e");
  CHECK(target.names == std::vector<std::string>{"a", "b"});
  CHECK(reprinted(text) == text);
}

TEST_CASE("equal targets have one text, without their default settings") {
  CHECK(reprinted("") == "first");
  CHECK(reprinted(" names=  count=4 flag=1") == "first flag=1 names=");
}

TEST_CASE("a malformed target is refused with the reason") {
  const std::string keys = " is not a setting; there are: flag= count= size= stamp= names=";
  const std::pair<std::string, std::string> cases[] = {
      {"first colour=red", "'colour=red'" + keys},
      {"first flag", "'flag'" + keys},
      {"flag=1 second", "'second'" + keys},
      {"flag=2", "flag takes 0 or 1"},
      {"count=4294967296", "count takes a 32-bit number"},
      {"size=1,2", "size takes three 32-bit numbers"},
      {"size=1,2,x", "size takes three 32-bit numbers"},
  };
  for (const auto& [text, reason] : cases)
    CHECK_THROWS_WITH(reprinted(text), concat("invalid toy target '", text, "': ", reason));
}

}  // namespace
}  // namespace indium::util
