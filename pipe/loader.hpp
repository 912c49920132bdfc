#pragma once

#include <span>

#include "pipe/screen.hpp"

namespace indium::pipe {

// The drivers in this build. The build generates its definition from the `drivers` option.
std::span<const Driver* const> driver_table();

// The devices of the drivers that INDIUM_ENABLE names, in its order. A GPU that several of them
// have comes from the first.
Screens load_screens(std::span<const Driver* const> drivers = driver_table());

}  // namespace indium::pipe
