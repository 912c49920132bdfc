#include "drivers/common/ring_channel.hpp"

#include "drivers/common/resource.hpp"

namespace indium::common {
namespace {

class RingChannel final : public Channel {
 public:
  explicit RingChannel(Transfers& transfers) : transfers_(transfers), gpu_(transfers.gpu()) {}

  Traits traits() const override {
    return {.has_watchdog = true,
            .always_times = true,
            .compute_units = gpu_.caps().compute_units,
            .most_groups = gpu_.traits().most_groups};
  }
  bool is_inherited() const override { return gpu_.is_inherited(); }

  bool needs_host(const pipe::Command& command) const override {
    if (const auto* copy = std::get_if<pipe::Copy>(&command))
      return !copy->destination.resource || !copy->source.resource;
    const auto* fill = std::get_if<pipe::Fill>(&command);
    return fill != nullptr && !fill->destination.resource;
  }

  void run_on_host(const pipe::Command& command) override {
    if (const auto* fill = std::get_if<pipe::Fill>(&command))
      return fill_on_host(move_of(*fill), fill->pattern);
    const auto& copy = std::get<pipe::Copy>(command);
    if (const pipe::Resource* to = copy.destination.resource.get())
      transfers_.exchange(move_of(copy), buffer_of(*to), Direction::ToDevice);
    else if (const pipe::Resource* from = copy.source.resource.get())
      transfers_.exchange(move_of(copy), buffer_of(*from), Direction::ToHost);
    else
      move_of(copy).run_on_host();
  }

  void begin(bool timed, bool /*is_idle*/) override {
    list_ = std::make_unique<DispatchList>(
        gpu_, timed ? DispatchList::Timing::Exact : DispatchList::Timing::Rough);
  }

  void add_transfer(const pipe::Command& command) override {
    if (const auto* fill = std::get_if<pipe::Fill>(&command)) {
      return transfers_.fill(*list_, move_of(*fill), fill->pattern,
                             buffer_of(*fill->destination.resource));
    }
    const auto& copy = std::get<pipe::Copy>(command);
    transfers_.copy(*list_, move_of(copy), buffer_of(*copy.destination.resource),
                    buffer_of(*copy.source.resource));
  }

  void add_dispatch(const pipe::Launch& launch, const pipe::Shader& code, const GridPart& part,
                    bool starts_launch) override {
    std::vector<const Buffer*> buffers;
    for (const auto& resource : launch.resources) buffers.push_back(&buffer_of(*resource));
    list_->add({&code, launch.block, launch.local_size, part, starts_launch}, buffers);
  }

  std::unique_ptr<Submission> end(bool /*is_last*/) override {
    std::unique_ptr<DispatchList> list = std::move(list_);
    list->submit();
    return list;
  }

 private:
  Transfers& transfers_;
  Gpu& gpu_;
  std::unique_ptr<DispatchList> list_;
};

}  // namespace

std::unique_ptr<Channel> create_ring_channel(Transfers& transfers) {
  return std::make_unique<RingChannel>(transfers);
}

}  // namespace indium::common
