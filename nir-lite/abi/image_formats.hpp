// The image formats that kernels can read and write on linear memory.
#pragma once

#include <array>
#include <initializer_list>

#include "nir-lite/abi/image.hpp"

namespace indium::abi {

inline constexpr auto linear_image_formats = [] {
  using enum ChannelOrder;
  using enum ChannelType;
  std::array<ImageFormat, 64> formats;
  auto* next = formats.begin();
  const auto add = [&](std::initializer_list<ChannelOrder> orders,
                       std::initializer_list<ChannelType> types) {
    for (const ChannelOrder order : orders)
      for (const ChannelType type : types) *next++ = {order, type};
  };
  add({R, RG, RGBA}, {UNorm8, UNorm16, SNorm8, SNorm16, SInt8, SInt16, SInt32, UInt8, UInt16,
                      UInt32, Half, Float});
  add({BGRA, ARGB, ABGR}, {UNorm8, SNorm8, SInt8, UInt8});
  add({A, Intensity, Luminance}, {UNorm8, UNorm16, Half, Float});
  add({sRGBA, sBGRA}, {UNorm8});
  add({Depth}, {UNorm16, Float});
  return formats;
}();

static_assert(linear_image_formats.back().order == ChannelOrder::Depth, "the table is full");

}  // namespace indium::abi
