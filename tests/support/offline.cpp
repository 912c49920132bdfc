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
  // The tests' options are quoted as for a shell.
  FILE* output = popen((std::string(command) + ' ' + options + " '" + path + "'").c_str(), "r");
  std::vector<uint32_t> words;
  for (uint32_t word = 0; output != nullptr && std::fread(&word, sizeof word, 1, output) == 1;)
    words.push_back(word);
  if (output == nullptr || pclose(output) != 0) words.clear();
  std::filesystem::remove(path);
  return words;
}

}  // namespace indium::test
