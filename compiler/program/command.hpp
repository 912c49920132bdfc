// What a user asked of the offline compiler.
#pragma once

#include <stdexcept>

#include "compiler/options.hpp"
#include "nir-lite/abi/launch_block.hpp"

namespace indium::compiler {

class UsageError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class Emit : uint8_t {
  Binary,
  Spirv,
  SpirvText,
  Nir,
  Llvm,
  Asm,
  Code,
  Remarks,
  PassList,
  Help,
  Version
};

struct Command {
  Emit emit = Emit::Binary;
  std::vector<std::string> inputs;
  std::string output;  // Empty for standard output.
  std::string kernel;  // Empty for all.
  std::string driver;
  std::string target;               // Empty for this machine.
  std::string after;                // A pass.
  std::vector<std::string> passes;  // To run instead of the driver's pipeline.
  std::vector<abi::KnownWord> known_words;
  uint32_t checks = 0;
  bool compile_only = false;
  Options options;
  Language language;
};

std::string_view usage();

Command parse_command(const std::vector<std::string>& arguments);

}  // namespace indium::compiler
