// The one struct type of a program.
#pragma once

#include "tests/kernels/generator/ast.hpp"
#include "tests/support/random.hpp"

namespace indium::generator {

struct RecordType {
  std::string definition;
  // Named from within the struct. The views of a union follow the array that they overlay.
  std::vector<Variable> members;
  size_t first_view = SIZE_MAX;
};

// A scalar, a vector or a short array of them, with no name.
Variable random_shape(test::Random& random, const Features& features);

RecordType flat_record_type(test::Random& random, const Features& features);
// Also has an array of arrays, an array of structs and a union, and may be packed.
RecordType nested_record_type(test::Random& random, const Features& features);

void add_members(Program& program, Record& record, const RecordType& type);

}  // namespace indium::generator
