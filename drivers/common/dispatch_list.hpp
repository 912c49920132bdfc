#pragma once

#include <deque>
#include <optional>

#include "drivers/common/gpu.hpp"

namespace indium::common {

// Dispatches on their way through a ring, in order. Very many become several submissions.
class DispatchList final : public Submission {
 public:
  enum class Timing : uint8_t { None, Rough, Exact };

  explicit DispatchList(Gpu& gpu, Timing timing = Timing::None)
      : gpu_(gpu), timed_(timing != Timing::None), work_{.is_profiled = timing == Timing::Exact} {}
  // Waits for what was submitted, and drops the rest.
  ~DispatchList() override;
  DispatchList(const DispatchList&) = delete;
  DispatchList& operator=(const DispatchList&) = delete;

  // What the arguments point to must outlive the list.
  void add(const Dispatch& dispatch, std::span<const Buffer* const> buffers);
  // These live as long as the list does.
  util::Bytes& keep(util::Bytes block) { return blocks_.emplace_back(std::move(block)); }
  Buffer& keep(std::shared_ptr<Buffer> buffer) { return *buffers_.emplace_back(std::move(buffer)); }

  // Hands the GPU all that was added.
  void submit();
  // These two wait for all that was submitted.
  bool wait(uint64_t timeout_ns) override;
  void finish();
  // From the start of the first submission to the end of the last.
  Interval interval() override;

 private:
  bool wait_for_oldest(uint64_t timeout_ns);

  Gpu& gpu_;
  bool timed_;
  Work work_;
  std::deque<util::Bytes> blocks_;
  std::vector<std::shared_ptr<Buffer>> buffers_;
  std::deque<std::unique_ptr<Submission>> submissions_;
  std::optional<Interval> interval_;
};

}  // namespace indium::common
