#pragma once

#include "drivers/nvidia/gpu.hpp"
#include "pipe/external.hpp"

namespace indium::nvidia {

// CUDA can only import one. Throws pipe::Error.
std::shared_ptr<pipe::Semaphore> import_semaphore(Gpu& gpu, int descriptor);

}  // namespace indium::nvidia
