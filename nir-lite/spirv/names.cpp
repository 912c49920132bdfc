#include "nir-lite/spirv/names.hpp"

#include "util/text.hpp"

namespace indium::nir::spirv {
namespace {

struct Name {
  Kind kind;
  uint32_t number;
  const char* text;
  const char* capability;
};

constexpr Name names[] = {
#include "nir-lite/spirv/names.inc"
};

constexpr const char* kinds[] = {"instruction", "built-in variable", "decoration", "execution mode",
                                 "storage class"};

}  // namespace

std::string named(Kind kind, uint32_t number) {
  const std::string start = util::concat("the ", kinds[static_cast<unsigned>(kind)], ' ');
  for (const Name& name : names)
    if (name.kind == kind && name.number == number)
      return *name.capability == '\0'
                 ? start + name.text
                 : util::concat(start, name.text, " (capability ", name.capability, ')');
  return util::concat(start, number);
}

}  // namespace indium::nir::spirv
