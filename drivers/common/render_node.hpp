// Finds GPUs through the kernel's render nodes, /dev/dri/renderD*.
#pragma once

#include <functional>

#include "pipe/screen.hpp"
#include "util/file.hpp"

namespace indium::common {

struct RenderNode {
  std::string path;
  util::File file;
  std::string kernel_driver;  // "amdgpu", "i915"
  uint16_t vendor_id = 0;
  uint16_t device_id = 0;
  uint8_t revision = 0;
  pipe::PciAddress pci_address{};
  std::array<uint8_t, 16> uuid{};  // Made of the PCI address, as Mesa's radeonsi and RADV do.
};

// Opens no node. Throws pipe::Error without libdrm.
bool has_render_node(uint16_t vendor_id);

// Calls `open` for the node of each PCI device of this vendor, in the order of their addresses. A
// node that cannot be opened, or for which `open` throws pipe::Error, gives no screen, and
// INDIUM_DEBUG=drivers says why. Throws pipe::Error without libdrm.
pipe::Screens probe_render_nodes(
    std::string_view driver, uint16_t vendor_id,
    const std::function<std::shared_ptr<pipe::Screen>(RenderNode)>& open);

}  // namespace indium::common
