#pragma once

#include <deque>

#include "drivers/common/gpu.hpp"

namespace indium::common {

// Launches on their way through a GPU, in order. The kernel resets a GPU that spends some seconds
// on one submission, so many or large launches become several.
class Flight {
 public:
  explicit Flight(Gpu& gpu, bool timed = false) : gpu_(gpu), work_{.timed = timed} {}
  // Waits for what was submitted, and drops the rest.
  ~Flight();
  Flight(const Flight&) = delete;
  Flight& operator=(const Flight&) = delete;

  // The arguments must outlive the flight.
  void add(const pipe::Shader& shader, util::ByteView block, uint64_t local_size,
           std::span<const Buffer* const> buffers);
  // These live as long as the flight does.
  util::Bytes& keep(util::Bytes block) { return blocks_.emplace_back(std::move(block)); }
  Buffer& keep(std::shared_ptr<Buffer> buffer) { return *buffers_.emplace_back(std::move(buffer)); }

  // Hands the GPU all that was added.
  void submit();
  // For all that was submitted. Throws pipe::Error if the GPU has failed.
  void wait();
  // From the start of the first submission that was waited for to the end of the last.
  Interval interval() const { return interval_; }

 private:
  void wait_for_oldest();

  Gpu& gpu_;
  Work work_;
  uint64_t items_ = 0;  // In work_.
  std::deque<util::Bytes> blocks_;
  std::vector<std::shared_ptr<Buffer>> buffers_;
  std::deque<std::unique_ptr<Submission>> submissions_;
  Interval interval_;
};

}  // namespace indium::common
