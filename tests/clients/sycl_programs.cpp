// SYCL 2020 programs, each compared with the host's answer. sycl_cases.py builds and runs them.
#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>
#include <string>
#include <sycl/sycl.hpp>
#include <vector>

#include "report_case.hpp"

// Specialisation constants need linkage.
struct Line {
  int slope;
  float offsets[2];
};
constexpr sycl::specialization_id<int> power(1);
constexpr sycl::specialization_id<Line> line(Line{1, {2, 3}});

namespace {

constexpr int count = 1024;
constexpr int group_size = 64;
const sycl::nd_range<1> groups{count, group_size};

sycl::queue queue;

template <typename T>
T* shared(size_t size = count) {
  T* values = sycl::malloc_shared<T>(size, queue);
  std::fill_n(values, size, T());
  return values;
}

int input(int index) { return index * 37 % 101 - 50; }

template <typename T>
void compare(const std::string& name, const T* found, auto expected, double tolerance = 0,
             int size = count) {
  queue.wait_and_throw();
  double error = 0;
  for (int index = 0; index < size; ++index) {
    const double off = std::abs(double(found[index]) - double(expected(index)));
    if (!(off <= error)) error = off;
  }
  report_case(name.c_str(), error, tolerance);
}

int sum_of_inputs(int first, int end) {
  int sum = 0;
  for (int index = first; index < end; ++index) sum += input(index);
  return sum;
}

// `body` gives each work-item's result.
void check_groups(const std::string& name, auto body, auto expected) {
  int* out = shared<int>();
  queue.parallel_for(groups, [=](sycl::nd_item<1> item) {
    out[item.get_global_id(0)] = body(item, input(item.get_global_id(0)));
  });
  compare(name, out, expected);
}

void unified_memory() {
  int* on_device = sycl::malloc_device<int>(count, queue);
  int* on_host = sycl::malloc_host<int>(count, queue);
  queue.fill(on_device, 7, count).wait();
  queue.parallel_for(count, [=](sycl::id<1> i) { on_device[i] *= input(i); }).wait();
  queue.copy(on_device, on_host, count);
  compare("device and host allocations", on_host, [](int i) { return 7 * input(i); });

  struct Node {
    Node* next;
    int value;
  };
  Node* nodes = shared<Node>();
  for (int i = 0; i < count; ++i) nodes[i] = {i != 0 ? &nodes[i - 1] : nullptr, input(i)};
  // In a loop of its own, since DPC++ 2025.3 gets the host's code for `i % 8 ? ... : nullptr`
  // wrong.
  for (int i = 0; i < count; i += 8) nodes[i].next = nullptr;
  queue.parallel_for(count, [=](sycl::id<1> i) {
    int sum = 0;
    for (const Node* node = &nodes[i]; node != nullptr; node = node->next) sum += node->value;
    on_host[i] = sum;
  });
  compare("linked lists", on_host, [](int i) { return sum_of_inputs(i / 8 * 8, i + 1); });
}

void buffers() {
  std::vector<int> values(count);
  {
    sycl::buffer<int, 2> grid(values.data(), {32, 32});
    queue.submit([&](sycl::handler& handler) {
      sycl::accessor out(grid, handler, sycl::write_only, sycl::no_init);
      handler.parallel_for(grid.get_range(), [=](sycl::item<2> i) { out[i] = i[0] * 100 + i[1]; });
    });
    queue.submit([&](sycl::handler& handler) {
      sycl::accessor both(grid, handler);
      sycl::local_accessor<int, 2> tile({8, 8}, handler);
      handler.parallel_for(sycl::nd_range<2>({32, 32}, {8, 8}), [=](sycl::nd_item<2> item) {
        tile[item.get_local_id()] = both[item.get_global_id()];
        sycl::group_barrier(item.get_group());
        both[item.get_global_id()] = tile[item.get_local_id(1)][item.get_local_id(0)];
      });
    });
  }
  compare("buffers and local accessors", values.data(), [](int i) {
    const int row = i / 32, column = i % 32;
    return (row / 8 * 8 + column % 8) * 100 + column / 8 * 8 + row % 8;
  });
}

void hierarchy() {
  int* out = shared<int>();
  queue.submit([&](sycl::handler& handler) {
    handler.parallel_for_work_group(sycl::range(count / group_size), sycl::range(group_size),
                                    [=](sycl::group<1> group) {
                                      const int base = 1000 * group.get_group_id(0);
                                      group.parallel_for_work_item([&](sycl::h_item<1> item) {
                                        out[item.get_global_id()] = base + item.get_local_id();
                                      });
                                    });
  });
  compare("hierarchical groups", out, [](int i) { return i / group_size * 1000 + i % group_size; });
}

void reductions() {
  int* sum = shared<int>(1);
  queue.parallel_for(sycl::range(count), sycl::reduction(sum, sycl::plus<>()),
                     [=](sycl::id<1> i, auto& total) { total += input(i); });
  compare(
      "a sum over a range", sum, [](int) { return sum_of_inputs(0, count); }, 0, 1);

  double* extremes = shared<double>(2);
  queue.parallel_for(groups, sycl::reduction(extremes, sycl::minimum<>()),
                     sycl::reduction(extremes + 1, sycl::maximum<>()),
                     [=](sycl::nd_item<1> item, auto& least, auto& most) {
                       least.combine(input(item.get_global_id(0)));
                       most.combine(input(item.get_global_id(0)));
                     });
  compare(
      "two reductions at once", extremes, [](int i) { return 100 * i - 50; }, 0, 2);

  long* digits = shared<long>(1);
  queue.parallel_for(sycl::range(count),
                     sycl::reduction(digits, 0L, [](long a, long b) { return (a + b) % 997; }),
                     [=](sycl::id<1> i, auto& total) { total.combine(long(i)); });
  compare(
      "a reduction of the program's own", digits, [](int) { return count * (count - 1) / 2 % 997; },
      0, 1);
}

void atomics() {
  float* bins = shared<float>(8);
  queue.parallel_for(count, [=](sycl::id<1> i) {
    sycl::atomic_ref<float, sycl::memory_order::relaxed, sycl::memory_scope::device> bin(
        bins[i % 8]);
    bin += 0.5F;
  });
  compare(
      "atomic references", bins, [](int) { return count / 16; }, 0, 8);
}

void group_algorithms() {
  const auto first = [](int i) { return i / group_size * group_size; };
  check_groups(
      "a group's sum",
      [](auto item, int x) { return sycl::reduce_over_group(item.get_group(), x, sycl::plus<>()); },
      [&](int i) { return sum_of_inputs(first(i), first(i) + group_size); });
  check_groups(
      "a group's scan",
      [](auto item, int x) {
        return sycl::exclusive_scan_over_group(item.get_group(), x, sycl::plus<>());
      },
      [&](int i) { return sum_of_inputs(first(i), i); });
  check_groups(
      "a group's product",
      [](auto item, int x) {
        return sycl::reduce_over_group(item.get_group(), item.get_local_id(0) < 3 ? x : 1,
                                       sycl::multiplies<>());
      },
      [&](int i) { return input(first(i)) * input(first(i) + 1) * input(first(i) + 2); });
  check_groups(
      "a group's broadcast and votes",
      [](auto item, int x) {
        const sycl::group group = item.get_group();
        return sycl::group_broadcast(group, x, 5) + 1000 * sycl::any_of_group(group, x > 0) +
               2000 * sycl::all_of_group(group, x > 0);
      },
      [&](int i) { return input(first(i) + 5) + 1000; });

  int* in = shared<int>();
  int* out = shared<int>();
  for (int i = 0; i < count; ++i) in[i] = input(i);
  queue.parallel_for(sycl::nd_range<1>(group_size, group_size), [=](sycl::nd_item<1> item) {
    sycl::joint_inclusive_scan(item.get_group(), in, in + count, out, sycl::plus<>());
  });
  compare("a joint scan", out, [](int i) { return sum_of_inputs(0, i + 1); });
}

template <int Size>
void sub_group_algorithms() {
  const std::vector sizes = queue.get_device().get_info<sycl::info::device::sub_group_sizes>();
  if (std::count(sizes.begin(), sizes.end(), Size) == 0) return;
  constexpr int results = 7;
  int* out = shared<int>(results * count);
  queue.parallel_for(groups, [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(Size)]] {
    const sycl::sub_group lanes = item.get_sub_group();
    const int x = input(item.get_global_id(0)), lane = lanes.get_local_linear_id();
    int* own = out + results * item.get_global_id(0);
    own[0] = lanes.get_max_local_range()[0];
    own[1] = sycl::reduce_over_group(lanes, x, sycl::plus<>());
    own[2] = sycl::inclusive_scan_over_group(lanes, x, sycl::plus<>());
    own[3] = sycl::permute_group_by_xor(lanes, sycl::double2(0, x), 1).y();
    own[4] = sycl::select_from_group(lanes, short(x), Size - 1 - lane);
    const int next = sycl::shift_group_left(lanes, x);
    const int previous = sycl::shift_group_right(lanes, x);
    own[5] = lane + 1 < Size ? next : 0;
    own[6] = lane > 0 ? previous : 0;
  });
  const auto expected = [](int index) {
    const int i = index / results, lane = i % Size, first = i - lane;
    const int all[] = {Size,
                       sum_of_inputs(first, first + Size),
                       sum_of_inputs(first, i + 1),
                       input(i ^ 1),
                       input(first + Size - 1 - lane),
                       lane + 1 < Size ? input(i + 1) : 0,
                       lane > 0 ? input(i - 1) : 0};
    return all[index % results];
  };
  compare("sub-groups of " + std::to_string(Size), out, expected, 0, results * count);
}

void specialization() {
  float* out = shared<float>();
  for (const int exponent : {2, 3}) {
    queue.submit([&](sycl::handler& handler) {
      handler.set_specialization_constant<power>(exponent);
      if (exponent == 3) handler.set_specialization_constant<line>({5, {0.5, 0.25}});
      handler.parallel_for(count, [=](sycl::item<1> i, sycl::kernel_handler constants) {
        const Line chosen = constants.get_specialization_constant<line>();
        int product = chosen.slope;
        for (int left = constants.get_specialization_constant<power>(); left > 0; --left)
          product *= input(i);
        out[i] = product + chosen.offsets[i % 2];
      });
    });
    compare("specialisation constants", out, [&](int i) {
      return exponent == 2 ? std::pow(input(i), 2) + 2 + i % 2
                           : 5 * std::pow(input(i), 3) + 0.5 / (1 + i % 2);
    });
  }
}

void mathematics() {
  double* out = shared<double>();
  queue.parallel_for(count, [=](sycl::id<1> i) {
    const sycl::float4 x = sycl::float4(1, 2, 3, 4) * (input(i) / 50.F);
    out[i] = sycl::dot(sycl::sin(x), sycl::float4(1)) + sycl::half(input(i)) / sycl::half(4);
  });
  compare(
      "vectors and halves", out,
      [](int i) {
        const double x = input(i) / 50.;
        return std::sin(x) + std::sin(2 * x) + std::sin(3 * x) + std::sin(4 * x) + input(i) / 4.;
      },
      1e-5);

  const auto formula = [](int i) {
    const std::complex z(input(i) / 50., 1.);
    return std::abs(std::exp(z) / (z * z + 3.)) + std::erf(z.real()) + std::hypot(z.real(), 2.);
  };
  queue.parallel_for(count, [=](sycl::id<1> i) { out[i] = formula(i); });
  compare("the C++ library's functions", out, formula, 1e-12);
}

// sycl_cases.py looks for these lines.
void printing() {
  queue.submit([&](sycl::handler& handler) {
    sycl::stream out(4096, 256, handler);
    handler.parallel_for(3, [=](sycl::id<1> i) {
      out << "stream " << int(i) << ' ' << 1.5F * int(i) << sycl::endl;
    });
  });
  queue.single_task([] { sycl::ext::oneapi::experimental::printf("printf %d %s\n", 42, "words"); });
  queue.wait_and_throw();
}

}  // namespace

int main() {
  unified_memory();
  buffers();
  hierarchy();
  reductions();
  atomics();
  group_algorithms();
  sub_group_algorithms<4>();
  sub_group_algorithms<8>();
  sub_group_algorithms<16>();
  sub_group_algorithms<32>();
  specialization();
  mathematics();
  printing();
}
