#include <algorithm>

#include "frontend/api/external.hpp"
#include "frontend/api/memory.hpp"
#include "frontend/core/image_format.hpp"
#include "frontend/core/limits.hpp"

namespace indium::api {
namespace {

using Kind = abi::ImageKind;

// In the order of abi::ImageKind.
constexpr cl_mem_object_type object_types[] = {CL_MEM_OBJECT_BUFFER,  CL_MEM_OBJECT_IMAGE1D_BUFFER,
                                               CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_ARRAY,
                                               CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY,
                                               CL_MEM_OBJECT_IMAGE3D};

Kind checked_kind(cl_mem_object_type type, cl_int error) {
  const auto* found = std::find(std::begin(object_types) + 1, std::end(object_types), type);
  require(found != std::end(object_types), error, "unknown image type");
  return static_cast<Kind>(found - object_types);
}

bool is_array(Kind kind) { return kind == Kind::LineArray || kind == Kind::PlaneArray; }
bool has_rows(Kind kind) { return kind >= Kind::Plane; }

abi::Extent3 checked_extent(Kind kind, const cl_image_desc& desc) {
  const bool is_volume = kind == Kind::Volume;
  const abi::Extent3 extent{desc.image_width, has_rows(kind) ? desc.image_height : 1,
                            is_volume        ? desc.image_depth
                            : is_array(kind) ? desc.image_array_size
                                             : 1};
  const size_t side = is_volume              ? limits::image_3d_side
                      : kind == Kind::Buffer ? limits::image_buffer_texels
                                             : limits::image_2d_side;
  require(std::ranges::min(extent) != 0, CL_INVALID_IMAGE_DESCRIPTOR, "a dimension is zero");
  require(extent[0] <= side && extent[1] <= side &&
              extent[2] <= (is_volume ? side : limits::image_layers),
          CL_INVALID_IMAGE_SIZE, "a dimension is above the device's limit");
  return extent;
}

// Pitches of zero pack tightly.
void set_pitches(ImageLayout& layout, size_t row_pitch, size_t slice_pitch) {
  const uint64_t row = layout.extent[0] * layout.texel_size;
  layout.row_pitch = row_pitch != 0 ? row_pitch : row;
  require(layout.row_pitch >= row && layout.row_pitch % layout.texel_size == 0,
          CL_INVALID_IMAGE_DESCRIPTOR, "the row pitch is too small or not a number of texels");
  const uint64_t slice = saturating_multiply(layout.row_pitch, layout.extent[1]);
  layout.slice_pitch = slice_pitch != 0 && layout.has_slices() ? slice_pitch : slice;
  require(layout.slice_pitch >= slice && layout.slice_pitch % layout.row_pitch == 0,
          CL_INVALID_IMAGE_DESCRIPTOR, "the slice pitch is too small or not a number of rows");
}

void check_supported(const Context& context, const ImageLayout& layout) {
  require(std::ranges::any_of(context.roots(),
                              [&](const Device* device) {
                                return supports_format(*device, layout.format, layout.kind);
                              }),
          CL_IMAGE_FORMAT_NOT_SUPPORTED, "no device supports the format for this type of image");
}

std::shared_ptr<Memory> make_view(Context& context, Memory::Desc desc, cl_mem parent_handle) {
  Memory& parent = unwrap_in<Memory>(context, parent_handle, CL_INVALID_IMAGE_DESCRIPTOR);
  require(!parent.is_pipe(), CL_INVALID_IMAGE_DESCRIPTOR, "an image cannot be made from a pipe");
  desc.flags = checked_view_flags(desc.flags, parent);
  ImageLayout& layout = desc.image;
  if (parent.is_image()) {
    const ImageLayout& original = parent.image();
    require(layout.kind == Kind::Plane && original.kind == Kind::Plane &&
                layout.extent == original.extent,
            CL_INVALID_IMAGE_DESCRIPTOR, "an image's view must be a 2D image of the same size");
    require(can_reinterpret(layout.format, original.format), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the format does not match the original image's");
    set_pitches(layout, original.row_pitch, 0);
  } else {
    require(layout.kind == Kind::Buffer || layout.kind == Kind::Plane, CL_INVALID_IMAGE_DESCRIPTOR,
            "this type of image cannot be made from a buffer");
    require(layout.byte_size() <= parent.size(), CL_INVALID_IMAGE_SIZE,
            "the image is larger than its buffer");
  }
  desc.size = layout.byte_size();
  return Object::make_with_destructor_callbacks<Memory>(parent, std::move(desc), 0);
}

std::shared_ptr<Memory> make_image(Context& context, Memory::Desc desc, void* host_pointer) {
  require(desc.image.kind != Kind::Buffer, CL_INVALID_IMAGE_DESCRIPTOR, "no buffer is given");
  const Box host_box = desc.image.whole();
  if (!(desc.flags & CL_MEM_USE_HOST_PTR)) set_pitches(desc.image, 0, 0);
  desc.flags = checked_flags(desc.flags);
  desc.size = desc.image.byte_size();
  require(desc.size <= context.max_allocation(), CL_INVALID_IMAGE_SIZE,
          "the image is above CL_DEVICE_MAX_MEM_ALLOC_SIZE");
  return make_memory(context, std::move(desc), host_pointer, host_box);
}

// OpenCL 1.1 has no descriptor, and so another code for its faults.
cl_mem create_image_1_1(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                        const cl_image_desc& desc, void* host_pointer, cl_int* errcode) {
  cl_mem image = clCreateImage(context, flags, format, &desc, host_pointer, errcode);
  if (errcode && *errcode == CL_INVALID_IMAGE_DESCRIPTOR) *errcode = CL_INVALID_IMAGE_SIZE;
  return image;
}

void image_info(const Memory& memory, cl_image_info name, const Reply& reply) {
  require(memory.is_image(), CL_INVALID_MEM_OBJECT, "expected an image, not a buffer");
  const ImageLayout& image = memory.image();
  const Memory* parent = memory.parent();
  switch (name) {
    case CL_IMAGE_FORMAT: return reply.value<cl_image_format>(to_opencl(image.format));
    case CL_IMAGE_ELEMENT_SIZE: return reply.value<size_t>(image.texel_size);
    case CL_IMAGE_ROW_PITCH: return reply.value<size_t>(image.row_pitch);
    case CL_IMAGE_SLICE_PITCH:
      return reply.value<size_t>(image.has_slices() ? image.slice_pitch : 0);
    case CL_IMAGE_WIDTH: return reply.value<size_t>(image.extent[0]);
    case CL_IMAGE_HEIGHT: return reply.value<size_t>(has_rows(image.kind) ? image.extent[1] : 0);
    case CL_IMAGE_DEPTH:
      return reply.value<size_t>(image.kind == Kind::Volume ? image.extent[2] : 0);
    case CL_IMAGE_ARRAY_SIZE:
      return reply.value<size_t>(is_array(image.kind) ? image.extent[2] : 0);
    case CL_IMAGE_BUFFER:
      return reply.value<cl_mem>(parent && !parent->is_image() ? parent->handle() : nullptr);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES: return reply.value<cl_uint>(0);
    default: Reply::unknown(name);
  }
}

}  // namespace

cl_mem_object_type object_type(Kind kind) { return object_types[static_cast<size_t>(kind)]; }

ImageLayout checked_layout(const Context& context, const cl_image_format* format,
                           const cl_image_desc* desc) {
  require(format, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format is null");
  ImageLayout layout{.format = checked_format(*format)};
  require(desc, CL_INVALID_IMAGE_DESCRIPTOR, "the descriptor is null");
  require(desc->num_mip_levels == 0 && desc->num_samples == 0, CL_INVALID_IMAGE_DESCRIPTOR,
          "mip levels and samples are not supported");
  layout.kind = checked_kind(desc->image_type, CL_INVALID_IMAGE_DESCRIPTOR);
  layout.texel_size = texel_size(layout.format);
  layout.extent = checked_extent(layout.kind, *desc);
  set_pitches(layout, desc->image_row_pitch, desc->image_slice_pitch);
  check_supported(context, layout);
  return layout;
}

extern "C" {

cl_mem clCreateImageWithProperties(cl_context handle, const cl_mem_properties* properties,
                                   cl_mem_flags flags, const cl_image_format* format,
                                   const cl_image_desc* given, void* host_pointer,
                                   cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    Context& context = unwrap<Context>(handle);
    require(context.any_device(&Device::has_images), CL_INVALID_OPERATION, "no device has images");
    checked_flags(flags);
    Memory::Desc desc{.flags = flags,
                      .properties = checked_properties(
                          properties,
                          {CL_MEM_DEVICE_HANDLE_LIST_KHR, CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR,
                           CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR},
                          CL_INVALID_PROPERTY),
                      .image = checked_layout(context, format, given)};
    if (is_import(desc.properties)) {
      require(!given->buffer && desc.image.kind != Kind::Buffer, CL_INVALID_IMAGE_DESCRIPTOR,
              "an image cannot be both external and a view of another object");
      desc.size = desc.image.byte_size();
      return hand_out(import_memory(context, std::move(desc), host_pointer));
    }
    if (given->buffer) {
      require(!host_pointer || (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)),
              CL_INVALID_HOST_PTR, "a view takes no host_ptr");
      return hand_out(make_view(context, std::move(desc), given->buffer));
    }
    check_host_pointer(flags, host_pointer);
    require(host_pointer || (given->image_row_pitch == 0 && given->image_slice_pitch == 0),
            CL_INVALID_IMAGE_DESCRIPTOR, "a pitch is given without host_ptr");
    return hand_out(make_image(context, std::move(desc), host_pointer));
  });
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                     const cl_image_desc* desc, void* host_pointer, cl_int* errcode) {
  return clCreateImageWithProperties(context, nullptr, flags, format, desc, host_pointer, errcode);
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                       size_t width, size_t height, size_t row_pitch, void* host_pointer,
                       cl_int* errcode) {
  return create_image_1_1(context, flags, format,
                          {CL_MEM_OBJECT_IMAGE2D, width, height, 1, 1, row_pitch}, host_pointer,
                          errcode);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                       size_t width, size_t height, size_t depth, size_t row_pitch,
                       size_t slice_pitch, void* host_pointer, cl_int* errcode) {
  return create_image_1_1(context, flags, format,
                          {CL_MEM_OBJECT_IMAGE3D, width, height, depth, 1, row_pitch, slice_pitch},
                          host_pointer, errcode);
}

cl_int clGetSupportedImageFormats(cl_context handle, cl_mem_flags flags, cl_mem_object_type type,
                                  cl_uint capacity, cl_image_format* formats, cl_uint* count) {
  return guard(__func__, [&] {
    const Context& context = unwrap<Context>(handle);
    checked_flags(flags & ~CL_MEM_KERNEL_READ_AND_WRITE);
    require(!formats || capacity != 0, CL_INVALID_VALUE, "there is no room for a result");
    const std::vector<abi::ImageFormat> found =
        supported_formats(context, checked_kind(type, CL_INVALID_VALUE));
    for (size_t i = 0; formats && i < std::min<size_t>(capacity, found.size()); ++i)
      formats[i] = to_opencl(found[i]);
    if (count) *count = found.size();
  });
}

cl_int clGetImageInfo(cl_mem image, cl_image_info name, size_t capacity, void* value,
                      size_t* size) {
  return guard(__func__, [&] { image_info(unwrap<Memory>(image), name, {capacity, value, size}); });
}

}  // extern "C"
}  // namespace indium::api
