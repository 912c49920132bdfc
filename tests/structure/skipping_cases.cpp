// One case of each outcome, for tally_test.py.
#include "tests/support/catch.hpp"

TEST_CASE("passes") {
  SKIP_UNLESS(sizeof(int) > 1);
  CHECK(sizeof(int) > 1);
}

TEST_CASE("skips") {
  const int count = GENERATE(1, 2);
  SKIP_UNLESS(count > 2);
  FAIL("the case went on");
}

TEST_CASE("fails") { FAIL("as it should"); }
