#pragma once

#include <memory>

#include "pipe/external.hpp"
#include "pipe/resource.hpp"

namespace indium::llvmpipe {

// Maps a dma-buf, or the shared memory of a memfd. Throws pipe::Error.
std::shared_ptr<pipe::Resource> import_dma_buf(const pipe::ExternalMemory& memory);

}  // namespace indium::llvmpipe
