#pragma once

#include "drivers/nvidia/block_cache.hpp"
#include "drivers/nvidia/staging.hpp"
#include "pipe/resource.hpp"

namespace indium::nvidia {

// Throws pipe::Error.
std::shared_ptr<pipe::Resource> create_resource(Gpu& gpu, Staging& staging, BlockCache& blocks,
                                                const pipe::ResourceDesc& desc);

}  // namespace indium::nvidia
