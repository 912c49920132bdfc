// Finds Intel's graphics compiler without loading it, since it brings an LLVM of its own.
#pragma once

#include <string>

namespace indium::intel {

struct IgcInstallation {
  std::string ocloc;  // The path of libocloc, through which IGC is called.
  std::string igc;
  std::string stamp;  // Changes when either is replaced.
};

// Throws pipe::Error with the name of the package that is missing.
IgcInstallation find_igc();

}  // namespace indium::intel
