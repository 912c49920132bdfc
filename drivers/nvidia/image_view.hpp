#pragma once

#include "drivers/nvidia/gpu.hpp"
#include "pipe/image_view.hpp"
#include "pipe/resource.hpp"

namespace indium::nvidia {

// As pipe::Screen::create_image_view.
std::shared_ptr<pipe::ImageView> create_image_view(Gpu& gpu,
                                                   std::shared_ptr<pipe::Resource> resource,
                                                   abi::ImageKind kind,
                                                   const abi::ImageDescriptor& image);

}  // namespace indium::nvidia
