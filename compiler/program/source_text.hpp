// Puts the lines that a module was made from into it, for reports that quote them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "compiler/program/clang_dialect.hpp"

namespace indium::compiler {

class SourceText {
 public:
  // Notes each line that has a token, under the file and number that #line gives it.
  TokenWatcher watch(clang::Preprocessor& preprocessor);

  // Adds an OpSource for each file that the module's OpLine instructions name.
  void add_to(std::vector<uint32_t>& module) const;

 private:
  std::map<std::string, std::map<unsigned, std::string>> files_;
};

}  // namespace indium::compiler
