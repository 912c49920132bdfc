// Limits that are the frontend's own, and so the same on every device.
#pragma once

#include <cstddef>

namespace indium::core::limits {

constexpr size_t parameter_bytes = 4096;
constexpr size_t constant_arguments = 256;
constexpr size_t image_arguments = 128;
constexpr size_t sampler_arguments = 128;
constexpr size_t pipe_arguments = 128;
constexpr size_t pipe_reservations = 1024;  // Any number works, but the query needs one.
constexpr size_t pipe_packet_bytes = size_t{1} << 16;
constexpr size_t printf_bytes = size_t{4} << 20;
// Of SVM and USM. Applications ask for pages, though only 128 bytes are promised.
constexpr size_t alignment = size_t{2} << 20;

constexpr size_t image_2d_side = 16384;
constexpr size_t image_3d_side = 2048;
constexpr size_t image_layers = 2048;
constexpr size_t image_buffer_texels = size_t{1} << 27;

}  // namespace indium::core::limits
