// Work for a device.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "nir-lite/abi/launch_block.hpp"
#include "pipe/error.hpp"
#include "pipe/image_view.hpp"
#include "pipe/resource.hpp"
#include "pipe/shader.hpp"
#include "util/bytes.hpp"

namespace indium::pipe {

// The start and pitches of a box of bytes. Without a resource, `offset` is a host address.
struct Location {
  std::shared_ptr<Resource> resource;
  uint64_t offset = 0;
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;
};

// Extents are bytes, rows and slices.
struct Copy {
  Location destination;
  Location source;
  abi::Extent3 extent{};
};

// Each row is a whole number of patterns.
struct Fill {
  Location destination;
  abi::Extent3 extent{};
  util::Bytes pattern;
};

struct Launch {
  std::shared_ptr<Shader> shader;
  util::Bytes block;        // The launch block, which also gives the grid.
  uint64_t local_size = 0;  // Bytes of local memory: variables and arguments.
  // All that the kernel may touch, through arguments or indirectly.
  std::vector<std::shared_ptr<Resource>> resources;
  std::vector<std::shared_ptr<ImageView>> views;  // Those whose descriptors are in the block.
  // An argument points outside `resources`. Needs shares_host_memory.
  bool uses_host_pointers = false;
  // Two of the global pointers among its arguments may point into one object.
  bool arguments_overlap = false;
  // The application left the group size to the frontend, so it will change with the grid.
  bool group_size_is_chosen = false;
};

// Runs on the host, in order with its neighbours. Needs Caps::host_calls.
struct HostCall {
  std::function<void()> function;
};

using Command = std::variant<Copy, Fill, Launch, HostCall>;

// A counter that only rises. Each context has one, which counts its finished batches.
class Fence {
 public:
  virtual ~Fence() = default;
  virtual uint64_t value() const = 0;
  // The caller may be put to work on pending batches meanwhile, so it must hold no lock that a
  // BatchObserver takes.
  virtual void wait(uint64_t value) = 0;
};

struct FencePoint {
  std::shared_ptr<Fence> fence;
  uint64_t value = 0;
};

struct BatchResult {
  Status status = Status::Ok;
  std::string reason;
  uint64_t start_ns = 0;  // On the clock of Screen::timestamp; set if the batch is `timed`.
  uint64_t end_ns = 0;
};

// Called on any thread, with no driver lock held. It may submit, but not wait or run user code.
class BatchObserver {
 public:
  virtual ~BatchObserver() = default;
  // Asked once the batch's waits are over. False drops the batch as DependencyFailed.
  virtual bool starting() = 0;
  // Asked instead, when a batch is handed to a device that is still busy with what it follows.
  virtual bool preparing() { return starting(); }
  // Called once, before the fence passes the batch.
  virtual void finished(const BatchResult& result) = 0;
};

struct Batch {
  std::vector<Command> commands;  // Run in order; may be empty.
  std::vector<FencePoint> waits;  // On contexts of the same screen.
  bool timed = false;
  std::shared_ptr<BatchObserver> observer;
};

}  // namespace indium::pipe
