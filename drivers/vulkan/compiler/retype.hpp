#pragma once

#include <functional>

#include "nir-lite/ir/ir.hpp"

namespace indium::vulkan {

// Gives the values whose type `matches` the integer type of their size. Constants keep their bits.
bool retype_as_integers(nir::Function& function, const std::function<bool(nir::Type)>& matches);

}  // namespace indium::vulkan
