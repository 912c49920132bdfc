// Copies and fills. The GPU must be current.
#pragma once

#include "drivers/nvidia/staging.hpp"
#include "pipe/batch.hpp"

namespace indium::nvidia {

// Whether the host has to take part. Then run() is called on an idle stream, and returns when the
// command is complete. Otherwise it only adds to the stream.
bool needs_host(const pipe::Copy& copy);
inline bool needs_host(const pipe::Fill& fill) { return !fill.destination.resource; }

void run(const pipe::Copy& copy, Staging& staging, cuda::Stream stream);
void run(const pipe::Fill& fill, cuda::Stream stream);

}  // namespace indium::nvidia
