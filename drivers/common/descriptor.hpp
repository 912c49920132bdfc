#pragma once

#include <functional>

namespace indium::common {

// Vulkan and CUDA take a descriptor over when they import it. This gives `import` a copy, and
// closes that if it returns false. Throws pipe::Error if there can be no copy.
bool give_copy_of(int descriptor, const std::function<bool(int copy)>& import);

}  // namespace indium::common
