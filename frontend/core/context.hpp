#pragma once

#include "frontend/core/address_book.hpp"
#include "frontend/core/device.hpp"
#include "frontend/core/event_graph.hpp"
#include "frontend/core/printf_buffers.hpp"

namespace indium::check {
class Hazards;
}

namespace indium::gl {
class Context;
}

namespace indium::core {

class Context : public ObjectOf<cl_context, Tag::Context, CL_INVALID_CONTEXT> {
 public:
  using FaultCallback = std::function<void(const char* reason)>;

  Context(const Devices& devices, Properties properties, FaultCallback on_fault,
          std::shared_ptr<gl::Context> opengl);

  const Devices& devices() const { return devices_; }
  std::span<const Device* const> roots() const { return roots_; }
  const Properties& properties() const { return properties_; }

  // Sub-devices of its devices count.
  bool has(const Device& device) const { return index_of_nearest(devices_, device) >= 0; }
  bool any_device(bool (Device::*predicate)() const) const;
  bool all_devices(bool (Device::*predicate)() const) const;
  uint64_t max_allocation() const;
  void check_allocation_size(uint64_t size) const;

  // The NUMA node that all its devices are in.
  std::optional<uint32_t> node() const;
  const gl::Context* gl() const { return opengl_.get(); }  // Null unless it shares with OpenGL.

  EventGraph& graph() { return graph_; }
  AddressBook& addresses() { return addresses_; }
  PrintfBuffers& printf_buffers() { return printf_buffers_; }
  check::Hazards* hazards() const { return hazards_.get(); }  // Null without the `api` check.

  // Allocates SVM or USM, given the type, flags and device of `allocation`.
  void* allocate_shared(Allocation allocation, uint64_t size, uint64_t alignment);

  // Tells the application why a command failed after it was enqueued.
  void report_fault(const char* reason) const noexcept;

 private:
  Devices devices_;
  std::vector<const Device*> roots_;
  Properties properties_;
  FaultCallback on_fault_;
  std::shared_ptr<gl::Context> opengl_;
  EventGraph graph_;
  AddressBook addresses_;
  PrintfBuffers printf_buffers_;
  std::shared_ptr<check::Hazards> hazards_;
};

}  // namespace indium::core
