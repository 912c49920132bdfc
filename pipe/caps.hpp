#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nir-lite/abi/image.hpp"

namespace indium::pipe {

using PciAddress = std::array<uint32_t, 4>;  // Domain, bus, device and function.

// The memory that Placement::Host can use.
enum class HostPages : uint8_t {
  None,
  Own,  // Only what its own driver allocates, and no other GPU can use that.
  Any,
};

// What a device is and can do. The frontend derives all that it advertises from this.
struct Caps {
  std::string name;  // Starts with the driver's name.
  bool is_cpu = false;
  uint32_t vendor_id = 0;
  std::array<uint8_t, 16> uuid{};
  std::optional<std::array<uint8_t, 16>> driver_uuid;  // Of a Vulkan driver underneath.
  std::optional<PciAddress> pci_address;

  uint32_t compute_units = 1;
  // How many of those each NUMA node has, in the order of Screen::partition. Empty if there is one.
  std::vector<uint32_t> node_units;
  std::optional<uint32_t> node;  // The system's number for the one node that has them all.
  uint32_t clock_mhz = 0;
  uint32_t vector_bits = 0;  // Width of a vector register; 0 where work-items are the only lanes.
  uint32_t max_group_size = 1;
  uint32_t max_group_depth = UINT32_MAX;  // A lower limit for a group's z axis.
  std::vector<uint32_t> sub_group_sizes;  // The default comes first. Empty without sub-groups.
  bool sub_groups_progress_independently = false;

  uint64_t global_memory = 0;
  uint64_t max_allocation = 0;
  uint64_t local_memory = 0;
  bool local_memory_is_dedicated = false;
  uint64_t cache_size = 0;
  uint32_t cache_line = 0;
  // Kernels can use any host address, coherently, and a resource's address is a host pointer.
  bool shares_host_memory = false;
  // Resources can have Placement::Mirrored, and Placement::Host as far as `host_pages` allows. Not
  // needed with shares_host_memory.
  bool shares_addresses = false;
  HostPages host_pages = HostPages::Any;
  // Its memory is the host's, so Placement::Device may use ResourceDesc::host_memory in place.
  bool wraps_host_memory = false;

  bool imports_dma_bufs = false;
  bool imports_opaque_memory = false;
  bool imports_semaphores = false;
  bool exports_semaphores = false;

  bool fp16 = false;
  bool fp64 = false;
  bool fused_multiply_add = false;
  bool flushes_float_subnormals = false;
  bool int64_atomics = false;
  bool kernel_clock = false;  // Kernels can read a clock that is common to the device.
  std::vector<abi::ImageFormat> image_formats;  // Empty without images.

  bool host_calls = false;           // Runs pipe::HostCall.
  bool prints_through_host = false;  // Kernels take an abi::PrintfSink, not a buffer.
  bool checks_kernels = false;       // Kernels have util::checks(), and take abi::CheckFields.
  bool partitions = false;           // Screen::partition works.
};

}  // namespace indium::pipe
