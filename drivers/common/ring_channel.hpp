#pragma once

#include "drivers/common/transfer.hpp"

namespace indium::common {

// The one channel of a common::Gpu, whose kernel driver always has a watchdog.
std::unique_ptr<Channel> create_ring_channel(Transfers& transfers);

}  // namespace indium::common
