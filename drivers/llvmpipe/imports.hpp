#pragma once

#include <string>

namespace indium::llvmpipe {

// The address of a routine that generated code may call, or null. Throws pipe::Error.
void* find_import(const std::string& name);

}  // namespace indium::llvmpipe
