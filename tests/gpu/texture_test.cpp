// Images whose format and layout suit texture units, and the same ones a texel narrower, which do
// not.
#include <algorithm>
#include <cmath>
#include <optional>

#include "tests/api/fixture.hpp"
#include "tests/support/random.hpp"
#include "tests/support/setting.hpp"

namespace indium::test {
namespace {

constexpr int height = 5;

// The green of each texel, in an image of red and green.
template <typename Channel>
struct Picture {
  Picture(cl_channel_type type, int width) : width(width), texels(2 * width * height) {
    Random random(width);
    for (Channel& channel : texels) channel = static_cast<Channel>(random.below(1 << 16));
    image.emplace(CL_MEM_OBJECT_IMAGE2D, cl_image_format{CL_RG, type},
                  std::vector<size_t>{static_cast<size_t>(width), height}, texels.data());
  }

  float at(float x, float y, cl_addressing_mode mode) const {
    const int column = std::clamp(static_cast<int>(std::floor(x)), 0, width - 1);
    const int row = std::clamp(static_cast<int>(std::floor(y)), 0, height - 1);
    if (mode == CL_ADDRESS_CLAMP && (column != std::floor(x) || row != std::floor(y))) return 0;
    const float green = texels[2 * (row * width + column) + 1];
    return std::max(green / std::numeric_limits<Channel>::max(), -1.0F);
  }

  float filtered(float x, float y, cl_addressing_mode mode) const {
    const float a = x - 0.5F - std::floor(x - 0.5F), b = y - 0.5F - std::floor(y - 0.5F);
    const auto row = [&](float v) {
      return std::lerp(at(x - 0.5F, v, mode), at(x + 0.5F, v, mode), a);
    };
    return std::lerp(row(y - 0.5F), row(y + 0.5F), b);
  }

  int width;
  std::vector<Channel> texels;
  std::optional<Image> image;
};

template <typename Channel>
void check_reads(const Kernel& kernel, cl_channel_type type, int width) {
  const Picture<Channel> picture(type, width);
  std::vector<float> places;
  for (int step = 0; step < 64; ++step)
    places.insert(places.end(), {-2.3F + 0.61F * static_cast<float>(step),
                                 -1.7F + 0.13F * static_cast<float>(step)});
  const Buffer<float> in(places), out(3 * places.size() / 2);
  for (const cl_addressing_mode mode : {CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP}) {
    kernel.run({{places.size() / 2}}, out, in, *picture.image,
               sampler(false, mode, CL_FILTER_NEAREST), sampler(false, mode, CL_FILTER_LINEAR));
    const std::vector<float> read = out.read();
    for (size_t index = 0; index < places.size() / 2; ++index) {
      const float x = places[2 * index], y = places[2 * index + 1];
      CAPTURE(type, width, mode, x, y);
      // A filter may be off by one step of the format.
      const double step = 1.0 / std::numeric_limits<Channel>::max();
      CHECK(std::abs(read[3 * index] - picture.at(x, y, mode)) < 2e-7);
      CHECK(read[3 * index + 1] == read[3 * index]);
      CHECK(std::abs(read[3 * index + 2] - picture.filtered(x, y, mode)) <= step);
    }
  }
}

}  // namespace

TEST_CASE("normalised images read rightly with and without a texture's layout") {
  const Setting setting("INDIUM_GPU_SPECIALIZE", GENERATE("always", "never"));
  const Kernel kernel = Program(R"(
    kernel void f(global float* out, global const float2* places, read_only image2d_t image,
                  sampler_t nearest, sampler_t linear) {
      int i = get_global_id(0);
      out[3 * i] = read_imagef(image, nearest, places[i]).y;
      out[3 * i + 1] = read_imagef(image, nearest, convert_int2_rtn(places[i])).y;
      out[3 * i + 2] = read_imagef(image, linear, places[i]).y;
    })")
                            .kernel("f");
  for (const int width : {32, 31}) {
    check_reads<uint8_t>(kernel, CL_UNORM_INT8, width);
    check_reads<int8_t>(kernel, CL_SNORM_INT8, width);
    check_reads<uint16_t>(kernel, CL_UNORM_INT16, width);
  }
}

}  // namespace indium::test
