// Workloads on grids of cells, pixels and texels.
#include <algorithm>

#include "bench/trial.hpp"

namespace indium::bench {
namespace {

constexpr int width = 1920;
constexpr int height = 1080;
constexpr int pixels = width * height;

// The index of the pixel at an offset from pixel `i`, or of the nearest one in the picture.
int clamped(int i, int dx, int dy) {
  return std::clamp(i / width + dy, 0, height - 1) * width +
         std::clamp(i % width + dx, 0, width - 1);
}

std::vector<float> convolve(const std::vector<float>& in, const std::vector<float>& weights,
                            int radius) {
  return tabulate<float>(pixels, [&](int i) {
    const float* weight = weights.data();
    float sum = 0;
    for (int dy = -radius; dy <= radius; ++dy)
      for (int dx = -radius; dx <= radius; ++dx) sum += *weight++ * in[clamped(i, dx, dy)];
    return sum;
  });
}

void blur(Trial& t) {
  const auto in = t.random<float>(pixels, 0, 1);
  const auto weights = t.random<float>(25, 0, 0.08);
  const auto& out = t.output<float>(pixels);
  t.launch("convolve", {{width, (height + 15) / 16 * 16}, {16, 16}}, out, t.input(in),
           t.input(weights), 2, width, height);
  t.expect(out, convolve(in, weights, 2), {1e-5});
}

void life(Trial& t) {
  const auto cells = t.random<uint8_t>(pixels, 0, 2);
  const auto& out = t.output<uint8_t>(pixels);
  t.launch("life", {{width, height}}, out, t.input(cells), width, height);
  t.expect(out, tabulate<uint8_t>(pixels, [&](int i) {
             int block = 0;
             for (const int dy : {height - 1, 0, 1})
               for (const int dx : {width - 1, 0, 1})
                 block += cells[(i / width + dy) % height * width + (i + dx) % width];
             return block == 3 || (block == 4 && cells[i] != 0);
           }));
}

void heat(Trial& t) {
  const int n = t.scaled(128, 3);
  const auto in = t.random<float>(n * n * n, 0, 1);
  const auto& out = t.output<float>(in.size());
  t.launch("heat", {{n, n, n}, {32, 4, 2}}, out, t.input(in), 0.1F, n);
  const auto next = [&](int i) {
    float flow = 0;
    for (const int stride : {1, n, n * n}) {
      if (i / stride % n == 0 || i / stride % n == n - 1) return in[i];
      flow += in[i - stride] + in[i + stride] - 2 * in[i];
    }
    return in[i] + 0.1F * flow;
  };
  t.expect(out, tabulate<float>(in.size(), next), {1e-5});
}

void contrast(Trial& t) {
  const auto in = t.random<uint8_t>(4 * pixels, 0, 256);
  const auto& out = t.output<uint8_t>(in.size());
  t.launch("contrast", {{pixels}}, out, t.input(in), 1.25F, 10.0F);
  t.expect(out, tabulate<uint8_t>(in.size(), [&](int i) {
             return i % 4 == 3 ? in[i]
                               : std::clamp(std::rint((in[i] - 128) * 1.25 + 138), 0., 255.);
           }));
}

void sobel(Trial& t) {
  const auto in = t.random<uint8_t>(pixels, 0, 100);
  const auto& out = t.output<uint8_t>(pixels);
  t.launch("sobel", {{width, height}, {32, 8}}, out, t.input(in), width, height);
  t.expect(out, tabulate<uint8_t>(pixels, [&](int i) {
             if (clamped(i, -1, -1) != i - width - 1 || clamped(i, 1, 1) != i + width + 1) return 0;
             int gx = 0;
             int gy = 0;
             for (const int side : {-1, 0, 1}) {
               const int weight = 2 - std::abs(side);
               gx += weight * (in[i + side * width + 1] - in[i + side * width - 1]);
               gy += weight * (in[i + width + side] - in[i - width + side]);
             }
             return std::min(std::abs(gx) + std::abs(gy), 255);
           }));
}

void blend(Trial& t) {
  const auto a = t.random<uint16_t>(pixels, 0, 65536);
  const auto b = t.random<uint16_t>(pixels, 0, 65536);
  const auto& out = t.output<uint16_t>(pixels);
  t.launch("blend_exposures", {{pixels}, {256}}, out, t.input(a), t.input(b), 300, 4096);
  t.expect(out, tabulate<uint16_t>(pixels, [&](int i) {
             return std::min(a[i] + std::clamp((b[i] - 4096) * 300 >> 8, 0, 65535), 65535);
           }));
}

void resize(Trial& t) {
  constexpr int out_width = 1280;
  constexpr int out_height = 720;
  constexpr cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
  const auto in = t.random<uint8_t>(4 * pixels, 0, 256);
  const auto& out = t.image(format, out_width, out_height);
  t.launch("resize", {{out_width, out_height}}, out, t.image(format, width, height, in.data()));
  const auto channel = [&](int i) {
    const int row = i / 4 / out_width;
    const double u = (i / 4 % out_width + 0.5) * width / out_width - 0.5;
    const double v = (row + 0.5) * height / out_height - 0.5;
    const int corner = static_cast<int>(v) * width + static_cast<int>(u);
    const auto along_row = [&](int dy) {
      return std::lerp(in[4 * clamped(corner, 0, dy) + i % 4],
                       in[4 * clamped(corner, 1, dy) + i % 4], u - std::floor(u));
    };
    return std::rint(std::lerp(along_row(0), along_row(1), v - std::floor(v)));
  };
  t.expect<uint8_t>([&out] { return out.read<uint8_t>(); },
                    tabulate<uint8_t>(4 * out_width * out_height, channel), {.absolute = 1});
}

void sharpen(Trial& t) {
  constexpr cl_image_format format = {CL_R, CL_FLOAT};
  const auto in = t.random<float>(pixels, 0, 1);
  const auto& out = t.image(format, width, height);
  t.launch("sharpen", {{width, height}, {16, 8}}, out, t.image(format, width, height, in.data()),
           0.5F);
  t.expect<float>([&out] { return out.read<float>(); },
                  convolve(in, {0, -0.5F, 0, -0.5F, 3, -0.5F, 0, -0.5F, 0}, 1), {1e-5});
}

}  // namespace

std::vector<Workload> picture_workloads() {
  return {
      {"stencils", "blur", blur},    {"stencils", "life", life},
      {"stencils", "heat-3d", heat}, {"pixels", "contrast", contrast},
      {"pixels", "sobel", sobel},    {"pixels", "blend-16", blend},
      {"images", "resize", resize},  {"images", "sharpen", sharpen},
  };
}

}  // namespace indium::bench
