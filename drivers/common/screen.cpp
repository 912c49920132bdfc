#include "drivers/common/resource.hpp"
#include "drivers/common/ring_channel.hpp"
#include "drivers/common/shader.hpp"
#include "drivers/common/stream.hpp"
#include "util/thread.hpp"

namespace indium::common {
namespace {

class Screen final : public pipe::Screen {
 public:
  explicit Screen(std::unique_ptr<Gpu> gpu)
      : gpu_(std::move(gpu)),
        transfers_(*gpu_),
        stream_(Stream::open(create_ring_channel(transfers_))) {}

  const pipe::Caps& caps() const override { return gpu_->caps(); }
  uint64_t timestamp() const override { return util::now_ns(); }
  bool is_available() const override { return !gpu_->is_lost(); }
  // There is one ring, so all queues share a stream.
  std::shared_ptr<pipe::Context> create_context() override { return stream_; }

  std::shared_ptr<pipe::Resource> create_resource(const pipe::ResourceDesc& desc) override {
    gpu_->check_process();
    return std::make_shared<Resource>(transfers_, desc);
  }

  std::shared_ptr<pipe::Resource> import_resource(const pipe::ExternalMemory& memory) override {
    gpu_->check_process();
    return std::make_shared<Resource>(transfers_, memory);
  }

  std::shared_ptr<pipe::Semaphore> import_semaphore(int descriptor) override {
    gpu_->check_process();
    return gpu_->create_semaphore(descriptor);
  }
  std::shared_ptr<pipe::Semaphore> create_semaphore() override {
    gpu_->check_process();
    return gpu_->create_semaphore(std::nullopt);
  }

  std::shared_ptr<pipe::Shader> create_shader(std::shared_ptr<const pipe::Program> program,
                                              size_t kernel) override {
    gpu_->check_process();
    return std::make_shared<Shader>(*gpu_, std::move(program), kernel);
  }

 private:
  std::unique_ptr<Gpu> gpu_;
  Transfers transfers_;
  std::shared_ptr<pipe::Context> stream_;
};

}  // namespace

std::shared_ptr<pipe::Screen> create_screen(std::unique_ptr<Gpu> gpu) {
  return std::make_shared<Screen>(std::move(gpu));
}

}  // namespace indium::common
