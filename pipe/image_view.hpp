#pragma once

#include "nir-lite/abi/image.hpp"

namespace indium::pipe {

// An image as a device's texture units see it. It keeps the image's resource alive.
class ImageView {
 public:
  virtual ~ImageView() = default;
  // What a kernel gets for the image, with the driver's fields filled in.
  virtual const abi::ImageDescriptor& descriptor() const = 0;
};

}  // namespace indium::pipe
