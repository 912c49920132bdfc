// Copies and fills.
#include <algorithm>
#include <cstring>

#include "drivers/common/rows.hpp"
#include "drivers/llvmpipe/job.hpp"
#include "drivers/llvmpipe/machine.hpp"

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

namespace indium::llvmpipe {
namespace {

// Writes around the cache, which saves reading each line of the destination first. The C library
// does so only for single calls far bigger than a thread's chunk.
void copy_uncached(std::byte* to, const std::byte* from, uint64_t size) {
#if defined(__x86_64__)
  constexpr uint64_t line = 64;
  uint64_t done = std::min(size, -reinterpret_cast<uint64_t>(to) % line);
  std::memcpy(to, from, done);
  for (; size - done >= line; done += line) {
    const auto* in = reinterpret_cast<const __m128i*>(from + done);
    auto* out = reinterpret_cast<__m128i*>(to + done);
#pragma GCC unroll 4
    for (int part = 0; part < 4; ++part) _mm_stream_si128(out + part, _mm_loadu_si128(in + part));
  }
  std::memcpy(to + done, from + done, size - done);
#else
  std::memcpy(to, from, size);
#endif
}

void finish_uncached_copies() {
#if defined(__x86_64__)
  _mm_sfence();
#endif
}

// Cuts a box into units of equal numbers of bytes, whatever its shape.
class Transfer : public Job {
 public:
  void run(uint64_t first_unit, uint64_t count, Scratch& /*scratch*/) final {
    const uint64_t end = std::min(bytes_, (first_unit + count) * unit_size);
    uint64_t position = first_unit * unit_size;
    const uint64_t row = position / extent_[0];
    abi::Extent3 point = {position % extent_[0], row % extent_[1], row / extent_[1]};
    while (position < end) {
      const uint64_t size = std::min(extent_[0] - point[0], end - position);
      write(point, size);
      position += size;
      point = point[1] + 1 < extent_[1] ? abi::Extent3{0, point[1] + 1, point[2]}
                                        : abi::Extent3{0, 0, point[2] + 1};
    }
    if (uncached_) finish_uncached_copies();
  }

 protected:
  explicit Transfer(const abi::Extent3& extent)
      : bytes_(extent[0] * extent[1] * extent[2]),
        extent_(extent),
        uncached_(bytes_ > machine().cache_size / 2 && extent_[0] >= unit_size / 16) {
    constexpr uint64_t bytes_per_ns = 24;
    constexpr uint64_t ns_per_row = 4;
    units = util::divide_up(bytes_, unit_size);
    expected_ns = bytes_ / bytes_per_ns + extent_[1] * extent_[2] * ns_per_row;
  }

  // `size` bytes of one row.
  virtual void write(const abi::Extent3& point, uint64_t size) const = 0;

  void copy(std::byte* to, const std::byte* from, uint64_t size) const {
    if (uncached_)
      copy_uncached(to, from, size);
    else
      std::memmove(to, from, size);
  }
  uint64_t row_size() const { return extent_[0]; }

 private:
  static constexpr uint64_t unit_size = 16384;

  uint64_t bytes_;
  abi::Extent3 extent_;
  bool uncached_;
};

class CopyJob final : public Transfer {
 public:
  explicit CopyJob(const common::Move& move)
      : Transfer(move.extent), to_(move.destination), from_(move.source) {}

 private:
  void write(const abi::Extent3& point, uint64_t size) const override {
    // A buffer that wraps host memory is often read into that same memory.
    if (to_.at(point) != from_.at(point)) copy(to_.at(point), from_.at(point), size);
  }

  common::Rows to_;
  common::Rows from_;
};

class FillJob final : public Transfer {
 public:
  FillJob(const common::Move& whole, const util::Bytes& pattern)
      : Transfer(whole.extent),
        to_(whole.destination),
        period_(pattern.size()),
        stride_(util::align_up(std::min<uint64_t>(row_size(), 8192), period_)),
        tile_(stride_ + period_) {
    std::ranges::copy(pattern, tile_.begin());
    for (uint64_t done = period_; done < tile_.size(); done *= 2)
      std::memcpy(&tile_[done], tile_.data(), std::min(done, tile_.size() - done));
  }

 private:
  void write(const abi::Extent3& point, uint64_t size) const override {
    const std::byte* from = &tile_[point[0] % period_];
    for (uint64_t done = 0; done < size; done += stride_)
      copy(to_.at(point) + done, from, std::min(stride_, size - done));
  }

  common::Rows to_;
  uint64_t period_;
  uint64_t stride_;
  util::Bytes tile_;  // The pattern, repeated so that `stride_` bytes follow any of its phases.
};

}  // namespace

std::unique_ptr<Job> make_job(const pipe::Copy& copy) {
  return std::make_unique<CopyJob>(common::move_of(copy));
}

std::unique_ptr<Job> make_job(const pipe::Fill& fill) {
  return std::make_unique<FillJob>(common::move_of(fill), fill.pattern);
}

}  // namespace indium::llvmpipe
