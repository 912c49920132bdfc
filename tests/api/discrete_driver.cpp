// The driver table of an ICD for tests. Its `discrete` driver has two devices that compute as
// llvmpipe does, but whose memory the host sees only through flush and invalidate.
#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

#include "pipe/loader.hpp"
#include "tests/api/discrete_driver.hpp"

namespace indium {

namespace llvmpipe {
extern const pipe::Driver driver;
}

namespace {

// A mirrored resource has two contents at one address: the device's are swapped in while a batch
// that lists it runs.
class Resource final : public pipe::Resource {
 public:
  Resource(std::shared_ptr<pipe::Resource> addressed, const pipe::ResourceDesc& desc)
      : addressed_(std::move(addressed)), placement_(desc.placement), other_(desc.size, poison) {
    if (!desc.host_memory) std::fill_n(addressed_->map(), size(), poison);
  }

  uint64_t size() const override { return addressed_->size(); }
  uint64_t address() const override { return addressed_->address(); }
  std::byte* map() override { return placement_ == Device ? other_.data() : addressed_->map(); }
  void flush(uint64_t offset, uint64_t size) override {
    std::memmove(contents() + offset, map() + offset, size);
  }
  void invalidate(uint64_t offset, uint64_t size) override {
    std::memmove(map() + offset, contents() + offset, size);
  }

  void swap_if_mirrored() {
    if (placement_ == Mirrored) std::swap_ranges(other_.begin(), other_.end(), addressed_->map());
  }

 private:
  using enum pipe::Placement;
  static constexpr std::byte poison{0xa5};

  std::byte* contents() { return placement_ == Mirrored ? other_.data() : addressed_->map(); }

  std::shared_ptr<pipe::Resource> addressed_;
  pipe::Placement placement_;
  util::Bytes other_;
};

// Stands between llvmpipe and the frontend's observer.
struct Observer final : pipe::BatchObserver {
  bool starting() override {
    const bool runs = inner->starting();
    swap_mirrored();
    return runs;
  }
  void finished(const pipe::BatchResult& result) override {
    swap_mirrored();
    inner->finished(is_fatal ? pipe::BatchResult{pipe::Status::DeviceLost, test::fault_reason}
                             : result);
  }
  void swap_mirrored() const {
    for (const std::shared_ptr<pipe::Resource>& resource : resources)
      if (resource) static_cast<Resource&>(*resource).swap_if_mirrored();
  }

  std::shared_ptr<pipe::BatchObserver> inner;
  std::set<std::shared_ptr<pipe::Resource>> resources;
  bool is_fatal = false;
};

class Context final : public pipe::Context {
 public:
  explicit Context(std::shared_ptr<pipe::Context> inner) : inner_(std::move(inner)) {}

  pipe::FencePoint submit(pipe::Batch batch) override {
    const auto observer = std::make_shared<Observer>();
    observer->inner = std::exchange(batch.observer, observer);
    for (const pipe::Command& command : batch.commands) {
      if (const auto* copy = std::get_if<pipe::Copy>(&command)) {
        observer->resources.insert({copy->source.resource, copy->destination.resource});
      } else if (const auto* fill = std::get_if<pipe::Fill>(&command)) {
        observer->resources.insert(fill->destination.resource);
        observer->is_fatal |= is(fill->pattern, test::fatal_pattern);
        if (is(fill->pattern, test::refused_pattern))
          throw pipe::Error(pipe::Status::OutOfResources, test::fault_reason);
      } else {
        const auto& listed = std::get<pipe::Launch>(command).resources;
        observer->resources.insert(listed.begin(), listed.end());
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
    caps_.shares_addresses = true;
    caps_.is_cpu = caps_.shares_host_memory = caps_.host_calls = caps_.partitions = false;
    caps_.imports_dma_bufs = false;
  }

  const pipe::Caps& caps() const override { return caps_; }
  uint64_t timestamp() const override { return inner_->timestamp(); }
  std::shared_ptr<pipe::Context> create_context() override {
    return std::make_shared<Context>(inner_->create_context());
  }
  std::shared_ptr<pipe::Resource> create_resource(const pipe::ResourceDesc& desc) override {
    if (desc.host_memory && desc.placement == pipe::Placement::Device)
      throw pipe::Error(pipe::Status::OutOfMemory, "cannot wrap host memory");
    return std::make_shared<Resource>(inner_->create_resource(desc), desc);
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
