// The workloads of kernels/loops.cl.
#include <algorithm>
#include <numbers>

#include "bench/trial.hpp"

namespace indium::bench {
namespace {

// The sum of term(0) to term(count - 1).
template <typename Term>
double sum_of(int count, const Term& term) {
  double sum = 0;
  for (int index = 0; index < count; ++index) sum += term(index);
  return sum;
}

void moments(Trial& t) {
  const int rows = t.scaled(512, 64);
  constexpr int length = 2048;
  const auto samples = t.random<float>(size_t{length} * rows, -1, 1);
  const auto& sums = t.output<float>(rows);
  const auto& squares = t.output<float>(rows);
  t.launch("moments", {{rows}, {64}}, sums, squares, t.input(samples), length);
  for (const int power : {1, 2}) {
    const auto moment = [&](int row) {
      return sum_of(length, [&](int i) { return std::pow(samples[row * length + i], power); });
    };
    t.expect(power == 1 ? sums : squares, tabulate<float>(rows, moment), {1e-3});
  }
}

void discount(Trial& t) {
  const int rows = t.scaled(1024, 32);
  constexpr int length = 1000;
  std::vector<float> values = t.random<float>(size_t{length} * rows, -1, 1);
  const auto& returns = t.output<float>(values.size());
  t.launch("discount", {{rows}, {64}}, returns, t.input(values), length);
  for (size_t at = values.size() - 1; at-- > 0;)
    if (at % length != length - 1) values[at] += 0.75F * values[at + 1];
  t.expect(returns, values, {1e-5});
}

void tally(Trial& t) {
  const int items = t.scaled(128, 64);
  constexpr int share = 8000;
  const auto keys = t.random<int>(size_t{share} * items, 0, 256);
  std::vector<int> expected(size_t{256} * items);
  const auto& counts = t.output<int>(expected.size());
  t.launch("tally", {{items}}, counts, t.input(keys), share);
  for (size_t at = 0; at < keys.size(); ++at) ++expected[at / share * 256 + keys[at]];
  t.expect(counts, expected);
}

void blend_layers(Trial& t) {
  const int pixels = t.scaled(64 * 130, 32);
  constexpr int count = 128;
  const auto layers = t.random<float>(size_t{count} * pixels, 0, 1);
  const auto weights = t.random<float>(count, 0, 1);
  const auto& out = t.output<float>(pixels);
  t.launch("blend_layers", {{pixels}, {64}}, out, t.input(layers), t.input(weights), count);
  const auto blend = [&](int pixel) {
    return sum_of(count, [&](int i) { return weights[i] * layers[i * pixels + pixel]; });
  };
  t.expect(out, tabulate<float>(pixels, blend), {1e-4});
}

void crop(Trial& t) {
  const int width = t.scaled(1024, 4);
  constexpr int left = 301;
  constexpr int top = 77;
  constexpr int side = 150;
  const auto picture = t.random<float>(int64_t{width} * width, 0, 1);
  const auto& out = t.output<float>(size_t{side} * side);
  t.launch("crop", {{width, width}}, out, t.input(picture), left, top, side);
  const auto pixel = [&](int i) { return picture[(top + i / side) * width + left + i % side]; };
  t.expect(out, tabulate<float>(size_t{side} * side, pixel));
}

void differences(Trial& t) {
  const int items = t.scaled(64, 64);
  constexpr int share = 4000;
  const auto in = t.random<float>(size_t{share} * items + 2, -1, 1);
  const auto& out = t.output<float>(in.size() - 2);
  t.launch("differences", {{items}, {1}}, out, t.input(in), share);
  t.expect(out,
           tabulate<float>(in.size() - 2, [&](int i) { return in[i + 2] - 2 * in[i + 1] + in[i]; }),
           {1e-5});
}

void peaks(Trial& t) {
  const int groups = t.scaled(64, 32);
  constexpr int group_size = 128;
  constexpr int length = 16'100;
  const auto in = t.random<float>(size_t{length} * groups, 0, 1);
  std::vector<float> expected(size_t{group_size} * groups);
  const auto& out = t.output<float>(expected.size());
  t.launch("peaks", {{std::ssize(expected)}, {group_size}}, out, t.input(in), length);
  for (size_t at = 0; at < in.size(); ++at) {
    float& peak = expected[at / length * group_size + at % length % group_size];
    peak = std::max(peak, in[at]);
  }
  t.expect(out, expected);
}

void gram(Trial& t) {
  const int width = t.scaled(384, 4);
  constexpr int height = 200;
  const auto in = t.random<float>(size_t{height} * width, -1, 1);
  const auto& out = t.output<float>(int64_t{width} * width);
  t.launch("gram", {{width / 6, width / 6}, {16, 4}}, out, t.input(in), width, height);
  const auto product = [&](int i) {
    return sum_of(height,
                  [&](int k) { return in[k * width + i / width] * in[k * width + i % width]; });
  };
  t.expect(out, tabulate<float>(int64_t{width} * width, product), {1e-4});
}

void warped_tail(Trial& t) {
  const int n = t.scaled(256 * 1024, 64);
  const auto in = t.random<float>(n, -4, 4);
  const auto& out = t.output<float>(n);
  t.launch("warped_tail", {{n}}, out, t.input(in));
  const auto value = [&](int i) {
    const double x = in[i];
    return std::erfc(std::sinh(0.5 * std::asinh(x))) * std::cos(std::numbers::pi * x);
  };
  t.expect(out, tabulate<float>(n, value), {1e-5});
}

}  // namespace

std::vector<Workload> loop_workloads() {
  return {
      {"loops", "moments", moments},
      {"loops", "discount", discount},
      {"loops", "tally", tally},
      {"loops", "blend-layers", blend_layers},
      {"loops", "crop", crop},
      {"loops", "differences", differences},
      {"loops", "peaks", peaks},
      {"loops", "gram", gram},
      {"loops", "warped-tail", warped_tail},
  };
}

}  // namespace indium::bench
