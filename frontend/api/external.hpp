// Handles of other APIs, in property lists and in queries.
#pragma once

#include "frontend/api/memory.hpp"

namespace indium::api {

// The types of handle that a device takes or gives.
std::vector<cl_uint> memory_imports(const Device& device);
std::vector<cl_uint> semaphore_imports(const Device& device);
std::vector<cl_uint> semaphore_exports(const Device& device);

// The one of `types` that the properties have, or 0.
cl_uint checked_handle_type(const Properties& properties, std::span<const cl_uint> types);

// Whether the properties of a new buffer or image name external memory.
bool is_import(const Properties& properties);
// Closes the descriptor, unless it throws.
std::shared_ptr<Memory> import_memory(Context& context, Memory::Desc desc,
                                      const void* host_pointer);

}  // namespace indium::api
