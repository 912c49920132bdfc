// The host's half of a checked kernel.
#pragma once

#include <thread>

#include "frontend/check/footprint.hpp"
#include "frontend/check/races.hpp"
#include "pipe/batch.hpp"
#include "pipe/program.hpp"

namespace indium::check {

// What is known when a launch is enqueued or recorded.
struct LaunchPlan {
  std::shared_ptr<const pipe::Program> program;
  const abi::KernelInfo* kernel;
  const core::AddressBook* addresses;
  const core::Device* device;
  std::vector<Object> arguments;
};

class Worker;

// One run of a launch.
class LaunchChecker : abi::CheckSink {
 public:
  // Adds the abi::CheckFields to the launch.
  LaunchChecker(std::shared_ptr<const LaunchPlan> plan, pipe::Launch& launch, bool keeps_footprint);
  ~LaunchChecker();
  LaunchChecker(const LaunchChecker&) = delete;
  LaunchChecker& operator=(const LaunchChecker&) = delete;

  // Once the launch has ended: reports its faults, and adds what it touched. Throws pipe::Error if
  // it could not be checked to the end.
  void finish(std::vector<Touch>& touches);

 private:
  friend class Worker;

  static uint64_t serve_kernel(abi::CheckSink* sink, const abi::Site* site, uint64_t item,
                               uint64_t first, uint64_t second, uint64_t third) noexcept;
  Worker& worker();
  void add_fields(pipe::Launch& launch);

  const std::shared_ptr<const LaunchPlan> plan_;
  const std::shared_ptr<pipe::Shader> shader_;  // Its code has the sites.
  const uint64_t serial_;
  const WorkItems items_;
  Objects objects_;
  Budget budget_;
  std::optional<RaceFinder> races_;
  std::optional<Footprint> footprint_;
  std::atomic<bool> lacked_memory_ = false;
  std::mutex mutex_;
  std::map<std::thread::id, std::unique_ptr<Worker>> workers_;
};

}  // namespace indium::check
