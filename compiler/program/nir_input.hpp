// nir-lite text that a user wrote or edited.
#pragma once

#include <memory>
#include <string_view>

#include "nir-lite/ir/ir.hpp"

namespace indium::compiler {

// Parses and validates. A kernel without a name takes its function's, and a function without a body
// is an import. Throws nir::Error with the path and the line.
std::unique_ptr<nir::Module> read_nir(std::string_view path, std::string_view text);

}  // namespace indium::compiler
