// The platform and its devices.
#pragma once

#include <span>

#include "frontend/core/features.hpp"
#include "frontend/core/object.hpp"
#include "pipe/screen.hpp"

namespace indium::core {

class Device;
using Devices = std::vector<std::shared_ptr<Device>>;
using PartitionType = std::vector<cl_device_partition_property>;

class Device : public ObjectOf<cl_device_id, Tag::Device, CL_INVALID_DEVICE> {
 public:
  explicit Device(std::shared_ptr<pipe::Screen> screen, std::shared_ptr<Device> parent = nullptr,
                  PartitionType partition_type = {});

  pipe::Screen& screen() const { return *screen_; }
  const pipe::Caps& caps() const { return caps_; }
  const Features& features() const { return features_; }
  cl_device_type type() const { return caps_.is_cpu ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU; }

  bool has_images() const { return !caps_.image_formats.empty(); }
  bool has_svm() const { return caps_.shares_host_memory || caps_.shares_addresses; }
  bool shares_host_memory() const { return caps_.shares_host_memory; }
  bool runs_native_kernels() const { return caps_.host_calls && caps_.shares_host_memory; }
  bool can_partition() const { return caps_.partitions && caps_.compute_units > 1; }
  bool spans_nodes() const { return caps_.node_units.size() > 1; }

  const Device* parent() const { return parent_.get(); }
  // A root device owns its sub-devices' resources and shaders, and is never destroyed.
  const Device& root() const { return parent_ ? parent_->root() : *this; }
  const PartitionType& partition_type() const { return partition_type_; }

  // One sub-device for each count of compute units.
  Devices partition(std::span<const uint32_t> counts, const PartitionType& type);

 private:
  std::shared_ptr<Device> parent_;
  std::shared_ptr<pipe::Screen> screen_;
  const pipe::Caps& caps_;
  Features features_;
  PartitionType partition_type_;
};

// The index in `devices` of `device` or else of its nearest ancestor, or -1.
int index_of_nearest(const Devices& devices, const Device& device);

class Platform : public ObjectOf<cl_platform_id, Tag::Platform, CL_INVALID_PLATFORM> {
 public:
  static constexpr std::string_view name = "Indium";
  static constexpr cl_version version = CL_MAKE_VERSION(3, 1, 0);

  // Never destroyed, so that calls from the application's static destructors work.
  static Platform& get();

  Devices devices(cl_device_type type) const;
  // Those that every device has.
  NameVersions extensions() const;
  // The platform and its devices are there before the loader says what this is.
  void set_loader_data(void* data);
  const Devices& all_devices() const { return devices_; }

 private:
  Platform();

  Devices devices_;
};

// "OpenCL 3.1 Indium 1.2.3"
std::string version_string(cl_version version);

}  // namespace indium::core
