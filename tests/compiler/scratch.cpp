#include "tests/compiler/scratch.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "util/file.hpp"

namespace indium::test {

namespace fs = std::filesystem;
using util::File;

Scratch::Scratch() : root_(fs::temp_directory_path() / "indium-test-XXXXXX") {
  if (mkdtemp(root_.data()) == nullptr) throw std::runtime_error("cannot make " + root_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

std::string Scratch::write(const std::string& name, const std::string& text) const {
  fs::create_directories(fs::path(path(name)).parent_path());
  if (!File::open(path(name), O_WRONLY | O_CREAT | O_TRUNC).write(util::bytes_of(text)))
    throw std::runtime_error("cannot write " + path(name));
  if (text.starts_with("#!")) chmod(path(name).c_str(), 0700);
  return path(name);
}

std::string Scratch::read(const std::string& name) const {
  return std::string(util::text_of(File::open(path(name), O_RDONLY).read_to_end().value()));
}

std::vector<std::string> Scratch::list(const std::string& directory) const {
  std::vector<std::string> names;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(path(directory), absent))
    names.push_back(directory + '/' + entry.path().filename().string());
  std::ranges::sort(names);
  return names;
}

std::string in_child(const std::function<std::string()>& action) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw std::runtime_error("cannot make a pipe");
  const File from_child(ends[0]);
  File to_parent(ends[1]);
  const pid_t child = fork();
  if (child == 0) {
    try {
      to_parent.write(util::bytes_of(action()));
    } catch (const std::exception& error) {
      to_parent.write(util::bytes_of(error.what()));
    }
    _exit(0);
  }
  to_parent = {};
  const std::string text(util::text_of(from_child.read_to_end().value()));
  int status = 0;
  waitpid(child, &status, 0);
  return status == 0 ? text : "the child ended with status " + std::to_string(status);
}

bool is_emulated() { return getenv("QEMU_CPU") != nullptr; }

std::string runaway_source() {
  std::string source = "#define A0 1,\n";
  for (int i = 1; i < 40; ++i)
    source += "#define A" + std::to_string(i) + " A" + std::to_string(i - 1) + " A" +
              std::to_string(i - 1) + '\n';
  return source + "constant int t[] = {A39};";
}

}  // namespace indium::test
