// Facts that build_info.py writes down at build time.
#pragma once

namespace indium::compiler::build_info {

// A digest of the sources and library versions that affect generated code.
extern const char source_id[];
// The shared libraries that generate code, separated by colons.
extern const char libraries[];
// Where indium-compiler is installed, relative to the library's directory.
extern const char installed_program[];

}  // namespace indium::compiler::build_info
