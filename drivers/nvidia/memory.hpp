#pragma once

#include "drivers/nvidia/block_cache.hpp"
#include "drivers/nvidia/staging.hpp"
#include "pipe/external.hpp"
#include "pipe/resource.hpp"

namespace indium::nvidia {

// These throw pipe::Error.
std::shared_ptr<pipe::Resource> create_resource(Gpu& gpu, Staging& staging, BlockCache& blocks,
                                                const pipe::ResourceDesc& desc);
std::shared_ptr<pipe::Resource> import_resource(Gpu& gpu, Staging& staging, BlockCache& blocks,
                                                const pipe::ExternalMemory& memory);

}  // namespace indium::nvidia
