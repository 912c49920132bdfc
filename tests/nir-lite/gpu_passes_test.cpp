#include "nir-lite/gpu/gpu.hpp"
#include "tests/nir-lite/expect_pass.hpp"

namespace indium::nir {
namespace {

TEST_CASE("generic pointers that can only be global need no branch") {
  expect_pass(tag_generic_pointers, R"(
    func @k(%p: global*) {
      %any = load generic* %p
      %is_null = ieq bool %any, generic* 0
      %flag = zext i8 %is_null
      store %any, %flag
      return
    })",
              R"(
    func @k(%p: global*) {
      %any = load global* %p
      %is_null = ieq bool %any, global* 0
      %flag = zext i8 %is_null
      store %any, %flag
      return
    })");
}

}  // namespace
}  // namespace indium::nir
