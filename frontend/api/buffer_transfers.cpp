// Reading, writing, copying and filling buffers.
#include <bit>

#include "frontend/api/enqueue.hpp"
#include "frontend/api/memory.hpp"
#include "frontend/api/transfers.hpp"

namespace indium::api {
namespace {

Box checked_box(const Rectangle& side, const size_t* region) {
  require(side.origin && region, CL_INVALID_VALUE, "an origin or the region is null");
  require(region[0] != 0 && region[1] != 0 && region[2] != 0, CL_INVALID_VALUE,
          "the region is empty");
  const uint64_t row_pitch = side.row_pitch != 0 ? side.row_pitch : region[0];
  require(row_pitch >= region[0], CL_INVALID_VALUE, "a row pitch is less than the region's width");
  const uint64_t slice = saturating_multiply(row_pitch, region[1]);
  const uint64_t slice_pitch = side.slice_pitch != 0 ? side.slice_pitch : slice;
  require(slice_pitch >= slice && slice_pitch % row_pitch == 0, CL_INVALID_VALUE,
          "a slice pitch is too small or not a number of rows");
  return {offset_of(0, {side.origin[0], side.origin[1], side.origin[2]}, row_pitch, slice_pitch),
          {region[0], region[1], region[2]},
          row_pitch,
          slice_pitch};
}

}  // namespace

Place checked_host_place(const void* pointer, const Box& box) {
  require(pointer, CL_INVALID_VALUE, "the host pointer is null");
  require(saturating_add(reinterpret_cast<uintptr_t>(pointer), box.end()) != UINT64_MAX,
          CL_INVALID_VALUE, "the host region runs past the address space");
  return Place::on_host(pointer, box);
}

Place checked_place(Memory& buffer, const Box& box) {
  require(box.end() <= buffer.size(), CL_INVALID_VALUE, "the region is out of bounds");
  return buffer.place(box);
}

util::ByteView checked_pattern(const void* pattern, size_t pattern_size, uint64_t start,
                               size_t size) {
  require(pattern && std::has_single_bit(pattern_size) && pattern_size <= abi::max_alignment,
          CL_INVALID_VALUE, "the pattern is null or not the size of an OpenCL type");
  require(start % pattern_size == 0 && size % pattern_size == 0, CL_INVALID_VALUE,
          "the start or the size is not a multiple of the pattern's size");
  return bytes_at(pattern, pattern_size);
}

Command checked_copy(cl_command_type type, const Queue& queue, Place destination, Place source) {
  require(!overlap(destination, source), CL_MEM_COPY_OVERLAP, "the regions overlap");
  return Command::copy(type, queue.device(), std::move(destination), std::move(source));
}

Command read_to_host(cl_command_type type, const Queue& queue, Memory& memory, Place place,
                     void* pointer, const Box& host_box) {
  Place host = checked_host_place(pointer, host_box);
  check_host_reads(memory);
  return Command::copy(type, queue.device(), std::move(host), std::move(place));
}

Command write_from_host(cl_command_type type, const Queue& queue, Memory& memory, Place place,
                        const void* pointer, const Box& host_box) {
  Place host = checked_host_place(pointer, host_box);
  check_host_writes(memory);
  return Command::copy(type, queue.device(), std::move(place), std::move(host));
}

Command copy_buffer(const Queue& queue, cl_mem source, cl_mem destination, size_t source_offset,
                    size_t destination_offset, size_t size) {
  Memory& from = unwrap_buffer(queue.context(), source);
  Memory& to = unwrap_buffer(queue.context(), destination);
  return checked_copy(CL_COMMAND_COPY_BUFFER, queue,
                      checked_place(to, Box::linear(destination_offset, size)),
                      checked_place(from, Box::linear(source_offset, size)));
}

Command copy_buffer_rect(const Queue& queue, cl_mem source, cl_mem destination,
                         const Rectangle& from, const Rectangle& to, const size_t* region) {
  Memory& source_buffer = unwrap_buffer(queue.context(), source);
  Memory& destination_buffer = unwrap_buffer(queue.context(), destination);
  const Box source_box = checked_box(from, region);
  const Box destination_box = checked_box(to, region);
  require(source != destination || source_box.row_pitch == destination_box.row_pitch ||
              source_box.slice_pitch == destination_box.slice_pitch,
          CL_INVALID_VALUE, "within one buffer, both pitches differ");
  return checked_copy(CL_COMMAND_COPY_BUFFER_RECT, queue,
                      checked_place(destination_buffer, destination_box),
                      checked_place(source_buffer, source_box));
}

Command fill_buffer(const Queue& queue, cl_mem buffer, const void* pattern, size_t pattern_size,
                    size_t offset, size_t size) {
  Place place = checked_place(unwrap_buffer(queue.context(), buffer), Box::linear(offset, size));
  return Command::fill(CL_COMMAND_FILL_BUFFER, queue.device(), std::move(place),
                       checked_pattern(pattern, pattern_size, offset, size));
}

extern "C" {

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem handle, cl_bool blocking, size_t offset,
                           size_t size, void* pointer, cl_uint num_waits, const cl_event* waits,
                           cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event, blocking}, [&](Queue& q) {
    Memory& buffer = unwrap_buffer(q.context(), handle);
    return read_to_host(CL_COMMAND_READ_BUFFER, q, buffer,
                        checked_place(buffer, Box::linear(offset, size)), pointer,
                        Box::linear(0, size));
  });
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem handle, cl_bool blocking, size_t offset,
                            size_t size, const void* pointer, cl_uint num_waits,
                            const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event, blocking}, [&](Queue& q) {
    Memory& buffer = unwrap_buffer(q.context(), handle);
    return write_from_host(CL_COMMAND_WRITE_BUFFER, q, buffer,
                           checked_place(buffer, Box::linear(offset, size)), pointer,
                           Box::linear(0, size));
  });
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem handle, cl_bool blocking,
                               const size_t* origin, const size_t* host_origin,
                               const size_t* region, size_t row_pitch, size_t slice_pitch,
                               size_t host_row_pitch, size_t host_slice_pitch, void* pointer,
                               cl_uint num_waits, const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event, blocking}, [&](Queue& q) {
    Memory& buffer = unwrap_buffer(q.context(), handle);
    return read_to_host(
        CL_COMMAND_READ_BUFFER_RECT, q, buffer,
        checked_place(buffer, checked_box({origin, row_pitch, slice_pitch}, region)), pointer,
        checked_box({host_origin, host_row_pitch, host_slice_pitch}, region));
  });
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem handle, cl_bool blocking,
                                const size_t* origin, const size_t* host_origin,
                                const size_t* region, size_t row_pitch, size_t slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void* pointer,
                                cl_uint num_waits, const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event, blocking}, [&](Queue& q) {
    Memory& buffer = unwrap_buffer(q.context(), handle);
    return write_from_host(
        CL_COMMAND_WRITE_BUFFER_RECT, q, buffer,
        checked_place(buffer, checked_box({origin, row_pitch, slice_pitch}, region)), pointer,
        checked_box({host_origin, host_row_pitch, host_slice_pitch}, region));
  });
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem destination,
                           size_t source_offset, size_t destination_offset, size_t size,
                           cl_uint num_waits, const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event}, [&](Queue& q) {
    return copy_buffer(q, source, destination, source_offset, destination_offset, size);
  });
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem source, cl_mem destination,
                               const size_t* from, const size_t* to, const size_t* region,
                               size_t from_row_pitch, size_t from_slice_pitch, size_t to_row_pitch,
                               size_t to_slice_pitch, cl_uint num_waits, const cl_event* waits,
                               cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event}, [&](Queue& q) {
    return copy_buffer_rect(q, source, destination, {from, from_row_pitch, from_slice_pitch},
                            {to, to_row_pitch, to_slice_pitch}, region);
  });
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void* pattern,
                           size_t pattern_size, size_t offset, size_t size, cl_uint num_waits,
                           const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event}, [&](Queue& q) {
    return fill_buffer(q, buffer, pattern, pattern_size, offset, size);
  });
}

}  // extern "C"
}  // namespace indium::api
