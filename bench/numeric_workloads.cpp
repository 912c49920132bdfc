// Workloads in floating point.
#include <algorithm>
#include <array>
#include <complex>
#include <numbers>

#include "bench/trial.hpp"

namespace indium::bench {
namespace {

void saxpy(Trial& t) {
  const int n = t.scaled(4'000'000, 16);
  const auto x = t.random<float>(n, -1, 1);
  const auto y = t.random<float>(n, -1, 1);
  const auto& out = t.output<float>(n);
  t.launch("saxpy", {{(n + 255) / 256 * 256}}, out, t.input(x), t.input(y), 2.5F, n);
  t.expect(out, tabulate<float>(n, [&](int i) { return 2.5F * x[i] + y[i]; }), {1e-6});
}

void grid_stride(Trial& t) {
  constexpr int n = 2'000'000;
  const auto x = t.random<double>(n, -1, 1);
  const auto& out = t.output<double>(n);
  t.launch("leaky_relu", {{16384}, {256}}, out, t.input(x), 0.1, n);
  t.expect(out, tabulate<double>(n, [&](int i) { return x[i] > 0 ? x[i] : 0.1 * x[i]; }));
}

void tiny_launches(Trial& t) {
  constexpr uint32_t n = 1024;
  constexpr uint32_t launches = 1000;
  const auto& counts = t.output<uint32_t>(n);
  t.clear(counts);
  for (uint32_t step = 0; step < launches; ++step) t.launch("accumulate", {{n}}, counts, step, n);
  t.expect(counts, tabulate<uint32_t>(
                       n, [](int i) { return i * launches + launches * (launches - 1) / 2; }));
}

void matrix_product(Trial& t, const char* kernel, std::vector<int64_t> local) {
  const int n = t.scaled(512, 3);
  const auto a = t.random<float>(n * n, -1, 1);
  const auto b = t.random<float>(n * n, -1, 1);
  const auto& c = t.output<float>(n * n);
  t.launch(kernel, {{n, n}, std::move(local)}, c, t.input(a), t.input(b), n);

  std::vector<float> product(n * n);
  for (int row = 0; row < n; ++row)
    for (int k = 0; k < n; ++k)
      for (int col = 0; col < n; ++col) product[row * n + col] += a[row * n + k] * b[k * n + col];
  t.expect(c, product, {1e-4});
}

void matrix_vector(Trial& t) {
  const int rows = t.scaled(2048, 16);
  constexpr int cols = 2000;
  const auto a = t.random<float>(rows * cols, -1, 1);
  const auto x = t.random<float>(cols, -1, 1);
  const auto& y = t.output<float>(rows);
  t.launch("matvec", {{rows}, {64}}, y, t.input(a), t.input(x), rows, cols);
  const auto dot = [&](int row) {
    double sum = 0;
    for (int col = 0; col < cols; ++col) sum += a[row * cols + col] * x[col];
    return sum;
  };
  t.expect(y, tabulate<float>(rows, dot), {1e-3});
}

void transpose(Trial& t) {
  const int width = t.scaled(2000, 16);
  constexpr int height = 1600;
  const auto in = t.random<float>(width * height, -1, 1);
  const auto& out = t.output<float>(in.size());
  t.launch("transpose", {{width, height}, {16, 16}}, out, t.input(in), width, height);
  t.expect(out,
           tabulate<float>(in.size(), [&](int i) { return in[i % height * width + i / height]; }));
}

using Point = std::array<double, 3>;

Point point_at(const float* xyz) { return {xyz[0], xyz[1], xyz[2]}; }
double dot(const Point& a, const Point& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
// a + scale * b
Point step(const Point& a, double scale, const Point& b) {
  return {a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]};
}

void nbody(Trial& t) {
  const int n = t.scaled(4096, 8);
  constexpr size_t group = 128;
  constexpr float softening = 0.01F;
  const auto bodies = t.random<float>(4 * n, 0, 1);
  const auto& out = t.output<float>(4 * n);
  t.launch("nbody", {{n}, {group}}, out, t.input(bodies), Local{group * sizeof(cl_float4)},
           softening, n);

  std::vector<float> pulls(4 * n);
  for (int i = 0; i < n; ++i) {
    Point pull{};
    for (int j = 0; j < n; ++j) {
      const Point r = step(point_at(&bodies[4 * j]), -1, point_at(&bodies[4 * i]));
      const double square = dot(r, r) + softening;
      pull = step(pull, bodies[4 * j + 3] / (square * std::sqrt(square)) / n, r);
    }
    std::ranges::copy(pull, &pulls[4 * i]);
  }
  t.expect(out, pulls, {1e-4});
}

double shade_ray(const Point& direction, const std::vector<float>& spheres) {
  double nearest = 1e30;
  double shade = 0;
  for (size_t at = 0; at < spheres.size(); at += 4) {
    const Point centre = point_at(&spheres[at]);
    const double radius = spheres[at + 3];
    const double along = dot(centre, direction);
    const double half_chord = std::sqrt(radius * radius - dot(centre, centre) + along * along);
    if (!(along - half_chord < nearest)) continue;
    nearest = along - half_chord;
    const Point inward = step(centre, -nearest, direction);
    shade = 0.1 + std::max(0.0, -dot(inward, {0.6, 0, -0.8}) / radius);
  }
  return shade;
}

void raytrace(Trial& t) {
  const int size = t.scaled(512, 4);
  constexpr int count = 32;
  auto spheres = t.random<float>(4 * count, -2, 2);
  for (int i = 0; i < count; ++i) {
    spheres[4 * i + 2] += 6;
    spheres[4 * i + 3] = 0.4F + 0.1F * spheres[4 * i + 3];
  }
  const auto& out = t.output<float>(size * size);
  t.launch("raytrace", {{size, size}, {8, 8}}, out, t.input(spheres), count, size);
  const auto pixel = [&](int i) {
    const int row = i / size;
    const Point ray = {(i % size + 0.5) / size - 0.5, (row + 0.5) / size - 0.5, 1};
    return shade_ray(step({}, 1 / std::sqrt(dot(ray, ray)), ray), spheres);
  };
  t.expect(out, tabulate<float>(size * size, pixel), {1e-2, 1e-3});
}

void particles(Trial& t) {
  const int n = t.scaled(500'000, 16);
  constexpr int fields = 8;
  constexpr float dt = 0.25F;
  auto state = t.random<float>(fields * n, 0, 1);
  const auto& out = t.output<float>(state.size());
  t.launch("move_particles", {{(n + 127) / 128 * 128}, {128}}, out, t.input(state), dt, n);
  for (float* p = state.data(); p != state.data() + state.size(); p += fields) {
    p[4] -= 9.81F * dt;
    for (int axis = 0; axis < 3; ++axis) p[axis] += p[3 + axis] * dt;
    if (p[1] < 0) {
      p[1] = -p[1];
      p[4] *= -p[6];
    }
    p[7] += dt;
  }
  t.expect(out, state, {1e-5, 1e-5});
}

void nearest_centre(Trial& t) {
  const int n = t.scaled(131072, 16);
  constexpr int centres = 16;
  constexpr int features = 8;
  const auto points = t.random<float>(n * features, 0, 1);
  const auto means = t.random<float>(centres * features, 0, 1);
  const auto& out = t.output<int>(n);
  t.launch("nearest_centre", {{n}, {256}}, out, t.input(points), t.input(means), centres, features);
  const auto nearest = [&](int i) {
    std::array<double, centres> distances{};
    for (int at = 0; at < centres * features; ++at)
      distances[at / features] += std::pow(points[i * features + at % features] - means[at], 2);
    return std::ranges::min_element(distances) - distances.begin();
  };
  t.expect(out, tabulate<int>(n, nearest), {0, 1e-4});
}

void black_scholes(Trial& t) {
  const int n = t.scaled(1 << 19, 32);
  constexpr float rate = 0.02F;
  constexpr float volatility = 0.3F;
  const auto spot = t.random<float>(n, 5, 30);
  const auto strike = t.random<float>(n, 1, 100);
  const auto years = t.random<float>(n, 0.25, 10);
  const auto& out = t.output<float>(n);
  t.launch("black_scholes", {{n}, {128}}, out, t.input(spot), t.input(strike), t.input(years), rate,
           volatility);
  const auto price = [&](int i) {
    const auto normal = [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; };
    const double spread = volatility * std::sqrt(double{years[i]});
    const double discounted = strike[i] * std::exp(double{-rate} * years[i]);
    const double d = std::log(spot[i] / discounted) / spread + spread / 2;
    return spot[i] * normal(d) - discounted * normal(d - spread);
  };
  t.expect(out, tabulate<float>(n, price), {1e-4});
}

void activation(Trial& t) {
  const int n = t.scaled(1 << 20, 16);
  const auto x = t.random<float>(n, -4, 4);
  const auto& out = t.output<float>(n);
  t.launch("activation", {{n}}, out, t.input(x), 1.5F);
  const auto value = [&](int i) {
    const double v = x[i];
    return v * std::tanh(std::pow(std::abs(v), 1.5)) + std::sin(v) / (1 + std::exp(-v));
  };
  t.expect(out, tabulate<float>(n, value), {1e-5});
}

void haversine(Trial& t) {
  const int n = t.scaled(1 << 18, 32);
  const auto latitude = t.random<double>(n, -1.5, 1.5);
  const auto longitude = t.random<double>(n, -3, 3);
  const auto& out = t.output<double>(n);
  t.launch("haversine", {{n}}, out, t.input(latitude), t.input(longitude), 0.9, 0.2);
  const auto distance = [&](int i) {
    return 6371 * std::acos(std::sin(0.9) * std::sin(latitude[i]) +
                            std::cos(0.9) * std::cos(latitude[i]) * std::cos(longitude[i] - 0.2));
  };
  t.expect(out, tabulate<double>(n, distance), {1e-8});
}

using Complex = std::complex<double>;

std::vector<Complex> fourier(const std::vector<Complex>& x, const std::vector<Complex>& roots) {
  const size_t half = x.size() / 2;
  if (half == 0) return x;
  const auto even = fourier(tabulate<Complex>(half, [&](int i) { return x[2 * i]; }), roots);
  const auto odd = fourier(tabulate<Complex>(half, [&](int i) { return x[2 * i + 1]; }), roots);
  return tabulate<Complex>(x.size(), [&](int k) {
    return even[k % half] + roots[k * (roots.size() / x.size())] * odd[k % half];
  });
}

void fft(Trial& t) {
  constexpr int length = 512;
  const int batch = t.scaled(512, 16);
  auto data = t.random<float>(2 * length * batch, -1, 1);
  const auto& out = t.output<float>(data.size());
  t.launch("fft512", {{length / 2 * batch}, {length / 2}}, out, t.input(data));

  const auto roots = tabulate<Complex>(
      length, [](int k) { return std::polar(1.0, -2 * std::numbers::pi * k / length); });
  for (auto signal = data.begin(); signal != data.end();) {
    const auto sample = [&](int i) { return Complex(signal[2 * i], signal[2 * i + 1]); };
    for (const Complex& value : fourier(tabulate<Complex>(length, sample), roots)) {
      *signal++ = static_cast<float>(value.real());
      *signal++ = static_cast<float>(value.imag());
    }
  }
  t.expect(out, data, {1e-3});
}

void spmv(Trial& t) {
  const int rows = t.scaled(131072, 16);
  std::vector<int> starts = {0};
  for (const int length : t.random<int>(rows, 1, 32)) starts.push_back(starts.back() + length);
  const auto columns = t.random<int>(starts.back(), 0, rows);
  const auto values = t.random<float>(starts.back(), -1, 1);
  const auto x = t.random<float>(rows, -1, 1);
  const auto& y = t.output<float>(rows);
  t.launch("spmv_csr", {{rows}, {128}}, y, t.input(starts), t.input(columns), t.input(values),
           t.input(x), rows);
  const auto dot = [&](int row) {
    double sum = 0;
    for (int at = starts[row]; at < starts[row + 1]; ++at) sum += values[at] * x[columns[at]];
    return sum;
  };
  t.expect(y, tabulate<float>(rows, dot), {1e-5});
}

void table_lookup(Trial& t) {
  const int n = t.scaled(1 << 21, 16);
  constexpr int entries = 4096;
  const auto table = t.random<float>(entries + 1, 0, 1);
  const auto x = t.random<float>(n, 0, 1);
  const auto& out = t.output<float>(n);
  t.launch("interpolate", {{n}}, out, t.input(x), t.input(table), entries);
  const auto value = [&](int i) {
    const int cell = std::min(static_cast<int>(x[i] * entries), entries - 1);
    return std::lerp(table[cell], table[cell + 1], x[i] * entries - static_cast<float>(cell));
  };
  t.expect(out, tabulate<float>(n, value), {1e-5});
}

}  // namespace

std::vector<Workload> numeric_workloads() {
  return {
      {"streaming", "saxpy", saxpy},
      {"streaming", "grid-stride", grid_stride},
      {"streaming", "tiny-launches", tiny_launches},
      {"algebra", "matmul-naive", [](Trial& t) { matrix_product(t, "matmul_naive", {}); }},
      {"algebra", "matmul-tiled",
       [](Trial& t) {
         matrix_product(t, "matmul_tiled", {16, 16});
       }},
      {"algebra", "matvec", matrix_vector},
      {"algebra", "transpose", transpose},
      {"geometry", "nbody", nbody},
      {"geometry", "raytrace", raytrace},
      {"structs", "particles", particles},
      {"structs", "nearest-centre", nearest_centre},
      {"transcendental", "black-scholes", black_scholes},
      {"transcendental", "activation", activation},
      {"transcendental", "haversine", haversine},
      {"sparse", "spmv", spmv},
      {"sparse", "table-lookup", table_lookup},
      {"barriers", "fft", fft},
  };
}

}  // namespace indium::bench
