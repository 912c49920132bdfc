#pragma once

#include <cstdint>

namespace indium::pipe {

struct ShaderLimits {
  uint32_t max_group_size = 1;
  uint32_t preferred_group_multiple = 1;
  uint32_t sub_group_size = 1;
  uint32_t added_local_size = 0;  // Bytes that the code takes beside the program's own.
  uint64_t private_size = 0;      // Bytes per work-item.
  // Stack beyond that, in which any spilled registers are. A GPU's are part of `private_size`.
  uint64_t stack_size = 0;
};

// One kernel's machine code. Every launch within its limits works.
class Shader {
 public:
  virtual ~Shader() = default;
  virtual ShaderLimits limits() const = 0;
};

}  // namespace indium::pipe
