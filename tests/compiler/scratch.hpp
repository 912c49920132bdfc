// Files and processes for tests of the compiler.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace indium::test {

// A directory that lasts as long as this object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string path(const std::string& name = "") const { return root_ + '/' + name; }
  // Makes the directories on the way, and returns the path. A script is made executable.
  std::string write(const std::string& name, const std::string& text) const;
  std::string read(const std::string& name) const;
  // Names as write() takes them, in order.
  std::vector<std::string> list(const std::string& directory) const;

 private:
  std::string root_;
};

// What `action` returns in a forked child, which has no compiler running and whose environment,
// limits and descriptors are its own to change.
std::string in_child(const std::function<std::string()>& action);

// qemu-user gives a child of vfork its own memory, and writes files of its own in the process.
bool is_emulated();

// Takes the preprocessor hours and ever more memory.
std::string runaway_source();

inline bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace indium::test
