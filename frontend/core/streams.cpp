#include "frontend/core/streams.hpp"

#include <algorithm>

namespace indium::core {
namespace {

// On a GPU each may cost a thread, and more than a few seldom have work at once.
constexpr size_t most_out_of_order = 8;

void keep_latest_of_each_fence(std::vector<pipe::FencePoint>& points) {
  std::ranges::sort(points, std::greater(), [](const pipe::FencePoint& point) {
    return std::pair(point.fence.get(), point.value);
  });
  const auto share_fence = [](const auto& a, const auto& b) { return a.fence == b.fence; };
  points.erase(std::unique(points.begin(), points.end(), share_fence), points.end());
}

}  // namespace

Streams::Streams(pipe::Screen& screen, bool in_order)
    : screen_(screen), most_(in_order ? 1 : most_out_of_order) {
  streams_.push_back({screen.create_context()});
}

// A chain of commands stays in one stream, where their order costs nothing.
Streams::Stream& Streams::choose(const std::vector<pipe::FencePoint>& waits) {
  if (most_ == 1) return streams_.front();
  for (Stream& stream : streams_)
    for (const pipe::FencePoint& point : waits)
      if (point.fence == stream.last.fence && point.value == stream.last.value) return stream;
  if (const auto idle = std::ranges::find_if(streams_, &Stream::is_idle); idle != streams_.end())
    return *idle;
  if (streams_.size() < most_) return streams_.emplace_back(Stream{screen_.create_context()});
  return streams_[turn_++ % most_];
}

pipe::FencePoint Streams::submit(pipe::Batch batch) {
  keep_latest_of_each_fence(batch.waits);
  Stream& stream = choose(batch.waits);
  std::erase_if(batch.waits,
                [&](const pipe::FencePoint& point) { return point.fence == stream.last.fence; });
  return stream.last = stream.context->submit(std::move(batch));
}

}  // namespace indium::core
