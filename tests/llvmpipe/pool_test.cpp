// Contexts, fences, the worker pool, and how they treat the process around them.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <csignal>
#include <thread>

#include "drivers/llvmpipe/job.hpp"
#include "drivers/llvmpipe/team.hpp"
#include "drivers/llvmpipe/work_stealing.hpp"
#include "tests/llvmpipe/harness.hpp"
#include "tests/support/catch.hpp"

namespace indium::llvmpipe::test {
namespace {

// Holds up the batch that passes through it.
struct Gate {
  pipe::Batch batch() {
    return host_call([this] {
      reached = true;
      eventually([this] { return open.load(); });
    });
  }
  bool is_reached() const {
    return eventually([this] { return reached.load(); });
  }

  std::atomic<bool> reached = false;
  std::atomic<bool> open = false;
};

bool passes_unaided(const pipe::FencePoint& point) {
  return eventually([&] { return point.fence->value() >= point.value; });
}

// Tracks how many threads are inside a kernel at once.
struct Crowd {
  void visit() {
    const uint32_t now = ++inside;
    for (uint32_t seen = peak; seen < now && !peak.compare_exchange_weak(seen, now);) {
    }
    usleep(200);
    --inside;
  }

  std::atomic<uint32_t> inside = 0;
  std::atomic<uint32_t> peak = 0;
};

int status_of_child(const std::function<bool()>& action) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    _exit(action() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

TEST_CASE("batches run in order, with nobody waiting and their context gone") {
  std::vector<int> order;
  pipe::FencePoint last;
  {
    const auto context = screen().create_context();
    for (int index = 0; index < 1000; ++index)
      last = context->submit(host_call([&order, index] { order.push_back(index); }));
  }
  CHECK(last.value == 1000);
  REQUIRE(passes_unaided(last));
  CHECK(order.size() == 1000);
  CHECK(std::ranges::is_sorted(order));
}

TEST_CASE("a batch submitted to a sleeping pool wakes it") {
  const auto context = screen().create_context();
  for (int pause_us = 0; pause_us < 600; pause_us += 20) {
    REQUIRE(passes_unaided(context->submit({})));
    usleep(pause_us);
  }
}

TEST_CASE("an observer hears once, before the fence passes, and may submit") {
  struct Chained : Observer {
    void finished(const pipe::BatchResult& outcome) override {
      next = context->submit({});
      fence_value = next.fence->value();
      Observer::finished(outcome);
    }
    std::shared_ptr<pipe::Context> context = screen().create_context();
    pipe::FencePoint next;
    uint64_t fence_value = 99;
  };
  const auto observer = std::make_shared<Chained>();
  const uint64_t before = screen().timestamp();
  wait(observer->context->submit({.timed = true, .observer = observer}));
  CHECK(observer->reports == 1);
  CHECK(observer->fence_value == 0);
  CHECK(before <= observer->result.start_ns);
  CHECK(observer->result.start_ns <= observer->result.end_ns);
  CHECK(observer->result.end_ns <= screen().timestamp());
  CHECK(passes_unaided(observer->next));
}

TEST_CASE("a failed batch skips its remaining commands, and the next batch runs") {
  const auto context = screen().create_context();
  const auto observer = std::make_shared<Observer>();
  observer->may_start = GENERATE(true, false);
  int runs = 0;
  const pipe::HostCall count{[&] { ++runs; }};
  const pipe::HostCall fail{[] { throw std::bad_alloc(); }};
  context->submit({.commands = {count, fail, count}, .observer = observer});
  wait(context->submit({.commands = {count}}));
  CHECK(runs == (observer->may_start ? 2 : 1));
  CHECK(observer->result.status ==
        (observer->may_start ? pipe::Status::OutOfMemory : pipe::Status::DependencyFailed));
}

TEST_CASE("a batch waits for other contexts, while unrelated ones go on") {
  Gate gate;
  const pipe::FencePoint first = screen().create_context()->submit(gate.batch());
  REQUIRE(gate.is_reached());
  const pipe::FencePoint second = screen().create_context()->submit({.waits = {first}});
  wait(screen().create_context()->submit({}));
  CHECK(second.fence->value() == 0);
  gate.open = true;
  wait(second);
  CHECK(first.fence->value() == 1);
}

TEST_CASE("a long chain across contexts runs in its order") {
  std::vector<std::shared_ptr<pipe::Context>> contexts(7);
  for (auto& context : contexts) context = screen().create_context();
  Gate gate;
  pipe::FencePoint last = contexts[0]->submit(gate.batch());
  int next = 0;
  for (int index = 0; index < 20000; ++index) {
    pipe::Batch batch = host_call([&next, index] { next += next == index ? 1 : 0; });
    batch.waits = {last};
    last = contexts[index % 11 % contexts.size()]->submit(std::move(batch));
  }
  gate.open = true;
  wait(last);
  CHECK(next == 20000);
}

TEST_CASE("many threads submit and wait on shared contexts") {
  const std::array contexts = {screen().create_context(), screen().create_context()};
  FakeKernel kernel;
  std::atomic<uint64_t> groups = 0;
  kernel.body = [&](const Call& call) { groups += call.run.count; };
  const pipe::Launch launch = kernel.launch({500, 3, 1}, {1, 1, 1});
  std::atomic<int> early_returns = 0;

  std::vector<std::thread> clients;
  for (size_t client = 0; client < 6; ++client) {
    clients.emplace_back([&, client] {
      pipe::FencePoint point = contexts[0]->submit({});
      for (size_t round = 0; round < 300; ++round) {
        point = contexts[(client + round) % 2]->submit({.commands = {launch}, .waits = {point}});
        if (round % (client + 1) == 0 || round == 299) {
          wait(point);
          early_returns += point.fence->value() < point.value ? 1 : 0;
        }
      }
    });
  }
  for (std::thread& client : clients) client.join();
  CHECK(early_returns == 0);
  CHECK(groups == 6 * 300 * 1500);
}

TEST_CASE("a launch gets every compute unit of its device, and no more threads") {
  const uint32_t units = GENERATE(1U, 3U, uint32_t{threads});
  const std::shared_ptr<pipe::Screen> device = screen().partition(threads - units, units);
  REQUIRE(device->caps().compute_units == units);
  Crowd crowd;
  FakeKernel kernel;
  kernel.body = [&](const Call&) {
    ++crowd.inside;
    eventually([&] { return crowd.peak >= units || crowd.inside >= units; });
    --crowd.inside;
    crowd.visit();
  };
  std::thread other([&, launch = kernel.launch({1, 100, 1}, {1, 1, 1})] { run(launch, *device); });
  run(kernel.launch({1, 100, 1}, {1, 1, 1}), *device);
  other.join();
  CHECK(crowd.peak == units);
}

TEST_CASE("a run of short launches has each one to itself, whoever joins it") {
  const std::shared_ptr<pipe::Screen> device =
      screen().partition(0, GENERATE(2U, uint32_t{threads}));
  const std::shared_ptr<pipe::Context> context = device->create_context();
  constexpr int groups = 8;
  constexpr int launches = 2000;
  // Plain numbers, so that ThreadSanitizer sees whether one launch comes before the next.
  std::array<int, groups> visits{};
  std::atomic<int> all_visits = 0;
  std::atomic<int> overlaps = 0;
  FakeKernel kernel;
  kernel.code.waits = true;  // So it is shared, however short.
  kernel.body = [&](const Call& call) {
    overlaps += all_visits++ / groups != visits.at(call.run.first_group[0])++ ? 1 : 0;
  };
  const pipe::Launch launch = kernel.launch({groups, 1, 1}, {1, 1, 1});
  for (int round = 1; round <= launches; ++round) {
    const pipe::FencePoint point = context->submit({.commands = {launch}});
    if (round % 3 != 1) wait(point);
  }
  CHECK(overlaps == 0);
  CHECK(std::ranges::count(visits, launches) == groups);
}

TEST_CASE("the last to leave a team dissolves it, and none joins until it is formed again") {
  Team team;
  for (int round = 0; round < 2; ++round) {
    CHECK(!team.join());
    team.form();
    CHECK(team.join());
    CHECK(team.size() == 2);
    CHECK(!team.leave());
    CHECK(team.leave());
  }
}

TEST_CASE("a partition stays within its parent") {
  CHECK_THROWS_AS(screen().partition(0, 0), pipe::Error);
  CHECK_THROWS_AS(screen().partition(1, threads), pipe::Error);
  CHECK_THROWS_AS(screen().partition(2, 2)->partition(1, 2), pipe::Error);
}

TEST_CASE("a launch that was quick is shared again when it turns slow") {
  FakeKernel kernel;
  for (int round = 0; round < 20; ++round) run(kernel.launch({1000000, 1, 1}, {1, 1, 1}));
  Crowd crowd;
  kernel.body = [&](const Call&) { crowd.visit(); };
  run(kernel.launch({1, 2000, 1}, {1, 1, 1}));
  CHECK(crowd.peak > 1);
}

TEST_CASE("workers block every signal") {
  sigset_t blocked;
  sigemptyset(&blocked);
  REQUIRE(passes_unaided(screen().create_context()->submit(
      host_call([&] { pthread_sigmask(SIG_BLOCK, nullptr, &blocked); }))));
  for (const int signal : {SIGINT, SIGTERM, SIGALRM, SIGCHLD, SIGUSR1, SIGPROF})
    CHECK(sigismember(&blocked, signal) == 1);

  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  CHECK(sigismember(&blocked, SIGINT) == 0);
}

TEST_CASE("an idle pool stops using the processor") {
  FakeKernel kernel;
  run(kernel.launch({1, 1000, 1}, {1, 1, 1}));
  const auto others_time = [] {
    timespec all{};
    timespec own{};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &all);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own);
    return (all.tv_sec - own.tv_sec) * 1'000'000 + (all.tv_nsec - own.tv_nsec) / 1000;
  };
  CHECK(eventually([&] {
    const long before = others_time();
    usleep(30'000);
    return others_time() - before < 50;
  }));
}

TEST_CASE("kernels have their own floating-point mode, and a waiter gets its own back") {
  FakeKernel kernel;
  kernel.may_flush_denormals = GENERATE(false, true);
  std::atomic<int> wrong = 0;
  kernel.body = [&](const Call&) {
    volatile float tiny = 1e-40F;
    volatile float third = 1;
    third = third / 3;
    if (third != 0x1.555556p-2F || (tiny * 2 == 0) != kernel.may_flush_denormals) ++wrong;
  };
  const pipe::Launch launch = kernel.launch({1, 8, 1}, {1, 1, 1});
  std::fesetround(FE_DOWNWARD);
  for (int round = 0; round < 50; ++round) run(launch);
  const int rounding = std::fegetround();
  std::fesetround(FE_TONEAREST);
  volatile float tiny = 1e-40F;
  CHECK(tiny * 2 != 0);
  CHECK(rounding == FE_DOWNWARD);
  CHECK(wrong == 0);
}

TEST_CASE("a waiter leaves a kernel to the workers when its own stack is too small") {
  struct Trial {
    FakeKernel kernel;
    std::atomic<int> calls = 0;
    std::atomic<int> calls_by_waiter = 0;
  } trial;
  trial.kernel.code.stack_size = 2 << 20;
  const auto client = [](void* argument) -> void* {
    Trial& trial = *static_cast<Trial*>(argument);
    trial.kernel.body = [&trial, waiter = pthread_self()](const Call&) {
      ++trial.calls;
      trial.calls_by_waiter += pthread_equal(waiter, pthread_self()) != 0 ? 1 : 0;
    };
    for (uint64_t rows = 1; rows <= 20; ++rows) run(trial.kernel.launch({1, rows, 1}, {1, 1, 1}));
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 1 << 20);
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, client, &trial) == 0);
  pthread_join(thread, nullptr);
  CHECK(trial.calls == 210);
  CHECK(trial.calls_by_waiter == 0);
}

TEST_CASE("a forked child loses only the batch that was running", "[fork]") {
  const auto context = screen().create_context();
  const auto observer = std::make_shared<Observer>();
  Gate gate;
  pipe::Batch running = gate.batch();
  running.observer = observer;
  context->submit(std::move(running));
  bool queued_ran = false;
  const pipe::FencePoint queued = context->submit(host_call([&] { queued_ran = true; }));
  REQUIRE(gate.is_reached());

  CHECK(status_of_child([&] {
          wait(queued);
          return queued_ran && observer->result.status == pipe::Status::DeviceLost &&
                 passes_unaided(context->submit({}));
        }) == 0);
  gate.open = true;
  wait(queued);
  CHECK(observer->result.status == pipe::Status::Ok);
}

TEST_CASE("a fork at any moment leaves a pool that works", "[fork]") {
  const auto context = screen().create_context();
  const pipe::Fill fill{
      {screen().create_resource({.size = 1 << 20})}, {1 << 20, 1, 1}, {std::byte{1}}};
  pipe::FencePoint last;
  for (int round = 0; round < 20; ++round) {
    for (int batch = 0; batch < 30; ++batch) last = context->submit({.commands = {fill}});
    usleep(round * 20);
    REQUIRE(status_of_child([&] {
              wait(last);
              return run(fill).status == pipe::Status::Ok;
            }) == 0);
  }
  wait(last);
}

TEST_CASE("work stealing hands out every unit once") {
  const uint64_t count = GENERATE(1, 3, 4, 5, 1000, 100003);
  WorkStealer stealer(4);
  stealer.reset({7, count}, GENERATE(uint64_t{0}, uint64_t{50'000}, uint64_t{unknown_duration}));
  std::vector<int> taken(7 + count);
  std::array<uint32_t, 3> shares = {0, 1, 3};
  for (size_t turn = 0; const auto chunk = stealer.take(shares[turn % shares.size()]); ++turn)
    for (uint64_t unit = 0; unit < chunk->count; ++unit) ++taken.at(chunk->first + unit);
  CHECK(std::count(taken.begin() + 7, taken.end(), 1) == static_cast<int64_t>(count));
  CHECK(std::count(taken.begin(), taken.end(), 0) == 7);
}

TEST_CASE("a thread's chunks are contiguous and shrink towards the end of its share") {
  WorkStealer stealer(2);
  stealer.reset({0, 6400}, unknown_duration);
  uint32_t share = 1;
  Chunk previous = *stealer.take(share);
  CHECK(previous.first == 3200);
  CHECK(previous.count == 100);
  while (previous.first + previous.count < 6400) {
    const Chunk chunk = *stealer.take(share);
    REQUIRE(chunk.first == previous.first + previous.count);
    REQUIRE(chunk.count <= previous.count);
    previous = chunk;
  }
  CHECK(previous.count == 1);
  CHECK(stealer.take(share)->first == 0);
}

}  // namespace
}  // namespace indium::llvmpipe::test
