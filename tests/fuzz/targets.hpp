// The parsers, as functions of bytes.
#pragma once

#include <string_view>

#include "tests/support/random.hpp"
#include "util/bytes.hpp"

namespace indium::fuzz {

struct Target {
  std::string_view name;
  // Whether the parser took the input. It may refuse only in its documented way: any other
  // exception is a fault, and so is a result that breaks a promise.
  bool (*accepts)(util::ByteView input);
  void (*mutate)(util::Bytes& input, test::Random& random);
};

// Throws for a name that this build lacks.
const Target& find_target(std::string_view name);

void mutate_bytes(util::Bytes& input, test::Random& random);
// Keeps to whole instructions, since hardly any other change gets past the validator.
void mutate_spirv(util::Bytes& input, test::Random& random);

}  // namespace indium::fuzz
