// The driver table of an ICD for tests. Its `discrete` driver has two devices that compute as
// llvmpipe does, but whose memory the host sees only through flush and invalidate.
#include <algorithm>
#include <cstring>

#include "pipe/loader.hpp"
#include "tests/api/discrete_driver.hpp"

namespace indium {

namespace llvmpipe {
extern const pipe::Driver driver;
}

namespace {

class Resource final : public pipe::Resource {
 public:
  explicit Resource(std::shared_ptr<pipe::Resource> memory)
      : memory_(std::move(memory)), view_(memory_->size(), poison) {
    std::fill_n(memory_->map(), size(), poison);
  }

  uint64_t size() const override { return memory_->size(); }
  uint64_t address() const override { return memory_->address(); }
  std::byte* map() override { return view_.data(); }
  void flush(uint64_t offset, uint64_t size) override {
    std::memcpy(memory_->map() + offset, &view_[offset], size);
  }
  void invalidate(uint64_t offset, uint64_t size) override {
    std::memcpy(&view_[offset], memory_->map() + offset, size);
  }

  static void unwrap(std::shared_ptr<pipe::Resource>& resource) {
    if (resource) resource = std::shared_ptr(static_cast<Resource&>(*resource).memory_);
  }

 private:
  static constexpr std::byte poison{0xa5};

  std::shared_ptr<pipe::Resource> memory_;
  util::Bytes view_;
};

// Reports a lost device in place of a batch's real result.
class Saboteur final : public pipe::BatchObserver {
 public:
  explicit Saboteur(std::shared_ptr<pipe::BatchObserver> victim) : victim_(std::move(victim)) {}
  bool starting() override { return victim_->starting(); }
  void finished(const pipe::BatchResult&) override {
    victim_->finished({pipe::Status::DeviceLost, test::fault_reason});
  }

 private:
  std::shared_ptr<pipe::BatchObserver> victim_;
};

class Context final : public pipe::Context {
 public:
  explicit Context(std::shared_ptr<pipe::Context> inner) : inner_(std::move(inner)) {}

  pipe::FencePoint submit(pipe::Batch batch) override {
    for (pipe::Command& command : batch.commands) {
      if (auto* copy = std::get_if<pipe::Copy>(&command)) {
        Resource::unwrap(copy->source.resource);
        Resource::unwrap(copy->destination.resource);
      } else if (auto* fill = std::get_if<pipe::Fill>(&command)) {
        Resource::unwrap(fill->destination.resource);
        if (is(fill->pattern, test::refused_pattern))
          throw pipe::Error(pipe::Status::OutOfResources, test::fault_reason);
        if (is(fill->pattern, test::fatal_pattern))
          batch.observer = std::make_shared<Saboteur>(batch.observer);
      } else {
        std::ranges::for_each(std::get<pipe::Launch>(command).resources, Resource::unwrap);
      }
    }
    return inner_->submit(std::move(batch));
  }

 private:
  static bool is(util::ByteView pattern, uint32_t value) {
    return std::ranges::equal(pattern, std::as_bytes(std::span(&value, 1)));
  }

  std::shared_ptr<pipe::Context> inner_;
};

class Screen final : public pipe::Screen {
 public:
  Screen() : inner_(llvmpipe::driver.probe().front()), caps_(inner_->caps()) {
    caps_.name = "discrete";
    caps_.is_cpu = caps_.shares_host_memory = caps_.host_calls = caps_.partitions = false;
  }

  const pipe::Caps& caps() const override { return caps_; }
  uint64_t timestamp() const override { return inner_->timestamp(); }
  std::shared_ptr<pipe::Context> create_context() override {
    return std::make_shared<Context>(inner_->create_context());
  }
  std::shared_ptr<pipe::Resource> create_resource(const pipe::ResourceDesc& desc) override {
    if (desc.host_memory) throw pipe::Error(pipe::Status::OutOfMemory, "cannot wrap host memory");
    return std::make_shared<Resource>(inner_->create_resource(desc));
  }
  std::shared_ptr<pipe::Shader> create_shader(std::shared_ptr<const pipe::Program> program,
                                              size_t kernel) override {
    return inner_->create_shader(std::move(program), kernel);
  }

 private:
  std::shared_ptr<pipe::Screen> inner_;
  pipe::Caps caps_;
};

constexpr pipe::Driver discrete{
    "discrete", [] {
      return pipe::Screens{std::make_shared<Screen>(), std::make_shared<Screen>()};
    }};

}  // namespace

std::span<const pipe::Driver* const> pipe::driver_table() {
  static constexpr const Driver* table[] = {&discrete, &llvmpipe::driver};
  return table;
}

}  // namespace indium
