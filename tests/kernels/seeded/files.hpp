#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

namespace indium::test {

// Empty if there is no such file.
inline std::string read_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

inline void write_file(const std::filesystem::path& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush))
    throw std::runtime_error("cannot write " + path.string());
}

}  // namespace indium::test
