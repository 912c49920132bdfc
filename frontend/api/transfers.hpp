// Checks a transfer's parameters and builds its command, to enqueue or to record.
#pragma once

#include "frontend/api/enqueue.hpp"
#include "frontend/core/memory.hpp"
#include "frontend/core/queue.hpp"

namespace indium::api {

using namespace core;

// One side of a rectangular transfer. Pitches of zero pack tightly.
struct Rectangle {
  const size_t* origin;
  size_t row_pitch;
  size_t slice_pitch;
};

// `box` must lie inside the buffer.
Place checked_place(Memory& buffer, const Box& box);
Place checked_host_place(const void* pointer, const Box& box);
// In an SVM or USM allocation, or anywhere else in the host's memory.
Place checked_shared_place(const Queue& queue, const void* pointer, size_t size);
// The bytes of a box of texels, from the start of the image.
Box checked_image_box(const Queue& queue, const Memory& image, const size_t* origin,
                      const size_t* region);
// The pattern must be an OpenCL type that `start` is aligned to and `size` is a multiple of.
util::ByteView checked_pattern(const void* pattern, size_t pattern_size, uint64_t start,
                               size_t size);
Command checked_copy(cl_command_type type, const Queue& queue, Place destination, Place source);

// These take the parameters of their clEnqueue function, in its order.
Command copy_buffer(const Queue& queue, cl_mem source, cl_mem destination, size_t source_offset,
                    size_t destination_offset, size_t size);
Command copy_buffer_rect(const Queue& queue, cl_mem source, cl_mem destination,
                         const Rectangle& from, const Rectangle& to, const size_t* region);
Command fill_buffer(const Queue& queue, cl_mem buffer, const void* pattern, size_t pattern_size,
                    size_t offset, size_t size);

Command copy_image(const Queue& queue, cl_mem source, cl_mem destination,
                   const size_t* source_origin, const size_t* destination_origin,
                   const size_t* region);
Command copy_image_to_buffer(const Queue& queue, cl_mem image, cl_mem buffer, const size_t* origin,
                             const size_t* region, size_t offset);
Command copy_buffer_to_image(const Queue& queue, cl_mem buffer, cl_mem image, size_t offset,
                             const size_t* origin, const size_t* region);
Command fill_image(const Queue& queue, cl_mem image, const void* color, const size_t* origin,
                   const size_t* region);

// For SVM and USM alike.
Command copy_pointers(cl_command_type type, const Queue& queue, void* destination,
                      const void* source, size_t size);
Command fill_pointer(cl_command_type type, const Queue& queue, void* destination,
                     const void* pattern, size_t pattern_size, size_t size);

// To or from the application's own memory.
Command read_to_host(cl_command_type type, const Queue& queue, Memory& memory, Place place,
                     void* pointer, const Box& host_box);
Command write_from_host(cl_command_type type, const Queue& queue, Memory& memory, Place place,
                        const void* pointer, const Box& host_box);

void check_map_flags(cl_map_flags flags);
// These keep `mappings` as it was if they fail. Memory of the host's own has none.
void submit_map(cl_command_type type, Queue& queue, Mappings* mappings, const void* pointer,
                const Place& place, cl_map_flags flags, Events waits, const Ordering& ordering);
// False, with nothing done, if `pointer` is not among them.
bool submit_unmap(cl_command_type type, Queue& queue, Mappings& mappings, const void* pointer,
                  std::shared_ptr<Storage> storage, Events waits, const Ordering& ordering);
Command migrate(cl_command_type type, std::span<const Place> places, cl_mem_migration_flags flags);

}  // namespace indium::api
