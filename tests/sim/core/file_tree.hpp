// The part of /dev and /sys that describes the simulated GPU: real files, in INDIUM_SIM_DIR.
#pragma once

#include <sys/types.h>

#include <string>

namespace indium::sim {

constexpr unsigned node_major = 226, node_minor = 128;

// A path as the program gave it, or its stand-in if it belongs to a GPU. That hides real GPUs too.
class Redirected {
 public:
  explicit Redirected(const char* path);
  operator const char*() const { return stand_in_.empty() ? path_ : stand_in_.c_str(); }

 private:
  const char* path_;
  std::string stand_in_;
};

// Whether this is the plain file that stands for the render node.
bool is_node(dev_t file_system, ino_t inode);
// False until the process has looked for a GPU.
bool has_file_tree();

}  // namespace indium::sim
