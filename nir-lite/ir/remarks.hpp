// What the compiler tells a user about the code that it made.
#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

class Remarks {
 public:
  bool wanted = false;

  // On the whole kernel.
  void add(std::string_view text);
  // The same text for the same line is kept once.
  void add(const Module& module, SourceLine line, const std::string& text);
  void add(const Value& instruction, const std::string& text);

  // Those on the whole kernel, then each line of source with its own.
  std::string text() const;

 private:
  struct Line {
    std::string source;
    std::vector<std::string> remarks;
  };

  std::string general_;
  std::map<std::pair<std::string, uint32_t>, Line> lines_;
};

}  // namespace indium::nir
