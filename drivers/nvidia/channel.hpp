#pragma once

#include "drivers/common/channel.hpp"
#include "drivers/nvidia/staging.hpp"

namespace indium::nvidia {

// On a new CUDA stream.
std::unique_ptr<common::Channel> create_channel(Gpu& gpu, Staging& staging);

}  // namespace indium::nvidia
