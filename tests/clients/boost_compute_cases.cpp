// Compares Boost.Compute's algorithms with the standard library's.

#include <algorithm>
#include <boost/compute/algorithm.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/lambda.hpp>
#include <boost/compute/random/mersenne_twister_engine.hpp>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "report_case.hpp"

namespace {

namespace bc = boost::compute;
using bc::lambda::_1;
using Host = std::vector<int>;
using Device = bc::vector<int>;

// Boost.Compute has serial kernels for short ranges.
constexpr int count = 70'001;

Host random_numbers(unsigned seed, int size, int limit) {
  std::mt19937 engine(seed);
  Host numbers(size);
  for (int& number : numbers) number = int(engine() % limit) - limit / 2;
  return numbers;
}

Host sorted(Host numbers) {
  std::ranges::sort(numbers);
  return numbers;
}

Host fetch(Device::iterator begin, Device::iterator end) {
  Host numbers(end - begin);
  bc::copy(begin, end, numbers.begin());
  return numbers;
}

// Both functions change their range, and return its new end.
void compare_changes(const char* name, Host host, auto on_device, auto on_host) {
  Device device(host);
  const Host actual = fetch(device.begin(), on_device(device.begin(), device.end()));
  host.erase(on_host(host.begin(), host.end()), host.end());
  report_case(name, actual == host ? 0 : 1, 0);
}

// The two libraries name their algorithms alike. `b` and `e` are the range.
#define BOTH(expression)                     \
  [&]([[maybe_unused]] auto b, auto e) {     \
    namespace lib = bc;                      \
    return expression;                       \
  },                                         \
      [&]([[maybe_unused]] auto b, auto e) { \
        namespace lib = std;                 \
        return expression;                   \
      }

// Both functions return a number.
void compare_answers(const char* name, Host host, auto on_device, auto on_host) {
  Device device(host);
  const double actual = on_device(device.begin(), device.end());
  report_case(name, std::abs(actual - on_host(host.begin(), host.end())), 0);
}

void check_searches(const Host& numbers) {
  compare_answers("accumulate", numbers, BOTH(lib::accumulate(b, e, 0)));
  compare_answers("inner_product", numbers, BOTH(lib::inner_product(b, b + 999, e - 999, 0)));
  compare_answers("count", numbers, BOTH(lib::count(b, e, 17)));
  compare_answers("find", numbers, BOTH(lib::find(b, e, 123) - b));
  compare_answers("min_element", numbers, BOTH(*lib::min_element(b, e)));
  compare_answers("adjacent_find", numbers, BOTH(lib::adjacent_find(b, e) - b));
  compare_answers("mismatch", sorted(numbers), BOTH(lib::mismatch(b, e - 1, b + 1).first - b));
  compare_answers("search", numbers, BOTH(lib::search(b, e, b + 5000, b + 5004) - b));
  // Boost.Compute's binary search goes astray in a range that takes it more than one step.
  compare_answers("lower_bound", sorted(numbers), BOTH(lib::lower_bound(b, b + 9999, -900) - b));
  compare_answers("includes", sorted(numbers), BOTH(lib::includes(b, e, b + 99, b + 9999)));
}

void check_changes(const Host& numbers) {
  compare_changes("sort", numbers, BOTH((lib::sort(b, e), e)));
  compare_changes("stable_sort", numbers, BOTH((lib::stable_sort(b, e, lib::greater<int>()), e)));
  compare_changes("partial_sum", numbers, BOTH(lib::partial_sum(b, e, b)));
  compare_changes("adjacent_difference", numbers, BOTH(lib::adjacent_difference(b, e, b)));
  compare_changes("transform", numbers, BOTH(lib::transform(b, e, b, b, lib::multiplies<int>())));
  compare_changes("reverse", numbers, BOTH((lib::reverse(b, e), e)));
  compare_changes("replace", numbers, BOTH((lib::replace(b, e, 5, 9999), e)));
  compare_changes("remove", numbers, BOTH(lib::remove(b, e, 5)));
  compare_changes("unique", sorted(numbers), BOTH(lib::unique(b, e)));
  compare_changes("next_permutation", numbers, BOTH((lib::next_permutation(b, e), e)));

  // Two sorted ranges, and room for what is made of them.
  Host sets = sorted(random_numbers(2, 3000, 5000));
  std::ranges::copy(sorted(random_numbers(3, 3000, 5000)), std::back_inserter(sets));
  sets.resize(12000);
  compare_changes("merge", sets, BOTH(lib::merge(b, b + 3000, b + 3000, b + 6000, e - 6000)));
  compare_changes("set_union", sets,
                  BOTH(lib::set_union(b, b + 3000, b + 3000, b + 6000, e - 6000)));
  compare_changes("set_intersection", sets,
                  BOTH(lib::set_intersection(b, b + 3000, b + 3000, b + 6000, e - 6000)));
}

// The public functions keep these, with their local memory and barriers, for GPUs.
void check_gpu_algorithms(const Host& numbers) {
  bc::command_queue& queue = bc::system::default_queue();
  auto sort = [](auto b, auto e) { return std::sort(b, e), e; };
  compare_changes(
      "radix_sort", numbers, [&](auto b, auto e) { return bc::detail::radix_sort(b, e, queue), e; },
      sort);
  compare_changes(
      "merge_sort_on_gpu", numbers,
      [&](auto b, auto e) {
        return bc::detail::merge_sort_on_gpu(b, e, bc::less<int>(), queue), e;
      },
      sort);
  compare_changes(
      "scan_on_gpu", numbers,
      [&](auto b, auto e) {
        return bc::detail::scan_on_gpu(b, e, b, false, 0, bc::plus<int>(), queue);
      },
      [](auto b, auto e) { return std::partial_sum(b, e, b); });
  compare_changes(
      "reduce_on_gpu", numbers,
      [&](auto b, auto e) {
        return bc::detail::reduce_on_gpu(b, e, b, bc::plus<int>(), queue), b + 1;
      },
      [](auto b, auto e) { return *b = std::accumulate(b, e, 0), b + 1; });
  compare_answers(
      "find_extrema_with_atomics", numbers,
      [&](auto b, auto e) {
        return *bc::detail::find_extrema_with_atomics(b, e, bc::less<int>(), true, queue);
      },
      [](auto b, auto e) { return *std::min_element(b, e); });
}

void check_functions(const Host& numbers) {
  compare_changes(
      "stable_partition by a lambda", numbers,
      [](auto b, auto e) { return bc::stable_partition(b, e, _1 % 3 == 0), e; },
      [](auto b, auto e) {
        return std::stable_partition(b, e, [](int x) { return x % 3 == 0; }), e;
      });
  compare_changes(
      "mersenne_twister_engine", numbers,
      [](auto b, auto e) {
        bc::command_queue& queue = bc::system::default_queue();
        return bc::mt19937(queue).generate(b, e, queue), e;
      },
      [](auto b, auto e) { return std::generate(b, e, std::mt19937()), e; });
}

}  // namespace

int main() try {
  const Host numbers = random_numbers(1, count, 2000);
  check_searches(numbers);
  check_changes(numbers);
  check_gpu_algorithms(numbers);
  check_functions(numbers);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
