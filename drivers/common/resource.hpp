#pragma once

#include "drivers/common/transfer.hpp"

namespace indium::common {

class Resource final : public pipe::Resource {
 public:
  Resource(Transfers& transfers, const pipe::ResourceDesc& desc);
  Resource(Transfers& transfers, const pipe::ExternalMemory& memory);

  uint64_t size() const override { return size_; }
  uint64_t address() const override { return buffer_->address() + offset_; }
  std::byte* map() override;
  void flush(uint64_t offset, uint64_t size) override { move(offset, size, Direction::ToDevice); }
  void invalidate(uint64_t offset, uint64_t size) override {
    move(offset, size, Direction::ToHost);
  }

  void hand_over(bool acquires) override { transfers_.gpu().hand_over(*buffer_, acquires); }

  const Buffer& buffer() const { return *buffer_; }

 private:
  struct Unmap {
    size_t size;
    void operator()(std::byte* pages) const;
  };

  void place(const void* host_memory);
  bool use_in_place(void* host_memory);
  std::byte* map_pages();
  void move(uint64_t offset, uint64_t size, Direction direction);

  Transfers& transfers_;
  const uint64_t size_;
  uint64_t offset_ = 0;  // In the buffer, which starts at a page.
  uint64_t span_ = 0;    // The buffer's size.
  bool is_at_shared_address_ = false;
  std::mutex mutex_;
  std::unique_ptr<std::byte, Unmap> pages_;
  std::unique_ptr<Buffer> buffer_;
  std::unique_ptr<Buffer> pinned_view_;  // The GPU copies to and from it without staging.
};

inline const Buffer& buffer_of(const pipe::Resource& resource) {
  return static_cast<const Resource&>(resource).buffer();
}

}  // namespace indium::common
