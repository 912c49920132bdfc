// What the specification calls SPIR-V's numbers, for messages.
#pragma once

#include <cstdint>
#include <string>

namespace indium::nir::spirv {

enum class Kind : uint8_t { Instruction, BuiltIn, Decoration, ExecutionMode, StorageClass };

// Such as "the execution mode RoundingModeRTZ (capability RoundingModeRTZ)". What is newer than the
// SPIR-V headers has only its number.
std::string named(Kind kind, uint32_t number);

}  // namespace indium::nir::spirv
