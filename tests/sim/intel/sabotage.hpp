// Breaks submissions as INDIUM_SIM_BREAK asks, to show that the checks work. It is a list of:
//   COMMAND                        leave the command out
//   COMMAND.Field=VALUE            change a field
//   COMMAND[Field=VALUE]...        the same, where a field has this value
//   buffer[INDEX]=BYTES            list only this much of the submission's buffer
//   waits                          take Gen12's scoreboard waits out of the code
#pragma once

#include "tests/sim/core/memory.hpp"
#include "tests/sim/intel/commands.hpp"
#include "tests/sim/intel/instruction.hpp"

namespace indium::sim::intel {

// False if the command is to be left out.
bool sabotage(Command& command);
void sabotage(AddressSpace& buffers, const Mapping& listed, unsigned index);
void sabotage(Instruction& instruction);

}  // namespace indium::sim::intel
