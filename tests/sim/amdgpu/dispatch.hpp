// Starts waves from the registers alone: nothing here knows of kernel descriptors or metadata.
#pragma once

#include <array>
#include <cstdint>

namespace indium::sim::amdgpu {

class Code;
class Memory;
class Registers;

using Extent = std::array<uint32_t, 3>;

void dispatch(const Registers& registers, const Extent& size, Memory& memory, Code& code);

}  // namespace indium::sim::amdgpu
