#include "drivers/nvidia/staging.hpp"

#include <algorithm>
#include <future>
#include <optional>
#include <thread>
#include <utility>

#include "util/thread.hpp"

namespace indium::nvidia {
namespace {

constexpr uint64_t buffer_size = 2 << 20;
constexpr uint64_t bytes_per_thread = 4 << 20;
constexpr unsigned most_threads = 8;

}  // namespace

void enqueue(const Move& move, cuda::Stream stream) {
  const auto& [destination, source, extent] = move;
  const bool may_be_2d =
      extent[1] > 1 && std::max(destination.row_pitch, source.row_pitch) <= INT32_MAX;
  for (uint64_t z = 0; z < extent[2]; ++z) {
    const Rows to = destination.from({0, 0, z});
    const Rows from = source.from({0, 0, z});
    const cuda::Copy2D slice{.source = {.address = from.address, .pitch = from.row_pitch},
                             .destination = {.address = to.address, .pitch = to.row_pitch},
                             .width = extent[0],
                             .height = extent[1]};
    // Within a device, CUDA may refuse pitches that it did not choose itself.
    const cuda::Result result =
        may_be_2d ? cuda::api().copy_2d(&slice, stream) : cuda::Result::InvalidValue;
    if (result != cuda::Result::InvalidValue) {
      cuda::check(result, "copy memory");
      continue;
    }
    for (uint64_t y = 0; y < extent[1]; ++y)
      cuda::check(
          cuda::api().copy(address_of(to.row(y)), address_of(from.row(y)), extent[0], stream),
          "copy memory");
  }
}

class Staging::Pieces {
 public:
  explicit Pieces(const Move& move) : move_(move) {}
  std::optional<Move> take() { return move_.piece(next_++, buffer_size); }

 private:
  Move move_;
  std::atomic<uint64_t> next_ = 0;
};

class Staging::Lane {
 public:
  void run(Pieces& pieces, Direction direction) {
    size_t turn = 0;
    for (; const std::optional<Move> piece = pieces.take(); turn ^= 1) {
      buffers_[turn].finish();
      start(turn, *piece, direction);
    }
    buffers_[turn].finish();
    buffers_[turn ^ 1].finish();
  }

 private:
  struct Buffer {
    Owned<cuda::Event> done = create_event(false);
    bool is_busy = false;
    Move rest;  // What the host has to copy once the GPU is done.

    void finish() {
      if (!std::exchange(is_busy, false)) return;
      wait_for(done.get());
      rest.run_on_host();
    }
  };

  void start(size_t turn, const Move& piece, Direction direction) {
    const Rows staged{address_of(memory_.get()) + turn * buffer_size, piece.extent[0]};
    const Move in{staged, piece.source, piece.extent};
    const Move out{piece.destination, staged, piece.extent};
    if (direction == Direction::ToDevice) in.run_on_host();
    enqueue(direction == Direction::ToDevice ? out : in, stream_.get());
    Buffer& buffer = buffers_[turn];
    buffer.rest = direction == Direction::ToHost ? out : Move();
    cuda::check(cuda::api().record_event(buffer.done.get(), stream_.get()), "record an event");
    buffer.is_busy = true;
  }

  Owned<cuda::Stream> stream_ = create_stream();
  Owned<std::byte*> memory_ = allocate_pinned(2 * buffer_size);
  std::array<Buffer, 2> buffers_;
};

Staging::Staging(Gpu& gpu) : gpu_(gpu) {}
Staging::~Staging() = default;

// A lane that fails is dropped, with whatever it had in hand.
void Staging::work(Pieces& pieces, Direction direction) {
  const Current current(gpu_);
  std::unique_ptr<Lane> lane;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    lane = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!lane) lane = std::make_unique<Lane>();
  lane->run(pieces, direction);
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(lane));
}

void Staging::copy(const Move& move, Direction direction) {
  if (move.size() == 0) return;
  Pieces pieces(move.merged());
  uint64_t threads = std::min<uint64_t>(move.size() / bytes_per_thread, most_threads);
  if (threads > 1) threads = std::min<uint64_t>(threads, std::thread::hardware_concurrency());
  std::vector<std::future<void>> helpers;
  for (uint64_t index = 1; index < threads; ++index) {
    const util::SignalsBlocked blocked;
    helpers.push_back(std::async([&] { work(pieces, direction); }));
  }
  work(pieces, direction);
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace indium::nvidia
