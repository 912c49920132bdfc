// Workloads whose results are integers.
#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "bench/trial.hpp"

namespace indium::bench {
namespace {

void reduce(Trial& t) {
  const int n = t.scaled(1 << 22, 16);
  constexpr int group = 256;
  const auto in = t.random<int>(n, -1000, 1000);
  const auto& sums = t.output<int>(n / group);
  t.launch("reduce", {{n}, {group}}, sums, t.input(in), Local{group * sizeof(int)}, n);
  t.expect(sums, tabulate<int>(n / group, [&](int i) {
             return std::accumulate(&in[i * group], &in[i * group] + group, 0);
           }));
}

void scan(Trial& t) {
  const int n = t.scaled(1 << 21, 16);
  constexpr int group = 256;
  auto values = t.random<int>(n, 0, 100);
  const auto& out = t.output<int>(n);
  t.launch("scan", {{n}, {group}}, out, t.input(values), Local{group * sizeof(int)});
  for (auto block = values.begin(); block != values.end(); block += group)
    std::partial_sum(block, block + group, block);
  t.expect(out, values);
}

void bitonic_sort(Trial& t) {
  const int n = t.scaled(1 << 18, 32);
  constexpr int group = 256;
  auto keys = t.random<uint32_t>(n, 0, 0x1p32);
  const auto& out = t.output<uint32_t>(n);
  t.launch("bitonic_sort", {{n}, {group}}, out, t.input(keys), Local{group * sizeof(uint32_t)});
  for (auto block = keys.begin(); block != keys.end(); block += group)
    std::sort(block, block + group);
  t.expect(out, keys);
}

void histogram(Trial& t) {
  constexpr int n = 1 << 22;
  const auto pixels = t.random<uint8_t>(n, 0, 256);
  const auto& bins = t.output<uint32_t>(256);
  t.clear(bins);
  t.launch("histogram", {{16384}, {256}}, bins, t.input(pixels), n);
  std::vector<uint32_t> counts(256);
  for (const uint8_t pixel : pixels) ++counts[pixel];
  t.expect(bins, counts);
}

void count_cells(Trial& t) {
  const int n = t.scaled(1 << 20, 16);
  constexpr int side = 512;
  const auto points = t.random<float>(2 * n, 0, 0.999);
  const auto& cells = t.output<uint32_t>(side * side);
  t.clear(cells);
  t.launch("count_cells", {{n}}, cells, t.input(points), side);
  std::vector<uint32_t> counts(side * side);
  const auto cell = [&](int at) { return static_cast<int>(points[at] * side); };
  for (int i = 0; i < n; ++i) ++counts[cell(2 * i + 1) * side + cell(2 * i)];
  t.expect(cells, counts);
}

void compact(Trial& t) {
  const int n = t.scaled(1 << 21, 16);
  constexpr int threshold = 900;
  const auto values = t.random<int>(n, 0, 1000);
  const auto& kept = t.output<int>(n);
  const auto& count = t.output<uint32_t>(1);
  t.clear(count);
  t.launch("compact", {{n}, {256}}, kept, count, t.input(values), threshold);

  std::vector<int> indices;
  for (int i = 0; i < n; ++i)
    if (values[i] >= threshold) indices.push_back(i);
  const auto read_sorted = [&kept, &count] {
    std::vector<int> found = kept.read();
    found.resize(std::min<size_t>(count.read()[0], found.size()));
    std::ranges::sort(found);
    return found;
  };
  t.expect<int>(read_sorted, indices);
}

void mandelbrot(Trial& t) {
  const int size = t.scaled(512, 8);
  constexpr int limit = 256;
  const auto& out = t.output<int>(size * size);
  t.launch("mandelbrot", {{size, size}, {16, 16}}, out, size, limit);
  const auto escape_time = [&](int i) {
    const int row = i / size;
    const double cx = -2 + 3.0 * (i % size) / size;
    const double cy = -1.5 + 3.0 * row / size;
    int steps = 0;
    for (double x = 0, y = 0; steps < limit && x * x + y * y <= 4; ++steps)
      y = 2 * std::exchange(x, x * x - y * y + cx) * y + cy;
    return steps;
  };
  t.expect(out, tabulate<int>(size * size, escape_time), {0, 0.005});
}

void collatz(Trial& t) {
  const int n = t.scaled(1 << 17, 16);
  const auto& out = t.output<int>(n);
  t.launch("collatz", {{n}}, out);
  t.expect(out, tabulate<int>(n, [](int i) {
             int steps = 0;
             for (uint64_t x = i + 1; x != 1; x = x % 2 != 0 ? 3 * x + 1 : x / 2) ++steps;
             return steps;
           }));
}

void binary_search(Trial& t) {
  const int n = t.scaled(1 << 18, 32);
  constexpr int length = 100'000;
  auto sorted = t.random<int>(length, 0, 1e9);
  std::ranges::sort(sorted);
  const auto keys = t.random<int>(n, 0, 1e9);
  const auto& out = t.output<int>(n);
  t.launch("lower_bound", {{n}, {64}}, out, t.input(keys), t.input(sorted), length);
  t.expect(out, tabulate<int>(n, [&](int i) {
             return std::ranges::lower_bound(sorted, keys[i]) - sorted.begin();
           }));
}

// The first 32 bits of the fractions of root(p), for the first primes p.
std::vector<uint32_t> root_fractions(size_t count, long double (*root)(long double)) {
  std::vector<uint32_t> fractions;
  for (int candidate = 2; fractions.size() < count; ++candidate) {
    int divisor = 2;
    while (candidate % divisor != 0) ++divisor;
    if (divisor == candidate) fractions.push_back(static_cast<uint64_t>(root(candidate) * 0x1p32L));
  }
  return fractions;
}

std::vector<uint32_t> sha256_block(const uint32_t* block) {
  static const std::vector<uint32_t> initial = root_fractions(8, sqrtl);
  static const std::vector<uint32_t> constants = root_fractions(64, cbrtl);
  using std::rotr;
  std::array<uint32_t, 64> w{};
  std::copy_n(block, 16, w.begin());
  for (int i = 16; i < 64; ++i) {
    w[i] = w[i - 16] + (rotr(w[i - 15], 7) ^ rotr(w[i - 15], 18) ^ w[i - 15] >> 3) + w[i - 7] +
           (rotr(w[i - 2], 17) ^ rotr(w[i - 2], 19) ^ w[i - 2] >> 10);
  }
  std::vector<uint32_t> s = initial;
  for (int i = 0; i < 64; ++i) {
    const uint32_t sum = s[7] + (rotr(s[4], 6) ^ rotr(s[4], 11) ^ rotr(s[4], 25)) +
                         ((s[4] & s[5]) | (~s[4] & s[6])) + constants[i] + w[i];
    s[3] += sum;
    s[7] = sum + (rotr(s[0], 2) ^ rotr(s[0], 13) ^ rotr(s[0], 22)) +
           ((s[0] & s[1]) | (s[2] & (s[0] | s[1])));
    std::rotate(s.begin(), s.end() - 1, s.end());
  }
  return tabulate<uint32_t>(8, [&](int i) { return s[i] + initial[i]; });
}

void sha256(Trial& t) {
  const int n = t.scaled(1 << 16, 16);
  const auto blocks = t.random<uint32_t>(16 * n, 0, 0x1p32);
  const auto& out = t.output<uint32_t>(8 * n);
  t.launch("sha256", {{n}, {64}}, out, t.input(blocks));
  std::vector<uint32_t> digests(8 * n);
  for (int i = 0; i < n; ++i) std::ranges::copy(sha256_block(&blocks[16 * i]), &digests[8 * i]);
  t.expect(out, digests);
}

void monte_carlo(Trial& t) {
  const int n = t.scaled(1 << 15, 32);
  constexpr int samples = 256;
  const auto& out = t.output<uint32_t>(n);
  t.launch("count_hits", {{n}, {64}}, out, samples);
  t.expect(out, tabulate<uint32_t>(n, [](int i) {
             uint32_t state = (i + 1) * 2654435761U;
             uint32_t hits = 0;
             for (int sample = 0; sample < samples; ++sample) {
               state ^= state << 13;
               state ^= state >> 17;
               state ^= state << 5;
               const uint32_t x = state >> 17;
               const uint32_t y = state & 0x7fff;
               hits += x * x + y * y < 1U << 30 ? 1 : 0;
             }
             return hits;
           }));
}

void edit_distance(Trial& t) {
  const int n = t.scaled(1 << 14, 32);
  constexpr int length = 24;
  const auto words = t.random<uint8_t>(n * length, 'a', 'e');
  const auto query = t.random<uint8_t>(length, 'a', 'e');
  const auto& out = t.output<int>(n);
  t.launch("edit_distance", {{n}, {64}}, out, t.input(words), t.input(query), length);
  t.expect(out, tabulate<int>(n, [&](int word) {
             int cost[length + 1][length + 1];
             for (int i = 0; i <= length; ++i) cost[i][0] = cost[0][i] = i;
             for (int i = 0; i < length; ++i) {
               for (int j = 0; j < length; ++j) {
                 const int change = words[word * length + i] != query[j] ? 1 : 0;
                 cost[i + 1][j + 1] =
                     std::min({cost[i][j] + change, cost[i][j + 1] + 1, cost[i + 1][j] + 1});
               }
             }
             return cost[length][length];
           }));
}

}  // namespace

std::vector<Workload> integer_workloads() {
  return {
      {"barriers", "reduce", reduce},
      {"barriers", "scan", scan},
      {"barriers", "bitonic-sort", bitonic_sort},
      {"atomics", "histogram", histogram},
      {"atomics", "count-cells", count_cells},
      {"atomics", "compact", compact},
      {"divergent", "mandelbrot", mandelbrot},
      {"divergent", "collatz", collatz},
      {"divergent", "binary-search", binary_search},
      {"hashing", "sha256", sha256},
      {"hashing", "monte-carlo", monte_carlo},
      {"hashing", "edit-distance", edit_distance},
  };
}

}  // namespace indium::bench
