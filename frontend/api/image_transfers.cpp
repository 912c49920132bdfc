// Reading, writing, copying and filling images.
#include "frontend/api/enqueue.hpp"
#include "frontend/api/memory.hpp"
#include "frontend/api/transfers.hpp"
#include "frontend/core/image_format.hpp"

namespace indium::api {
namespace {

// The API puts a 1D array's layer second; ImageLayout has every kind of layer last.
abi::Extent3 layers_last(const ImageLayout& image, const size_t* values) {
  if (image.kind == abi::ImageKind::LineArray) return {values[0], values[2], values[1]};
  return {values[0], values[1], values[2]};
}

// Where the texels of `box` lie in the application's memory.
Box checked_host_box(const ImageLayout& image, const Box& box, size_t row_pitch,
                     size_t slice_pitch) {
  Box host = Box::packed(0, box.extent);
  if (row_pitch != 0) host.row_pitch = row_pitch;
  require(host.row_pitch >= box.extent[0], CL_INVALID_VALUE, "the row pitch is too small");
  require(image.has_slices() || slice_pitch == 0, CL_INVALID_VALUE,
          "a slice pitch is given for an image without slices");
  const uint64_t slice = saturating_multiply(host.row_pitch, box.extent[1]);
  host.slice_pitch = slice_pitch != 0 ? slice_pitch : slice;
  require(host.slice_pitch >= slice, CL_INVALID_VALUE, "the slice pitch is too small");
  return host;
}

// The same rows, counted as `extent` counts them. A 1D array's layers can meet a 2D image's rows.
Box reshaped(Box box, const abi::Extent3& extent) {
  if (box.extent == extent) return box;
  return {box.offset, extent, box.slice_pitch, box.slice_pitch * extent[1]};
}

struct BufferAndImage {
  Place buffer;
  Place image;
};

BufferAndImage checked_buffer_and_image(const Queue& queue, cl_mem buffer_handle, size_t offset,
                                        cl_mem image_handle, const size_t* origin,
                                        const size_t* region) {
  Memory& buffer = unwrap_buffer(queue.context(), buffer_handle);
  Memory& image = unwrap_image(queue.context(), image_handle);
  require(image.image().kind != abi::ImageKind::Buffer || image.parent() != &buffer,
          CL_INVALID_MEM_OBJECT, "the image was created from the buffer");
  const Box box = checked_image_box(queue, image, origin, region);
  return {checked_place(buffer, Box::packed(offset, box.extent)), image.place(box)};
}

}  // namespace

Box checked_image_box(const Queue& queue, const Memory& memory, const size_t* origin,
                      const size_t* region) {
  const ImageLayout& image = memory.image();
  require(queue.device().has_images(), CL_INVALID_OPERATION, "the device has no images");
  require(supports_format(queue.device(), image.format, image.kind), CL_IMAGE_FORMAT_NOT_SUPPORTED,
          "the device lacks the image's format");
  require(origin && region, CL_INVALID_VALUE, "the origin or the region is null");
  const abi::Extent3 start = layers_last(image, origin);
  const abi::Extent3 extent = layers_last(image, region);
  for (size_t axis = 0; axis < extent.size(); ++axis)
    require(extent[axis] != 0 && saturating_add(start[axis], extent[axis]) <= image.extent[axis],
            CL_INVALID_VALUE, "the region is empty or out of bounds");
  return image.box(start, extent);
}

Command copy_image(const Queue& queue, cl_mem source, cl_mem destination,
                   const size_t* source_origin, const size_t* destination_origin,
                   const size_t* region) {
  Memory& from = unwrap_image(queue.context(), source);
  Memory& to = unwrap_image(queue.context(), destination);
  require(from.image().format == to.image().format, CL_IMAGE_FORMAT_MISMATCH, "the formats differ");
  Box from_box = checked_image_box(queue, from, source_origin, region);
  Box to_box = checked_image_box(queue, to, destination_origin, region);
  if (from.image().kind == abi::ImageKind::LineArray)
    from_box = reshaped(from_box, to_box.extent);
  else
    to_box = reshaped(to_box, from_box.extent);
  return checked_copy(CL_COMMAND_COPY_IMAGE, queue, to.place(to_box), from.place(from_box));
}

Command copy_image_to_buffer(const Queue& queue, cl_mem image, cl_mem buffer, const size_t* origin,
                             const size_t* region, size_t offset) {
  const BufferAndImage both =
      checked_buffer_and_image(queue, buffer, offset, image, origin, region);
  return Command::copy(CL_COMMAND_COPY_IMAGE_TO_BUFFER, queue.device(), both.buffer, both.image);
}

Command copy_buffer_to_image(const Queue& queue, cl_mem buffer, cl_mem image, size_t offset,
                             const size_t* origin, const size_t* region) {
  const BufferAndImage both =
      checked_buffer_and_image(queue, buffer, offset, image, origin, region);
  return Command::copy(CL_COMMAND_COPY_BUFFER_TO_IMAGE, queue.device(), both.image, both.buffer);
}

Command fill_image(const Queue& queue, cl_mem handle, const void* color, const size_t* origin,
                   const size_t* region) {
  Memory& image = unwrap_image(queue.context(), handle);
  const Box box = checked_image_box(queue, image, origin, region);
  require(color, CL_INVALID_VALUE, "the colour is null");
  return Command::fill(CL_COMMAND_FILL_IMAGE, queue.device(), image.place(box),
                       pack_color(image.image().format, color));
}

extern "C" {

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem handle, cl_bool blocking,
                          const size_t* origin, const size_t* region, size_t row_pitch,
                          size_t slice_pitch, void* pointer, cl_uint num_waits,
                          const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event, blocking}, [&](Queue& q) {
    Memory& image = unwrap_image(q.context(), handle);
    const Box box = checked_image_box(q, image, origin, region);
    return read_to_host(CL_COMMAND_READ_IMAGE, q, image, image.place(box), pointer,
                        checked_host_box(image.image(), box, row_pitch, slice_pitch));
  });
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem handle, cl_bool blocking,
                           const size_t* origin, const size_t* region, size_t row_pitch,
                           size_t slice_pitch, const void* pointer, cl_uint num_waits,
                           const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event, blocking}, [&](Queue& q) {
    Memory& image = unwrap_image(q.context(), handle);
    const Box box = checked_image_box(q, image, origin, region);
    return write_from_host(CL_COMMAND_WRITE_IMAGE, q, image, image.place(box), pointer,
                           checked_host_box(image.image(), box, row_pitch, slice_pitch));
  });
}

cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem source, cl_mem destination,
                          const size_t* from, const size_t* to, const size_t* region,
                          cl_uint num_waits, const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event},
                 [&](Queue& q) { return copy_image(q, source, destination, from, to, region); });
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                  const size_t* origin, const size_t* region, size_t offset,
                                  cl_uint num_waits, const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event}, [&](Queue& q) {
    return copy_image_to_buffer(q, image, buffer, origin, region, offset);
  });
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                  size_t offset, const size_t* origin, const size_t* region,
                                  cl_uint num_waits, const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event}, [&](Queue& q) {
    return copy_buffer_to_image(q, buffer, image, offset, origin, region);
  });
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void* color,
                          const size_t* origin, const size_t* region, cl_uint num_waits,
                          const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event},
                 [&](Queue& q) { return fill_image(q, image, color, origin, region); });
}

}  // extern "C"
}  // namespace indium::api
