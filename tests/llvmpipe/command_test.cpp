// Copies, fills and launches, and the choice among a kernel's variants.
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "drivers/llvmpipe/autotuner.hpp"
#include "drivers/llvmpipe/grid.hpp"
#include "drivers/llvmpipe/machine.hpp"
#include "tests/llvmpipe/harness.hpp"
#include "tests/support/catch.hpp"

namespace indium::llvmpipe::test {
namespace {

using abi::Extent3;
using compiler::Urgency;

// A box with odd gaps around its rows and slices, unless it is packed.
struct HostBox {
  HostBox(const Extent3& extent, bool packed, uint64_t offset)
      : offset(offset),
        row_pitch(extent[0] + (packed ? 0 : 5)),
        slice_pitch(row_pitch * extent[1] + (packed ? 0 : 11)),
        bytes(offset + slice_pitch * extent[2] + 64) {}

  pipe::Location location() {
    return {nullptr, reinterpret_cast<uint64_t>(&bytes[offset]), row_pitch, slice_pitch};
  }
  std::byte* row(uint64_t y, uint64_t z) {
    return &bytes[offset + y * row_pitch + z * slice_pitch];
  }
  bool equals(const HostBox& other) const {
    return std::memcmp(bytes.data(), other.bytes.data(), bytes.size()) == 0;
  }

  uint64_t offset, row_pitch, slice_pitch;
  util::Bytes bytes;
};

// Repeats the first `period` bytes of a row along it.
void repeat(std::byte* row, uint64_t period, uint64_t size) {
  for (; period < size; period *= 2)
    std::memcpy(row + period, row, std::min(period, size - period));
}

// The last is big enough to bypass the cache.
std::vector<Extent3> box_extents() {
  const uint64_t rows = std::min<uint64_t>(machine().cache_size, 128 << 20) / 2 / 38400 + 1;
  return {{384, 1, 1}, {384, 7, 3}, {384, 900, 2}, {384 * 1001, 1, 1}, {38400, rows, 1}};
}

TEST_CASE("a copy moves its box and nothing else") {
  const Extent3 extent = GENERATE(from_range(box_extents()));
  const int packed = GENERATE(0, 1, 2);
  HostBox from(extent, packed > 0, 1);
  for (size_t index = 0; index < 251; ++index) from.bytes[index] = std::byte(index + 1);
  repeat(from.bytes.data(), 251, from.bytes.size());
  HostBox to(extent, packed > 1, 3);
  HostBox expected(extent, packed > 1, 3);
  for (uint64_t z = 0; z < extent[2]; ++z)
    for (uint64_t y = 0; y < extent[1]; ++y)
      std::memcpy(expected.row(y, z), from.row(y, z), extent[0]);

  CHECK(run(pipe::Copy{to.location(), from.location(), extent}).status == pipe::Status::Ok);
  CHECK(to.equals(expected));
}

TEST_CASE("a fill repeats its pattern from the start of each row") {
  const Extent3 extent = GENERATE(from_range(box_extents()));
  const auto [period, packed] =
      GENERATE(table<size_t, bool>({{1, true}, {3, false}, {12, true}, {128, false}}));
  util::Bytes pattern(period);
  for (size_t index = 0; index < period; ++index) pattern[index] = std::byte(index + 1);
  HostBox to(extent, packed, 3);
  HostBox expected(extent, packed, 3);
  for (uint64_t z = 0; z < extent[2]; ++z) {
    for (uint64_t y = 0; y < extent[1]; ++y) {
      std::ranges::copy(pattern, expected.row(y, z));
      repeat(expected.row(y, z), period, extent[0]);
    }
  }

  CHECK(run(pipe::Fill{to.location(), extent, pattern}).status == pipe::Status::Ok);
  CHECK(to.equals(expected));
}

TEST_CASE("a resource is aligned as asked, and its address is its mapping") {
  const uint64_t size = GENERATE(1, 5000, 3 << 20);
  const uint64_t alignment = GENERATE(0, 4096, 65536);
  const auto resource = screen().create_resource({size, alignment});
  CHECK(resource->size() == size);
  CHECK(resource->address() % std::max<uint64_t>(alignment, abi::max_alignment) == 0);
  run(pipe::Fill{{resource, size - 1}, {1, 1, 1}, {std::byte{42}}});
  CHECK(resource->map()[size - 1] == std::byte{42});
}

TEST_CASE("an impossible resource is an error") {
  CHECK_THROWS_AS(screen().create_resource({.size = UINT64_MAX - 5}), pipe::Error);
}

// Counts the visits to each work-item, as generated code would make them.
struct Coverage {
  explicit Coverage(const Extent3& global) : visits(volume(global)) {}

  void add(const Call& call) {
    const Extent3& global = call.grid.global_size;
    const Extent3& step = call.grid.enqueued_local_size;
    const Extent3& size = call.run.local_size;
    for (uint64_t group = 0; group < call.run.count; ++group) {
      for (uint64_t item = 0; item < volume(size); ++item) {
        const uint64_t x = (call.run.first_group[0] + group) * step[0] + item % size[0];
        const uint64_t y = call.run.first_group[1] * step[1] + item / size[0] % size[1];
        const uint64_t z = call.run.first_group[2] * step[2] + item / size[0] / size[1];
        if (x >= global[0] || y >= global[1]) throw std::out_of_range("outside the grid");
        ++visits.at((z * global[1] + y) * global[0] + x);
      }
    }
  }
  bool is_exact() const {
    return std::ranges::all_of(visits, [](const auto& count) { return count == 1; });
  }

  std::vector<std::atomic<int>> visits;
};

TEST_CASE("a launch runs every work-item once") {
  const auto [global, local] = GENERATE(table<Extent3, Extent3>({
      {{1, 1, 1}, {1, 1, 1}},
      {{0, 1, 1}, {1, 1, 1}},
      {{3, 1, 1}, {8, 1, 1}},
      {{4096, 1, 1}, {64, 1, 1}},
      {{100003, 1, 1}, {7, 1, 1}},
      {{1, 5000, 1}, {1, 64, 1}},
      {{64, 301, 1}, {16, 16, 1}},
      {{37, 23, 11}, {5, 4, 3}},
      {{2, 3, 1000}, {2, 2, 2}},
  }));
  FakeKernel kernel;
  kernel.code.ignores_groups = GENERATE(false, true);
  // The second launch is cut by what was learnt from the first.
  for (int round = 0; round < 2; ++round) {
    Coverage coverage(global);
    kernel.body = [&](const Call& call) { coverage.add(call); };
    CHECK(run(kernel.launch(global, local)).status == pipe::Status::Ok);
    CHECK(coverage.is_exact());
  }
}

TEST_CASE("a grid is cut along the kernel's own axis, and into tiles if it wants them") {
  abi::HiddenFields grid{.global_size = {512, 1024, 1}};
  CHECK(regroup(grid, {16, 2, 1, 1}, 0));
  CHECK(grid.enqueued_local_size == abi::Extent3{16, 1024, 1});
  CHECK_FALSE(regroup_as_squares(grid, {16, 2, 1, 1}));
  CHECK(regroup(grid, {64, 2, 1, 0}, 0));
  CHECK(grid.enqueued_local_size == abi::Extent3{16, 64, 1});
  CHECK(regroup_as_squares(grid, {64, 2, 1, 0}));
  CHECK(grid.group_count == abi::Extent3{32, 64, 1});
  grid.global_size = {100, 100, 1};
  CHECK_FALSE(regroup_as_squares(grid, {64, 2, 1, 0}));
}

// Plays launches whose groups cost `work(launch, group)`, and returns how many were trials.
template <typename Work>
int play(Autotuner& autotuner, int launches, uint64_t groups, double alternative_cost,
         const Work& work) {
  int trials = 0;
  for (int launch = 0; launch < launches; ++launch) {
    uint64_t busy_ns = 0;
    const auto run = [&](uint64_t first, uint64_t count, bool is_alternative) {
      double ns = 0;
      for (uint64_t group = first; group < first + count; ++group)
        ns += (is_alternative ? alternative_cost : 1) * work(launch, group);
      busy_ns += static_cast<uint64_t>(ns);
      return static_cast<uint64_t>(ns);
    };
    std::optional<Trial> trial;
    if (const std::optional<int> turn = autotuner.turn()) {
      ++trials;
      trial.emplace(*turn, groups).share(0, groups, run);
    } else {
      run(0, groups, autotuner.alternative_leads());
    }
    autotuner.record(trial ? &*trial : nullptr, 64 * groups, busy_ns);
  }
  return trials;
}

TEST_CASE("the autotuner keeps the faster variant, and soon drops one that is much slower") {
  const uint64_t groups = GENERATE(1, 3, 1000);
  const auto [cost, trials] = GENERATE(table<double, int>({{3, 4}, {1, 8}, {0.9, 8}, {0.3, 4}}));
  Autotuner autotuner;
  // With many groups, one trial is proof enough to count double.
  CHECK(play(autotuner, 100, groups, cost, [](int launch, uint64_t) { return 1e3 + launch; }) ==
        (groups == 1000 && trials == 4 ? 2 : trials));
  CHECK(autotuner.alternative_leads() == (cost < 1));
}

TEST_CASE("the autotuner is not misled by launches or groups that differ in their work") {
  const double cost = GENERATE(0.8, 1.2);
  const int heavy = GENERATE(0, 1);
  Autotuner autotuner;
  play(autotuner, 20, 200, cost, [&](int launch, uint64_t group) {
    return (launch % 2 == heavy ? 5000.0 : 100.0) * static_cast<double>(group);
  });
  CHECK(!autotuner.turn());
  CHECK(autotuner.alternative_leads() == (cost < 1));
}

TEST_CASE("the autotuner starts over when launches become much longer") {
  Autotuner autotuner;
  play(autotuner, 20, 200, 2, [](int, uint64_t) { return 100.0; });
  CHECK(play(autotuner, 20, 200, 0.5, [](int, uint64_t) { return 300.0; }) == 0);
  CHECK(play(autotuner, 20, 200, 0.5, [](int, uint64_t) { return 1e5; }) == 2);
  CHECK(autotuner.alternative_leads());
}

TEST_CASE("a trial gives a hopeless variant a small part of one launch") {
  const bool alternative_is_slow = GENERATE(false, true);
  uint64_t slow_groups = 0;
  Trial(0, 1280).share(0, 1280, [&](uint64_t /*first*/, uint64_t count, bool is_alternative) {
    const bool is_slow = is_alternative == alternative_is_slow;
    slow_groups += is_slow ? count : 0;
    return count * (is_slow ? 10'000 : 1000);
  });
  CHECK(slow_groups == 30);
}

TEST_CASE("a few long groups are enough to tell a slower variant") {
  const auto [cost, tries] = GENERATE(table<uint64_t, uint64_t>({{2, 3}, {5, 1}}));
  uint64_t alternative_groups = 0;
  Trial(0, 32).share(0, 32,
                     [&, factor = cost](uint64_t /*first*/, uint64_t count, bool is_alternative) {
                       alternative_groups += is_alternative ? count : 0;
                       return count * 15'000'000 * (is_alternative ? factor : 1);
                     });
  CHECK(alternative_groups == tries);
}

TEST_CASE("a thread that is held up once does not decide a trial") {
  uint64_t alternative_groups = 0;
  Trial(0, 1280).share(0, 1280, [&](uint64_t first, uint64_t count, bool is_alternative) {
    alternative_groups += is_alternative ? count : 0;
    return first == 10 ? 5'000'000 : count * 10'000;
  });
  CHECK(alternative_groups == 640);
}

TEST_CASE("the autotuner goes on from where another process left it") {
  const auto work = [](int, uint64_t) { return 1e4; };
  Autotuner first;
  play(first, 1, 200, 0.3, work);
  Autotuner second;
  second.resume(first.state());
  CHECK(play(second, 10, 200, 0.3, work) == 1);
  Autotuner third;
  third.resume(second.state());
  CHECK(play(third, 10, 200, 0.3, work) == 0);
  CHECK(third.alternative_leads());
}

TEST_CASE("a long launch takes up the code that is made while it runs") {
  FakeKernel kernel;
  std::atomic<bool> has_specialized = false;
  kernel.body = [&](const Call& call) {
    if (call.specialized) has_specialized = true;
    if (!has_specialized) usleep(20'000);
  };
  REQUIRE(run(kernel.launch({8 * 4096, 1, 1}, {8, 1, 1})).status == pipe::Status::Ok);
  CHECK(has_specialized);
}

TEST_CASE("a launch that two variants share runs each group once") {
  FakeKernel kernel;
  kernel.code.is_tunable = true;
  kernel.variants_are_cached = true;
  std::vector<std::atomic<int>> runs(1003);
  kernel.body = [&](const Call& call) {
    for (uint64_t i = 0; i < call.run.count; ++i) ++runs[call.run.first_group[0] + i];
  };
  for (int launch = 1; launch <= 10; ++launch) {
    REQUIRE(run(kernel.launch({8 * runs.size() - 3, 1, 1}, {8, 1, 1})).status == pipe::Status::Ok);
    CHECK(std::count(runs.begin(), runs.end(), launch) == 1003);
  }
  CHECK(std::ranges::any_of(kernel.requests(),
                            [](const Request& r) { return r.target.alternative; }));
}

TEST_CASE("a grid is regrouped into rows of whole gangs, or spread out if it is small") {
  const auto [global, expected] = GENERATE(table<Extent3, Extent3>({
      {{1000, 1, 1}, {128, 1, 1}},
      {{40, 1, 1}, {16, 1, 1}},
      {{1 << 30, 1, 1}, {16384, 1, 1}},
      {{20000, 100, 1}, {10240, 1, 1}},
      {{100, 1000, 1}, {100, 125, 1}},
      {{64, 64, 1}, {64, 8, 1}},
      {{1, 4, 800}, {1, 4, 4}},
      {{12, 800, 1}, {12, 8, 1}},
      {{16, 1, 1}, {8, 1, 1}},
      {{2, 1, 1}, {1, 1, 1}},
      {{1, 2, 1}, {1, 1, 1}},
  }));
  abi::HiddenFields grid{.global_size = global};
  regroup(grid, {16, 2}, 0);
  CHECK(grid.enqueued_local_size == expected);
}

TEST_CASE("each thread has local and private memory of its own, with margins") {
  FakeKernel kernel;
  kernel.code.private_per_item = 100;
  kernel.code.has_barriers = true;
  std::atomic<int> faults = 0;
  kernel.body = [&](const Call& call) {
    const GroupRun& run = call.run;
    const std::span local(run.local_memory, run.local_memory_size);
    const std::span own(run.private_memory, run.private_memory_size);
    const auto mark = std::byte(run.first_group[1]);
    std::ranges::fill(local, mark);
    std::memset(own.data() - memory_margin, ~int(mark), own.size() + 2 * memory_margin);
    std::memset(local.data() - memory_margin, 0, memory_margin);
    usleep(50);
    const uint64_t addresses = uint64_t(local.data()) | uint64_t(own.data());
    if (local.size() < 1001 || own.size() < kernel.code.private_bytes(200) ||
        addresses % abi::max_alignment != 0 || own.back() != ~mark ||
        std::ranges::count(local, mark) != std::ssize(local))
      ++faults;
  };
  pipe::Launch launch = kernel.launch({200, 100, 1}, {200, 1, 1});
  launch.local_size = 1001;
  CHECK(run(launch).status == pipe::Status::Ok);
  CHECK(faults == 0);
}

TEST_CASE("a launch that cannot have its memory fails with a status") {
  FakeKernel kernel;
  SECTION("private") {
    // One thread could have it.
    kernel.code.private_per_item = screen().caps().global_memory / KernelCode::private_slots(1);
    CHECK(run(kernel.launch({64, 1, 1}, {1, 1, 1})).status == pipe::Status::OutOfResources);
  }
  SECTION("local") {
    pipe::Launch launch = kernel.launch({64, 1, 1}, {1, 1, 1});
    launch.local_size = uint64_t{1} << 50;
    CHECK(run(launch).status == pipe::Status::OutOfMemory);
  }
  SECTION("work-items") {
    const uint64_t huge = uint64_t{1} << 40;
    CHECK(run(kernel.launch({huge, huge, 1}, {1, 1, 1})).status == pipe::Status::OutOfResources);
  }
}

TEST_CASE("big private variables that cross a barrier limit the group size") {
  FakeKernel kernel;
  kernel.code.private_per_item = 1 << 20;
  kernel.code.has_barriers = GENERATE(false, true);
  CHECK(kernel.shader().limits().max_group_size == (kernel.code.has_barriers ? 128 : 4096));
}

TEST_CASE("code that does not compile or load is an error") {
  FakeKernel kernel;
  SECTION("compile") { kernel.compiles = false; }
  SECTION("load") { kernel.code.object.resize(100); }
  CHECK_THROWS_AS(kernel.shader(), pipe::Error);
}

// The local sizes along x of the calls that ran specialised code.
std::vector<uint64_t> specialized_sizes(FakeKernel& kernel, const pipe::Launch& launch) {
  std::mutex mutex;
  std::vector<uint64_t> sizes;
  kernel.body = [&](const Call& call) {
    const std::lock_guard lock(mutex);
    if (call.specialized && std::ranges::count(sizes, call.run.local_size[0]) == 0)
      sizes.push_back(call.run.local_size[0]);
  };
  REQUIRE(run(launch).status == pipe::Status::Ok);
  return sizes;
}

TEST_CASE("a hot kernel is specialised in the background, for full groups of its kind of launch") {
  FakeKernel kernel;
  const pipe::Launch launch = kernel.launch({100, 1, 1}, {16, 1, 1}, 0x12);
  CHECK(specialized_sizes(kernel, launch).empty());
  REQUIRE(kernel.requests().size() >= 2);
  CHECK(kernel.requests()[0].target.local_size == Extent3{});
  CHECK(kernel.requests()[1].urgency == Urgency::CacheOnly);

  REQUIRE(eventually([&] {
    kernel.body = [](const Call&) { usleep(2000); };
    run(launch);
    return !specialized_sizes(kernel, launch).empty();
  }));
  CHECK(specialized_sizes(kernel, launch) == std::vector<uint64_t>{16});
  REQUIRE(kernel.requests().size() == 3);
  const Request request = kernel.requests()[2];
  CHECK(request.urgency == Urgency::Background);
  CHECK(request.target.local_size == Extent3{16, 1, 1});
  CHECK(request.known_words.size() == 7);
  CHECK(request.known_words[0] == abi::KnownWord{FakeKernel::sampler_offset, 4, 0x12});

  CHECK(specialized_sizes(kernel, kernel.launch({100, 1, 1}, {16, 1, 1}, 0x22)).empty());
  CHECK(specialized_sizes(kernel, kernel.launch({100, 1, 1}, {4, 1, 1}, 0x12)).empty());
}

TEST_CASE("a variant that fails in the background is dropped, and the kernel goes on without it") {
  FakeKernel kernel;
  const pipe::Launch launch = kernel.launch({100, 1, 1}, {16, 1, 1});
  kernel.compiles = false;
  kernel.body = [](const Call&) { usleep(2000); };
  const auto attempts = [&] {
    return std::ranges::count(kernel.requests(), Urgency::Background, &Request::urgency);
  };
  REQUIRE(eventually([&] { return run(launch).status == pipe::Status::Ok && attempts() != 0; }));
  for (int turn = 0; turn < 10; ++turn) CHECK(run(launch).status == pipe::Status::Ok);
  CHECK(specialized_sizes(kernel, launch).empty());
  CHECK(attempts() == 1);
}

TEST_CASE("launches whose group size was chosen for them wait for the compiler only once") {
  FakeKernel kernel;
  kernel.minds_launches = true;
  for (const uint64_t size : {8, 4, 2}) {
    pipe::Launch launch = kernel.launch({size, 1, 1}, {size, 1, 1});
    launch.group_size_is_chosen = true;
    CHECK(specialized_sizes(kernel, launch).empty());
  }
  const int analysis = 1;
  CHECK(std::ranges::count(kernel.requests(), Urgency::Foreground, &Request::urgency) ==
        analysis + 1);
}

TEST_CASE("a cached variant serves the first launch, and variants are bounded in number") {
  FakeKernel kernel;
  kernel.variants_are_cached = true;
  CHECK(specialized_sizes(kernel, kernel.launch({8, 1, 1}, {8, 1, 1})).size() == 1);
  for (uint32_t sampler = 0; sampler < 200; ++sampler)
    specialized_sizes(kernel, kernel.launch({8, 1, 1}, {8, 1, 1}, sampler));
  CHECK(kernel.requests().size() == 49);
}

TEST_CASE("a kernel that minds its launch is specialised at once, for two kinds of launch") {
  FakeKernel kernel;
  kernel.minds_launches = true;
  for (const uint64_t size : {8, 4, 2, 1, 8}) {
    const bool expected = size >= 4;
    CHECK(specialized_sizes(kernel, kernel.launch({8, 1, 1}, {size, 1, 1})).empty() != expected);
  }
}

TEST_CASE("the environment overrides when to specialise") {
  const bool always = GENERATE(true, false);
  const Setting setting("INDIUM_LLVMPIPE_SPECIALIZE", always ? "always" : "never");
  FakeKernel kernel;
  kernel.variants_are_cached = !always;
  CHECK(specialized_sizes(kernel, kernel.launch({8, 1, 1}, {8, 1, 1})).size() == (always ? 1 : 0));
}

TEST_CASE("a kernel that ignores groups is specialised on their size only in a narrow grid") {
  FakeKernel kernel;
  kernel.code.ignores_groups = true;
  run(kernel.launch({64, 1, 1}, {8, 1, 1}));
  run(kernel.launch({64, 1, 1}, {16, 1, 1}));
  REQUIRE(kernel.requests().size() == 2);
  CHECK(kernel.requests()[1].target.local_size == Extent3{});
  CHECK(kernel.requests()[1].known_words.size() == 4);
  run(kernel.launch({1, 100, 1}, {1, 1, 1}));
  run(kernel.launch({1, 999, 1}, {1, 3, 1}));
  REQUIRE(kernel.requests().size() == 3);
  CHECK(kernel.requests()[2].target.local_size == Extent3{1, 8, 1});
}

TEST_CASE("a required group size is compiled first, and any size only for a smaller last group") {
  const Setting setting("INDIUM_LLVMPIPE_SPECIALIZE", "never");
  FakeKernel kernel;
  kernel.required_group_size = {8, 1, 1};
  run(kernel.launch({64, 1, 1}, {8, 1, 1}));
  REQUIRE(kernel.requests().size() == 1);
  CHECK(kernel.requests()[0].target.local_size == Extent3{8, 1, 1});
  run(kernel.launch({65, 1, 1}, {8, 1, 1}));
  REQUIRE(kernel.requests().size() == 2);
  CHECK(kernel.requests()[1].target.local_size == Extent3{});
}

TEST_CASE("large objects get code of their own before the launch") {
  const Setting setting("INDIUM_LLVMPIPE_SPECIALIZE", "never");
  FakeKernel kernel;
  pipe::Launch launch = kernel.launch({8, 1, 1}, {8, 1, 1});
  launch.resources = {screen().create_resource({small_object_limit - 1, 0, &kernel})};
  run(launch);
  REQUIRE(kernel.requests().size() == 1);

  SECTION("a resource") {
    launch.resources.push_back(screen().create_resource({small_object_limit, 0, &kernel}));
  }
  SECTION("a host pointer") { launch.uses_host_pointers = true; }
  kernel.compiles = false;
  CHECK(run(launch).status == pipe::Status::CompileFailed);
  kernel.compiles = true;
  CHECK(run(launch).status == pipe::Status::Ok);
  CHECK(kernel.requests().back().target.large_objects);
  CHECK(kernel.requests().back().urgency == Urgency::Foreground);
}

TEST_CASE("a kernel whose private memory can never fit is refused before any launch") {
  FakeKernel kernel;
  kernel.code.private_per_item = uint64_t{1} << GENERATE(40, 62);
  CHECK_THROWS_AS(kernel.shader(), pipe::Error);
}

TEST_CASE("a small buffer does not hold what an earlier one did") {
  constexpr uint64_t size = 532;
  for (int round = 0; round < 20; round++) {
    const auto buffer = screen().create_resource({size});
    CHECK(std::count(buffer->map(), buffer->map() + size, std::byte{0}) == size);
    std::memset(buffer->map(), 0xff, size);
  }
}

}  // namespace
}  // namespace indium::llvmpipe::test
