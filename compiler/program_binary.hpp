// The bytes of CL_PROGRAM_BINARIES. Users store them, so every version stays readable.
#pragma once

#include "compiler/client.hpp"

namespace indium::compiler {

enum class BinaryKind : uint8_t { Object, Library, Executable };

// link() makes the kernel metadata again, from the cache when it can.
struct ProgramBinary {
  BinaryKind kind = BinaryKind::Executable;
  std::vector<pipe::SpirvModule> modules;
  bool uniform_groups = true;
};

util::Bytes write_binary(const ProgramBinary& binary);
// Whether it starts like one.
bool is_program_binary(util::ByteView bytes);
Result<ProgramBinary> read_binary(util::ByteView bytes);

}  // namespace indium::compiler
