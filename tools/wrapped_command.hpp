// For the tools that run a user's command under a setting, and read a file that the library leaves.
#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string>

#include "util/bytes.hpp"

namespace indium::tools {

class UsageError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The words of a command line, whose options come before the user's command.
class Words {
 public:
  Words(int count, char** words) : rest_(words + 1, count - 1) {}

  // Passes over a "--", after which there are none.
  bool has_option();
  bool take_flag(std::string_view name);
  // "NAME VALUE" or "NAME=VALUE".
  bool take_value(std::string_view name, std::string& value);
  [[noreturn]] void refuse_option() const;
  char* const* command() const;

 private:
  std::span<char*> rest_;
};

struct WrappedRun {
  int status;  // As a shell gives it.
  util::Bytes file;
};

// `variable` names a new, empty file while the command runs. An interrupt ends only the command.
WrappedRun run_with_file(char* const* command, const char* variable);

// Reports what `body` throws, under the tool's name.
int run_tool(const char* name, int (*body)(Words), Words words);

}  // namespace indium::tools
