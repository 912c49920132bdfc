// Finds Intel's graphics compiler without loading it, since it brings an LLVM of its own.
#pragma once

#include <string>
#include <string_view>

namespace indium::intel {

struct IgcInstallation {
  std::string ocloc;  // The path of libocloc, through which IGC is called.
  std::string igc;
  std::string stamp;  // Changes when either is replaced.
};

// For ocloc's name of a family of chips. Throws pipe::Error with the name of the package that is
// missing.
IgcInstallation find_igc(std::string_view device);

}  // namespace indium::intel
