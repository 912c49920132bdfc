#include "drivers/nvidia/semaphore.hpp"

#include "drivers/common/descriptor.hpp"
#include "pipe/error.hpp"
#include "util/foreign_call.hpp"

namespace indium::nvidia {
namespace {

using cuda::api;
using cuda::check;

// It has a stream of its own, so a wait holds up no batch.
class Semaphore final : public pipe::Semaphore {
 public:
  explicit Semaphore(Gpu& gpu) : gpu_(gpu) {}
  ~Semaphore() override {
    const Current current(gpu_);
    stream_.reset();
    if (handle_ != nullptr) api().destroy_semaphore(handle_);
  }

  // Apart from the constructor, so that the destructor undoes a failure halfway.
  void import(int descriptor) {
    const util::ForeignCall call;
    const Current current(gpu_);
    stream_ = create_stream();
    const auto import = [&](int copy) {
      const cuda::SemaphoreHandle source{.descriptor = copy};
      return api().import_semaphore(&handle_, &source) == cuda::Result::Success;
    };
    if (!common::give_copy_of(descriptor, import))
      throw pipe::Error(pipe::Status::BadHandle, "the descriptor is no semaphore of this GPU's");
  }

  void signal() override {
    const Current current(gpu_);
    check(api().signal_semaphores(&handle_, &binary, 1, stream_.get()), "signal a semaphore");
    wait_for(stream_.get());
  }

  // Another import of the semaphore may be signalled as soon as this returns, and CUDA would not
  // order that after the wait. The signal that it waits for must already have been submitted.
  std::function<void()> start_wait() override {
    const Current current(gpu_);
    check(api().wait_for_semaphores(&handle_, &binary, 1, stream_.get()), "wait for a semaphore");
    wait_for(stream_.get());
    return [] {};
  }

  int export_descriptor() override {
    throw pipe::Error(pipe::Status::OutOfResources, "CUDA cannot export a semaphore");
  }

 private:
  static constexpr cuda::SemaphoreParameters binary{};

  Gpu& gpu_;
  Owned<cuda::Stream> stream_;
  cuda::Semaphore handle_ = nullptr;
};

}  // namespace

std::shared_ptr<pipe::Semaphore> import_semaphore(Gpu& gpu, int descriptor) {
  auto semaphore = std::make_shared<Semaphore>(gpu);
  semaphore->import(descriptor);
  return semaphore;
}

}  // namespace indium::nvidia
