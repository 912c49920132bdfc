#pragma once

#include <deque>

#include "drivers/common/channel.hpp"
#include "drivers/common/pacing.hpp"

namespace indium::common {

// Packs the commands of numbered batches into a channel's submissions, and follows those to their
// end. Without a watchdog, each batch is one submission. With one, short commands share a
// submission, a long launch takes many, and only a few are in flight.
//
// Only let_follow() may be called by several threads at once.
class Submitter {
 public:
  class Client {
   public:
    virtual ~Client() = default;
    virtual pipe::BatchResult& result_of(uint64_t batch) = 0;
    // Called while add() waits, whenever a submission has ended.
    virtual void made_progress() = 0;
  };

  Submitter(Channel& channel, Client& client)
      : channel_(channel), traits_(channel.traits()), client_(client) {}

  // May wait for earlier submissions. Throws pipe::Error, as it does once the batch has failed.
  void add(uint64_t batch, const pipe::Command& command, bool timed);
  // Says that all of the batch has been added. If it `is_last`, nothing more will be until it ends.
  void complete(uint64_t batch, bool is_last);

  // These three put a failure in the results of the batches that it concerns.
  // Hands the GPU all that was added. False if it refuses.
  bool flush(bool is_last = false);
  // Whether the oldest submission has ended.
  bool collect();
  void drain();

  // Whether any of the batch, or of an earlier one, has yet to end.
  bool holds(uint64_t batch) const {
    return !packets_.empty() && packets_.front().first_batch <= batch;
  }
  // Returns whether later work in the other channel is sure to follow the batch.
  bool let_follow(Channel& other, uint64_t batch);

 private:
  struct Piece {
    std::shared_ptr<PacedLaunch> launch;  // Null for a copy or a fill.
    uint64_t groups = 0;
  };

  struct Packet {
    uint64_t first_batch = 0;
    uint64_t last_batch = 0;
    bool is_profiled = false;
    uint64_t expected_ns = 0;
    std::vector<Piece> pieces;
    // Other threads read these two.
    std::unique_ptr<Submission> submission;  // Null while it is open.
    uint64_t completed_batch = 0;            // The last one that ends with it.
  };

  void add_launch(uint64_t batch, const pipe::Launch& launch, bool timed);
  Packet& packet_for(uint64_t batch, bool timed, uint64_t expected_ns);
  bool is_open() const { return !packets_.empty() && !packets_.back().submission; }
  bool has_room(uint64_t expected_ns) const;
  void wait_for_oldest();
  void learn(const Packet& packet, Interval ran);
  template <typename Step>
  bool attempt_for(const Packet& packet, const Step& step);

  Channel& channel_;
  const Channel::Traits traits_;
  Client& client_;
  std::mutex mutex_;
  std::deque<Packet> packets_;
  uint64_t completed_batch_ = 0;
};

}  // namespace indium::common
