// Images and samplers as kernels see them.
#pragma once

#include <cstdint>

namespace indium::abi {

// Numbered as in SPIR-V, which is OpenCL's value less CL_R.
enum class ChannelOrder : uint32_t {
  R,
  A,
  RG,
  RA,
  RGB,
  RGBA,
  BGRA,
  ARGB,
  Intensity,
  Luminance,
  Rx,
  RGx,
  RGBx,
  Depth,
  DepthStencil,
  sRGB,
  sRGBx,
  sRGBA,
  sBGRA,
  ABGR
};

// Numbered as in SPIR-V, which is OpenCL's value less CL_SNORM_INT8.
enum class ChannelType : uint32_t {
  SNorm8,
  SNorm16,
  UNorm8,
  UNorm16,
  UNorm565,
  UNorm555,
  UNorm101010,
  SInt8,
  SInt16,
  SInt32,
  UInt8,
  UInt16,
  UInt32,
  Half,
  Float
};

struct ImageFormat {
  ChannelOrder order = ChannelOrder::R;
  ChannelType type = ChannelType::UNorm8;
  bool operator==(const ImageFormat&) const = default;
};

enum class ImageKind : uint8_t { None, Buffer, Line, LineArray, Plane, PlaneArray, Volume };

// The filters for which a driver has made texture objects of an image.
enum class Textures : uint32_t { None, Nearest, NearestAndLinear };

// An image argument in the launch block. Unused extents are 1.
struct ImageDescriptor {
  uint64_t address;
  uint64_t row_pitch;
  uint64_t slice_pitch;  // Between slices of a volume, and between layers of either array kind.
  uint32_t width;
  uint32_t height;
  uint32_t depth;  // Slices of a volume, or layers of either array kind.
  uint32_t texel_size;
  ImageFormat format;
  // The rest is set only by a driver's pipe::ImageView.
  uint64_t nearest_texture = 0;
  uint64_t linear_texture = 0;
  Textures textures = Textures::None;
  uint32_t padding = 0;
};

// A sampler is 32 bits, with the values of OpenCL C's CLK_ constants.
namespace sampler {
constexpr uint32_t normalized_coordinates = 0x1;
constexpr uint32_t address_mask = 0xe;
constexpr uint32_t address_none = 0x0;
constexpr uint32_t address_clamp_to_edge = 0x2;
constexpr uint32_t address_clamp = 0x4;
constexpr uint32_t address_repeat = 0x6;
constexpr uint32_t address_mirrored_repeat = 0x8;
constexpr uint32_t filter_nearest = 0x10;
constexpr uint32_t filter_linear = 0x20;
}  // namespace sampler

}  // namespace indium::abi
