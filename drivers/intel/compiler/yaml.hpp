// A tree of YAML, through libyaml. Failures throw nir::Error.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace indium::intel {

struct Yaml {
  std::string key;             // Of an entry in a mapping.
  std::string text;            // Of a scalar.
  std::vector<Yaml> children;  // Of a mapping or a sequence.

  static Yaml parse(std::string_view document);

  // An absent entry is empty, and so zero and false.
  const Yaml& operator[](std::string_view name) const;
  uint32_t number() const;
  bool is_true() const { return text == "true"; }
};

}  // namespace indium::intel
