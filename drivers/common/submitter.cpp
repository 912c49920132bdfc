#include "drivers/common/submitter.hpp"

#include <algorithm>
#include <utility>

#include "drivers/common/attempt.hpp"
#include "drivers/common/backoff.hpp"
#include "drivers/common/rows.hpp"
#include "drivers/common/shader.hpp"

namespace indium::common {
namespace {

// Commands that share a submission all end with it, so this is how late the first may be.
constexpr uint64_t shared_ns = submission_ns / 10;
// i915 counts a submission's time from when it was queued.
constexpr uint64_t in_flight_ns = 5 * submission_ns / 2;
constexpr size_t most_submissions = 4;
// A wait this long delays the batches that come meanwhile.
constexpr uint64_t poll_ns = 1'000'000;

// No GPU moves less than a byte in a nanosecond.
uint64_t transfer_ns(const pipe::Command& command) {
  const auto* copy = std::get_if<pipe::Copy>(&command);
  return (copy != nullptr ? move_of(*copy) : move_of(std::get<pipe::Fill>(command))).size();
}

}  // namespace

template <typename Step>
bool Submitter::attempt_for(const Packet& packet, const Step& step) {
  bool succeeded = true;
  attempt(step, [&](pipe::Status status, const char* reason) {
    succeeded = false;
    for (uint64_t batch = packet.first_batch; batch <= packet.last_batch; ++batch)
      note_failure(client_.result_of(batch), status, reason);
  });
  return succeeded;
}

void Submitter::add(uint64_t batch, const pipe::Command& command, bool timed) {
  if (const auto* launch = std::get_if<pipe::Launch>(&command))
    return add_launch(batch, *launch, timed);
  Packet& packet = packet_for(batch, timed, transfer_ns(command));
  if (traits_.has_watchdog) packet.pieces.emplace_back();
  channel_.add_transfer(command);
}

void Submitter::add_launch(uint64_t batch, const pipe::Launch& launch, bool timed) {
  auto& shader = static_cast<Shader&>(*launch.shader);
  const abi::HiddenFields grid = hidden_fields(launch.block);
  const pipe::Shader& code = shader.choose(launch, grid);
  const std::shared_ptr<PacedLaunch> pace =
      traits_.has_watchdog
          ? std::make_shared<PacedLaunch>(shader.history(), launch, traits_.compute_units)
          : nullptr;
  bool is_first = true;
  for (uint64_t taken = 0; taken < all_groups(grid).groups();) {
    Packet& packet = packet_for(batch, timed, pace ? pace->next_ns() : 0);
    const GroupBox box = next_groups(grid, taken, pace ? pace->next_groups() : UINT64_MAX);
    taken += box.groups();
    if (pace) packet.pieces.push_back({pace, box.groups()});
    for_each_part(grid, box, traits_.most_groups, [&](const GridPart& part) {
      channel_.add_dispatch(launch, code, part, std::exchange(is_first, false));
    });
  }
}

Submitter::Packet& Submitter::packet_for(uint64_t batch, bool timed, uint64_t expected_ns) {
  pipe::BatchResult& result = client_.result_of(batch);
  if (is_open()) {
    const Packet& open = packets_.back();
    const bool fits = !traits_.has_watchdog || open.expected_ns + expected_ns <= shared_ns;
    if ((!fits || (timed && open.last_batch != batch)) && !flush())
      note_failure(result, pipe::Status::OutOfResources, "the GPU refused an earlier command");
  }
  while (!is_open() && !has_room(expected_ns)) wait_for_oldest();
  if (result.status != pipe::Status::Ok) throw pipe::Error(result.status, result.reason);
  if (!is_open()) {
    channel_.begin(timed || (traits_.has_watchdog && !traits_.always_times), packets_.empty());
    const std::lock_guard lock(mutex_);
    packets_.push_back({.first_batch = batch, .is_profiled = timed});
  }
  Packet& packet = packets_.back();
  packet.last_batch = batch;
  packet.expected_ns += expected_ns;
  return packet;
}

bool Submitter::has_room(uint64_t expected_ns) const {
  if (!traits_.has_watchdog || packets_.empty()) return true;
  for (const Packet& packet : packets_) expected_ns += packet.expected_ns;
  return packets_.size() < most_submissions && expected_ns <= in_flight_ns;
}

void Submitter::complete(uint64_t batch, bool is_last) {
  completed_batch_ = batch;
  if (is_open() && (is_last || !traits_.has_watchdog || packets_.back().is_profiled))
    flush(is_last);
}

bool Submitter::flush(bool is_last) {
  if (!is_open()) return true;
  Packet& packet = packets_.back();
  std::unique_ptr<Submission> submission;
  const bool is_accepted = attempt_for(packet, [&] { submission = channel_.end(is_last); });
  const std::lock_guard lock(mutex_);
  packet.submission = std::move(submission);
  packet.completed_batch = completed_batch_;
  if (!is_accepted) packets_.pop_back();
  return is_accepted;
}

bool Submitter::collect() {
  if (packets_.empty() || !packets_.front().submission) return false;
  bool has_ended = true;
  const bool has_run = attempt_for(packets_.front(),
                                   [&] { has_ended = packets_.front().submission->wait(poll_ns); });
  if (!has_ended) return false;
  std::unique_lock lock(mutex_);
  const Packet packet = std::move(packets_.front());
  packets_.pop_front();
  lock.unlock();
  if (has_run && (packet.is_profiled || traits_.has_watchdog))
    attempt_for(packet, [&] { learn(packet, packet.submission->interval()); });
  return true;
}

void Submitter::learn(const Packet& packet, Interval ran) {
  const uint64_t ns = ran.end_ns - ran.start_ns;
  for (const auto& [launch, groups] : packet.pieces) {
    if (launch && packet.pieces.size() == 1)
      launch->measured(groups, ns);
    else if (launch && ns > 2 * shared_ns)
      launch->suspect();
  }
  if (!packet.is_profiled) return;
  pipe::BatchResult& result = client_.result_of(packet.last_batch);
  if (result.end_ns == 0) result.start_ns = ran.start_ns;
  result.end_ns = ran.end_ns;
}

void Submitter::wait_for_oldest() {
  for (const Backoff backoff; !collect();) backoff.pause();
  client_.made_progress();
}

void Submitter::drain() {
  flush(true);
  while (!packets_.empty()) wait_for_oldest();
}

bool Submitter::let_follow(Channel& other, uint64_t batch) {
  const std::lock_guard lock(mutex_);
  for (const Packet& packet : packets_)
    if (packet.completed_batch >= batch)
      return packet.first_batch <= batch && other.follow(*packet.submission);
  return false;
}

}  // namespace indium::common
