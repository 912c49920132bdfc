#include "drivers/common/render_node.hpp"

#include <fcntl.h>
#include <xf86drm.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>

#include "drivers/common/library.hpp"
#include "util/debug.hpp"

namespace indium::common {
namespace {

using pipe::PciAddress;

struct Libdrm {
  decltype(&drmGetDevices2) get_devices = nullptr;
  decltype(&drmFreeDevices) free_devices = nullptr;
  decltype(&drmGetVersion) get_version = nullptr;
  decltype(&drmFreeVersion) free_version = nullptr;

  Libdrm() {
    const Library library("libdrm.so.2");
    library.bind("drmGetDevices2", get_devices);
    library.bind("drmFreeDevices", free_devices);
    library.bind("drmGetVersion", get_version);
    library.bind("drmFreeVersion", free_version);
  }
};

// Reads only /dev and /sys, so other vendors' GPUs stay closed.
std::map<PciAddress, RenderNode> list_nodes(const Libdrm& drm, uint16_t vendor_id) {
  drmDevicePtr devices[256] = {};
  constexpr int room = std::size(devices);
  const int count =
      std::clamp(drm.get_devices(DRM_DEVICE_GET_PCI_REVISION, devices, room), 0, room);
  std::map<PciAddress, RenderNode> nodes;
  for (const drmDevice* device : std::span(devices, count)) {
    if (device->bustype != DRM_BUS_PCI || (device->available_nodes & 1 << DRM_NODE_RENDER) == 0)
      continue;
    const drmPciDeviceInfo& chip = *device->deviceinfo.pci;
    if (chip.vendor_id != vendor_id) continue;
    const drmPciBusInfo& bus = *device->businfo.pci;
    const PciAddress address = {bus.domain, bus.bus, bus.dev, bus.func};
    RenderNode& node = nodes[address] = {.path = device->nodes[DRM_NODE_RENDER],
                                         .vendor_id = chip.vendor_id,
                                         .device_id = chip.device_id,
                                         .revision = chip.revision_id,
                                         .pci_address = address};
    std::memcpy(node.uuid.data(), address.data(), sizeof address);
  }
  drm.free_devices(devices, count);
  return nodes;
}

void open_node(const Libdrm& drm, RenderNode& node) {
  node.file = util::File::open(node.path, O_RDWR);
  if (!node.file) {
    const char* advice = errno == EACCES ? "; join the group that owns it, usually 'render'" : "";
    throw pipe::Error(pipe::Status::DeviceLost,
                      util::concat("cannot open it: ", util::last_error(), advice));
  }
  const std::unique_ptr<drmVersion, decltype(drm.free_version)> version(
      drm.get_version(node.file.descriptor()), drm.free_version);
  if (!version || version->name == nullptr)
    throw pipe::Error(pipe::Status::DeviceLost, "its kernel driver does not answer");
  node.kernel_driver = version->name;
}

}  // namespace

bool has_render_node(uint16_t vendor_id) { return !list_nodes(Libdrm(), vendor_id).empty(); }

pipe::Screens probe_render_nodes(
    std::string_view driver, uint16_t vendor_id,
    const std::function<std::shared_ptr<pipe::Screen>(RenderNode)>& open) {
  const Libdrm drm;
  std::map<PciAddress, RenderNode> nodes = list_nodes(drm, vendor_id);
  if (nodes.empty())
    util::debug(util::Debug::Drivers, driver, ": no render node in /dev/dri belongs to such a GPU");
  pipe::Screens screens;
  for (auto& [address, node] : nodes) {
    const std::string path = node.path;
    try {
      open_node(drm, node);
      screens.push_back(open(std::move(node)));
    } catch (const pipe::Error& error) {
      util::debug(util::Debug::Drivers, driver, ": ", path, ": ", error.what());
    }
  }
  return screens;
}

}  // namespace indium::common
