#include "drivers/nvidia/transfer.hpp"

#include <algorithm>
#include <optional>

namespace indium::nvidia {
namespace {

// Up to this size, CUDA puts pageable bytes into the stream itself without waiting for it.
constexpr uint64_t largest_inline_write = 32 << 10;

// Nothing for pageable memory. The view of a mirrored resource counts as the device's.
std::optional<cuda::MemoryType> memory_type(uint64_t address) {
  cuda::MemoryType type{};
  const cuda::Result result =
      cuda::api().pointer_attribute(&type, cuda::pointer_memory_type, address);
  return result == cuda::Result::Success ? std::optional(type) : std::nullopt;
}

}  // namespace

bool needs_host(const pipe::Copy& copy) {
  const bool writes_host = !copy.destination.resource;
  if (writes_host == !copy.source.resource) return writes_host;
  const std::optional<cuda::MemoryType> type =
      memory_type(writes_host ? copy.destination.offset : copy.source.offset);
  if (type) return *type != cuda::MemoryType::Host;
  const Move move = common::move_of(copy);
  return writes_host || move.size() > std::min(move.extent[0], largest_inline_write);
}

void run(const pipe::Copy& copy, Staging& staging, cuda::Stream stream) {
  const Move move = common::move_of(copy);
  if (!needs_host(copy)) return enqueue(move, stream);
  if (!copy.destination.resource && !copy.source.resource) return move.run_on_host();
  staging.copy(move, copy.destination.resource ? Direction::ToDevice : Direction::ToHost);
}

// Once the start is filled, each copy doubles the filled part along an axis.
void run(const pipe::Fill& fill, cuda::Stream stream) {
  const Move whole = common::move_of(fill);
  const Rows& rows = whole.destination;
  const auto perform = [&](const Move& move) {
    return needs_host(fill) ? move.run_on_host() : enqueue(move.merged(), stream);
  };

  const util::Bytes& pattern = fill.pattern;
  uint32_t word = 0;
  auto* word_bytes = reinterpret_cast<std::byte*>(&word);
  bool repeats_word = !needs_host(fill) && (rows.address | whole.extent[0]) % sizeof word == 0 &&
                      (sizeof word % pattern.size() == 0 || pattern.size() % sizeof word == 0);
  for (size_t index = 0; index < sizeof word; ++index)
    word_bytes[index] = pattern[index % pattern.size()];
  for (size_t index = 0; index < pattern.size(); ++index)
    repeats_word &= pattern[index] == word_bytes[index % sizeof word];

  abi::Extent3 filled{repeats_word ? whole.extent[0] : pattern.size(), 1, 1};
  if (repeats_word)
    cuda::check(cuda::api().fill_words(rows.address, word, filled[0] / sizeof word, stream),
                "fill memory");
  else
    perform({rows, {address_of(pattern.data())}, filled});

  for (size_t axis = 0; axis < filled.size(); ++axis) {
    while (filled[axis] < whole.extent[axis]) {
      abi::Extent3 origin{};
      origin[axis] = filled[axis];
      abi::Extent3 extent = filled;
      extent[axis] = std::min(filled[axis], whole.extent[axis] - filled[axis]);
      perform({whole.destination.from(origin), whole.destination, extent});
      filled[axis] += extent[axis];
    }
  }
}

}  // namespace indium::nvidia
