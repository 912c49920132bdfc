#include "frontend/core/device.hpp"

#include "pipe/loader.hpp"
#include "util/text.hpp"

namespace indium::core {

Device::Device(std::shared_ptr<pipe::Screen> screen, std::shared_ptr<Device> parent,
               PartitionType partition_type)
    : parent_(std::move(parent)),
      screen_(std::move(screen)),
      caps_(screen_->caps()),
      features_(caps_),
      partition_type_(std::move(partition_type)) {}

Devices Device::partition(std::span<const uint32_t> counts, const PartitionType& type) {
  Devices parts;
  uint32_t first = 0;
  for (const uint32_t count : counts) {
    parts.push_back(std::make_shared<Device>(screen_->partition(first, count), share(*this), type));
    first += count;
  }
  return parts;
}

int index_of_nearest(const Devices& devices, const Device& device) {
  for (const Device* each = &device; each; each = each->parent())
    for (size_t i = 0; i < devices.size(); ++i)
      if (devices[i].get() == each) return static_cast<int>(i);
  return -1;
}

Platform::Platform() {
  ForkWatch::start_counting();
  for (std::shared_ptr<pipe::Screen>& screen : pipe::load_screens())
    devices_.push_back(std::make_shared<Device>(std::move(screen)));
}

Platform& Platform::get() {
  static Platform& platform = *new Platform;
  return platform;
}

Devices Platform::devices(cl_device_type type) const {
  constexpr cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU |
                                   CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR |
                                   CL_DEVICE_TYPE_CUSTOM;
  // OpenCV keeps CL_DEVICE_TYPE_ALL in an int, and so sets the upper bits too.
  if (type == ~cl_device_type{0}) type = CL_DEVICE_TYPE_ALL;
  require(type == CL_DEVICE_TYPE_ALL || (type != 0 && (type & ~known) == 0), CL_INVALID_DEVICE_TYPE,
          "unknown device type");
  Devices found;
  for (const std::shared_ptr<Device>& device : devices_)
    if (type & (device->type() | (device == devices_.front() ? CL_DEVICE_TYPE_DEFAULT : 0)))
      found.push_back(device);
  require(!found.empty(), CL_DEVICE_NOT_FOUND, "no device has this type");
  return found;
}

NameVersions Platform::extensions() const {
  if (devices_.empty()) return {name_version("cl_khr_icd", CL_MAKE_VERSION(2, 0, 1))};
  NameVersions common = devices_.front()->features().extensions;
  for (const std::shared_ptr<Device>& device : devices_)
    std::erase_if(common,
                  [&](const cl_name_version& each) { return !device->features().has(each.name); });
  return common;
}

void Platform::set_loader_data(void* data) {
  loader_data = dispatch_data = data;
  for (const std::shared_ptr<Device>& device : devices_) device->dispatch_data = data;
}

std::string version_string(cl_version version) {
  return util::concat("OpenCL ", version_text(version), ' ', Platform::name, " " INDIUM_VERSION);
}

}  // namespace indium::core
