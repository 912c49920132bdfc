// The tools use OpenCL only in child processes. Each child reads its settings afresh, and one that
// crashes or hangs costs no other.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace indium::tools {

enum Exit : int { Passed = 0, Failed = 1, Misused = 2, Absent = 77 };

struct Setting {
  const char* variable;
  std::string value;
};

struct Outcome {
  int status = Failed;
  std::string output;  // Both streams, then the exception or signal that ended the child.
};

Outcome in_child(const std::vector<Setting>& settings, const std::function<int()>& body);

// Written out at once, in case the machine does not survive what comes next.
void print(const std::string& text);

}  // namespace indium::tools
