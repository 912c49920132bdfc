#pragma once

#include <memory>

#include "tests/sim/core/client.hpp"

namespace indium::sim::amdgpu {

std::shared_ptr<Client> open_client();

}  // namespace indium::sim::amdgpu
