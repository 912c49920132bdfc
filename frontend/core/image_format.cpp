#include "frontend/core/image_format.hpp"

#include <CL/cl_half.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "util/float_mode.hpp"

namespace indium::core {
namespace {

using Order = abi::ChannelOrder;
using Type = abi::ChannelType;

// The channels of each order as they lie in memory; x is padding.
std::string_view channels(Order order) {
  constexpr std::string_view by_order[] = {"r",    "a",   "rg",   "ra",   "rgb",  "rgba", "bgra",
                                           "argb", "r",   "r",    "rx",   "rgx",  "rgbx", "r",
                                           "",     "rgb", "rgbx", "rgba", "bgra", "abgr"};
  return by_order[static_cast<size_t>(order)];
}

bool is_srgb(Order order) { return order >= Order::sRGB && order <= Order::sBGRA; }
bool is_packed(Type type) { return type >= Type::UNorm565 && type <= Type::UNorm101010; }
bool is_integer(Type type) { return type >= Type::SInt8 && type <= Type::UInt32; }

// Of one channel, or of the whole of a packed texel.
uint32_t type_size(Type type) {
  constexpr uint8_t by_type[] = {1, 2, 1, 2, 2, 2, 4, 1, 2, 4, 1, 2, 4, 2, 4};
  return by_type[static_cast<size_t>(type)];
}

bool go_together(Order order, Type type) {
  if (is_srgb(order)) return type == Type::UNorm8;
  switch (order) {
    case Order::RGB:
    case Order::RGBx: return is_packed(type);
    case Order::Intensity:
    case Order::Luminance: return !is_packed(type) && !is_integer(type);
    case Order::Depth: return type == Type::UNorm16 || type == Type::Float;
    case Order::DepthStencil: return false;
    default: return !is_packed(type);
  }
}

Order without_srgb(Order order) {
  switch (order) {
    case Order::sRGB: return Order::RGB;
    case Order::sRGBx: return Order::RGBx;
    case Order::sRGBA: return Order::RGBA;
    case Order::sBGRA: return Order::BGRA;
    default: return order;
  }
}

// Rounds to the nearest even, whatever rounding mode the application has set.
uint32_t normalize(float value, float lowest, int bits) {
  if (std::isnan(value)) return 0;
  const double scaled = std::clamp(value, lowest, 1.0F) * static_cast<float>((1 << bits) - 1);
  return static_cast<int32_t>(scaled - std::remainder(scaled, 1.0));
}

float encode_srgb(float linear) {
  if (!(linear > 0.0031308F)) return linear * 12.92F;
  return static_cast<float>(1.055 * std::pow(linear, 1 / 2.4) - 0.055);
}

// `word` holds a float or an integer, as the type asks.
uint32_t pack_channel(Type type, uint32_t word) {
  const auto real = std::bit_cast<float>(word);
  const auto integer = static_cast<int32_t>(word);
  switch (type) {
    case Type::SNorm8: return normalize(real, -1, 7);
    case Type::SNorm16: return normalize(real, -1, 15);
    case Type::UNorm8: return normalize(real, 0, 8);
    case Type::UNorm16: return normalize(real, 0, 16);
    case Type::SInt8: return std::clamp<int32_t>(integer, INT8_MIN, INT8_MAX);
    case Type::SInt16: return std::clamp<int32_t>(integer, INT16_MIN, INT16_MAX);
    case Type::UInt8: return std::min<uint32_t>(word, UINT8_MAX);
    case Type::UInt16: return std::min<uint32_t>(word, UINT16_MAX);
    case Type::Half: return cl_half_from_float(real, CL_HALF_RTE);
    default: return word;
  }
}

uint32_t pack_rgb(Type type, const std::array<uint32_t, 4>& color) {
  const int bits = type == Type::UNorm101010 ? 10 : 5;
  const int green_bits = type == Type::UNorm565 ? 6 : bits;
  auto channel = [&](int index, int width) {
    return normalize(std::bit_cast<float>(color[index]), 0, width);
  };
  return (channel(0, bits) << green_bits | channel(1, green_bits)) << bits | channel(2, bits);
}

}  // namespace

abi::ImageFormat checked_format(const cl_image_format& format) {
  const abi::ImageFormat ours{static_cast<Order>(format.image_channel_order - CL_R),
                              static_cast<Type>(format.image_channel_data_type - CL_SNORM_INT8)};
  require(format.image_channel_order != CL_RGBA ||
              format.image_channel_data_type != CL_UNORM_INT_101010_2,
          CL_IMAGE_FORMAT_NOT_SUPPORTED, "CL_UNORM_INT_101010_2 is not supported");
  require(ours.order <= Order::ABGR && ours.type <= Type::Float, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "unknown channel order or data type");
  require(go_together(ours.order, ours.type), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "the channel order cannot have this data type");
  return ours;
}

cl_image_format to_opencl(abi::ImageFormat format) {
  return {static_cast<cl_uint>(format.order) + CL_R,
          static_cast<cl_uint>(format.type) + CL_SNORM_INT8};
}

uint32_t texel_size(abi::ImageFormat format) {
  return type_size(format.type) * (is_packed(format.type) ? 1 : channels(format.order).size());
}

bool supports_format(const Device& device, abi::ImageFormat format, abi::ImageKind kind) {
  if (format.order == Order::Depth && kind != abi::ImageKind::Plane &&
      kind != abi::ImageKind::PlaneArray)
    return false;
  return std::ranges::count(device.caps().image_formats, format) != 0;
}

std::vector<abi::ImageFormat> supported_formats(const Context& context, abi::ImageKind kind) {
  std::vector<abi::ImageFormat> formats;
  for (const Device* device : context.roots())
    for (const abi::ImageFormat format : device->caps().image_formats)
      if (supports_format(*device, format, kind) && std::ranges::count(formats, format) == 0)
        formats.push_back(format);
  return formats;
}

bool can_reinterpret(abi::ImageFormat a, abi::ImageFormat b) {
  auto plain = [](Order order) { return order == Order::Depth ? Order::R : without_srgb(order); };
  return a.type == b.type && plain(a.order) == plain(b.order);
}

util::Bytes pack_color(abi::ImageFormat format, const void* color) {
  const util::DefaultFloatMode mode;
  std::array<uint32_t, 4> words{};
  std::memcpy(words.data(), color, format.order == Order::Depth ? sizeof(float) : sizeof words);
  if (is_srgb(format.order))
    for (uint32_t& word : std::span(words).first(3))
      word = std::bit_cast<uint32_t>(encode_srgb(std::bit_cast<float>(word)));

  util::Bytes texel;
  auto append = [&](uint32_t bits) {
    for (uint32_t i = 0; i < type_size(format.type); ++i)
      texel.push_back(static_cast<std::byte>(bits >> (8 * i)));
  };
  if (is_packed(format.type)) {
    append(pack_rgb(format.type, words));
    return texel;
  }
  for (const char channel : channels(format.order))
    append(channel == 'x'
               ? 0
               : pack_channel(format.type, words[std::string_view("rgba").find(channel)]));
  return texel;
}

}  // namespace indium::core
