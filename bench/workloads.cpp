// Times ordinary kernels on the first OpenCL device, and checks each against the host's result.
#include <fcntl.h>

#include <cstdlib>
#include <string_view>

#include "bench/figure.hpp"
#include "bench/trial.hpp"
#include "util/file.hpp"
#include "util/text.hpp"

namespace indium::bench {
namespace {

constexpr const char* usage = R"(usage: workloads [OPTION...] [WORKLOAD or FAMILY...]
  --large      make most of them large enough to fill a GPU
  --list       print the workloads' names
  --seconds=S  time each for this long (default: 1); with 0, only check its result)";

struct Request {
  std::vector<Workload> workloads;
  bool large = false;
  bool list = false;
  double seconds = 1;
};

std::vector<Workload> all_workloads() {
  std::vector<Workload> all;
  for (const auto& some :
       {numeric_workloads(), integer_workloads(), picture_workloads(), loop_workloads()})
    all.insert(all.end(), some.begin(), some.end());
  return all;
}

Request parse(std::span<char*> arguments) {
  Request request;
  for (const std::string_view argument : arguments) {
    if (argument == "--list") {
      request.list = true;
    } else if (argument == "--large") {
      request.large = true;
    } else if (argument.starts_with("--seconds=")) {
      request.seconds = std::atof(&argument[argument.find('=')] + 1);
    } else {
      const size_t before = request.workloads.size();
      for (const Workload& each : all_workloads())
        if (argument == each.name || argument == each.family) request.workloads.push_back(each);
      if (request.workloads.size() == before)
        throw std::runtime_error(util::concat("no workload or option '", argument, "'\n", usage));
    }
  }
  if (request.workloads.empty()) request.workloads = all_workloads();
  return request;
}

std::string read_source(const char* family) {
  const std::string path = util::concat(KERNEL_FOLDER "/", family, ".cl");
  const std::optional<util::Bytes> bytes = util::File::open(path, O_RDONLY).read_to_end();
  if (!bytes) throw std::runtime_error("cannot read " + path);
  return std::string(util::text_of(*bytes));
}

bool measure(const Workload& workload, const Request& request) try {
  const double seconds = request.seconds;
  Trial trial(read_source(workload.family), request.large);
  workload.prepare(trial);
  trial.run();
  trial.check();
  if (seconds == 0) return true;
  const double best = best_seconds(seconds, [&] { trial.run(); });
  trial.check();  // The implementation may have changed its code meanwhile.
  print_figure(workload.name, 1e3 * best, "ms");
  return true;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", workload.name, error.what());
  return false;
}

}  // namespace
}  // namespace indium::bench

int main(int argc, char** argv) try {
  using namespace indium::bench;
  const Request request = parse({argv + 1, argv + argc});
  indium::test::accept_any_platform();
  bool all_right = true;
  for (const Workload& workload : request.workloads) {
    if (request.list)
      std::puts(workload.name);
    else if (!measure(workload, request))
      all_right = false;
  }
  return all_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
