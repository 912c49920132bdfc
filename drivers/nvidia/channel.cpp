#include "drivers/nvidia/channel.hpp"

#include "drivers/nvidia/clock.hpp"
#include "drivers/nvidia/shader.hpp"
#include "drivers/nvidia/transfer.hpp"

namespace indium::nvidia {
namespace {

// A CUDA stream, and the means to mark and time points in it.
struct Timeline {
  Owned<cuda::Event> record(bool timed) {
    std::vector<Owned<cuda::Event>>& spare = spare_events[timed];
    if (spare.empty()) spare.push_back(create_event(timed));
    Owned<cuda::Event> event = std::move(spare.back());
    spare.pop_back();
    cuda::check(cuda::api().record_event(event.get(), stream.get()), "record an event");
    return event;
  }

  void recycle(Owned<cuda::Event> event, bool timed) noexcept {
    try {
      if (event) spare_events[timed].push_back(std::move(event));
    } catch (const std::bad_alloc&) {
      // Then the event is destroyed instead.
    }
  }

  Owned<cuda::Stream> stream = create_stream();
  std::vector<Owned<cuda::Event>> spare_events[2];  // By whether they are timed.
  Clock clock;
};

struct Submission final : common::Submission {
  Submission(Timeline& timeline, bool timed) : timeline(timeline), timed(timed) {}
  ~Submission() override {
    timeline.recycle(std::move(start), timed);
    timeline.recycle(std::move(end), timed);
  }

  bool wait(uint64_t /*timeout_ns*/) override {
    return end ? has_passed(end.get()) : is_idle(timeline.stream.get());
  }

  common::Interval interval() override { return timeline.clock.interval(start.get(), end); }

  Timeline& timeline;
  bool timed;
  Owned<cuda::Event> start;  // Only if it is timed.
  Owned<cuda::Event> end;    // Without one, it ends when the stream is idle.
};

class Channel final : public common::Channel {
 public:
  Channel(Gpu& gpu, Staging& staging) : gpu_(gpu), staging_(staging) {
    const Current current(gpu_);
    timeline_ = std::make_unique<Timeline>();
  }

  ~Channel() override {
    const Current current(gpu_);
    open_.reset();
    timeline_.reset();
  }

  Traits traits() const override {
    return {.has_watchdog = gpu_.attribute(cuda::DeviceAttribute::HasWatchdog) != 0,
            .compute_units = gpu_.attribute(cuda::DeviceAttribute::Multiprocessors),
            .most_groups = {INT32_MAX, UINT16_MAX, UINT16_MAX}};
  }
  bool is_inherited() const override { return cuda::is_forked_child(); }

  void with_gpu(const std::function<void()>& work) override {
    const Current current(gpu_);
    work();
  }

  bool needs_host(const pipe::Command& command) const override {
    if (const auto* copy = std::get_if<pipe::Copy>(&command)) return nvidia::needs_host(*copy);
    const auto* fill = std::get_if<pipe::Fill>(&command);
    return fill != nullptr && nvidia::needs_host(*fill);
  }
  void run_on_host(const pipe::Command& command) override { add_transfer(command); }

  void begin(bool timed, bool is_idle) override {
    open_ = std::make_unique<Submission>(*timeline_, timed);
    if (!timed) return;
    if (is_idle || !timeline_->clock.is_set()) timeline_->clock.calibrate(stream());
    open_->start = timeline_->record(true);
  }

  void add_transfer(const pipe::Command& command) override {
    if (const auto* copy = std::get_if<pipe::Copy>(&command))
      run(*copy, staging_, stream());
    else
      run(std::get<pipe::Fill>(command), stream());
  }

  void add_dispatch(const pipe::Launch& launch, const pipe::Shader& code,
                    const common::GridPart& part, bool /*starts_launch*/) override {
    static_cast<const Shader&>(code).launch(launch, part, stream());
  }

  std::unique_ptr<common::Submission> end(bool is_last) override {
    try {
      // An event would only make the wait for the last one longer.
      if (open_->timed || !is_last) open_->end = timeline_->record(open_->timed);
    } catch (const std::exception&) {
      wait_for(stream());  // What was added still uses its batch's memory.
      throw;
    }
    return std::move(open_);
  }

  bool follow(const common::Submission& earlier) override {
    const Owned<cuda::Event>& end = static_cast<const Submission&>(earlier).end;
    return end && cuda::api().wait_in_stream(stream(), end.get(), 0) == cuda::Result::Success;
  }

 private:
  cuda::Stream stream() const { return timeline_->stream.get(); }

  Gpu& gpu_;
  Staging& staging_;
  std::unique_ptr<Timeline> timeline_;
  std::unique_ptr<Submission> open_;
};

}  // namespace

std::unique_ptr<common::Channel> create_channel(Gpu& gpu, Staging& staging) {
  return std::make_unique<Channel>(gpu, staging);
}

}  // namespace indium::nvidia
