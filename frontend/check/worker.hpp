// Answers the calls that a checked kernel makes on one thread.
#pragma once

#include "frontend/check/barriers.hpp"
#include "frontend/check/launch.hpp"
#include "frontend/check/report.hpp"

namespace indium::check {

struct Finding {
  Fault fault;
  uint64_t item;
  uint32_t site;
};

// Joins those of one fault, and reports them in the order of the kernel's code.
void report_findings(std::vector<Finding> findings);

class Worker {
 public:
  using Words = std::array<uint64_t, 3>;

  explicit Worker(LaunchChecker& launch) : launch_(launch), items_(launch.items_) {}

  // The answer matters only for a doubt.
  bool serve(const abi::Site& site, uint64_t item, const Words& words);
  void take_findings(std::vector<Finding>& findings);

 private:
  using Describe = std::function<std::string()>;
  struct TouchedObject {
    const Object* object = nullptr;
    Footprint::Bits* bits = nullptr;
  };

  // `other` is a second site that the fault involves.
  void find(const char* what, const abi::Site& site, uint64_t item, const Describe& describe,
            const abi::Site* other = nullptr, const Object* object = nullptr);
  void find(const char* what, const abi::Site& site, uint64_t item, const std::string& event);

  bool judge(const abi::Site& site, uint64_t item, const Words& words);
  bool judge_stray(const abi::Site& site, uint64_t item, uint64_t place, uint64_t size);
  const Object* object_around(const abi::Site& site, uint64_t place);
  const Object* object_of_pointer(const abi::Site& site, uint64_t start, uint64_t place);
  void find_bad_texel(const abi::Site& site, uint64_t item, const Words& words);
  void find_unset(const abi::Site& site, uint64_t item);

  void enter_group(uint64_t item);
  Team& sub_group_of(const abi::Site& site, uint64_t item);
  void note(const std::optional<Divergence>& divergence);

  void add_access(const Access& access);
  void add_to_footprint(const Access& access);
  void find_race(const Access& access, const Race& race);
  RaceFinder& local_races();

  LaunchChecker& launch_;
  const WorkItems& items_;
  std::map<std::tuple<const char*, uint32_t, uint32_t, const Object*>, Finding> findings_;
  std::array<const Object*, 4> recent_objects_{};
  size_t next_recent_ = 0;
  std::array<uint64_t, 64> good_host_accesses_{};
  std::array<TouchedObject, 64> touched_{};  // By site.

  uint64_t group_ = UINT64_MAX;
  std::optional<Team> whole_group_;
  std::vector<Team> sub_groups_;
  std::optional<RaceFinder> local_races_;
};

}  // namespace indium::check
