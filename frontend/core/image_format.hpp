// OpenCL's image formats.
#pragma once

#include <vector>

#include "frontend/core/context.hpp"
#include "nir-lite/abi/image.hpp"
#include "util/bytes.hpp"

namespace indium::core {

// Throws unless the order and the type exist and go together.
abi::ImageFormat checked_format(const cl_image_format& format);
cl_image_format to_opencl(abi::ImageFormat format);

uint32_t texel_size(abi::ImageFormat format);

// Kernels can read and write every format that a device has.
bool supports_format(const Device& device, abi::ImageFormat format, abi::ImageKind kind);
// Those that any device of the context supports.
std::vector<abi::ImageFormat> supported_formats(const Context& context, abi::ImageKind kind);

// Whether an image of one format may be a view of an image of the other.
bool can_reinterpret(abi::ImageFormat a, abi::ImageFormat b);

// The texel for clEnqueueFillImage's colour.
util::Bytes pack_color(abi::ImageFormat format, const void* color);

}  // namespace indium::core
