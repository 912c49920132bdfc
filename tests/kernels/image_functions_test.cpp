// Image reads and writes against a model on the host.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <map>

#include "tests/kernels/formulas.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/opencl.hpp"

namespace indium::test {
namespace {

struct Channel {
  Scalar scalar;
  bool normalized = false;

  char suffix() const {
    if (normalized || scalar.is_float()) return 'f';
    return scalar.is_signed ? 'i' : 'u';
  }
  // The type of a colour's components.
  Scalar component() const { return {"", 32, suffix() != 'u', suffix() == 'f' ? 24 : 0}; }
};

Channel channel_of(cl_channel_type type) {
  const std::map<cl_channel_type, Channel> channels = {
      {CL_SNORM_INT8, {{"", 8, true}, true}},  {CL_SNORM_INT16, {{"", 16, true}, true}},
      {CL_UNORM_INT8, {{"", 8, false}, true}}, {CL_UNORM_INT16, {{"", 16, false}, true}},
      {CL_SIGNED_INT8, {{"", 8, true}}},       {CL_UNSIGNED_INT8, {{"", 8, false}}},
      {CL_SIGNED_INT16, {{"", 16, true}}},     {CL_UNSIGNED_INT16, {{"", 16, false}}},
      {CL_SIGNED_INT32, {{"", 32, true}}},     {CL_UNSIGNED_INT32, {{"", 32, false}}},
      {CL_HALF_FLOAT, {{"", 16, true, 11}}},   {CL_FLOAT, {{"", 32, true, 24}}}};
  return channels.at(type);
}

// For each channel in memory, the colour components that it fills; capitals are sRGB-coded.
std::vector<std::string> components_of(cl_channel_order order) {
  const std::map<cl_channel_order, std::vector<std::string>> orders = {
      {CL_R, {"r"}},
      {CL_A, {"a"}},
      {CL_RG, {"r", "g"}},
      {CL_RGBA, {"r", "g", "b", "a"}},
      {CL_BGRA, {"b", "g", "r", "a"}},
      {CL_ARGB, {"a", "r", "g", "b"}},
      {CL_ABGR, {"a", "b", "g", "r"}},
      {CL_sRGBA, {"R", "G", "B", "a"}},
      {CL_sBGRA, {"B", "G", "R", "a"}},
      {CL_INTENSITY, {"rgba"}},
      {CL_LUMINANCE, {"rgb"}}};
  return orders.at(order);
}

size_t place_of(char component) { return std::string("rgbaRGBA").find(component) % 4; }
bool is_srgb(char component) { return component < 'a'; }

Real linear_value(const Channel& channel, char component, Real stored) {
  if (!channel.normalized) return stored;
  const Real c = std::max(stored / channel.scalar.highest(), -1.0L);
  if (!is_srgb(component)) return c;
  return c <= 0.04045 ? c / 12.92 : std::pow((c + 0.055) / 1.055, 2.4L);
}

// Before rounding.
Real stored_value(const Channel& channel, char component, Real c) {
  if (is_srgb(component)) c = c <= 0.0031308 ? c * 12.92 : 1.055 * std::pow(c, 1 / 2.4L) - 0.055;
  if (channel.normalized) c = std::isnan(c) ? 0 : c * channel.scalar.highest();
  if (channel.scalar.is_float()) return channel.scalar.round(c);
  return std::clamp(c, channel.scalar.lowest(), channel.scalar.highest());
}

bool is_near(Real got, Real expected, Real tolerance) {
  return got == expected || (std::isnan(got) && std::isnan(expected)) ||
         std::fabs(got - expected) <= tolerance;
}

constexpr const char* format_kernels = R"(
  #define AT (int2)(get_global_id(0), get_global_id(1))
  #define COLOUR colours[AT.y * get_image_width(image) + AT.x]
  #define KERNELS(name, T, suffix)                                       \
    kernel void write_##name(write_only image2d_t image, global T* colours) { \
      write_image##suffix(image, AT, COLOUR);                            \
    }                                                                    \
    kernel void read_##name(read_only image2d_t image, global T* colours) {   \
      COLOUR = read_image##suffix(image, AT);                            \
    }
  KERNELS(f, float4, f) KERNELS(i, int4, i) KERNELS(u, uint4, ui))";

// Writes colours, and reads back what was stored.
void check_format(const Program& program, const cl_image_format& format) {
  constexpr size_t width = 19;
  constexpr size_t height = 3;
  const Channel channel = channel_of(format.image_channel_data_type);
  const Scalar component = channel.component();
  const std::vector<std::string> fills = components_of(format.image_channel_order);
  const std::vector<Real> values = component.samples(4 * width * height);
  std::vector<uint32_t> patterns;
  for (size_t i = 0; i < 4 * width * height; ++i) patterns.push_back(component.pattern(values[i]));
  const Buffer colours(patterns);
  const Image image(CL_MEM_OBJECT_IMAGE2D, format, {width, height});
  program.run(std::string("write_") + channel.suffix(), {{width, height}}, image, colours);
  program.run(std::string("read_") + channel.suffix(), {{width, height}}, image, colours);
  const std::vector<uint8_t> bytes = image.read<uint8_t>();
  patterns = colours.read();

  int bad_writes = 0;
  int bad_reads = 0;
  const size_t size = channel.scalar.bits / 8;
  for (size_t texel = 0; texel < width * height; ++texel) {
    std::array<Real, 4> colour = {0, 0, 0, 1};
    for (size_t index = 0; index < fills.size(); ++index) {
      uint64_t bits = 0;
      std::memcpy(&bits, &bytes[(texel * fills.size() + index) * size], size);
      const Real stored = channel.scalar.value(bits);
      const char source = fills[index][0];
      const Real written = stored_value(channel, source, values[4 * texel + place_of(source)]);
      bad_writes += !is_near(stored, written, channel.normalized ? 0.6 : 0);
      for (const char name : fills[index])
        colour[place_of(name)] = linear_value(channel, name, stored);
    }
    const Real tolerance = is_srgb(fills[0][0]) ? 1e-5 : 1e-7;
    for (size_t place = 0; place < 4; ++place)
      bad_reads += !is_near(component.value(patterns[4 * texel + place]), colour[place],
                            channel.normalized ? tolerance : 0);
  }
  INFO(std::hex << format.image_channel_order << " " << format.image_channel_data_type);
  CHECK(bad_writes == 0);
  CHECK(bad_reads == 0);
}

struct Sampling {
  bool normalized;
  cl_addressing_mode addressing;
  cl_filter_mode filter;
};

// A texel's index, or -1 for the border, and its weight.
using Taps = std::vector<std::pair<int, double>>;

Taps taps_of(const Sampling& sampling, double s, int extent) {
  const double u = sampling.normalized ? s * extent : s;
  const auto address = [&](double place) {
    const int i = static_cast<int>(std::floor(place));
    const int in_two = (i % (2 * extent) + 2 * extent) % (2 * extent);
    switch (sampling.addressing) {
      case CL_ADDRESS_REPEAT: return in_two % extent;
      case CL_ADDRESS_MIRRORED_REPEAT: return std::min(in_two, 2 * extent - 1 - in_two);
      case CL_ADDRESS_CLAMP: return i >= 0 && i < extent ? i : -1;
      default: return std::clamp(i, 0, extent - 1);
    }
  };
  if (sampling.filter == CL_FILTER_NEAREST) return {{address(u), 1}};
  const double weight = u - 0.5 - std::floor(u - 0.5);
  return {{address(u - 0.5), 1 - weight}, {address(u + 0.5), weight}};
}

struct Shape {
  cl_mem_object_type type;
  std::string name;
  std::string lanes;  // Of a coordinate.
  std::vector<size_t> extent;
  bool is_array = false;
};

// Each texel holds one more than its index.
double sample(const Shape& shape, const Sampling& sampling, const float* coordinate) {
  Taps taps = {{0, 1}};
  for (size_t axis = shape.extent.size(); axis-- > 0;) {
    const int extent = static_cast<int>(shape.extent[axis]);
    const Taps along = shape.is_array && axis + 1 == shape.extent.size()
                           ? Taps{{std::clamp(int(std::rint(coordinate[axis])), 0, extent - 1), 1}}
                           : taps_of(sampling, coordinate[axis], extent);
    Taps product;
    for (const auto& [outer, outer_weight] : taps)
      for (const auto& [index, weight] : along)
        if (index >= 0) product.emplace_back(outer * extent + index, outer_weight * weight);
    taps = product;
  }
  double sum = 0;
  for (const auto& [index, weight] : taps) sum += (index + 1) * weight;
  return sum;
}

std::vector<Sampling> all_samplings() {
  std::vector<Sampling> samplings;
  for (const cl_filter_mode filter : {CL_FILTER_NEAREST, CL_FILTER_LINEAR}) {
    for (const cl_addressing_mode addressing : {CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE})
      samplings.push_back({false, addressing, filter});
    for (const cl_addressing_mode addressing : {CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE,
                                                CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT})
      samplings.push_back({true, addressing, filter});
  }
  return samplings;
}

Image counting_image(const Shape& shape) {
  std::vector<float> texels(64);
  for (size_t index = 0; index < texels.size(); ++index) texels[index] = index + 1;
  return {shape.type, {CL_R, CL_FLOAT}, shape.extent, texels.data()};
}

void check_sampling(const Shape& shape) {
  constexpr size_t count = 97;
  const Program program("kernel void run(read_only " + shape.name +
                        " image, sampler_t how, global float4* at, global float* out) {"
                        "  size_t i = get_global_id(0);"
                        "  out[i] = read_imagef(image, how, at[i]." +
                        shape.lanes +
                        ").x;"
                        "}");
  const Image image = counting_image(shape);
  for (const Sampling& sampling : all_samplings()) {
    // Odd multiples of 1/64 fall on no edge between texels.
    std::vector<float> at(4 * count);
    for (size_t i = 0; i < at.size(); ++i)
      at[i] = (static_cast<float>(i * i * 7 % 101) * 2 - 67) / (sampling.normalized ? 64 : 16);
    const Buffer<float> out(count);
    program.run("run", {{count}}, image,
                sampler(sampling.normalized, sampling.addressing, sampling.filter), Buffer(at),
                out);
    const std::vector<float> got = out.read();
    int wrong = 0;
    for (size_t i = 0; i < count; ++i)
      wrong += !is_near(got[i], sample(shape, sampling, &at[4 * i]), 1e-4);
    INFO(shape.name << std::hex << " " << sampling.normalized << " " << sampling.addressing << " "
                    << sampling.filter);
    CHECK(wrong == 0);
  }
}

}  // namespace

TEST_CASE("every image format is written and read as specified") {
  SKIP_UNLESS(supports("__opencl_c_images"));
  std::vector<cl_image_format> formats(256);
  cl_uint count = 0;
  check(clGetSupportedImageFormats(context(), CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D,
                                   formats.size(), formats.data(), &count));
  REQUIRE(count >= 36);
  const Program program(format_kernels);
  for (cl_uint index = 0; index < count; ++index)
    if (formats[index].image_channel_order != CL_DEPTH) check_format(program, formats[index]);
}

TEST_CASE("every sampler works on every kind of image") {
  SKIP_UNLESS(supports("__opencl_c_images"));
  check_sampling({CL_MEM_OBJECT_IMAGE1D, "image1d_t", "x", {5}});
  check_sampling({CL_MEM_OBJECT_IMAGE1D_ARRAY, "image1d_array_t", "xy", {5, 3}, true});
  check_sampling({CL_MEM_OBJECT_IMAGE2D, "image2d_t", "xy", {5, 4}});
  check_sampling({CL_MEM_OBJECT_IMAGE2D_ARRAY, "image2d_array_t", "xyzw", {5, 4, 2}, true});
  check_sampling({CL_MEM_OBJECT_IMAGE3D, "image3d_t", "xyzw", {5, 4, 3}});
}

TEST_CASE("no coordinate reaches outside an image") {
  SKIP_UNLESS(supports("__opencl_c_images"));
  const Image image = counting_image({CL_MEM_OBJECT_IMAGE2D, "", "", {3, 2}});
  const Image target = counting_image({CL_MEM_OBJECT_IMAGE2D, "", "", {3, 2}});
  const Buffer<float> out(8);
  Program(R"(
    constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    constant sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    constant sampler_t repeat = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
    kernel void run(read_only image2d_t image, write_only image2d_t target, global float* out) {
      out[0] = read_imagef(image, edge, (int2)(INT_MAX, INT_MIN)).x;
      out[1] = read_imagef(image, edge, (float2)(-INFINITY, 1e30f)).x;
      vstore4(read_imagef(image, border, (int2)(3, 0)), 0, out + 2);
      out[6] = read_imagef(image, (int2)(1, 1 << 30)).x;
      out[7] = read_imagef(image, repeat, (float2)(NAN, INFINITY)).w;
      write_imagef(target, (int2)(3, 0), (float4)9);
      write_imagef(target, (int2)(0, -1), (float4)9);
    })")
      .run("run", {{1}}, image, target, out);
  CHECK(out.read() == std::vector<float>{3, 4, 0, 0, 0, 1, 0, 1});
  CHECK(target.read<float>() == std::vector<float>{1, 2, 3, 4, 5, 6});
}

TEST_CASE("a depth image can be read, written and queried in one kernel") {
  SKIP_UNLESS(supports("__opencl_c_read_write_images"));
  const std::vector<uint16_t> texels = {0, 65535, 1000, 2000, 3000, 4000};
  const Image image(CL_MEM_OBJECT_IMAGE2D_ARRAY, {CL_DEPTH, CL_UNORM_INT16}, {2, 1, 3},
                    texels.data());
  const Buffer<int> facts(5);
  Program(R"(kernel void run(read_write image2d_array_depth_t image, global int* facts) {
               int4 at = (int4)(get_global_id(0), 0, get_global_id(1), 0);
               write_imagef(image, at, 1 - read_imagef(image, at));
               if (at.x + at.z != 0) return;
               vstore4((int4)(get_image_dim(image), get_image_array_size(image),
                              get_image_channel_order(image)), 0, facts);
               facts[4] = get_image_channel_data_type(image);
             })",
          "-cl-std=CL3.0")
      .run("run", {{2, 3}}, image, facts);
  CHECK(image.read<uint16_t>() == std::vector<uint16_t>{65535, 0, 64535, 63535, 62535, 61535});
  CHECK(facts.read() == std::vector<int>{2, 1, 3, CL_DEPTH, CL_UNORM_INT16});
}

}  // namespace indium::test
