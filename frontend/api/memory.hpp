// Checks that buffers and images share.
#pragma once

#include "frontend/api/entry.hpp"
#include "frontend/core/memory.hpp"

namespace indium::api {

constexpr cl_mem_flags kernel_access_flags =
    CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags host_pointer_flags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

Memory& unwrap_buffer(const Context& context, cl_mem handle);
Memory& unwrap_image(const Context& context, cl_mem handle);

// Throws if flags contradict each other. Returns them with CL_MEM_READ_WRITE as the default.
cl_mem_flags checked_flags(cl_mem_flags flags);
// For a view, which may narrow what its parent allows and inherits the rest.
cl_mem_flags checked_view_flags(cl_mem_flags flags, const Memory& parent);
void check_host_pointer(cl_mem_flags flags, const void* pointer);

void check_host_reads(const Memory& memory);
void check_host_writes(const Memory& memory);

// A new object with storage of its own. `host_box` is the layout of its contents at `host_pointer`.
std::shared_ptr<Memory> make_memory(Context& context, Memory::Desc desc, void* host_pointer,
                                    const Box& host_box);

// With the pitches that `desc` gives. Some device of the context must have the format.
ImageLayout checked_layout(const Context& context, const cl_image_format* format,
                           const cl_image_desc* desc);

cl_mem_object_type object_type(abi::ImageKind kind);

}  // namespace indium::api
