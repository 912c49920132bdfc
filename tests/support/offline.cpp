#include "tests/support/offline.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace indium::test {

std::vector<uint32_t> compile_offline(const std::string& source, const std::string& options) {
  const char* command = std::getenv("TEST_OFFLINE_COMPILER");
  if (command == nullptr) return {};
  std::string path = std::filesystem::temp_directory_path() / "indium-offline-XXXXXX.cl";
  close(mkstemps(path.data(), 3));
  std::ofstream(path) << source;
  setenv("OPTIONS", options.c_str(), 1);
  setenv("SOURCE", path.c_str(), 1);
  FILE* output = popen(command, "r");
  std::vector<uint32_t> words;
  for (uint32_t word = 0; output != nullptr && std::fread(&word, sizeof word, 1, output) == 1;)
    words.push_back(word);
  if (output == nullptr || pclose(output) != 0) words.clear();
  std::filesystem::remove(path);
  return words;
}

}  // namespace indium::test
