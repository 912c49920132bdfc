#pragma once

#include "drivers/nvidia/staging.hpp"
#include "pipe/resource.hpp"

namespace indium::nvidia {

// Throws pipe::Error.
std::shared_ptr<pipe::Resource> create_resource(Gpu& gpu, Staging& staging,
                                                const pipe::ResourceDesc& desc);

}  // namespace indium::nvidia
