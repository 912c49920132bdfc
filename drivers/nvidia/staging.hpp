// Copies between a GPU and pageable host memory, by way of pinned buffers.
#pragma once

#include <vector>

#include "drivers/common/rows.hpp"
#include "drivers/nvidia/gpu.hpp"

namespace indium::nvidia {

using common::address_of;
using common::Direction;
using common::Move;
using common::Rows;

// For memory that CUDA copies by itself. Needs the GPU to be current.
void enqueue(const Move& move, cuda::Stream stream);

// The bus is several times as fast as one core's memcpy, so a large copy is cut into pieces and
// dealt to threads. Each has a lane of two buffers, and copies one while the GPU copies the other.
class Staging {
 public:
  explicit Staging(Gpu& gpu);
  ~Staging();

  // Returns when the bytes have arrived, and waits for nothing else. Throws pipe::Error.
  void copy(const Move& move, Direction direction);

 private:
  class Lane;
  class Pieces;

  void work(Pieces& pieces, Direction direction);

  Gpu& gpu_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Lane>> idle_;
};

}  // namespace indium::nvidia
