// The streams of batches behind one queue. Commands in different streams may overlap.
#pragma once

#include "pipe/screen.hpp"

namespace indium::core {

// The event graph's lock guards it.
class Streams {
 public:
  Streams(pipe::Screen& screen, bool in_order);

  // Runs the batch after its `waits`, which it trims to those that the stream does not imply.
  pipe::FencePoint submit(pipe::Batch batch);

 private:
  struct Stream {
    bool is_idle() const { return !last.fence || last.fence->value() >= last.value; }

    std::shared_ptr<pipe::Context> context;
    pipe::FencePoint last;
  };

  Stream& choose(const std::vector<pipe::FencePoint>& waits);

  pipe::Screen& screen_;
  size_t most_;
  std::vector<Stream> streams_;
  size_t turn_ = 0;
};

}  // namespace indium::core
