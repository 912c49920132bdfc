#include "nir-lite/abi/pipe.hpp"

#include <bit>

#include "frontend/api/memory.hpp"
#include "frontend/core/limits.hpp"

namespace indium::api {
namespace {

void pipe_info(const Memory& memory, cl_pipe_info name, const Reply& reply) {
  require(memory.is_pipe(), CL_INVALID_MEM_OBJECT, "expected a pipe");
  switch (name) {
    case CL_PIPE_PACKET_SIZE: return reply.value<cl_uint>(memory.pipe().packet_size);
    case CL_PIPE_MAX_PACKETS: return reply.value<cl_uint>(memory.pipe().max_packets);
    case CL_PIPE_PROPERTIES: return reply.list(memory.properties());
    default: Reply::unknown(name);
  }
}

}  // namespace

extern "C" {

cl_mem clCreatePipe(cl_context handle, cl_mem_flags flags, cl_uint packet_size, cl_uint max_packets,
                    const cl_pipe_properties* properties, cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    constexpr cl_mem_flags usual_flags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
    Context& context = unwrap<Context>(handle);
    require((flags & ~usual_flags) == 0, CL_INVALID_VALUE, "a pipe cannot have these flags");
    require(!properties, CL_INVALID_VALUE, "a pipe has no properties");
    require(packet_size != 0 && packet_size <= limits::pipe_packet_bytes && max_packets != 0,
            CL_INVALID_PIPE_SIZE, "a size is zero or above CL_DEVICE_PIPE_MAX_PACKET_SIZE");
    const uint64_t ring = std::bit_ceil(uint64_t{max_packets});
    const uint64_t size = sizeof(abi::PipeHeader) + ring * packet_size;
    require(ring <= abi::most_pipe_packets && size <= context.max_allocation(),
            CL_MEM_OBJECT_ALLOCATION_FAILURE, "the pipe is too large");

    const std::shared_ptr<Memory> pipe = make_memory(context,
                                                     {.flags = flags != 0 ? flags : usual_flags,
                                                      .size = size,
                                                      .pipe = {packet_size, max_packets}},
                                                     nullptr, {});
    pipe->initialize(abi::PipeHeader{.max_packets = max_packets,
                                     .ring_mask = static_cast<uint32_t>(ring - 1),
                                     .writers = {.available = static_cast<int32_t>(max_packets)}});
    return hand_out(pipe);
  });
}

cl_int clGetPipeInfo(cl_mem pipe, cl_pipe_info name, size_t capacity, void* value, size_t* size) {
  return guard(__func__, [&] { pipe_info(unwrap<Memory>(pipe), name, {capacity, value, size}); });
}

}  // extern "C"
}  // namespace indium::api
