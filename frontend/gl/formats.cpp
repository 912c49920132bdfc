#include "frontend/gl/formats.hpp"

#include <GL/glcorearb.h>

#include "frontend/core/error.hpp"

namespace indium::gl {
namespace {

struct Order {
  cl_channel_order opencl;
  GLenum components;
  GLenum integer_components;
};
constexpr Order orders[] = {{CL_R, GL_RED, GL_RED_INTEGER},
                            {CL_RG, GL_RG, GL_RG_INTEGER},
                            {CL_RGBA, GL_RGBA, GL_RGBA_INTEGER}};

struct Channels {
  cl_channel_type opencl;
  GLenum type;
  GLenum internal[std::size(orders)];
};
constexpr Channels channels[] = {
    {CL_UNORM_INT8, GL_UNSIGNED_BYTE, {GL_R8, GL_RG8, GL_RGBA8}},
    // An application may leave the size open.
    {CL_UNORM_INT8, GL_UNSIGNED_BYTE, {GL_RED, GL_RG, GL_RGBA}},
    {CL_UNORM_INT16, GL_UNSIGNED_SHORT, {GL_R16, GL_RG16, GL_RGBA16}},
    {CL_SNORM_INT8, GL_BYTE, {GL_R8_SNORM, GL_RG8_SNORM, GL_RGBA8_SNORM}},
    {CL_SNORM_INT16, GL_SHORT, {GL_R16_SNORM, GL_RG16_SNORM, GL_RGBA16_SNORM}},
    {CL_HALF_FLOAT, GL_HALF_FLOAT, {GL_R16F, GL_RG16F, GL_RGBA16F}},
    {CL_FLOAT, GL_FLOAT, {GL_R32F, GL_RG32F, GL_RGBA32F}},
    {CL_SIGNED_INT8, GL_BYTE, {GL_R8I, GL_RG8I, GL_RGBA8I}},
    {CL_SIGNED_INT16, GL_SHORT, {GL_R16I, GL_RG16I, GL_RGBA16I}},
    {CL_SIGNED_INT32, GL_INT, {GL_R32I, GL_RG32I, GL_RGBA32I}},
    {CL_UNSIGNED_INT8, GL_UNSIGNED_BYTE, {GL_R8UI, GL_RG8UI, GL_RGBA8UI}},
    {CL_UNSIGNED_INT16, GL_UNSIGNED_SHORT, {GL_R16UI, GL_RG16UI, GL_RGBA16UI}},
    {CL_UNSIGNED_INT32, GL_UNSIGNED_INT, {GL_R32UI, GL_RG32UI, GL_RGBA32UI}},
};

}  // namespace

Format find_format(cl_GLenum internal) {
  if (internal == GL_SRGB8_ALPHA8 || internal == GL_SRGB_ALPHA)
    return {internal, GL_RGBA, GL_UNSIGNED_BYTE, {CL_sRGBA, CL_UNORM_INT8}};
  for (const Channels& each : channels) {
    const bool is_integer = each.opencl >= CL_SIGNED_INT8 && each.opencl <= CL_UNSIGNED_INT32;
    for (size_t index = 0; index < std::size(orders); ++index)
      if (const Order& order = orders[index]; each.internal[index] == internal)
        return {internal,
                is_integer ? order.integer_components : order.components,
                each.type,
                {order.opencl, each.opencl}};
  }
  core::fail(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "OpenCL has no format like the OpenGL object's");
}

}  // namespace indium::gl
