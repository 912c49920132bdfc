// Copies and fills, done by a kernel.
#pragma once

#include "drivers/common/buffer_pool.hpp"
#include "drivers/common/dispatch_list.hpp"
#include "drivers/common/rows.hpp"

namespace indium::common {

class Transfers {
 public:
  explicit Transfers(Gpu& gpu) : gpu_(gpu), pool_(gpu) {}

  Gpu& gpu() const { return gpu_; }

  // These two take GPU addresses.
  void copy(DispatchList& list, const Move& move, const Buffer& destination, const Buffer& source);
  void fill(DispatchList& list, Move move, util::ByteView pattern, const Buffer& destination);

  // Between a GPU address in `buffer` and any host address. Returns when it is done.
  void exchange(const Move& move, const Buffer& buffer, Direction direction);

 private:
  struct Kernel {
    abi::KernelInfo info;
    std::shared_ptr<pipe::Shader> shader;
  };

  const Kernel& kernel();
  void launch(DispatchList& list, const Move& move, uint64_t period, const Buffer& destination,
              const Buffer& source);

  Gpu& gpu_;
  BufferPool pool_;
  std::mutex mutex_;
  Kernel kernel_;  // Compiled on first use.
};

// Takes host addresses.
void fill_on_host(const Move& move, util::ByteView pattern);

}  // namespace indium::common
